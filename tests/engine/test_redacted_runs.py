"""Masked values stay out of all that a run writes, and masks can change between runs."""

import pytest
from documents import drawn, rewritten, together, writing
from helpers import DATA
from leaks import places_in_pdf, unpacked
from secret_codes import OTHER, TOKEN, from_reportlab

MASKED = r'"a.pdf", ignore_text=r"tok_\w{10}"'


def is_stored(project, value):
    return value in unpacked(project.snapshot.read_bytes()) or bool(
        places_in_pdf(project.approved_pdf.read_bytes(), value)
    )


@pytest.fixture
def masked(project):
    project.write("a.pdf", from_reportlab(TOKEN))
    project.one_test(MASKED)
    return project


def test_an_update_stores_no_token_and_leaves_the_files_alone_for_another(masked):
    masked.run("--snapshot-update").stdout.no_fnmatch_line("*masked*")
    stored = masked.stored()
    assert not is_stored(masked, TOKEN)
    masked.write("a.pdf", from_reportlab(OTHER))
    assert masked.run().ret == 0
    masked.approve()
    assert masked.stored() == stored


def test_accept_stores_what_an_update_would(masked):
    masked.run()
    assert masked.pdfcmp("accept").returncode == 0
    accepted = masked.approved_pdf.read_bytes(), masked.snapshot.read_bytes()
    assert masked.run().ret == 0
    masked.snapshot.unlink()
    masked.approve()
    assert (masked.approved_pdf.read_bytes(), masked.snapshot.read_bytes()) == accepted


def test_a_new_mask_passes_at_once_and_the_next_update_cuts_its_value_out(masked):
    masked.one_test()
    masked.approve()
    masked.one_test(MASKED)
    masked.write("a.pdf", from_reportlab(OTHER))
    masked.run().stdout.fnmatch_lines(["1 PDF snapshot is from before the masks changed*", "*1 passed*"])
    masked.approve()
    assert not is_stored(masked, TOKEN)
    assert not is_stored(masked, OTHER)
    masked.run().stdout.no_fnmatch_line("*masks changed*")


@pytest.mark.parametrize(
    ("before", "after", "text"),
    [
        ([r"\d{4}"], [r"\d+ [A-Z][a-z]+ \d{4}"], "Due 14 April 2028"),
        (["March"], ["March", r"\d+ March \d+"], "Due 3 March 2027"),
    ],
)
def test_a_mask_may_grow_over_a_value_that_is_gone(project, before, after, text):
    project.write("a.pdf", drawn(writing("Due 3 March 2027")))
    project.one_test(f'"a.pdf", ignore_text={before!r}')
    project.approve()
    project.write("a.pdf", drawn(writing(text)))
    project.one_test(f'"a.pdf", ignore_text={after!r}')
    assert project.run().ret == 0


def test_removing_a_mask_shows_its_value_as_a_change_that_can_be_accepted(masked):
    masked.approve()
    masked.one_test('"a.pdf", ignore_text="EURO"')
    masked.run().stdout.fnmatch_lines([f"*<ignored>*{TOKEN}*", "*1 failed*"])
    assert masked.pdfcmp("accept").returncode == 0
    assert masked.run().ret == 0


def test_a_whole_pdf_of_format_2_passes_is_counted_and_is_cut_by_an_update(project):
    folder = DATA / "format-2-masks"
    project.write(project.snapshot, (folder / "order.pdfsnap").read_bytes())
    project.write(project.approved_pdf, (folder / "order.pdf").read_bytes())
    project.write("a.pdf", (folder / "order.other-token.pdf").read_bytes())
    project.one_test(MASKED)
    assert is_stored(project, TOKEN)
    project.run().stdout.fnmatch_lines(["1 approved PDF still holds masked values*", "*1 passed*"])
    project.approve()
    assert not is_stored(project, TOKEN)
    assert not is_stored(project, OTHER)
    project.run().stdout.no_fnmatch_line("*still holds*")


def test_a_pdf_that_cannot_be_redacted_is_not_kept_and_each_run_says_why(masked):
    masked.approve()
    pdf = rewritten(
        drawn(writing(f"Code {TOKEN}")), lambda document: document.Root.__setitem__(f"/{TOKEN}", 1)
    )
    masked.write("a.pdf", pdf)
    reason = "    test_invoice.pdfsnap: a masked value would be left in *"
    masked.run("--snapshot-update").stdout.fnmatch_lines(["1 PDF not kept*", reason])
    assert not masked.approved_pdf.exists()
    masked.run().stdout.fnmatch_lines(["1 PDF not kept*", reason, "*1 passed*"])


def test_a_snapshot_without_its_record_of_the_redaction_is_damaged(masked):
    masked.approve()
    text = masked.snapshot.read_text()
    masked.snapshot.write_text(text[: text.index("== redaction ==")] + "== end ==\n")
    masked.run().stdout.fnmatch_lines(["*was merged or edited*"])


def test_no_masked_value_reaches_the_terminal_or_any_summary(masked, monkeypatch):
    def page(token, total, *faults):
        return drawn(together(writing(f"Reference {token}", f"Total {total} for {token}"), *faults))

    masked.write("a.pdf", page(TOKEN, "10.00"))
    masked.approve()
    off_the_page = writing(f"See {OTHER}", x=530, y=500)
    printed_over = together(writing(f"Code {OTHER}", y=400), writing("Payable within a month", x=110, y=400))
    masked.write("a.pdf", page(OTHER, "12.00", off_the_page, printed_over))
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(masked.path / "summary.md"))
    result = masked.run("-vv", "--junitxml=junit.xml")
    files = (masked.path / "summary.md", masked.path / "junit.xml", masked.report / "report.json")
    for text in (result.stdout.str(), *(file.read_text(encoding="utf-8") for file in files)):
        assert "12.00" in text
        pieces = (token[at : at + 4] for token in (TOKEN, OTHER) for at in range(1, len(token) - 3))
        assert [piece for piece in pieces if piece in text.replace(r"tok_\\w", "")] == []
