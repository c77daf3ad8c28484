import pikepdf
import pytest
from business import Report, logo_image
from documents import drawn, rewritten, showing, together, writing
from helpers import DATA
from producers import typeset

from pytest_pdfcmp import UnreadablePdf, read_pdf


def test_it_gives_text_tables_links_codes_and_fonts():
    pdf = read_pdf(Report().typst())
    assert "Due 1 May 2026" in pdf.text
    assert pdf.pages[0].tables[0] == [["Issued", "Terms", "Berth"], ["1 May 2026", "Net 30", "North 4"]]
    assert [link for page in pdf.pages for link in page.links] == [Report.link]
    assert [code for page in pdf.pages for code in page.codes] == [Report.payload]
    assert any("Libertinus" in font for font in pdf.fonts)
    assert pdf.problems == []


def test_it_gives_attachments_and_facts_of_a_locked_file():
    def attach(pdf):
        pdf.attachments["factur-x.xml"] = b"<total>1230.24</total>"

    locked = rewritten(drawn(writing("Total")), attach, encryption=pikepdf.Encryption(user="open", owner="o"))
    pdf = read_pdf(locked, password="open")
    assert pdf.attachments == {"factur-x.xml": b"<total>1230.24</total>"}
    assert pdf.facts["password"] == "needed to open"
    with pytest.raises(UnreadablePdf, match="password"):
        read_pdf(locked)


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
