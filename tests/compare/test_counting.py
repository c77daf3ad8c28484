"""Numbers that counted right follow from an edit while they still do, and are exceptions when they do not."""

from itertools import pairwise

import pytest
from documents import drawn, table, text_page, together, writing
from helpers import body

from pytest_pdfcmp import compare

GOODS = ["Rope", "Anchor chain", "Deck paint", "Fenders", "Flares"]
WITH_FEE = [*GOODS[:2], "Handling", *GOODS[2:]]


def invoice(goods, numbers=range(1, 9), heading="#"):
    rows = [(number, name, "each") for number, name in zip(numbers, goods, strict=False)]
    return drawn(table((heading, "Item", "Unit"), *rows))


def following(old, new):
    changes = compare(old, new).changes
    assert [change.detail for change in changes if change.breaks] == []
    return [(c.name, c.old, c.new) for c in changes if c.follows and c.kind == "text"]


def miscounts(old, new):
    changes = [c for c in compare(old, new).changes if c.breaks and c.breaks.rule == "count"]
    assert not any(change.follows for change in changes)
    return list(dict.fromkeys(f"{change.summary}: {change.detail}" for change in changes))


def test_row_numbers_follow_a_new_row():
    assert body(invoice(GOODS), invoice(WITH_FEE))[:3] == [
        "page 1  text changed",
        "    {+3 | Handling | each+}",
        "Changed along with that: row numbers on page 1.",
    ]


def test_a_row_dropped_without_renumbering_is_one_exception_that_stands_first():
    assert body(invoice(GOODS), invoice([GOODS[0], *GOODS[2:]], [1, 3, 4, 5]))[:2] == [
        "page 1  row number did not follow",
        "    3 should be 2, and 2 more are off by as much: 3 | Deck paint | each",
    ]


@pytest.mark.parametrize(
    ("numbers", "expected"),
    [
        ([1, 2, 3, 4, 5, 5], "row number did not follow: 5 should be 6:"),
        ([1, 2, 3, 4, 1, 2], "row number is wrong: 1 should be 5, and 1 more is off by as much:"),
        ([1, 2, 9, 4, 5, 6], "row number is wrong: 9 should be 3:"),
    ],
)
def test_a_wrong_row_number_does_not_follow(numbers, expected):
    assert miscounts(invoice(GOODS), invoice(WITH_FEE, numbers)) == [expected]


@pytest.mark.parametrize(
    "markers",
    ["1. 2. 3. 4. 5. 6.", "(a) (b) (c) (d) (e) (f)", "i) ii) iii) iv) v) vi)", "4.1 4.2 4.3 4.4 4.5 4.6"],
)
def test_the_markers_of_a_list_follow(markers):
    markers = markers.split()
    old, new = (
        drawn(writing(*map(" ".join, zip(markers, goods, strict=False)), y=600, step=30))
        for goods in (GOODS, WITH_FEE)
    )
    assert [found[1:] for found in following(old, new)] == list(pairwise(markers[2:]))


def test_subsections_and_figures_follow_their_sections():
    def report(*lines):
        return drawn(writing(*lines, y=640, step=30))

    old = report("1. Scope", "2. Fees", "2.1 Rent", "2.2 Power", "Figure 1: Meters")
    opening = "1. Scope", "2. Berths", "Figure 1: Quays", "3. Fees"
    new = report(*opening, "3.1 Rent", "3.2 Power", "Figure 2: Meters")
    assert sorted(found[2] for found in following(old, new)) == ["2:", "3.", "3.1", "3.2"]
    assert miscounts(old, report(*opening, "2.1 Rent", "3.2 Power", "Figure 1: Meters")) == [
        '"Figure" number did not follow: 1 should be 2:',
        "item number did not follow: 2.1 should be 3.1:",
    ]


@pytest.mark.parametrize(
    ("heading", "numbers"),
    [
        ("Qty", [1, 2, 3, 4, 5]),
        ("Stück", [1, 2, 3, 4, 5]),
        ("Packs", [1, 2, 3, 7, 2]),
        ("When", ["1 Mar", "2 Mar", "3 Mar", "4 Mar", "5 Mar"]),
    ],
)
def test_quantities_and_days_count_nothing(heading, numbers):
    old = invoice(GOODS, numbers, heading)
    assert miscounts(old, invoice(GOODS[1:], numbers[1:], heading)) == []
    assert following(old, invoice(GOODS[1:], numbers, heading)) == []


def test_two_bare_numbers_count_only_under_a_heading_that_says_so():
    assert following(invoice(GOODS[:2], heading="Packs"), invoice(GOODS[1:2], heading="Packs")) == []
    assert following(invoice(GOODS[:2]), invoice(GOODS[1:2])) == [("row number", "2", "1")]


def letters(*lists, runs_on=False):
    pages, count = [], 0
    for index, goods in enumerate(lists):
        start = count + 1 if runs_on else 1
        count += len(goods)
        rows = [(number, f"{name} {'ABC'[index]}", "each") for number, name in enumerate(goods, start)]
        pages.append(together(table(*rows), writing(f"Letter {'ABC'[index]}", "Page 1 of 1", y=100, step=70)))
    return drawn(*pages)


def test_each_letter_of_a_batch_counts_from_one():
    old = letters(GOODS, GOODS, GOODS)
    assert len(following(old, letters(GOODS, WITH_FEE, GOODS))) == 3
    assert miscounts(letters(GOODS, GOODS), letters(GOODS, WITH_FEE, runs_on=True)) == [
        "row number is wrong: 6 should be 1, and 5 more are off by as much:"
    ]


def paged(*pages):
    return drawn(*(text_page(seed, footer=footer) for seed, footer in pages))


TWO_PAGES = (1, "Page 1 of 2"), (2, "Page 2 of 2")


def test_a_stale_page_count_is_an_exception_on_pages_that_did_not_change():
    old, new = paged(*TWO_PAGES), paged(*TWO_PAGES, (3, "Page 3 of 3"))
    assert miscounts(old, new) == ["page number did not follow: 2 should be 3, and 1 more is off by as much:"]
    assert compare(old, new).changed_pages == [1, 3]  # The first has a new problem.


def test_a_cover_without_a_number_may_be_counted_or_not():
    old = paged(*TWO_PAGES)
    assert following(old, paged((9, ""), *TWO_PAGES)) == []
    assert len(following(old, paged((9, ""), (1, "Page 2 of 3"), (2, "Page 3 of 3")))) == 4
    assert miscounts(old, paged((9, ""), (1, "Page 2 of 3"), (2, "Page 2 of 3"))) == [
        "page number did not follow: 2 should be 3:"
    ]


def test_page_numbers_that_leave_out_the_cover_follow():
    old = paged((9, ""), *TWO_PAGES)
    new = paged((9, ""), (1, "Page 1 of 3"), (5, "Page 2 of 3"), (2, "Page 3 of 3"))
    assert len(following(old, new)) == 3


def test_a_house_number_in_a_footer_is_no_page_number():
    assert following(paged((1, "1 Mill Lane")), paged((9, "1 Mill Lane"), (1, "1 Mill Lane"))) == []


def book(entries, *pages, leader):
    def contents(canvas):
        for index, (title, page) in enumerate(entries):
            canvas.drawString(72, 600 - 20 * index, f"{title} {leader * 90}")
            canvas.drawString(450, 600 - 20 * index, str(page))

    chapters = [together(writing(title, y=790, size=16), text_page(title)) for title in pages]
    return drawn(contents, *chapters)


@pytest.mark.parametrize("leader", [".", ""])
def test_contents_follow_their_headings_or_are_stale(leader):
    old = book([("Berths", 2), ("Fees", 3)], "Berths", "Fees", leader=leader)
    pages = "Berths", "Map", "Fees"
    new = book([("Berths", 2), ("Fees", 4)], *pages, leader=leader)
    assert following(old, new) == [("contents page number", "3", "4")]
    stale = book([("Berths", 2), ("Fees", 3)], *pages, leader=leader)
    assert body(old, stale)[:2] == [
        "page 1  contents page number did not follow",
        f"    3 should be 4: Fees | {'... | ' if leader else ''}3",
    ]


def annotated(*notes):
    """Each has its words, the number of its reference and its own."""

    def draw(canvas):
        for index, (words, reference, own) in enumerate(notes):
            for y, size, parts in (
                (640 - 40 * index, 12, [f"We also sell the finest {words}", reference]),
                (200 - 24 * index, 9, ["", own, f" Ask about {words}."]),
            ):
                text = canvas.beginText(72, y)
                for at, part in enumerate(parts):
                    text.setFont("Helvetica", size * (0.65 if at == 1 else 1))
                    text.setRise(size * 0.35 if at == 1 else 0)
                    text.textOut(str(part))
                text.setRise(0)
                canvas.drawText(text)

    return drawn(draw)


def test_footnotes_follow_their_references():
    old = annotated(("rope", 1, 1), ("paint", 2, 2))
    new = annotated(("rope", 1, 1), ("oars", 2, 2), ("paint", 3, 3))
    assert [found[0] for found in following(old, new)] == ["footnote number"] * 2
    assert miscounts(old, annotated(("rope", 1, 1), ("oars", 2, 2), ("paint", 3, 2))) == [
        "footnote number did not follow: 2 should be 3:"
    ]


def test_a_page_number_is_not_paired_with_the_count_that_took_its_value():
    old = paged(*((seed, f"{seed} / 4") for seed in (1, 2, 3, 4)))
    new = paged((2, "1 / 3"), (3, "2 / 3"), (4, "3 / 3"))
    assert len(following(old, new)) == 6


def test_one_row_without_a_leader_that_names_a_heading_is_no_contents():
    old = book([("Fees", 2)], "Fees", leader="")
    assert miscounts(old, book([("Fees", 2)], "Map", "Fees", leader="")) == []


def test_a_leader_is_named_by_three_of_its_dots():
    old, new = (book([(title, 2)], "Fees", leader=".") for title in ("Fees", "Feed"))
    assert "[-Fees-]{+Feed+} | ... | 2" in "\n".join(body(old, new))


def with_front_matter(*labels):
    """Its last two pages are the body, and its second is new if there are five."""
    seeds = [0, 7, 1, 2, 3] if len(labels) == 5 else [0, 1, 2, 3]
    return drawn(
        *(text_page(seed, footer=f"Page {label}") for seed, label in zip(seeds, labels, strict=True))
    )


@pytest.mark.parametrize("case", [str.lower, str.upper])
def test_roman_page_numbers_follow_a_new_page(case):
    old = with_front_matter(*map(case, ["i", "ii", "1", "2"]))
    new = with_front_matter(*map(case, ["i", "ii", "iii", "1", "2"]))
    assert following(old, new) == [("page number", case("ii"), case("iii"))]
    assert miscounts(old, with_front_matter(*map(case, ["i", "ii", "iv", "1", "2"]))) == [
        f"page number is wrong: {case('iv')} should be {case('iii')}:"
    ]


@pytest.mark.parametrize("labels", ["1 2 3 4 5", "i ii iii iv v"])
def test_a_new_page_is_the_only_cause_though_each_later_number_was_on_another_page(labels):
    def pdf(*seeds):
        return drawn(*(text_page(s, footer=f"Page {n}") for s, n in zip(seeds, labels.split(), strict=False)))

    changes = compare(pdf(0, 1, 2, 3), pdf(0, 7, 1, 2, 3)).changes
    assert [(change.kind, change.page) for change in changes if not change.follows] == [("page", 2)]
