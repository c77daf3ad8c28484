"""Compares two approved versions of a document, each a snapshot with its PDF if one is kept."""

import hashlib
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from typing import NamedTuple

from pytest_pdfcmp._engine.comparing import check_documents, check_signatures, check_snapshots
from pytest_pdfcmp._engine.page_judges import Document, StoredDocument
from pytest_pdfcmp._engine.reader import Progress, Reader
from pytest_pdfcmp._engine.source import Source, spooled
from pytest_pdfcmp._model.changes import Comparison
from pytest_pdfcmp._model.options import Options
from pytest_pdfcmp._snapshot.snapshot import Snapshot


class Version(NamedTuple):
    snapshot: Snapshot
    pdf: Source | None

    def document(self, options: Options, progress: Progress | None = None) -> Document:
        return Reader(self.pdf, options, progress) if self.pdf else StoredDocument(self.snapshot, options)

    def compared_with(self, new: Document, password: str | None = None) -> tuple[Comparison, Document]:
        """By the best evidence that both sides have. Also gives this side, as it was read."""
        if self.pdf and isinstance(new, Reader):
            old = Reader(self.pdf, replace(new.options, password=password or new.options.password))
            return check_documents(old, new), old
        stored = StoredDocument(self.snapshot, new.options)
        if isinstance(new, Reader):
            # A reader of its own, since this check leaves old entries in it.
            return check_signatures(self.snapshot, Reader(new.source, new.options)), stored
        return check_snapshots(stored, new), stored


def version_of(
    snapshot: Snapshot, candidates: Iterable[bytes | None], label: str, files: ExitStack
) -> Version:
    """With the one of these files that the snapshot names, if any is."""
    for content in candidates if snapshot.pdf_digest else ():
        if content and hashlib.sha256(content).hexdigest() == snapshot.pdf_digest:
            source = files.enter_context(spooled(content))
            return Version(snapshot, replace(source, label=label, redaction=snapshot.redaction))
    return Version(snapshot, None)
