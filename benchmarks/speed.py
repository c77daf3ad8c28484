"""Times assertions beside a PNG snapshot: python -m benchmarks.speed [--pages 1,100] [--kinds Typst,Scans]"""

import argparse
import json
import shutil
import statistics
import tempfile
import timeit
from pathlib import Path

from benchmarks import rivals, workloads
from benchmarks.running import print_head, print_row, run_pytest

CASES = {"unchanged": "Unchanged", "one_changed": "One page changed", "masked": "Masked date changed"}


def measure(kind, pages, folder):
    repeats = 5 if pages <= 100 else 1
    pdfs = workloads.variants(kind, pages)
    for name, date in (("warm", "1 May 2026"), ("warm_changed", "2 May 2026")):
        pdfs[name] = workloads.reportlab(workloads.sheets(40, date=date))
    for name, pdf in pdfs.items():
        (folder / f"{name}.pdf").write_bytes(pdf)
    shutil.copy(Path(__file__).with_name("timed_assertions.py"), folder / "test_speed.py")

    def timed(variant, *flags):
        run = run_pytest(folder, *flags, VARIANT=variant)
        return json.loads((folder / "figures.json").read_text()) | {"pytest_mb": run.megabytes}

    approval = timed("approved", "--snapshot-update")
    runs = [[timed(variant) for _ in range(repeats)] for variant in CASES]
    png = statistics.median(
        timeit.repeat(
            lambda: rivals.png_snapshot(pdfs["unchanged"], workloads.PASSWORD), number=1, repeat=repeats
        )
    )
    times = [statistics.median(run["seconds"] for run in case) for case in runs]
    everything = [approval, *(run for case in runs for run in case)]
    (snapshot,) = folder.glob("__snapshots__/*/*timed.pdfsnap")
    return [
        1000 * png,
        *(f"{1000 * seconds:,.0f} ({png / seconds:,.{png < 20 * seconds:d}f}x)" for seconds in times),
        1000 * approval["seconds"],
        max(run["pytest_mb"] for run in everything),
        snapshot.stat().st_size / pages / 1000,
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", default="100")
    parser.add_argument("--kinds", default=",".join(workloads.KINDS))
    arguments = parser.parse_args()
    print_head("Document", "Pages", "PNG snapshot", *CASES.values(), "Approval", "Peak MB", "KB a page")
    for kind in arguments.kinds.split(","):
        for pages in map(int, arguments.pages.split(",")):
            with tempfile.TemporaryDirectory() as folder:
                print_row(kind, f"{pages:,}", *measure(kind, pages, Path(folder)))


if __name__ == "__main__":
    main()
