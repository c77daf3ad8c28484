"""What `read_pdf` tells of where things are, and of what spans pages."""

import io

import pikepdf
import pytest
from documents import drawn, in_columns, rewritten, together, writing
from producers import converted, laid_out, printed, skip_without, typeset
from reportlab.platypus import Paragraph, SimpleDocTemplate, Table

from pytest_pdfcmp import PdfBookmark, Region, read_pdf

HEADING = ["Item", "Qty", "Amount"]
ITEMS = [[f"Parcel {number}", str(number % 7 + 1), f"{number * 3}.50"] for number in range(1, 111)]
LEDGER = [HEADING, *ITEMS, ["Total", "", "18,370.00"]]


def by_typst(repeats, title):
    heading = ", ".join(f"[*{cell}*]" for cell in HEADING)
    cells = ", ".join(f"[{cell}]" for row in LEDGER[1:] for cell in row)
    return typeset(f"""#set page(header: [Holm Ferry #h(1fr) Statement 7],
        footer: context [Registered in Kiel #h(1fr) Page #counter(page).display("1 of 1", both: true)])
        {title and "= " + title}
        #table(columns: (1fr, 3cm, 3cm), align: (left, right, right),
            table.header(repeat: {str(repeats).lower()}, {heading}), {cells})
        Thank you.""")


def by_reportlab(repeats, title):
    def decorate(canvas, document):
        # As close to the table as its rows may be to each other.
        for y, left, right in ((780, "Holm Ferry", "Statement 7"), (62, "Kiel", f"Page {document.page}")):
            canvas.drawString(90, y, left)
            canvas.drawRightString(480, y, right)

    output = io.BytesIO()
    story = [Paragraph(title)] * bool(title) + [Table(LEDGER, [220, 100, 100], repeatRows=int(repeats))]
    SimpleDocTemplate(output).build(story, onFirstPage=decorate, onLaterPages=decorate)
    return output.getvalue()


def html(repeats, title):
    heading = "<tr>" + "".join(f"<th align=left>{cell}</th>" for cell in HEADING) + "</tr>"
    body = "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>" for row in LEDGER[1:])
    return f"""<style>@page {{ size: A4; margin: 20mm; @top-left {{ content: "Holm Ferry" }}
        @top-right {{ content: "Statement 7" }} @bottom-right {{ content: "Page " counter(page) }} }}</style>
        {title and f"<h1>{title}</h1>"}<table width="100%" cellpadding="3">
        {f"<thead>{heading}</thead>" if repeats else heading}{body}</table><p>Thank you."""


VARIANTS = [(repeats, title) for repeats in (True, False) for title in ("Statement", "")]
PRODUCERS = {
    "Typst": lambda: [by_typst(*variant) for variant in VARIANTS],
    "ReportLab": lambda: [by_reportlab(*variant) for variant in VARIANTS],
    "WeasyPrint": lambda: [laid_out(html(*variant)) for variant in VARIANTS],
    "Chromium": lambda: printed(*(html(*variant) for variant in VARIANTS)),
    "LibreOffice": lambda: converted(*(html(*variant) for variant in VARIANTS)),
}


@pytest.mark.parametrize("producer", PRODUCERS)
def test_a_table_over_several_pages_is_one_with_its_heading_once(producer):
    skip_without(producer)
    for variant, pdf in zip(VARIANTS, map(read_pdf, PRODUCERS[producer]()), strict=True):
        assert len(pdf.pages) > 2
        assert pdf.tables == [LEDGER], variant
        assert (
            sum(row in ITEMS for page in pdf.pages for table in page.tables for row in table)
            >= len(ITEMS) - 1
        )


FIRST = in_columns(HEADING, *ITEMS[:3], y=760)
FULL = in_columns(HEADING, *ITEMS[:42], y=760)
NEXT = in_columns(HEADING, *ITEMS[50:53], y=700)


@pytest.mark.parametrize(
    ("pages", "lengths"),
    [
        pytest.param([FIRST, NEXT], [7], id="broken by hand"),
        pytest.param([FULL, in_columns(ITEMS[50], y=760)], [44], id="one row left over"),
        pytest.param([FULL, together(writing("Statement, continued"), NEXT)], [46], id="one header"),
        pytest.param([FULL, together(writing("Account B", size=16), NEXT)], [43, 4], id="a title"),
        pytest.param([FIRST, together(writing("Account B"), NEXT)], [4, 4], id="room left"),
        pytest.param([together(FIRST, writing("Thank you", y=500)), NEXT], [4, 4], id="text between"),
        pytest.param([FIRST, in_columns(["Tax", "Rate", "Sum"], ITEMS[9])], [4, 2], id="another heading"),
        pytest.param([FIRST, writing("Terms", y=500), NEXT], [4, 4], id="a page between"),
        pytest.param([FULL, in_columns(HEADING, *ITEMS[:2], y=700)], [45], id="the same first rows"),
        pytest.param([in_columns(HEADING, *[ITEMS[0]] * 44, y=760)] * 2, [89], id="all rows alike"),
    ],
)
def test_only_the_parts_of_one_table_are_joined(pages, lengths):
    assert [len(table) for table in read_pdf(drawn(*pages)).tables] == lengths


def test_a_header_with_the_tables_own_columns_is_told_by_its_distance():
    header = in_columns(["Holm Ferry", "Kiel", "Statement"], y=790)
    pages = (together(header, in_columns(HEADING, *rows, y=760)) for rows in (ITEMS[:9], ITEMS[9:12]))
    assert read_pdf(drawn(*pages)).tables == [[HEADING, *ITEMS[:12]]]


def test_tables_with_other_columns_stay_apart():
    def shifted(canvas):
        canvas.translate(90, 0)
        in_columns(*ITEMS[5:8])(canvas)

    assert len(read_pdf(drawn(FIRST, shifted)).tables) == 2


@pytest.mark.parametrize("inset", [4, 14])
def test_the_headings_of_groups_are_rows_however_well_padded(inset):
    table = [HEADING, ["Letters", "", ""], *ITEMS[:2], ["Freight", "", ""], *ITEMS[2:4]]
    cells = ", ".join(f"[{cell}]" for row in table for cell in row)
    pdf = read_pdf(typeset(f"#table(columns: (5cm, 3cm, 3cm), stroke: none, inset: {inset}pt, {cells})"))
    assert pdf.tables == pdf.pages[0].tables == [table]


@pytest.mark.parametrize(
    "between",
    [
        writing("Freight", y=652, size=13),
        writing("Freight", y=646, size=10),
        writing(
            "The parcels below went by sea, and are charged at the rate of the day of sailing.",
            y=652,
            size=10,
        ),
    ],
    ids=["larger", "further", "wider"],
)
def test_a_title_or_a_paragraph_parts_two_tables(between):
    pdf = drawn(together(in_columns(*ITEMS[:3]), between, in_columns(*ITEMS[3:5], y=630)))
    assert read_pdf(pdf).tables == [ITEMS[:3], ITEMS[3:5]]


def test_a_word_has_its_region_and_a_page_its_size():
    pdf = read_pdf(drawn(writing("Cover"), writing("Total 10.00", x=100, y=500, size=10), size=(400, 600)))
    total, amount = pdf.pages[1].words
    assert (pdf.pages[1].size, total.text, amount.text) == ((400, 600), "Total", "10.00")
    assert total.region == Region(100, 91.5, 22.25, 11, page=2)
    assert pdf.pages[1].text_in(amount.region) == "10.00"


def test_places_are_those_of_the_page_as_displayed():
    turned = rewritten(
        drawn(writing("Total"), size=(600, 800)), lambda pdf: pdf.pages[0].rotate(90, relative=True)
    )
    (page,) = read_pdf(turned).pages
    assert page.size == (800, 600)
    assert (page.text_in(Region(750, 60, 30, 80)), page.text_in(Region(60, 20, 200, 40))) == ("Total", "")


def test_text_in_a_region_is_parted_as_the_pages_text_is():
    (page,) = read_pdf(drawn(together(writing("Summary......12"), in_columns(HEADING, *ITEMS[:2])))).pages
    assert page.text_in(Region(0, 0, *page.size)) == page.text
    assert page.text_in(Region(190, 120, 300, 45)) == "Qty Amount\n2 3.50"
    assert page.text_in(Region(60, 70, 60, 20)) == "Summary"


def test_a_word_belongs_where_its_centre_is():
    (page,) = read_pdf(drawn(writing("Total", x=100, size=10))).pages
    assert [page.text_in(Region(0, 0, width, 200)) for width in (110, 112)] == ["", "Total"]


def test_a_region_in_millimetres():
    assert Region.mm(25.4, 50.8, 254, 12.7, page=-1) == Region(72, 144, 720, 36, page=-1)


@pytest.mark.filterwarnings("ignore:This document has 9 form widget")
@pytest.mark.parametrize("has_form", [True, False])
def test_fields_give_their_values(has_form):
    def form(canvas):
        canvas.acroForm.textfield(name="name", value="Ida Berg", y=700)
        canvas.acroForm.textfield(name="note", y=650)
        canvas.acroForm.checkbox(name="paid", checked=True, y=600)
        canvas.acroForm.checkbox(name="urgent", y=550)
        for x, value in ((0, "post"), (50, "sea"), (100, "air")):
            canvas.acroForm.radio(name="route", value=value, selected=value == "sea", x=x, y=500)
        canvas.acroForm.choice(name="port", value="Kiel", options=["Oslo", "Kiel"], y=450)
        canvas.acroForm.listbox(
            name="days", value=["Mon", "Wed"], options=["Mon", "Tue", "Wed"], fieldFlags="multiSelect", y=300
        )

    pdf = drawn(form) if has_form else rewritten(drawn(form), lambda pdf: pdf.Root.__delitem__("/AcroForm"))
    assert read_pdf(pdf).fields == {
        "name": "Ida Berg",
        "note": "",
        "paid": "Yes",
        "urgent": "Off",
        "route": "sea",
        "port": "Kiel",
        "days": "Mon\nWed",
    }


@pytest.mark.parametrize("producer", ["Typst", "WeasyPrint"])
def test_bookmarks_and_metadata(producer):
    skip_without(producer)
    if producer == "Typst":
        pdf = typeset('#set document(title: "Fähre", author: "Ida")\n= Fares\n#pagebreak()\n== Cars\n= Terms')
    else:
        pdf = laid_out("""<title>Fähre</title><meta name=author content=Ida>
            <h1>Fares</h1><h2 style="break-before: page">Cars</h2><h1>Terms</h1>""")
    contents = read_pdf(pdf)
    assert contents.bookmarks == [
        PdfBookmark("Fares", 1, 1),
        PdfBookmark("Cars", 2, 2),
        PdfBookmark("Terms", 1, 2),
    ]
    assert (contents.metadata["Title"], contents.metadata["Author"]) == ("Fähre", "Ida")


def test_a_bookmark_that_leaves_the_document_has_no_page():
    def edit(pdf):
        with pdf.open_outline() as outline:
            action = pikepdf.Dictionary(S=pikepdf.Name.URI, URI="https://example.org")
            outline.root.append(pikepdf.OutlineItem("Shop", action=action))

    assert read_pdf(rewritten(drawn(writing("Total")), edit)).bookmarks == [PdfBookmark("Shop", 1, None)]
