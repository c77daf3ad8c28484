"""Other ways to group tests give each its own file, under the same name in every pytest."""


def test_tests_of_one_name_under_pytest_describe_get_a_file_each(project):
    project.tests("""
        def describe_invoice():
            def it_renders(assert_pdf_matches):
                assert_pdf_matches("a.pdf")

        def describe_receipt():
            def it_renders(assert_pdf_matches):
                assert_pdf_matches("b.pdf")
    """)
    snapshots = project.approve(plugins=["pytest-describe"])
    assert len(set(snapshots.values())) == 2
    project.run(plugins=["pytest-describe"]).assert_outcomes(passed=2)
    assert project.approve(plugins=["pytest-describe"]) == snapshots


UNITTEST_SUBTESTS = """
    import unittest

    class TestMonths(unittest.TestCase):
        @pytest.fixture(autouse=True)
        def bring(self, assert_pdf_matches):
            self.assert_pdf_matches = assert_pdf_matches

        def test_each(self):
            for pdf in ("a.pdf", "b.pdf"):
                with self.subTest(pdf):
                    self.assert_pdf_matches(pdf)
"""


def test_unittest_subtests_have_the_same_names_under_every_pytest(project):
    project.tests(UNITTEST_SUBTESTS)
    assert sorted(project.approve()) == ["TestMonths.test_each+s1.pdfsnap", "TestMonths.test_each.pdfsnap"]


def test_unittest_subtests_keep_the_files_that_pytest_8_named(project):
    project.tests(UNITTEST_SUBTESTS)
    project.approve()
    for file in project.path.glob("__snapshots__/*/*+s1.*"):
        file.rename(file.with_name(file.name.replace("+s1.", "+2.")))
    before = project.stored()
    assert "TestMonths.test_each+2.pdfsnap" in before
    assert project.run().ret == 0
    project.approve()
    assert project.stored() == before
