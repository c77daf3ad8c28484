"""Runs pytest as a process of its own, and measures it."""

import os
import subprocess
import sys
import time
from typing import NamedTuple

import psutil


class Run(NamedTuple):
    seconds: float
    megabytes: float
    """The most that the pytest process was seen to hold."""


def run_pytest(folder, *flags, status=0, **variables):
    """No other plugin is loaded, since its imports would flatter the ratios."""
    environment = os.environ | variables | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    command = [sys.executable, "-m", "pytest", "-q", "-p", "syrupy", "-p", "pdfcmp", *flags]
    log, peak = folder / "log.txt", 0
    with log.open("wb") as output:
        start = time.perf_counter()
        process = psutil.Popen(command, cwd=folder, env=environment, stdout=output, stderr=subprocess.STDOUT)
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.01)
        seconds = time.perf_counter() - start
    if process.returncode != status:
        sys.exit(log.read_text())
    return Run(seconds, peak / 1e6)


def print_row(*cells):
    texts = (f"{cell:,.{cell < 20:d}f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print(f"| {' | '.join(texts)} |", flush=True)


def print_head(*names):
    print_row(*names)
    print_row(*["---"] * len(names))
