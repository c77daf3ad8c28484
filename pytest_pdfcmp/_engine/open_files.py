"""The files that a worker holds, and keeps open between its jobs."""

from collections.abc import Collection, Mapping
from typing import IO, TYPE_CHECKING

if TYPE_CHECKING:
    from pytest_pdfcmp._pdf.document import PdfFile

# Both libraries keep all that they have parsed, so files are opened afresh after this many jobs.
JOBS_PER_OPENING = 128


class OpenFileCache:
    def __init__(self) -> None:
        self._files: dict[str, IO[bytes]] = {}
        self._open: dict[tuple[str, str | None], PdfFile] = {}
        self._jobs = 0
        self._needs_restart = True

    def update(self, wanted: Collection[str], files: Mapping[str, IO[bytes]]) -> None:
        """Called between jobs, when no page is open."""
        # Between two documents it costs next to nothing, so it is done sooner.
        is_between = all(key not in wanted for key, _ in self._open)
        is_full = self._jobs >= (JOBS_PER_OPENING // 4 if is_between else JOBS_PER_OPENING)
        needs_restart = any(file.needs_restart for file in self._open.values())
        for key, password in list(self._open):
            if is_full or key not in wanted:
                self._open.pop((key, password)).close()
        # No page may depend on which ones this worker read before it.
        if is_full or needs_restart:
            for file in self._open.values():
                file.close_in_pdfium()
            self._needs_restart = True
        self._jobs = 0 if is_full else self._jobs + bool(self._open)
        for key in self._files.keys() - wanted:
            self._files.pop(key).close()
        self._files.update(files)

    def open(self, key: str, password: str | None) -> "PdfFile":
        from pytest_pdfcmp._pdf.document import PdfFile, restart_pdfium

        if self._needs_restart:
            restart_pdfium()
            self._needs_restart = False
        if (key, password) not in self._open:
            self._open[key, password] = PdfFile(key, self._files[key], password)
        return self._open[key, password]


OPEN_FILES = OpenFileCache()
