"""A new order is one cause that reads the same in every test, and what did not go along is another."""

import pytest
from documents import drawn, prose, table, together, writing
from helpers import body

from pytest_pdfcmp import compare
from pytest_pdfcmp._compare.causes import cause_id
from pytest_pdfcmp._report.findings import findings_of
from pytest_pdfcmp._report.grouping import grouped

LINES_PER_PAGE, STEP = 16, 36
BEFORE, AFTER = ("Summary", "Use", "Costs", "Method"), ("Summary", "Costs", "Use", "Method")


def lines_of(order, **lengths):
    """Each with its size."""
    lines = []
    for number, title in enumerate(order, 1):
        lines.append((f"{number} {title}", 16))
        lines += [(f"{prose(f'{title} {n}', 7).capitalize()}.", 11) for n in range(lengths.get(title, 2))]
    return lines


def report(lines, bookmarks=None, contents=()):
    """`bookmarks` has the name of each and the heading that it leads to. The contents have their own page."""
    places = {}
    for at, (text, size) in enumerate(lines):
        if size == 16:
            page, line = divmod(at, LINES_PER_PAGE)
            places[text.split()[1]] = text, page + 1 + bool(contents), 680 - STEP * line

    def draw_contents(canvas):
        for at, title in enumerate(contents):
            canvas.drawString(72, 600 - 20 * at, f"{title} {'.' * 80}")
            canvas.drawString(450, 600 - 20 * at, str(places[title][1]))

    def page(start):
        def draw(canvas):
            for at, (text, size) in enumerate(lines[start : start + LINES_PER_PAGE]):
                writing(text, y=680 - STEP * at, size=size)(canvas)
                if size == 16:
                    canvas.bookmarkHorizontalAbsolute(text.split()[1], 700 - STEP * at)
            if not start:
                for name, title in bookmarks or [(places[title][0], title) for title in places]:
                    canvas.addOutlineEntry(name, title)

        return draw

    return drawn(*[draw_contents][: len(contents)], *map(page, range(0, len(lines), LINES_PER_PAGE)))


def told(*pairs):
    """The causes of a run with a test for each pair, and how many tests have each."""
    tests = {str(at): findings_of(compare(*pair)) for at, pair in enumerate(pairs)}
    return [(len(cause.findings), cause.text(in_full=True)) for cause in grouped(tests)]


def test_a_moved_section_is_one_cause_whichever_section_is_longer():
    lengths = [{"Use": 1, "Costs": 6}, {"Use": 6, "Costs": 1}, {"Use": 14, "Costs": 40}]
    pairs = [[report(lines_of(order, **own), contents=order) for order in (BEFORE, AFTER)] for own in lengths]
    assert told(*pairs) == [(3, 'section "Costs" moved above "Use"')]


def test_the_message_names_what_went_along():
    old, new = (report(lines_of(order), contents=order) for order in (BEFORE, AFTER))
    assert body(old, new)[:2] == [
        'page 2  section "Costs" moved above "Use"',
        "Changed along with that: contents lines on page 1; section numbers on page 2; bookmarks.",
    ]


def test_one_section_that_passed_several_has_moved_below_them():
    new = report(lines_of(("Use", "Costs", "Method", "Summary"), Summary=8))
    assert told((report(lines_of(BEFORE, Summary=8)), new)) == [(1, 'section "Summary" moved below "Method"')]


def test_a_paragraph_that_its_section_left_behind_is_another_cause():
    old, lines = report(lines_of(BEFORE)), lines_of(AFTER)
    sound = report(lines)
    lines.insert(8, lines.pop(5))
    (count, left), moved = told((old, sound), (old, report(lines)))
    assert (count, moved) == (1, (2, 'section "Costs" moved above "Use"'))
    assert left.startswith(f'text reordered  "{lines[8][0][:15]}')


def test_a_subsection_that_was_left_behind_is_another_cause():
    def with_rates(order, at):
        lines = lines_of(order)
        lines[at:at] = [("Rates", 13), (prose(1, 7), 11)]
        return report(lines)

    old = with_rates(BEFORE, 9)
    assert told((old, with_rates(AFTER, 6)), (old, with_rates(AFTER, 9))) == [
        (1, 'section "Rates" is now under "Use"'),
        (2, 'section "Costs" moved above "Use"'),
    ]


def test_contents_that_kept_their_order_are_an_exception():
    old, new = (report(lines_of(order), contents=BEFORE) for order in (BEFORE, AFTER))
    assert (
        told((old, new))[0][1]
        == 'contents did not follow  "Costs" should come before "Use", as its section does'
    )


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["3 Use", "2 Costs"], 'bookmarks did not follow  "2 Costs" should come before "3 Use"'),
        (["2 Costs", "2 Use"], 'bookmark did not follow  "2 Use" should be "3 Use"'),
    ],
)
def test_bookmarks_that_did_not_go_along_are_exceptions(names, expected):
    bookmarks = [(name, name.split()[1]) for name in ("1 Summary", *names, "4 Method")]
    causes = told((report(lines_of(BEFORE)), report(lines_of(AFTER), bookmarks)))
    assert len(causes) == 2
    assert causes[0][1].startswith(expected)


def test_a_bookmark_that_changed_places_alone_has_moved():
    bookmarks = [(name, name.split()[1]) for name in ("1 Summary", "3 Costs", "2 Use", "4 Method")]
    old, new = report(lines_of(BEFORE)), report(lines_of(BEFORE), bookmarks)
    assert body(old, new) == ["bookmark moved", '    "3 Costs" now after "1 Summary"']


def bill(amounts):
    rows = [(f"Berth {'ABCDEFG'[amount % 7]}{amount}", "night", f"{amount:,}.00") for amount in amounts]
    return drawn(table(("Item", "Unit", "Amount"), *rows, ("Total", "all", f"{sum(amounts):,}.00")))


def test_rows_sorted_by_a_column_are_one_cause_and_a_row_out_of_place_is_another():
    data = [[40, 1200, 7, 310, 95], [5, 66, 12, 2000, 9, 480], [81, 3, 700, 45, 1100]]
    pairs = [(bill(amounts), bill(sorted(amounts, reverse=True))) for amounts in data]
    pairs.append((bill([30, 8, 900, 61, 500]), bill([900, 61, 30, 8, 500])))
    odd, usual = told(*pairs)
    assert usual == (3, 'rows sorted by "Amount", descending, in the table "Item | Unit | Amount"')
    assert odd[0] == 1


def test_rows_in_no_order_are_one_cause_that_another_shuffle_lacks():
    old = bill([40, 1200, 7, 310, 95, 18])
    shuffles = [7, 40, 18, 95, 1200, 310], [7, 40, 95, 18, 1200, 310]
    ids = [
        {cause_id(c) for c in compare(old, bill(amounts)).changes if not c.follows} for amounts in shuffles
    ]
    assert [len(own) for own in ids] == [1, 1]
    assert ids[0] != ids[1]


def test_totals_alone_on_the_next_page_need_no_repeated_heading():
    heading, rows = ("Item", "Unit", "Amount"), [(f"Berth {name}", "night", "5.00") for name in "ABCDEF"]
    totals = ("Net", "", "30.00"), ("Total", "", "36.00")
    old = drawn(
        together(writing("A notice", y=300), table(heading, *rows[:5], y=200)),
        table(heading, rows[5], *totals, y=700),
    )
    new = drawn(table(heading, *rows, y=216), table(*totals, y=700))
    assert "Item | Unit" not in " ".join(c.old for c in compare(old, new).changes if c.kind == "text")


def test_a_link_on_a_page_that_passed_is_stale_when_its_heading_moved():
    def document(*lines):
        def first(canvas):
            canvas.drawString(72, 600, "See the fees")
            canvas.linkAbsolute("", "fees", (70, 595, 150, 612))

        def second(canvas):
            writing(*lines, y=600, step=40)(canvas)
            canvas.bookmarkHorizontalAbsolute("fees", 575)

        return drawn(first, second)

    old, new = document("Berths", "Fees", "Terms"), document("Berths", "Quays", "Fees", "Terms")
    assert body(old, new)[:2] == [
        "page 1  link did not follow",
        '    "See the fees" still leads to page 2, though what stood there has moved',
    ]
    assert compare(old, new).changed_pages == [2]


def test_pages_keep_their_partners_when_a_long_section_flows_through_them():
    old, new = (report(lines_of(order, Use=26, Costs=21)) for order in (BEFORE, AFTER))
    assert [(page.old_page, page.page) for page in compare(old, new).pages] == [(n, n) for n in range(1, 5)]
    assert body(old, new)[0] == 'pages 1 and 2  section "Costs" moved above "Use"'
