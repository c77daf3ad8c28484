"""Holds the PDFs of failed assertions until the report needs them, all in one file.

macOS lets a process open 256 files, and one test may have more mismatches than that.
"""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from pytest_pdfcmp._engine.reader import Reader
from pytest_pdfcmp._report.spool import Spool


class HeldPdfs:
    def __init__(self) -> None:
        self._spool = Spool()

    def hold(self, readers: Sequence[Reader]) -> None:
        """After this, their own files may be closed."""
        for reader in readers:
            if reader.source.sha256 not in self._spool:
                self._spool.keep(reader.source.sha256, reader.source.file)

    @contextmanager
    def reopened(self, readers: Sequence[Reader]) -> Iterator[None]:
        """Within this block, held readers can read again."""
        with ExitStack() as files:
            for reader in readers:
                file = files.enter_context(tempfile.TemporaryFile(prefix="pdfcmp-"))
                self._spool.copy(reader.source.sha256, file)
                reader.source = replace(reader.source, file=file)
            yield

    def close(self) -> None:
        self._spool.close()
