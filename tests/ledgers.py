"""Documents of paragraphs and tables for several customers, and the causes that a run gives for them."""

import base64
import io
import json
import random
from copy import deepcopy
from datetime import date, timedelta
from decimal import ROUND_HALF_UP, Decimal
from functools import cache
from html import escape

from business import code_image
from documents import drawn
from producers import printed, typeset

from pytest_pdfcmp import compare
from pytest_pdfcmp._report.records import causes_across, findings_json, with_causes

CUSTOMERS = ["Avery Mill Ltd", "Brook Lane Dairy", "Corran Boats"]
GOODS = ["Rope", "Twine", "Canvas", "Varnish", "Shackles", "Cleats", "Fenders", "Anchor chain", "Bunting"]
PAGE_BREAK = object()


class Code(str):
    """The payload of a QR code."""


def by_typst(*parts):
    """A list is a table, whose first column is text."""
    source, files = ["#set page(width: 420pt, height: 520pt, margin: 40pt)\n#set text(9pt)"], {}
    for part in parts:
        if part is PAGE_BREAK:
            source.append("#pagebreak()")
        elif isinstance(part, Code):
            files["code.png"] = _png(part)
            source.append('#image("code.png", width: 70pt)')
        elif isinstance(part, str):
            source.append(f"#{json.dumps(part, ensure_ascii=False)}")
        else:
            others = len(part[0]) - 1
            cells = ", ".join(json.dumps(str(cell), ensure_ascii=False) for row in part for cell in row)
            source.append(
                f"#table(columns: (1fr, {'58pt, ' * others}), align: (left, {'right, ' * others}), "
                f"stroke: none, {cells})"
            )
    return _typeset_once("\n\n".join(source), tuple(files.items()))


@cache
def _typeset_once(source, files):
    """Typst dates its PDFs, and `_findings` knows a pair by its bytes."""
    return typeset(source, files)


def by_chromium(*parts):
    html = [
        "<meta charset=utf-8><style>@page {size: 420pt 520pt; margin: 40pt} body {font: 9pt sans-serif}"
        " table {width: 100%} td {padding: 3pt} td + td {text-align: right; width: 52pt}</style>"
    ]
    for part in parts:
        if part is PAGE_BREAK:
            html.append('<div style="break-after: page"></div>')
        elif isinstance(part, Code):
            html.append(f'<img width=96 src="data:image/png;base64,{base64.b64encode(_png(part)).decode()}">')
        elif isinstance(part, str):
            html.append(f"<p>{escape(part)}</p>")
        else:
            rows = ("".join(f"<td>{escape(str(cell))}</td>" for cell in row) for row in part)
            html.append(f"<table><tr>{'</tr><tr>'.join(rows)}</tr></table>")
    (pdf,) = printed("".join(html))
    return pdf


def table_of(rows):
    """By ReportLab, which is quick. A label may start with spaces."""

    def draw(canvas):
        canvas.setFont("Helvetica", 9)
        for at, (label, *cells) in enumerate(rows):
            canvas.drawString(60, 760 - 16 * at, label)
            for column, cell in enumerate(cells):
                canvas.drawRightString(260 + 110 * column, 760 - 16 * at, cell)

    return drawn(draw)


def _png(payload):
    file = io.BytesIO()
    code_image(payload).save(file, "PNG")
    return file.getvalue()


def cents(amount):
    return Decimal(amount).quantize(Decimal("0.01"), ROUND_HALF_UP)


def english(amount):
    return f"{amount:,.2f}"


def german(amount):
    return english(amount).translate(str.maketrans(",.", ".,"))


def orders(customer, count=5):
    """A name, a quantity and a price for each item."""
    rng = random.Random(customer)
    return [[name, rng.randint(2, 30), cents(rng.uniform(20, 400))] for name in rng.sample(GOODS, count)]


def invoice(customer, *, money=english, fee=0, vat=20, raised=1, printed=(), with_code=False):
    """`printed` maps a row's label, "sentence" or "code" to a function that spoils the amount there."""

    def shown(place, amount, write=money):
        spoilt = dict(printed).get(place, lambda amount: amount)(amount)
        return spoilt if isinstance(spoilt, str) else write(spoilt)

    items = [(name, count, cents(price * Decimal(raised))) for name, count, price in orders(customer)]
    items += [("Handling", 1, Decimal(fee))] if fee else []
    net = sum(count * price for _, count, price in items)
    tax = cents(net * vat / 100)
    rows = [[name, count, money(price), shown(name, count * price)] for name, count, price in items]
    for label, amount in (("Net", net), (f"VAT {vat}%", tax), ("Total", net + tax)):
        rows.append([label, "", "", shown(label, amount)])
    parts = [
        customer,
        [["Item", "Qty", "Price", "Amount"], *rows],
        f"We ask that you pay {shown('sentence', net + tax)} within thirty days of the date above.",
    ]
    return parts + [Code(f"PAY EUR{shown('code', net + tax, str)} NOW")] * with_code


def payslip(customer, pension=5, bonus=0, net_error=0):
    rng = random.Random(customer)
    earnings = {"Salary": cents(rng.uniform(2000, 5000)), "Overtime": cents(rng.uniform(100, 500))}
    earnings |= {"Bonus": Decimal(bonus)} if bonus else {}
    gross = sum(earnings.values())
    deductions = {
        "Income tax": cents(gross / 5),
        "Pension": cents(gross * pension / 100),
        "Union": Decimal(12),
    }
    taken = sum(deductions.values())
    tables = [earnings | {"Gross pay": gross}, deductions | {"Total deductions": taken}]
    rows = [[[label, english(amount)] for label, amount in table.items()] for table in tables]
    net = [["Net pay", english(gross - taken + net_error)]]
    return [customer, [["Earnings", "EUR"], *rows[0]], [["Deductions", "EUR"], *rows[1]], net]


def account(customer, day=lambda day: f"{day.day} {day:%b %Y}", fee=0, is_fee_charged=True):
    """Of two pages. The fee is on the second, which has no heading."""
    rng = random.Random(customer)
    balance = cents(rng.uniform(8000, 9000))
    rows = [["Details", "Date", "Out", "In", "Balance"], ["Opening balance", "", "", "", english(balance)]]
    for at in range(40):
        amount, is_out = cents(rng.uniform(5, 300)), rng.random() < 0.7
        balance += -amount if is_out else amount
        sides = [english(amount), ""] if is_out else ["", english(amount)]
        rows.append([rng.choice(GOODS), day(date(2027, 3, 1) + timedelta(at // 2)), *sides, english(balance)])
        if fee and at == 35:
            rows.append(["Account fee", day(date(2027, 3, 18)), english(fee), "", english(balance - fee)])
            balance -= fee * is_fee_charged
    return [customer, rows, f"Your balance is now {english(balance)}, and no payment is due on this account."]


@cache
def _findings(old, new):
    """Many tests set their own bug among the same sound pairs."""
    return findings_json(compare(old, new))


def run(*pairs):
    """The causes of tests that each give an old and a new PDF. A test's id is its place among them."""
    records = [{"id": at, "findings": deepcopy(_findings(*pair))} for at, pair in enumerate(pairs)]
    return causes_across(with_causes(records))


def suite(before, after, *, odd=None, producer=by_typst):
    """Each takes a customer and gives the parts. `odd` takes the place of `after` in one further test."""
    pairs = [(producer(*before(name)), producer(*after(name))) for name in CUSTOMERS]
    if odd:
        pairs.append((pairs[0][0], producer(*odd(CUSTOMERS[0]))))
    return [(len(cause["failures"]), cause["text"]) for cause in run(*pairs)]


def own_causes(before, after, odd, **options):
    """The texts of those that only the test with a bug has. The edit itself must be a cause of the others."""
    causes = suite(before, after, odd=odd, **options)
    assert any(count >= len(CUSTOMERS) for count, _ in causes)
    return [text for count, text in causes if count == 1]
