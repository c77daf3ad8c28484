"""What `assert_pdf_matches` does when it is called."""

import sys
import threading
import traceback
import unittest
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Any, Unpack

import pytest

from pytest_pdfcmp._engine.item_revisions import is_revision_1
from pytest_pdfcmp._engine.reader import Reader
from pytest_pdfcmp._engine.snapshot_judge import (
    Judgement,
    SnapshotJudge,
    has_other_masks,
    holds_masked_values,
)
from pytest_pdfcmp._engine.source import spooled
from pytest_pdfcmp._model.errors import PdfcmpError, PdfMismatch
from pytest_pdfcmp._model.files import (
    read_if_present,
    refuse_fake_files,
)
from pytest_pdfcmp._model.options import OptionArguments, Options, hide_password
from pytest_pdfcmp._pytest import internals
from pytest_pdfcmp._pytest.held_pdfs import HeldPdfs
from pytest_pdfcmp._pytest.names import Slots, format_1_owner_name, owner_name
from pytest_pdfcmp._pytest.report_data import ReportData
from pytest_pdfcmp._pytest.settings import DEFAULTS, kept_pdfs, relative
from pytest_pdfcmp._pytest.store import Store
from pytest_pdfcmp._pytest.summary import Notice
from pytest_pdfcmp._pytest.unused import UnusedSnapshots

if TYPE_CHECKING:
    from pytest_pdfcmp._pytest.mismatch import Mismatch

_HAS_NOTICED_MOVE = pytest.StashKey[bool]()


@dataclass(frozen=True)
class _Deferred:
    """A mismatch that fails the test at its end. What its message may offer depends on how the test ends."""

    describe: Callable[..., PdfMismatch]
    call: TracebackType | None


class PdfAssertion:
    """`can_fail_later` tells whether `raise_deferred` is still to be called."""

    def __init__(
        self,
        item: pytest.Item,
        store: Store,
        *,
        unused: UnusedSnapshots,
        can_fail_later: Callable[[], bool],
    ) -> None:
        self.item, self._store, self._unused, self._can_fail_later = item, store, unused, can_fail_later
        self._config, self._kept = item.config, kept_pdfs(item.config)
        names = [owner_name(item)]
        older = format_1_owner_name(item)
        owner = unused.owners(item.path).get(older) if older not in names else None
        if owner and owner.nodeid == item.nodeid:
            names.append(older)
        self.slots = Slots(names, exists=lambda stem: store.path(stem).exists())
        self.used: list[Path] = []
        self.report_data = ReportData()
        self.mismatches: list[Mismatch] = []
        self.held_pdfs = HeldPdfs()
        self.has_stopped = False
        """Whether a phase of the test failed or was skipped."""
        self._deferred: list[_Deferred] = []
        self._lacks_a_snapshot = False
        self._restorers: list[Callable[[], None]] = []
        self._lock = threading.Lock()
        self.counts_own_subtests = self._follow_unittest_subtests()

    def __repr__(self) -> str:
        return "<assert_pdf_matches>"

    def __call__(self, pdf: object, *, name: str | None = None, **options: Unpack[OptionArguments]) -> None:
        __tracebackhide__ = True
        hide_password(options)
        try:
            refuse_fake_files()
            with self._lock, ExitStack() as files:
                error: Exception | None = self._check(pdf, name, options, files)
        except PdfcmpError as refusal:
            error = refusal.with_traceback(None)
        if error:
            raise error from None

    def raise_deferred(self, other: BaseException | None) -> None:
        """Fail for the mismatches that let the test run on. `other` is what else ended it, if anything."""
        __tracebackhide__ = True
        deferred, self._deferred = self._deferred, []
        if not deferred:
            return
        others = [*internals.take_unittest_errors(self.item), *([other] if other else [])]
        has_stopped = bool(others) or self.has_stopped or self.slots.has_stopped_subtest
        errors = [mismatch.describe(has_stopped=has_stopped) for mismatch in deferred]
        error = PdfMismatch("\n\n".join(map(str, errors)), errors[0].comparison)
        cause = BaseExceptionGroup("What else ended the test", others) if others[1:] else None
        raise error.with_traceback(deferred[0].call) from cause or next(iter(others), None)

    def unchecked_snapshots(self) -> list[str]:
        """The names of this test's snapshots that it has not asked for."""
        folder = self._store.path(self.slots.owners[0]).parent
        files = self._unused.snapshots_of(self.slots.owners, folder)
        return [file.name for file in files if file not in self.used]

    def forget_mismatches(self) -> None:
        self.mismatches.clear()
        self.held_pdfs.close()

    def undo_updates(self) -> None:
        """For a test that turned out to be an expected failure only after its assertions."""
        self.report_data.approved.clear()
        while self._restorers:
            self._restorers.pop()()

    def _follow_unittest_subtests(self) -> bool:
        """pytest 8 does not report them, and files must be named alike under every version."""
        case = getattr(self.item, "instance", None)
        if not isinstance(case, unittest.TestCase):
            return False
        subtest = case.subTest

        @contextmanager
        def counted_subtest(*arguments: Any, **parameters: Any) -> Iterator[None]:
            is_whole = False
            try:
                with subtest(*arguments, **parameters):
                    yield
                    is_whole = True
            finally:
                self.slots.end_subtest(is_whole=is_whole)

        case.subTest = counted_subtest  # type: ignore[method-assign]
        return True

    def _check(
        self, pdf: object, name: str | None, arguments: OptionArguments, files: ExitStack
    ) -> PdfMismatch | None:
        # The slot is taken first, so that a PDF which cannot be read does not shift the later ones.
        stem = self.slots.take(name)
        path = self._store.path(stem)
        self.used.append(path)
        options = self._config.stash[DEFAULTS].updated(arguments)
        try:
            stored = read_if_present(path)
        except OSError as error:
            raise PdfcmpError(f"{path} cannot be read: {error.strerror}.") from None
        keeps_pdfs = self._config.getini("pdfcmp_keep_pdf")
        actual = Reader(files.enter_context(spooled(pdf)), options, may_be_kept=keeps_pdfs)
        judge = SnapshotJudge(actual, self._kept, files, keeps_pdfs=keeps_pdfs)
        judgement = judge.judge(path, stored, lambda: self._unused.left_behind(self.item.path, path))
        self.report_data.judged.append(str(path))

        matches = judgement.comparison.matches
        may_update = (
            judgement.is_replaceable
            and self._store.may_update(exists=stored is not None)
            and not _is_expected_to_fail(self.item)
        )
        if may_update and (judgement.is_outdated or not matches):
            self._update(path, stored, judge, judgement, actual)
            return None
        if may_update and judgement.misplaced_pdf:
            self._move_pdf(path, judgement.misplaced_pdf)
        elif judgement.misplaced_pdf:
            self._notice_misplaced_pdf(judgement.misplaced_pdf)
        self._store.count(stem, stored if matches else None)
        self._notice_weaker_verdict(path, judge, judgement, options)
        if matches:
            return None
        # A full disk must not hide the mismatch. The summary will say that the report lacks it.
        with suppress(OSError):
            self.held_pdfs.hold(judge.readers(judgement))
        self._lacks_a_snapshot |= stored is None
        describe = partial(self._mismatch, path, stored, judge, judgement, actual)
        if not self._runs_on(is_new=stored is None):
            return describe(has_stopped=True)
        self._deferred.append(_Deferred(describe, _traceback_of_call()))
        return None

    def _runs_on(self, *, is_new: bool) -> bool:
        """A first run must show every PDF, since the update that follows approves them all."""
        is_wanted = is_new or self._config.option.pdfcmp_keep_going
        return is_wanted and self._can_fail_later() and not _is_expected_to_fail(self.item)

    def _back_up(self, path: Path) -> None:
        try:
            self._restorers.append(self._kept.backup(path))
        except OSError as error:
            raise PdfcmpError(f"{error.filename} cannot be read: {error.strerror}.") from None

    def _move_pdf(self, path: Path, pdf: Path) -> None:
        self._back_up(path)
        with self._kept.replacing(path, pdf.read_bytes()):
            self.report_data.notices.append((Notice.KEPT, str(self._kept.path(path))))

    def _notice_misplaced_pdf(self, pdf: Path) -> None:
        if _HAS_NOTICED_MOVE not in self._config.stash:
            self._config.stash[_HAS_NOTICED_MOVE] = True
            text = (
                f"Approved PDFs such as {relative(pdf, self._config.rootpath)} are not where"
                " pdfcmp_approved_dir now puts them. --snapshot-update moves them."
            )
            self.report_data.notices.append((Notice.TROUBLE, text))

    def _update(
        self, path: Path, stored: bytes | None, judge: SnapshotJudge, judgement: Judgement, actual: Reader
    ) -> None:
        from pytest_pdfcmp._pytest.mismatch import merge_notes
        from pytest_pdfcmp._report.lost_masks import describe_loss, varying_masks
        from pytest_pdfcmp._report.records import approval_record

        approval = judge.approval(judgement)
        if stored is not None:
            self._back_up(path)
        with self._kept.replacing(
            path, (approval.redacted_pdf or actual.source.file) if approval.keeps_pdf else None
        ):
            self._store.write(path.stem, approval.snapshot)
        if not judgement.comparison.matches:
            self.report_data.approved.append(
                approval_record(
                    self.item.nodeid,
                    judgement.comparison,
                    merge_notes(judgement),
                    is_new=stored is None and not judgement.former,
                )
            )
        notices = self.report_data.notices
        for mask in varying_masks(judgement.comparison):
            notices.append(
                (Notice.TROUBLE, f"{self.item.nodeid} was approved, though {describe_loss(mask)}.")
            )
        if approval.keeps_pdf:
            notices.append((Notice.KEPT, str(self._kept.path(path))))
        elif approval.why_no_pdf:
            notices.append((Notice.NOT_REDACTED, f"{path.name}: {approval.why_no_pdf}"))
        elif self._config.getini("pdfcmp_keep_pdf"):
            notices.append((Notice.TOO_LARGE, path.name))

    def _notice_weaker_verdict(
        self, path: Path, judge: SnapshotJudge, judgement: Judgement, options: Options
    ) -> None:
        snapshot = judgement.snapshot
        if snapshot and snapshot.format == 1:
            self.report_data.notices.append((Notice.FORMAT_1, path.name))
        elif snapshot and snapshot.why_no_pdf and judge.will_keep_pdf:
            self.report_data.notices.append((Notice.NOT_REDACTED, f"{path.name}: {snapshot.why_no_pdf}"))
        elif snapshot and not snapshot.pdf_digest and self._config.getini("pdfcmp_keep_pdf"):
            self.report_data.notices.append(
                (Notice.NO_PDF if judge.will_keep_pdf else Notice.TOO_LARGE, path.name)
            )
        elif snapshot and not judgement.approved and is_revision_1(snapshot.items):
            self.report_data.notices.append((Notice.FEWER_FACTS, path.name))
        elif snapshot and judgement.approved and judgement.is_outdated:
            if holds_masked_values(snapshot):
                self.report_data.notices.append((Notice.HOLDS_MASKED_VALUES, path.name))
            elif has_other_masks(snapshot, options):
                self.report_data.notices.append((Notice.OTHER_MASKS, path.name))

    def _mismatch(
        self,
        path: Path,
        stored: bytes | None,
        judge: SnapshotJudge,
        judgement: Judgement,
        actual: Reader,
        *,
        has_stopped: bool,
    ) -> PdfMismatch:
        from pytest_pdfcmp._pytest.mismatch import describe_mismatch

        unchecked = self.unchecked_snapshots() if has_stopped else []
        mismatch = describe_mismatch(
            self.item,
            path,
            stored,
            judge,
            judgement,
            actual=actual,
            unchecked=unchecked,
            may_have_unseen_pdfs=has_stopped and (bool(unchecked) or self._lacks_a_snapshot),
        )
        self.mismatches.append(mismatch)
        return mismatch.error


def _traceback_of_call() -> TracebackType | None:
    """From the test down to here, so that a failure at the test's end still shows the line of its call."""
    call = None
    for frame, line in traceback.walk_stack(sys._getframe()):
        package = frame.f_globals.get("__name__", "").partition(".")[0]
        if package == "_pytest":
            break
        if package != "pytest_pdfcmp":
            call = TracebackType(call, frame, frame.f_lasti, line)
    return call


def _is_expected_to_fail(item: pytest.Item) -> bool:
    """Such a test's output is known to be wrong, and must not replace a good snapshot."""
    if item.config.option.runxfail:
        return False
    is_marked = getattr(getattr(item, "obj", None), "__unittest_expecting_failure__", False)
    return is_marked or internals.has_xfail_mark(item)
