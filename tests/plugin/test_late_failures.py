"""Mismatches that fail a test at its end: those with no snapshot, and all under --pdfcmp-keep-going."""

import os

import pytest

UNITTEST = """
    import unittest

    class TestBills(unittest.TestCase):
        @pytest.fixture(autouse=True)
        def attach(self, assert_pdf_matches):
            self.matches = assert_pdf_matches

        def end(self, statement):
            self.matches("a.pdf")
            if os.path.exists("changed"):
                exec(statement)

        def test_skipped(self):
            self.end("self.skipTest('no printer')")

        def test_failed(self):
            self.end("self.fail('out of' + ' paper')")

        def test_failed_twice(self):
            self.end("self.addCleanup(self.fail, 'out of' + ' ink'); self.skipTest('no printer')")

        def test_xfailed(self):
            self.end("pytest.xfail()")

        @unittest.expectedFailure
        def test_known_to_be_wrong(self):
            self.matches("b.pdf")
"""


def test_a_first_run_shows_every_pdf_of_a_test(project):
    project.tests("""
        def test_bills(assert_pdf_matches):
            assert_pdf_matches("a.pdf")
            assert_pdf_matches("b.pdf")
            assert_pdf_matches("b.pdf", name="may")
    """)
    result = project.run()
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(
        [
            '> * assert_pdf_matches("a.pdf")',
            "E *test_bills.pdfsnap does not exist yet",
            "E *test_bills+2.pdfsnap does not exist yet",
            "E *test_bills@may.pdfsnap does not exist yet",
        ]
    )
    assert len(project.failures()) == 3
    assert project.pdfcmp("accept").returncode == 0
    assert project.run().ret == 0


@pytest.mark.parametrize("stop", ["assert False", 'assert_pdf_matches("b.pdf")'])
def test_a_test_that_stopped_after_a_new_pdf_offers_no_update(project, stop):
    project.one_test()
    project.approve()
    project.tests(f"""
        def test_invoice(assert_pdf_matches):
            assert_pdf_matches("a.pdf", name="seen")
            {stop}
            assert_pdf_matches("a.pdf", name="unseen")
    """)
    result = project.run()
    result.stdout.fnmatch_lines(["E *To approve this PDF: pdfcmp accept *"])
    result.stdout.no_fnmatch_line("E *--snapshot-update*")


def test_nothing_that_ends_a_unittest_hides_its_mismatch(project):
    project.tests(UNITTEST)
    project.approve()
    project.change_a()
    project.write("changed", "")
    result = project.run("--pdfcmp-keep-going")
    result.assert_outcomes(failed=4, xfailed=1)
    assert len(project.failures()) == 4
    result.stdout.fnmatch_lines_random(["*out of paper*", "*out of ink*"])


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_mismatch_is_raised_at_once_where_the_test_could_not_fail_for_it(project):
    project.tests("""
        LEFT = []

        def test_in_a_child(assert_pdf_matches):
            LEFT.append(assert_pdf_matches)
            if not os.fork():
                try:
                    assert_pdf_matches("a.pdf")
                except AssertionError:
                    os._exit(7)
                os._exit(0)
            assert os.waitstatus_to_exitcode(os.wait()[1]) == 7

        def test_after_its_test():
            with pytest.raises(AssertionError, match="does not exist yet"):
                LEFT[0]("a.pdf")
    """)
    project.run("--pdfcmp-keep-going").assert_outcomes(passed=2)


@pytest.mark.skipif(os.name == "nt", reason="Windows counts handles, not files")
def test_mismatches_hold_no_files_open(project):
    project.tests("""
        import psutil

        def test_many(assert_pdf_matches):
            counts = []
            for _ in range(5):
                assert_pdf_matches("a.pdf")
                counts.append(psutil.Process().num_fds())
            print("opened:", counts[-1] - counts[1])
    """)
    project.approve()
    project.change_a()
    project.run("--pdfcmp-keep-going", "-s").stdout.fnmatch_lines(["*opened: 0"])
    assert len(project.failures()) == 5
    assert "sketch from the snapshot" not in project.html()
    assert project.pdfcmp("accept").returncode == 0
    assert project.stored()["test_many+5.approved.pdf"] == (project.path / "b.pdf").read_bytes()


def test_a_fixture_that_fails_after_a_new_pdf_offers_no_update(project):
    project.tests("""
        @pytest.fixture
        def cover(assert_pdf_matches):
            assert_pdf_matches("a.pdf")
            pytest.skip()

        def test_invoice(cover, assert_pdf_matches):
            assert_pdf_matches("b.pdf")
    """)
    result = project.run()
    assert result.ret == 1
    result.stdout.fnmatch_lines(["E *To approve this PDF: pdfcmp accept *"])
