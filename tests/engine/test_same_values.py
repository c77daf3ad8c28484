"""A masked value that recurs is judged once, and that never passes a page which a whole comparison fails."""

import io
import random
import re
from functools import cache

import pikepdf
import pytest
from documents import drawn, prose, rewritten, together, writing
from helpers import approved, check_as_fixture, check_redacted
from producers import converted, laid_out, printed, skip_without, typeset

MASK = {"ignore_text": r"\d+ [A-Z][a-z]+ 2026(?!, void)"}
OLD, NEW = "1 May 2026", "28 September 2026"
PAGES = 6


def judged(approval, pdf, masks=MASK):
    return check_as_fixture(approval, pdf, **masks)


def lines_of(date, page):
    return [prose(f"{page} {line}", 6) for line in range(3)] + [f"Printed {date}, page {page}"]


def html(date):
    sheets = ("<p>".join(lines_of(date, page)) for page in range(1, PAGES + 1))
    return "<body style='font: 11pt DejaVu Sans'><p>" + "<p style='page-break-before: always'>".join(sheets)


BUILDERS = {
    "ReportLab": lambda date: drawn(*(writing(*lines_of(date, n), step=30) for n in range(1, PAGES + 1))),
    "Typst": lambda date: typeset(
        "#pagebreak()".join("\n\n".join(lines_of(date, n)) for n in range(1, PAGES + 1))
    ),
    "Chromium": lambda date: printed(html(date))[0],
    "WeasyPrint": lambda date: laid_out(html(date)),
    "LibreOffice": lambda date: converted(html(date))[0],
}


@pytest.mark.parametrize("producer", BUILDERS)
def test_a_date_on_every_page_is_judged_on_one(producer, tasks_run):
    skip_without(producer)
    approval = approved(BUILDERS[producer](OLD), **MASK)
    tasks_run.clear()
    assert judged(approval, BUILDERS[producer](NEW)).matches
    # A first page may start at another height.
    assert tasks_run["try_pages"] in (1, 2)


def box(*rectangle, grey):
    def draw(canvas):
        canvas.setFillGray(grey)
        canvas.rect(*rectangle, stroke=0, fill=1)

    return draw


def clipped(canvas):
    path = canvas.beginPath()
    path.rect(0, 0, 215, 900)
    canvas.clipPath(path, stroke=0)


def statement(date, under=None, over=None, ending="page 3", x=72):
    """Only its last page has these, so the earlier ones have passed when it is judged."""

    def page(number):
        is_last = number == 3
        footer = writing(
            f"Printed {date}, {ending if is_last else f'page {number}'}", x=x if is_last else 72, y=40
        )

        def draw(canvas):
            writing(prose(number, 8))(canvas)
            for layer in filter(None, [is_last and under, footer, is_last and over]):
                canvas.setFillGray(0)
                layer(canvas)

        return draw

    return drawn(*map(page, (1, 2, 3)))


@pytest.mark.parametrize(
    "both",
    [
        {"over": box(215, 30, 60, 30, grey=1)},
        {"under": box(215, 30, 60, 30, grey=0)},
        {"under": clipped},
        {"over": writing("Confidential", x=218, y=40)},
        {"x": 455},
    ],
    ids=["a white box", "a black ground", "a clip", "other words", "the page's edge"],
)
def test_what_only_one_page_has_in_the_longer_values_way_fails_it(both):
    assert judged(approved(statement(OLD, **both), **MASK), statement(NEW, **both)).changed_pages == [3]


def test_a_mark_over_the_text_is_not_taken_for_the_same_one_under_it():
    def pdf(date):
        cover, footer = box(215, 30, 60, 30, grey=1), writing(f"Printed {date}, page 1", y=40)
        return drawn(together(writing("First"), cover, footer), together(writing("Second"), footer, cover))

    assert judged(approved(pdf(OLD), **MASK), pdf(NEW)).changed_pages == [2]


def test_nor_is_it_where_other_text_is_drawn_before_and_after_both():
    def pdf(date):
        cover, footer = box(215, 30, 60, 30, grey=1), writing(f"Printed {date}, page 1", y=40)
        first, last = writing("Left", x=20, y=40), writing("Right", x=500, y=40)
        pages = [("First", cover, footer), ("Second", footer, cover)]
        return drawn(*(together(writing(title), first, *middle, last) for title, *middle in pages))

    assert judged(approved(pdf(OLD), **MASK), pdf(NEW)).changed_pages == [2]


@pytest.mark.parametrize("edit", [{"ending": "page 8"}, {"x": 73}], ids=["another digit", "a move"])
def test_an_edit_beside_the_value_on_one_page_fails_it(edit):
    assert judged(approved(statement(OLD), **MASK), statement(NEW, **edit)).changed_pages == [3]


def test_the_pattern_must_match_among_each_pages_own_words():
    def pdf(date):
        return drawn(*(writing(f"Printed {date}, copy {page}") for page in (1, 2)))

    options = {"ignore_text": r"1 May 2026|\d+ September 2026(?=, copy 1)"}
    assert judged(approved(pdf(OLD), **options), pdf(NEW), options).changed_pages == [2]


@cache
def plain(producer, date):
    options = {"compress_streams": False, "stream_decode_level": pikepdf.StreamDecodeLevel.generalized}
    return rewritten(BUILDERS[producer](date), **options)


@pytest.mark.parametrize("producer", ["ReportLab", "Typst"])
def test_no_mutation_of_the_last_pages_footer_passes_by_it_and_fails_without(producer):
    approval, pdf = approved(plain(producer, OLD), **MASK), plain(producer, NEW)
    with pikepdf.open(io.BytesIO(pdf)) as document:
        content = document.pages[-1].Contents.read_bytes()
    start = pdf.index(content) + content.rindex(b"BT") - 30
    places = [
        start + found.start() for found in re.finditer(rb"\w", pdf[start : pdf.index(content) + len(content)])
    ]
    generator, failures = random.Random(5), 0
    for at in generator.sample(places, 20):
        mutated = pdf[:at] + generator.choice("0123456789a").encode() + pdf[at + 1 :]
        is_same = judged(approval, mutated).matches
        failures += not is_same
        assert not is_same or check_redacted(approval, mutated, **MASK).matches
    assert failures > 5
