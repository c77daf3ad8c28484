"""The logo, colours and page furniture that every document shares."""

import io
from datetime import date

from reportlab.lib import colors
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.platypus import SimpleDocTemplate, Table, TableStyle

TEAL, SAND, RULE = (colors.HexColor(code) for code in ("#0f5e63", "#f7f4ee", "#dddddd"))
MARGIN = 56
THOUSANDS, DECIMAL_MARK = ",", "."
WIDTH = A4[0] - 2 * MARGIN - 12

BODY = ParagraphStyle("body", fontName="Helvetica", fontSize=10, leading=14, spaceAfter=10)
HEADING = ParagraphStyle(
    "heading", BODY, fontName="Helvetica-Bold", fontSize=12, textColor=TEAL, spaceBefore=8
)
TITLE = ParagraphStyle("title", HEADING, fontSize=22, leading=28)


def long_date(day):
    return f"{day.day} {day:%B %Y}"


def money(amount):
    return f"{amount:,.2f}".translate({ord(","): THOUSANDS, ord("."): DECIMAL_MARK})


def table(rows, shares, numbers_from, commands=()):
    style = [
        ("FONT", (0, 0), (-1, -1), "Helvetica", 9.5),
        ("FONT", (0, 0), (-1, 0), "Helvetica-Bold", 9.5),
        ("BACKGROUND", (0, 0), (-1, 0), TEAL),
        ("TEXTCOLOR", (0, 0), (-1, 0), colors.white),
        ("ALIGN", (numbers_from, 0), (-1, -1), "RIGHT"),
        *commands,
    ]
    return Table(
        rows, [share * WIDTH for share in shares], style=TableStyle(style), repeatRows=1, spaceAfter=16
    )


def build(story):
    def decorate(canvas, document):
        left, top = MARGIN + 6, A4[1] - 62
        canvas.setFillColor(TEAL)
        canvas.circle(left + 13, top, 13, stroke=0, fill=1)
        canvas.setStrokeColor(colors.white)
        canvas.setLineWidth(2)
        canvas.bezier(left + 3, top, left + 11, top + 12, left + 15, top - 12, left + 23, top)
        canvas.setFont("Helvetica-Bold", 14)
        canvas.drawString(left + 34, top - 5, "Tidewater Coffee Roasters")
        canvas.setFillColor(colors.grey)
        canvas.setFont("Helvetica", 8)
        footer = f"Printed {long_date(date.today())} for your records, page {document.page}"
        canvas.drawCentredString(A4[0] / 2, 36, footer)

    output = io.BytesIO()
    document = SimpleDocTemplate(output, pagesize=A4, leftMargin=MARGIN, rightMargin=MARGIN, topMargin=92)
    document.build(story, onFirstPage=decorate, onLaterPages=decorate)
    return output.getvalue()
