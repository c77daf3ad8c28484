import pikepdf
import pytest
from business import logo_image
from documents import drawn, rewritten, showing, together, writing
from helpers import DATA
from producers import typeset

from pytest_pdfcmp import read_pdf


def clipped(canvas):
    path = canvas.beginPath()
    path.rect(60, 700, 50, 100)
    canvas.clipPath(path, stroke=0)
    writing("Harbourmaster")(canvas)


def in_another_font(pdf):
    pdf.pages[0].Resources.Font.F1.BaseFont = pikepdf.Name.Garamond


PROBLEMS = {
    "overlap": lambda: drawn(together(writing("Description"), writing("Amount", x=80))),
    "clipped": lambda: drawn(clipped),
    "off-page": lambda: drawn(writing("Harbourmaster", x=570)),
    "missing-glyph": lambda: typeset("Total 請求"),
    "unembedded-font": lambda: rewritten(drawn(writing("Total")), in_another_font),
    "low-resolution": lambda: drawn(showing(logo_image().resize((90, 30)), (72, 600, 180, 60))),
}


@pytest.mark.parametrize("kind", PROBLEMS)
def test_a_defect_is_a_problem(kind):
    assert {(problem.kind, problem.page) for problem in read_pdf(PROBLEMS[kind]()).problems} == {(kind, 1)}


def test_sound_documents_have_no_problems():
    """Among them are watermarks, fake bold, accents, Arabic, an OCR layer and the standard fonts."""
    files = {*DATA.glob("reading/pdf/*.pdf"), *DATA.glob("pairs/*/before.pdf")}
    assert {file.name: problems for file in files if (problems := read_pdf(file).problems)} == {}
