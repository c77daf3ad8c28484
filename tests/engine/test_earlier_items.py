"""Snapshots from before keys, timestamps and associated files were read go on passing."""

import pytest
from documents import rewritten
from helpers import DATA, check

FOLDER = DATA / "format-2-items"
NAMES = ["files", "signed", "arabic-signer", "accented-password"]


def stored(name):
    return (FOLDER / f"{name}.pdfsnap").read_bytes(), (FOLDER / f"{name}.pdf").read_bytes()


@pytest.mark.parametrize("name", NAMES)
def test_an_unchanged_pdf_passes_by_the_snapshot_alone(name):
    assert check(*stored(name), password="Müller").matches


def test_what_such_a_snapshot_does_hold_is_still_compared():
    snapshot, pdf = stored("signed")
    assert not check(snapshot, pdf.replace(b"(anonymous)", b"(Anonymous)")).matches
    snapshot, pdf = stored("files")
    assert not check(snapshot, rewritten(pdf, lambda pdf: pdf.attachments.__delitem__("a.gz"))).matches


def test_with_the_approved_pdf_all_is_compared_and_an_unchanged_pdf_passes(project):
    cases = {name.replace("-", "_"): (*stored(name), stored(name)[1]) for name in NAMES}
    snapshot, pdf = stored("files")
    cases["lost"] = (snapshot, pdf, rewritten(pdf, lambda pdf: delattr(pdf.Root, "AF")))
    tests = []
    for name, (snapshot, approved, actual) in cases.items():
        project.write(f"__snapshots__/test_pdf/test_{name}.pdfsnap", snapshot)
        # It was kept without the bytes before its header.
        project.write(f"__snapshots__/test_pdf/test_{name}.approved.pdf", approved.lstrip())
        project.write(f"{name}.pdf", actual)
        tests.append(
            f"def test_{name}(assert_pdf_matches): assert_pdf_matches('{name}.pdf', password='Müller')"
        )
    project.tests("\n".join(tests))
    result = project.run()
    result.assert_outcomes(passed=len(NAMES), failed=1)
    result.stdout.fnmatch_lines(["*attachment removed*factur-x.xml*"])


def test_without_the_approved_pdf_the_run_says_so_until_an_update(project):
    snapshot, pdf = stored("files")
    project.write("pytest.ini", "[pytest]\npdfcmp_keep_pdf = false\n")
    project.write("a.pdf", pdf)
    project.write(project.snapshot, snapshot)
    project.one_test('"a.pdf", password="Müller"')
    assert "recorded less" in project.run().stdout.str()
    project.approve()
    assert "recorded less" not in project.run().stdout.str()
