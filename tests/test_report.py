import json
import shlex
import shutil

import pytest
from documents import drawn, text_page, writing


@pytest.fixture
def failing(project):
    project.one_test()
    project.approve()
    project.change_a()
    return project


def html(project):
    return (project.report / "index.html").read_text(encoding="utf-8")


def failures(project):
    return json.loads((project.report / "report.json").read_text())["failures"]


def test_the_report_has_the_documented_shape(failing):
    failing.run().stdout.fnmatch_lines(["PDF report: *index.html"])
    (failure,) = failures(failing)
    assert failure["test"] == "test_pdf.py::test_invoice"
    assert failure["snapshot"] == "__snapshots__/test_pdf/test_invoice.pdfsnap"
    assert failure["changed_pages"] == [1]
    assert [(change["old"], change["new"]) for change in failure["changes"]] == [("1,204.50", "1,284.50")]
    assert (failing.report / failure["pdf"]).read_bytes() == (failing.path / "b.pdf").read_bytes()
    assert b"1,284.50" in (failing.report / failure["new_snapshot"]).read_bytes()


def test_one_report_covers_all_xdist_workers_worst_first(project):
    project.tests("""
        @pytest.mark.parametrize("pdf", "abcd")
        def test_pdf(assert_pdf_matches, pdf):
            assert_pdf_matches(pdf + ".pdf")
    """)
    for name in "abcd":
        project.write(f"{name}.pdf", drawn(text_page(0)))
    project.approve("-n2")
    project.write("a.pdf", drawn(text_page(0, "9.99")))
    project.write("d.pdf", drawn(text_page(1)))
    project.run("-n2").assert_outcomes(passed=2, failed=2)
    assert [failure["test"][-3:] for failure in failures(project)] == ["[d]", "[a]"]


def test_the_approved_pdf_is_shown_only_while_it_matches_the_snapshot(failing):
    failing.run()
    assert "sketch from the snapshot" not in html(failing)
    (cached,) = failing.path.glob(".pytest_cache/**/*.pdf")
    cached.write_bytes(drawn(writing("Stale")))
    failing.run().assert_outcomes(failed=1)
    assert "sketch from the snapshot" in html(failing)


def test_a_committed_folder_of_approved_pdfs_changes_only_with_the_snapshots(project):
    project.write("pytest.ini", "[pytest]\npdfcmp_approved_dir = approved\n")
    project.one_test()
    project.approve()
    (kept,) = (project.path / "approved").iterdir()
    before = kept.read_bytes()
    project.write("a.pdf", before + b"\n")
    project.approve()
    assert kept.read_bytes() == before
    project.change_a()
    project.run("-p", "no:cacheprovider")
    assert "sketch from the snapshot" not in html(project)
    project.approve()
    assert kept.read_bytes() != before


def test_a_green_run_leaves_no_report(failing):
    failing.run()
    assert failing.report.exists()
    failing.approve()
    assert not failing.report.exists()


def test_a_mismatch_that_the_test_expects_is_not_reported(failing):
    failing.tests("""
        def test_invoice(assert_pdf_matches):
            with pytest.raises(AssertionError):
                assert_pdf_matches("b.pdf")
            assert False
    """)
    failing.run().assert_outcomes(failed=1)
    assert not failing.report.exists()


def test_other_files_in_the_report_folder_are_left_alone(failing):
    theirs = {"out/notes.txt": "mine", "out/.gitignore": "*.log", "out/pdfcmp-files/keep.pdf": "mine"}
    for name, content in theirs.items():
        failing.write(name, content)
    failing.run("--pdfcmp-report=out")
    assert (failing.path / "out/index.html").exists()
    failing.approve("--pdfcmp-report=out")
    left = {
        file.relative_to(failing.path).as_posix(): file.read_text()
        for file in failing.path.glob("out/**/*")
        if file.is_file()
    }
    assert left == theirs


@pytest.mark.parametrize("obstacle", ["out", "out/index.html", "out/report.json"])
def test_a_report_that_cannot_be_written_changes_no_outcome_and_no_file(failing, obstacle):
    failing.write(obstacle, "mine")
    result = failing.run("--pdfcmp-report=out")
    assert result.ret == 1
    result.stdout.fnmatch_lines(["The PDF report in * could not be written: *"])
    failing.approve("--pdfcmp-report=out")
    assert (failing.path / obstacle).read_text() == "mine"


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
def test_the_report_keeps_itself_out_of_git(failing):
    failing.git("init")
    failing.run()
    assert failing.report.exists()
    assert "pdfcmp-report" not in failing.git("status", "--porcelain")


def test_text_from_a_pdf_or_a_test_id_stays_text(project, monkeypatch):
    project.tests("""
        @pytest.mark.parametrize("key", ["<img src=x> $(date) `x`"])
        def test_invoice(assert_pdf_matches, key):
            assert_pdf_matches("a.pdf")
    """)
    project.write("a.pdf", drawn(writing("</text><script>old()</script>")))
    project.approve()
    project.write("a.pdf", drawn(writing("```` </svg><script>new()</script>")))
    summary = project.write("summary.md", "earlier step\n")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary))
    project.run("-p", "no:cacheprovider")
    assert html(project).count("<script>") == 1
    assert "<img" not in html(project)
    assert summary.read_text().startswith("earlier step\n\n## 1 PDF assertion failed\n\n### `` test_pdf.py")
    assert summary.read_text().count("\n`````") == 2
    command = failures(project)[0]["message"].rpartition("To accept: ")[2]
    assert shlex.split(command) == ["pytest", "--snapshot-update", failures(project)[0]["test"]]


def test_a_long_failure_pictures_only_its_worst_pages(project):
    project.one_test()
    project.write("a.pdf", drawn(*(writing(f"Sheet {n} of many, total 1") for n in range(70))))
    project.approve()
    project.write("a.pdf", drawn(*(writing(f"Sheet {n} of many, total {n}.5") for n in range(70))))
    project.run()
    assert (html(project).count('class="page"'), html(project).count('class="viewer pair"')) == (70, 50)
