"""An invoice, with a QR code for paying it."""

import secrets
from decimal import Decimal
from xml.sax.saxutils import escape

from reportlab.graphics.barcode.qr import QrCodeWidget
from reportlab.graphics.shapes import Drawing
from reportlab.platypus import Paragraph

from billing import brand

VAT_RATE = Decimal("0.20")


def build_invoice(number, address, lines):
    """`lines` holds a description, a quantity and a unit price for each item."""
    rows = [["Item", "Quantity", "Price", "Amount"]]
    rows += [[item, count, brand.money(price), brand.money(count * price)] for item, count, price in lines]
    net = sum(count * price for _, count, price in lines)
    vat = round(net * VAT_RATE, 2)
    total = net + vat
    rows += [
        ["", "", "Subtotal", brand.money(net)],
        ["", "", "VAT", brand.money(vat)],
        ["", "", "Total EUR", brand.money(total)],
    ]
    style = [
        ("LINEBELOW", (0, 1), (-1, len(lines)), 0.75, brand.RULE),
        ("FONT", (0, -1), (-1, -1), "Helvetica-Bold", 9.5),
    ]
    link = f"https://pay.tidewater.example/{number}"
    code = Drawing(84, 84, QrCodeWidget(f"{link}?once={secrets.token_hex(4)}", barWidth=84, barHeight=84))
    code.hAlign = "RIGHT"
    story = [
        Paragraph(f"Invoice {number}", brand.TITLE),
        Paragraph("<br/>".join(map(escape, address)), brand.BODY),
        brand.table(rows, (0.52, 0.14, 0.16, 0.18), 1, style),
        Paragraph(
            f'Payment is due within 30 days. <a href="{link}"><u>Pay online</u></a> or scan the code.',
            brand.BODY,
        ),
        code,
    ]
    return brand.build(story)
