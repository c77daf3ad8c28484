"""A snapshot that an update broke off in, an edit damaged or a merge joined."""

import shutil

import pytest
from documents import drawn, text_page


@pytest.mark.parametrize(
    "disaster", ["raise OSError(28, 'No space left on device')", "os._exit(9)"], ids=["full disk", "killed"]
)
def test_an_update_that_breaks_off_leaves_the_file_whole(project, disaster):
    project.one_test()
    project.approve()
    before = project.stored()
    project.change_a()
    conftest = f"""
        import os, shutil

        def copy_half(source, target, copy=shutil.copyfileobj):
            if not str(target.name).endswith(".tmp"):
                return copy(source, target)
            target.write(source.read(200))
            target.flush()
            {disaster}

        shutil.copyfileobj = copy_half
    """
    project.write("conftest.py", conftest)
    result = project.run("--snapshot-update")
    assert result.ret != 0
    assert project.stored() == before
    if "OSError" in disaster:
        result.stdout.fnmatch_lines(
            ["E *test_invoice.approved.pdf cannot be written: No space left on device."]
        )
        assert {file.name for file in project.snapshot.parent.iterdir()} == {*before, ".gitattributes"}


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: data[: len(data) // 2], "is truncated"),
        (
            lambda data: data.replace(b"  Invoice", b"<<<<<<< ours\n=======\n>>>>>>> theirs\n"),
            "has merge-conflict markers",
        ),
        (lambda data: data.replace(b"1,204.50", b"9,999.99"), 'was edited or damaged: page 1 *9,999.99 EUR"'),
    ],
    ids=["truncated", "conflict", "edited by hand"],
)
def test_a_damaged_snapshot_is_named_and_an_update_repairs_it(project, damage, cause):
    project.one_test()
    project.approve()
    before = project.stored()
    project.snapshot.write_bytes(damage(project.snapshot.read_bytes()))
    project.run().stdout.fnmatch_lines(
        [f"E *PdfMismatch: Snapshot test_invoice.pdfsnap {cause}; the PDF matches *"]
    )
    project.approve()
    assert project.stored() == before


def test_a_snapshot_from_a_newer_release_is_never_replaced(project):
    project.one_test()
    project.write(project.snapshot, "pdfsnap 4\nsomething new\n")
    result = project.run("--snapshot-update")
    result.stdout.fnmatch_lines(["E * test_invoice.pdfsnap is in format 4, newer than this release reads*"])
    assert project.pdfcmp("accept").returncode == 2
    assert project.snapshot.read_text() == "pdfsnap 4\nsomething new\n"


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
def test_without_kept_pdfs_branches_that_changed_neighbouring_pages_merge_and_pass(project):
    project.write("pytest.ini", "[pytest]\npdfcmp_keep_pdf = false\n")

    def approve(*totals):
        project.write("a.pdf", drawn(*(text_page(n, footer=total) for n, total in enumerate(totals))))
        project.approve()
        project.git("add", "__snapshots__")
        project.git("commit", "-m", "Approve")

    project.one_test()
    project.git("init", "-b", "main")
    approve("one", "two")
    project.git("checkout", "-b", "other")
    approve("one", "TWO")
    assert "+  TWO" in project.git("show").splitlines()
    project.git("checkout", "main")
    approve("ONE", "two")
    project.git("merge", "other", "-m", "Merge")
    project.write("a.pdf", drawn(text_page(0, footer="ONE"), text_page(1, footer="TWO")))
    assert project.run().ret == 0
