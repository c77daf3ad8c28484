"""A mask hides a value, and nothing beside it."""

import re

import pytest
from cases.parts import form
from documents import drawn, flowed, scan, showing, together, writing
from helpers import DATA, message, rows
from producers import signed, typeset

from pytest_pdfcmp import compare
from pytest_pdfcmp._snapshot.patterns import find_matches

DATE = r"\d+ [A-Z][a-z]+ 2026"


def test_each_match_is_its_own_placeholder():
    old, new = (drawn(writing(line)) for line in ("Codes V-101 V-102 V-103", "Codes V-771"))
    assert rows(old, ignore_text=r"V-\d+") == ["Codes <ignored> <ignored> <ignored>"]
    assert not compare(old, new, ignore_text=r"V-\d+").matches


def test_a_dot_stops_at_the_end_of_a_line():
    old, new = (
        flowed([f"This statement was printed on 1 May at the office<br/>amount due {total}"], margin=170)
        for total in ("10.00", "99.00")
    )
    assert "99.00" in message(old, new, ignore_text="printed .*")


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        ("on .*", ["on 1"]),
        (r"\d May", ["1\nMay"]),
        (r"\d\sMay", ["1\nMay"]),
        (r"on[ \d]+", ["on 1\n"]),
        (r"on [^ ]+", ["on 1"]),
        (r"(?s)on .*", ["on 1\nMay at six"]),
    ],
)
def test_a_space_crosses_a_line_end_and_a_dot_does_not(pattern, found):
    lines = ["due on 1\n", "May at six"]
    assert ["".join(lines)[a:b] for a, b in find_matches(re.compile(pattern), lines)] == found


def test_a_masked_value_does_not_hide_a_fields_flags():
    old, new = (form("textfield", value="REF-1", fieldFlags=flags) for flags in ("", "readOnly"))
    assert "read-only: no -> yes" in message(old, new, ignore_text="REF-.*")


def test_a_format_1_snapshot_with_merged_masks_fails_once_and_says_why(project):
    project.one_test(r'"a.pdf", ignore_text=r"V-\d+"')
    project.write("a.pdf", (DATA / "format-1-masks/vouchers.pdf").read_bytes())
    project.write(project.snapshot, (DATA / "format-1-masks/vouchers.pdfsnap").read_bytes())
    project.run().stdout.fnmatch_lines(["E *in format 1, where neighbouring ignore_text matches made one*"])
    project.approve()
    assert project.run().ret == 0


@pytest.mark.parametrize(
    ("value", "says"),
    [
        (writing("28 September 2026", x=503), "masked text runs off the page"),
        (
            lambda canvas: (canvas.setFillAlpha(0), writing("2 May 2026", x=503)(canvas)),
            "colour #000000, opacity 100% -> 0%",
        ),
    ],
)
def test_a_masked_value_must_still_be_seen(value, says):
    old, new = (drawn(together(writing("Due"), date)) for date in (writing("1 May 2026", x=503), value))
    assert says in message(old, new, ignore_text=r"\d+ [A-Z][a-z]*( 2026)?")


def test_a_failure_that_a_mask_causes_offers_no_approval(project):
    def dated(date):
        return drawn(together(writing(date), writing("1,250.00", x=150)))

    project.one_test(f'"a.pdf", ignore_text=r"{DATE}"')
    project.write("a.pdf", dated("1 May 2026"))
    project.approve()
    project.write("a.pdf", dated("28 September 2026"))
    output = project.run().stdout.str()
    assert "masked text overlaps" in output
    assert "To accept" not in output


def test_the_text_of_a_signature_stamp_is_read_and_can_be_masked():
    old, new = (signed(drawn(writing("Contract")), stamp=f"Signed {day} May 2026") for day in (1, 28))
    assert "Signed 1 May 2026 -> Signed 28 May 2026" in message(old, new)
    assert compare(old, new, ignore_text=DATE).matches


def test_a_comma_that_a_mask_pushes_over_uneven_paper_is_no_change():
    paper = showing(scan(3), quality=70)
    old, new = (
        drawn(together(paper, writing(f"Printed {day} 2026, page 4", y=40)))
        for day in ("1 May", "28 September")
    )
    assert compare(old, new, ignore_text=DATE).matches


def test_a_panel_may_grow_when_its_masked_date_wraps():
    old, new = (
        typeset(f"#block(width: 150pt, fill: aqua, inset: 4pt)[This was printed on {day} 2026]")
        for day in ("1 May", "28 September")
    )
    assert compare(old, new, ignore_text=DATE).matches
