import os
import re
import stat

import pytest
from documents import drawn, prose, text_page, together

from pytest_pdfcmp._model.escaping import shortened


def test_a_missing_snapshot_fails_and_says_how_to_approve_it(project):
    project.one_test()
    result = project.run()
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(
        [
            "E * Snapshot test_invoice.pdfsnap does not exist yet",
            "E * To approve this PDF: pytest --snapshot-update test_pdf.py::test_invoice",
        ]
    )
    assert not project.snapshots()


def test_a_failure_names_the_pages_and_shows_the_words(project):
    def statement(total, logo):
        pages = [text_page(number) for number in range(10)]
        pages[4] = text_page(4, total)
        pages[6] = together(pages[6], lambda canvas: logo and canvas.rect(405, 27, 108, 54, stroke=0, fill=1))
        return drawn(*pages)

    project.one_test()
    project.write("a.pdf", statement("1,204.50", logo=True))
    project.approve()
    project.write("a.pdf", statement("1,284.50", logo=False))
    output = project.run().stdout
    assert [re.sub(r"0\.\d\d", "0.nn", line[1:].strip()) for line in output.lines if line[:2] == "E "] == [
        "pytest_pdfcmp.PdfMismatch: PDF differs from test_invoice.pdfsnap"
        " on pages 5 and 7 of 10 (worst: page 7, score 0.nn)",
        "",
        "page 5  text changed",
        "... total for this period is [-1,204.50-]{+1,284.50+} EUR including tax",
        "page 7  fill removed",
        f'#000000, 108 x 54 pt, below "{shortened(prose("6 24", 9), 40)}"',
        "",
        "To accept: pytest --snapshot-update test_pdf.py::test_invoice",
    ]
    output.no_fnmatch_line("*pytest_pdfcmp?_*")


def test_the_diff_is_coloured_on_a_terminal_and_plain_in_junit(project):
    project.one_test()
    project.approve()
    project.change_a()
    output = project.run("--color=yes", "--junitxml=junit.xml").stdout.str()
    assert "\x1b[31m[-1,204.50-]\x1b[0m\x1b[32m{+1,284.50+}\x1b[0m" in output
    junit = (project.path / "junit.xml").read_text()
    assert "Invoice total [-1,204.50-]{+1,284.50+} EUR" in junit
    assert "To accept: pytest --snapshot-update" in junit


def test_every_kind_of_input_gives_the_same_snapshot(project):
    project.tests("""
        import io, pathlib, tempfile

        def test_inputs(assert_pdf_matches):
            data = pathlib.Path("a.pdf").read_bytes()
            written = io.BytesIO()
            written.write(data)
            with open("a.pdf", "rb") as file, tempfile.SpooledTemporaryFile() as spool:
                spool.write(data)
                for pdf in ("a.pdf", pathlib.Path("a.pdf"), data, bytearray(data), written, file, spool):
                    assert_pdf_matches(pdf)
            assert written.tell() == len(data)
    """)
    snapshots = project.approve()
    assert len(snapshots) == 7
    assert len(set(snapshots.values())) == 1


def test_each_assertion_gets_a_file_of_its_own(project):
    project.tests("""
        def test_several(assert_pdf_matches):
            assert_pdf_matches("a.pdf")
            assert_pdf_matches("b.pdf", name="march")
            assert_pdf_matches("b.pdf")

        class TestBilling:
            @pytest.mark.parametrize("pdf", ["a", "b"])
            def test_kind(self, assert_pdf_matches, pdf):
                assert_pdf_matches(pdf + ".pdf")
    """)
    assert set(project.approve()) == {
        "test_several.pdfsnap",
        "test_several@march.pdfsnap",
        "test_several+2.pdfsnap",
        "TestBilling.test_kind[a].pdfsnap",
        "TestBilling.test_kind[b].pdfsnap",
    }
    project.run().stdout.fnmatch_lines(["5 snapshots passed."])


def test_awkward_ids_never_share_a_file_even_ignoring_case(project):
    project.tests("""
        IDS = ["a/b", "ab", "a_b", "AB", "Ab", "é", "a:b", "a+2", "a@b", "..", "a b", "a::b"]
        IDS += ["x" * 300, "x" * 301]

        @pytest.mark.parametrize("key", IDS)
        def test_id(assert_pdf_matches, key):
            assert_pdf_matches("a.pdf")

        def test_name(assert_pdf_matches):
            for name in IDS:
                assert_pdf_matches("a.pdf", name=name)

        def test_twin(assert_pdf_matches):
            assert_pdf_matches("a.pdf")

        def test_TWIN(assert_pdf_matches):
            assert_pdf_matches("b.pdf")
    """)
    snapshots = project.approve("-W", "error")
    assert len({name.lower() for name in snapshots}) == 30
    assert all(name.isascii() and len(name) < 120 for name in snapshots)
    assert project.run("-W", "error").ret == 0
    assert project.approve() == snapshots


def test_a_name_used_twice_is_an_error(project):
    project.tests("""
        def test_twice(assert_pdf_matches):
            assert_pdf_matches("a.pdf", name="may")
            assert_pdf_matches("b.pdf", name="may")
    """)
    project.run("--snapshot-update").stdout.fnmatch_lines(["E * name='may' is used twice in this test*"])
    assert b"1,204.50" in project.snapshots()["test_twice@may.pdfsnap"]


def test_without_a_kept_pdf_an_update_rewrites_only_the_pages_that_changed(project):
    project.write("pytest.ini", "[pytest]\npdfcmp_keep_pdf = false\n")

    def statement(total, footer):
        return drawn(text_page(1, footer=footer), text_page(2, total, footer))

    project.one_test('"a.pdf", text_tolerant=True, threshold=0.985')
    project.write("a.pdf", statement("1,204.50", "monday"))
    (before,) = project.approve().values()
    project.write("a.pdf", statement("1,284.50", "friday"))
    (after,) = project.approve().values()
    assert before.partition(b"== page 2")[0] == after.partition(b"== page 2")[0]
    assert b"1,284.50" in after


def test_ini_defaults_apply_and_a_call_adds_its_masks(project):
    project.write("pytest.ini", "[pytest]\npdfcmp_ignore_text = Invoice\npdfcmp_checks = text, style\n")
    project.one_test(r'"a.pdf", ignore_text=r"[\d,.]+"')
    (snapshot,) = project.approve().values()
    assert b"  <ignored> total <ignored> EUR\n" in snapshot
    project.change_a()
    assert project.run().ret == 0


@pytest.mark.parametrize(
    "setting",
    [
        "ignore_text = (",
        "ignore_regions = 1,2",
        "pages = first",
        "checks = txt",
        "threshold = high",
        "text_tolerant = perhaps",
        "keep_pdf = perhaps",
        "position_tolerance = -1",
        'ignore_text = "INV-\\d+"',
        "ignore_text = INV-\\d+  # the number",
    ],
)
def test_a_bad_ini_value_is_a_usage_error_that_names_it(project, setting):
    project.write("pytest.ini", f"[pytest]\npdfcmp_{setting}\n")
    result = project.run()
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines([f"*pdfcmp_{setting.split()[0]} *"])


@pytest.mark.skipif(pytest.version_tuple < (9,), reason="native TOML came with pytest 9")
def test_defaults_may_be_native_toml(project):
    (project.path / "pytest.ini").unlink()
    project.write("pyproject.toml", "[tool.pytest]\npdfcmp_text_tolerant = true\npdfcmp_threshold = 0.0\n")
    project.one_test()
    project.approve()
    project.change_a()
    assert project.run().ret == 0


@pytest.mark.skipif(os.name == "nt", reason="Windows has no file modes")
def test_snapshots_get_ordinary_permissions(project):
    project.one_test()
    project.approve()
    assert stat.S_IMODE(project.snapshot.stat().st_mode) == stat.S_IMODE(
        (project.path / "a.pdf").stat().st_mode
    )


def test_the_fixture_is_described_in_the_list_of_fixtures(project):
    project.run("--fixtures").stdout.fnmatch_lines(["assert_pdf_matches -- *", "*Assert that a PDF*"])


@pytest.mark.fresh_processes
def test_a_run_without_the_fixture_loads_nothing_heavy_and_starts_no_process(project):
    project.tests("""
        import sys
        import pytest_pdfcmp

        def test_light():
            import psutil
            heavy = {"numpy", "PIL", "pypdfium2", "pdfplumber", "pikepdf", "zxingcpp", "jinja2"}
            assert heavy.isdisjoint(sys.modules)
            assert not psutil.Process().children()
    """)
    project.run().assert_outcomes(passed=1)


@pytest.mark.fresh_processes
def test_a_regenerated_document_passes_without_a_worker_or_a_heavy_import(project):
    project.tests("""
        import sys, psutil

        def test_invoice(assert_pdf_matches, pytestconfig):
            assert_pdf_matches("a.pdf")
            if not pytestconfig.option.update_snapshots:
                assert {"numpy", "PIL", "pypdfium2", "pikepdf", "jinja2"}.isdisjoint(sys.modules)
                assert not psutil.Process().children()
    """)
    project.write("a.pdf", drawn(text_page(0), invariant=True))
    project.approve()
    project.write("a.pdf", drawn(text_page(0)))
    project.run().assert_outcomes(passed=1)
