"""An edit to pictures, colours or spacing is one cause whatever the data, and covers for no bug beside it."""

import io
import random

import pytest
from ledgers import run
from PIL import Image, ImageDraw, ImageOps
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

BLUE, PURPLE, RED = "#0b5394", "#7a1fa2", "#c62828"
TESTS = 3
ITEMS = ["Cable", "Bracket", "Hinge", "Panel", "Valve", "Washer", "Sensor", "Relay", "Gasket", "Switch"]


def causes(draw, edit, bug=None):
    """With how many tests have each. `draw` takes a canvas, the test's own data and the settings."""

    def pdf(test, settings):
        out = io.BytesIO()
        canvas = Canvas(out, pagesize=(300, 400), invariant=True)
        canvas.setFont("Helvetica", 10)
        draw(canvas, random.Random(test), **settings)
        canvas.save()
        return out.getvalue()

    pairs = [(pdf(test, {}), pdf(test, edit)) for test in range(TESTS)]
    if bug:
        pairs.append((pairs[0][0], pdf(0, edit | bug)))
    return [(len(cause["failures"]), cause["text"]) for cause in run(*pairs)]


def one_cause(draw, edit):
    ((count, text),) = causes(draw, edit)
    assert count == TESTS
    return text


def own_text(draw, edit, bug):
    """Of the causes that only the test with the bug has."""
    found = causes(draw, edit, bug)
    assert any(count >= TESTS for count, _ in found)
    return " ".join(text for count, text in found if count == 1)


def chart_of(data, colour=BLUE):
    image = Image.new("RGB", (120, 40), "white")
    for at in range(4):
        ImageDraw.Draw(image).rectangle([5 + 25 * at, data.randint(2, 30), 20 + 25 * at, 38], fill=colour)
    return image


def pictured(canvas, data, box=(20, 340, 90, 30), redraw=lambda image: image):
    canvas.drawImage(ImageReader(redraw(chart_of(data))), *box)
    canvas.drawString(20, 300, "Monthly statement")


ENLARGED = {"box": (20, 340, 120, 40)}


def test_an_enlarged_picture_is_one_cause_whatever_it_shows():
    assert "90 x 30 pt -> 120 x 40 pt" in one_cause(pictured, ENLARGED)


@pytest.mark.parametrize(
    ("bug", "said"),
    [
        ({"box": (80, 340, 120, 40)}, "60 pt right"),
        ({"box": (20, 330, 120, 40)}, "top edge"),
        ({"redraw": ImageOps.mirror}, "mirrored"),
        ({"redraw": ImageOps.invert}, "content"),
        ({"redraw": lambda image: image.resize((30, 10))}, "30 x 10 pixels"),
    ],
)
def test_a_new_size_covers_for_nothing_else_about_a_picture(bug, said):
    assert said in own_text(pictured, ENLARGED, bug)


def barred(canvas, data, purple=()):
    canvas.drawString(20, 280, "Usage by month")
    canvas.drawString(200, 305, "Past")
    for at in range(5):
        canvas.setFillColor(PURPLE if at in purple else BLUE)
        canvas.rect(20 + 30 * at, 300, 20, data.randint(20, 80), stroke=0, fill=1)


@pytest.mark.parametrize("purple", [(3, 4), (2,)])
def test_a_recoloured_bar_covers_for_no_other(purple):
    assert own_text(barred, {"purple": [4]}, {"purple": purple})


def badged(canvas, _, font="Helvetica", radius=3):
    width = canvas.stringWidth("Delivered", font, 10)
    canvas.setFont(font, 10)
    canvas.saveState()
    outline = canvas.beginPath()
    outline.roundRect(20, 296, width + 8, 14, radius)
    canvas.clipPath(outline, stroke=0)
    canvas.setFillColor("#88bb88")
    canvas.rect(20, 296, width + 8, 14, stroke=0, fill=1)
    canvas.restoreState()
    canvas.drawString(24, 300, "Delivered")


def test_a_new_font_keeps_round_corners():
    assert "looks different" in own_text(badged, {"font": "Courier"}, {"radius": 0})


def letter(canvas, data, down=0, logo_down=0):
    canvas.drawImage(ImageReader(chart_of(random.Random(0))), 20, 350 - logo_down, 90, 30)
    for at in range(6):
        canvas.drawString(20, 320 - down - 30 * at, f"{ITEMS[at]} {data.randint(1, 99)} was delivered")


def test_a_new_top_margin_covers_for_no_logo_that_went_along():
    assert "picture above the text" in own_text(letter, {"down": 20}, {"logo_down": 20})
