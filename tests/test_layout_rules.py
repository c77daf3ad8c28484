"""An edit predicts some moves and no others. Each bug here is a move that only looks like one of them."""

import pytest
from documents import drawn, prose
from helpers import causes
from producers import typeset

from pytest_pdfcmp import compare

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
