import json

import pytest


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
