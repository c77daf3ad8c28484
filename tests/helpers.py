"""Runs the engine without pytest in between, for tests that need a snapshot's bytes."""

from dataclasses import replace
from pathlib import Path

from pytest_pdfcmp import compare
from pytest_pdfcmp._engine.approving import approval_of
from pytest_pdfcmp._engine.comparing import check_documents, check_signatures
from pytest_pdfcmp._engine.reader import Reader
from pytest_pdfcmp._engine.source import spooled
from pytest_pdfcmp._model.options import Options
from pytest_pdfcmp._model.page import rows_of
from pytest_pdfcmp._report.message import format_message
from pytest_pdfcmp._report.wording import worded
from pytest_pdfcmp._snapshot.encoding import decode_page
from pytest_pdfcmp._snapshot.snapshot import read_snapshot, write_snapshot

DATA = Path(__file__).parent / "data"
ROOT = Path(__file__).parent.parent


def snapshot_of(pdf, **options):
    with spooled(pdf) as source:
        return write_snapshot(Reader(source, Options().updated(options)).snapshot())


def check(snapshot, pdf, **options):
    """By signatures alone, as when no approved PDF is kept."""
    with spooled(pdf) as source:
        return worded(check_signatures(read_snapshot(snapshot), Reader(source, Options().updated(options))))


def approved(pdf, **options):
    """What an update would store."""
    with spooled(pdf) as source:
        return approval_of(Reader(source, Options().updated(options), may_be_kept=True), keeps_pdf=True)


def check_redacted(approval, pdf, **options):
    """By the close look at the redacted PDF, without the shortcuts that its snapshot would allow."""
    checked, redaction = Options().updated(options), read_snapshot(approval.snapshot).redaction
    with spooled(approval.redacted_pdf) as old, spooled(pdf) as new:
        return worded(
            check_documents(Reader(replace(old, redaction=redaction), checked), Reader(new, checked))
        )


def check_as_fixture(approval, pdf, **options):
    """Against the redacted PDF, with every shortcut that its snapshot allows."""
    checked, snapshot = Options().updated(options), read_snapshot(approval.snapshot)
    with spooled(approval.redacted_pdf) as old, spooled(pdf) as new:
        before = Reader(replace(old, redaction=snapshot.redaction), checked)
        before.recall(snapshot)
        return check_documents(before, Reader(new, checked))


def rows(pdf, **options):
    pages = read_snapshot(snapshot_of(pdf, **options)).pages
    return [" | ".join(row) for page in pages for row in rows_of(decode_page(page).spans)]


def message_of(comparison):
    return "\n".join(format_message(comparison, "PDF differs"))


def message(old, new, **options):
    return message_of(compare(old, new, **options))


def body(old, new, **options):
    """The lines of the message below its headline."""
    return message(old, new, **options).splitlines()[2:]


def causes(comparison):
    return [(change.subject, change.property) for change in comparison.changes if not change.follows]
