"""The problems that span pages: blank pages, page counts, contents entries and leftover pages."""

import io

import pikepdf
import pytest
from documents import drawn, prose, rewritten, scan, showing, together, writing
from helpers import approved, check, check_redacted, snapshot_of
from producers import laid_out, signed, skip_without, typeset

from pytest_pdfcmp import Region, compare, read_pdf
from pytest_pdfcmp._snapshot.encoding import decode_problems
from pytest_pdfcmp._snapshot.snapshot import read_snapshot

KINDS = ("blank-page", "page-count", "contents-page", "leftover-page")


def found(pdf, **options):
    return [(p.kind, p.page, p.text) for p in read_pdf(pdf, **options).problems if p.kind in KINDS]


def forbidden(pdf, **options):
    return new_problems(compare(pdf, pdf, forbid=KINDS, **options))


def new_problems(comparison):
    return {change.name for change in comparison.changes if change.subject == "problem"}


BODY = writing(*(prose(line, 8) for line in range(3)), y=720)
MIDDLE = writing("Payable within thirty days", y=400)


def on_stationery(*pages):
    def stationery(canvas):
        canvas.setFillGray(0.95)
        canvas.rect(20, 20, 555, 802, fill=1)
        canvas.setFillGray(0)
        canvas.drawString(72, 790, "Holm Ferry Company")
        canvas.drawString(400, 790, f"Page {canvas.getPageNumber()}")
        canvas.line(72, 780, 523, 780)
        canvas.drawString(72, 40, f"Statement, sheet {canvas.getPageNumber()}")
        canvas.rotate(45)
        canvas.drawString(500, 100, "DRAFT")

    return drawn(*(together(stationery, page) for page in pages))


FILLED = together(BODY, MIDDLE)
NOTHING = writing()


def test_a_page_with_only_its_header_footer_and_background_is_blank():
    assert found(on_stationery(FILLED, NOTHING, FILLED)) == [("blank-page", 2, "")]
    assert found(drawn(NOTHING)) == [("blank-page", 1, "")]


def test_a_page_break_too_many_leaves_a_blank_page_in_typst():
    source = '#set page(header: [Holm Ferry], numbering: "1 / 1", fill: luma(240))\n#lorem(300) #pagebreak()'
    assert found(typeset(source)) == [("blank-page", 2, "")]
    assert found(typeset(source + "Yours")) == []


@pytest.mark.parametrize(
    "content",
    [
        writing("with thanks.", y=720),
        writing("This page is intentionally left blank", y=420),
        writing("Signed in Holm", y=90),
        showing(scan().resize((124, 175))),
        showing(scan().resize((124, 175)), (72, 700, 40, 50)),
        lambda canvas: canvas.circle(300, 400, 50),
        lambda canvas: canvas.acroForm.textfield("name", x=72, y=700),
        lambda canvas: (canvas.rotate(90), canvas.drawString(300, -300, "Appendix")),
    ],
)
def test_a_page_with_anything_of_its_own_is_not_blank(content):
    assert found(on_stationery(FILLED, content)) == []


@pytest.mark.parametrize(
    "pages",
    [
        [writing("Paid")],
        [writing("Paid"), writing("Paid")],
        [writing("1"), writing("2")],
        [together(writing("Chapter 1", y=790), MIDDLE), writing("Chapter 2", y=790)],
        [writing(*["Rope"] * 20, step=13), writing("Rope")],
        [showing(scan().resize((124, 175)))] * 2,
    ],
)
def test_a_line_or_picture_that_is_no_header_of_a_body_is_content(pages):
    assert found(drawn(*pages)) == []


def test_a_page_number_may_stand_as_high_as_latex_sets_it():
    pages = together(FILLED, writing("1", x=295, y=140)), writing("2", x=295, y=140)
    assert found(drawn(*pages)) == [("blank-page", 2, "")]


def test_a_page_whose_content_is_ignored_is_not_blank():
    assert forbidden(drawn(FILLED, MIDDLE), ignore_regions=[Region(50, 400, 500, 480)]) == set()
    assert forbidden(drawn(writing("Paid")), ignore_regions=[Region(50, 50, 500, 100)]) == set()


def numbered(*footers):
    return drawn(*(together(FILLED, writing(footer, y=40)) for footer in footers))


def counting(counts, form="Page {} of {}"):
    """`counts` is such as "- 1/2 2/2", where a dash is a page with no number."""
    return numbered(*("" if count == "-" else form.format(*count.split("/")) for count in counts.split()))


@pytest.mark.parametrize("form", ["Page {} of {}", "{}/{}", "Seite {} von {}", "Holm Ferry | {} / {}"])
@pytest.mark.parametrize("counts", ["1/1 2/2 3/3", "1/1 2/1 3/1", "1/4 2/4 3/4", "1/0 2/0"])
def test_a_total_that_disagrees_is_one_problem(counts, form):
    assert [problem[:2] for problem in found(counting(counts, form))] == [("page-count", 1)]


def test_the_page_with_the_wrong_total_is_named():
    assert found(counting("1/3 2/3 3/2")) == [("page-count", 3, '"Page 3 of 2"')]


@pytest.mark.parametrize("counts", ["1/3 1/3 1/3", "1/4 2/4 1/4 2/4", "1/2 2/2 1/2 1/1", "1/3"])
def test_a_total_needs_its_pages(counts):
    assert [kind for kind, *_ in found(counting(counts))] == ["page-count"]


@pytest.mark.parametrize(
    "counts",
    [
        "1/1 1/1 1/1",
        "1/2 2/2 1/1 1/3 2/3 3/3",
        "- 1/2 2/2",
        "- 1/3 2/3",
        "- 2/3 3/3",
        "1/2 2/2 -",
        "1/3 2/3 -",
        "1/1 - 2/2",
        "1/4 2/4 1/2 2/2",
        "1/2 1/2 2/2 2/2",
        "7/205",
    ],
)
def test_batches_covers_appendices_copies_and_excerpts_count_rightly(counts):
    assert found(counting(counts)) == []


@pytest.mark.parametrize(
    "footers",
    [
        ("Parcel 1 of 3", "Parcel 2 of 3"),
        ("Parcel" + " " * 20 + "1 of 3", "Parcel" + " " * 20 + "2 of 3"),
        ("Instalment 2 of 12",),
        ("1/3/2026", "2/3/2026"),
        ("1/12", "2/12"),
        ("1/2",),
        ("8/4", "9/4"),
        ("For terms, see page 4 of 6",),
        ("Page 1 of 4" + " " * 40 + "Page 2 of 4", "Page 3 of 4" + " " * 40 + "Page 4 of 4"),
    ],
)
def test_other_things_are_counted_too(footers):
    assert found(numbered(*footers)) == []


def test_a_total_that_is_the_page_number_again_in_typst():
    footer = "context [Page #counter(page).display() of #counter(page).{}().first()]"
    source = f"#set page(footer: {footer})\n#lorem(900)"
    assert found(typeset(source.format("get"))) == [("page-count", 1, '"Page 1 of 1"')]
    assert found(typeset(source.format("final"))) == []


def test_pages_and_digits_that_are_left_out_make_no_wrong_count():
    assert forbidden(counting("1/3 2/3 3/3"), pages=[1]) == set()
    assert forbidden(counting("1/3 2/3 3/3"), ignore_text=r"Page 2 of \d") == set()
    assert forbidden(counting("1/4 2/4 3/4"), pages=[1]) == {"page-count"}


def report(entries, footers=("1", "2", "3", "4"), leader=" ." * 30, labels=None):
    """A contents page, whose entries lead to the last pages."""

    def contents(canvas):
        for index, number in enumerate(entries):
            y = 600 - 20 * index
            canvas.drawString(72, y, f"Part {'ABCD'[index]}{leader}")
            canvas.drawRightString(340, y, number)
            canvas.linkAbsolute("", str(len(footers) - len(entries) + index + 1), (72, y - 3, 120, y + 11))

    def anchor(canvas):
        canvas.bookmarkPage(str(canvas.getPageNumber()))

    def label(document):
        document.Root.PageLabels = {"/Nums": labels}

    bodies = [contents, *[FILLED] * (len(footers) - 1)]
    pages = (together(anchor, body, writing(foot, y=40)) for body, foot in zip(bodies, footers, strict=True))
    return rewritten(drawn(*pages), label if labels else None)


UNNUMBERED = ("",) * 4
AFTER_COVER = [0, {"/S": pikepdf.Name.r}, 1, {"/S": pikepdf.Name.D}]


@pytest.mark.parametrize(
    ("right", "wrong", "design"),
    [
        ("234", "235", {}),
        ("234", "239", {"leader": ""}),
        ("234", "233", {"footers": UNNUMBERED}),
        ("123", "124", {"footers": UNNUMBERED, "labels": AFTER_COVER}),
        ("123", "124", {"footers": ("", "Page 1 of 3", "Page 2 of 3", "Page 3 of 3")}),
        ("123", "125", {"footers": ("i", "- 1 -", "- 2 -", "")}),
        (["ii", "1", "2"], ["ii", "1", "4"], {"footers": ("i", "ii", "Report 1", "Report 2")}),
    ],
)
def test_an_entry_gives_the_printed_number_or_the_label_or_the_place(right, wrong, design):
    assert found(report(right, **design)) == []
    assert found(report(wrong, **design)) == [("contents-page", 1, '"Part C"')]


def test_linked_rows_without_leaders_are_contents_only_if_they_follow_the_pages():
    assert len(found(report("123", leader=""))) == 3
    for quantities in ("111", "271", "589", "12"):
        assert found(report(quantities, leader="")) == []


def test_a_number_in_a_footer_that_counts_nothing_is_not_the_page_s():
    assert found(report("234", footers=("Dock 7",) * 4)) == []


def test_an_entry_is_not_judged_by_a_page_whose_number_is_left_out():
    pdf = report("123", ("", "Page 1", "Page 2", "Page 3"))
    for options in (
        {"pages": [1]},
        {"ignore_text": r"Page \d"},
        {"ignore_regions": [Region(0, 780, 595, 842)]},
    ):
        assert forbidden(pdf, **options) == set()


def test_typst_contents_after_roman_front_matter():
    source = """#set page(numbering: "i")
        #outline()
        {}
        #pagebreak()
        = Preface
        #set page(numbering: "1")
        #counter(page).update(1)
        = Stock
        #pagebreak()
        = Sales <sales>"""
    assert found(typeset(source.format(""))) == []
    typed = "#link(<sales>)[Turnover #box(width: 1fr, repeat[.]) 4]"
    assert found(typeset(source.format(typed))) == [("contents-page", 1, '"Turnover"')]


def test_weasyprint_contents_and_counts():
    skip_without("WeasyPrint")
    html = """<style>
        @page { @bottom-right { content: counter(page) "/" counter(pages) } } h1 { break-before: page }
        a { display: block } a::after { content: leader(".") NUMBER }
        </style><a href="#a">Stock</a><a href="#b">Sales</a><h1 id="a">Stock</h1><h1 id="b">Sales</h1>"""
    assert found(laid_out(html.replace("NUMBER", "target-counter(attr(href), page)"))) == []
    assert found(laid_out(html.replace("NUMBER", '"2"'))) == [("contents-page", 1, '"Sales"')]


ANN, BEN, CAT = (writing(f"Statement for {name}", "Issued 2026-05-01") for name in ("Ann", "Ben", "Cat"))
STATEMENTS = drawn(ANN, BEN, CAT)
TWO_LEFT = [("leftover-page", None, "2 pages")]


def extract(pdf, key="/Kept", **save_options):
    """Its first page. The catalogue still leads to the others, as a bookmark or a tag would."""

    def edit(document):
        others = [page.obj for page in document.pages[1:]]
        document.Root.Pages.Kids, document.Root.Pages.Count = [document.pages[0].obj], 1
        names = [part for index, page in enumerate(others) for part in (str(index), page)]
        document.Root.Names = {key: {"/Names": names}}

    return rewritten(pdf, edit, **save_options)


def updated_to_first_page(pdf, frees):
    """By an incremental update, which may mark the other pages' objects as free."""
    with pikepdf.open(io.BytesIO(pdf)) as document:
        tree, root, size = document.Root.Pages.objgen[0], document.Root.objgen[0], document.trailer.Size
        first, *others = (page.objgen[0] for page in document.pages)
    body = b"\n%d 0 obj <</Type/Pages/Count 1/Kids[%d 0 R]>> endobj\n" % (tree, first)
    table = b"xref\n%d 1\n%010d 00000 n \n" % (tree, len(pdf) + 1)
    table += b"".join(b"%d 1\n0000000000 00001 f \n" % number for number in others if frees)
    previous = int(pdf.rsplit(b"startxref", 1)[1].split()[0])
    trailer = b"trailer <</Size %d/Root %d 0 R/Prev %d>>\n" % (size, root, previous)
    return pdf + body + table + trailer + b"startxref\n%d\n%%%%EOF\n" % len(pdf + body)


PACKED = {"object_stream_mode": pikepdf.ObjectStreamMode.generate}


@pytest.mark.parametrize("producer", ["ReportLab", "Typst"])
def test_deleted_pages_are_found_wherever_they_stay(producer):
    pdf = STATEMENTS if producer == "ReportLab" else typeset("Ann #pagebreak() Ben #pagebreak() Cat")
    assert found(extract(pdf)) == found(extract(pdf, **PACKED)) == TWO_LEFT
    for original in (pdf, rewritten(pdf, **PACKED)):
        assert found(updated_to_first_page(original, frees=False)) == TWO_LEFT
        assert found(updated_to_first_page(original, frees=True)) == TWO_LEFT


def test_deleted_pages_are_found_in_an_encrypted_file():
    pdf = extract(STATEMENTS, encryption=pikepdf.Encryption(user="key", owner="key"), **PACKED)
    assert found(pdf, password="key") == TWO_LEFT


def test_rewritten_attached_spare_and_empty_pages_and_templates_are_not_left_over():
    def attach(document):
        document.attachments["all.pdf"] = STATEMENTS

    assert found(signed(STATEMENTS, stamp="Signed")) == []
    assert found(rewritten(drawn(ANN), attach, compress_streams=False)) == []
    assert found(extract(drawn(ANN, ANN, NOTHING))) == []
    assert found(extract(STATEMENTS, "/Templates")) == []


def test_leftover_pages_are_no_cause_once_a_mask_has_cut_them_from_the_approved_pdf():
    pdf, mask = updated_to_first_page(STATEMENTS, frees=False), {"ignore_text": r"\d{4}-\d\d-\d\d"}
    approval = approved(pdf, **mask)
    assert found(approval.redacted_pdf) == []
    assert check_redacted(approval, pdf, **mask).matches
    assert check(approval.snapshot, pdf, **mask).matches


def test_losing_leftover_pages_is_no_change():
    assert compare(extract(STATEMENTS), drawn(ANN)).matches


PAIRS = {
    "blank-page": (on_stationery(FILLED, writing("Yours", y=720)), on_stationery(FILLED, NOTHING)),
    "page-count": (counting("1/3 2/3 3/3"), counting("1/3 2/3 3/2")),
    "contents-page": (report("234"), report("235")),
    "leftover-page": (drawn(ANN), extract(STATEMENTS)),
}


@pytest.mark.parametrize("text_tolerant", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_is_a_cause_when_it_is_new(kind, text_tolerant):
    sound, faulty = PAIRS[kind]
    options = {"text_tolerant": text_tolerant}
    assert new_problems(compare(sound, faulty, **options)) == {kind}
    assert new_problems(check(snapshot_of(sound, **options), faulty, **options)) == {kind}


@pytest.mark.parametrize("options", [{}, {"pages": [1]}])
@pytest.mark.parametrize("kind", KINDS)
def test_no_kind_is_a_cause_when_the_approved_pdf_had_it(kind, options):
    def stamp(document):
        page = pikepdf.open(io.BytesIO(drawn(writing("Copy", y=815))))
        document.pages[0].add_overlay(page.pages[0])

    faulty = PAIRS[kind][1]
    edited = rewritten(faulty, stamp)
    for comparison in (
        compare(faulty, edited, **options),
        check(snapshot_of(faulty, **options), edited, **options),
    ):
        assert (comparison.matches, new_problems(comparison)) == (False, set())


@pytest.mark.parametrize("angle", [0, 90])
def test_an_edit_to_the_body_leaves_the_clues_alone(angle):
    def clues(seed):
        def body(canvas):
            canvas.translate(angle * 9, 0)
            canvas.rotate(angle)
            writing(*(prose(seed + line, 6) for line in range(30)), step=14)(canvas)

        snapshot = read_snapshot(snapshot_of(drawn(together(body, writing("Page 1 of 1", y=40)))))
        return decode_problems(snapshot.pages[0])[1]

    assert clues(1) == clues(100)
