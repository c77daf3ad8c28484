"""A crash or a hang costs one assertion, and no worker outlives the run."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest
from documents import drawn, rewritten, writing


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
            monkeypatch.setattr("pytest_pdfcmp._model.limits.MAX_SECONDS_PER_PAGE", 3)
            assert_pdf_matches("slow.pdf")
        {AFTERWARDS}""")
    result = slow.run("--snapshot-update", "-W", "error")
    result.assert_outcomes(failed=1, passed=1)
    result.stdout.fnmatch_lines(["E * slow.pdf took over 3 seconds to read, at page 2."])


def test_a_crash_fails_one_assertion_and_names_the_page(slow):
    slow.tests(f"""
        import psutil, threading

        def kill_the_busiest_worker():
            max(psutil.Process().children(), key=lambda child: child.cpu_times().user).kill()

        def test_crash(assert_pdf_matches):
            assert_pdf_matches("a.pdf")
            threading.Timer(3, kill_the_busiest_worker).start()
            assert_pdf_matches("slow.pdf")

        def test_killed_while_idle(assert_pdf_matches):
            assert_pdf_matches("a.pdf")
            kill_the_busiest_worker()
            assert_pdf_matches("b.pdf")
        {AFTERWARDS}""")
    result = slow.run("--snapshot-update", "-W", "error")
    result.assert_outcomes(failed=1, passed=2)
    result.stdout.fnmatch_lines(["E * slow.pdf crashed the PDF reader or ran it out of memory, at page 2."])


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
