"""An edit to pictures, colours or spacing is one cause whatever the data, and covers for no bug beside it."""

import io
import random
from functools import partial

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
    def sharp(canvas, data, **edit):
        pictured(canvas, data, redraw=lambda image: image.resize((360, 120)), **edit)

    assert "90 x 30 pt -> 120 x 40 pt" in one_cause(sharp, ENLARGED)


def test_a_picture_that_is_enlarged_until_it_is_coarse_says_so_too():
    assert any("only 72 dpi" in text for _, text in causes(pictured, ENLARGED))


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


def branded(canvas, data, brand=BLUE, kept=(), links=0):
    def paint(part):
        colour = BLUE if part in kept else brand
        canvas.setFillColor(colour)
        return colour

    canvas.drawImage(ImageReader(chart_of(data, paint("picture"))), 20, 340, 90, 30)
    paint("fill")
    canvas.rect(200, 340, 60, 30, stroke=0, fill=1)
    for at, heading in enumerate(["Deliveries", "Usage"]):
        paint(heading)
        canvas.drawString(20, 300 - 40 * at, heading)
    canvas.setFillColor(BLUE)
    if links:
        canvas.drawString(20, 200, " ".join(data.sample(ITEMS, links)))


@pytest.mark.parametrize(
    ("links", "kept", "said"),
    [
        (0, ["picture"], "the picture"),
        (0, ["fill"], "the fill"),
        (0, ["Deliveries", "Usage"], '"Deliveries"'),
        (5, ["Usage"], '"Usage"'),
    ],
)
def test_what_keeps_its_colour_in_one_test_did_not_follow(links, kept, said):
    def draw(canvas, data, **settings):
        branded(canvas, data, links=links, **settings)

    text = own_text(draw, {"brand": PURPLE}, {"kept": kept})
    assert "did not follow" in text
    assert said in text


def with_a_second_page(canvas, data, brand=BLUE, kept=False):
    branded(canvas, data, brand)
    canvas.showPage()
    canvas.drawString(20, 300, "Terms")
    canvas.setFillColor(BLUE if kept else brand)
    canvas.rect(20, 100, 200, 80, stroke=0, fill=1)


def test_a_fill_that_keeps_its_colour_on_an_unchanged_page_sets_its_test_apart():
    assert "fill" in own_text(with_a_second_page, {"brand": PURPLE}, {"kept": True})
    assert "colour" in one_cause(partial(with_a_second_page, kept=True), {"brand": PURPLE})


def linked(canvas, _, font="Helvetica", height=-1.5, width=0.7):
    canvas.setFont(font, 10)
    canvas.drawString(20, 300, "track the parcels")
    canvas.setLineWidth(width)
    canvas.line(20, 300 + height, 20 + canvas.stringWidth("track the parcels", font, 10), 300 + height)


def test_an_underline_that_became_a_strike_through_is_called_so():
    text = own_text(linked, {"font": "Courier", "width": 0.4}, {"height": 3})
    assert "underline" in text
    assert "-> strike-through" in text


def trend(canvas, data, width=1, last=0):
    canvas.drawString(20, 370, "Trend")
    line = canvas.beginPath()
    line.moveTo(20, 300)
    for at in range(1, 6):
        line.lineTo(20 + 40 * at, data.randint(280, 330) + last * (at == 3))
    canvas.setLineWidth(width)
    canvas.drawPath(line)


def test_a_thicker_line_is_told_by_its_width_and_keeps_its_course():
    assert "1 pt -> 3 pt" in one_cause(trend, {"width": 3})
    assert own_text(trend, {"width": 3}, {"last": 2})


def progress(canvas, _, width=100):
    canvas.drawString(20, 300, "Washer")
    for colour, share in (("#dddddd", 1), (BLUE, 0.9)):
        canvas.setFillColor(colour)
        canvas.rect(100, 300, width * share, 6, stroke=0, fill=1)


def test_a_track_that_shrank_to_the_length_of_its_bar_has_no_new_colour():
    assert not any(f"{BLUE} -> #dddddd" in text for _, text in causes(progress, {"width": 90}))


def tabled(canvas, data, style=lambda row, column, text: {}, pad=3, row_pad=None, stripes=(), rules=()):
    """`stripes` and `rules` pick rows by their number and the count of rows."""
    count = data.randint(4, 9)
    rows = [["Item", "Status", "Amount"]]
    for at in range(count):
        amount = data.randint(1000, 90000) / 100 * (-1 if at % 3 == 1 else 1)
        rows.append([data.choice(ITEMS), ["Open", "Sent"][at % 2], f"{amount:.2f}"])
    canvas.drawString(20, 380, "Goods for " + " ".join(data.sample(ITEMS, 3)))
    top = 365
    for at, row in enumerate(rows):
        own = (row_pad or {}).get(at, pad)
        height = 10 + 2 * own
        if stripes and at and stripes(at):
            canvas.setFillColor("#eef3f8")
            canvas.rect(20, top - height, 260, height, stroke=0, fill=1)
        if rules and rules(at):
            canvas.line(20, top - height, 280, top - height)
        for column, text in enumerate(row):
            settings = {"colour": "black", "size": 10, "right": 0} | style(at, column, text)
            canvas.setFont("Helvetica" if at else "Helvetica-Bold", settings["size"])
            canvas.setFillColor(settings["colour"])
            draw = canvas.drawRightString if column == 2 else canvas.drawString
            draw([24, 120, 276][column] + settings["right"], top - own - 8, text)
        top -= height
    canvas.setFont("Helvetica", 10)
    canvas.setFillColor("black")
    canvas.drawString(20, top - 30, "Goods remain our property until they are paid.")


def red(is_red):
    return {"style": lambda *cell: {"colour": RED} if is_red(*cell) else {}}


NEGATIVES = red(lambda row, column, text: text.startswith("-"))


def test_negative_amounts_in_red_are_one_cause():
    assert 'the negative amounts of the column "Amount"' in one_cause(tabled, NEGATIVES)


@pytest.mark.parametrize(
    "bug",
    [
        red(lambda row, column, text: text.startswith("-") and row > 2),
        red(lambda row, column, text: text.startswith("-") or (row, column) == (1, 2)),
        red(lambda row, column, text: row and column == 2),
    ],
)
def test_an_amount_of_the_wrong_colour_has_its_own_cause(bug):
    assert own_text(tabled, NEGATIVES, bug)


def test_smaller_text_in_a_table_is_one_cause():
    smaller = {"style": lambda *_: {"size": 9}}
    assert "10 pt -> 9 pt" in one_cause(tabled, smaller)
    assert own_text(tabled, smaller, {"style": lambda row, *_: {"size": 10 if row == 2 else 9}})


def ruled(canvas, data, **settings):
    tabled(canvas, data, **{"stripes": lambda row: row % 2, "rules": lambda row: True} | settings)


def test_more_padding_is_one_cause():
    assert 'each row of the table "Item | Status | Amount" is 4 pt higher' in one_cause(ruled, {"pad": 5})


@pytest.mark.parametrize(
    "bug",
    [
        {"pad": 6},
        {"row_pad": {2: 3}},
        {"row_pad": {2: 9}},
        {"row_pad": {0: 3}},
        {"stripes": lambda row: row % 2 == 0},
        {"rules": lambda row: row != 2},
    ],
)
def test_a_row_that_does_not_fit_the_new_padding_has_its_own_cause(bug):
    assert own_text(ruled, {"pad": 5}, bug)


def test_a_column_that_moved_is_one_cause():
    inset = {"style": lambda row, column, text: {"right": 4 * (column == 0)}}
    assert 'the column "Item" moved 4 pt right' in one_cause(tabled, inset)
    assert own_text(
        tabled, inset, {"style": lambda row, column, text: {"right": 4 * (column == 0 and row != 2)}}
    )


@pytest.mark.parametrize(
    ("part", "picks", "bug", "said"),
    [
        ("stripes", lambda row: row % 2, lambda row: row % 2 == 0, "every second row"),
        ("stripes", lambda row: row % 2, lambda row: row % 2 and row != 3, "every second row"),
        ("rules", lambda row: True, lambda row: row != 2, "each row"),
        ("rules", lambda row: True, lambda row: row, "each row"),
    ],
)
def test_new_stripes_or_rules_are_one_cause(part, picks, bug, said):
    (own, _), (count, text) = causes(tabled, {part: picks}, {part: bug})
    assert (own, count) == (1, TESTS)
    assert f'{said} of the table "Item | Status | Amount"' in text


def sectioned(canvas, data, before=(8, 8, 8), leading=12, last_leading=None, align=False):
    y = 385
    for line in (" ".join(data.sample(ITEMS, words)) for words in (3, 1, 2)):
        canvas.drawRightString(280, y, line) if align else canvas.drawString(20, y, line)
        y -= 12
    for space, heading in zip(before, ["Deliveries", "Usage", "Terms"], strict=True):
        y -= 14 + space
        canvas.setFont("Helvetica-Bold", 13)
        canvas.drawString(20, y, heading)
        canvas.setFont("Helvetica", 9)
        y -= 18
        for _ in range(data.randint(2, 4)):
            canvas.drawString(20, y, " ".join(data.sample(ITEMS, 8)).lower())
            y -= last_leading if last_leading and heading == "Terms" else leading


@pytest.mark.parametrize(
    ("edit", "bug", "said"),
    [
        ({"before": (16, 16, 16)}, {"before": (16, 8, 16)}, "8 pt more space above"),
        ({"before": (16, 16, 16)}, {"before": (16, 16, 30)}, "8 pt more space above"),
        ({"leading": 13.5}, {"last_leading": 12}, "line spacing 12 pt -> 13.5 pt"),
    ],
)
def test_new_spacing_is_one_cause_and_what_does_not_fit_has_its_own(edit, bug, said):
    assert said in one_cause(sectioned, edit)
    assert own_text(sectioned, edit, bug)


def test_a_block_that_is_set_right_is_one_cause():
    assert "right" in one_cause(sectioned, {"align": True})


def boxed(canvas, _, thin=BLUE, thick=BLUE):
    for y, width, colour, label in ((300, 1, thin, "Notes"), (200, 3, thick, "Terms")):
        canvas.drawString(20, y + 8, label)
        canvas.setLineWidth(width)
        canvas.setStrokeColor(colour)
        canvas.line(20, y, 280, y)


def test_a_rule_of_another_width_that_keeps_its_colour_has_its_own_cause():
    assert own_text(boxed, {"thin": PURPLE, "thick": PURPLE}, {"thick": BLUE})


def test_a_heading_that_keeps_its_space_leaves_the_others_told_by_their_gaps():
    text = own_text(sectioned, {"before": (16, 16, 16)}, {"before": (16, 8, 16)})
    assert '8 pt more space above "Terms"' in text
