"""Random account statements from Typst and ReportLab, with edits that teams make and bugs that slip in."""

import io
import json
from dataclasses import dataclass, replace
from typing import NamedTuple

from business import logo_image, png
from documents import WORDS, prose, rewritten
from producers import typeset
from reportlab import platypus
from reportlab.graphics.shapes import Drawing, Rect, String
from reportlab.lib.colors import HexColor
from reportlab.lib.enums import TA_LEFT, TA_RIGHT
from reportlab.lib.pagesizes import A4, LETTER
from reportlab.lib.styles import ParagraphStyle

DATE = r"\d{1,2} [A-Z][a-z]+ 2026"
MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun")
WHITE, STRIPE, HIGHLIGHT = "#ffffff", "#ececec", "#ffee58"

# Lengths in points.
LOGO_WIDTH, LOGO_HEIGHT = 120, 40
CHART_HEIGHT, BAR_WIDTH, BAR_STEP = 90, 28, 44
TOP_AND_BOTTOM_MARGIN = 64
COLUMN_WIDTH = 72
# In ems, and near enough for all four fonts.
DIGIT_WIDTH, MINUS_WIDTH = 0.5, 0.33


class Row(NamedTuple):
    reference: str
    description: str
    channel: str
    cents: int
    is_payment: bool = False


@dataclass(frozen=True)
class Statement:
    producer: str
    address: tuple[str, ...]
    paragraphs: tuple[str, ...]
    """The first three stand above the table, and the rest below it."""
    rows: tuple[Row, ...]
    bars: tuple[int, ...]
    margin: float
    size: float
    date: str = "1 May 2026"
    label: str = "Account"
    brand: str = "#0b5394"
    paper: tuple[float, float] = A4
    rotation: int = 0
    drift: float = 0
    notice: str = ""
    new_row: int | None = None
    has_channels: bool = False
    has_cover: bool = False
    has_other_font: bool = False
    bug: str = ""
    bug_row: int = 0
    """Where a bug in the table is. The totals come after the last row."""

    def pdf(self):
        pdf = PRODUCERS[self.producer](self)
        if not self.rotation:
            return pdf

        def rotate(document):
            for page in document.pages:
                page.Rotate = self.rotation

        return rewritten(pdf, rotate)


def random_statement(producer, generator):
    rows = [_random_row(generator) for _ in range(generator.randint(5, 70))]
    refund = generator.randrange(len(rows))
    rows[refund] = rows[refund]._replace(cents=-rows[refund].cents, is_payment=False)
    name, street, town = (word.title() for word in generator.sample(WORDS, 3))
    return Statement(
        producer,
        address=(f"{name} Partners Ltd", f"{generator.randint(1, 99)} {street} Lane", f"{town} Harbour"),
        paragraphs=tuple(_random_sentence(generator) for _ in range(generator.randint(4, 6))),
        rows=tuple(rows),
        bars=tuple(generator.sample(range(24, CHART_HEIGHT, 6), len(MONTHS))),
        margin=generator.choice([48, 56, 64]),
        size=generator.choice([9, 10, 11]),
    )


def _random_sentence(generator):
    return prose(generator.random(), generator.randint(8, 45)).capitalize() + "."


def _random_row(generator):
    return Row(
        reference=f"T{generator.randint(10_000, 99_999)}",
        description=prose(generator.random(), generator.choice([2, 2, 3, 3, 4, 9])).capitalize(),
        channel=generator.choice(["Post", "Online", "Branch", "Phone"]),
        cents=generator.randint(1_000, 400_000),
        is_payment=generator.random() < 0.3,
    )


def _add_row(statement, generator):
    at = generator.randint(0, len(statement.rows))
    return {"rows": (*statement.rows[:at], _random_row(generator), *statement.rows[at:]), "new_row": at}


# Each gives the fields that it changes.
EDITS = {
    "row": _add_row,
    "paragraph": lambda _, generator: {"notice": _random_sentence(generator)},
    "column": lambda *_: {"has_channels": True},
    "rename": lambda *_: {"label": "Customer"},
    "font": lambda *_: {"has_other_font": True},
    "size": lambda statement, generator: {"size": statement.size + generator.choice([0.5, 1])},
    "margins": lambda statement, generator: {"margin": statement.margin + generator.randint(8, 24)},
    "paper": lambda *_: {"paper": LETTER},
    "rotation": lambda _, generator: {"rotation": generator.choice([90, 180, 270])},
    "colour": lambda *_: {"brand": "#8e2a1b"},
    "cover": lambda *_: {"has_cover": True},
    "masked-date": lambda *_: {"date": "28 September 2026"},
    "drift": lambda *_: {"drift": 0.3},
    "none": lambda *_: {},
}

BUGS = (
    "white-text",
    "covered-digit",
    "clipped-minus",
    "wrong-column",
    "left-aligned-amounts",
    "moved-address",
    "lost-logo",
    "covered-logo",
    "wrong-bar",
    "reversed-chart",
    "strike-through",
    "underline-to-strike",
    "lost-bold",
    "stray-highlight",
    "lost-stripe",
    "wrong-last-footer",
    "missing-last-footer",
    "wrong-link",
)
# These need something that the edit added.
BUGS_OF_EDIT = {"row": ("empty-new-cell", "white-new-row"), "column": ("empty-new-cell",)}


def edited(statement, edit, generator):
    return replace(statement, **EDITS[edit](statement, generator))


def with_bug(statement, bug, generator):
    return replace(statement, bug=bug, bug_row=generator.choice(_rows_that_show(bug, statement)))


def _rows_that_show(bug, statement):
    count = len(statement.rows)
    if bug in BUGS_OF_EDIT["row"] and statement.new_row is not None:
        return [statement.new_row]
    if bug == "clipped-minus":
        return [index for index, row in enumerate(statement.rows) if row.cents < 0]
    if bug == "covered-digit":
        return [index for index, row in enumerate(statement.rows) if row.cents > 0]
    if bug == "lost-stripe":
        return range(1, count, 2)
    return range(count + 1 if bug in ("white-text", "stray-highlight") else count)


# What both producers set.


@dataclass
class Cell:
    text: str
    fill: str | None = None
    is_right_aligned: bool = False
    is_bold: bool = False
    bug: str = ""


def _amount(cents):
    return f"{cents / 100:,.2f}"


def _table(statement):
    """The heading, the rows and the totals."""
    texts = [["Reference", "Description", "Channel", "Charges", "Payments"]]
    for row in statement.rows:
        amounts = ["", _amount(row.cents)] if row.is_payment else [_amount(row.cents), ""]
        texts.append([row.reference, row.description, row.channel, *amounts])
    charges = sum(row.cents for row in statement.rows if not row.is_payment)
    payments = sum(row.cents for row in statement.rows if row.is_payment)
    texts.append(["Total", "", "", _amount(charges), _amount(payments)])

    table = []
    for index, line in enumerate(texts):
        is_bold = index in (0, len(texts) - 1)
        fill = STRIPE if index % 2 == 0 and not is_bold else None
        table.append([Cell(text, fill, column >= 3, is_bold) for column, text in enumerate(line)])
    _plant_in_table(statement, table)
    if not statement.has_channels:
        for line in table:
            del line[2]
    return table


def _plant_in_table(statement, table):
    line = table[1 + statement.bug_row]
    _, description, channel, charge, payment = line
    amount = charge if charge.text else payment
    match statement.bug:
        case "white-text" | "covered-digit" | "clipped-minus" | "stray-highlight":
            amount.bug = statement.bug
        case "strike-through":
            description.bug = statement.bug
        case "wrong-column":
            charge.text, payment.text = payment.text, charge.text
        case "empty-new-cell":
            (channel if statement.has_channels else description).text = ""
        case "white-new-row":
            for cell in line:
                cell.bug = "white-text"
        case "lost-stripe":
            for cell in line:
                cell.fill = None
        case "lost-bold":
            for cell in table[-1]:
                cell.is_bold = False
        case "left-aligned-amounts":
            for cells in table[1:]:
                cells[3].is_right_aligned = False


def _bars(statement):
    """Each month with its bar's left edge and height."""
    heights = list(statement.bars)
    if statement.bug == "reversed-chart":
        heights.reverse()
    if statement.bug == "wrong-bar":
        heights[statement.bug_row % len(heights)] *= 0.7
    return [(month, index * BAR_STEP, heights[index]) for index, month in enumerate(MONTHS)]


def _footer(statement, is_last):
    if is_last and statement.bug == "missing-last-footer":
        return ""
    number = "0000000" if is_last and statement.bug == "wrong-last-footer" else "5550142"
    return f"Holm Ferry Company, registered as {number}"


def _link(statement):
    return f"https://{'staging' if statement.bug == 'wrong-link' else 'pay'}.example.com/statement"


def _address_indent(statement):
    return 170 if statement.bug == "moved-address" else 0


def _issue_line(statement):
    return f"{statement.label} 55170, issued {statement.date} by the harbour office"


def _typst_text(text):
    """A string, so that Typst reads no markup in it."""
    return "#" + json.dumps(text)


def _typst_cell(cell):
    body = _typst_text(cell.text)
    background = f'rgb("{cell.fill or WHITE}")'
    cover = f"#place(top + left, dy: -0.15em, rect(width: {DIGIT_WIDTH}em, height: 1em, fill: {background}))"
    body = {
        "white-text": f"#text(fill: white)[{body}]",
        "covered-digit": f"#box[{body}{cover}]",
        "clipped-minus": f"#box(clip: true, outset: (left: -{MINUS_WIDTH}em, rest: 3pt))[{body}]",
        "stray-highlight": f'#highlight(fill: rgb("{HIGHLIGHT}"))[{body}]',
        "strike-through": f"#strike[{body}]",
    }.get(cell.bug, body)
    if cell.is_bold:
        body = f"#strong[{body}]"
    fill = background if cell.fill else "none"
    return f"table.cell(fill: {fill}, align: {'right' if cell.is_right_aligned else 'left'})[{body}]"


def _typst_table(statement):
    table = _table(statement)
    heading, *rows, totals = (", ".join(map(_typst_cell, line)) for line in table)
    widths = [f"{COLUMN_WIDTH}pt"] * len(table[0])
    widths[1] = "1fr"
    rule = "table.hline(stroke: 0.8pt + brand)"
    parts = [f"table.header({heading}, {rule})", *rows, rule, totals]
    return f"#table(columns: ({', '.join(widths)}), stroke: none, {', '.join(parts)})"


def _typst_chart(statement):
    parts = []
    for month, left, height in _bars(statement):
        bar = f"rect(width: {BAR_WIDTH}pt, height: {height}pt, fill: brand)"
        parts.append(f"#place(bottom + left, dx: {left}pt, dy: -14pt, {bar})")
        parts.append(f"#place(bottom + left, dx: {left}pt, text(8pt)[{month}])")
    return f"#block(width: 100%, height: {CHART_HEIGHT + 14}pt, breakable: false)[{''.join(parts)}]"


def _typst_logo(statement):
    extent = f"width: {LOGO_WIDTH}pt, height: {LOGO_HEIGHT}pt"
    picture = "" if statement.bug == "lost-logo" else f'#image("logo.png", {extent})'
    cover = f"#place(top + left, rect({extent}, fill: white))" if statement.bug == "covered-logo" else ""
    return f"#block({extent})[{picture}{cover}]"


def _with_typst(statement):
    first, second, third, *closing = statement.paragraphs
    width, height = statement.paper
    side, end, drift = statement.margin, TOP_AND_BOTTOM_MARGIN, statement.drift
    font = "New Computer Modern" if statement.has_other_font else "Libertinus Serif"
    line = "strike" if statement.bug == "underline-to-strike" else "underline"
    cover = "#v(200pt)\n#text(26pt)[Your yearly papers]\n#pagebreak()" if statement.has_cover else ""
    address = "#linebreak()".join(statement.address)
    below = "\n\n".join(closing)
    source = f"""
#let brand = rgb("{statement.brand}")
#set text(font: "{font}", size: {statement.size}pt)
#set page(
  width: {width}pt, height: {height}pt, footer-descent: 20pt,
  margin: (left: {side + drift}pt, right: {side - drift}pt, top: {end + drift}pt, bottom: {end - drift}pt),
  footer: context {{
    let (number, count) = (counter(page).get().first(), counter(page).final().first())
    let words = if number == count [{_footer(statement, True)}] else [{_footer(statement, False)}]
    if words != [] {{ text(8pt)[#words #h(1fr) Page #number of #count] }}
  }},
)
#show heading: set text(fill: brand)
#show link: set text(fill: brand)
{cover}
{_typst_logo(statement)}
#pad(left: {_address_indent(statement)}pt)[{address}]

= Statement
{_issue_line(statement)}

{statement.notice}

{first} We do #{line}[not] accept cheques.#footnote[Bank drafts count as cheques.]

{second} You can #link("{_link(statement)}")[pay online] at any time.

{third}

{_typst_table(statement)}

= Use by month
{_typst_chart(statement)}

{below}#footnote[Figures are rounded to the nearest cent.]
"""
    return typeset(source, {"logo.png": png(logo_image(statement.brand))})


class _CellParagraph(platypus.Paragraph):
    def __init__(self, cell, style):
        markup = {
            "white-text": '<font color="white">{}</font>',
            "stray-highlight": f'<font backColor="{HIGHLIGHT}">{{}}</font>',
            "strike-through": "<strike>{}</strike>",
        }.get(cell.bug, "{}")
        text = markup.format(f"<b>{cell.text}</b>" if cell.is_bold else cell.text)
        super().__init__(text, style.clone("cell", alignment=TA_RIGHT if cell.is_right_aligned else TA_LEFT))
        self.cell = cell

    def draw(self):
        canvas, size = self.canv, self.style.fontSize
        left = self.width - canvas.stringWidth(self.cell.text, self.style.fontName, size)
        if self.cell.bug == "clipped-minus":
            window = canvas.beginPath()
            window.rect(left + MINUS_WIDTH * size, 0, self.width, self.height)
            canvas.clipPath(window, stroke=0)
        super().draw()
        if self.cell.bug == "covered-digit":
            canvas.setFillColor(self.cell.fill or WHITE)
            canvas.rect(left, 0, DIGIT_WIDTH * size, self.height, stroke=0, fill=1)


class _Logo(platypus.Image):
    def __init__(self, statement):
        picture = io.BytesIO(png(logo_image(statement.brand)))
        super().__init__(picture, LOGO_WIDTH, LOGO_HEIGHT, hAlign="LEFT")
        self.bug = statement.bug

    def draw(self):
        if self.bug != "lost-logo":
            super().draw()
        if self.bug == "covered-logo":
            self.canv.setFillColor(WHITE)
            self.canv.rect(0, 0, LOGO_WIDTH, LOGO_HEIGHT, stroke=0, fill=1)


def _reportlab_table(statement, style):
    table = _table(statement)
    widths = [COLUMN_WIDTH] * len(table[0])
    widths[1] = statement.paper[0] - 2 * statement.margin - sum(widths[1:])
    commands = [
        ("VALIGN", (0, 0), (-1, -1), "TOP"),
        ("LINEBELOW", (0, 0), (-1, 0), 0.8, statement.brand),
        ("LINEABOVE", (0, len(table) - 1), (-1, len(table) - 1), 0.8, statement.brand),
    ]
    rows = []
    for index, line in enumerate(table):
        rows.append([_CellParagraph(cell, style) for cell in line])
        if line[0].fill:
            commands.append(("BACKGROUND", (0, index), (-1, index), line[0].fill))
    return platypus.Table(rows, widths, style=commands, repeatRows=1, hAlign="LEFT")


def _reportlab_chart(statement, font):
    chart = Drawing(len(MONTHS) * BAR_STEP, CHART_HEIGHT + 14)
    for month, left, height in _bars(statement):
        chart.add(Rect(left, 14, BAR_WIDTH, height, fillColor=HexColor(statement.brand), strokeColor=None))
        chart.add(String(left, 2, month, fontName=font, fontSize=8))
    return chart


def _reportlab_story(statement, font):
    size = statement.size
    body = ParagraphStyle("body", fontName=font, fontSize=size, leading=1.3 * size, spaceBefore=8)
    heading = body.clone("heading", fontSize=1.4 * size, leading=1.8 * size, textColor=statement.brand)
    address = body.clone("address", leftIndent=_address_indent(statement))
    first, second, third, *closing = statement.paragraphs
    line = "strike" if statement.bug == "underline-to-strike" else "u"
    link = f'<a href="{_link(statement)}" color="{statement.brand}">pay online</a>'
    opening = [
        _issue_line(statement),
        statement.notice,
        f"{first} We do <{line}>not</{line}> accept cheques.",
        f"{second} You can {link} at any time.",
        third,
    ]
    title = platypus.Paragraph("Your yearly papers", body.clone("cover", fontSize=26, leading=32))
    return [
        *([platypus.Spacer(0, 200), title, platypus.PageBreak()] if statement.has_cover else []),
        _Logo(statement),
        platypus.Paragraph("<br/>".join(statement.address), address),
        platypus.Paragraph("<b>Statement</b>", heading),
        *(platypus.Paragraph(text, body) for text in opening if text),
        platypus.Spacer(0, 8),
        _reportlab_table(statement, body),
        platypus.Paragraph("<b>Use by month</b>", heading.clone("kept", keepWithNext=True)),
        _reportlab_chart(statement, font),
        *(platypus.Paragraph(text, body) for text in closing),
    ]


def _with_reportlab(statement):
    font = "Times-Roman" if statement.has_other_font else "Helvetica"
    left, bottom = statement.margin + statement.drift, TOP_AND_BOTTOM_MARGIN - statement.drift
    width = statement.paper[0] - 2 * statement.margin
    height = statement.paper[1] - 2 * TOP_AND_BOTTOM_MARGIN

    def build(page_count):
        def draw_footer(canvas, document):
            if words := _footer(statement, document.page == page_count):
                canvas.setFont(font, 8)
                canvas.drawString(left, bottom - 26, words)
                canvas.drawRightString(left + width, bottom - 26, f"Page {document.page} of {page_count}")

        output = io.BytesIO()
        frame = platypus.Frame(left, bottom, width, height, 0, 0, 0, 0)
        template = platypus.PageTemplate(frames=[frame], onPage=draw_footer, pagesize=statement.paper)
        document = platypus.BaseDocTemplate(output, pagesize=statement.paper, pageTemplates=[template])
        document.build(_reportlab_story(statement, font))
        return output.getvalue(), document.page

    _, page_count = build(0)
    return build(page_count)[0]


PRODUCERS = {"typst": _with_typst, "reportlab": _with_reportlab}
