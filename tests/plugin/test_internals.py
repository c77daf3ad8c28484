"""When one of these fails, an upgrade changed a private name that `_pytest/internals.py` uses."""

import re

from helpers import ROOT


def test_pytest_still_evaluates_xfail_marks_for_us(project):
    project.tests("""
        from pytest_pdfcmp._pytest.internals import has_xfail_mark

        def test_marks(request):
            request.applymarker(pytest.mark.xfail("1 == 2", reason="a condition as a string"))
            assert not has_xfail_mark(request.node)
            request.applymarker(pytest.mark.xfail("1 == 1", reason="a condition as a string"))
            print("marked:", has_xfail_mark(request.node))
    """)
    project.run("-s").stdout.fnmatch_lines(["*marked: True*"])


def test_pytest_still_keeps_a_unittests_errors_where_we_look(project):
    project.tests("""
        import unittest
        from pytest_pdfcmp._pytest.internals import take_unittest_errors

        class TestErrors(unittest.TestCase):
            @pytest.fixture(autouse=True)
            def attach(self, request):
                self.addCleanup(lambda: print("taken:", *take_unittest_errors(request.node)))

            def test_failing(self):
                self.fail("on purpose")
    """)
    project.run("-s").stdout.fnmatch_lines(["*taken: on purpose", "*1 passed*"])


def test_syrupy_still_keeps_its_report_where_we_look_and_caches_its_count(project):
    conftest = """
        from pytest_pdfcmp._pytest.internals import forget_unused_count, syrupy_report

        def pytest_unconfigure(config):
            report = syrupy_report(config)
            vars(report)["num_unused"] = 7
            forget_unused_count(report)
            print("unused:", report.num_unused)
    """
    project.write("conftest.py", conftest)
    project.tests("def test_nothing(): pass")
    project.run().stdout.fnmatch_lines(["unused: 0"])


def test_no_other_module_reaches_into_pytest_or_syrupy():
    private = re.compile(
        r"(?:from|import) _pytest|syrupy[\w.]*\._|(?:config|item|session|request)\._(?!replace)[a-z]"
    )
    users = [
        file.name
        for file in (ROOT / "pytest_pdfcmp").rglob("*.py")
        if private.search(file.read_text("utf-8"))
    ]
    assert users == ["internals.py"]
