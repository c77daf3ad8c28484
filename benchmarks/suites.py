"""Times whole pytest runs, from a cold start: python -m benchmarks.suites [--tests 1000]"""

import argparse
import statistics
import tempfile
from pathlib import Path

from documents import drawn, text_page

from benchmarks import workloads
from benchmarks.running import print_head, print_row, run_pytest

ONE_TEST = f"""
def test_with(assert_pdf_matches):
    assert_pdf_matches("a.pdf", password="{workloads.PASSWORD}")

def test_without():
    assert open("a.pdf", "rb").read()
"""
MANY_TESTS = """
import pytest

@pytest.mark.parametrize("number", range({count}))
def test_pdf(assert_pdf_matches, number):
    assert_pdf_matches(f"{{number}}.pdf")
"""


def one_assertion(kind, folder):
    pdfs = workloads.variants(kind, 2)
    (folder / "test_one.py").write_text(ONE_TEST)
    (folder / "a.pdf").write_bytes(pdfs["approved"])
    run_pytest(folder, "--snapshot-update")
    (folder / "a.pdf").write_bytes(pdfs["unchanged"])
    without, with_it = (
        statistics.median(run_pytest(folder, f"test_one.py::{test}").seconds for _ in range(5))
        for test in ("test_without", "test_with")
    )
    return 1000 * without, 1000 * with_it, f"{with_it / without:.2f}"


def many_tests(count, folder):
    (folder / "test_many.py").write_text(MANY_TESTS.format(count=count))
    for name, footer, flags, status in [
        ("Approving", "Tel 555 0100", ["--snapshot-update"], 0),
        ("Passing", "Tel 555 0100", [], 0),
        ("Failing, with the report", "Tel 555 0199", [], 1),
    ]:
        for number in range(count):
            (folder / f"{number}.pdf").write_bytes(drawn(text_page(number, footer=footer)))
        print_row(name, *run_pytest(folder, *flags, status=status))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tests", type=int, default=1000)
    count = parser.parse_args().tests
    print_head("Document", "Without the assertion", "With it", "Ratio")
    for kind in workloads.KINDS:
        with tempfile.TemporaryDirectory() as folder:
            print_row(kind, *one_assertion(kind, Path(folder)))
    print()
    print_head(f"{count:,} tests of one page", "Seconds", "Peak MB")
    with tempfile.TemporaryDirectory() as folder:
        many_tests(count, Path(folder))


if __name__ == "__main__":
    main()
