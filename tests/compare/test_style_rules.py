"""One edit of style is one cause, which names its places and covers for nothing else."""

import ledgers
import pytest
from documents import drawn, prose, showing, together, writing
from PIL import Image, ImageDraw, ImageOps
from producers import typeset

from pytest_pdfcmp._compare.rules.style.families import parted

PURPLE, TEAL = "#5b2c86", "#0a6b74"
BARS = (30, 55, 80, 45)


def run(*pairs):
    """The causes of a run with a test for each pair, and the numbers of the tests that have them."""
    return {cause["text"]: cause["failures"] for cause in ledgers.run(*pairs)}


def chart(colour, bars=BARS, second="#777777"):
    """With blended edges, and a line that is thinner than a pixel."""
    image = Image.new("RGB", (900, 300), "white")
    pen = ImageDraw.Draw(image)
    pen.line((0, 151, 900, 151), "#cccccc", 3)
    for at, height in enumerate(bars):
        pen.rectangle((31 + 200 * at, 290 - 3 * height, 160 + 200 * at, 290), colour)
    pen.ellipse((820, 10, 890, 80), second)
    pen.line((800, 290, 890, 100), colour, 2)
    return image.reduce(3)


def picture(image, quality=None):
    return showing(image, (72, 500, 150, 50), quality)


def branded(colour, bars=BARS, quality=None):
    def page(pen):
        writing("Spending by quarter", y=480)(pen)
        pen.setFillColor(colour)
        pen.setStrokeColor(colour)
        pen.drawString(72, 760, "Statement")
        pen.line(72, 750, 500, 750)
        pen.rect(400, 600, 40, 30, stroke=0, fill=1)

    return drawn(together(page, picture(chart(colour, bars), quality)))


def test_a_new_colour_is_one_cause_for_text_marks_and_charts_of_other_data():
    others = (80, 20, 60, 70)
    causes = run((branded(PURPLE), branded(TEAL)), (branded(PURPLE, others), branded(TEAL, others)))
    ((text, tests),) = causes.items()
    assert tests == [0, 1]
    assert text.startswith(f'colour {PURPLE} -> {TEAL} in text (such as "Statement")')
    assert all(place in text for place in ("in rules", "in fills", "which is only recoloured"))


@pytest.mark.parametrize("quality", [None, 90])
@pytest.mark.parametrize("bars", [BARS, BARS[::-1], (30, 55, 76, 45)], ids=["right", "reversed", "wrong"])
def test_a_chart_is_only_recoloured_while_its_bars_are_right(bars, quality):
    text = " ".join(run((branded(PURPLE, BARS, quality), branded(TEAL, bars, quality))))
    assert "picture" in text
    assert ("only recoloured" in text) == (bars == BARS)


@pytest.mark.parametrize("merged", ["navy", "white"])
def test_a_colour_that_merges_with_another_is_no_recolouring(merged):
    def pdf(colour):
        image = Image.new("RGB", (420, 140), "white")
        image.paste("navy", (0, 0, 200, 140))
        image.paste(colour, (250, 30, 400, 110))
        return drawn(picture(image))

    assert "recoloured" not in " ".join(run((pdf("red"), pdf(merged))))


def test_a_second_new_colour_in_a_chart_is_named():
    old = drawn(picture(chart(PURPLE)))
    causes = run((old, drawn(picture(chart(TEAL)))), (old, drawn(picture(chart(TEAL, second="#cc0000")))))
    assert [tests for text, tests in causes.items() if "#777777 -> #cc0000" in text] == [[1]]


def test_a_part_that_took_the_colour_of_its_ground_is_not_only_recoloured():
    assert "recoloured" not in " ".join(run((drawn(picture(chart(PURPLE))), drawn(picture(chart("white"))))))


def test_a_recoloured_chart_that_faded_is_not_only_recoloured():
    def faded(pen):
        pen.setFillAlpha(0.5)
        picture(chart(TEAL))(pen)

    assert "recoloured" not in " ".join(run((drawn(picture(chart(PURPLE))), drawn(faded))))


def letter(font="Libertinus Serif", size=11, total="*Total due*", aside="_with thanks_", small="0.8em"):
    return typeset(
        f'#set text(font: "{font}", size: {size}pt)\n= Statement\n{prose(1, 30)} {aside}\n\n'
        f"*Opening balance brought forward*\n\n{total}\n\n#text(size: {small})[Small print]\n\n"
        "Please #underline[mention the number] when you write.#footnote[It is on the first line.]"
    )


def test_a_new_family_is_one_cause_with_its_faces_underlines_and_superscripts():
    new = "New Computer Modern"
    causes = run((letter(), letter(new)), (letter(aside=""), letter(new, aside="")))
    ((text, tests),) = causes.items()
    assert tests == [0, 1]
    assert text.startswith("font LibertinusSerif -> NewCM10 throughout")
    assert "in scripts" in text


def test_a_lost_bold_is_an_exception_to_a_new_family():
    new = "New Computer Modern"
    exception, rule = run((letter(), letter(new)), (letter(), letter(new, total="Total due"))).items()
    assert exception == ('style changed  "Total due" LibertinusSerif-Bold -> NewCM10-Regular', [1])
    assert rule[1] == [0, 1]


def test_a_face_that_kept_the_old_family_is_said():
    new, kept = "New Computer Modern", '#text(font: "Libertinus Serif")[_with thanks_]'
    causes = run((letter(), letter(new)), (letter(), letter(new, aside=kept)))
    assert [tests for text, tests in causes.items() if "but not LibertinusSerif-Italic" in text] == [[1]]


def test_a_font_brings_the_thickness_of_its_underlines():
    def page(font, thickness):
        def draw(pen):
            writing("Pay online", "or by transfer", font=font)(pen)
            pen.setLineWidth(thickness)
            pen.line(72, 758.5, 72 + pen.stringWidth("Pay online", font, 11), 758.5)

        return drawn(draw)

    (text,) = run((page("Helvetica", 0.8), page("Times-Roman", 0.5)))
    assert text.startswith("font Helvetica -> Times throughout and in underlines (0.8 pt -> 0.5 pt")


@pytest.mark.parametrize(
    ("font", "parts"),
    [
        ("TimesNewRomanPS-BoldItalicMT", ("TimesNewRoman", "bold", True)),
        ("TimesNewRomanPSMT", ("TimesNewRoman", "", False)),
        ("Times-New-Roman", ("Times-New-Roman", "", False)),
        ("Times-Roman", ("Times", "", False)),
        ("Arial,Bold", ("Arial", "bold", False)),
        ("Open-Sans-Semi-Bold-Oblique", ("Open-Sans", "semibold", True)),
        ("Outfit", ("Outfit", "", False)),
    ],
)
def test_a_fonts_name_gives_its_family_and_face(font, parts):
    assert parted(font) == parts


def test_sizes_that_grow_by_one_ratio_are_one_cause_and_one_that_stays_is_said():
    causes = run((letter(size=10), letter(size=11)), (letter(size=10), letter(size=11, small="8pt")))
    assert causes == {"sizes x 1.1 throughout": [0], "sizes x 1.1 throughout (but not 8 pt)": [1]}


def rows(red):
    def page(pen):
        for at, label in enumerate(["Rent", "Fuel", "Post", "Food", "Tax"]):
            pen.setFillColor("black")
            pen.drawString(72, 700 - 18 * at, label)
            pen.setFillColor("red" if label in red else "blue")
            pen.drawString(300, 700 - 18 * at, "due")

    return drawn(page)


def test_a_style_in_a_few_rows_names_each():
    assert list(run((rows([]), rows(["Rent", "Tax"])))) == [
        'colour #0000ff -> #ff0000 in "due" (of "Rent | due") and in "due" (of "Tax | due")'
    ]


def test_a_style_in_all_rows_but_one_is_not_that_style_in_the_one():
    causes = run((rows([]), rows(["Rent", "Fuel", "Post", "Food"])), (rows([]), rows(["Tax"])))
    assert [("but not" in text, tests) for text, tests in causes.items()] == [(True, [0]), (False, [1])]


def bars(heights=BARS, alpha=1, down=0, gap=2, rule_at=None):
    def page(pen):
        writing("Sales")(pen)
        if rule_at:
            pen.line(60, rule_at, 400, rule_at)
        pen.setFillColor("#0b5394", alpha=alpha)
        for at, height in enumerate(heights):
            pen.roundRect(72 + (20 + gap) * at, 600 - down, 20, height, 3, stroke=0, fill=1)

    return drawn(page)


def test_a_colour_that_only_faded_is_told_as_opacity():
    assert "#0b5394, opacity 100% -> 50%" in next(iter(run((bars(), bars(alpha=0.5)))))


def test_marks_of_other_sizes_are_not_told_by_their_colour():
    (text,) = run((bars(), bars([height + 9 for height in BARS])))
    assert "still #0b5394, but of another size" in text


@pytest.mark.parametrize("gap", [2, 15])
def test_a_chart_that_went_next_to_a_new_rule_has_moved(gap):
    causes = run((bars(gap=gap), bars(gap=gap, down=200, rule_at=397)))
    assert sorted(text.split("  ")[0] for text in causes) == ["rule added", "shape moved"]


def stamped(across=1, up=1):
    def stamp(pen):
        pen.translate(300, 400)
        pen.scale(across, up)
        pen.setFont("Helvetica", 60)
        pen.drawCentredString(0, 0, "COPY")

    return drawn(together(writing(prose(1, 9), prose(2, 9)), stamp))


@pytest.mark.parametrize("flip", [{"across": -1}, {"up": -1}], ids=str)
def test_a_mirrored_stamp_says_so(flip):
    assert '"COPY" is mirrored' in " ".join(run((stamped(), stamped(**flip))))
    assert '"COPY" is no longer mirrored' in " ".join(run((stamped(**flip), stamped())))


def test_a_stamp_that_is_only_turned_is_not_mirrored():
    assert "mirror" not in " ".join(run((stamped(), stamped(-1, -1))))


def test_a_mirrored_picture_says_so():
    (text,) = run((drawn(picture(chart(TEAL))), drawn(picture(ImageOps.mirror(chart(TEAL))))))
    assert text.startswith("picture is mirrored")


def test_blocks_that_moved_by_other_distances_are_one_cause_with_each_distance():
    def page(second, third):
        return drawn(
            together(writing("Dear customer"), writing("Thanks", y=second), writing("Yours", y=third))
        )

    causes = run((page(700, 600), page(690, 570)), (page(700, 600), page(690, 570)))
    assert causes == {'spacing changed: "Thanks" moved 10 pt down and "Yours" moved 30 pt down': [0, 1]}
    causes = run((page(700, 600), page(690, 570)), (page(700, 600), page(690, 560)))
    assert causes['layout changed  "Yours" moved 40 pt down'] == [1]


def test_links_that_were_all_added_are_one_cause_with_each_address():
    def links(pen):
        pen.linkURL("https://example.com/terms", (70, 755, 110, 772))
        pen.linkURL("https://example.com/help", (70, 737, 110, 754))

    words = writing("Terms", "Help")
    (text,) = run((drawn(words), drawn(together(words, links))))
    assert "example.com/terms" in text
    assert "example.com/help" in text


def test_the_shades_of_a_bevelled_rule_are_one_cause():
    def page(*shades):
        def draw(pen):
            for at, shade in enumerate(shades):
                pen.setStrokeColor(shade)
                pen.line(72, 700 - at, 500, 700 - at)

        return drawn(together(writing("Renewal"), draw))

    (text,) = run((page("#555555", "#aaaaaa"), page("#000000", "#222222")))
    assert "#555555 -> #000000" in text
    assert "#aaaaaa -> #222222" in text


def test_each_recoloured_picture_is_a_place_of_its_own():
    def charts(upper, lower):
        return drawn(together(picture(chart(upper)), showing(chart(lower, BARS[::-1]), (72, 300, 150, 50))))

    old = charts(PURPLE, PURPLE)
    causes = run((old, charts(TEAL, PURPLE)), (old, charts(TEAL, TEAL)), (old, charts(PURPLE, TEAL)))
    assert sorted(causes.values()) == [[0, 1], [1, 2]]


def test_a_font_that_a_page_kept_did_not_change_throughout():
    def pages(first, second):
        return drawn(writing(prose(1, 9), prose(2, 9), font=first), writing("Terms apply", font=second))

    old = pages("Helvetica", "Helvetica")
    causes = run((old, pages("Times-Roman", "Helvetica")), (old, pages("Times-Roman", "Times-Roman")))
    assert list(causes.values()) == [[0], [1]]
    assert 'but not "Terms apply"' in next(iter(causes))
