from decimal import Decimal

from billing.reminder import build_reminder


def test_reminder(assert_pdf_matches):
    assert_pdf_matches(build_reminder("Harbour Street Bakery", "TW-2041", Decimal("1230.24")))
