"""Counts long work on a terminal, on a line that is wiped when the work ends."""

import sys
import time

# In seconds. Quicker work is over before anyone could read a counter.
PATIENCE = 0.5
MIN_PAGES = 20


class ProgressLine:
    def __init__(self) -> None:
        self._start, self._width = time.monotonic(), 0
        self._files = ""

    def __enter__(self) -> "ProgressLine":
        return self

    def __exit__(self, *_: object) -> None:
        self._show("")

    def __call__(self, label: str, done: int, total: int) -> None:
        """For the pages of one file."""
        if total >= MIN_PAGES:
            self._show(
                f"{self._files or label[-50:]}: page {done} of {total}" if done < total else self._files
            )

    def count_files(self, noun: str, started: int, total: int) -> None:
        self._files = f"{noun} {started:,} of {total:,}"
        if time.monotonic() - self._start > PATIENCE:
            self._show(self._files)

    def _show(self, line: str) -> None:
        if (line or self._width) and sys.stderr.isatty():
            print(
                f"\r{line}" if len(line) >= self._width else f"\r{' ' * self._width}\r{line}",
                end="",
                file=sys.stderr,
                flush=True,
            )
            self._width = len(line)
