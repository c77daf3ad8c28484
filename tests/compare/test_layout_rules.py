"""An edit predicts some moves and no others. Each bug here is a move that only looks like one of them."""

import random

import pytest
from documents import drawn, prose, writing
from helpers import causes
from producers import typeset

from pytest_pdfcmp import compare
from pytest_pdfcmp._report.records import causes_of

MASK = {"ignore_text": [r"Mx \w+"]}
LONGER = {"name": "Mx Bartholomewson"}


def label(name="Mx Ann", name_right=0, zone_right=0, divider_right=0, weight_right=0, weight_down=0):
    def page(pen):
        pen.setFont("Helvetica", 10)
        pen.line(220 + divider_right, 300, 220 + divider_right, 370)
        pen.line(20, 300, 400, 300)
        pen.drawString(30 + name_right, 350, name)
        pen.drawString(30, 335, "4 Mill Lane")
        pen.drawString(30, 320, "Leeds LS1")
        pen.drawString(240 + zone_right, 350, "Priority")
        pen.drawString(240 + zone_right, 335, "Zone B")
        pen.drawString(30, 280, f"Parcel for {name}")
        pen.drawString(300 + weight_right, 280 - weight_down, "2.5 kg")
        pen.drawString(30, 190, name)
        pen.drawString(30, 120, "Return to sender if not delivered within the usual time of ten working days")

    return drawn(page)


def test_a_longer_masked_name_passes_on_a_label():
    assert compare(label(), label(**LONGER), **MASK).matches


@pytest.mark.parametrize(
    "bug",
    [
        {"name_right": 25},
        {"name_right": 70},
        {"zone_right": -50},
        {"zone_right": 30},
        {"divider_right": -40},
        {"divider_right": 10},
        {"weight_right": -50},
        {"weight_down": 8},
        {"weight_down": 15},
    ],
    ids=str,
)
def test_a_longer_masked_name_does_not_explain_any_move(bug):
    assert not compare(label(), label(**LONGER, **bug), **MASK).matches


def terms(
    name="Mx Ann",
    indent=0,
    size=10,
    font="Libertinus Serif",
    tracking=0,
    spacing=0,
    gap=0,
    leading=0.65,
    ending="",
    row="",
    columns="1fr, auto, auto",
    price_down=0,
):
    return typeset(f"""
        #set page(paper: "a5")
        #set text(size: {size}pt, font: "{font}", hyphenate: false)
        #par(first-line-indent: (amount: {indent}pt, all: true), leading: {leading}em)[
          Agreed with {name} that {prose(1, 40)}]

        #text(tracking: {tracking}pt)[Delivery follows within thirty working days]

        #text(spacing: 100% + {spacing}pt)[Remarks by {name}]

        {prose(2, 9)} {ending}
        #v({gap}pt)
        Yours faithfully
        #table(columns: ({columns}), stroke: none, align: (left, left, right),
          [Item], [Owner], [Amount due], [Rent], [Ann], [1,200.00], {row}
          [Gas], [Bob], [45.00], [Water], [Cy], move(dy: {price_down}pt)[7.10])
    """)


NEW_ROW = {"row": "[Electricity], [Dee from accounts], [19.00],"}
NEW_WORDS = {"ending": "and some further words that take up a whole line of their own at the end of it"}
LARGER, OTHER_FONT = {"size": 11}, {"font": "New Computer Modern"}


@pytest.mark.parametrize("bug", [{"indent": 20}, {"spacing": 6}], ids=str)
def test_a_longer_masked_name_does_not_explain_other_typesetting(bug):
    assert compare(terms(), terms(**LONGER), **MASK).matches
    assert not compare(terms(), terms(**LONGER, **bug), **MASK).matches


@pytest.mark.parametrize(
    ("edit", "bug"),
    [
        (NEW_ROW, {"columns": "auto, auto, auto"}),
        (NEW_ROW, {"price_down": 5}),
        (NEW_WORDS, {"gap": 9}),
        (LARGER, {"tracking": 1}),
        (LARGER, {"leading": 0.95}),
        (LARGER, {"indent": 20}),
        (LARGER, {"gap": 6}),
        (OTHER_FONT, {"gap": 7}),
    ],
    ids=str,
)
def test_a_bug_beside_an_edit_is_a_change_of_layout_that_the_edit_lacks(edit, bug):
    def layout(comparison):
        return [change for change in comparison.changes if change.kind == "layout" and not change.follows]

    alone = compare(terms(), terms(**edit))
    assert causes(alone)
    assert not layout(alone)
    assert layout(compare(terms(), terms(**edit, **bug)))


def goods(*names, marked="Anchor", mark_at=None, mark="underline"):
    def page(pen):
        pen.setFont("Helvetica", 11)
        y, width = 600 - 18 * (names.index(marked) if mark_at is None else mark_at), 35
        if mark == "highlight":
            pen.setFillColorRGB(1, 0.9, 0.3)
            pen.rect(39, y - 3, width + 2, 14, stroke=0, fill=1)
            pen.setFillGray(0)
        else:
            y += 3 if mark == "strike" else -1.5
            pen.line(40, y, 40 + width, y)
        for at, name in enumerate(names):
            pen.drawString(40, 600 - 18 * at, name)

    return drawn(page)


@pytest.mark.parametrize("mark", ["underline", "strike", "highlight"])
def test_a_mark_that_stays_while_its_word_moves_on_is_a_cause(mark):
    old, names = goods("Rope", "Anchor", "Chain", mark=mark), ("Rope", "Fender", "Anchor", "Chain")
    assert len(causes(compare(old, goods(*names, mark=mark)))) == 1
    assert len(causes(compare(old, goods(*names, mark=mark, mark_at=1)))) > 1


def test_a_fill_that_stays_while_its_row_moves_on_is_a_cause_unless_it_is_a_stripe():
    def table(names, filled):
        def page(pen):
            for at, name in enumerate(names):
                y = 600 - 18 * at
                pen.setFillGray(0.85)
                pen.rect(38, y - 5, 204, 18, stroke=0, fill=at in filled)
                pen.setFillGray(0)
                pen.drawString(40, y, name)
                pen.drawRightString(240, y, f"{len(name)}{ord(name[0])}.00")

        return drawn(page)

    old, new = (
        ["Rope", "Anchor", "Chain", "Buoy", "Total"],
        ["Rope", "Fender", "Anchor", "Chain", "Buoy", "Total"],
    )
    assert len(causes(compare(table(old, {4}), table(new, {5})))) == 1
    assert len(causes(compare(table(old, {4}), table(new, {4})))) > 1
    assert len(causes(compare(table(old, {0, 2, 4}), table(new, {0, 2, 4})))) == 1


def test_an_underline_must_grow_with_its_masked_words():
    def signed(name, underlined):
        def page(pen):
            pen.setFont("Helvetica", 11)
            pen.drawString(40, 600, name)
            pen.line(40, 598.5, 40 + pen.stringWidth(underlined), 598.5)

        return drawn(page)

    old = signed("Mx Ann", "Mx Ann")
    assert compare(old, signed("Mx Bartholomew", "Mx Bartholomew"), **MASK).matches
    assert not compare(old, signed("Mx Bartholomew", "Mx Ann"), **MASK).matches


def test_triangles_that_point_different_ways_are_different_causes():
    def trend(tip=None):
        def page(pen):
            pen.drawString(40, 600, "Sales against last year")
            if tip is not None:
                path = pen.beginPath()
                path.moveTo(200, 610 - tip)
                path.lineTo(210, 610 - tip)
                path.lineTo(205, 600 + tip)
                pen.drawPath(path, stroke=0, fill=1)

        return drawn(page)

    up, down = (causes_of(compare(trend(), trend(tip))) for tip in (10, 0))
    assert up[0]["id"] != down[0]["id"]


def test_a_crowd_of_points_that_moved_a_little_is_one_cause():
    def chart(down):
        def page(pen):
            pen.drawString(40, 780, "Weights")
            chance = random.Random(1)
            for _ in range(2000):
                pen.circle(chance.uniform(60, 260), chance.uniform(400, 600) - down, 1, stroke=0, fill=1)

        return drawn(page)

    assert len(causes(compare(chart(0), chart(18)))) == 1


def test_a_page_that_moved_sideways_has_no_new_margins():
    lines = ["Harbour dues", "Mooring for the season", "Water and power", "Paid with thanks"]
    comparison = compare(drawn(writing(*lines, step=30)), drawn(writing(*lines, step=30, x=73.3)))
    assert causes(comparison) == [("words", "position")]
    assert comparison.passing_tolerance == 1.5
