"""A value that slipped out of its mask varies from run to run, so approving it would not last."""

import pytest
from cases.parts import form, links
from documents import drawn, text_page, together, writing
from helpers import check, message_of, snapshot_of

from pytest_pdfcmp import compare

DATE, NUMBER = r"\d+ May 2026", r"INV-\d+"
BOTH = [DATE, NUMBER]


def letter(*lines):
    return drawn(writing("Dear customer,", *lines, "Yours faithfully", step=40))


@pytest.fixture(params=["approved PDF", "snapshot alone"])
def compared(request):
    def compared(old, new, patterns):
        if request.param == "approved PDF":
            return compare(old, new, ignore_text=patterns)
        return check(snapshot_of(old, ignore_text=patterns), new, ignore_text=patterns)

    return compared


def lost(comparison):
    return [(mask.patterns, mask.new, mask.is_varying) for mask in comparison.lost_masks]


@pytest.mark.parametrize("date", ["01.05.2026", "Friday"])
def test_only_the_pattern_that_lost_its_text_is_named(compared, date):
    comparison = compared(
        letter("Issued 1 May 2026", "No. INV-7"), letter(f"Issued {date}", "No. INV-8"), BOTH
    )
    assert lost(comparison) == [((DATE,), date, True)]
    assert f"ignore_text '{DATE}' matches nothing now" in message_of(comparison)
    assert NUMBER not in message_of(comparison)


def test_masked_text_that_was_only_removed_is_said_and_may_be_approved(compared):
    comparison = compared(letter("Issued 1 May 2026 in Leeds"), letter("Issued in Leeds"), [DATE])
    assert lost(comparison) == [((DATE,), "", False)]
    assert "matches nothing now" in message_of(comparison)


def test_one_of_many_masked_rows_may_go_without_a_word(compared):
    old, new = letter("Paid 1 May 2026", "Refunded 2 May 2026"), letter("Paid 3 May 2026")
    assert lost(compared(old, new, [DATE])) == []


@pytest.mark.parametrize(("due", "is_varying"), [("in 2026", True), ("in 120 days", False)])
def test_a_pattern_that_still_matches_elsewhere_bars_only_what_looks_like_a_date_or_id(
    compared, due, is_varying
):
    old, new = (letter("Issued 1 May 2026", f"Due {text}") for text in ("9 May 2026", due))
    comparison = compared(old, new, [DATE])
    assert lost(comparison) == [((DATE,), due, is_varying)]
    assert "matches nothing" not in message_of(comparison)


def test_a_match_on_a_page_that_passed_counts(compared):
    old, new = (
        drawn(together(text_page(0), writing(f"Due {due}", y=60)), writing("Issued 1 May 2026"))
        for due in ("9 May 2026", "on receipt")
    )
    assert lost(compared(old, new, [DATE])) == [((DATE,), "on receipt", False)]


def test_an_edit_beside_a_mask_loses_none(compared):
    assert lost(compared(letter("Issued 1 May 2026"), letter("Printed on 2 May 2026"), BOTH)) == []


def test_a_pattern_that_never_matched_is_not_named():
    comparison = compare(letter("Issued 1 May 2026"), letter("Issued 01.05.2026"), ignore_text=BOTH)
    assert lost(comparison) == [((DATE,), "01.05.2026", True)]


def test_a_snapshot_alone_cannot_tell_which_idle_pattern_it_was():
    snapshot = snapshot_of(letter("Issued 1 May 2026"), ignore_text=BOTH)
    comparison = check(snapshot, letter("Issued 01.05.2026"), ignore_text=BOTH)
    assert f"'{DATE}' and '{NUMBER}' match nothing now" in message_of(comparison)


def test_a_pattern_that_was_given_up_is_not_lost():
    snapshot = snapshot_of(letter("Issued 1 May 2026"), ignore_text=BOTH)
    assert lost(check(snapshot, letter("Issued 1 May 2026"), ignore_text=NUMBER)) == []


def bookmarked(title):
    return drawn(together(writing("Invoice"), lambda c: (c.bookmarkPage("a"), c.addOutlineEntry(title, "a"))))


@pytest.mark.parametrize(
    "make",
    [
        lambda text: form("textfield", value=text),
        lambda text: links([f"https://pay.example/{text}"]),
        bookmarked,
    ],
)
def test_a_field_link_or_bookmark_can_lose_its_mask(compared, make):
    (mask,) = compared(make("INV-7"), make("R7"), [NUMBER]).lost_masks
    assert (mask.patterns, mask.is_varying) == ((NUMBER,), True)


def test_nothing_offers_to_approve_the_varying_value(project, monkeypatch):
    project.one_test(f'"a.pdf", ignore_text=r"{DATE}"')
    project.write("a.pdf", letter("Issued 1 May 2026"))
    approved = project.approve()
    project.write("a.pdf", letter("Issued 01.05.2026"))
    summary = project.write("summary.md", "")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary))
    output = project.run().stdout.str()
    for text in (output, summary.read_text(encoding="utf-8"), project.html()):
        assert "matches nothing now" in text
        assert "pdfcmp accept" not in text
        assert "--snapshot-update" not in text
    assert 'class="choose-' not in project.html()
    assert "cannot be accepted" in project.html().partition('class="failure"')[0]
    accepted, reviewed = project.pdfcmp("accept"), project.pdfcmp("review")
    assert (accepted.returncode, project.snapshots()) == (2, approved)
    assert "matches nothing now" in accepted.stderr
    assert "matches nothing now" in reviewed.stdout
    assert "--cause" not in reviewed.stderr
    project.run("--snapshot-update").stdout.fnmatch_lines(["*test_invoice was approved, though *01.05.2026*"])
