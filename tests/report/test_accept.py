import json
import shutil

import pytest
from documents import drawn, writing

from pytest_pdfcmp._report import folder
from pytest_pdfcmp.cli import main


@pytest.fixture
def reported(project):
    """A run in which test_invoice differed and test_invoice_copy had no snapshot."""
    project.one_test()
    project.approve()
    project.change_a()
    project.tests("""
        def test_invoice(assert_pdf_matches):
            assert_pdf_matches("a.pdf")

        def test_invoice_copy(assert_pdf_matches):
            assert_pdf_matches("a.pdf")
    """)
    project.run().assert_outcomes(failed=2)
    return project


def test_accepting_a_downloaded_report_makes_the_tests_pass(reported):
    reported.report.rename(reported.path / "artifact")
    reported.snapshot.write_bytes(reported.snapshot.read_bytes().replace(b"\n", b"\r\n"))
    done = reported.pdfcmp("accept", "artifact")
    assert done.returncode == 0
    assert sorted(done.stdout.splitlines()) == [
        "wrote __snapshots__/test_pdf/test_invoice.pdfsnap",
        "wrote __snapshots__/test_pdf/test_invoice_copy.pdfsnap",
    ]
    assert reported.pdfcmp("accept", "artifact").stdout.count("already in place") == 2
    assert reported.run().ret == 0


def test_only_the_chosen_snapshot_is_written(reported):
    assert reported.pdfcmp("accept", "--only", "test_invoice").returncode == 0
    assert [b"1,284.50" in data for data in reported.snapshots().values()] == [True]
    assert (
        "No failure in the report matches 'receipt'" in reported.pdfcmp("accept", "--only", "receipt").stderr
    )


def test_a_snapshot_that_changed_since_the_run_is_refused(reported):
    reported.snapshot.write_text("a colleague's newer snapshot")
    done = reported.pdfcmp("accept")
    assert done.returncode == 2
    assert "test_invoice.pdfsnap: it has changed since the run" in done.stderr
    assert reported.snapshot.read_text() == "a colleague's newer snapshot"


def test_nothing_is_written_outside_a_snapshot_folder_of_the_project(reported, tmp_path):
    manifest = json.loads((reported.report / "report.json").read_text())
    honest = next(failure for failure in manifest["failures"] if failure["snapshot_digest"] is None)
    forgeries = [
        {"snapshot": "../__snapshots__/test_pdf/x.pdfsnap"},
        {"snapshot": (tmp_path / "__snapshots__/test_pdf/x.pdfsnap").as_posix()},
        {"snapshot": "__snapshots__\\..\\..\\test_pdf/x.pdfsnap"},
        {"snapshot": "__snapshots__/test_pdf/conftest.py"},
        {"snapshot": "src/test_pdf/x.pdfsnap"},
        {"module": "test_absent.py", "snapshot": "__snapshots__/test_absent/x.pdfsnap"},
        {"new_snapshot": "../__snapshots__/test_pdf/test_invoice.pdfsnap"},
        {"new_snapshot": honest["pdf"]},
    ]
    manifest["failures"] = [honest | forgery for forgery in forgeries]
    (reported.report / "report.json").write_text(json.dumps(manifest))
    done = reported.pdfcmp("accept")
    assert (done.returncode, done.stdout, done.stderr.count("refused")) == (2, "", len(forgeries))
    assert list(reported.snapshots()) == ["test_invoice.pdfsnap"]


def test_a_folder_without_a_report_is_trouble(project):
    done = project.pdfcmp("accept")
    assert (done.returncode, done.stderr) == (
        2,
        "pdfcmp: pdfcmp-report holds no report: it has no readable report.json.\n",
    )


@pytest.mark.parametrize("keeps_pdf", ["true", "false"])
@pytest.mark.parametrize("keys", [["pdf"], ["pdf", "new_snapshot"]])
def test_files_that_were_swapped_in_the_report_are_refused_and_then_repaired(project, keeps_pdf, keys):
    project.write("pytest.ini", f"[pytest]\npdfcmp_keep_pdf = {keeps_pdf}\n")
    project.tests("""
        @pytest.mark.parametrize("name", "ab")
        def test_pdf(assert_pdf_matches, name):
            assert_pdf_matches(f"{name}.pdf")
    """)
    project.run()
    shown, other = project.failures()
    for key in keys:
        shutil.copy(project.report / other[key], project.report / shown[key])
    done = project.pdfcmp("accept", "--only", shown["id"])
    assert (done.returncode, project.stored()) == (2, {})
    assert "is not the one that the report shows" in done.stderr
    project.run()
    assert project.pdfcmp("accept").returncode == 0


def test_accept_waits_for_a_run_that_is_writing_the_report(reported, monkeypatch, capsys):
    monkeypatch.setattr(folder, "MAX_WAIT", 0)
    with folder.locked(reported.report):
        assert main(["accept"]) == 2
    assert "Another run is still using" in capsys.readouterr().err
    assert list(reported.snapshots()) == ["test_invoice.pdfsnap"]


def test_a_snapshot_dirname_may_be_spelt_as_on_windows(project):
    project.one_test()
    project.run("--snapshot-dirname=golden/pdf")
    assert project.pdfcmp("accept", r"--snapshot-dirname=golden\other").returncode == 2
    assert project.pdfcmp("accept", r"--snapshot-dirname=.\golden\pdf").returncode == 0
    assert project.run("--snapshot-dirname=golden/pdf").ret == 0


@pytest.mark.parametrize("is_new", [False, True])
def test_an_id_from_an_open_report_accepts_no_pdf_of_a_later_run(project, is_new):
    project.one_test()
    if not is_new:
        project.approve()
    approved = project.stored()
    project.change_a()
    project.run()
    (shown,) = project.failures()
    project.write("a.pdf", drawn(writing("Invoice total 9,999.99 EUR")))
    project.run()
    for choice in (["--only", shown["id"]], ["--cause", shown["causes"][0]["id"]], ["--except", shown["id"]]):
        done = project.pdfcmp("accept", *choice)
        assert (done.returncode, project.stored()) == (2, approved)
        assert "reload the report" in done.stderr
    assert not (project.report / shown["pdf"]).exists()

    project.change_a()
    project.run()
    assert project.pdfcmp("accept", "--only", shown["id"]).returncode == 0
    assert project.run().ret == 0


def test_an_id_accepts_no_page_that_was_left_out_when_it_was_shown(project):
    project.write("a.pdf", drawn(writing("Invoice"), writing("Total 9,999.99 EUR")))
    project.one_test('"a.pdf", pages=[1]')
    project.run()
    (shown,) = project.failures()
    project.one_test()
    project.run()
    assert (project.pdfcmp("accept", "--only", shown["id"]).returncode, project.stored()) == (2, {})


@pytest.mark.parametrize("choice", ["", " "])
def test_a_blank_choice_as_from_an_unset_variable_accepts_nothing(reported, choice):
    before = reported.snapshots()
    done = reported.pdfcmp("accept", "--only", choice)
    assert (done.returncode, reported.snapshots()) == (2, before)
    assert "--only is empty" in done.stderr
