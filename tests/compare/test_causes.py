"""What moved is told from what changed, in one report from three producers."""

from functools import cache

import pikepdf
import pytest
from business import Report
from cases.parts import box
from documents import drawn, rewritten, text_page, together, writing
from helpers import body, causes, message, message_of
from producers import CHROMIUM, LIBREOFFICE, converted, printed

from pytest_pdfcmp import Region, compare

MASKS = [r"\d+ [A-Z][a-z]+ 2026", r"r-[0-9a-f]+"]
VARIANTS = {
    "approved": Report(),
    "row": Report(extra_rows=1),
    "paragraph": Report(extra_words=230),
    "masked": Report(date="28 September 2026", payload="https://pay.example/r-99aa01bc7?eur=1850.00"),
    "row and brand": Report(extra_rows=1, brand="#6a1b9a"),
    "row and logo": Report(extra_rows=1, has_logo=False),
    "paragraph and wrong code": Report(extra_words=90, payload="https://pay.example/r-3f2b?eur=185.00"),
    "paragraph and no code": Report(extra_words=90, payload=""),
    "paragraph and link": Report(extra_words=90, link="https://staging.example/"),
    "paragraph and chart": Report(extra_words=230, bars=(62, 70, 55, 40)),
}


@cache
def built(producer):
    pages = [report.html() for report in VARIANTS.values()]
    if producer == "typst":
        pdfs = [report.typst() for report in VARIANTS.values()]
    else:
        pdfs = printed(*pages) if producer == "chromium" else converted(*pages)
    return dict(zip(VARIANTS, pdfs, strict=True))


@pytest.fixture(params=["typst", "chromium", "libreoffice"])
def pdfs(request):
    if not {"typst": True, "chromium": CHROMIUM, "libreoffice": LIBREOFFICE}[request.param]:
        pytest.skip(f"no {request.param} on the PATH")
    return built(request.param)


@pytest.mark.parametrize("variant", ["row", "paragraph"])
def test_added_text_is_the_only_cause(pdfs, variant):
    comparison = compare(pdfs["approved"], pdfs[variant])
    (cause,) = (change for change in comparison.changes if not change.follows)
    assert cause.kind == "text"
    assert f"(worst: page {cause.page}," in message_of(comparison)
    assert "only moved" in message_of(comparison)


@pytest.mark.parametrize(
    ("variant", "says"),
    [
        ("row and brand", "#0b5394 -> #6a1b9a"),
        ("row and logo", " removed"),
        ("paragraph and wrong code", "eur=[-1850.00-]{+185.00+}"),
        ("paragraph and no code", "QR code removed"),
        ("paragraph and link", "https://staging.example/"),
    ],
)
def test_a_second_change_does_not_hide_in_a_reflow(pdfs, variant, says):
    assert says in message(pdfs["approved"], pdfs[variant])


def test_a_reversed_chart_is_not_folded_into_a_reflow(pdfs):
    comparison = compare(pdfs["approved"], pdfs["paragraph and chart"])
    is_drawn = compare(pdfs["paragraph"], pdfs["paragraph and chart"]).matches is False
    assert any(change.kind == "graphics" and not change.follows for change in comparison.changes) == is_drawn


def test_a_longer_masked_date_may_widen_its_column_and_badge(pdfs):
    comparison = compare(pdfs["approved"], pdfs["masked"], ignore_text=MASKS)
    assert comparison.matches, message_of(comparison)


def test_a_page_printed_at_67_percent_is_one_change():
    def page(scale):
        def draw(canvas):
            canvas.transform(scale, 0, 0, scale, 0, 842 * (1 - scale))
            together(text_page(0), box(y=40))(canvas)

        return drawn(draw)

    comparison = compare(page(1), page(0.67))
    assert len(causes(comparison)) == 1
    assert "67%" in message_of(comparison)


def test_position_tolerance_allows_a_drift_but_no_other_word():
    def letter(drift, total="10"):
        return drawn(together(writing("Odile Marsh", f"Total {total}", x=72 + drift), box(40 + drift)))

    assert not compare(letter(0), letter(2.8)).matches
    assert compare(letter(0), letter(2.8), position_tolerance=3).matches
    assert not compare(letter(0), letter(6), position_tolerance=3).matches
    assert not compare(letter(0), letter(2.8, "12"), position_tolerance=3).matches


def test_an_inserted_drawing_is_found_though_every_sheet_is_renumbered():
    def sheets(*shapes):
        return drawn(
            *(
                together(writing(f"Sheet {n} of {len(shapes)}", y=40), box(60 * shape, 110 * shape, 200, 90))
                for n, shape in enumerate(shapes, 1)
            )
        )

    assert body(sheets(1, 3, 4, 5), sheets(1, 2, 3, 4, 5))[0] == "page 2 inserted"


def test_text_pushed_under_an_ignored_region_is_not_called_deleted():
    lines = ["Rope 48.00", "Fender 12.00", "Anchor 310.00"]
    old, new = drawn(writing(*lines)), drawn(writing("Shackle 4.00", *lines))
    assert "[-" not in message(old, new, ignore_regions=Region(60, 124, 200, 20))


def test_a_removed_page_is_in_the_headline_and_none_moves_from_itself():
    old, new = (drawn(*map(text_page, pages)) for pages in ([1, 2, 3, 4, 5], [1, 3, 5, 4]))
    text = message(old, new)
    assert "old page 2 is gone" in text.splitlines()[0]
    assert "page 4 moved from page 4" not in text


def test_a_link_that_is_split_in_two_is_the_same_link():
    def linked(*edges):
        def edit(pdf):
            action = pikepdf.Dictionary(S=pikepdf.Name.URI, URI="https://holm.example/")
            pdf.pages[0].Annots = [
                pikepdf.Dictionary(
                    Subtype=pikepdf.Name.Link, Rect=[a, 757, b, 770], A=action, Border=[0, 0, 0]
                )
                for a, b in edges
            ]

        return rewritten(drawn(writing("Read the terms")), edit)

    assert compare(linked((72, 148)), linked((72, 100), (100, 148))).matches


@pytest.mark.parametrize("options", [{"pages": [2, 3]}, {"text_tolerant": True}])
def test_page_numbers_are_judged_where_only_some_pages_are_at_hand(options):
    def report(year):
        return drawn(*(text_page(n, footer=f"Printed in {year}, page {n} of 3") for n in (1, 2, 3)))

    comparison = compare(report(2026), report(2027), **options)
    assert [change.new for change in comparison.changes] == ["2027,"] * len(options.get("pages", ()))
