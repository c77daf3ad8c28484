import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest
from documents import drawn, text_page, writing


@pytest.fixture
def failing(project):
    project.one_test()
    project.approve()
    project.change_a()
    return project


def test_the_report_has_the_documented_shape(failing):
    failing.run().stdout.fnmatch_lines(["PDF report: *index.html"])
    (failure,) = failing.failures()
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
    assert [failure["test"][-3:] for failure in project.failures()] == ["[d]", "[a]"]


def test_the_approved_pdf_is_shown_only_while_it_matches_the_snapshot(failing):
    failing.run()
    assert "sketch from the snapshot" not in failing.html()
    failing.approved_pdf.write_bytes(drawn(writing("Stale")))
    failing.run().assert_outcomes(failed=1)
    assert "sketch from the snapshot" in failing.html()


def test_a_committed_folder_of_approved_pdfs_changes_only_with_the_snapshots(project):
    project.write("pytest.ini", "[pytest]\npdfcmp_approved_dir = approved\n")
    project.one_test()
    project.approve()
    (kept,) = project.path.glob("approved/*.pdf")
    before = kept.read_bytes()
    project.write("a.pdf", before + b"\n")
    project.approve()
    assert kept.read_bytes() == before
    project.change_a()
    project.run("-p", "no:cacheprovider")
    assert "sketch from the snapshot" not in project.html()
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
    assert project.html().count("<script>") == 1
    assert "<img" not in project.html()
    assert summary.read_text().startswith("earlier step\n\n## 1 PDF assertion failed\n")
    outside_code = re.sub(r"(?s)(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)", "", summary.read_text())
    assert not re.search("script|<img|date", outside_code)
    command = project.failures()[0]["message"].rpartition("To accept: ")[2]
    assert shlex.split(command) == ["pytest", "--snapshot-update", project.failures()[0]["test"]]


def test_every_page_of_a_long_failure_is_pictured(project):
    project.one_test()
    project.write("a.pdf", drawn(*(writing(f"Sheet {n} of many, total 1") for n in range(60))))
    project.approve()
    project.write("a.pdf", drawn(*(writing(f"Sheet {n} of many, total {n}.5") for n in range(60))))
    project.run()
    assert project.html().count('class="viewer pair"') == 60


def test_running_one_test_again_replaces_only_its_part_of_the_report(project):
    project.tests("""
        @pytest.mark.parametrize("key", "xy")
        def test_pdf(assert_pdf_matches, key):
            assert_pdf_matches("a.pdf")
    """)
    project.run()
    project.approve("test_pdf.py::test_pdf[x]")
    assert [failure["test"] for failure in project.failures()] == ["test_pdf.py::test_pdf[y]"]
    assert project.pdfcmp("accept").returncode == 0
    assert project.run().ret == 0


def test_two_runs_at_once_both_get_into_the_report(project):
    for name, other in ("xy", "yx"):
        source = f"""
            import time

            def test_pdf(assert_pdf_matches):
                open("{name}", "w").close()
                while not os.path.exists("{other}"):
                    time.sleep(0.02)
                assert_pdf_matches("a.pdf")
        """
        project.tests(source, f"test_{name}.py")
    command = [sys.executable, "-m", "pytest", "-p", "syrupy", "-p", "pdfcmp"]
    runs = [subprocess.Popen([*command, f"test_{name}.py"], stdout=subprocess.DEVNULL) for name in "xy"]
    assert [run.wait(120) for run in runs] == [1, 1]
    assert sorted(failure["module"] for failure in project.failures()) == ["test_x.py", "test_y.py"]
    assert project.pdfcmp("accept").stdout.count("wrote") == 2


def test_a_mismatch_that_pytest_check_caught_is_reported(failing):
    failing.tests("""
        def test_invoice(assert_pdf_matches, check):
            with check:
                assert_pdf_matches("a.pdf")
    """)
    failing.run(plugins=["check"]).assert_outcomes(failed=1)
    assert [failure["changed_pages"] for failure in failing.failures()] == [[1]]


def test_a_mismatch_that_pytest_retry_tried_again_is_reported(failing):
    assert failing.run("--retries=1").ret == 1
    assert [failure["changed_pages"] for failure in failing.failures()] == [[1]]


def test_the_printed_commands_keep_the_snapshot_folders_name(project):
    project.one_test()
    project.run("--snapshot-dirname=golden")
    printed = project.failures()[0]["message"].rpartition("To approve this PDF: ")[2]
    assert "--snapshot-dirname=golden" in project.html()
    assert project.run(*shlex.split(printed)[1:]).ret == 0
    assert project.run("--snapshot-dirname=golden").ret == 0


def test_failing_pdfs_do_not_pile_up_in_memory(project):
    project.write("a.pdf", drawn(writing("Total")) + b"%" + os.urandom(2_000_000).hex().encode())
    project.tests("""
        import psutil
        SIZES = []

        @pytest.mark.parametrize("number", range(25))
        def test_pdf(assert_pdf_matches, number):
            SIZES.append(psutil.Process().memory_info().rss)
            assert_pdf_matches("a.pdf")

        def test_flat():
            assert SIZES[-1] - SIZES[5] < 30_000_000
    """)
    project.run().assert_outcomes(failed=25, passed=1)


FULL_DISK = """
    import errno, os, pathlib

    replace = pathlib.Path.replace

    def replace_unless_full(self, target):
        if target.match(os.environ["FAILING_FILE"]):
            raise OSError(errno.ENOSPC, "No space left on device")
        return replace(self, target)

    pathlib.Path.replace = replace_unless_full
"""


@pytest.mark.parametrize("file", ["report.json", "*.pdf", "index.html"])
def test_a_report_that_broke_off_accepts_nothing_until_the_next_run_repairs_it(failing, monkeypatch, file):
    approved = failing.stored()
    failing.run()
    failing.write("a.pdf", drawn(writing("Invoice total 9,999.99 EUR")))
    failing.write("full_disk.py", FULL_DISK)
    monkeypatch.setenv("FAILING_FILE", file)
    failing.run(plugins=["full_disk"]).stdout.fnmatch_lines(["*could not be written*No space left*"])
    done = failing.pdfcmp("accept", "--cause", failing.failures()[0]["causes"][0]["id"])
    assert (done.returncode, failing.stored()) == (2, approved)
    assert "run the tests again" in done.stderr

    assert "could not be written" not in failing.run().stdout.str()
    assert "9,999.99" in failing.html()
    assert failing.pdfcmp("accept").returncode == 0
    assert failing.run().ret == 0
    assert not failing.report.exists()


def test_a_run_of_other_tests_finishes_a_report_that_broke_off(failing):
    failing.run()
    (failing.report / "index.html").unlink()
    failing.tests("def test_other(): pass", "test_other.py")
    failing.run("test_other.py")
    assert "1,284.50" in failing.html()


def test_a_pdf_that_a_viewer_holds_open_is_cleared_by_a_later_run(failing):
    failing.write(
        "viewer.py",
        """
        import pathlib

        unlink = pathlib.Path.unlink

        def unlink_unless_open(self, missing_ok=False):
            if self.match("pdfcmp-files/*.pdf"):
                raise PermissionError("The file is being used by another process")
            unlink(self, missing_ok)

        pathlib.Path.unlink = unlink_unless_open
        """,
    )
    failing.run()
    failing.approve(plugins=["viewer"])
    assert failing.failures() == []
    failing.run()
    assert not failing.report.exists()


@pytest.mark.parametrize("earlier_bytes", [0, 1_040_000, 2**20 - 20])
def test_the_job_summary_stays_within_githubs_limit(project, monkeypatch, earlier_bytes):
    project.tests("""
        @pytest.mark.parametrize("key", range(15), ids=lambda key: f"{key}" + "`" * 30_000)
        def test_pdf(assert_pdf_matches, key):
            assert_pdf_matches("a.pdf")
    """)
    summary = project.write("summary.md", "x" * earlier_bytes)
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary))
    project.run("--tb=no", "-rN")
    assert summary.stat().st_size <= 2**20
    added = summary.read_text(encoding="utf-8")[earlier_bytes:]
    if earlier_bytes == 0:
        assert added.count("\n### ") == 15
    elif earlier_bytes == 1_040_000:
        assert "15 PDF assertions failed" in added
        assert re.search(r"The report lists \d+ more", added)
