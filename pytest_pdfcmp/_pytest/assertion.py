"""What `assert_pdf_matches` does when it is called."""

import os
import threading
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Unpack

import pytest
from _pytest.skipping import evaluate_xfail_marks

from pytest_pdfcmp._engine.checking import Check, check_against, without_snapshot
from pytest_pdfcmp._engine.reader import Reader
from pytest_pdfcmp._engine.source import spooled
from pytest_pdfcmp._model.changes import Change
from pytest_pdfcmp._model.errors import DamagedSnapshot, NewerSnapshot, PdfcmpError, PdfMismatch
from pytest_pdfcmp._model.files import read_if_present, snapshot_digest, write_atomically
from pytest_pdfcmp._model.options import OptionArguments
from pytest_pdfcmp._pytest.names import Slots
from pytest_pdfcmp._pytest.settings import DEFAULTS, approved_store
from pytest_pdfcmp._pytest.store import Store
from pytest_pdfcmp._report.commands import command
from pytest_pdfcmp._report.message import format_message
from pytest_pdfcmp._signature.snapshot import Snapshot, read_snapshot, write_snapshot


@dataclass(frozen=True)
class Mismatch:
    """A failed assertion, kept until pytest says whether it failed the test."""

    error: PdfMismatch
    subject: str
    colored: list[str]
    check: Check
    reader: Reader
    path: Path
    stored_digest: str | None
    new_snapshot: bytes
    """Empty when it may not be accepted."""
    rerun: str


class PdfAssertion:
    def __init__(self, item: pytest.Item, store: Store, used: set[Path]) -> None:
        self.slots = Slots()
        self.mismatches: list[Mismatch] = []
        self._item, self._store, self._used = item, store, used
        self._spools = ExitStack()
        self._replaced: dict[Path, bytes] = {}
        self._lock = threading.Lock()

    def __repr__(self) -> str:
        return "<assert_pdf_matches>"

    def __call__(self, pdf: object, *, name: str | None = None, **options: Unpack[OptionArguments]) -> None:
        __tracebackhide__ = True
        try:
            with self._lock:
                error: Exception | None = self._check(pdf, name, options)
        except PdfcmpError as refusal:
            error = refusal.with_traceback(None)
        if error:
            raise error from None

    def forget_mismatches(self) -> None:
        self.mismatches.clear()
        self._spools.close()

    def undo_updates(self) -> None:
        """For a test that turned out to be an expected failure only after its assertions."""
        while self._replaced:
            write_atomically(*self._replaced.popitem())

    def _check(self, pdf: object, name: str | None, arguments: OptionArguments) -> PdfMismatch | None:
        # The slot is taken first, so that a PDF which cannot be read does not shift the later ones.
        slot = self.slots.take(name)
        path = self._store.path(slot)
        self._used.add(path)
        options = self._item.config.stash[DEFAULTS].updated(arguments)
        try:
            stored = read_if_present(path)
        except OSError as error:
            raise PdfcmpError(f"{path} cannot be read: {error.strerror}.") from None
        with ExitStack() as spool:
            reader = Reader(spool.enter_context(spooled(pdf)), options)
            check, subject, is_replaceable = _judge(path, stored, reader)
            data = stored if stored and check.comparison.matches else write_snapshot(check.new)
            may_write = is_replaceable and not _is_expected_to_fail(self._item)
            # Even with the same bytes, a mismatch must not pass.
            if self._store.offer(slot, data, may_write) and (check.comparison.matches or data != stored):
                if stored and data != stored:
                    self._replaced[path] = stored
                self._keep_approved(path, check, reader)
                return None
            rerun = command("pytest", "--snapshot-update", _test_argument(self._item))
            plain, colored = (
                _message(check, subject, rerun * is_replaceable, color) for color in (False, True)
            )
            mismatch = PdfMismatch("\n".join(plain), check.comparison)
            self.mismatches.append(
                Mismatch(
                    mismatch,
                    subject,
                    colored,
                    check,
                    reader,
                    path,
                    snapshot_digest(stored),
                    data * is_replaceable,
                    rerun,
                )
            )
            self._spools.enter_context(spool.pop_all())
            return mismatch

    def _keep_approved(self, path: Path, check: Check, reader: Reader) -> None:
        config = self._item.config
        store = approved_store(config)
        if store.is_committed and check.comparison.matches:
            # A committed copy is replaced only on an update, and only when it is out of date.
            with ExitStack() as stack:
                if not config.option.update_snapshots or approved_reader(
                    config, path, check.old, reader, stack
                ):
                    return
        store.keep(path, reader.source.path)


def approved_reader(
    config: pytest.Config, path: Path, snapshot: Snapshot | None, actual: Reader, stack: ExitStack
) -> Reader | None:
    """The approved PDF, if it is there and still matches the snapshot."""
    pdf = approved_store(config).path(path)
    if pdf and snapshot:
        with suppress(PdfcmpError):
            reader = Reader(stack.enter_context(spooled(pdf)), replace(actual.options, text_tolerant=False))
            if check_against(snapshot, reader).comparison.matches:
                return reader
    return None


def _judge(path: Path, stored: bytes | None, reader: Reader) -> tuple[Check, str, bool]:
    """The check, the start of its message, and whether an update may replace the snapshot."""
    if stored is None:
        subject = f"Snapshot {path.name} does not exist yet"
        return without_snapshot(reader, Change("snapshot", subject)), subject, True
    try:
        return check_against(read_snapshot(stored), reader), f"PDF differs from {path.name}", True
    except DamagedSnapshot as cause:
        subject = f"Snapshot {path.name} {cause}"
        check = without_snapshot(reader, Change("snapshot", subject, page=cause.page))
        return check, subject, not isinstance(cause, NewerSnapshot)


def _message(check: Check, subject: str, rerun: str, color: bool) -> list[str]:
    lines = format_message(check.comparison, subject, color)
    if not rerun:
        return lines
    verb = "accept" if check.old else "approve this PDF"
    return [*lines, "", f"To {verb}: {rerun}"]


def _test_argument(item: pytest.Item) -> str:
    """What selects this test from the folder that pytest was started in."""
    module = item.path
    with suppress(ValueError):  # On Windows, another drive has no relative path.
        module = Path(os.path.relpath(module, item.config.invocation_params.dir))
    return "".join([module.as_posix(), *item.nodeid.partition("::")[1:]])


def _is_expected_to_fail(item: pytest.Item) -> bool:
    """Such a test's output is known to be wrong, and must not replace a good snapshot."""
    if item.config.option.runxfail:
        return False
    is_marked = getattr(getattr(item, "obj", None), "__unittest_expecting_failure__", False)
    return is_marked or evaluate_xfail_marks(item) is not None
