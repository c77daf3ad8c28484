"""Each case lies just beyond a threshold of the comparison, so that loosening the threshold fails it."""

import pikepdf
import pytest
from business import code_image
from cases.parts import DATE, annotate, box, line, sheet, styled
from documents import drawn, prose, rewritten, showing, text_page, together, writing
from helpers import causes, check, message, message_of, snapshot_of
from pikepdf import Name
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


def in_a_form(layer):
    def draw(canvas):
        canvas.beginForm("inner")
        layer(canvas)
        canvas.endForm()
        canvas.doForm("inner")

    return draw


def field(value, cover=b""):
    """A text field that draws its value, and then `cover`."""

    def edit(pdf):
        font = pikepdf.Dictionary(Type=Name.Font, Subtype=Name.Type1, BaseFont=Name.Helvetica)
        drawing = b"BT /F 12 Tf 4 6 Td (%b) Tj ET %b" % (value.encode(), cover)
        look = pdf.make_stream(
            drawing, Subtype=Name.Form, BBox=[0, 0, 100, 20], Resources={"/Font": {"/F": font}}
        )
        annotate(pdf, Subtype=Name.Widget, FT=Name.Tx, T="ref", V=value, F=4, AP={"/N": look})
        pdf.Root.AcroForm = pikepdf.Dictionary(Fields=pdf.pages[0].Annots)

    return rewritten(sheet(), edit)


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


def inked(colour, layer):
    return lambda canvas: (canvas.setFillColor(colour), layer(canvas))


def striped(y, colour, *layers):
    return together(box(30, y - 5, 200, 18, colour), words("Total 1,204.50", y=y), *layers)


def underlined(date, length):
    return together(words(date), line(0.5, y=398.5, length=length))


# What is drawn before and after, and a cause that must be given.
SEEN = {
    "faint tint": (together(), box(color="#fbfbfb"), ("fill", "added")),
    "point of a curve": (chart(0), chart(0.6), ("drawing", "look")),
    "thin rule widened": (line(0.25), line(0.4), ("rule", "width")),
    "thick rule widened": (line(2), line(2.5), ("rule", "width")),
    "longer dashes": (line(dash=(3, 3)), line(dash=(3.3, 3)), ("rule", "dash")),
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
    "word printed twice": (
        words("illicit"),
        together(words("illicit"), words("illicit", x=40.23)),
        ("words", "heavier"),
    ),
    "comma covered on another stripe": (
        striped(400, "#eeeeee"),
        striped(400, "#dddddd", box(73.5, 397, 3, 3, "#dddddd")),
        ("words", "fainter"),
    ),
    "word veiled on another stripe": (
        striped(400, "#eeeeee"),
        striped(400, "#dddddd", box(30, 395, 200, 18, "#dddddd", alpha=0.3)),
        ("words", "fainter"),
    ),
    "digit covered beside a masked date": (
        words("Order 55171 1 May 2026"),
        together(words("Order 55171 2 May 2026"), box(95.5, 398, 6, 12, WHITE)),
        ("words", "fainter"),
    ),
    "word covered above a masked date": (
        words("Order 55171", "1 May 2026", step=14),
        together(words("Order 55171", "2 May 2026", step=14), box(77, 398, 6, 12, WHITE)),
        ("words", "fainter"),
    ),
    "pale masked date covered": (
        inked("#dddddd", dated("1 May 2026")),
        inked("#dddddd", dated("8 May 2026", box(75, 398, 8, 12, WHITE))),
        ("masked text", "fainter"),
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
        picture(spotted(plain(), (240, 180, 200), 8), 95),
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
        clipped((40, 200, 128, 128, 20), in_a_form(picture(plain(201)))),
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
    "faint hairline": (together(), line(0.25, "#eeeeee")),
    "shade of a fill": (box(color="#dddddd"), box(color="#d8d8d8")),
    "thicker rule": (line(1), line(1.4)),
    "spot on a picture": (picture(plain()), picture(spotted(plain(), (185,) * 3, 24))),
    "spot on a JPEG": (picture(plain(), 95), picture(spotted(plain(), (180,) * 3, 24), 95)),
    "part of a large letter covered": (
        words("DELIVERED", size=40),
        together(words("DELIVERED", size=40), box(42, 408, 7, 8, WHITE)),
    ),
}


@pytest.mark.parametrize("name", SEEN_BY_SIGNATURES)
def test_a_small_change_is_seen_by_signatures_alone(name):
    old, new = map(sheet, SEEN_BY_SIGNATURES[name])
    assert not check(snapshot_of(old), new).matches


def test_signatures_alone_name_the_word_that_lost_a_digit():
    old, new = sheet(words("1,204.50")), sheet(words("1,204.50"), box(55.5, 398, 12, 12, WHITE))
    assert ("words", "fainter") in causes(check(snapshot_of(old), new))


@pytest.mark.parametrize(
    "cover", [b"3 2 8 16", b"18 2 23 16", b"3 10 90 8"], ids=["at its start", "in its middle", "from above"]
)
def test_a_masked_value_of_a_field_may_not_be_covered(cover):
    approved, mask = field("204188"), {"ignore_text": r"\d{6,}"}
    assert compare(approved, field("88023456"), **mask).matches
    assert ("field", "fainter") in causes(
        compare(approved, field("88023456", b"1 g %b re f" % cover), **mask)
    )


def test_a_masked_value_does_not_excuse_the_border_of_its_field():
    old, new = field("204188"), field("880234", b"99 6 1 8 re f")
    assert not compare(old, new, ignore_text=r"\d{6}").matches


@pytest.mark.parametrize(("gap", "count"), [(0.05, 1), (0.6, 2)])
def test_cells_that_abut_are_one_stripe(gap, count):
    (change,) = compare(sheet(), sheet(box(width=100), box(140 + gap, width=100))).changes
    assert change.count == count


@pytest.mark.parametrize(("dots", "side", "subject"), [(20, 1, "rule"), (5, 1, "fill"), (20, 4, "fill")])
def test_only_many_small_dots_are_a_dotted_rule(dots, side, subject):
    dotted = sheet(*(box(40 + 2 * side * at, 300, side, side) for at in range(dots)))
    assert causes(compare(sheet(), dotted)) == [(subject, "added")]


def test_a_code_that_became_a_small_mark_is_removed_and_not_unreadable():
    assert ("code", "removed") in causes(compare(sheet(code("INV-20418")), sheet(box(60, 220, 45, 45))))


def test_an_underline_grows_with_its_masked_words_and_no_further():
    approved = sheet(underlined("1 May 2026", 57.5))
    assert compare(approved, sheet(underlined("28 September 2026", 96.6)), ignore_text=DATE).matches
    assert not compare(approved, sheet(underlined("28 September 2026", 115)), ignore_text=DATE).matches


def test_a_cell_that_left_the_edge_of_its_column_is_a_cause_beside_a_new_row():
    def table(items, slip):
        rows = [words(item, y=400 - 18 * at) for at, item in enumerate(items)]
        berths = [
            words(f"Berth {item}", x=200 + slip * (item == "Chain"), y=400 - 18 * at)
            for at, item in enumerate(items)
        ]
        return sheet(*rows, *berths)

    longer = [ITEMS[0], "Shackle", *ITEMS[1:]]
    assert causes(compare(table(ITEMS, 0), table(longer, 0))) == [("words", "content")]
    assert ("words", "position") in causes(compare(table(ITEMS, 0), table(longer, 2)))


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


def test_edited_pages_are_found_some_way_from_their_old_places():
    def pages(numbers, footer):
        lines = [[prose(f"{number} {at}", 6) for at in range(4)] for number in numbers]
        return drawn(*(words(*own, footer) for own in lines), size=A5)

    comparison = compare(pages(range(7), "Draft"), pages(range(3, 10), "Final"))
    assert {(4, 1), (5, 2), (6, 3), (7, 4)} <= {(page.old_page, page.page) for page in comparison.pages}
    assert "moved" not in {page.status for page in comparison.pages}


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
        return rewritten(sheet(), lambda pdf: annotate(pdf, Subtype=Name.Text, Contents=note))

    assert "[-48.00-]{+84.00+}" in message(noted("48.00"), noted("84.00"))
