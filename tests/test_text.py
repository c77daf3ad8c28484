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
from producers import CHROMIUM, printed, typeset
from reportlab.lib import colors
from reportlab.platypus import Paragraph, Table

from pytest_pdfcmp import compare, read_pdf
from pytest_pdfcmp._signature.encoding import decode_page
from pytest_pdfcmp._signature.snapshot import read_snapshot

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
needs_chromium = pytest.mark.skipif(not CHROMIUM, reason="no Chromium on the PATH")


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
