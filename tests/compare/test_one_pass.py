"""What the one pass predicts, what it must still look at, and which changes it tells apart."""

import random
from itertools import islice
from pathlib import Path

import pikepdf
import pytest
import reportlab
from cases.parts import DATE, annotate, box, form, line, logo, sheet, styled
from documents import drawn, flowed, prose, rewritten, showing, together, writing
from helpers import causes, check, message_of, snapshot_of
from PIL import Image, ImageDraw
from producers import typeset
from reportlab.lib.colors import toColor
from reportlab.lib.pagesizes import A5, A6
from reportlab.pdfbase.pdfmetrics import registerFont, stringWidth
from reportlab.pdfbase.ttfonts import TTFont

from pytest_pdfcmp import compare
from pytest_pdfcmp._compare.causes import cause_id

for face in ("Vera", "VeraBd", "VeraIt"):
    registerFont(TTFont(face, str(Path(reportlab.__file__).parent / "fonts" / f"{face}.ttf")))

PARAGRAPHS = [prose(seed, 24) + "." for seed in range(4)]
EDIT = ("words", "content")
FEES = ["Mooring fees are due in May", "Late fees follow in June", "Refunds take ten days"]


def page(*layers):
    return drawn(together(*layers), size=A5)


def words(*lines, x=40, y=500, **style):
    return writing(*lines, x=x, y=y, **style)


def polygon(*corners, x=40, y=300, side=40):
    """Its corners are given as shares of its side."""

    def draw(canvas):
        path = canvas.beginPath()
        for index, (right, up) in enumerate(corners):
            (path.lineTo if index else path.moveTo)(x + right * side, y + up * side)
        path.close()
        canvas.drawPath(path, stroke=0, fill=1)

    return draw


def arrow(tip, **place):
    """Wherever its tip is, it has the same box, paint and number of sides."""
    notched_tail = [(0.3, 0.2), (0.3, 0), (0.5, 0.1), (0.7, 0), (0.7, 0.2)]
    return polygon(*notched_tail, (1, 0.2), (tip, 1), (0, 0.2), **place)


def test_a_lost_logo_on_a_rotated_page_has_its_own_cause():
    def turned(pdf):
        return rewritten(pdf, lambda pdf: setattr(pdf.pages[0], "Rotate", 90))

    approved = sheet(showing(logo(5), (300, 500, 45, 45)))
    assert causes(compare(approved, turned(approved))) == [("page", "rotation")]
    assert causes(compare(approved, turned(sheet()))) == [("page", "rotation"), ("picture", "removed")]


def set_in(font, name):
    def rename(pdf):
        for entry in pdf.pages[0].Resources.Font.values():
            if "/FontDescriptor" in entry:
                entry.BaseFont = entry.FontDescriptor.FontName = pikepdf.Name(f"/AAAAAA+{name}")

    return rewritten(page(words("Invoice", "20418", font=font)), rename)


def test_a_font_is_its_outlines_and_not_its_name():
    approved = set_in("Vera", "Harbour")
    assert compare(approved, set_in("Vera", "Quay-Sans")).matches
    assert not compare(approved, set_in("VeraIt", "Harbour")).matches
    assert ("words", "font") in causes(compare(approved, set_in("VeraIt", "Quay-Sans")))


@pytest.mark.parametrize(("drift", "tolerance"), [(0.8, 1), (1.3, 1.5), (1.9, 2)])
def test_a_slight_move_names_the_tolerance_that_passes(drift, tolerance):
    old, new = (page(words(*FEES, y=500 - down), box(y=300 - down)) for down in (0, drift))
    comparison = compare(old, new)
    assert comparison.passing_tolerance == tolerance
    assert f"position_tolerance={tolerance}" in message_of(comparison)
    assert compare(old, new, position_tolerance=tolerance).matches


@pytest.mark.parametrize(
    "layers",
    [
        (words(*FEES, y=497), box(y=297)),
        (words(*FEES, y=499), box(y=299, radius=9)),
        (words(*FEES[:2], y=499), box(y=299)),
    ],
    ids=["further", "another shape", "other words"],
)
def test_no_tolerance_is_named_for_more_than_a_slight_move(layers):
    comparison = compare(page(words(*FEES), box()), page(*layers))
    assert not comparison.matches
    assert "position_tolerance" not in message_of(comparison)


@pytest.mark.parametrize(
    "sized",
    [
        lambda growth: box(width=200 + growth, height=60 + growth),
        lambda growth: line(length=300 + growth),
        lambda growth: showing(logo(5), (40, 300, 45 + growth, 45 + growth)),
        lambda growth: lambda canvas: canvas.linkURL("https://holm.example/", (40, 300, 140 + growth, 320)),
    ],
    ids=["fill", "rule", "picture", "link"],
)
def test_position_tolerance_covers_sizes(sized):
    approved = sheet(sized(0))
    assert not compare(approved, sheet(sized(1.6))).matches
    assert compare(approved, sheet(sized(1.6)), position_tolerance=2).matches
    assert not compare(approved, sheet(sized(6)), position_tolerance=2).matches


def cut_out(colour, text, unseen=None):
    """A picture of one colour, whose alpha alone draws the text, on a dark panel."""
    alpha = Image.new("L", (400, 120))
    ImageDraw.Draw(alpha).text((20, 50), text, fill=255, font_size=20)
    image = Image.new("RGB", alpha.size, colour)
    if unseen:
        image.paste(unseen, (200, 0, 400, 120))
    image.putalpha(alpha)
    return sheet(box(), showing(image, (50, 310, 100, 30)))


@pytest.mark.parametrize("colour", ["black", "white"])
@pytest.mark.parametrize("unseen", [None, "red"], ids=["same colours", "stored anew"])
def test_a_transparent_picture_is_compared_with_its_alpha(colour, unseen):
    approved = cut_out(colour, "Since 1986")
    (change,) = compare(approved, cut_out(colour, "Since 1988", unseen)).changes
    assert (change.subject, change.property) == ("picture", "look")
    assert change.regions[0].width < 20  # Around the digit.
    assert compare(approved, cut_out(colour, "Since 1986", unseen)).matches


def linked(lines, target):
    """A link on the first page leads to the line of the second that has this index."""

    def first(canvas):
        words("See the fees")(canvas)
        canvas.linkAbsolute("", "fees", (40, 497, 110, 510))

    def second(canvas):
        words(*lines, step=30)(canvas)
        canvas.bookmarkPage("fees", fit="XYZ", left=40, top=512 - 30 * target)

    return drawn(first, second, size=A5)


def test_a_link_is_compared_by_the_line_that_it_leads_to():
    approved, longer = linked(FEES, 1), [FEES[0], "Berths are let by the year", *FEES[1:]]
    assert causes(compare(approved, linked(longer, 2))) == [EDIT]
    assert causes(compare(approved, linked(longer, 3))) == [("link", "target"), EDIT]
    assert causes(compare(approved, linked(FEES, 2))) == [("link", "target")]


DEBIT, CREDIT = 280, 360
LEDGER = [("Rope", "48.00", DEBIT), ("Refund", "12.00", CREDIT), ("Anchor", "310.00", DEBIT)]
LEDGER += [("Deposit", "95.00", CREDIT), ("Fender", "27.50", DEBIT)]


def ledger(rows):
    def draw(canvas):
        canvas.drawString(40, 500, "Item")
        canvas.drawRightString(DEBIT, 500, "Debit")
        canvas.drawRightString(CREDIT, 500, "Credit")
        for index, (item, amount, column) in enumerate(rows, 1):
            canvas.drawString(40, 500 - 18 * index, item)
            canvas.drawRightString(column, 500 - 18 * index, amount)

    return page(draw)


def test_an_amount_in_the_next_column_is_a_cause_beside_an_inserted_row():
    rows = [LEDGER[0], ("Shackle", "4.00", DEBIT), *LEDGER[1:]]
    assert causes(compare(ledger(LEDGER), ledger(rows))) == [EDIT]
    rows[3] = ("Anchor", "310.00", CREDIT)
    comparison = compare(ledger(LEDGER), ledger(rows))
    assert causes(comparison) == [EDIT, ("words", "position")]
    assert "310.00" in message_of(comparison)


def test_new_margins_are_one_cause():
    old, new = (flowed(PARAGRAPHS, A5, margin) for margin in (40, 64))
    assert causes(compare(old, new)) == [("page", "margins")]


def test_paragraphs_that_changed_places_are_a_cause():
    first, second, third, fourth = PARAGRAPHS
    old, new = flowed(PARAGRAPHS, A5), flowed([first, third, second, fourth], A5)
    assert causes(compare(old, new)) == [("words", "order")]


def led(value, label="Issued", short_by=0):
    """Dots lead from a label to a value at the right margin."""
    room = 300 - stringWidth(f"{label}  {value}", "Helvetica", 11)
    dots = "." * (int(room / stringWidth(".", "Helvetica", 11)) - short_by)
    return page(words(f"{label} {dots}"), words(value, x=340 - stringWidth(value, "Helvetica", 11)))


def test_a_leader_may_give_way_to_a_longer_masked_value_but_no_further():
    approved = led("1 May 2026")
    assert compare(approved, led("28 September 2026"), ignore_text=DATE).matches
    assert not compare(approved, led("28 September 2026", short_by=12), ignore_text=DATE).matches


def scatter(drop=0, stray=0):
    generator = random.Random(0)

    def draw(canvas):
        for index in range(2000):
            x, y = generator.uniform(40, 240), generator.uniform(250, 450)
            canvas.rect(x + (0 if index else stray), y - drop, 1.5, 1.5, stroke=0, fill=1)

    return page(words("Depths"), draw)


def test_points_that_moved_together_are_one_cause_and_a_stray_one_is_more():
    assert causes(compare(scatter(), scatter(230))) == [("fill", "position")]
    assert len(causes(compare(scatter(), scatter(230, stray=9)))) > 1


def footnoted(font="Libertinus Serif", margin=30):
    body = "\n\n".join(f"{prose(n, 40)}.#footnote[{prose(-n, 7)}.]" for n in range(1, 6))
    return typeset(f'#set page("a6", margin: {margin}pt, numbering: "1")\n#set text(font: "{font}")\n{body}')


@pytest.mark.parametrize(
    ("edit", "cause"),
    [({"font": "New Computer Modern"}, ("words", "font")), ({"margin": 44}, ("page", "margins"))],
    ids=["font", "margins"],
)
def test_a_report_with_footnotes_that_is_set_anew_says_why(edit, cause):
    assert cause in causes(compare(footnoted(), footnoted(**edit)))


def over_two_pages(lines, *layers):
    """Ten lines fit on a page. The layers are drawn on the second."""
    first, second = (words(*part, y=330, step=25) for part in (lines[:10], lines[10:]))
    return drawn(first, together(second, *layers), size=A6)


def test_a_word_that_went_to_another_page_is_still_looked_at():
    lines = [prose(seed, 4) for seed in range(13)]
    lines[9] = "1,204.50 is now due"
    approved, longer = over_two_pages(lines), ["Berths are let by the year", *lines]
    assert causes(compare(approved, over_two_pages(longer))) == [EDIT]
    covered = over_two_pages(longer, box(49, 328, 6, 11, "#ffffff"))
    assert ("words", "fainter") in causes(compare(approved, covered))


def test_a_shape_that_an_edit_pushed_is_still_looked_at():
    def pushed(tip):
        return page(words(FEES[0], "Berths are let by the year", *FEES[1:]), arrow(tip, y=392))

    approved = page(words(*FEES), arrow(0.5, y=410))
    assert causes(compare(approved, pushed(0.5))) == [EDIT]
    assert causes(compare(approved, pushed(0.9))) == [EDIT, ("drawing", "look")]


def test_a_shape_that_moved_by_itself_is_still_looked_at():
    approved = sheet(arrow(0.5))
    assert causes(compare(approved, sheet(arrow(0.5, x=140)))) == [("shape", "position")]
    assert ("drawing", "look") in causes(compare(approved, sheet(arrow(0.9, x=140))))


@pytest.mark.parametrize("pieces", [[(0, 1)], [(0, 0.6), (0.4, 1)]], ids=["in one piece", "in two"])
def test_a_round_bullet_that_became_square_is_seen_magnified(pieces):
    side = 1.6
    disc = sheet(lambda canvas: canvas.circle(40 + side / 2, 300 + side / 2, side / 2, stroke=0, fill=1))
    outlines = [[(0, low), (0.5, low), (1, low), (1, high), (0.5, high), (0, high)] for low, high in pieces]
    assert not compare(disc, sheet(*(polygon(*corners, side=side) for corners in outlines))).matches


def cause_ids(comparison, cause):
    found = [change for change in comparison.changes if not change.follows]
    return {cause_id(change) for change in found if (change.subject, change.property) == cause}


def blot(y, x=40):
    """White paint over the first letter of a line."""
    return box(x, y - 2, 8, 12, "#ffffff")


def recoloured(index):
    def draw(canvas):
        for at, text in enumerate(FEES):
            canvas.setFillColor("#cc0000" if at == index else "#000000")
            words(text, y=500 - 18 * at)(canvas)

    return page(draw)


def indented(*indents):
    return page(*(words(text, x=40 + indents[at], y=500 - 60 * at) for at, text in enumerate(FEES)))


def wrapped(*counts):
    """A paragraph with so many words on each line. All words are as wide."""
    rest = iter(first + second for first in "bdfg" for second in "aeiouylmnrst")
    return page(words(*(" ".join(islice(rest, count)) for count in counts), font="Courier", step=13))


def outlined(width):
    def draw(canvas):
        canvas.setLineWidth(width)
        styled("PAID", lambda run: run.setTextRenderMode(1))(canvas)

    return page(draw)


def stamped(drawing=b"0 0 20 20 re f", **entries):
    def edit(pdf):
        look = pdf.make_stream(drawing, Subtype=pikepdf.Name.Form, BBox=[0, 0, 100, 20])
        annotate(pdf, Subtype=pikepdf.Name.Stamp, AP=pikepdf.Dictionary(N=look), **entries)

    return rewritten(sheet(), edit)


def dated_field(colour):
    """Only what the field draws has the colour, and not its data."""

    def edit(pdf):
        pdf.pages[0].Annots[0].DA = "/Helv 12 Tf 0 g"

    return rewritten(form("textfield", value="1 May 2026", textColor=toColor(colour)), edit)


def with_column(colour):
    def draw(canvas):
        canvas.setFillColor(colour)
        words("Berth", "A1", "B7", "C3", "D9", x=320)(canvas)

    return page(TABLE, draw)


def two_arrows(first=0, second=0):
    return sheet(arrow(0.1, x=40 + first), arrow(0.5, x=40 + second, y=200, side=30))


def panels(*colours):
    return sheet(*(box(y=300 - 80 * at, width=100 + 20 * at, color=c) for at, c in enumerate(colours)))


TABLE = together(
    words("Item", "Rope", "Anchor", "Fender", "Chain"),
    words("Price", "48.00", "31.00", "27.50", "19.00", x=200),
)
BLUE, RED = "#336699", "#cc0000"

# The cause, what builds a pair of PDFs, and two arguments for it that bring about much the same change.
LOOKALIKES = {
    "inserted page": (
        ("page", "added"),
        lambda tip: (drawn(words(*FEES), size=A5), drawn(words(*FEES), arrow(tip), size=A5)),
        (0.1, 0.9),
    ),
    "place of an edit": (
        ("words", "content"),
        lambda text: (page(words(text.format("Net"))), page(words(text.format("Gross")))),
        ("Total {} amount due", "Customer {} Fishing Ltd"),
    ),
    "style of new words": (
        EDIT,
        lambda size: (page(words(*FEES)), page(words(*FEES), words("Paid", y=400, size=size))),
        (11, 3),
    ),
    "style of a new column": (("column", "added"), lambda c: (page(TABLE), with_column(c)), ("#000000", RED)),
    "place of a leader": (
        ("words", "content"),
        lambda label: tuple(page(words(f"{label} {'.' * dots}")) for dots in (40, 20)),
        ("Fees", "Refunds"),
    ),
    "restyled words": (("words", "colour"), lambda at: (recoloured(None), recoloured(at)), (0, 1)),
    "moved words": (
        ("words", "position"),
        lambda indents: (indented(0, 0, 0), indented(*indents)),
        ((0, 30, 0), (0, 0, 30)),
    ),
    "realigned words": (
        ("words", "alignment"),
        lambda indents: (indented(0, 0, 0), indented(*indents)),
        ((0, 10, 60), (0, 30, 60)),
    ),
    "new wrapping": (
        ("words", "wrapping"),
        lambda counts: (wrapped(12, 12, 12, 6), wrapped(*counts)),
        ((12, 11, 12, 7), (12, 12, 11, 7)),
    ),
    "covered words": (
        ("words", "fainter"),
        lambda y: (page(words(*FEES)), page(words(*FEES), blot(y))),
        (500, 482),
    ),
    "covered new words": (
        ("words", "fainter"),
        lambda text: (page(words(*FEES)), page(words(*FEES), words(text, y=400), blot(400))),
        ("Paid", "Void"),
    ),
    "ink beside words": (("words", "look"), lambda width: (outlined(8), outlined(width)), (14, 20)),
    "replaced picture": (
        ("picture", "content"),
        lambda sides: tuple(sheet(showing(logo(n), (40, 300, 45, 45))) for n in (3, sides)),
        (4, 8),
    ),
    "new shape": (("shape", "added"), lambda tip: (sheet(), sheet(arrow(tip))), (0.1, 0.9)),
    "redrawn shape": (("drawing", "look"), lambda tip: (sheet(arrow(0.5)), sheet(arrow(tip))), (0.1, 0.9)),
    "moved shape": (("shape", "position"), lambda way: (two_arrows(), two_arrows(*way)), ((90, 0), (0, 90))),
    "covered shape": (
        ("shape", "fainter"),
        lambda x: (sheet(arrow(0.5), box(200)), sheet(arrow(0.5), box(x))),
        (50, 64),
    ),
    "repainted fill": (
        ("fill", "colour"),
        lambda colours: (panels(BLUE, BLUE, BLUE), panels(*colours)),
        ((RED, BLUE, BLUE), (BLUE, RED, BLUE)),
    ),
    "new annotation": (("annotation", "added"), lambda author: (sheet(), stamped(T=author)), ("Ada", "Bo")),
    "redrawn annotation": (
        ("annotation", "look"),
        lambda drawing: (stamped(), stamped(drawing)),
        (b"0 0 50 20 re f", b"0 0 90 20 re f"),
    ),
    "masked field": (("field", "look"), lambda c: (dated_field("#000000"), dated_field(c)), (BLUE, RED)),
    "target": (
        ("link", "target"),
        lambda text: (linked([*FEES[:2], text], 0), linked([*FEES[:2], text], 2)),
        ("Refunds take ten days", "Appeals go to the board"),
    ),
}


@pytest.mark.parametrize("name", LOOKALIKES)
def test_accepting_one_change_does_not_accept_a_similar_one(name):
    cause, build, variants = LOOKALIKES[name]
    comparisons = [compare(*build(variant), ignore_text=DATE) for variant in variants]
    first, second = (cause_ids(comparison, cause) for comparison in comparisons)
    assert all([first, second]), list(map(causes, comparisons))
    assert first != second


@pytest.mark.parametrize("name", ["covered words", "redrawn shape"])
def test_signatures_alone_tell_similar_changes_apart(name):
    cause, build, variants = LOOKALIKES[name]
    first, second = (cause_ids(check(snapshot_of(old), new), cause) for old, new in map(build, variants))
    assert all([first, second])
    assert first != second
