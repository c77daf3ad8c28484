"""New paper or margins are one cause, told as a template would, with all that they predict."""

import pytest
from documents import drawn, prose, together, writing
from producers import typeset

from pytest_pdfcmp import compare
from pytest_pdfcmp._compare.rules.layout.lengths import in_round_units, paper_names
from pytest_pdfcmp._report.records import causes_of


def causes(old, new):
    return [cause["text"] for cause in causes_of(compare(old, new))]


def report(page="", paragraphs=4, start="", end="", **margins):
    sides = ", ".join(f"{side}: {length}" for side, length in margins.items())
    body = "\n\n".join(prose(number, 70) for number in range(paragraphs))
    return typeset(
        f"#set page(margin: (rest: 25mm, {sides}), {page})\n#set par(justify: true)\n{start}\n\n{body}{end}"
    )


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ({"x": "18mm"}, {"x": "25mm"}, "side margins 18 -> 25 mm"),
        ({"x": "1in"}, {"x": "1.25in"}, "side margins 1 -> 1.25 in"),
        ({"x": "50pt"}, {"x": "66pt"}, "side margins 50 -> 66 pt"),
        ({}, {"left": "35mm"}, "left margin 25 -> 35 mm"),
        ({"left": "18mm"}, {"right": "32mm"}, "left margin 18 -> 25 mm, right margin 7 mm wider"),
        ({}, {"top": "35mm"}, "top margin 10 mm wider"),
    ],
)
def test_margins_are_told_in_round_units(old, new, words):
    assert causes(report(**old), report(**new)) == [f"margins changed  {words}"]


def test_top_and_bottom_margins_are_one_cause_with_the_footer():
    note = {"page": 'numbering: "1"', "paragraphs": 24, "start": "= Notes\nOn costs#footnote[A note on it.]"}
    (text,) = causes(report(**note), report(**note, y="35mm"))
    assert text.startswith("margins changed: top margin 10 mm wider, bottom margin 10 mm wider and")


def test_pages_that_all_end_higher_have_a_wider_bottom_margin():
    (text,) = causes(report(paragraphs=24), report(paragraphs=24, bottom="40mm"))
    assert text.startswith("margins changed  bottom margin wider")


def test_what_stayed_under_a_new_top_margin_is_named():
    stamp = "#place(top + left, dy: {}mm)[Paid in full]"
    (text,) = causes(report(end=stamp.format(150)), report(end=stamp.format(140), top="35mm"))
    assert text.endswith('top margin 10 mm wider, but not for "Paid in full"')


def test_a_page_that_moved_with_its_footer_has_no_new_margin():
    def page(down):
        lines = (writing(prose(at, 8), y=760 - 60 * at - down) for at in range(4))
        return drawn(together(*lines, writing("Page 1", y=40 - down)))

    assert "margin" not in " ".join(causes(page(0), page(10)))


def test_new_paper_predicts_a_footnotes_rule_and_a_justified_line_that_starts_with_a_shape():
    start = (
        "#box(polygon(fill: black, (0pt, 7pt), (8pt, 7pt), (4pt, 0pt))) Demand rose in the last period."
        " Weather explains part of any such movement, particularly where buildings are heated electrically,"
        " but changes in opening hours and occupancy usually matter more.#footnote[We made no correction.]"
    )
    old, new = (report(f'paper: "{paper}"', start=start) for paper in ("a4", "us-letter"))
    assert causes(old, new) == ["page size changed  paper A4 -> Letter"]
    longer = "#set footnote.entry(separator: line(length: 40%, stroke: 0.5pt))\n"
    assert len(causes(old, report('paper: "us-letter"', start=longer + start))) == 2


def test_paper_goes_by_its_name_where_that_tells_it_apart():
    assert paper_names((595.92, 842.88), (842, 595)) == ["A4", "A4 landscape"]
    assert paper_names((597, 842), (612, 1008)) == ["597 x 842 pt", "Legal"]
    assert paper_names((595, 842), (596, 843)) == ["595 x 842 pt", "596 x 843 pt"]


def test_a_length_is_round_in_millimetres_within_a_browsers_pixel():
    assert in_round_units([51, 70.5]) == "18 -> 25 mm"
    assert in_round_units([51, 69.75]) == "51 -> 70 pt"


def test_a_paragraph_that_wraps_anew_in_its_width_is_not_given_two_widths():
    words = prose(3, 70).split()
    tied = " ".join([*words[:10], f"#box[{' '.join(words[10:16])}]", *words[16:]])
    (text,) = causes(report(start=" ".join(words)), report(start=tied))
    assert "re-wrapped within the same width" in text


def test_a_new_column_predicts_that_the_one_before_it_wraps():
    def invoice(*region):
        rows = [("Item", "Qty", "Amount"), (prose(2, 22), "4", "82.20"), ("Post", "1", "3.50")]
        cells = []
        for at, (item, *rest) in enumerate(rows):
            cells += [f"[{cell}]" for cell in (item, *region[at : at + 1], *rest)]
        table = (
            f"#table(columns: (1fr, {'auto, ' * bool(region)}auto, auto), stroke: none, {', '.join(cells)})"
        )
        return typeset(f"#set table(inset: (x: 8pt, y: 5pt))\n{table}")

    (text,) = causes(invoice(), invoice("Sales region", "East", "West"))
    assert "column" in text


def test_a_new_row_has_the_stripe_of_the_rows_on_a_page_that_passed():
    def statement(count, last="#ececec"):
        def page(numbers):
            def draw(pen):
                for at, number in enumerate(numbers):
                    if number % 2:
                        pen.setFillColor(last if number == 39 else "#ececec")
                        pen.rect(66, 755 - 18 * at, 400, 18, stroke=0, fill=1)
                    pen.setFillColor("black")
                    pen.drawString(72, 760 - 18 * at, prose(number, 4))
                    pen.drawRightString(460, 760 - 18 * at, f"{number}.50")

            return draw

        return drawn(
            page(range(38)), together(page(range(38, count)), writing(prose(50, 9), prose(51, 9), y=400))
        )

    assert not any("fill" in text for text in causes(statement(39), statement(40)))
    assert any("fill added" in text for text in causes(statement(39), statement(40, "#ffee58")))
