import json
import re
import unicodedata

import pikepdf
import pytest
from documents import drawn, flowed, prose, rewritten, together, writing
from fpdf import FPDF
from helpers import DATA, rows
from hypothesis import given, settings
from hypothesis import strategies as st
from reportlab.lib import colors
from reportlab.platypus import Paragraph, Table

from pytest_pdfcmp import compare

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
