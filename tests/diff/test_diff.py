"""`pdfcmp diff` on real repositories, and `pdfcmp compare` on folders."""

import hashlib
import json
import re
import shutil

import pikepdf
import pytest
from documents import drawn, prose, rewritten, together, writing
from helpers import DATA
from secret_codes import OTHER, TOKEN, vector_qr

TESTS = """
    @pytest.mark.parametrize("name", "abc")
    def test_bill(assert_pdf_matches, name):
        assert_pdf_matches(f"{name}.pdf", %s)
"""
FOLDER = "__snapshots__/test_pdf"


def bill(name, footer="Tel 555 0100", fee="5.00"):
    lines = [prose(f"{name} {line}", 8) for line in range(8)]
    return drawn(together(writing(*lines), writing(f"Service fee {fee} EUR", y=400), writing(footer, y=40)))


def write_bills(project, footer="Tel 555 0100", odd_fee="5.00", folder="."):
    for name in "abc":
        project.write(f"{folder}/{name}.pdf", bill(name, footer, odd_fee if name == "b" else "5.00"))


def start(project, options=""):
    project.tests(TESTS % options)
    write_bills(project)
    project.approve()
    project.commit()


def edit(project):
    write_bills(project, "Tel 555 0199", odd_fee="50.00")
    project.approve()


def diff(project, *arguments, status=1, **where):
    done = project.pdfcmp("diff", *arguments, **where)
    assert (done.returncode, done.stderr) == (status, "")
    return done.stdout


def trouble(project, *arguments, **where):
    done = project.pdfcmp("diff", *arguments, **where)
    assert done.returncode == 2
    (sentence,) = done.stderr.splitlines()
    return sentence


def causes(project, *arguments, **where):
    found = json.loads(diff(project, "--json", *arguments, **where))["causes"]
    return [(len(cause["failures"]), re.findall(r"50\.00|0199", cause["text"])) for cause in found]


BOTH = [(1, ["50.00"]), (3, ["0199"])]


def test_a_branch_is_told_by_its_causes_under_each_name_that_git_has_for_it(repository):
    start(repository)
    assert diff(repository, status=0) == "No changes, from HEAD to the working tree\n"
    repository.git("switch", "-c", "footer")
    edit(repository)
    files = sorted((path, path.stat().st_mtime_ns) for path in repository.path.glob(".git/**/*"))
    assert diff(repository).splitlines() == [
        "2 causes in 3 snapshots, from HEAD to the working tree",
        "",
        f"1 snapshot: {FOLDER}/test_bill[b].pdfsnap",
        "    text changed  Service fee [-5.00-]{+50.00+} EUR",
        f"3 snapshots: {FOLDER}/test_bill[a].pdfsnap and 2 more",
        "    text changed  Tel 555 [-0100-]{+0199+}",
    ]
    assert sorted((path, path.stat().st_mtime_ns) for path in repository.path.glob(".git/**/*")) == files
    diff(repository, "--staged", status=0)
    repository.git("add", "-A")
    assert causes(repository, "--staged") == BOTH
    repository.commit()
    repository.git("switch", "main")
    write_bills(repository)
    repository.write("c.pdf", bill("c", fee="7.00"))
    repository.approve()
    repository.commit()
    assert causes(repository, "main...footer") == causes(repository, "main~1", "footer") == BOTH
    assert len(causes(repository, "main..footer")) == len(causes(repository, "footer")) == 3


def test_the_rarer_names_of_revisions_work_whatever_git_is_told_of_patterns(repository, monkeypatch):
    start(repository)
    repository.git("commit", "--allow-empty", "-m", "Before the footer")
    edit(repository)
    repository.commit()
    for name in ("HEAD^!", "HEAD^-", "HEAD~1^{tree}", ":/Before the"):
        assert causes(repository, name) == BOTH
    for variable in ("GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS"):
        with monkeypatch.context() as patch:
            patch.setenv(variable, "1")
            assert causes(repository, "HEAD~1") == BOTH


def test_new_removed_and_renamed_snapshots_are_listed_and_a_renamed_one_is_compared(repository):
    start(repository)
    (repository.path / "test_pdf.py").unlink()
    repository.tests((TESTS % "").replace('"abc"', '"abd"').replace("bill", "invoice"), "sub/test_moved.py")
    write_bills(repository, odd_fee="50.00")
    repository.write("d.pdf", drawn(writing("A reminder"), writing("Overleaf", x=556)))
    repository.approve()
    moved = "sub/__snapshots__/test_moved"
    lines = diff(repository, "--html", "changes.html", folder="sub").splitlines()
    assert lines[0].startswith("1 cause in 1 snapshot, 1 new, 1 removed and 2 renamed")
    assert "{+50.00+}" in lines[3]
    assert lines[5:] == [
        f"new     {moved}/test_invoice[d].pdfsnap (2 pages)",
        '    page 2  "Overleaf" runs off the page',
        f"removed {FOLDER}/test_bill[c].pdfsnap (1 page)",
        *(f"renamed {FOLDER}/test_bill[{n}].pdfsnap -> {moved}/test_invoice[{n}].pdfsnap" for n in "ab"),
    ]
    page = (repository.path / "sub/changes.html").read_text(encoding="utf-8")
    assert page.count('<details class="failure"') == 3
    assert page.count("data:image/png") == 5
    assert 'class="choose-' not in page


@pytest.mark.parametrize("setting", ["pdfcmp_approved_dir = pdfs", "pdfcmp_keep_pdf = false"])
def test_it_finds_the_pdfs_elsewhere_or_does_without_in_a_worktree(repository, setting):
    repository.write("pytest.ini", f"[pytest]\n{setting}\n")
    start(repository)
    edit(repository)
    repository.commit()
    repository.git("worktree", "add", "tree", "HEAD~1")
    assert causes(repository, "HEAD..main", "--html", "changes.html", folder="tree") == BOTH
    page = (repository.path / "tree/changes.html").read_text(encoding="utf-8")
    assert ("Actual (sketch" in page) == ("keep_pdf" in setting)


def test_each_snapshots_own_masks_and_tolerance_hold_and_a_new_mask_is_a_cause(repository):
    def approve(token, amount, x, options):
        code = vector_qr(f"{token}?eur={amount}")
        repository.write("a.pdf", drawn(together(writing(f"Code {token}", "Due soon", x=x), code)))
        repository.one_test(f'"a.pdf", position_tolerance=3, {options}')
        repository.approve()

    approve(TOKEN, 10, 72, r'ignore_text=r"tok_\w+"')
    repository.commit()
    approve(OTHER, 12, 74, r'ignore_text=r"tok_\w+"')
    printed = diff(repository)
    assert printed.startswith("1 cause in 1 snapshot")
    assert "eur=[-10-]{+12+}" in printed
    # The two redacted PDFs are then the same to the byte.
    approve(TOKEN, 14, 72, r'ignore_text=r"tok_\w+"')
    assert "eur=[-10-]{+14+}" in diff(repository)
    approve(TOKEN, 10, 72, r'ignore_text=[r"tok_\w+", "soon"]')
    printed = diff(repository)
    assert printed.startswith("1 cause in 1 snapshot")
    assert "ignore_text: tok_\\w+ -> soon; tok_\\w+" in printed


def test_an_upgrade_from_format_1_is_no_change(repository):
    repository.one_test()
    repository.write("a.pdf", (DATA / "format-1/invoice.pdf").read_bytes())
    repository.write(repository.snapshot, (DATA / "format-1/invoice.pdfsnap").read_bytes())
    repository.commit()
    repository.approve()
    diff(repository, status=0)


def test_a_tolerance_that_comes_with_an_upgrade_hides_nothing(repository):
    def approve(x, options=""):
        repository.write("a.pdf", drawn(together(writing("Invoice", y=800), writing("Total 5.00", x=x))))
        repository.one_test(f'"a.pdf", {options}')
        repository.snapshot.unlink(missing_ok=True)
        repository.approve()

    approve(72)
    repository.snapshot.write_bytes(repository.snapshot.read_bytes().replace(b"pdfsnap 3", b"pdfsnap 2"))
    repository.commit()
    approve(72, "position_tolerance=30")
    diff(repository, status=0)
    approve(90, "position_tolerance=30")
    assert '"Total 5.00" moved' in diff(repository)


def test_a_pdf_that_was_swapped_under_its_snapshot_is_not_passed_over(repository):
    start(repository)
    repository.write(f"{FOLDER}/test_bill[a].approved.pdf", bill("a", fee="50.00"))
    assert "test_bill[a].pdfsnap names a PDF that is missing or altered in the working tree" in trouble(
        repository
    )


def test_a_comment_fits_github_and_keeps_text_as_text(project):
    for number in range(60):
        for side, word in (("old", "plain"), ("new", f"``` @team </details> <b>{prose(number, 3)}")):
            lines = [f"{prose(f'{number} {line}', 3)} {word} {number}x{line}" for line in range(12)]
            project.write(f"{side}/{number}.pdf", drawn(writing(*lines, size=8)))
    comment = project.pdfcmp("compare", "old", "new", "--markdown").stdout
    assert len(comment.encode()) < 65_536
    assert comment.startswith("<!-- pdfcmp diff -->\n\n## PDFs: ")
    outside = re.sub(r"(?ms)^(`{3,})text\n.*?^\1$", "", comment)
    assert "@team" in comment
    assert "@team" not in outside
    assert "did not fit" in outside


def test_a_comment_has_its_causes_first_and_the_details_folded(project):
    write_bills(project, folder="old")
    write_bills(project, "Tel 555 0199", "50.00", folder="new")
    for side in ("old", "new"):
        (project.path / side / "c.pdf").rename(project.path / side / "c&d.pdf")
    causes, *details = project.pdfcmp("compare", "old", "new", "--markdown").stdout.split("<details>")
    assert causes.index("{+50.00+}") < causes.index("{+0199+}")
    assert [re.search("<code>(.*)</code>", part)[1] for part in details][::2] == ["b.pdf", "c&amp;d.pdf"]


class TestTrouble:
    def test_outside_git(self, project, monkeypatch):
        monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(project.path.parent))
        assert trouble(project).endswith("run this in one, or use `pdfcmp compare OLD_DIR NEW_DIR`.")

    def test_an_unknown_revision(self, repository):
        repository.commit()
        sentence = "pdfcmp: git knows no revision mian; check its spelling, or run `git fetch` to get it."
        assert trouble(repository, "mian...HEAD") == sentence

    def test_a_shallow_clone(self, repository):
        repository.commit()
        for branch in ("one", "two"):
            repository.git("switch", "-c", branch, "main")
            repository.write("notes", branch)
            repository.commit()
        repository.git("clone", "--depth=1", "--no-single-branch", repository.path.as_uri(), "shallow")
        for revisions in ("origin/one...origin/two", "HEAD~1"):
            assert "run `git fetch --unshallow`" in trouble(repository, revisions, folder="shallow")

    def test_a_git_lfs_pointer_is_followed_where_its_file_was_fetched(self, repository):
        start(repository)
        for pdf in repository.path.glob(f"{FOLDER}/*.pdf"):
            content = pdf.read_bytes()
            digest = hashlib.sha256(content).hexdigest()
            repository.write(f".git/lfs/objects/{digest[:2]}/{digest[2:4]}/{digest}", content)
            pdf.write_text(f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize 1\n")
        repository.commit()
        edit(repository)
        assert causes(repository) == BOTH
        shutil.rmtree(repository.path / ".git/lfs")
        assert trouble(repository).endswith(
            "[a].pdfsnap, like 2 more, has only a Git LFS pointer for its PDF; run `git lfs fetch --all`."
        )

    def test_a_locked_pdf(self, repository):
        repository.one_test('"a.pdf", password="open"')
        for fee in ("5.00", "50.00"):
            repository.commit()
            encryption = pikepdf.Encryption(user="open", owner="own")
            repository.write("a.pdf", rewritten(bill("a", fee=fee), encryption=encryption))
            repository.approve()
        assert trouble(repository).endswith("has a locked PDF; pass its password with --password.")
        assert causes(repository, "--password", "wrong", "--password", "open") == BOTH[:1]

    def test_a_damaged_snapshot_does_not_hide_the_others(self, repository):
        start(repository)
        edit(repository)
        repository.write(f"{FOLDER}/test_bill[a].pdfsnap", "<" * 7)
        done = repository.pdfcmp("diff")
        assert "in the working tree, it has merge-conflict markers" in done.stderr
        assert done.stdout.startswith("2 causes in 2 snapshots and 1 not compared in full")


def test_two_folders_are_paired_by_path(project):
    write_bills(project, folder="old/2027")
    write_bills(project, "Tel 555 0199", "50.00", folder="new/2027")
    project.write("old/gone.PDF", bill("x"))
    project.write("new/added.pdf", bill("y"))
    project.write("new/notes.txt", "Not a PDF")
    done = project.pdfcmp("compare", "old", "new", "--ignore-text", r"Tel .*")
    assert done.returncode == 1
    lines = done.stdout.splitlines()
    assert lines[:3] == ["1 cause in 1 PDF, 1 new and 1 removed, from old to new", "", "1 PDF: 2027/b.pdf"]
    assert lines[5:] == ["new     added.pdf (1 page)", "removed gone.PDF (1 page)"]
    assert project.pdfcmp("compare", "old", "old").returncode == 0
    project.write("new/2027/a.pdf", b"")
    done = project.pdfcmp("compare", "old", "new")
    assert (done.returncode, done.stdout[:18]) == (2, "2 causes in 2 PDFs")
    assert done.stderr.startswith("pdfcmp: 2027/a.pdf could not be compared: ")


def test_linked_folders_are_compared_and_a_loop_of_links_ends(project):
    for side, fee in (("old", "5.00"), ("new", "50.00")):
        project.write(f"{side}/same.pdf", bill("a"))
        project.write(f"store-{side}/a.pdf", bill("a", fee=fee))
        try:
            (project.path / side / "may").symlink_to(project.path / f"store-{side}", target_is_directory=True)
        except OSError:
            pytest.skip("This account may not make links")
        (project.path / side / "may/up").symlink_to(project.path / side, target_is_directory=True)
    lines = project.pdfcmp("compare", "old", "new").stdout.splitlines()
    assert lines[:3] == ["1 cause in 1 PDF, from old to new", "", "1 PDF: may/a.pdf"]


def test_names_that_differ_only_in_how_an_accent_is_stored_are_both_compared(project):
    for side, fee in (("old", "5.00"), ("new", "50.00")):
        for name in ("\xe9.pdf", "e\u0301.pdf"):
            project.write(f"{side}/{name}", bill("a", fee=fee))
    count = len(list(project.path.glob("new/*")))
    assert f"1 cause in {count} PDF" in project.pdfcmp("compare", "old", "new").stdout


def readable(snapshot):
    return (
        snapshot.read_text(encoding="utf-8").partition("== signature")[0].partition("== page")[2].splitlines()
    )


@pytest.mark.parametrize(
    "change",
    [
        {"width": 60},
        {"x": 76},
        {"cover": (106.6, 759, 4, 9)},
        {"cover": (106.6, 759, 4, 9), "mask": True},
    ],
    ids=["a shorter bar", "moved words", "a hidden minus sign", "the same beside a mask"],
)
def test_any_change_to_a_page_changes_a_readable_line(project, change):
    def page(width=100, x=72, cover=(0, 0, 1, 1), mask=False):
        def draw(canvas):
            path = canvas.beginPath()
            for rectangle in ((0, 0, 600, 850), cover):
                path.rect(*rectangle)
            canvas.clipPath(path, stroke=0, fillMode=0)
            canvas.rect(72, 500, width, 20, fill=1)
            writing("Saldo: -120.00 on Monday", x=x)(canvas)

        return drawn(draw)

    project.one_test('"a.pdf", ignore_text="Monday"' if "mask" in change else '"a.pdf"')
    project.write("a.pdf", page())
    project.approve()
    before = readable(project.snapshot)
    project.write("a.pdf", page(**change))
    project.approve()
    (line,) = set(readable(project.snapshot)) - set(before)
    assert line.startswith(
        "drawing" if "width" in change else "fine detail" if "mask" in change else "text layout"
    )
