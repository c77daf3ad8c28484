"""Measures compare() when an edit pushes everything below it: python -m benchmarks.reflow [name ...]"""

import argparse
import random
import sys
import tempfile
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil
from documents import drawn, prose, together, writing

from benchmarks.running import print_head, print_row

ROWS_PER_PAGE, ROW_HEIGHT = 40, 17
# Each comparison has a process of its own, so that it inherits neither memory nor workers.
COMPARE = """
import sys
from pytest_pdfcmp import UnreadablePdf, compare
try:
    print(sum(not change.follows for change in compare(*sys.argv[1:]).changes))
except UnreadablePdf as error:
    print("refused:", *str(error).split())
"""


def table_page(rows, number, canvas):
    def draw_row(y, reference, description, amount):
        canvas.drawString(60, y, reference)
        canvas.drawString(140, y, description)
        canvas.drawRightString(535, y, amount)

    canvas.setFont("Helvetica-Bold", 10)
    draw_row(770, "Reference", "Description", "Amount")
    canvas.line(56, 765, 539, 765)
    canvas.setFont("Helvetica", 10)
    for index, row in enumerate(rows):
        y = 752 - index * ROW_HEIGHT
        if index % 2:
            canvas.setFillGray(0.93)
            canvas.rect(56, y - 5, 483, ROW_HEIGHT, stroke=0, fill=1)
            canvas.setFillGray(0)
        draw_row(y, *row)
    canvas.drawCentredString(297, 40, f"Page {number}")


def table(rows):
    pages = [rows[start : start + ROWS_PER_PAGE] for start in range(0, len(rows), ROWS_PER_PAGE)]
    return drawn(*(partial(table_page, page, number) for number, page in enumerate(pages, 1)))


def inserted_row(pages):
    generator = random.Random(0)
    rows = [
        (f"T{100_000 + number}", prose(number, 4), f"{generator.uniform(10, 4000):,.2f}")
        for number in range(pages * ROWS_PER_PAGE - ROWS_PER_PAGE // 2)
    ]
    return table(rows), table([*rows[:3], ("F200001", "Late payment fee", "25.00"), *rows[3:]])


def scatter(points, paragraphs):
    lines = [prose(f"{paragraph} {line}", 10) for paragraph in paragraphs for line in range(3)]
    bottom = 340 - 18 * len(lines)

    def plot(canvas):
        generator = random.Random(0)
        canvas.rect(72, bottom, 450, 400)
        canvas.setFillColor("#0b5394")
        for _ in range(points):
            x, y = generator.uniform(76, 518), bottom + generator.uniform(4, 396)
            canvas.circle(x, y, 0.8, stroke=0, fill=1)

    return drawn(together(writing(*lines), plot, writing("Figure 1: Weight by price", y=bottom - 20)))


def pushed_points(points):
    return scatter(points, ["opening"]), scatter(points, ["opening", "added"])


CASES = {
    "table": (inserted_row, 300, "A row inserted on page 1 of {:,}"),
    "scatter": (pushed_points, 10_000, "{:,} points pushed down"),
    "large-scatter": (pushed_points, 50_000, "{:,} points pushed down"),
}


def measure(old, new, folder):
    """The CPU seconds of all processes, the most megabytes that one was seen to hold, and the causes."""
    paths = [folder / "old.pdf", folder / "new.pdf"]
    for path, pdf in zip(paths, (old, new), strict=True):
        path.write_bytes(pdf)
    log, seconds, peak = folder / "log.txt", {}, 0
    with log.open("wb") as output:
        parent = psutil.Popen([sys.executable, "-c", COMPARE, *paths], stdout=output)
        while parent.poll() is None:
            with suppress(psutil.NoSuchProcess):
                for process in (parent, *parent.children(recursive=True)):
                    times = process.cpu_times()
                    seconds[process.pid] = times.user + times.system
                    peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
    if parent.returncode:
        sys.exit(parent.returncode)
    return sum(seconds.values()), peak / 1e6, log.read_text().strip()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="name", help=f"any of {', '.join(CASES)}; all by default")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the pages and points")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if name not in CASES]:
        parser.error(f"no case is named {unknown[0]}; choose from {', '.join(CASES)}")
    print_head("Change", "CPU seconds", "Peak MB", "Causes")
    for name in arguments.names or CASES:
        build, usual_size, title = CASES[name]
        size = max(1, round(usual_size * arguments.scale))
        with tempfile.TemporaryDirectory() as folder:
            print_row(title.format(size), *measure(*build(size), Path(folder)))


if __name__ == "__main__":
    main()
