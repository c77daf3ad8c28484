"""Keeps the last approved PDF of each snapshot, for the report's pictures. No verdict depends on it."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pytest_pdfcmp._model.files import write_atomically


@dataclass(frozen=True)
class ApprovedStore:
    root: Path
    folder: Path | None
    is_committed: bool

    def path(self, snapshot: Path) -> Path | None:
        if self.folder is None:
            return None
        relative = snapshot.relative_to(self.root) if snapshot.is_relative_to(self.root) else snapshot
        # Flat, to stay short on Windows, and with a hash, since two modules can have a test of one name.
        place = hashlib.sha256(relative.parent.as_posix().encode(errors="replace")).hexdigest()[:8]
        return self.folder / f"{snapshot.stem}-{place}.pdf"

    def keep(self, snapshot: Path, pdf: Path) -> None:
        if path := self.path(snapshot):
            with suppress(OSError):
                write_atomically(path, pdf)

    def forget(self, snapshot: Path) -> None:
        if path := self.path(snapshot):
            path.unlink(missing_ok=True)
