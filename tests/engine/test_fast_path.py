"""A shortcut may only ever say "same", from exact evidence."""

import io
import re
from functools import cache

import pikepdf
import pypdfium2
import pytest
from cases.parts import box, layered
from documents import drawn, rewritten, showing, text_page, together, writing
from helpers import DATA, check, snapshot_of
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from PIL import Image
from producers import signed, typeset

from pytest_pdfcmp import Region, compare
from pytest_pdfcmp._engine.reader import Reader
from pytest_pdfcmp._engine.same_bytes import differ_only_in_dates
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
        ((_, image),) = pdf.pages[0].Resources.XObject.items()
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


def test_encrypted_and_signed_files_have_fingerprints():
    plain = drawn(*map(text_page, range(3)))
    lock = pikepdf.Encryption(user="open", owner="own")
    assert pages_read(*(rewritten(plain, encryption=lock) for _ in "ab"), password="open") == 0
    assert pages_read(signed(plain), signed(plain)) <= 1


def test_a_backslash_in_a_link_is_part_of_its_fingerprint():
    def linking(letter):
        pdf = drawn(lambda canvas: canvas.linkURL("share??1.pdf", (72, 72, 99, 99)))
        return pdf.replace(b"share??1", b"share\\" + letter + b"1")

    assert not check(snapshot_of(linking(b"Q")), linking(b"R")).matches
    assert not compare(linking(b"Q"), linking(b"R")).matches


@cache
def mutable(producer):
    """Two pages with nothing compressed, so that any byte of the content can be changed in place."""
    if producer == "typst":
        source = "Total 1,204.50 due 1 May\n#rect(fill: red)\n#pagebreak()\nTerms apply #line(length: 50%)"
        pdf = typeset(source)
    else:
        pdf = drawn(*(together(writing("Total 1,204.50", "Due 1 May", x=x), box(x)) for x in (40, 72)))
    return rewritten(pdf, compress_streams=False, stream_decode_level=pikepdf.StreamDecodeLevel.generalized)


def pixels_and_text(pdf):
    with pypdfium2.PdfDocument(pdf) as document:
        return [
            (page.render().to_numpy().astype(int), page.get_textpage().get_text_range()) for page in document
        ]


@settings(max_examples=150)
@given(st.sampled_from(["reportlab", "typst"]), st.randoms(use_true_random=True))
def test_a_mutated_document_never_passes_by_a_shortcut(producer, random):
    """PDFium is asked directly whether the mutation shows."""
    pdf = mutable(producer)
    contents = [
        match.span() for match in re.finditer(rb"(?s)stream\n(?:q|1 0 0).*?endstream|/MediaBox.*?\]", pdf)
    ]
    digits = [at for start, end in contents for at in range(start, end) if pdf[at : at + 1].isdigit()]
    at = random.choice(digits)
    mutated = pdf[:at] + random.choice("0123456789").encode() + pdf[at + 1 :]
    shows = any(
        old.shape != new.shape or old_text.split() != new_text.split() or (abs(old - new) > 200).sum() > 300
        for (old, old_text), (new, new_text) in zip(
            pixels_and_text(pdf), pixels_and_text(mutated), strict=True
        )
    )
    assume(mutated != pdf)
    with spooled(pdf) as before, spooled(mutated) as after:
        assert not differ_only_in_dates(before, after)
    assert pages_read(pdf, mutated) > 0
    assert not (shows and compare(pdf, mutated).matches)


def test_a_repaired_file_fails_however_often_it_is_compared():
    def invoice(total):
        def draw(canvas):
            canvas.beginForm("total")
            canvas.drawString(72, 700, total)
            canvas.endForm()
            canvas.doForm("total")

        def edit(pdf):
            ((_, form),) = pdf.pages[0].Resources.XObject.items()
            form.Spare = 10**18

        # qpdf gives up on an object with a number that overflows, and PDFium draws it.
        return rewritten(drawn(draw), edit).replace(b"%d" % 10**18, b"9" * 19)

    old, new = invoice("1,204.50"), invoice("9,999.99")
    assert [compare(old, new, checks=["text"]).changed_pages for _ in range(3)] == [[1]] * 3


def test_a_changed_picture_is_looked_at_once(tasks_run):
    old, new = (
        drawn(showing(Image.new("RGB", (9, 9), shade), (72, 72, 60, 60))) for shade in ("red", "blue")
    )
    assert compare(old, new).changed_pages == [1]
    assert (tasks_run["try_pages"], tasks_run["take_look"]) == (1, 0)
