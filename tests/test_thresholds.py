"""Each case lies just beyond a threshold of the comparison, so that loosening the threshold fails it."""

import pikepdf
import pytest
from business import code_image
from cases.parts import DATE, annotate, box, line, sheet, styled
from documents import drawn, prose, rewritten, showing, text_page, together, writing
from helpers import causes, check, message, message_of, snapshot_of
from PIL import Image, ImageChops, ImageDraw, ImageOps
from reportlab.lib.pagesizes import A5

from pytest_pdfcmp import Region, compare

WHITE = "#ffffff"
ITEMS = ["Rope", "Anchor", "Fender", "Chain"]
LINES = [prose(seed, 6) for seed in range(6)]


def words(*lines, x=40, y=400, **style):
    return writing(*lines, x=x, y=y, **style)


def under(matrix, *layers):
    return lambda canvas: (canvas.transform(*matrix), together(*layers)(canvas))


def turned(degrees):
    return lambda canvas: (
        canvas.translate(100, 300),
        canvas.rotate(degrees),
        canvas.drawString(0, 0, "Paid"),
    )


def clipped(rounded_box, layer):
    def draw(canvas):
        path = canvas.beginPath()
        path.roundRect(*rounded_box)
        canvas.clipPath(path, stroke=0)
        layer(canvas)

    return draw


def chart(peak):
    """A curve whose box is the same whatever its middle point does."""

    def draw(canvas):
        path = canvas.beginPath()
        path.moveTo(40, 300)
        for x, y in [(80, 340), (120, 320 + peak), (160, 335), (200, 305)]:
            path.lineTo(x, y)
        canvas.drawPath(path)

    return draw


def link(width):
    return lambda canvas: canvas.linkURL("https://holm.example/", (40, 300, 40 + width, 320))


def jump(height):
    def draw(canvas):
        canvas.bookmarkPage("fees", fit="XYZ", left=40, top=height)
        canvas.linkAbsolute("", "fees", (40, 100, 140, 120))

    return together(words("Fees"), draw)


def picture(image, quality=None, side=128):
    return showing(image, (40, 200, side, side), quality)


def lightened(image, levels):
    return ImageChops.add(image, Image.new("RGB", image.size, (levels,) * 3))


def spotted(image, colour, side=6):
    spotted = image.copy()
    spotted.paste(colour, (100, 100, 100 + side, 100 + side))
    return spotted


def plain(level=200):
    return Image.new("RGB", (256, 256), (level,) * 3)


def ruled():
    image = plain()
    for y in (90, 114):
        ImageDraw.Draw(image).line((0, y, 256, y), fill="black", width=3)
    return image


def code(payload, side=90, dark="black"):
    return picture(ImageOps.colorize(code_image(payload).convert("L"), dark, "white"), side=side)


def dated(date, *layers):
    return together(words(f"Issued {date}"), *layers)


def panel(count, radius):
    return together(box(30, 402 - 18 * count, 300, 18 * count + 16, "#99bbdd", radius), words(*ITEMS[:count]))


def tiles(colour):
    """The first is out of sight."""
    return together(
        *(box(40 + 30 * at, 300, 20, 20, colour) for at in range(4)), box(35, 295, 30, 30, "#000000")
    )


def leader(date, dots):
    return together(words(f"{date} {'.' * dots}"), words("12", x=300))


def cells(gap):
    return together(box(width=100), box(140 + gap, width=100 - gap))


# What is drawn before and after, and a cause that must be given.
SEEN = {
    "faint tint": (together(), box(color="#fbfbfb"), ("fill", "added")),
    "point of a curve": (chart(0), chart(0.8), ("drawing", "look")),
    "thin rule widened": (line(0.25), line(0.4), ("rule", "width")),
    "thick rule widened": (line(2), line(2.5), ("rule", "width")),
    "longer dashes": (line(dash=(3, 3)), line(dash=(3.3, 3)), ("rule", "dash")),
    "seam in a stripe": (cells(0), cells(0.6), None),
    "new colour of marks, one hidden": (tiles("#336699"), tiles("#993366"), ("fill", "colour")),
    "corners of a panel that grew": (panel(3, 2), panel(4, 7), ("drawing", "look")),
    "fill partly covered": (
        together(box(width=40), box(200, color="#993366")),
        together(box(width=40), box(68, color="#993366")),
        ("fill", "fainter"),
    ),
    "size of text": (styled(size=10), styled(size=10.1), ("words", "size")),
    "slant": (styled(), under((1, 0, 0.08, 1, -32, 0), styled()), ("words", "slant")),
    "angle": (turned(30), turned(30.6), ("words", "angle")),
    "word along its line": (
        together(words("Total"), words("due", x=67.5)),
        together(words("Total"), words("due", x=68.8)),
        None,
    ),
    "ellipsis": (words("Wait ... 1 May 2026"), words("Wait .. 28 June 2026"), ("words", "content")),
    "leader that falls short": (leader("1 May 2026", 60), leader("28 June 2026", 48), ("words", "content")),
    "full stop clipped": (
        words("Total 4."),
        clipped((0, 0, 73.5, 600, 1), words("Total 4.")),
        ("words", "fainter"),
    ),
    "masked digit half covered": (
        dated("1 May 2026"),
        dated("8 May 2026", box(70, 404, 13, 7, WHITE)),
        ("masked text", "fainter"),
    ),
    "masked date that runs onto a fill": (
        dated("1 May 2026", box(145, 390, 60, 30, "#dddddd")),
        dated("28 September 2026", box(145, 390, 60, 30, "#dddddd")),
        ("masked text", "overlap"),
    ),
    "area of a link": (link(100), link(101.5), ("link", "size")),
    "height that a link leads to": (jump(412), jump(416), ("link", "target")),
    "size of a masked code": (code("1 May 2026"), code("2 May 2026", side=70), ("code", "size")),
    "colour of a masked code": (code("1 May 2026"), code("2 May 2026", dark="#000050"), ("code", "colour")),
    "resolution": (picture(ruled()), picture(ruled().resize((150, 150))), ("picture", "resolution")),
    "resolution of a fine picture": (
        picture(ruled(), side=64),
        picture(ruled().resize((120, 120)), side=64),
        ("picture", "resolution"),
    ),
    "JPEG quality": (picture(plain(), 90), picture(plain(), 28), ("picture", "quality")),
    "lossless spot": (picture(plain()), picture(spotted(plain(), (194,) * 3)), ("picture", "look")),
    "spot on a plain JPEG": (
        picture(plain(), 95),
        picture(spotted(plain(), (182,) * 3), 95),
        ("picture", "look"),
    ),
    "spot on a detailed JPEG": (
        picture(ruled(), 95),
        picture(spotted(ruled(), (160,) * 3, 4), 95),
        ("picture", "look"),
    ),
    "hue of a spot on a JPEG": (
        picture(plain(), 95),
        picture(spotted(plain(), (240, 180, 200), 10), 95),
        ("picture", "look"),
    ),
    "tint of a JPEG": (picture(plain(200), 95), picture(plain(208), 95), None),
    "spot on a resampled picture": (
        picture(plain()),
        picture(spotted(plain(), (165,) * 3).resize((220, 220))),
        ("picture", "look"),
    ),
    "clip of a picture stored anew": (
        picture(plain(200)),
        clipped((40, 200, 128, 128, 20), picture(plain(201))),
        ("picture", "look"),
    ),
}


@pytest.mark.parametrize("name", SEEN)
def test_a_small_change_is_seen(name):
    old, new, cause = SEEN[name]
    comparison = compare(sheet(old), sheet(new), ignore_text=DATE)
    assert not comparison.matches
    assert cause in [None, *causes(comparison)], message_of(comparison)


SEEN_BY_SIGNATURES = {
    "faint hairline": (together(), line(0.25, "#cccccc")),
    "shade of a fill": (box(color="#dddddd"), box(color="#d8d8d8")),
    "thicker rule": (line(1), line(1.4)),
    "spot on a picture": (picture(plain()), picture(spotted(plain(), (185,) * 3, 24))),
    "spot on a JPEG": (picture(plain(), 95), picture(spotted(plain(), (180,) * 3, 24), 95)),
    "covered digit": (words("1,204.50"), together(words("1,204.50"), box(55.5, 398, 6, 12, WHITE))),
}


@pytest.mark.parametrize("name", SEEN_BY_SIGNATURES)
def test_a_small_change_is_seen_by_signatures_alone(name):
    old, new = map(sheet, SEEN_BY_SIGNATURES[name])
    assert not check(snapshot_of(old), new).matches


def test_a_page_may_be_rounded_to_whole_points_but_no_more():
    def on_paper(width):
        return drawn(words("Delivery note"), size=(width, 595))

    assert compare(on_paper(419.53), on_paper(420)).matches
    assert causes(compare(on_paper(419.53), on_paper(421))) == [("page", "size")]


def test_a_page_printed_at_97_percent_is_one_cause():
    old, new = (drawn(under((scale, 0, 0, scale, 0, 0), words(*LINES)), size=A5) for scale in (1, 0.97))
    assert causes(compare(old, new)) == [("page", "scale")]


def test_two_lines_that_moved_are_no_new_margin():
    old, new = (drawn(words(*LINES[:2], x=x, step=60), size=A5) for x in (40, 60))
    assert causes(compare(old, new)) == [("words", "position")]


def test_a_change_just_outside_an_ignored_region_is_seen():
    region = Region(40, 100, 100, 100)
    assert compare(sheet(), sheet(box(138, 440, 2, 2)), ignore_regions=region).matches
    assert not compare(sheet(), sheet(box(139, 440, 2.5, 2.5)), ignore_regions=region).matches


def test_a_page_with_a_tiny_change_does_not_score_one():
    assert compare(sheet(box()), sheet(box(color="#33669f"))).score <= 0.99


def test_an_unrelated_page_in_the_same_place_is_a_changed_page():
    old, new = (drawn(text_page(1), middle, text_page(3)) for middle in (text_page(2), box()))
    assert [page.status for page in compare(old, new).pages] == ["same", "changed", "same"]


def test_an_unrelated_page_elsewhere_has_not_moved_there():
    old, new = (drawn(*map(text_page, numbers)) for numbers in ([1, 2, 3], [2, 3, 4]))
    assert {page.status for page in compare(old, new).pages} == {"removed", "same", "inserted"}


def test_a_page_far_from_its_old_place_is_found():
    def pages(numbers):
        return drawn(*(words(prose(number, 6)) for number in numbers), size=A5)

    statuses = [page.status for page in compare(pages(range(8)), pages([5, 6, 7, 0, 1, 2, 3, 4])).pages]
    assert (statuses.count("same"), statuses.count("moved")) == (5, 3)


def test_marks_far_apart_move_as_separate_figures():
    old, new = (sheet(box(40, y, 20, 20), box(75, 300, 30, 20, "#993366")) for y in (300, 200))
    assert causes(compare(old, new)) == [("fill", "position")]
    both = sheet(box(40, 200, 20, 20), box(75, 100, 30, 20, "#993366"))
    assert causes(compare(old, both)) == [("fill", "position")] * 2


def test_words_between_two_edits_are_not_shown_as_edited():
    text = "{} fees are due {}"
    old = sheet(words(text.format("a b c d e f", "g h i j k l")))
    new = sheet(words(text.format("m n o p q r", "s t u v w x")))
    assert "+} fees are due [-" in message(old, new)


def test_a_change_of_style_to_a_few_rows_is_a_cause_for_each():
    def listing(bold):
        fonts = ["Helvetica-Bold" if at in bold else "Helvetica" for at in range(len(LINES))]
        return sheet(*(words(LINES[at], y=400 - 40 * at, font=font) for at, font in enumerate(fonts)))

    assert causes(compare(listing([]), listing([1, 4]))) == [("words", "font")] * 2


def test_a_long_value_is_shown_as_a_diff():
    def noted(amount):
        note = f"{prose(1, 12)} {amount} {prose(2, 12)}"
        return rewritten(sheet(), lambda pdf: annotate(pdf, Subtype=pikepdf.Name.Text, Contents=note))

    assert "[-48.00-]{+84.00+}" in message(noted("48.00"), noted("84.00"))
