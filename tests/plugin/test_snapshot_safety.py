"""--snapshot-update deletes a snapshot only when its test or assertion is really gone, and then it does."""

import os

import pytest

SUITE = """
    TROUBLE = os.environ.get("TROUBLE")
    if TROUBLE == "importorskip":
        pytest.importorskip("not_installed_anywhere")

    @pytest.fixture
    def resource():
        assert TROUBLE != "fixture error"

    @pytest.mark.skipif(TROUBLE == "skip", reason="not today")
    def test_invoice(resource, assert_pdf_matches):
        assert TROUBLE != "failure"
        if TROUBLE == "interrupt":
            raise KeyboardInterrupt
        if TROUBLE == "crash":
            os._exit(1)
        assert_pdf_matches(b"<html>" if TROUBLE == "unreadable" else "a.pdf")
        if TROUBLE == "xfail midway":
            pytest.xfail()
        assert_pdf_matches("b.pdf")

    @pytest.mark.slow
    @pytest.mark.parametrize("key", [] if TROUBLE == "no parameters" else ["a/b", "größe"])
    def test_keys(assert_pdf_matches, key):
        if TROUBLE == "skipped parameter":
            pytest.skip()
        assert_pdf_matches("a.pdf")

    if TROUBLE != "other platform":
        def test_conditional(assert_pdf_matches):
            assert_pdf_matches("a.pdf")

    class Shared:
        def test_inherited(self, assert_pdf_matches):
            assert_pdf_matches("a.pdf")

    if TROUBLE != "other platform":
        class TestConditional(Shared):
            pass

    class TestGroup:
        def test_member(self, assert_pdf_matches, snapshot):
            assert_pdf_matches("a.pdf")
            assert snapshot == "plain"
"""
OTHER = """
    assert os.environ.get("TROUBLE") != "collection error"

    def test_other(assert_pdf_matches):
        assert_pdf_matches("a.pdf")
"""


@pytest.fixture(scope="module")
def approved_once():
    return {}


@pytest.fixture
def suite(project, approved_once):
    project.write("pytest.ini", "[pytest]\nmarkers = slow\n")
    project.tests(SUITE)
    project.tests(OTHER, "sub/test_other.py")
    if not approved_once:
        assert len(project.approve()) == 8
        files = project.path.glob("**/__snapshots__/**/*.*")
        approved_once.update({file.relative_to(project.path): file.read_bytes() for file in files})
    for name, content in approved_once.items():
        project.write(name, content)
    return project


@pytest.mark.parametrize(
    ("trouble", "arguments"),
    [
        ("failure", ""),
        ("failure", "-x"),
        ("failure", "-n2"),
        ("fixture error", ""),
        ("unreadable", ""),
        ("interrupt", ""),
        ("skip", ""),
        ("xfail midway", ""),
        ("skipped parameter", ""),
        ("no parameters", ""),
        ("other platform", ""),
        ("importorskip", ""),
        ("collection error", ""),
        ("collection error", "--continue-on-collection-errors"),
        ("crash", "-n2"),
        ("", "--collect-only"),
        ("", "--setup-only"),
        ("", "--setup-plan"),
    ],
)
def test_a_troubled_update_loses_nothing(suite, monkeypatch, trouble, arguments):
    before = suite.stored()
    monkeypatch.setenv("TROUBLE", trouble)
    result = suite.run("--snapshot-update", *arguments.split())
    assert result.ret != pytest.ExitCode.INTERNAL_ERROR
    assert suite.stored() == before


@pytest.mark.parametrize(
    "arguments",
    [
        ["-k", "not slow"],
        ["-m", "slow"],
        ["test_pdf.py::test_invoice"],
        ["test_pdf.py::TestGroup"],
        ["sub"],
        ["--ignore", "sub"],
        ["--ignore", "test_pdf.py"],
        ["--deselect", "test_pdf.py::test_keys"],
        ["-n2"],
    ],
    ids=" ".join,
)
def test_a_healthy_partial_run_exits_0_and_loses_nothing(suite, arguments):
    before = suite.stored()
    assert suite.run(*arguments).ret == 0
    suite.approve(*arguments)
    assert suite.stored() == before


def test_rerunning_the_last_failure_loses_nothing(suite, monkeypatch):
    before = suite.stored()
    monkeypatch.setenv("TROUBLE", "failure")
    suite.run()
    monkeypatch.delenv("TROUBLE")
    suite.approve("--lf")
    assert suite.stored() == before


@pytest.mark.parametrize("arguments", [[], ["-n2"]], ids=["alone", "xdist"])
@pytest.mark.parametrize(
    ("old", "new", "gone"),
    [
        ('assert_pdf_matches("b.pdf")', "pass", "test_invoice+2."),
        ("def test_conditional", "def helper", "test_conditional."),
        ('["a/b", "größe"]', '["größe"]', "test_keys[a_b]"),
        ("class TestGroup", "class Group", "TestGroup.test_member."),
    ],
    ids=["assertion", "test", "parameter", "class"],
)
def test_what_is_really_gone_is_reported_and_then_deleted(suite, arguments, old, new, gone):
    before = suite.stored()
    suite.tests(SUITE.replace(old, new))
    result = suite.run("--snapshot-details", *arguments)
    assert result.ret == 1
    assert gone in result.stdout.str()
    assert suite.stored() == before
    suite.approve(*arguments)
    assert suite.stored() == {name: data for name, data in before.items() if not name.startswith(gone)}


@pytest.mark.parametrize(
    "leftover", [None, "def test_plain(): pass"], ids=["module deleted", "fixture dropped"]
)
def test_a_folder_that_lost_its_last_pdf_test_is_cleaned(suite, leftover):
    (suite.path / "sub/test_other.py").unlink()
    if leftover:
        suite.tests(leftover, "sub/test_other.py")
    suite.run().stdout.fnmatch_lines(["*1 snapshot unused.*"])
    suite.run("--snapshot-update").stdout.fnmatch_lines(["*1 unused snapshot deleted.*"])
    assert not (suite.path / "sub/__snapshots__/test_other").exists()


@pytest.mark.parametrize(
    "flags",
    ["--snapshot-warn-unused", "--snapshot-disable-unused", "--snapshot-update --snapshot-no-cleanup"],
)
def test_syrupys_flags_keep_an_unused_snapshot(suite, flags):
    (suite.path / "sub/test_other.py").unlink()
    assert suite.run(*flags.split()).ret == 0
    assert {"test_other.pdfsnap", "test_other.approved.pdf"} <= suite.stored().keys()


def test_another_single_file_extension_leaves_our_files_alone(suite):
    before = suite.stored()
    source = """
        from syrupy.extensions.single_file import SingleFileSnapshotExtension

        class Bare(SingleFileSnapshotExtension):
            file_extension = ""

        def test_text(snapshot):
            assert snapshot.use_extension(Bare) == b"text"
    """
    suite.tests(source, "test_text.py")
    suite.approve("--snapshot-ignore-file-extensions=md")
    assert suite.stored() == before


@pytest.mark.parametrize(
    "source",
    [
        "@pytest.mark.xfail\ndef test_invoice(assert_pdf_matches):\n    assert_pdf_matches('b.pdf')",
        "def test_invoice(assert_pdf_matches, request):\n"
        "    request.applymarker(pytest.mark.xfail)\n    assert_pdf_matches('b.pdf')",
        "def test_invoice(assert_pdf_matches):\n    assert_pdf_matches('b.pdf')\n    pytest.xfail()",
    ],
    ids=["marked", "marked while running", "called afterwards"],
)
def test_updating_an_xfail_test_keeps_the_good_snapshot(project, source):
    project.one_test()
    project.approve()
    before = project.stored()
    project.tests(source)
    project.run("--snapshot-update").assert_outcomes(xfailed=1)
    assert project.stored() == before
    assert not project.report.exists()


@pytest.mark.skipif(not hasattr(pytest, "Subtests"), reason="subtests came with pytest 9")
@pytest.mark.parametrize("trouble", ["assert False", "pytest.skip()"])
def test_a_subtest_that_stops_early_shifts_no_other(project, monkeypatch, trouble):
    project.tests(f"""
        def test_each(assert_pdf_matches, subtests):
            for pdf in ("a.pdf", "b.pdf", "a.pdf"):
                with subtests.test(pdf):
                    if os.environ.pop("TROUBLE", None):
                        {trouble}
                    assert_pdf_matches(pdf)
    """)
    project.approve()
    before = project.stored()
    assert len(before) == 6
    monkeypatch.setenv("TROUBLE", "1")
    project.run("--snapshot-update")
    assert project.stored() == before


def test_new_only_writes_what_is_missing_and_changes_nothing(project):
    project.one_test()
    project.approve()
    before = project.stored()
    project.tests("""
        def test_invoice(assert_pdf_matches):
            assert_pdf_matches("b.pdf")

        def test_new(assert_pdf_matches):
            assert_pdf_matches("b.pdf")
    """)
    project.run("--snapshot-update-new-only").assert_outcomes(passed=1, failed=1)
    after = project.stored()
    assert after.pop("test_new.pdfsnap")
    assert after.pop("test_new.approved.pdf")
    assert after == before


def test_the_snapshot_folder_can_be_renamed(project):
    project.one_test()
    project.approve("--snapshot-dirname=golden")
    assert (project.path / "golden/test_pdf/test_invoice.pdfsnap").exists()
    project.tests("def test_other(): pass")
    project.approve("--snapshot-dirname=golden")
    assert project.stored() == {}


@pytest.mark.skipif(not hasattr(os, "fork"), reason="pytest-forked needs fork")
@pytest.mark.skipif(pytest.version_tuple >= (9, 1), reason="pytest-forked runs on pytest 9.0 or earlier")
def test_an_update_under_a_forking_runner_loses_nothing(suite):
    before = suite.stored()
    suite.run("--snapshot-update", "--forked", "sub").assert_outcomes(passed=1)
    assert suite.stored() == before


def test_an_update_under_an_unknown_runner_loses_nothing(suite):
    """It reports each test as passed, and nothing that the fixture noted arrives."""
    conftest = """
        import pytest

        def pytest_runtest_protocol(item):
            for when in ("setup", "call", "teardown"):
                report = pytest.TestReport(item.nodeid, item.location, {}, "passed", None, when)
                item.ihook.pytest_runtest_logreport(report=report)
            return True
    """
    suite.write("conftest.py", conftest)
    before = suite.stored()
    suite.run("--snapshot-update")
    assert suite.stored() == before
