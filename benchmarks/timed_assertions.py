"""The test module that `speed.py` copies beside its documents. Times are in milliseconds."""

import json
import os
import shutil
import statistics
import subprocess
import threading
import time
from pathlib import Path

import psutil
import pytest

from pytest_pdfcmp import PdfMismatch

DATE = r"\d+ [A-Z][a-z]+ 2026"
# Seconds after which a measurement is not repeated.
PATIENCE, REPEATS = 4, 5
FIGURES = {}

VISUAL_DIFF = """
const { comparePdfToSnapshot } = require("pdf-visual-diff");
(async () => {
  await comparePdfToSnapshot("approved.pdf", "visual", "document", { failOnMissingSnapshot: false });
  const start = performance.now();
  if (!(await comparePdfToSnapshot("unchanged.pdf", "visual", "document"))) process.exit(1);
  console.log(performance.now() - start);
})();
"""


def timed(action):
    times = []
    while len(times) < REPEATS and sum(times) < PATIENCE:
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


@pytest.fixture(scope="module", autouse=True)
def figures_file():
    yield
    Path("figures.json").write_text(json.dumps(FIGURES))


@pytest.fixture
def peak_memory():
    done = threading.Event()

    def watch():
        while not done.wait(0.25):
            processes = [psutil.Process(), *psutil.Process().children()]
            peak = max(process.memory_info().rss for process in processes) / 1e6
            FIGURES["Peak MB"] = max(peak, FIGURES.get("Peak MB", 0))

    threading.Thread(target=watch, daemon=True).start()
    yield
    done.set()


@pytest.mark.parametrize("variant", ["cold", "unchanged", "one_changed", "all_read", "all_changed"])
def test_assertion(request, pytestconfig, variant):
    updating = pytestconfig.option.update_snapshots
    pdf = Path("approved.pdf" if updating else "unchanged.pdf" if variant == "cold" else f"{variant}.pdf")
    start = time.perf_counter()
    assert_pdf_matches = request.getfixturevalue("assert_pdf_matches")

    def check():
        # Each repeat takes the first one's slot again, since 1,000 pages are slow to approve five times.
        assert_pdf_matches.slots.taken.clear()
        if updating or not variant.endswith("_changed"):
            assert_pdf_matches(pdf, name="pdf", ignore_text=DATE)
        else:
            with pytest.raises(PdfMismatch, match="differs"):
                assert_pdf_matches(pdf, name="pdf", ignore_text=DATE)
            assert_pdf_matches.forget_mismatches()

    if updating or variant == "cold":
        check()
        FIGURES["Cold"] = 1000 * (time.perf_counter() - start)
    else:
        request.getfixturevalue("peak_memory")
        FIGURES[variant.replace("_", " ").capitalize()] = timed(check)


def test_other_tools(pytestconfig):
    from benchmarks import rivals

    FIGURES["Peak MB"] = max(FIGURES.pop("Peak MB", 0), psutil.Process().memory_info().rss / 1e6)
    if pytestconfig.option.update_snapshots:
        pytest.skip("the other tools approve and compare in the timed run")
    approved, unchanged = (Path(f"{name}.pdf").read_bytes() for name in ("approved", "unchanged"))
    for name, snapshot in rivals.SNAPSHOTS.items():
        stored = snapshot(approved)

        def check(snapshot=snapshot, stored=stored):
            assert snapshot(unchanged) == stored

        FIGURES[name] = timed(check)
    # It is too slow to wait for on a long document.
    if os.environ.get("NODE_PATH") and shutil.which("node") and FIGURES["PNG snapshot"] < 3000:
        done = subprocess.run(["node", "-e", VISUAL_DIFF], capture_output=True, text=True, check=False)
        if done.returncode == 0:
            FIGURES["pdf-visual-diff"] = float(done.stdout.split()[-1])
