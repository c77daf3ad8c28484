"""New problems are causes, and forbidden ones fail whatever was approved."""

import pytest
from documents import drawn, together, writing
from helpers import causes, check, snapshot_of

from pytest_pdfcmp import OptionError, compare


def letter(total="10.00", x=72, *more):
    return drawn(together(writing(f"Total {total}"), writing("Remittance", x=x, y=400), *more))


SOUND, OFF_PAGE = letter(), letter(x=545)
PROBLEM = ("problem", "added")


def test_a_new_problem_is_a_cause_of_its_check_and_stands_first(project):
    assert [(c.kind, c.name) for c in compare(SOUND, OFF_PAGE).changes if c.subject == "problem"] == [
        ("graphics", "off-page")
    ]
    assert PROBLEM not in causes(compare(SOUND, OFF_PAGE, checks="layout"))
    project.one_test()
    project.write("a.pdf", SOUND)
    project.approve()
    project.write("a.pdf", letter("12.00", 545))
    project.run().stdout.fnmatch_lines(
        [
            "*PDF changes by cause*",
            "*1 test*",
            '    EXCEPTION: new problem (off-page)  "Remittance" runs off the page',
        ]
    )


def test_a_problem_that_was_approved_is_no_cause_though_its_words_changed():
    def page(total):
        return drawn(writing(total, x=570))

    for comparison in (
        compare(page("1,204.50"), page("1,284.50")),
        check(snapshot_of(page("1,204.50")), page("1,284.50")),
    ):
        assert (causes(comparison), comparison.problems) == ([("words", "content")], ())


def test_a_forbidden_problem_is_never_approved(project):
    project.write("pytest.ini", "[pytest]\npdfcmp_forbid = overlap, off-page\n")
    project.one_test()
    project.write("a.pdf", OFF_PAGE)
    project.run("--snapshot-update").stdout.fnmatch_lines(
        [
            "E *page 1  forbidden problem (off-page)",
            "E *No update approves a problem that `forbid` names*",
            "*1 failed*",
        ]
    )
    done = project.pdfcmp("accept")
    assert (done.returncode, project.snapshots()) == (2, {})
    assert "it has a problem that `forbid` names" in done.stderr
    assert "cannot be accepted" in project.pdfcmp("review").stdout


@pytest.mark.parametrize("setting", ["", "pdfcmp_keep_pdf = false"])
def test_it_fails_a_pdf_that_matches_its_snapshot(project, setting):
    project.write("pytest.ini", f"[pytest]\n{setting}\n")
    project.write("a.pdf", OFF_PAGE)
    project.one_test('"a.pdf", checks="text", forbid="overlap"')
    stored = project.approve()
    assert project.run().ret == 0
    project.one_test('"a.pdf", checks="text", forbid="all"')
    project.run("--snapshot-update").stdout.fnmatch_lines(["E *PDF has a forbidden problem on page 1 of 1*"])
    assert project.snapshots() == stored


def test_compare_forbids_too_and_tells_a_problem_once():
    assert causes(compare(OFF_PAGE, OFF_PAGE, forbid="off-page")) == [("problem", "forbidden")]
    assert PROBLEM not in causes(compare(SOUND, OFF_PAGE, forbid="off-page"))


def test_an_unknown_kind_is_refused_with_the_known_ones():
    with pytest.raises(
        OptionError, match=r"no kind named 'blank'; choose from overlap, .*blank-page, .*or all"
    ):
        compare(SOUND, SOUND, forbid=["blank"])
