import pikepdf
import pytest
from business import Report
from documents import drawn, rewritten, writing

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
