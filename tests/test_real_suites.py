"""The plugin beside other plugins, and in the situations that real suites put it in."""

import json

import pikepdf
import pypdfium2
import pytest
from documents import drawn, rewritten, writing
from helpers import DATA, snapshot_of

from pytest_pdfcmp._signature.snapshot import read_snapshot

SITUATIONS = {
    "coverage": ("", "--cov=."),
    "no sockets": ("", "--disable-socket"),
    "no cache": ("", "-p no:cacheprovider"),
    "xdist": ("", "-n2"),
    "importlib mode": ("", "--import-mode=importlib"),
    "frozen time": (
        "import freezegun; clock = freezegun.freeze_time(); clock.start(); request.addfinalizer(clock.stop)",
        "",
    ),
    "another directory": ("monkeypatch.chdir(tmp_path)", ""),
    "own use of pypdfium2": ("import pypdfium2; pypdfium2.PdfDocument(pdf)[0].render()", ""),
}


@pytest.mark.parametrize(("preparation", "arguments"), SITUATIONS.values(), ids=SITUATIONS)
def test_it_approves_and_fails_with_warnings_as_errors(project, preparation, arguments):
    project.write("pytest.ini", "[pytest]\nfilterwarnings = error\n")
    project.tests(f"""
        def test_invoice(assert_pdf_matches, request, monkeypatch, tmp_path):
            pdf = os.path.abspath("a.pdf")
            {preparation}
            assert_pdf_matches(pdf)
    """)
    assert list(project.approve(*arguments.split())) == ["test_invoice.pdfsnap"]
    project.change_a()
    result = project.run(*arguments.split())
    result.assert_outcomes(failed=1)
    assert "[-1,204.50-]{+1,284.50+}" in result.stdout.str()
    assert "1,284.50" in (project.report / "index.html").read_text(encoding="utf-8")
    assert not result.stderr.str().strip()


def test_calls_from_threads_each_get_their_own_verdict(project):
    project.tests("""
        from concurrent.futures import ThreadPoolExecutor

        def test_threads(assert_pdf_matches):
            with ThreadPoolExecutor(4) as pool:
                list(pool.map(lambda n: assert_pdf_matches("ab"[n % 2] + ".pdf", name=str(n)), range(8)))
    """)
    snapshots = project.approve()
    assert [b"1,284.50" in snapshots[f"test_threads@{n}.pdfsnap"] for n in range(8)] == [False, True] * 4
    assert project.run().ret == 0


def test_only_the_last_attempt_of_a_rerun_is_reported(project):
    project.tests("""
        FLAKY = os.environ.get("FLAKY", "a").split()

        def test_flaky(assert_pdf_matches):
            assert_pdf_matches(FLAKY.pop(0) + ".pdf")

        def test_broken(assert_pdf_matches):
            assert_pdf_matches("b.pdf" if "FLAKY" in os.environ else "a.pdf")
    """)
    project.approve()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FLAKY", "b a")
        project.run("--reruns=2").assert_outcomes(passed=1, failed=1)
    failures = json.loads((project.report / "report.json").read_text())["failures"]
    assert [failure["test"] for failure in failures] == ["test_pdf.py::test_broken"]


def test_a_checkout_that_cannot_be_written_still_gets_its_verdicts(project):
    project.one_test()
    project.approve()
    # Permissions do not bind root, so every write of ours is refused instead.
    conftest = """
        import pathlib

        def refuse(self, *arguments, **options):
            raise PermissionError(13, "Read-only file system")

        def pytest_collection_finish():
            pathlib.Path.mkdir = refuse
    """
    project.write("conftest.py", conftest)
    assert project.run().ret == 0
    project.change_a()
    result = project.run()
    assert result.ret == 1
    result.stdout.fnmatch_lines(
        ["E *1,284.50*", "The PDF report in * could not be written: *Read-only file system"]
    )


def test_a_script_without_a_main_guard_runs_once(project):
    script = (
        'from pytest_pdfcmp import compare\nprint("ran")\nprint(compare("a.pdf", "b.pdf").changed_pages)\n'
    )
    result = project.pytester.runpython(project.write("script.py", script))
    assert (result.outlines, result.errlines) == (["ran", "[1]"], [])


def test_locale_and_hash_seed_do_not_shape_a_snapshot(project, monkeypatch):
    project.write("a.pdf", (DATA / "pairs/weasyprint-invoice/before.pdf").read_bytes())
    project.one_test('"a.pdf", ignore_text={"Bill", "INV"}, checks={"text", "links", "attachments"}')
    found = []
    for seed, locale in (("1", "C"), ("2", "tr_TR.UTF-8")):
        monkeypatch.setenv("PYTHONHASHSEED", seed)
        monkeypatch.setenv("LC_ALL", locale)
        monkeypatch.setenv("PYTHONUTF8", "0")
        found.append(project.approve())
        for file in project.snapshot.parent.iterdir():
            file.unlink()
    assert found[0] == found[1]


def test_an_installed_font_is_drawn_like_one_that_no_machine_has():
    def naming(font):
        def edit(pdf):
            pdf.pages[0].Resources.Font.F1.BaseFont = pikepdf.Name(f"/{font}")

        return rewritten(drawn(writing("Invoice total")), edit)

    def with_host_fonts(pdf):
        with pypdfium2.PdfDocument(pdf) as document:
            return document[0].render().to_pil().tobytes()

    absent = naming("NoSuchFace")
    candidates = map(naming, ("DejaVuSerif", "LiberationSerif", "Georgia", "Verdana"))
    installed = next((pdf for pdf in candidates if with_host_fonts(pdf) != with_host_fonts(absent)), None)
    if installed is None:
        pytest.skip("this machine has none of the fonts that the test knows")
    assert len({read_snapshot(snapshot_of(pdf)).pages[0].ink for pdf in (installed, absent)}) == 1


def test_a_page_reads_the_same_whatever_was_read_before_it():
    def edit(pdf):
        pdf.pages[0].Resources.Font.F1.BaseFont = pikepdf.Name.NoSuchFace

    pages = read_snapshot(snapshot_of(rewritten(drawn(*[writing("Invoice total")] * 3), edit))).pages
    assert len({page.identity for page in pages}) == 1
