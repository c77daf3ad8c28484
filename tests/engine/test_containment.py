"""A worker's failure costs one assertion and is named for what it is, and no worker outlives the run."""

import os
import shutil
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import psutil
import pytest
from documents import drawn, rewritten, writing

from pytest_pdfcmp import PdfcmpError, UnreadablePdf
from pytest_pdfcmp._engine.source import spooled
from pytest_pdfcmp._engine.workers import WORKERS, Job
from pytest_pdfcmp._model import limits

pytestmark = pytest.mark.fresh_processes


@pytest.fixture
def in_worker():
    """Runs statements in a new worker, as the job for page 1 of a PDF. No PDF fails in all these ways."""
    WORKERS.stop()
    with spooled(drawn(writing("One"))) as source:
        yield lambda code: list(WORKERS.run([Job("page 1", partial(exec, code, {}), [source])]))
    WORKERS.stop()


@pytest.fixture
def slow(project):
    """Page 2 of slow.pdf takes PDFium many minutes to draw."""
    strokes = b"900 w " + b"0 0 m 99 800 500 9 595 842 c S\n" * 300_000
    pdf = rewritten(drawn(writing("One"), writing("Two")), lambda pdf: pdf.pages[1].contents_add(strokes))
    project.write("slow.pdf", pdf)
    return project


AFTERWARDS = """
        def test_next(assert_pdf_matches):
            assert_pdf_matches("a.pdf")
"""


def test_a_hang_fails_one_assertion_and_names_the_page(slow):
    slow.tests(f"""
        def test_hang(assert_pdf_matches, monkeypatch):
            assert_pdf_matches("a.pdf")
            monkeypatch.setattr("pytest_pdfcmp._model.limits.MAX_SECONDS_PER_PAGE", 1)
            assert_pdf_matches("slow.pdf")
        {AFTERWARDS}""")
    result = slow.run("--snapshot-update", "-W", "error")
    result.assert_outcomes(failed=1, passed=1)
    result.stdout.fnmatch_lines(["E * slow.pdf took over 1 seconds of processor time to read, at page 2."])


def test_a_killed_worker_fails_one_assertion_and_names_the_page(slow):
    slow.tests(f"""
        import psutil, threading, time

        def busiest_worker():
            return max(psutil.Process().children(recursive=True), key=lambda child: child.cpu_times().user)

        def kill_when_stuck(seconds_before):
            while busiest_worker().cpu_times().user < seconds_before + 1.5:
                time.sleep(0.1)
            busiest_worker().kill()

        def test_killed(assert_pdf_matches):
            assert_pdf_matches("a.pdf")
            threading.Thread(target=kill_when_stuck, args=[busiest_worker().cpu_times().user]).start()
            assert_pdf_matches("slow.pdf")

        def test_killed_while_idle(assert_pdf_matches):
            assert_pdf_matches("a.pdf")
            busiest_worker().kill()
            assert_pdf_matches("b.pdf")
        {AFTERWARDS}""")
    result = slow.run("--snapshot-update", "-W", "error")
    result.assert_outcomes(failed=1, passed=2)
    result.stdout.fnmatch_lines(["E * A worker process was ended *, at page 2 of slow.pdf."])


@pytest.mark.parametrize(
    ("code", "kind", "message"),
    [
        (
            "import faulthandler; faulthandler._sigsegv()",
            UnreadablePdf,
            r"crashed the PDF reader \(.+\), at page 1",
        ),
        ("raise MemoryError", UnreadablePdf, "The PDF ran the PDF reader out of memory, at page 1"),
        (
            "from pytest_pdfcmp._model import limits; limits.MAX_WORKER_BYTES = 1\nwhile True: pass",
            UnreadablePdf,
            "The PDF needs over 4 GB of memory to read, at page 1",
        ),
        ("import os; os._exit(9)", PdfcmpError, r"worker process was ended \(exit status 9\), at page 1"),
        ("raise SystemExit('No licence')", RuntimeError, "SystemExit: No licence"),
    ],
    ids=["crash", "no memory", "memory limit", "exit", "SystemExit"],
)
def test_each_way_to_fail_is_named_and_the_next_job_runs(in_worker, code, kind, message):
    with pytest.raises(kind, match=message) as caught:
        in_worker(code)
    assert isinstance(caught.value, UnreadablePdf) == (kind is UnreadablePdf)
    in_worker("pass")


def test_a_worker_that_cannot_start_says_why(in_worker, monkeypatch, tmp_path):
    with monkeypatch.context() as patch:
        patch.setenv("PYTHONHOME", str(tmp_path))
        with pytest.raises(PdfcmpError, match=r"(?s)A worker process could not start.*encodings"):
            in_worker("pass")
    with monkeypatch.context() as patch:
        patch.setattr(sys, "executable", str(tmp_path / "gone"))
        with pytest.raises(PdfcmpError, match=r"A worker process could not start.*gone"):
            in_worker("pass")
    in_worker("pass")


@pytest.mark.skipif(os.name == "nt", reason="Windows has no cap on the size of files")
def test_a_full_disk_is_not_blamed_on_the_pdf(in_worker):
    in_worker("import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))")
    # Larger than a pipe holds, so the worker fails while it is still being sent.
    with spooled(drawn(writing("Two")) + b" " * 3_000_000) as source:
        jobs = [Job("page 1", os.getpid, [source])]
        with pytest.raises(PdfcmpError, match=r"could not copy a PDF to .+: File too large"):
            list(WORKERS.run(jobs))
        assert list(WORKERS.run(jobs))


def test_nothing_waits_on_the_standard_input_of_a_worker(in_worker):
    """On Windows, numpy's import hangs while a thread reads a pipe that is standard input."""
    in_worker("import os, stat; assert stat.S_ISCHR(os.fstat(0).st_mode) and os.read(0, 1) == b''")


def test_time_in_which_a_worker_does_not_run_is_not_counted(in_worker, monkeypatch):
    in_worker("pass")
    monkeypatch.setattr(limits, "MAX_SECONDS_PER_PAGE", 0.3)
    in_worker("import time; time.sleep(1.2)")


def test_each_page_has_the_whole_time_limit(in_worker, monkeypatch):
    in_worker("import time\nwhile time.process_time() < 0.5: pass")
    monkeypatch.setattr(limits, "MAX_SECONDS_PER_PAGE", 0.3)
    in_worker("import time; time.sleep(0.7)")


def test_a_worker_that_gets_a_small_share_of_a_core_is_waited_for(in_worker, monkeypatch):
    in_worker("pass")
    monkeypatch.setattr(limits, "MAX_STALLED_SECONDS", 1)
    in_worker(
        "import time\n"
        "for _ in range(6):\n"
        "    end = time.process_time() + 0.02\n"
        "    while time.process_time() < end: pass\n"
        "    time.sleep(0.2)"
    )


def test_a_worker_that_waits_for_ever_is_given_up(in_worker, monkeypatch):
    in_worker("pass")
    monkeypatch.setattr(limits, "MAX_STALLED_SECONDS", 1)
    with pytest.raises(PdfcmpError, match="A worker process stood still for 1 seconds, at page 1 of"):
        in_worker("import time; time.sleep(10)")


@pytest.mark.skipif(os.name == "nt", reason="the launcher is a shell script")
def test_a_worker_may_start_through_a_launcher_that_prints(in_worker, monkeypatch, tmp_path):
    """In a virtual environment on Windows too, the process that is started is not the one that works."""
    launcher = tmp_path / "python"
    launcher.write_text(f'#!/bin/sh\nprintf Welcome\n"{sys.executable}" "$@"\nexit $?\n')
    launcher.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(launcher))
    in_worker("pass")
    monkeypatch.setattr(limits, "MAX_SECONDS_PER_PAGE", 0.1)
    with pytest.raises(UnreadablePdf, match="seconds of processor time"):
        in_worker("while True: pass")


def test_a_worker_does_not_keep_the_temporary_folder_of_the_test_that_started_it(project):
    project.tests("""
        import psutil, shutil, tempfile

        def test_first(assert_pdf_matches, monkeypatch, tmp_path):
            monkeypatch.setenv("TMPDIR", str(tmp_path))
            monkeypatch.setattr(tempfile, "tempdir", None)
            assert_pdf_matches("a.pdf")
            os.environ["FOLDER"] = str(tmp_path)

        def test_second(assert_pdf_matches):
            (worker, *_) = psutil.Process().children()
            folder = worker.cwd()
            shutil.rmtree(os.environ["FOLDER"])
            assert_pdf_matches("b.pdf")
            assert os.path.exists(folder)
    """)
    project.run("--snapshot-update").assert_outcomes(passed=2)


@pytest.mark.parametrize("package", ["pytest_pdfcmp", "psutil"])
def test_a_worker_imports_the_same_copy_of_a_package_as_its_parent(project, package):
    shutil.copytree(Path(sys.modules[package].__file__).parent, project.path / "vendor" / package)
    if package == "psutil":
        project.write("vendor/psutil-7.0.dist-info/METADATA", "Name: psutil\n")
    project.write("vendor/queue.py" if package == "psutil" else "vendor/numpy.py", "raise SystemExit")
    script = f"""
        import queue, sys
        sys.path.insert(0, "vendor")
        import {package}
        from functools import partial
        from pytest_pdfcmp._engine.source import spooled
        from pytest_pdfcmp._engine.workers import WORKERS, Job

        with spooled("a.pdf") as source:
            find = partial(eval, "__import__('numpy') and __import__('{package}').__file__", {{}})
            print(*WORKERS.run([Job("page 1", find, [source])]))
    """
    result = project.pytester.runpython(project.write("script.py", script))
    assert result.outlines == [str(project.path / "vendor" / package / "__init__.py")]


@pytest.mark.parametrize("ending", ["kill", "interrupt"])
def test_no_worker_outlives_a_run_that_is_stopped(slow, ending):
    if ending == "interrupt" and os.name == "nt":
        pytest.skip("Ctrl-C cannot be sent to one process on Windows")
    slow.tests("""
        def test_slow(assert_pdf_matches):
            assert_pdf_matches("a.pdf")
            open("started", "w").close()
            assert_pdf_matches("slow.pdf")
    """)
    # A run started in the background inherits an ignored SIGINT.
    slow.write("conftest.py", "import signal\nsignal.signal(signal.SIGINT, signal.default_int_handler)\n")
    run = psutil.Popen(
        [sys.executable, "-m", "pytest", "-p", "syrupy", "-p", "pdfcmp", "--snapshot-update"],
        stdout=subprocess.DEVNULL,
    )
    while not (slow.path / "started").exists():
        assert run.poll() is None
        time.sleep(0.1)
    time.sleep(1)
    children = run.children(recursive=True)
    run.send_signal(signal.SIGINT) if ending == "interrupt" else run.kill()
    status = run.wait(20)
    _, alive = psutil.wait_procs(children, timeout=5)
    assert children
    assert not [child for child in alive if child.status() != psutil.STATUS_ZOMBIE]
    assert ending == "kill" or status == pytest.ExitCode.INTERRUPTED


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on address space")
def test_a_huge_page_is_compared_under_a_cap_on_memory(project):
    for name, width in (("a.pdf", 9e5), ("b.pdf", 4e5)):
        project.write(
            name, drawn(lambda canvas, width=width: canvas.rect(0, 0, width, 9e5, fill=1), size=(1e6, 1e6))
        )
    script = """
        import resource
        resource.setrlimit(resource.RLIMIT_DATA, (1_000_000_000,) * 2)
        from pytest_pdfcmp import compare
        print(compare("a.pdf", "b.pdf").changed_pages)
    """
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, project.write("script.py", script)]
    assert (
        subprocess.run(command, env=environment, capture_output=True, timeout=120, check=True).stdout
        == b"[1]\n"
    )
