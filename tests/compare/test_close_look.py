"""What only both PDFs together show: single glyphs, the pixels of pictures, and barcodes."""

import random
import re

import pytest
from business import code_image, logo_image
from cases.parts import box, photo
from documents import credit, drawn, prose, rewritten, scan, showing, together, writing
from helpers import DATA, body, message, snapshot_of
from pikepdf import Array, Dictionary, Name
from PIL import Image, ImageDraw, ImageFilter
from reportlab.graphics import renderPDF
from reportlab.graphics.barcode import createBarcodeDrawing

from pytest_pdfcmp import compare, read_pdf


def pictured(image, width=120, quality=None):
    place = (72, 500, width, width * image.height / image.width)
    return drawn(together(writing("Statement"), showing(image, place, quality)))


def chart(label):
    image = Image.new("RGB", (600, 360), "white")
    draw = ImageDraw.Draw(image)
    for number, (height, text) in enumerate([(120, "12.0"), (185, label), (90, "9.0")]):
        draw.rectangle((60 + 170 * number, 330 - height, 160 + 170 * number, 330), fill="#3d85c6")
        draw.text((95 + 170 * number, 310 - height), text, fill="black", font_size=14)
    return image


def test_a_clipped_minus_sign_fails():
    assert '"-120.00" covered, clipped or lighter' in message(credit(60), credit(74.8))


def test_a_tick_that_became_a_cross_fails():
    def marked(*lines):
        return drawn(together(writing("Paid"), lambda canvas: canvas.lines(lines)))

    tick, cross = [(110, 763, 112, 760), (112, 760, 116, 766)], [(110, 760, 116, 766), (110, 766, 116, 760)]
    assert not compare(marked(*tick), marked(*cross)).matches


def test_grey_text_agrees_with_translucent_black():
    def coloured(level, alpha):
        return drawn(lambda canvas: (canvas.setFillGray(level, alpha), writing("Small print")(canvas)))

    assert compare(coloured(128 / 255, 1), coloured(0, 0.5)).matches
    assert "colour #808080 -> " in message(coloured(128 / 255, 1), coloured(0, 0.7))


@pytest.mark.parametrize("quality", [None, 60])
@pytest.mark.parametrize("label", ["16.5", "18,5"])
def test_a_wrong_label_in_a_chart_fails(label, quality):
    assert "picture" in body(*(pictured(chart(text), 300, quality) for text in ("18.5", label)))[0]


@pytest.mark.parametrize("image", [chart("18.5"), photo(), scan()], ids=["chart", "photo", "scan"])
def test_a_jpeg_saved_again_passes(image):
    assert compare(pictured(image, 300, 92), pictured(image, 300, 60)).matches


def test_a_picture_may_lose_resolution_until_it_shows():
    logo = logo_image().resize((1200, 400), Image.Resampling.LANCZOS)

    def at(dpi):
        return pictured(logo.resize((dpi * 5 // 3, dpi * 5 // 9), Image.Resampling.LANCZOS))

    assert compare(at(720), at(360)).matches
    assert "720 dpi -> 144 dpi" in message(at(720), at(144))


def test_a_picture_is_said_to_be_replaced_resized_or_removed():
    old = pictured(logo_image())
    assert body(old, pictured(logo_image("#2e8ae0")))[0] == "page 1  picture is only recoloured"
    assert body(old, pictured(logo_image("#2e8ae0").rotate(180)))[0] == "page 1  picture replaced"
    assert body(old, pictured(logo_image(), 150))[0] == "page 1  picture resized"
    assert body(old, drawn(writing("Statement")))[0] == "page 1  picture removed"


@pytest.mark.parametrize("kind", ["QRCode", "Aztec", "DataMatrix", "PDF417", "Code128", "Code39"])
def test_a_barcode_in_a_picture_is_compared_by_its_payload(kind):
    old, new = (pictured(code_image(payload, kind, 4)) for payload in ("INV-20418", "INV-20419"))
    assert read_pdf(old).pages[0].codes == ["INV-20418"]
    assert "20419+}" in message(old, new)


@pytest.mark.parametrize("kind", ["QR", "Code128", "ECC200DataMatrix"])
def test_a_drawn_barcode_is_in_the_snapshot_and_can_be_masked(kind):
    old, new = (
        drawn(
            lambda canvas, value=value: renderPDF.draw(
                createBarcodeDrawing(kind, value=value), canvas, 72, 500
            )
        )
        for value in ("INV-20418", "INV-77103")
    )
    assert b"INV-20418" in snapshot_of(old)
    assert not compare(old, new).matches
    assert compare(old, new, ignore_text=r"INV-\d+").matches


def test_a_code_with_a_masked_payload_must_be_there_at_its_size_and_scan():
    old, other = pictured(code_image("ref-1111")), code_image("ref-2222")
    masks = {"ignore_text": r"ref-\d+"}
    assert compare(old, pictured(other), **masks).matches
    assert "QR code removed" in message(old, drawn(writing("Statement")), **masks)
    assert "QR code resized" in message(old, pictured(other, 80), **masks)
    assert "no longer scans" in message(old, pictured(other.filter(ImageFilter.GaussianBlur(7))), **masks)


def test_a_snapshot_shows_a_lost_logo_and_a_new_colour_in_readable_lines():
    def readable(*layers):
        lines = snapshot_of(drawn(together(writing("Statement"), *layers))).decode().splitlines()
        return "\n".join(line for line in lines if line.startswith(("picture", "colours", "fonts")))

    before = readable(box(color="#336699"), showing(logo_image(), (72, 600, 120, 40)))
    after = readable(box(color="#6a1b9a"))
    assert all(word in before and word not in after for word in ("picture", "#336699"))
    assert all(word in after for word in ("#6a1b9a", "Helvetica"))


@pytest.mark.parametrize("shift", [0.04, 0.1, 0.12, 0.2, 0.4])
def test_a_dense_drawing_may_move_by_a_hair(shift):
    def drawing(right):
        generator = random.Random(1)
        boxes = [[generator.uniform(20, 200) for _ in range(4)] for _ in range(60)]
        return drawn(lambda canvas: [canvas.rect(x + right, *rest) for x, *rest in boxes])

    assert compare(drawing(0), drawing(shift)).matches


@pytest.mark.parametrize("name", ["pdflatex-scripts", "reportlab-scripts"])
def test_text_may_move_by_a_hair_across_the_pixel_grid(name):
    pdf = (DATA / f"reading/pdf/{name}.pdf").read_bytes()
    moved = rewritten(pdf, lambda pdf: pdf.pages[0].contents_add(b"1 0 0 1 .07 .11 cm ", prepend=True))
    assert compare(pdf, moved).matches


def test_small_turned_text_may_move_by_a_hair():
    def labels(drift):
        def draw(canvas):
            canvas.rotate(90)
            writing(*(prose(n, 12) for n in range(40)), x=40 + drift, y=-40, size=5.76, step=7)(canvas)

        return drawn(draw)

    assert all(compare(labels(0), labels(drift)).matches for drift in (0.07, 0.13, 0.32))


def test_looking_at_a_page_does_not_alter_how_it_is_read_afterwards(project):
    def stamped(word):
        def draw(canvas):
            canvas.setLineWidth(20)
            text = canvas.beginText(72, 500)
            text.setFont("Helvetica-Bold", 14)
            text.setTextRenderMode(1)
            text.textOut(word)
            canvas.drawText(text)

        return drawn(together(writing("Invoice 20418 for Holm Ferry"), draw))

    project.write("a.pdf", stamped("PAID"))
    project.one_test()
    project.approve()
    project.write("a.pdf", stamped("VOID"))
    output = project.run().stdout.str()
    assert "[-PAID-]{+VOID+}" in output
    assert "{+Invoice" not in output


@pytest.mark.filterwarnings("ignore:This document has")
def test_a_field_reads_the_same_whichever_pages_were_read_before():
    totals = [f"{number}.00" for number in range(100, 112)]

    def edit(pdf):
        pdf.Root.AcroForm = Dictionary(Fields=[])
        for page, total in zip(pdf.pages, totals, strict=True):
            field = Dictionary(Subtype=Name.Widget, FT=Name.Tx, T="due", V=total, Rect=[72, 72, 172, 92])
            page.Annots = [pdf.make_indirect(field)]

    snapshot = snapshot_of(rewritten(drawn(*[writing("Statement")] * len(totals)), edit))
    assert re.findall(r"due: ([\d.]+)", snapshot.decode()) == totals


def test_a_code_is_read_whatever_an_earlier_page_made_of_its_picture():
    code = showing(code_image("INV-20418"), (72, 500, 120, 120))

    def unseen(canvas):
        canvas.setFillAlpha(0)
        code(canvas)

    assert read_pdf(drawn(*[unseen] * 8, code)).pages[-1].codes == ["INV-20418"]


def test_a_form_that_borrows_its_ink_has_that_of_each_page():
    inks = [f"Ink{number}" for number in range(12)]

    def edit(pdf):
        form = pdf.make_stream(b"/S cs 1 sc 0 0 9 9 re f", Subtype=Name.Form, BBox=[0, 0, 9, 9])
        tint = Dictionary(FunctionType=2, Domain=[0, 1], N=1)
        for page, ink in zip(pdf.pages, inks, strict=True):
            spot = Array([Name.Separation, Name(f"/{ink}"), Name.DeviceGray, tint])
            page.Resources = Dictionary(XObject=Dictionary(X=form), ColorSpace=Dictionary(S=spot))
            page.Contents = pdf.make_stream(b"/X Do")

    pages = read_pdf(rewritten(drawn(*[writing("Label")] * len(inks)), edit)).pages
    assert [page.facts["spot colour"] for page in pages] == inks
