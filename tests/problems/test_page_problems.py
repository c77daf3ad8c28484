import time

import pikepdf
import pytest
from business import logo_image
from documents import drawn, rewritten, showing, together, writing
from helpers import DATA
from PIL import Image, ImageDraw
from producers import laid_out, printed, skip_without, typeset

from pytest_pdfcmp import Region, compare, read_pdf


def clipped(canvas):
    path = canvas.beginPath()
    path.rect(60, 700, 50, 100)
    canvas.clipPath(path, stroke=0)
    writing("Harbourmaster")(canvas)


def in_another_font(pdf):
    pdf.pages[0].Resources.Font.F1.BaseFont = pikepdf.Name.Garamond


PROBLEMS = {
    "overlap": lambda: drawn(together(writing("Description"), writing("Amount", x=80))),
    "clipped": lambda: drawn(clipped),
    "off-page": lambda: drawn(writing("Harbourmaster", x=570)),
    "missing-glyph": lambda: typeset("Total 請求"),
    "unembedded-font": lambda: rewritten(drawn(writing("Total")), in_another_font),
    "low-resolution": lambda: drawn(showing(logo_image().resize((90, 30)), (72, 600, 180, 60))),
}


@pytest.mark.parametrize("kind", PROBLEMS)
def test_a_defect_is_a_problem(kind):
    assert {(problem.kind, problem.page) for problem in read_pdf(PROBLEMS[kind]()).problems} == {(kind, 1)}


def test_sound_documents_have_no_problems():
    """Among them are watermarks, fake bold, accents, Arabic, an OCR layer and the standard fonts."""
    files = {*DATA.glob("reading/pdf/*.pdf"), *DATA.glob("pairs/*/before.pdf")}
    assert {file.name: problems for file in files if (problems := read_pdf(file).problems)} == {}


def found(pdf):
    return [(problem.kind, problem.text) for problem in read_pdf(pdf).problems]


def newly_found(pdf, **options):
    """By way of a page's signature, as an assertion finds them."""
    problems = compare(drawn(writing("Draft")), pdf, **options).problems
    return [(problem.kind, problem.text) for problem in problems]


def from_html(producer, html):
    skip_without(producer)
    return printed(html)[0] if producer == "Chromium" else laid_out(html)


def coloured(colour, *layers):
    def draw(canvas):
        canvas.setFillColor(colour)
        together(*layers)(canvas)

    return draw


def bar(x=70, y=756, width=200, height=15, colour="black"):
    return coloured(colour, lambda canvas: canvas.rect(x, y, width, height, stroke=0, fill=1))


def with_annotation(pdf, subtype, rect=(70, 756, 270, 771), **entries):
    def add(document):
        annotation = pikepdf.Dictionary(Subtype=pikepdf.Name(f"/{subtype}"), Rect=rect, **entries)
        document.pages[0].Annots = [document.make_indirect(annotation)]

    return rewritten(pdf, add)


def turned(*layers):
    return lambda canvas: (canvas.translate(900, 300), canvas.rotate(90), together(*layers)(canvas))


ACCOUNT = writing("Account 5512 0098")
INVISIBLE = {
    "under a bar": lambda: drawn(together(ACCOUNT, bar())),
    "under a white box": lambda: drawn(together(ACCOUNT, bar(colour="white"))),
    "under a picture": lambda: drawn(
        together(ACCOUNT, showing(Image.new("RGB", (400, 40), "teal"), (70, 754, 200, 20)))
    ),
    "under an annotation": lambda: with_annotation(drawn(ACCOUNT), "Square", IC=[0, 0, 0]),
    "white": lambda: drawn(coloured("white", ACCOUNT)),
    "small and white": lambda: drawn(coloured("white", writing("Account 5512 0098", size=3))),
    "all but white": lambda: drawn(coloured("#fdfdfd", ACCOUNT)),
    "navy on navy": lambda: drawn(together(bar(colour="navy"), coloured("navy", ACCOUNT))),
    "turned": lambda: drawn(together(writing("Level"), turned(ACCOUNT, bar()))),
    "in Typst": lambda: typeset("Seen #text(white)[Account 5512 0098] and seen"),
}


@pytest.mark.parametrize("way", [found, newly_found])
@pytest.mark.parametrize("case", INVISIBLE)
def test_a_line_that_cannot_be_seen_is_one_problem(case, way):
    assert way(INVISIBLE[case]()) == [("invisible", '"Account 5512 0098"')]


def test_a_number_that_shows_only_its_last_digits_is_invisible():
    assert found(drawn(together(writing("4111222233334444"), bar(width=75)))) == [
        ("invisible", '"4111222233334444"')
    ]


def under_its_scan():
    """The last word has slipped onto bare paper, as recognised words do."""
    scan = Image.new("RGB", (800, 120), "ivory")
    ImageDraw.Draw(scan).text((8, 14), "Account 5512 0098", fill="black", font_size=44)
    return drawn(together(ACCOUNT, writing("slipped", x=220), showing(scan, (70, 744, 200, 30))))


def in_a_layer(state, **usage):
    def edit(pdf):
        layer = pdf.make_indirect(pikepdf.Dictionary(Type=pikepdf.Name.OCG, Name="Copy", Usage=usage))
        pdf.Root.OCProperties = {"/OCGs": [layer], "/D": {state: [layer]}}
        page = pdf.pages[0]
        page.Resources.Properties = {"/Copy": layer}
        page.Contents.write(b"0 0 9 9 re f /OC /Copy BDC " + page.Contents.read_bytes() + b" EMC")

    return rewritten(drawn(ACCOUNT), edit)


def as_ocr_layer(canvas):
    canvas.drawString(72, 760, "Account 5512 0098", mode=3)


SEEN = {
    "white on navy": lambda: drawn(together(bar(colour="navy"), coloured("white", ACCOUNT))),
    "red on an equally dark green": lambda: drawn(together(bar(colour="#008200"), coloured("red", ACCOUNT))),
    "a pale watermark": lambda: drawn(together(bar(y=0), coloured("#f7f7f7", writing("DRAFT", size=60)))),
    "an OCR layer": lambda: drawn(together(bar(), as_ocr_layer)),
    "under its scan": under_its_scan,
    "a layer that is off": lambda: in_a_layer("/OFF"),
    "a layer that only prints": lambda: in_a_layer("/OFF", **{"/Print": {"/PrintState": pikepdf.Name.ON}}),
    "a white shadow": lambda: drawn(
        together(coloured("white", writing("Account 5512 0098", x=72.7, y=759.3)), ACCOUNT)
    ),
    "crossed by a stamp's frame": lambda: drawn(together(ACCOUNT, bar(80, 700, 19, 100, "red"))),
    "struck through": lambda: drawn(together(ACCOUNT, bar(y=762, height=2.5))),
    "highlighted": lambda: with_annotation(
        drawn(ACCOUNT), "Highlight", C=[1, 1, 0], QuadPoints=[70, 771, 270, 771, 70, 756, 270, 756]
    ),
    "a line to fill in": lambda: drawn(together(bar(y=0), writing("Name:______________"))),
}


@pytest.mark.parametrize("case", SEEN)
def test_text_that_shows_or_is_not_meant_to_is_no_problem(case):
    assert found(SEEN[case]()) == []


def test_text_in_an_ignored_region_is_not_invisible():
    assert newly_found(INVISIBLE["under a bar"](), ignore_regions=[Region(60, 60, 250, 40)]) == []


@pytest.mark.parametrize(
    ("kind", "pdf"),
    [
        ("invisible", INVISIBLE["under a bar"]),
        ("dead-link", lambda: with_annotation(drawn(ACCOUNT), "Link", Dest="gone")),
        ("off-page", lambda: drawn(writing("Account 5512 0098", y=-3))),
    ],
)
def test_a_problem_does_not_tell_a_masked_value(kind, pdf):
    assert newly_found(pdf(), ignore_text=[r"\d{4} \d{4}"]) == [(kind, '"Account <ignored>"')]


@pytest.mark.parametrize("producer", ["Chromium", "WeasyPrint"])
def test_the_problems_of_a_page_of_html(producer):
    html = """<p>Account <span style="background: black">5512 0098</span>
        <p style="text-shadow: 1px 1px white">Your order: {{ order_ref }}
        <table><tr><td style="width: 9em">Amount due<td>NaN €</table>
        <p>Write <code>${name}</code> for a name, or the result is undefined.
        <div style="height: 10px; overflow: hidden">A line that is sliced</div>
        <div style="height: 0; margin-top: 3em; overflow: hidden">Folded away</div>"""
    assert sorted(found(from_html(producer, html))) == [
        ("clipped", '"A line that is sliced"'),
        ("invisible", '"5512 0098"'),
        ("placeholder", '"NaN"'),
        ("placeholder", '"{{ order_ref }}"'),
    ]


@pytest.mark.parametrize(
    ("line", "text"),
    [
        ("Your order {{ order.ref | upper }} has left", "{{ order.ref | upper }}"),
        ("Dear ${name},", "${name}"),
        ("Ship to [object Object] today", "[object Object]"),
        ("undefined", "undefined"),
        ("Dear undefined undefined,", "undefined undefined"),
        ("Amount due: undefined", "undefined"),
        ("Total $NaN", "NaN"),
        ("Date: NaN/NaN/NaN", "NaN/NaN/NaN"),
    ],
)
@pytest.mark.parametrize("font", ["Helvetica", "Courier"])
def test_a_value_that_was_never_filled_in_is_a_problem(line, text, font):
    assert found(drawn(writing(line, font=font))) == [("placeholder", f'"{text}"')]


@pytest.mark.parametrize(
    "source",
    [
        "The result is undefined",
        "= NaN values",
        "Discount: None",
        "Note: undefined terms have their usual meaning",
        "#block(width: 178pt)[If you do divide it by zero, the result is undefined]",
        "#block(width: 60pt)[The result is undefined.]",
        "The set {{a}} and the set {{a, b}, {c}}",
        "NaN ≠ NaN",
        "Write `{{ name }}` where the name belongs",
        "```\nconst greeting = `Dear ${name}`;\nundefined\n```",
    ],
)
def test_prose_and_code_hold_no_placeholder(source):
    assert found(typeset(source)) == []


FIT = pikepdf.Name.Fit


@pytest.mark.parametrize(
    "entries",
    [
        {},
        {"Dest": "gone"},
        {"A": {"/S": pikepdf.Name.GoTo, "/D": "gone"}},
        {"Dest": [None, FIT]},
        {"Dest": [7, FIT]},
    ],
)
def test_a_link_that_leads_nowhere_is_a_problem_though_links_are_not_checked(entries):
    pdf = with_annotation(drawn(writing("See the terms", "Not this line")), "Link", **entries)
    assert found(pdf) == newly_found(pdf, checks=["text"]) == [("dead-link", '"See the terms"')]


def test_a_link_to_a_page_that_was_deleted_is_a_problem():
    pdf = typeset("See #link(<terms>)[the terms] first #pagebreak()\n= Terms <terms>")
    assert found(pdf) == []
    assert ("dead-link", '"the terms"') in found(rewritten(pdf, lambda pdf: pdf.pages.remove(p=2)))


@pytest.mark.parametrize(
    "entries",
    [
        {"Dest": [0, FIT]},
        {"A": {"/S": pikepdf.Name.Named, "/N": pikepdf.Name.Print}},
        {"A": {"/S": pikepdf.Name.GoToR, "/F": "terms.pdf", "/D": "fees"}},
        {"AA": {"/U": {"/S": pikepdf.Name.JavaScript, "/JS": "this.print()"}}},
        {"F": 2},
        {"rect": (0, 0, 0, 0)},
    ],
)
def test_a_link_that_acts_or_cannot_be_clicked_is_not_dead(entries):
    assert found(with_annotation(drawn(ACCOUNT), "Link", **entries)) == []


@pytest.mark.parametrize("char", ["\U000f3a41", "\u0378"])
def test_weasyprints_box_is_a_missing_glyph_each_time(char):
    pdf = from_html("WeasyPrint", f"<p>Total {char} 48.00<p>Paid {char} 12.00")
    assert [kind for kind, _ in found(pdf)] == ["missing-glyph"] * 2


def test_letters_beyond_the_basic_plane_are_not_missing():
    assert found(typeset("$a b c d e f g h k n p q x y z A B E F L P R S T Z alpha beta theta$")) == []


@pytest.mark.parametrize("x", [560, -45])
def test_a_word_across_the_edge_of_the_page_is_one_problem(x):
    assert found(drawn(writing("Harbourmaster", x=x))) == [("off-page", '"Harbourmaster"')]


def test_each_line_below_the_page_is_counted():
    lines = [f"Row {number} of the table" for number in range(30)]
    off_page = [("off-page", f'"{line}"') for line in lines]
    assert found(drawn(writing(*lines, y=-20))) == [*off_page, ("blank-page", "")]


def test_a_pile_of_words_has_no_more_problems_than_words_and_takes_linear_time():
    def seconds_for(count):
        pdf = drawn(writing(*(f"word{number}" for number in range(count)), step=0.3, size=4))
        start = time.perf_counter()
        assert 20 < len(found(pdf)) <= count
        return time.perf_counter() - start

    assert seconds_for(300) * 40 > seconds_for(2400)
