"""The plugin beside other plugins, and in the situations that real suites put it in."""

import re
import shutil
import subprocess
import sysconfig

import pikepdf
import pypdfium2
import pytest
from documents import drawn, rewritten, showing, writing
from helpers import DATA, snapshot_of
from PIL import Image

from pytest_pdfcmp._snapshot.snapshot import read_snapshot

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
    "mock_open, with a worker slow enough to be timed": (
        "monkeypatch.setattr('pytest_pdfcmp._engine.worker_process.POLL_SECONDS', 0.01);"
        "from unittest import mock; monkeypatch.setattr('builtins.open', mock.mock_open(read_data=b'x'))",
        "",
    ),
    "another directory": ("monkeypatch.chdir(tmp_path)", ""),
    "own use of pypdfium2": ("import pypdfium2; pypdfium2.PdfDocument(pdf)[0].render()", ""),
}


@pytest.mark.parametrize(("preparation", "arguments"), SITUATIONS.values(), ids=SITUATIONS)
@pytest.mark.fresh_processes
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


@pytest.mark.fresh_processes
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
    assert [failure["test"] for failure in project.failures()] == ["test_pdf.py::test_broken"]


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


@pytest.mark.fresh_processes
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


def test_an_emoji_in_hebrew_text_fails_under_xdist(project):
    project.one_test()
    project.approve()
    project.write("a.pdf", (DATA / "inputs/emoji-in-hebrew.pdf").read_bytes())
    result = project.run("-n2")
    result.assert_outcomes(failed=1)
    assert re.search("[\U0001f300-\U0001faff]", result.stdout.str())


@pytest.mark.parametrize("name", ["800-links", "300-pages"])
def test_documents_with_large_object_streams_are_approved_and_pass(project, name):
    project.one_test()
    project.write("a.pdf", (DATA / f"inputs/{name}.pdf").read_bytes())
    project.approve()
    project.write("a.pdf", rewritten((project.path / "a.pdf").read_bytes()))
    assert project.run().ret == 0


@pytest.mark.parametrize("pdf", ["locked.pdf", "absent.pdf"])
def test_the_password_is_never_printed(project, monkeypatch, pdf):
    locked = rewritten(drawn(writing("Payslip")), encryption=pikepdf.Encryption(user="hunter2", owner="o"))
    project.write("locked.pdf", locked)
    monkeypatch.setenv("SECRET", "hunter2")
    project.tests(f"""
        from pytest_pdfcmp import compare, read_pdf

        def test_fixture(assert_pdf_matches):
            assert_pdf_matches("{pdf}", password=os.environ["SECRET"])

        def test_compare():
            compare("{pdf}", "absent.pdf", password=os.environ["SECRET"])

        def test_read():
            read_pdf("{pdf}", password=os.environ["SECRET"] + "!")
    """)
    result = project.run("-l", "--full-trace", "--junitxml=junit.xml")
    result.assert_outcomes(failed=3)
    assert "hunter2" not in result.stdout.str() + (project.path / "junit.xml").read_text()


@pytest.mark.fresh_processes
def test_modules_in_the_current_folder_are_not_run(project):
    for name in ("queue", "token", "pickle", "numpy"):
        project.write(f"{name}.py", f"open({str(project.path / 'ran')!r}, 'w')")
    script = shutil.which("pdfcmp", path=sysconfig.get_path("scripts"))
    done = subprocess.run([script, "compare", "a.pdf", "b.pdf"], capture_output=True, check=False)
    assert done.returncode == 1
    assert not (project.path / "ran").exists()


@pytest.mark.fresh_processes
def test_large_uncompressed_scans_raise_no_warning(project):
    def add_pictures(pdf):
        for shade, page in enumerate(pdf.pages):
            ((_, image),) = page.Resources.XObject.items()
            image.write(bytes([200 + shade]) * (2480 * 3508 * 3))
            image.Width, image.Height = 2480, 3508

    pages = [showing(Image.new("RGB", (2, 2), (shade, 0, 0))) for shade in range(14)]
    project.write("a.pdf", rewritten(drawn(*pages), add_pictures, compress_streams=False))
    project.one_test()
    assert project.approve("-W", "error")
    (project.path / "a.pdf").unlink()


def test_a_project_may_have_its_own_snapshot_fixture(project):
    project.tests("""
        @pytest.fixture
        def snapshot():
            return "a disk image"

        def test_invoice(assert_pdf_matches, snapshot):
            assert_pdf_matches("a.pdf")
    """)
    project.approve()
    assert project.run().ret == 0


@pytest.mark.fresh_processes
def test_pyfakefs_is_named_and_its_advice_works(project):
    project.tests("""
        def test_fake(assert_pdf_matches, fs):
            assert_pdf_matches(PDF)

        def test_paused(assert_pdf_matches, fs):
            fs.pause()
            assert_pdf_matches(PDF)

        PDF = open("a.pdf", "rb").read()
    """)
    result = project.run("--snapshot-update", plugins=["fakefs"])
    result.assert_outcomes(failed=1, passed=1)
    result.stdout.fnmatch_lines(["E * pyfakefs is active: *"])


def test_compare_works_in_a_daemonic_process(project):
    script = """
        import multiprocessing
        from pytest_pdfcmp import compare

        def changed_pages(new):
            return compare("a.pdf", new).changed_pages

        if __name__ == "__main__":
            changed_pages("b.pdf")
            with multiprocessing.Pool(2) as pool:
                print(pool.map(changed_pages, ["a.pdf", "b.pdf"]))
    """
    assert project.pytester.runpython(project.write("script.py", script)).outlines == ["[[], [1]]"]


@pytest.mark.fresh_processes
def test_a_run_ended_by_sigterm_leaves_no_copy_of_a_pdf(project, monkeypatch, tmp_path):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    project.tests("""
        import signal

        def test_failing(assert_pdf_matches):
            assert_pdf_matches("a.pdf")

        def test_ended(assert_pdf_matches):
            assert_pdf_matches("a.pdf")
            os.kill(os.getpid(), signal.SIGTERM)
    """)
    assert project.run().ret not in (0, 1)
    assert not [file for file in tmp_path.rglob("*") if file.is_file()]
    assert sorted(file.name for file in project.path.rglob("*.pdf")) == ["a.pdf", "b.pdf"]
