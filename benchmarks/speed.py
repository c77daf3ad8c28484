"""Times whole assertions in a warm pytest process: python -m benchmarks.speed [--pages 1,10] [--kinds text]

Each document is approved in one pytest run and timed in a second, beside the other tools.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import workloads

TIMED_TESTS = Path(__file__).with_name("timed_assertions.py")


def run_pytest(folder, *flags):
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parent.parent)}
    command = [sys.executable, "-m", "pytest", "-q", *flags]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)


def measure(kind, pages):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for variant, pdf in workloads.variants(kind, pages).items():
            (folder / f"{variant}.pdf").write_bytes(pdf)
        (folder / "test_speed.py").write_bytes(TIMED_TESTS.read_bytes())
        run_pytest(folder, "--snapshot-update")
        run_pytest(folder)
        (snapshot,) = folder.glob("__snapshots__/*/*unchanged*")
        figures = json.loads((folder / "figures.json").read_text())
        return figures | {"KB a page": snapshot.stat().st_size / pages / 1000}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", default="1,10,100,1000")
    parser.add_argument("--kinds", default=",".join(workloads.available_kinds()))
    arguments = parser.parse_args()
    columns = []
    for kind in arguments.kinds.split(","):
        for pages in map(int, arguments.pages.split(",")):
            figures = measure(kind, pages)
            if not columns:
                columns = list(figures)
                print(f"| Document | Pages | {' | '.join(columns)} |\n|{' --- |' * (len(columns) + 2)}")
            cells = (f"{figures[key]:,.{figures[key] < 20:d}f}" if key in figures else "" for key in columns)
            print(f"| {kind} | {pages:,} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
