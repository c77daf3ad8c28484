"""The approved PDF beside its snapshot."""

import os
import re
import shutil
import signal

import pytest
from cases.parts import box
from documents import drawn, together, writing
from helpers import DATA, check, snapshot_of

needs_git = pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
NO_PDFS = "[pytest]\npdfcmp_keep_pdf = false\n"


@pytest.fixture
def approved(project):
    project.one_test()
    project.approve()
    return project


def test_it_is_kept_byte_for_byte_and_a_passing_update_changes_no_file(approved):
    before = approved.stored()
    assert before["test_invoice.approved.pdf"] == (approved.path / "a.pdf").read_bytes()
    approved.write("a.pdf", drawn(writing("Invoice total 1,204.50 EUR", x=72.1)))
    approved.approve()
    assert approved.stored() == before


def test_the_fixture_sees_what_signatures_cannot(project):
    def credit(cover):
        return drawn(together(writing("Balance", "-120.00", size=8), box(72, 743.5, cover, 2, "#ffffff")))

    assert check(snapshot_of(credit(0.01)), credit(2.8)).matches
    project.one_test()
    project.write("a.pdf", credit(0.01))
    project.approve()
    project.write("a.pdf", credit(2.8))
    project.run().stdout.fnmatch_lines(['E *"-120.00" covered, clipped or lighter'])


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: None, "is missing: git may ignore it*"),
        (lambda data: data + b" ", "is not the one that its snapshot names*"),
        (lambda data: data.replace(b"\n", b"\r\n"), "was altered: git *line ends"),
        (lambda data: b"version https://git-lfs.github.com/spec/v1\n", "is a Git LFS pointer*"),
    ],
    ids=["missing", "altered", "line ends", "pointer"],
)
def test_a_fault_in_it_fails_with_its_cause_and_an_update_repairs_it(approved, damage, cause):
    before = approved.stored()
    damaged = damage(approved.approved_pdf.read_bytes())
    approved.approved_pdf.write_bytes(damaged) if damaged else approved.approved_pdf.unlink()
    result = approved.run()
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines([f"E *The approved PDF test_invoice.approved.pdf {cause}"])
    approved.approve()
    assert approved.stored() == before


def test_an_update_killed_between_the_two_files_is_explained(approved):
    conftest = """
        import os
        replace = os.replace

        def die_before_the_pdf(source, target):
            os._exit(9) if str(target).endswith(".pdf") else replace(source, target)

        os.replace = die_before_the_pdf
    """
    approved.change_a()
    approved.write("conftest.py", conftest)
    assert approved.run("--snapshot-update").ret == 9
    (approved.path / "conftest.py").unlink()
    approved.run().stdout.fnmatch_lines(["E *or an update was interrupted*"])
    approved.approve()
    assert approved.run().ret == 0


def test_accept_writes_both_files(approved):
    approved.change_a()
    approved.run()
    assert approved.pdfcmp("accept").returncode == 0
    assert approved.approved_pdf.read_bytes() == (approved.path / "b.pdf").read_bytes()
    assert approved.run().ret == 0


def test_the_users_own_pdf_in_the_snapshot_folder_is_left_alone(approved):
    theirs = approved.write(approved.snapshot.with_name("notes.pdf"), b"%PDF-mine")
    assert approved.run().ret == 0
    approved.tests("def test_other(): pass")
    approved.approve()
    assert list(theirs.parent.iterdir()) == [theirs]


def test_new_masks_pages_and_checks_need_no_new_approval(project):
    project.write("a.pdf", drawn(writing("Printed 1 May", "Total 10"), writing("Terms")))
    project.one_test('"a.pdf", pages=[2], checks=["text"]')
    project.approve()
    project.write("a.pdf", drawn(writing("Printed 28 September", "Total 10"), writing("Terms")))
    project.one_test('"a.pdf", ignore_text="Printed .*"')
    assert project.run().ret == 0
    project.one_test()
    project.run().stdout.fnmatch_lines(["E *Printed [[]-1 May-[]]{+28 September+}"])


def test_none_is_kept_on_request_and_an_update_removes_the_old_one(approved):
    approved.write("pytest.ini", NO_PDFS)
    assert approved.run().ret == 0
    approved.approve()
    assert list(approved.snapshot.parent.iterdir()) == [approved.snapshot]
    approved.write("pytest.ini", "[pytest]\n")
    approved.run().stdout.fnmatch_lines(["1 PDF snapshot is without an approved PDF*", "*1 passed*"])


def test_a_pdf_over_50_mb_is_not_kept_and_the_summary_says_so(project):
    project.write("a.pdf", drawn(writing("Total")) + b" " * 50_000_000)
    project.one_test()
    project.run("--snapshot-update").stdout.fnmatch_lines(["1 PDF over 50 MB not kept*"])
    assert not project.approved_pdf.exists()
    project.run().stdout.fnmatch_lines(["1 PDF over 50 MB not kept*", "*1 passed*"])


def test_a_format_1_snapshot_passes_is_counted_and_is_upgraded(project):
    project.one_test()
    project.write("a.pdf", (DATA / "format-1/picture.pdf").read_bytes())
    project.write(project.snapshot, (DATA / "format-1/picture.pdfsnap").read_bytes())
    project.run().stdout.fnmatch_lines(["1 PDF snapshot is in format 1*", "*1 passed*"])
    assert project.approve()["test_invoice.pdfsnap"].startswith(b"pdfsnap 3\n")
    assert project.approved_pdf.exists()
    project.run().stdout.no_fnmatch_line("*format 1*")


@needs_git
def test_it_survives_a_checkout_with_autocrlf(approved):
    approved.git("init")
    approved.git("config", "core.autocrlf", "true")
    approved.git("add", "__snapshots__")
    shutil.rmtree(approved.snapshot.parent)
    approved.git("checkout", "--", "__snapshots__")
    assert b"\r\n" in approved.snapshot.read_bytes()
    assert approved.run().ret == 0


@needs_git
@pytest.mark.parametrize(
    ("rules", "folder"),
    [
        ({".gitignore": "*.pdf"}, ""),
        ({"sub/.gitignore": "*.pdf"}, ""),
        ({".git/info/exclude": "*.pdf"}, "pdfs [1]"),
        ({".gitignore": "__snapshots__/\n*.pdf"}, ""),
        ({".gitignore": "build/", "build/.gitignore": "*"}, "build/pdfs"),
        ({".gitignore": "build"}, "build/pdfs"),
    ],
    ids=["top", "nested", "exclude", "snapshot folder", "rule in an ignored folder", "ignored folder"],
)
def test_when_git_ignores_it_the_advice_works_and_lets_nothing_else_in(project, rules, folder):
    project.git("init")
    keep_in(project, folder)
    for name, rule in rules.items():
        project.write(name, rule + "\n")
    project.write("build/other.pdf", "")
    project.tests("def test_invoice(assert_pdf_matches): assert_pdf_matches('a.pdf')", "sub/test_pdf.py")
    advice = next(line for line in project.run("--snapshot-update").outlines if "git ignores" in line)
    assert all((project.path / name).read_text() == rule + "\n" for name, rule in rules.items())
    before = project.git("ls-files", "--others", "--exclude-standard", "*other.pdf")
    for name, lines in re.findall(r"to the end of (\S+): (.*?)(?= Add |$)", advice):
        with (project.path / name).open("a") as file:
            print(*re.findall("`(.*?)`", lines) or [lines], sep="\n", file=file)
    added = project.git("ls-files", "--others", "--exclude-standard")
    assert re.search(r"test_invoice.*\.pdf$", added, re.MULTILINE)
    assert "test_invoice.pdfsnap" in added
    assert ".gitattributes" in added
    assert project.git("ls-files", "--others", "--exclude-standard", "*other.pdf") == before


def keep_in(project, folder):
    project.write("pytest.ini", f"[pytest]\npdfcmp_approved_dir = {folder}\n")


def kept_files(project):
    files = [*project.path.rglob("test_invoice*.pdf"), *project.path.rglob(".gitattributes")]
    return {file: file.read_bytes() for file in files if project.report not in file.parents}


@pytest.mark.parametrize(("old", "new"), [("", "new"), ("old", "new")])
def test_an_xfail_after_the_folder_was_changed_leaves_the_pdf_where_it_was(project, old, new):
    project.one_test()
    keep_in(project, old)
    project.approve()
    before = kept_files(project)
    keep_in(project, new)
    project.tests(
        "def test_invoice(assert_pdf_matches):\n    assert_pdf_matches('b.pdf')\n    pytest.xfail()"
    )
    project.run("--snapshot-update").assert_outcomes(xfailed=1)
    assert kept_files(project) == before


@pytest.mark.parametrize(("old", "new"), [("", "new"), ("tests/old", "new"), ("old", "")])
def test_when_the_folder_is_changed_the_run_says_so_and_an_update_moves_the_pdf(project, old, new):
    project.one_test()
    keep_in(project, old)
    snapshots = project.approve()
    approved = (project.path / "a.pdf").read_bytes()
    project.write("a.pdf", drawn(writing("Invoice total 1,204.50 EUR", x=72.1)))
    keep_in(project, new)
    project.run().stdout.fnmatch_lines(
        ["*not where pdfcmp_approved_dir*--snapshot-update moves*", "*1 passed*"]
    )
    assert project.approve() == snapshots
    files = kept_files(project)
    assert {file.parent for file in files} == {project.path / new if new else project.snapshot.parent}
    assert approved in files.values()


def test_accept_leaves_no_pdf_in_a_former_folder(project):
    project.one_test()
    keep_in(project, "old")
    project.approve()
    keep_in(project, "new")
    project.change_a()
    project.run()
    assert project.pdfcmp("accept").returncode == 0
    assert not list(project.path.glob("old/*"))


def test_the_pdfs_of_another_project_or_far_down_are_not_taken(project):
    project.one_test()
    keep_in(project, "pdfs")
    project.approve()
    project.write("copy/pytest.ini", "")
    shutil.copytree(project.path / "pdfs", project.path / "copy/pdfs")
    shutil.move(project.path / "pdfs", project.path / "1/2/3/4/5/pdfs")
    before = kept_files(project)
    project.run().stdout.fnmatch_lines(["E *is missing*pdfcmp_approved_dir*"])
    project.approve()
    assert before.items() < kept_files(project).items()


@pytest.mark.parametrize(
    ("folder", "flags"),
    [("tests/__snapshots__/pdfs", []), ("pdfs/../golden", ["--snapshot-dirname=golden"])],
)
def test_a_folder_among_the_snapshots_is_refused(project, folder, flags):
    keep_in(project, folder)
    result = project.run(*flags)
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines(["*pdfcmp_approved_dir must lie outside*"])


def update_until_signalled(project, name):
    """The signal comes when both files are written, and neither is in place."""
    conftest = f"""
        import os, signal
        replace = os.replace

        def signal_and_replace(source, target):
            if str(target).endswith(".pdfsnap"):
                os.kill(os.getpid(), signal.{name})
            replace(source, target)

        os.replace = signal_and_replace
    """
    project.change_a()
    project.write("conftest.py", conftest)
    assert project.run("--snapshot-update").ret == -getattr(signal, name)
    (project.path / "conftest.py").unlink()


@pytest.mark.skipif(os.name == "nt", reason="Windows ends a process without a signal")
def test_sigterm_waits_until_both_files_are_in_place(approved):
    update_until_signalled(approved, "SIGTERM")
    assert not list(approved.path.rglob("*.tmp"))
    assert approved.run().ret == 0


@needs_git
@pytest.mark.skipif(os.name == "nt", reason="Windows ends a process without a signal")
def test_what_a_killed_update_leaves_is_hidden_from_git_and_later_deleted(approved):
    approved.git("init")
    approved.git("add", "-A")
    update_until_signalled(approved, "SIGKILL")
    assert not approved.git("ls-files", "--others", "--exclude-standard", "__snapshots__")
    stale, recent = approved.snapshot.parent.glob(".pdfcmp-*.tmp")
    os.utime(stale, (0, 0))
    approved.approve()
    assert (stale.exists(), recent.exists()) == (False, True)
