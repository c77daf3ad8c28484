import re

import pikepdf
import pytest
from documents import drawn, flowed, prose, rewritten, text_page, writing
from helpers import DATA, check, message_of, rows, snapshot_of

from pytest_pdfcmp import OptionError, Region, compare

DATE = r"\d+ [A-Z][a-z]+ 20\d\d"
CHECKS = {"text", "style", "layout", "graphics", "links", "fields", "annotations", "bookmarks", "attachments"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"ignore_text": "("}, "bad regex, '\\('"),
        ({"ignore_text": [7]}, "strings or compiled"),
        ({"ignore_text": re.compile(b"x")}, "strings or compiled"),
        ({"ignore_regions": [(1, 2, 3, 4)]}, "takes Region"),
        ({"ignore_regions": Region(0, 0, -5, 5)}, "above 0"),
        ({"ignore_regions": Region(float("nan"), 0, 5, 5)}, "finite"),
        ({"ignore_regions": Region(0, 0, 5, 5, page=0)}, "counts pages from 1"),
        ({"ignore_regions": Region(0, 0, 5, 5, page=3)}, "names page 3, but the PDF ends at page 1"),
        ({"pages": [0]}, "from 1"),
        ({"pages": []}, "empty"),
        ({"pages": 2}, "names page 2"),
        ({"checks": ["txt"]}, "no check named 'txt'"),
        ({"checks": []}, "empty"),
        ({"threshold": 95}, "from 0 to 1"),
        ({"text_tolerant": "no"}, "True or False"),
        ({"ignore": "x"}, "no option 'ignore'"),
    ],
)
def test_a_bad_option_is_a_clear_error(options, cause):
    pdf = drawn(writing("Total"))
    with pytest.raises(OptionError, match=cause):
        compare(pdf, pdf, **options)


def test_only_the_chosen_pages_are_compared():
    old, new = (drawn(text_page(1), text_page(2, total), text_page(3, total)) for total in ("1.00", "2.00"))
    assert compare(old, new, pages=1).matches
    assert compare(old, new, pages=[3, 1]).changed_pages == [3]


def test_a_region_on_page_minus_1_covers_only_the_last_page():
    old, new = (drawn(writing(stamp), writing(stamp)) for stamp in ("run 17", "run 2041"))
    assert compare(old, new, ignore_regions=Region(60, 60, 200, 40, page=-1)).changed_pages == [1]


def test_a_region_is_measured_on_the_page_as_displayed():
    old, new = (
        rewritten(drawn(writing(stamp)), lambda pdf: pdf.pages[0].rotate(90, relative=True))
        for stamp in ("17", "2041")
    )
    assert compare(old, new, ignore_regions=Region(750, 60, 30, 80)).matches
    assert not compare(old, new, ignore_regions=Region(60, 60, 200, 40)).matches


@pytest.mark.parametrize(
    ("lines", "pattern"),
    [
        (["Payment is due by 28 September", "2026 at the latest."], DATE),
        (["Payment is due by 28 Sep-", "tember 2026 at the latest."], DATE),
        (["Payment is due by 2026-09-", "28 at the latest."], r"\d{4}-\d\d-\d\d"),
    ],
)
def test_a_mask_matches_across_a_line_end(lines, pattern):
    assert rows(drawn(writing(*lines, step=13)), ignore_text=pattern) == [
        "Payment is due by <ignored> at the latest."
    ]


def test_a_greedy_mask_stops_at_the_end_of_its_block():
    assert rows(flowed(["Printed at noon", "Total 12.00"]), ignore_text="Printed.*") == [
        "<ignored>",
        "Total 12.00",
    ]


def test_text_that_spells_the_placeholder_is_not_masked():
    assert not compare(
        drawn(writing("On 1 May 2026")), drawn(writing("On <ignored>")), ignore_text=DATE
    ).matches


def test_a_mask_of_the_same_width_gives_its_neighbours_no_room():
    def line(day, x):
        return drawn(
            lambda canvas: (canvas.drawString(72, 700, f"{day} May 2026"), canvas.drawString(x, 700, "Paid"))
        )

    assert not compare(line(1, 300), line(2, 302), ignore_text=DATE).matches


def test_tolerance_ends_at_the_threshold():
    old, new = (flowed([f"{prose(0, 150)} {word} {prose(1, 150)}"]) for word in ("one", "seventeen"))
    tolerated = compare(old, new, text_tolerant=True)
    assert tolerated.matches
    assert 0.95 < tolerated.score < 1
    assert not compare(old, new, text_tolerant=True, threshold=0.99).matches


@pytest.mark.parametrize(
    ("document", "change", "name"),
    [
        ("weasyprint-invoice", "digit", "text"),
        ("weasyprint-invoice", "colour-equal-luma", "style"),
        ("weasyprint-invoice", "alignment", "layout"),
        ("weasyprint-invoice", "logo-missing", "graphics"),
        ("weasyprint-invoice", "link-url", "links"),
        ("weasyprint-invoice", "attachment", "attachments"),
        ("reportlab-form", "field-value", "fields"),
        ("reportlab-form", "bookmark-title", "bookmarks"),
    ],
)
def test_each_check_finds_its_own_change_and_no_other(document, change, name):
    old, new = (DATA / "pairs" / document / f"{side}.pdf" for side in ("before", change))
    assert {found.kind for found in compare(old, new, checks=name).changes} == {name}
    assert compare(old, new, checks=CHECKS - {name}).matches


@pytest.mark.parametrize(
    "options", [{"ignore_text": "absent"}, {"pages": 1}, {"checks": ["text", "metadata"]}]
)
def test_options_that_a_snapshot_was_not_made_with_are_named(options):
    pdf = drawn(writing("Total"))
    text = message_of(check(snapshot_of(pdf), pdf, **options))
    assert (
        f"options differ from those the snapshot was made with\n    {next(iter(options))}: (default) -> "
        in text
    )


def test_fewer_checks_need_no_new_approval():
    pdf = drawn(writing("Total"))
    assert check(snapshot_of(pdf), pdf, checks="text").matches


def test_a_password_is_never_stored_or_printed(project):
    locked = pikepdf.Encryption(user="hunter2", owner="hunter2")
    project.write("pytest.ini", "[pytest]\npdfcmp_password = hunter2\n")
    project.one_test()
    for name in ("a.pdf", "b.pdf"):
        project.write(name, rewritten((project.path / name).read_bytes(), encryption=locked))
    project.approve()
    project.change_a()
    output = project.run("--showlocals", "--full-trace").stdout.str()
    assert "1,284.50" in output
    assert "hunter2" not in output
    written = [file for file in project.path.rglob("*") if file.is_file() and file.name != "pytest.ini"]
    assert not [file for file in written if b"hunter2" in file.read_bytes()]
