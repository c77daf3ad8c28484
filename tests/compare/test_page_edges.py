"""New margins, paper, fonts and sizes cover for nothing else at the edges of the page or in its text."""

import io
from functools import cache

import pytest
from documents import prose
from reportlab import platypus
from reportlab.graphics.shapes import Drawing, Rect, String
from reportlab.lib.colors import navy, white
from reportlab.lib.enums import TA_JUSTIFY
from reportlab.lib.pagesizes import A4, LETTER, landscape
from reportlab.lib.styles import ParagraphStyle
from reportlab.lib.units import mm

from pytest_pdfcmp import compare
from pytest_pdfcmp._report.records import causes_of

MARGINS, FONT = {"left": 26, "right": 26}, {"font": "Times-Roman"}
PAPER, WIDE = {"paper": LETTER}, {"paper": landscape(A4)}
EDITS = {"margins": MARGINS, "font": FONT, "paper": PAPER}


@cache
def causes(old, new):
    return [cause["text"] for cause in causes_of(compare(old, new))]


def block(width, height, label=""):
    drawing = Drawing(width, height)
    drawing.add(Rect(0, 0, width, height, fillColor=navy, strokeColor=None))
    if label:
        drawing.add(String(6, 5, label, fontName="Helvetica", fontSize=9, fillColor=white))
    return drawing


def statement(paper=A4, left=20, right=20, top=32, bottom=22, font="Helvetica", rows=12, **parts):
    """Lengths are in mm. `parts` set what would otherwise go with the margins."""
    output, (width, height) = io.BytesIO(), paper
    margins = {"leftMargin": left, "rightMargin": right, "topMargin": top, "bottomMargin": bottom}
    document = platypus.BaseDocTemplate(
        output, pagesize=paper, invariant=True, **{side: at * mm for side, at in margins.items()}
    )

    def text(words, **style):
        look = {"fontName": font, "leading": 13, "spaceAfter": 8} | style
        return platypus.Paragraph(words, ParagraphStyle("text", **look))

    def decorate(canvas, _):
        canvas.rect(parts.get("logo", left) * mm, height - 20 * mm, 60, 24, stroke=0, fill=1)
        canvas.line(left * mm, height - 23 * mm, width - parts.get("rule", right) * mm, height - 23 * mm)
        canvas.setFont(font, 8)
        canvas.drawString(left * mm, parts.get("footer", 12) * mm, "Harbour Supplies")
        canvas.drawRightString(width - parts.get("site", right) * mm, parts.get("footer", 12) * mm, "Hull")

    cells = [["Item", "Amount"], *([prose(at, 2), f"{at * 37 + 11}.50"] for at in range(rows))]
    style = [("FONT", (0, 0), (-1, -1), font), ("LINEBELOW", (0, 0), (-1, -1), 0.5, navy)]
    half = parts.get("table", document.width / mm) * mm / 2
    story = [
        *([block(90, 30)] if parts.get("starts_with_logo") else []),
        text("Statement", fontSize=18, leading=24),
        text(prose(1, parts.get("intro_words", 50)), **parts.get("intro", {})),
        block(parts.get("badge", 70), 18, "DUE"),
        platypus.Table(cells, [half, half], style=style, hAlign="LEFT", repeatRows=1),
        *([platypus.PageBreak()] if parts.get("has_break") else []),
        text("Usage", fontSize=13, leading=18, keepWithNext=True),
        block(200, parts.get("chart", 60)),
        text(prose(2, 40)),
        text(prose(3, 40)),
    ]
    frame = platypus.Frame(left * mm, bottom * mm, document.width, document.height, 0, 0, 0, 0)
    document.addPageTemplates(platypus.PageTemplate(frames=[frame], onPage=decorate))
    document.build(story)
    return output.getvalue()


def added_causes(edit, bug, **base):
    """Those of a bug, beside an edit that is one cause."""
    old = statement(**base)
    (intended,) = causes(old, statement(**base | edit))
    return " ".join(causes(old, statement(**base | edit | bug))).replace(intended, "")


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("bug", [{"has_break": True}, {"bottom": 110}], ids=["break", "margin"])
def test_a_page_that_ends_early_is_a_cause_beside_an_edit(edit, bug):
    assert "page ends early" in added_causes(EDITS[edit], bug)


def test_a_bottom_margin_alone_is_named_by_one_cause_whichever_row_went_over():
    first, second = (
        causes(statement(rows=32, top=top), statement(rows=32, top=top, bottom=80)) for top in (32, 38)
    )
    assert first == second
    assert 'in the table "Item | Amount", about 80 mm from the bottom edge' in first[0]


def test_a_page_that_ends_one_line_early_is_named_where_nothing_else_changed():
    (text,) = causes(statement(rows=22), statement(rows=22, bottom=36))
    assert "by a page break or a wider bottom margin" in text


@pytest.mark.parametrize("base", [{"has_break": True}, {"chart": 330, "rows": 15}], ids=["forced", "chart"])
def test_a_break_that_was_there_or_that_a_whole_block_needs_is_no_cause(base):
    assert causes(statement(**base), statement(**base, **PAPER)) == ["page size changed  paper A4 -> Letter"]


@pytest.mark.parametrize("edit", ["margins", "paper"])
@pytest.mark.parametrize("starts_with_logo", [False, True])
def test_a_top_margin_is_named_beside_an_edit(edit, starts_with_logo):
    found = added_causes(EDITS[edit], {"top": 38}, starts_with_logo=starts_with_logo, rows=8)
    assert "top margin 6 mm wider" in found
    assert "rule" not in found


def test_side_margins_do_not_resize_a_badge():
    assert "resized" in added_causes(MARGINS, {"badge": 70 - 12 * mm})


@pytest.mark.parametrize(
    ("edit", "bug", "words"),
    [
        (MARGINS, {"logo": 20}, "is 6 mm outside the new left margin"),
        (MARGINS, {"site": 20}, "the footer's text is 6 mm outside the new right margin"),
        (MARGINS, {"rule": 20}, "a rule is 6 mm outside the new right margin"),
        (WIDE, {"table": 170}, 'the table "Item | Amount" is 87 mm inside the new right margin'),
        (WIDE, {"intro": {"rightIndent": 87 * mm}}, "short of the right margin"),
        (PAPER, {"right": 24}, "right margin 4 mm wider"),
        (PAPER, {"site": 26}, "the footer's text is 6 mm inside the new right margin"),
        (PAPER, {"footer": 3.2}, "moved 25 pt down"),
    ],
)
def test_what_does_not_follow_a_new_edge_is_named(edit, bug, words):
    assert words in added_causes(edit, bug, rows=4)


@pytest.mark.parametrize(
    ("edit", "style", "words"),
    [
        (FONT, {"leading": 10}, "line spacing, 13 pt -> 10 pt"),
        (FONT, {"rightIndent": 50}, "short of the right margin"),
    ],
)
def test_an_edit_does_not_set_a_paragraph_in_another_way(edit, style, words):
    assert words in added_causes(edit, {"intro": style})


@pytest.mark.parametrize("edit", ["margins", "font"])
def test_two_lines_show_that_their_paragraph_became_justified(edit):
    assert "re-aligned" in added_causes(EDITS[edit], {"intro": {"alignment": TA_JUSTIFY}}, intro_words=22)
