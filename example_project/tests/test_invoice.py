from decimal import Decimal

from billing.brand import money
from billing.invoice import build_invoice

from pytest_pdfcmp import read_pdf

ADDRESS = ["Harbour Street Bakery", "14 Harbour Street", "Galway H91 X2P4"]
LINES = [
    ("House espresso, 1 kg", 24, Decimal("21.50")),
    ("Huila single origin, 1 kg", 12, Decimal("28.75")),
    ("Decaffeinated blend, 500 g", 6, Decimal("13.20")),
    ("Grinder service", 1, Decimal("85.00")),
]


def test_invoice(assert_pdf_matches):
    # The QR code holds a new token every time. The rest of its payload is still checked.
    assert_pdf_matches(build_invoice("TW-2041", ADDRESS, LINES), ignore_text=r"once=\w+")


def test_the_invoice_adds_up_and_has_no_defects():
    pdf = read_pdf(build_invoice("TW-2041", ADDRESS, LINES))
    assert pdf.pages[0].tables[0][1] == ["House espresso, 1 kg", "24", money(21.5), money(516)]
    assert pdf.pages[0].codes[0].startswith("https://pay.tidewater.example/TW-2041?")
    assert pdf.problems == []
