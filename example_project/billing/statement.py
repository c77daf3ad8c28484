"""A customer's yearly statement: a chart of orders by month, then every order."""

from collections import Counter
from xml.sax.saxutils import escape

from reportlab.graphics.charts.barcharts import VerticalBarChart
from reportlab.graphics.shapes import Drawing
from reportlab.lib import colors
from reportlab.platypus import Paragraph

from billing import brand

MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]


def build_statement(customer, orders):
    """`orders` holds a date, a reference, an item and an amount for each order."""
    rows = [["Date", "Order", "Item", "Amount"]]
    rows += [[day.isoformat(), order, item, brand.money(amount)] for day, order, item, amount in orders]
    total = sum(amount for *_, amount in orders)
    story = [
        Paragraph("Yearly statement", brand.TITLE),
        Paragraph(
            f"{escape(customer)} placed {len(orders)} orders, worth {brand.money(total)} EUR in all.",
            brand.BODY,
        ),
        Paragraph("Orders by month", brand.HEADING),
        _chart(orders),
        Paragraph("Every order", brand.HEADING),
        brand.table(
            rows,
            (0.18, 0.16, 0.48, 0.18),
            3,
            [("ROWBACKGROUNDS", (0, 1), (-1, -1), [colors.white, brand.SAND])],
        ),
    ]
    return brand.build(story)


def _chart(orders):
    totals = Counter()
    for day, *_, amount in orders:
        totals[day.month] += float(amount)
    chart = VerticalBarChart()
    chart.x, chart.y, chart.width, chart.height = 34, 20, brand.WIDTH - 34, 120
    chart.data = [[totals[month] for month in range(1, 13)]]
    chart.categoryAxis.categoryNames = MONTHS
    chart.valueAxis.valueMin = 0
    chart.bars[0].fillColor, chart.bars.strokeColor = brand.TEAL, None
    for axis in (chart.categoryAxis, chart.valueAxis):
        axis.labels.fontName, axis.labels.fontSize = "Helvetica", 8
    return Drawing(brand.WIDTH, 150, chart)
