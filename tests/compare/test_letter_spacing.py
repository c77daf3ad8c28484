"""Words that have no old self to be laid over still keep their letter spacing and their width."""

import pytest
from documents import drawn
from helpers import approved, check_as_fixture, check_redacted, message
from producers import laid_out, printed, skip_without, typeset

from pytest_pdfcmp import compare

MASK = {"ignore_text": r"\d+ [A-Z][a-z]+ 2026"}
SAID = "changed in width or letter spacing"


def line(text, font="Helvetica", size=11, spacing=0, percent=100):
    def draw(canvas):
        pen = canvas.beginText(72, 700)
        pen.setFont(font, size)
        pen.setCharSpace(spacing)
        pen.setHorizScale(percent)
        pen.textOut(text)
        canvas.drawText(pen)

    return drawn(draw)


BUGS = [{"spacing": 0.75}, {"spacing": -0.75}, {"percent": 40}, {"percent": 85}]


@pytest.mark.parametrize("bug", BUGS, ids=str)
@pytest.mark.parametrize("check", [check_as_fixture, check_redacted])
def test_a_masked_value_that_is_set_otherwise_fails(check, bug):
    assert not check(approved(line("1 May 2026"), **MASK), line("28 June 2026", **bug), **MASK).matches


@pytest.mark.parametrize("setting", [{}, *BUGS], ids=str)
@pytest.mark.parametrize("check", [check_as_fixture, check_redacted])
def test_a_masked_value_that_is_set_as_before_passes(check, setting):
    approval = approved(line("1 May 2026", **setting), **MASK)
    assert check(approval, line("28 June 2026", **setting), **MASK).matches


@pytest.mark.parametrize("bug", BUGS, ids=str)
@pytest.mark.parametrize("edit", [{"font": "Times-Roman"}, {"text": "Höhen"}], ids=str)
def test_it_is_said_beside_an_edit(edit, bug):
    old, edited = line("Statement"), {"text": "Statement"} | edit
    assert SAID not in message(old, line(**edited))
    assert SAID in message(old, line(**edited | bug))


@pytest.mark.parametrize("spacing", [1, 2], ids=["in points", "in em"])
def test_spacing_may_stay_or_grow_with_a_new_size(spacing):
    assert SAID not in message(line("Statement", spacing=1), line("Reminder", size=22, spacing=spacing))


@pytest.mark.parametrize("slight", [{"spacing": 0.35}, {"percent": 97}], ids=str)
def test_what_producers_round_is_no_change(slight):
    assert compare(line("1 May 2026"), line("28 June 2026", **slight), **MASK).matches


@pytest.mark.parametrize("producer", ["Chromium", "WeasyPrint", "Typst"])
def test_kerning_is_no_letter_spacing(producer):
    skip_without(producer)

    def pdf(value, spacing=0):
        if producer == "Typst":
            return typeset(f"#set text(size: 30pt, tracking: {spacing}pt)\n{value}")
        html = f"<p style='font: 30pt Liberation Sans; letter-spacing: {spacing}pt'>{value}"
        return printed(html)[0] if producer == "Chromium" else laid_out(html)

    for value in ("11111", "AVATAR", "YAVAPAI", "AVATAWAY"):
        assert compare(pdf("20468"), pdf(value), ignore_text=r"\w+").matches
    assert not compare(pdf("20468"), pdf("20468", 2), ignore_text=r"\w+").matches


def test_a_squeezed_end_of_a_masked_value_fails():
    def pdf(percent):
        def draw(canvas):
            pen = canvas.beginText(72, 700)
            pen.textOut("INV-")
            pen.setHorizScale(percent)
            pen.textOut("73911")
            canvas.drawText(pen)

        return drawn(draw)

    assert SAID in message(pdf(100), pdf(50), ignore_text=r"INV-\d+")
