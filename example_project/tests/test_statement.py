from datetime import date, timedelta
from decimal import Decimal

from billing.statement import build_statement

ITEMS = ["House espresso", "Huila single origin", "Decaffeinated blend", "Filter papers", "Grinder service"]
ORDERS = [
    (
        date(2026, 1, 5) + timedelta(days=4 * n),
        f"TW-{1800 + 3 * n}",
        ITEMS[n * n % 5],
        Decimal(n * 7919 % 31000 + 4500) / 100,
    )
    for n in range(88)
]


def test_statement(assert_pdf_matches):
    assert_pdf_matches(build_statement("Harbour Street Bakery", ORDERS))


def test_statement_for_a_new_customer(assert_pdf_matches):
    assert_pdf_matches(build_statement("Quay Lane Cafe", ORDERS[-6:]))
