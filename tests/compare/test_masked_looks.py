"""A masked or edited word has no old pixels to be held against, and must keep its look all the same."""

import pikepdf
import pytest
from documents import drawn, rewritten, together, writing
from helpers import approved, check_as_fixture, message
from producers import laid_out, printed, skip_without

from pytest_pdfcmp._compare.measure.style import _face

MASK = {"ignore_text": r"INV-\d+"}


def reference(producer, value, style=""):
    skip_without(producer)
    html = f"<p style='font: 11pt Liberation Sans'>Ref <span style='{style}'>{value}</span> due in 30 days"
    return printed(html, tagged=False)[0] if producer == "Chromium" else laid_out(html)


@pytest.mark.parametrize("producer", ["Chromium", "WeasyPrint"])
def test_it_keeps_its_opacity(producer):
    solid, faint = (reference(producer, "INV-1001", style) for style in ("", "opacity: .4"))
    new = reference(producer, "INV-27420", "opacity: .4")
    assert not check_as_fixture(approved(solid, **MASK), new, **MASK).matches
    assert check_as_fixture(approved(faint, **MASK), new, **MASK).matches
    assert "opacity 100% -> 40%" in message(solid, new)
    assert "opacity" not in message(faint, new)


def test_it_keeps_its_font_though_the_other_has_no_name():
    def pdf(value, font):
        def draw(canvas):
            writing("Ref")(canvas)
            canvas.setFont(font, 11)
            canvas.drawString(72, 600, value)

        return drawn(draw).replace(b"/Courier", b"/F123456")

    assert "font" in message(pdf("INV-1001", "Helvetica"), pdf("INV-2742", "Courier"), **MASK)


def test_a_nameless_font_of_other_widths_is_another_font():
    def widened(document):
        for font in document.pages[0].Resources.Font.values():
            font.BaseFont, font.FirstChar, font.Widths = pikepdf.Name("/F7"), 32, [700] * 96
            font.LastChar = 127

    pdf = drawn(writing("Payment is due within thirty days"))
    text = message(pdf, rewritten(pdf, widened))
    assert "Helvetica -> F7" in text
    assert "letter spacing" not in text


def test_the_urw_fonts_have_real_names():
    assert [bool(_face(name)) for name in ("P052-Roman", "Z003", "F12", "R100")] == [True, True, False, False]


def test_it_may_not_grow_under_a_field():
    def pdf(value):
        def field(canvas):
            canvas.acroForm.textfield(name="note", x=130, y=590, width=90, height=30)

        return drawn(together(writing(value, y=600), field))

    assert "hidden" in message(pdf("INV-1"), pdf("INV-10012742"), **MASK)
