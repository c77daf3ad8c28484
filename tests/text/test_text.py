import json
import re
import textwrap
import unicodedata

import pikepdf
import pytest
from documents import drawn, flowed, prose, rewritten, together, writing
from fpdf import FPDF
from helpers import DATA, rows, snapshot_of
from hypothesis import given, settings
from hypothesis import strategies as st
from producers import needs_chromium, printed, typeset
from reportlab.lib import colors
from reportlab.platypus import Paragraph, Table

from pytest_pdfcmp import compare, read_pdf
from pytest_pdfcmp._snapshot.encoding import decode_page
from pytest_pdfcmp._snapshot.snapshot import read_snapshot

CASES = [
    json.loads(line) for line in (DATA / "reading/manifest.jsonl").read_text(encoding="utf-8").splitlines()
]


def comparable(block):
    """Without its list marker, and without what depends on where its lines happened to break."""
    text = re.sub(r"^(?:[•\uf0b7]|\d[.)] )\s*", "", unicodedata.normalize("NFKC", block))
    return re.sub(r"- ?", "", text)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_pages_from_real_producers_read_as_they_were_typeset(case):
    blocks = [cell for row in rows(DATA / "reading" / case["pdf"]) for cell in row.split(" | ")]
    assert list(map(comparable, blocks)) == list(map(comparable, case["blocks"]))


def test_only_hyphens_that_are_drawn_are_in_the_text():
    text = rows(DATA / "reading/pdf/chromium-hyphenation.pdf")[0]
    assert text.startswith("The administration considers uninter- rupted communication")


def placed_words():
    words = [(72, 780, 16, "Harbour"), (140, 780, 16, "news")]
    for left in (72, 320):
        for line in range(5):
            words += [
                (left + 52 * n, 740 - 13 * line, 10, word)
                for n, word in enumerate(prose(left + line, 4).split())
            ]
    for row in range(3):
        words += [(72, 600 - 16 * row, 10, f"Item{row}"), (300, 600 - 16 * row, 10, f"{row}4.50")]
    return [*words, (72, 500, 10, "10"), (83.2, 504, 7, "3")]


def painted(words):
    return drawn(together(*(writing(text, x=x, y=y, size=size) for x, y, size, text in words)))


@settings(max_examples=25)
@given(st.permutations(placed_words()))
def test_the_order_of_painting_does_not_change_the_text(words):
    text = rows(painted(words))
    assert text == rows(painted(placed_words()))
    assert text[-2:] == ["Item2 | 24.50", "10^3"]


@pytest.mark.parametrize(("gap", "text"), [(0.2, "overdue"), (0.3, "over due")])
def test_a_quarter_em_parts_words(gap, text):
    def draw(canvas):
        canvas.drawString(72, 700, "over")
        canvas.drawString(72 + canvas.stringWidth("over") + 12 * gap, 700, "due")

    assert rows(drawn(draw)) == [text]


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [
        (["The licence is non-", "exclusive and free."], ["The licence is", "non-exclusive and free."], True),
        (["The licence is trans-", "ferable and free."], ["The licence is", "transferable and free."], True),
        (["The licence is", "non-exclusive and free."], ["The licence is", "nonexclusive and free."], False),
        (["It is in force in 2026-", "2027 only."], ["It is in force in", "20262027 only."], False),
        (["The balance is -", "12.00 in all."], ["The balance is", "12.00 in all."], False),
        (["It lasts for ninety", "days in all."], ["It lasts for", "ninetydays in all."], False),
    ],
)
def test_wrapping_changes_no_words(old, new, same):
    assert (
        compare(drawn(writing(*old, step=13)), drawn(writing(*new, step=13)), checks="text").matches == same
    )


def test_glyphs_without_characters_still_tell_pages_apart():
    def unmapped(name):
        def edit(pdf):
            for font in pdf.objects:
                if isinstance(font, pikepdf.Dictionary) and "/ToUnicode" in font:
                    del font["/ToUnicode"]

        return rewritten((DATA / "pairs/weasyprint-invoice" / name).read_bytes(), edit)

    assert compare(unmapped("before.pdf"), unmapped("regenerated.pdf"), checks="text").matches
    assert compare(unmapped("before.pdf"), unmapped("digit.pdf"), checks="text").changed_pages == [1]


LONG = "Mooring rope, braided, with a spliced eye at one end and a whipped tail at the other"


@pytest.mark.parametrize("valign", ["TOP", "MIDDLE", "BOTTOM"])
@pytest.mark.parametrize("rules", ["GRID", "LINEBELOW", "LINEAFTER", "BOX", None])
def test_a_table_reads_row_by_row_however_it_is_ruled(rules, valign):
    cells = [
        ["Code", "Item", "Price"],
        ["R14", LONG, "1,240.00"],
        ["F02", "Fender", "86.50"],
        ["L77", LONG, "312.25"],
    ]
    style = [("VALIGN", (0, 0), (-1, -1), valign), ("ALIGN", (2, 0), (2, -1), "RIGHT")]
    style += [(rules, (0, 0), (-1, -1), 0.5, colors.black)] if rules else []
    table = Table([[code, Paragraph(item), price] for code, item, price in cells], [50, 170, 70], style=style)
    assert rows(flowed([table])) == [" | ".join(row) for row in cells]


def test_an_address_beside_invoice_details_reads_first():
    pdf = FPDF(unit="pt")
    pdf.add_page()
    pdf.set_font("Helvetica", size=10)
    address = ["Holm Ferry Company", "3 North Pier", "Easterwick EW4 2LP"]
    details = [("Invoice:", "20418"), ("Date:", "2026-05-01"), ("Terms:", "30 days")]
    for line, (label, value) in zip(address, details, strict=True):
        for width, text in ((300, line), (70, label), (80, value)):
            pdf.cell(width, 13, text)
        pdf.ln()
    assert rows(bytes(pdf.output())) == [*address, *map(" | ".join, details)]


def test_a_cell_that_overflows_is_not_shuffled_into_its_neighbour():
    page = together(
        writing("Aramark Healthcare Support Services"), writing("Culver City, California", x=190.4)
    )
    (text,) = rows(drawn(page))
    assert text.replace(" | ", " ") == "Aramark Healthcare Support Services Culver City, California"


def test_spaces_on_their_own_are_no_text():
    assert rows(
        drawn(together(writing("Total"), writing(" ", y=500), writing(" ", x=76, y=500, size=20)))
    ) == ["Total"]


PHRASES = ["12.50", "1.", "-", "Total:", "re-", "Vale Marine 18", prose(0, 2), prose(1, 6)]


@given(
    st.dictionaries(st.tuples(st.integers(0, 2), st.integers(0, 14)), st.sampled_from(PHRASES), min_size=1),
    st.lists(
        st.tuples(st.integers(0, 2), st.integers(0, 14), st.integers(1, 3), st.integers(1, 4)), max_size=8
    ),
)
def test_no_layout_loses_or_repeats_a_word(cells, boxes):
    def draw(canvas):
        canvas.setFontSize(7)
        for (column, row), text in cells.items():
            canvas.drawString(24 + 190 * column, 700 - 10 * row, text)
        for column, row, across, down in boxes:
            canvas.rect(20 + 190 * column, 708 - 10 * row, 190 * across, -10 * down)

    assert sorted(" ".join(rows(drawn(draw))).replace("|", "").split()) == sorted(
        " ".join(cells.values()).split()
    )


SENTENCES = [
    "The harbour board met on Tuesday to agree the winter timetable for the island ferry.",
    "Crossings will start an hour later, and the last boat leaves at six.",
    "Fares stay as they are until the spring.",
    "Work on the north pier begins in May and should take about ten weeks, weather permitting.",
    "Cyclists may use the side gate.",
    "The cafe reopens under new owners next month, with longer hours at weekends.",
]
PARAGRAPHS = [" ".join(SENTENCES[:3]), " ".join(SENTENCES[3:])]


@needs_chromium
def test_chromiums_arabic_words_stay_whole():
    text = "خدمات الشحن بسعر مناسب ببضائعكم تسليم لسنة"
    (pdf,) = printed(f"<p dir=rtl style=\"font: 13pt 'DejaVu Sans'\">{text}")
    assert rows(pdf) == [text]


@needs_chromium
def test_three_narrow_columns_are_read_one_after_another():
    text = "".join(f'<p style="margin: 0 0 5pt">{paragraph}' for paragraph in PARAGRAPHS)
    pages = [f'<div style="width: {w}pt; columns: 3; font: 9pt DejaVu Sans">{text}' for w in (190, 240, 320)]
    assert [" ".join(rows(pdf)) for pdf in printed(*pages)] == [" ".join(SENTENCES)] * 3


@pytest.mark.parametrize("tracking", [2, 4, 6])
def test_short_words_of_a_tracked_heading_stay_whole(tracking):
    pdf = typeset(f"#text(size: 14pt, tracking: {tracking}pt)[TERMS OF SALE TO A CLUB]")
    assert rows(pdf) == ["TERMS OF SALE TO A CLUB"]


@pytest.mark.parametrize("style", ["indent", "skip"])
def test_short_paragraphs_from_pdflatex_stay_apart(style):
    found = rows(DATA / f"inputs/pdflatex-{style}.pdf")
    assert (len(found), found[-1]) == (8, "Tickets are sold on board.")


@pytest.mark.parametrize("degrees", [-2, 0.8, 2.5])
def test_paragraphs_in_a_skewed_ocr_layer_stay_whole(degrees):
    paragraphs = [f"{paragraph} {SENTENCES[0]}" for paragraph in PARAGRAPHS]

    def draw(canvas):
        canvas.translate(72, 700)
        canvas.rotate(degrees)
        for paragraph in paragraphs:
            for line in textwrap.wrap(paragraph, 85):
                x = 0
                for word in line.split():
                    canvas.drawString(x, 0, word, mode=3)
                    x += canvas.stringWidth(f"{word} ") + 0.6
                canvas.translate(0, -15)
            canvas.translate(0, -9)

    assert rows(drawn(draw)) == paragraphs


@pytest.mark.parametrize("stroke", ["none", "(x: none)", "1pt"])
def test_a_heading_that_spans_columns_leaves_them_apart(stroke):
    pdf = typeset(f"""#table(columns: 5, stroke: {stroke}, inset: (x: 9pt, y: 4pt),
        [], table.cell(colspan: 2)[Passengers carried], table.cell(colspan: 2)[Vehicles and freight],
        [Route], [2025], [2026], [2025], [2026],
        [North], [1,204], [1,380], [312], [344], [South], [980], [1,015], [275], [290])""")
    assert read_pdf(pdf).pages[0].tables == [
        [
            ["", "Passengers carried", "", "Vehicles and freight", ""],
            ["Route", "2025", "2026", "2025", "2026"],
            ["North", "1,204", "1,380", "312", "344"],
            ["South", "980", "1,015", "275", "290"],
        ]
    ]


def spans(pdf):
    return decode_page(read_snapshot(snapshot_of(pdf)).pages[0]).spans


@pytest.mark.parametrize("leader", ["....", "······", "………….", "________"])
def test_a_leader_is_measured_apart_from_the_words_that_it_joins(leader):
    pdf = drawn(writing(f"Summary{leader}12 and so on..."))
    title, dots, number, *rest = spans(pdf)
    assert [span.text for span in (title, dots, number, *rest)] == [
        *("Summary", leader, "12"),
        *("and", "so", "on..."),
    ]
    assert dots.x == pytest.approx(title.x + title.width, abs=0.1)
    assert number.x == pytest.approx(dots.x + dots.width, abs=0.1)
    assert rows(pdf) == [f"Summary{leader}12 and so on..."]


ITEMS = [
    ["#", "Item", "Qty", "Unit", "Amount"],
    ["1", "Compute hours", "6", "15.40", "92.40"],
    ["2", LONG, "26", "84.90", "2,207.40"],
    ["10", "Support plan", "139", "36.26", "1,414.14"],
]


@needs_chromium
def test_chromiums_tight_columns_stay_apart():
    body = "".join("<tr>" + "".join(f"<td>{cell}" for cell in row) for row in ITEMS)
    pages = [
        f"""<style>td {{ padding: 3pt {padding}pt; {cell} }} td:nth-child(n+3) {{ text-align: right }}</style>
        <table style="width: 330pt; border-collapse: collapse; font: 12pt {font}">{body}</table>"""
        for padding in (2, 4)
        for font in ("sans-serif", "serif")
        for cell in ("border-bottom: 1px solid", "vertical-align: top", "line-height: 1.4")
    ]
    for pdf in printed(*pages):
        assert read_pdf(pdf).pages[0].tables == [ITEMS]


def without_spaces(lines, gap, font="Helvetica"):
    """Each word is placed on its own, `gap` em after the last, as TeX does."""

    def draw(canvas):
        canvas.setFont(font, 10)
        for at, line in enumerate(lines):
            x = 72
            for word in line.split():
                canvas.drawString(x, 700 - 12 * at, word)
                x += canvas.stringWidth(word) + 10 * gap

    return drawn(draw)


@pytest.mark.parametrize(
    ("gap", "font", "count", "joint"),
    [
        (0.5, "Helvetica", 3, " | "),
        (0.4, "Helvetica", 3, " "),
        (0.5, "Helvetica", 2, " "),
        (0.6, "Courier", 3, " "),
    ],
)
def test_without_space_characters_only_gaps_wider_than_a_space_make_columns(gap, font, count, joint):
    lines = ["101 15.40 92.40", "102 84.90 22.07", "103 36.26 14.14"][:count]
    assert rows(without_spaces(lines, gap, font)) == [line.replace(" ", joint) for line in lines]


def test_stretched_spaces_that_line_up_make_no_columns():
    lines = ["one boat and one pier and"] * 4
    assert "|" not in "".join(rows(without_spaces(lines, 0.5)))


@pytest.mark.parametrize("marker", ["1.", "»"])
def test_the_gap_after_list_markers_is_no_gutter(marker):
    lines = ["Fares stay as they are.", "The cafe opens in May.", "Dogs go free of charge."]
    pdf = drawn(together(writing(*[marker] * 3, step=14), writing(*lines, x=84.5, step=14)))
    assert "|" not in "".join(rows(pdf))


@pytest.mark.parametrize("count", [2, 3])
def test_an_address_beside_dates_is_no_table(count):
    address = ["Holm Ferry Company", "3 North Pier", "Easterwick"]
    dates = ["Issued 17 Apr 2026", "Due 18 May 2026", "Account 718472"][:count]
    assert (
        rows(drawn(together(writing(*address, step=14), writing(*dates, x=400, step=14)))) == address + dates
    )


@pytest.mark.parametrize("dots", ["." * 100, " ." * 50 + " "])
def test_each_line_of_a_table_of_contents_is_a_block(dots):
    lines = [f"{title}{dots}{page}" for page, title in enumerate(["Fares", "Boats", "Piers"], 1)]
    assert rows(drawn(writing(*lines, step=14))) == lines


@pytest.mark.parametrize("size", [7, 10.67, 11])
@pytest.mark.parametrize(("rise", "mark"), [(5.3, "^"), (-5.3, "_")])
@pytest.mark.parametrize("leading", [11.3, 15])
def test_a_script_stays_with_the_word_that_it_touches(size, rise, mark, leading):
    def draw(canvas):
        canvas.setFont("Helvetica", 11)
        for y in (700 + leading, 700 - leading):
            # A space lies just above and below the script.
            canvas.drawString(70.5, y, "the floor covers 1,200 m  and so does the roof of the shed")
        text = canvas.beginText(72, 700)
        text.textOut("the floor covers 1,200 m")
        text.setFont("Helvetica", size)
        text.setRise(rise)
        text.textOut("2")
        text.setFont("Helvetica", 11)
        text.setRise(0)
        text.textOut(", and so does the roof of the shed")
        canvas.drawText(text)

    plain = "the floor covers 1,200 m and so does the roof of the shed"
    assert rows(drawn(draw)) == [f"{plain} {plain.replace(' m ', f' m{mark}2, ')} {plain}"]


@pytest.mark.parametrize("font", ["Libertinus Serif", "DejaVu Sans Mono"])
def test_a_fonts_own_script_digits_read_like_scaled_ones(font):
    pdf = typeset(f"""#set text(font: "{font}")
        10#super[3] of H#sub[2]O in #text(number-type: "old-style")[1234567890]""")
    assert rows(pdf) == ["10^3 of H_2O in 1234567890"]


@pytest.mark.parametrize("marker", ["•", "1."])
@pytest.mark.parametrize("size", [16, 24])
@pytest.mark.parametrize("level_at", [0, 0.33, 0.8, 1], ids=["baseline", "middle", "ascender", "top"])
def test_a_large_list_marker_stays_with_its_item(marker, size, level_at):
    items = ["Quarterly inspection of all equipment", "Filters", "A written report"]

    def draw(canvas):
        for at, item in enumerate(items):
            canvas.setFont("Times-Roman", size)
            canvas.drawRightString(72, 700 - 11 * at - level_at * (size - 11), marker)
            canvas.setFont("Times-Roman", 11)
            canvas.drawString(77.6, 700 - 11 * at, item)

    found = rows(drawn(draw))
    assert [row.partition(" ")[2] for row in found] == items


@needs_chromium
def test_chromiums_spaced_small_capitals_stay_whole():
    texts = ["Terms of Sale to a Club, No 12", "Memorandum"]
    styles = [
        f"font: 12pt {font}; font-variant: {variant}; letter-spacing: {spacing}em"
        for font in ("DejaVu Serif", "DejaVu Sans", "Liberation Serif")
        for variant in ("small-caps", "all-small-caps")
        for spacing in (0.1, 0.15, 0.2, 0.3, 0.4)
    ]
    pages = ["".join(f'<p style="{style}">{text}</p>' for style in styles) for text in texts]
    for text, pdf in zip(texts, printed(*pages), strict=True):
        assert " ".join(rows(pdf)).lower().split() == text.lower().split() * len(styles)


def test_two_headings_under_a_line_that_ends_with_them_stay_apart():
    def draw(canvas):
        canvas.setFontSize(10)
        canvas.drawRightString(540, 730, "Payable by 18 May 2026")
        for at, (item, price, amount) in enumerate([("Item", "Price", "Amount"), ("Rope", "7.10", "14.20")]):
            canvas.drawString(72, 700 - 20 * at, item)
            canvas.drawRightString(480, 700 - 20 * at, price)
            canvas.drawRightString(540, 700 - 20 * at, amount)

    assert rows(drawn(draw))[1:] == ["Item | Price | Amount", "Rope | 7.10 | 14.20"]


def test_the_gap_after_a_leader_is_no_gutter():
    titles = ["Fares and fees", "Boats and crews", "Piers and quays"]
    pdf = typeset("#set page(width: 7cm)\n#outline(title: none)\n" + "".join(f"= {t}\n" for t in titles))
    assert [re.sub(r" ?\.", "", row) for row in rows(pdf)[:3]] == [f"{title} 1" for title in titles]


def test_a_missing_space_above_a_short_line_is_no_gutter():
    right = [
        "The cafe opens under new",
        "owners and keeps longer",
        "hours on all days of the",
        "week until the spring.",
    ]

    def draw(canvas):
        writing("Both boats were out of use, for one lost", "the old rudder", "in May.", "So far.", step=13)(
            canvas
        )
        canvas.drawString(72 + canvas.stringWidth("the old rudder") + 3, 747, "and was late")
        writing(*right, x=290, step=13)(canvas)

    assert "the old rudder and was late" in " ".join(rows(drawn(draw)))


@needs_chromium
def test_a_tall_first_row_under_centred_headings_stays_whole():
    table = [ITEMS[0], ITEMS[2]]
    body = "".join(
        "<tr>" + "".join(f"<{tag}>{cell}" for cell in row)
        for tag, row in zip(("th", "td"), table, strict=True)
    )
    pages = [
        f"""<style>td, th {{ padding: 6pt {padding}pt }} :is(td, th):nth-child(n+3) {{ text-align: right }}
        </style><table style="width: {width}pt; border-collapse: collapse; font: 12pt serif">{body}</table>"""
        for padding in (3, 6)
        for width in (340, 450)
    ]
    assert [read_pdf(pdf).pages[0].tables for pdf in printed(*pages)] == [[table]] * 4
