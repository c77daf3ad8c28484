from decimal import Decimal

from billing.invoice import build_invoice

from pytest_pdfcmp import Region

ADDRESS = ["Harbour Street Bakery", "14 Harbour Street", "Galway H91 X2P4"]
LINES = [
    ("House espresso, 1 kg", 24, Decimal("21.50")),
    ("Huila single origin, 1 kg", 12, Decimal("28.75")),
    ("Decaffeinated blend, 500 g", 6, Decimal("13.20")),
    ("Grinder service", 1, Decimal("85.00")),
]
# The payment code holds a new token every time.
QR_CODE = Region(x=445, y=365, width=92, height=92, page=1)


def test_invoice(assert_pdf_matches):
    assert_pdf_matches(build_invoice("TW-2041", ADDRESS, LINES), ignore_regions=[QR_CODE])
