"""A snapshot that conflicted, was damaged or was left behind by a move is never replaced unseen."""

import shutil

import pikepdf
import pytest
from documents import drawn, prose, rewritten, together, writing


def bill(title="Invoice", fee="5.00", phone="0100", code="tok_1"):
    lines = [prose(line, 8) for line in range(8)]
    parts = writing(title, y=800), writing(*lines), writing(f"Service fee {fee} EUR", y=400)
    return drawn(together(*parts, writing(f"Tel 555 {phone}", y=40), writing(f"Code {code}", y=300)))


def approve(project, **edits):
    project.write("a.pdf", bill(**edits))
    project.approve()
    project.commit()


@pytest.fixture(params=["", "pdfcmp_keep_pdf = false"], ids=["with PDFs", "without"])
def conflicted(repository, request):
    repository.write("pytest.ini", f"[pytest]\n{request.param}\n")
    repository.one_test(r'"a.pdf", ignore_text=r"tok_\w+"')
    approve(repository)
    repository.git("switch", "-c", "phone")
    approve(repository, phone="0199", code="tok_22")
    repository.git("switch", "main")
    approve(repository, title="Tax invoice", code="tok_333")
    repository.git("merge", "phone", check=False)
    assert "<" * 7 in repository.snapshot.read_text()
    repository.write("a.pdf", bill("Tax invoice", "50.00", "0199"))
    return repository


def test_what_came_from_neither_parent_stands_first_in_the_failure_and_in_the_update(conflicted):
    conflicted.run().stdout.fnmatch_lines(
        [
            "E * has merge-conflict markers; compared with this branch and the other branch",
            "E * page 1  from neither parent: text changed",
            "E * Service fee *5.00*{+50.00+} EUR",
            "E * page 1  text changed",
            "E * Tel 555 *0100*{+0199+}",
            "E * From the other branch it differs as follows*",
            "E *{+Tax invoice+}*",
        ]
    )
    assert [cause["is_exception"] for cause in conflicted.failures()[0]["causes"]] == [True, False, False]
    conflicted.run("--snapshot-update").stdout.fnmatch_lines(
        [
            "*PDF changes approved*",
            "1 test: *",
            "    EXCEPTION: from neither parent: *{+50.00+}*",
            "*{+0199+}",
        ]
    )
    assert conflicted.run().ret == 0


@pytest.mark.parametrize("step", [("add", "-A"), ("commit", "-am", "Merge")], ids=["staged", "committed"])
def test_the_parents_are_found_after_the_markers_were_added(conflicted, step):
    conflicted.git(*step)
    conflicted.run().stdout.fnmatch_lines(["E *from neither parent: text changed", "E *{+50.00+}*"])
    assert conflicted.pdfcmp("accept").returncode == 0
    assert conflicted.run().ret == 0


def test_an_edit_that_the_merge_lost_is_shown(conflicted):
    conflicted.write("a.pdf", bill("Tax invoice"))
    result = conflicted.run()
    result.stdout.fnmatch_lines(["E * From the other branch it differs*", "E *Tel 555 *0199*{+0100+}"])
    result.stdout.no_fnmatch_line("*neither*")


@pytest.mark.parametrize("conflicted", [""], indirect=True)
def test_without_git_the_pdf_that_lies_there_is_used_with_its_masks(conflicted, monkeypatch):
    (conflicted.path / ".git").rename(conflicted.path / "no-git")
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(conflicted.path.parent))
    result = conflicted.run("--snapshot-update")
    result.stdout.fnmatch_lines_random(["*{+50.00+}*", "*{+0199+}"])
    result.stdout.no_fnmatch_line("*Code*")


def test_an_update_says_how_the_pdf_differs_from_the_one_beside_a_truncated_snapshot(project):
    project.one_test()
    project.approve()
    project.snapshot.write_bytes(project.snapshot.read_bytes()[:100])
    project.change_a()
    project.run().stdout.fnmatch_lines(["E * is truncated; the PDF differs from test_invoice.approved.pdf"])
    project.run("--snapshot-update").stdout.fnmatch_lines(["*PDF changes approved*", "*{+1,284.50+}*"])


@pytest.mark.parametrize("setting", ["", "pdfcmp_approved_dir = pdfs"])
def test_a_moved_module_is_compared_with_its_old_snapshots_and_accepting_removes_them(project, setting):
    project.write("pytest.ini", f"[pytest]\n{setting}\n")
    project.one_test()
    project.write("a.pdf", bill())
    project.approve()
    (project.path / "billing").mkdir()
    shutil.move("test_pdf.py", "billing/test_bills.py")
    project.write("a.pdf", bill(fee="50.00"))
    project.run("billing").stdout.fnmatch_lines(
        [
            "E * differs from the unused __snapshots__/test_pdf/*, so the test may have been moved",
            "E *{+50.00+}*",
        ]
    )
    assert "removed __snapshots__/test_pdf/test_invoice.pdfsnap" in project.pdfcmp("accept").stdout
    assert not project.snapshot.parent.exists()
    assert len(list(project.path.glob("pdfs/*.pdf"))) == bool(setting)
    assert project.run().ret == 0


def test_a_test_that_moved_to_another_module_is_compared_too(project):
    project.one_test()
    project.approve()
    project.tests("def test_invoice(assert_pdf_matches): assert_pdf_matches('a.pdf')", "test_other.py")
    project.tests("def test_nothing(): pass")
    project.run("test_other.py").stdout.fnmatch_lines(["E * matches the unused __snapshots__/test_pdf/*"])


@pytest.mark.parametrize(
    "other",
    [
        "if os.environ.get('ELSEWHERE'):\n    def test_invoice(): pass",
        "class TestOld:\n    def test_it(self): pass",
    ],
    ids=["not on this machine", "in a class that was not collected"],
)
def test_the_snapshot_of_a_test_that_still_exists_is_not_taken_for_a_renamed_one(project, other):
    project.one_test()
    project.approve()
    if "class" in other:
        for file in list(project.snapshot.parent.glob("test_invoice.*")):
            file.rename(file.with_name(file.name.replace("test_invoice", "TestOld.test_it")))
    stored = project.stored()
    project.tests(f"{other}\ndef test_copy(assert_pdf_matches): assert_pdf_matches('a.pdf')")
    project.run("test_pdf.py::test_copy").stdout.no_fnmatch_line("*unused*")
    assert project.pdfcmp("accept").returncode == 0
    assert project.stored().items() > stored.items()


def test_a_former_snapshot_that_changed_since_the_run_is_left(project):
    project.one_test()
    project.approve()
    project.tests("def test_bill(assert_pdf_matches): assert_pdf_matches('a.pdf')")
    project.run()
    project.snapshot.write_text("something else")
    assert project.pdfcmp("accept").returncode == 0
    assert project.snapshot.exists()


def test_a_locked_unused_snapshot_does_not_stand_in_a_new_tests_way(project):
    project.write("a.pdf", rewritten(bill(), encryption=pikepdf.Encryption(user="open", owner="own")))
    project.one_test('"a.pdf", password="open"')
    project.approve()
    project.write("a.pdf", bill(fee="6.00"))
    project.tests("def test_bill(assert_pdf_matches): assert_pdf_matches('a.pdf')")
    assert list(project.approve()) == ["test_bill.pdfsnap"]


def test_the_other_sides_edit_in_another_place_came_from_neither_parent(repository):
    def write(title="Invoice", fee="5.00", penalty="5.00"):
        amounts = writing(f"Service fee {fee} EUR", y=400), writing(f"Late penalty {penalty} EUR", y=300)
        repository.write("a.pdf", drawn(together(writing(title), *amounts)))

    repository.one_test()
    for switch, edits in (("-Cmain", {}), ("-cfee", {"fee": "50.00"}), ("main", {"title": "Tax invoice"})):
        repository.git("switch", switch)
        write(**edits)
        repository.approve()
        repository.commit()
    repository.git("merge", "fee", check=False)
    write("Tax invoice", penalty="50.00")
    repository.run().stdout.fnmatch_lines(["E *from neither parent: text changed", "E *Late penalty*"])


@pytest.mark.parametrize("module", ["test_pdf.py", "test_moved.py"])
def test_accepting_leaves_the_snapshot_of_a_test_that_is_back(project, module):
    project.one_test()
    project.approve()
    source = (project.path / "test_pdf.py").read_text()
    (project.path / "test_pdf.py").unlink()
    project.write(module, source.replace("test_invoice", "test_bill"))
    project.run().stdout.fnmatch_lines(["E * matches the unused *"])
    project.write("test_pdf.py", source)
    assert "left __snapshots__/test_pdf/test_invoice.pdfsnap" in project.pdfcmp("accept").stdout
    project.run("test_pdf.py").assert_outcomes(passed=1)


@pytest.mark.parametrize(
    "source", ["from shared import *", "import shared\ntest_invoice = shared.test_invoice"]
)
def test_a_test_that_two_modules_share_has_not_moved(project, source):
    project.write("shared.py", "def test_invoice(assert_pdf_matches): assert_pdf_matches('a.pdf')")
    project.write("a.pdf", bill())
    project.write("test_pdf.py", source)
    project.approve()
    project.write("test_other.py", source)
    project.run("test_other.py").stdout.no_fnmatch_line("*unused*")
    assert project.pdfcmp("accept").returncode == 0
    assert project.run().ret == 0
