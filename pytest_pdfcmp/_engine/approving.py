"""What is stored when a PDF is approved. Updates, `accept` and `review` all write just this."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from pytest_pdfcmp._engine.reader import Reader
from pytest_pdfcmp._engine.redaction.redacting import CannotRedact, redact
from pytest_pdfcmp._model.files import digest_of
from pytest_pdfcmp._model.limits import MAX_KEPT_BYTES
from pytest_pdfcmp._snapshot.entries import StoredPage
from pytest_pdfcmp._snapshot.snapshot import write_snapshot


class Approval(NamedTuple):
    snapshot: bytes
    keeps_pdf: bool = False
    redacted_pdf: bytes | None = None
    """None if no mask matched, and so the PDF is kept as it is."""
    why_no_pdf: str = ""


def approval_of(
    actual: Reader, *, keeps_pdf: bool, changed: Mapping[int, StoredPage] | None = None
) -> Approval:
    """`changed` has the old entry of each page that differs from it."""
    snapshot = actual.snapshot()
    snapshot = replace(
        snapshot, pages=[_told_apart(page, (changed or {}).get(page.number)) for page in snapshot.pages]
    )
    if not keeps_pdf:
        return Approval(write_snapshot(snapshot))
    try:
        redacted = redact(actual)
        if redacted and len(redacted.content) > MAX_KEPT_BYTES:
            raise CannotRedact("its redacted copy is too large")
    except CannotRedact as reason:
        return Approval(write_snapshot(replace(snapshot, why_no_pdf=str(reason))), why_no_pdf=str(reason))
    if not redacted:
        return Approval(write_snapshot(replace(snapshot, pdf_digest=actual.source.sha256)), keeps_pdf=True)
    digest = hashlib.sha256(redacted.content).hexdigest()
    snapshot = replace(snapshot, pdf_digest=digest, redaction=redacted.redaction)
    return Approval(write_snapshot(snapshot), keeps_pdf=True, redacted_pdf=redacted.content)


def _told_apart(page: StoredPage, old: StoredPage | None) -> StoredPage:
    """The close look sees more than a page's readable lines hold, and a reviewer must see that it changed."""
    if not old or old.lines != page.lines:
        return page
    return replace(page, lines=(*page.lines, f"fine detail {digest_of(page.identity, page.fingerprint)[:8]}"))
