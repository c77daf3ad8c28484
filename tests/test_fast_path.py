"""A fingerprint may only ever say "same". The pairs in test_verdict.py take this path too."""

import io
import re

import pikepdf
import pytest
from cases.parts import layered
from documents import drawn, rewritten, showing, text_page, writing
from helpers import DATA, check, snapshot_of
from PIL import Image

from pytest_pdfcmp import Region, compare
from pytest_pdfcmp._engine.reader import Reader
from pytest_pdfcmp._engine.source import spooled
from pytest_pdfcmp._model.options import Options


def pages_read(old, new, **options):
    """How many pages have no twin by fingerprint."""
    with spooled(old) as before, spooled(new) as after:
        surveys = [Reader(source, Options().updated(options)).survey for source in (before, after)]
    known = set(surveys[0].fingerprints.values())
    return sum(surveys[1].fingerprints.get(number) not in known for number in surveys[1].numbers)


@pytest.mark.parametrize("document", ["reportlab-statement", "reportlab-form", "weasyprint-invoice"])
def test_no_page_of_a_regenerated_document_is_read(document):
    assert pages_read(*(DATA / "pairs" / document / name for name in ("before.pdf", "regenerated.pdf"))) == 0


def test_links_inside_object_streams_do_not_close_the_fast_path():
    def edit(pdf):
        target = [pdf.pages[0].obj, pikepdf.Name.XYZ, 0, 700, None]
        pdf.pages[0].Annots = [
            pikepdf.Dictionary(Subtype=pikepdf.Name.Link, Rect=[72, 72, 99, 99], Dest=target)
        ]

    pdf = rewritten(drawn(writing("Terms")), edit, object_stream_mode=pikepdf.ObjectStreamMode.generate)
    assert pages_read(pdf, pdf) == 0


def test_only_changed_and_inserted_pages_are_read():
    assert pages_read(drawn(*map(text_page, range(6))), drawn(*map(text_page, [0, 9, 1, 2, 8, 4, 5]))) == 2


def font_program(swap):
    def edit(pdf):
        fonts = [
            font for font in pdf.objects if isinstance(font, pikepdf.Dictionary) and "/FontFile2" in font
        ]
        if swap:
            fonts[0].FontFile2, fonts[1].FontFile2 = fonts[1].FontFile2, fonts[0].FontFile2

    return rewritten((DATA / "pairs/weasyprint-invoice/before.pdf").read_bytes(), edit)


def image_data(dark):
    def edit(pdf):
        (image,) = pdf.pages[0].Resources.XObject.values()
        image.write(bytes([40 if dark else 200] * 12))

    return rewritten(drawn(showing(Image.new("RGB", (2, 2)), (72, 72, 60, 60))), edit)


def form_object(wide):
    def draw(canvas):
        canvas.beginForm("stamp")
        canvas.rect(72, 72, 90 if wide else 60, 60)
        canvas.endForm()
        canvas.doForm("stamp")

    return drawn(draw)


def inherited_attribute(turned):
    def edit(pdf):
        del pdf.pages[0].obj["/Rotate"]
        pdf.Root.Pages.TrimBox = 90 if turned else 0

    # qpdf would push the attribute down to the page, so it is renamed in the saved file.
    return rewritten(drawn(writing("Total")), edit).replace(b"/TrimBox", b"/Rotate ")


def form_default(large):
    def edit(pdf):
        (field,) = pdf.Root.AcroForm.Fields
        del field["/AP"], field["/DA"]
        pdf.Root.AcroForm.DA = f"/Helv {20 if large else 8} Tf 0 g"

    return rewritten(drawn(lambda canvas: canvas.acroForm.textfield("total", x=72, y=72, name="total")), edit)


def named_destination(later):
    def edit(pdf):
        link = pikepdf.Dictionary(Subtype=pikepdf.Name.Link, Rect=[72, 72, 99, 99], Dest=pikepdf.Name.Terms)
        pdf.pages[0].Annots = [link]
        pdf.Root.Dests = pikepdf.Dictionary(Terms=[pdf.pages[1 + later].obj, pikepdf.Name.Fit])

    return rewritten(drawn(*map(writing, "abc")), edit)


def text_past_the_stream_length(other):
    pdf = drawn(writing("Total", "12.00" if other else "10.00"), pageCompression=0)
    return re.sub(rb"/Length \d\d\d", b"/Length 010", pdf)


def incremental_update(changed):
    pdf = drawn(writing("Total 10"), pageCompression=0)
    with pikepdf.open(io.BytesIO(pdf)) as document:
        number, root = document.pages[0].Contents.objgen[0], document.Root.objgen[0]
        content = (
            document.pages[0]
            .Contents.read_bytes()
            .replace(b"Total 10", b"Total 12" if changed else b"Total 10")
        )
    update = b"%d 0 obj\n<</Length %d>>\nstream\n%s\nendstream\nendobj\n" % (number, len(content), content)
    previous = int(pdf.split(b"startxref")[-1].split()[0])
    table = b"xref\n%d 1\n%010d 00000 n \ntrailer\n<</Size 99/Root %d 0 R/Prev %d>>\n" % (
        number,
        len(pdf),
        root,
        previous,
    )
    return pdf + update + table + b"startxref\n%d\n%%%%EOF\n" % (len(pdf) + len(update))


@pytest.mark.parametrize(
    "build",
    [
        font_program,
        image_data,
        form_object,
        inherited_attribute,
        form_default,
        named_destination,
        layered,
        text_past_the_stream_length,
        incremental_update,
    ],
)
def test_a_change_outside_the_content_stream_is_caught(build):
    snapshot = snapshot_of(build(False))
    assert check(snapshot, build(False)).matches
    assert 1 in check(snapshot, build(True)).changed_pages
    assert 1 in compare(build(False), build(True)).changed_pages


@pytest.mark.parametrize("options", [{"ignore_text": "Total"}, {"ignore_regions": Region(60, 60, 200, 40)}])
def test_a_mask_that_was_dropped_is_noticed(options):
    pdf = drawn(writing("Total"))
    assert check(snapshot_of(pdf, **options), pdf).changed_pages == [1]
