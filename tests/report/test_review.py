"""Review by cause, and no approval of what was not shown."""

import json
import os
import subprocess
import sys

import pytest
from cases.parts import box
from documents import drawn, prose, text_page, together, writing

from pytest_pdfcmp.cli import main

MONTHS = """
    def test_months(assert_pdf_matches):
        for month in ("march", "april"):
            assert_pdf_matches(f"{month}.pdf", name=month)
"""


def causes(project):
    return json.loads((project.report / "report.json").read_text())["causes"]


def failed(project):
    project.run()
    return [failure["test"][-4:] for failure in project.failures()]


def test_a_footer_in_40_tests_takes_one_command_and_leaves_the_odd_one(project):
    result = project.change_footers(40, odd=24)
    total, footer = causes(project)
    assert (len(total["failures"]), len(footer["failures"])) == (1, 40)
    for text in (result.stdout.str().partition("by cause")[2], project.html()):
        assert text.index("1,284.50") < text.index("0199")
    done = project.pdfcmp("accept", "--cause", footer["id"])
    assert (done.returncode, done.stdout.count("wrote ")) == (0, 39)
    assert failed(project) == ["[24]"]


def test_except_leaves_out_a_test_or_a_cause(project):
    project.change_footers(3, odd=1)
    assert project.pdfcmp("accept", "--except", "1,284.50", "--except", "[02]").stdout.count("wrote ") == 1
    assert sorted(failed(project)) == ["[01]", "[02]"]


def test_an_update_prints_the_causes_that_it_approved(project):
    project.change_footers(3, odd=1)
    project.run("--snapshot-update").stdout.fnmatch_lines(
        ["1 test: *[[]01[]]", "*1,284.50*", "3 tests: *", "*0199*"]
    )


def test_review_without_a_terminal_says_what_to_run(project):
    project.change_footers(2, odd=1)
    done = project.pdfcmp("review")
    assert done.returncode == 2
    assert "pdfcmp accept pdfcmp-report --cause ID" in done.stderr
    assert all(cause["id"] in done.stdout for cause in causes(project))


@pytest.mark.skipif(os.name == "nt", reason="Windows has no pseudo-terminals")
@pytest.mark.parametrize(("keys", "ending"), [("r a", "2 snapshots accepted, 1 rejected"), ("s a", "1 left")])
def test_review_accepts_a_test_only_with_all_of_its_causes(project, keys, ending):
    project.change_footers(3, odd=1)
    keyboard, terminal = os.openpty()
    os.write(keyboard, "".join(f"{key}\n" for key in keys.split()).encode())
    command = [sys.executable, "-m", "pytest_pdfcmp", "review"]
    done = subprocess.run(command, stdin=terminal, capture_output=True, text=True, check=True, timeout=60)
    assert ending in done.stdout
    assert failed(project) == ["[01]"]


def test_review_does_not_ask_about_a_cause_whose_tests_are_all_rejected(project, monkeypatch, capsys):
    project.one_test()
    project.write("a.pdf", drawn(text_page(0, footer="Tel 555 0100")))
    project.approve()
    project.write("a.pdf", drawn(text_page(0, "9.00", "Tel 555 0199")))
    project.run()
    assert len(causes(project)) == 2
    asked = []
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr("builtins.input", lambda prompt: asked.append(prompt) or "r")
    assert (main(["review"]), len(asked)) == (0, 1)
    assert "0 snapshots accepted, 1 rejected, 0 left" in capsys.readouterr().out


@pytest.fixture
def months(project):
    project.tests(MONTHS)
    for total in ("10", "99"):
        for month in ("march", "april"):
            project.write(f"{month}.pdf", drawn(writing(f"Total for {month}: {total}")))
        if total == "10":
            project.approve()
    return project


def test_a_test_that_stopped_early_says_so_and_offers_no_blind_update(months):
    output = months.run().stdout.str()
    assert "stopped with 1 snapshot unchecked (test_months@april.pdfsnap)" in output
    assert "--snapshot-update" not in output
    assert "stopped early" in months.html()
    months.pdfcmp("accept")
    months.run().stdout.fnmatch_lines(["E *Total for april: *99*"])


def test_keep_going_shows_every_mismatch_of_a_test(months):
    result = months.run("--pdfcmp-keep-going")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*Total for march: *99*", "*Total for april: *99*", "*1 failed*"])
    assert len(months.failures()) == 2


def test_a_renamed_test_is_compared_with_its_old_snapshot(project):
    project.write("a.pdf", drawn(together(text_page(0), box(y=40))))
    project.one_test()
    project.approve()
    project.write("a.pdf", drawn(text_page(0)))
    project.tests('def test_bill(assert_pdf_matches):\n    assert_pdf_matches("a.pdf")')
    project.run().stdout.fnmatch_lines(
        ["E *differs from the unused test_invoice.pdfsnap*", "E *fill removed"]
    )
    project.run("--snapshot-update").stdout.fnmatch_lines(["*fill removed*"])


def test_what_the_terminal_cuts_is_whole_in_the_report_and_under_vv(project):
    def terms(seed, penalty):
        lines = [prose(f"{seed} {n}", 9) for n in range(38)]
        return drawn(writing(*lines[:30], f"Penalty {penalty} EUR", *lines[30:]))

    project.one_test()
    project.write("a.pdf", terms(0, "50.00"))
    project.approve()
    project.write("a.pdf", terms(1, "7,500.00"))
    short = project.run().stdout.str()
    assert "-vv shows them" in short
    assert "7,500.00" in short or "number" in short
    assert "7,500.00" in project.html()
    assert "7,500.00" in project.run("-vv").stdout.str()


def test_a_first_approval_shows_the_problems(project):
    project.write("a.pdf", drawn(together(writing("Description"), writing("Amount due", x=80))))
    project.one_test()
    project.run().stdout.fnmatch_lines(['E *"Description" and "Amount" overlap*'])
    assert "Problems to look at before approving" in project.html()
    project.run("--snapshot-update").stdout.fnmatch_lines(["Approved with these problems:"])
    assert project.run().ret == 0


@pytest.mark.parametrize("keeps_pdf", ["true", "false"])
def test_review_refuses_what_a_run_replaced_while_it_waited(project, monkeypatch, capsys, keeps_pdf):
    def answer_after_another_run(prompt):
        project.write("a.pdf", drawn(writing("Invoice total 9,999.99 EUR")))
        project.run()
        return "a"

    project.write("pytest.ini", f"[pytest]\npdfcmp_keep_pdf = {keeps_pdf}\n")
    project.one_test()
    project.run()
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr("builtins.input", answer_after_another_run)
    assert (main(["review"]), project.stored()) == (2, {})
    output = capsys.readouterr()
    assert "a later run has replaced what was shown" in output.err
    assert "0 snapshots accepted, 0 rejected, 1 left" in output.out


def test_a_causes_id_outlasts_accepting_one_test_but_takes_in_no_later_pdf(project):
    project.change_footers(3, odd=None)
    (shown,) = causes(project)
    project.approve("test_pdf.py::test_pdf[00]")
    assert project.pdfcmp("accept", "--cause", shown["id"], "--only", "[01]").returncode == 0
    project.write("02.pdf", drawn(text_page(2, footer="Tel 555 0199")) + b"\n")
    output = project.run().stdout.str()
    assert project.pdfcmp("accept", "--cause", shown["id"]).returncode == 2
    (current,) = causes(project)
    assert f"{current['id']}  1 test" in output
