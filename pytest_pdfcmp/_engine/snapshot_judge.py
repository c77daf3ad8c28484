"""Judges a PDF against its snapshot, by the cheapest evidence that is exact."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from pytest_pdfcmp._engine.approved_pdfs import ApprovedPdfs
from pytest_pdfcmp._engine.comparing import as_new, check_documents, check_signatures, option_changes
from pytest_pdfcmp._engine.item_revisions import is_revision_1
from pytest_pdfcmp._engine.reader import Reader
from pytest_pdfcmp._engine.same_bytes import differ_only_in_dates
from pytest_pdfcmp._engine.source import spooled
from pytest_pdfcmp._model.changes import Change, Comparison, PageResult, Property
from pytest_pdfcmp._model.checks import Kind, Subject
from pytest_pdfcmp._model.errors import DamagedSnapshot, NewerSnapshot, PdfcmpError, UnreadablePdf
from pytest_pdfcmp._model.files import read_if_present
from pytest_pdfcmp._model.limits import MAX_KEPT_BYTES
from pytest_pdfcmp._model.options import MASK_OPTIONS, Options, pattern_text
from pytest_pdfcmp._model.page import PLACEHOLDER
from pytest_pdfcmp._snapshot.readable import item_lines
from pytest_pdfcmp._snapshot.snapshot import (
    FIRST_REDACTED_FORMAT,
    FORMAT,
    Snapshot,
    read_snapshot,
    salvaged_redaction,
)

if TYPE_CHECKING:
    from pytest_pdfcmp._engine.approving import Approval


@dataclass(frozen=True)
class Judgement:
    comparison: Comparison
    subject: str
    """The start of the message."""
    snapshot: Snapshot | None = None
    """The one that it was compared with."""
    approved: Reader | None = None
    is_replaceable: bool = True
    is_outdated: bool = False
    """Whether an update should write the files even if the PDF matches."""
    misplaced_pdf: Path | None = None
    """The approved PDF, if it lies where an earlier pdfcmp_approved_dir put it."""
    notes: list[str] = field(default_factory=list)
    former: Path | None = None
    """The unused snapshot that it was compared with, in place of its own."""
    other_parent: tuple[str, Comparison] | None = None
    """After a merge, its second parent's name and how the PDF differs from that."""


class SnapshotJudge:
    """`files` closes the approved PDF when nothing needs it any longer."""

    def __init__(self, actual: Reader, kept: ApprovedPdfs, files: ExitStack, *, keeps_pdfs: bool) -> None:
        self._actual, self._kept, self._files, self._keeps_pdfs = actual, kept, files, keeps_pdfs

    @property
    def will_keep_pdf(self) -> bool:
        return self._keeps_pdfs and self._actual.source.size <= MAX_KEPT_BYTES

    def readers(self, judgement: Judgement) -> list[Reader]:
        """Those that a report on it reads from."""
        return [self._actual, *([judgement.approved] if judgement.approved else [])]

    def approval(self, judgement: Judgement) -> "Approval":
        from pytest_pdfcmp._engine.approving import approval_of

        olds = {page.number: page for page in judgement.snapshot.pages} if judgement.snapshot else {}
        changed = {}
        for result in judgement.comparison.pages:
            if result.status != "same" and result.page and result.old_page in olds:
                changed[result.page] = olds[result.old_page]
        return approval_of(self._actual, keeps_pdf=self.will_keep_pdf, changed=changed)

    def judge(self, path: Path, stored: bytes | None, unused: Callable[[], Iterable[Path]]) -> Judgement:
        """`unused` gives the snapshots whose tests are gone."""
        judgement = self._compare(path, stored, unused)
        if not self._actual.options.forbid:
            return judgement
        from pytest_pdfcmp._engine.problems import with_forbidden

        comparison = with_forbidden(judgement.comparison, self._actual)
        if comparison.changes == judgement.comparison.changes:
            return judgement
        subject = "PDF has a forbidden problem" if judgement.comparison.matches else judgement.subject
        return replace(judgement, comparison=comparison, subject=subject, is_replaceable=False)

    def _compare(self, path: Path, stored: bytes | None, unused: Callable[[], Iterable[Path]]) -> Judgement:
        if stored is None:
            return self._without_snapshot(path, unused())
        try:
            return self._against(path, read_snapshot(stored))
        except DamagedSnapshot as cause:
            subject = f"Snapshot {path.name} {cause}"
            if isinstance(cause, NewerSnapshot):
                return replace(self._as_new(subject, path), is_replaceable=False)
            judgement = self._against_parents(path, subject) or self._against_pdf(path, stored, subject)
            if not judgement:
                return self._as_new(subject, path, cause.page)
            return replace(judgement, comparison=_headed(judgement.comparison, subject, path))

    def _against_parents(self, path: Path, subject: str) -> Judgement | None:
        from pytest_pdfcmp._engine.merges import judge_merge, parents_of

        parents = parents_of(path, self._kept.path(path), self._files)
        if not parents:
            return None
        self._actual.refuse_unfit_options()
        with suppress(UnreadablePdf):
            merge = judge_merge(*parents, self._actual)
            return Judgement(
                merge.comparison,
                f"{subject}; compared with {merge.ours.label} and {merge.theirs.label}",
                merge.ours.version.snapshot,
                merge.approved if isinstance(merge.approved, Reader) else None,
                other_parent=(merge.theirs.label, merge.from_theirs),
            )
        return None

    def _against_pdf(self, path: Path, damaged: bytes, subject: str) -> Judgement | None:
        """With whatever PDF lies there, so that an update does not replace it unseen."""
        self._actual.refuse_unfit_options()
        pdf = self._kept.find_any(path)
        with suppress(UnreadablePdf):
            if pdf:
                source = replace(self._files.enter_context(spooled(pdf)), label=pdf.name)
                source = replace(source, redaction=salvaged_redaction(damaged, source.sha256))
                approved = Reader(source, self._actual.options)
                comparison = check_documents(approved, self._actual)
                verb = "matches" if comparison.matches else "differs from"
                return Judgement(comparison, f"{subject}; the PDF {verb} {pdf.name}", approved=approved)
        return None

    def _against(self, path: Path, snapshot: Snapshot) -> Judgement:
        subject = f"PDF differs from {path.name}"
        if not (self._keeps_pdfs and snapshot.pdf_digest):
            has_tried_to_keep = bool(snapshot.pdf_digest or snapshot.why_no_pdf)
            is_outdated = is_revision_1(snapshot.items) or has_tried_to_keep != self.will_keep_pdf
            comparison = self._by_signatures(snapshot)
            return Judgement(
                comparison,
                subject,
                snapshot,
                is_outdated=is_outdated,
                notes=self._notes(snapshot, comparison),
            )
        name = self._kept.path(path).name
        try:
            found = self._kept.find(path, snapshot.pdf_digest)
            reason = "" if found else self._kept.reason_unusable(path)
        except OSError as error:
            raise PdfcmpError(f"{self._kept.path(path)} cannot be read: {error.strerror}.") from None
        if found:
            source = replace(
                self._files.enter_context(spooled(found)), label=name, redaction=snapshot.redaction
            )
            approved = Reader(source, self._actual.options)
            try:
                comparison = self._closely(snapshot, approved)
                misplaced = found if found != self._kept.path(path) else None
                return Judgement(
                    comparison,
                    subject,
                    snapshot,
                    approved,
                    is_outdated=needs_redacting(snapshot, self._actual.options),
                    misplaced_pdf=misplaced,
                )
            except UnreadablePdf as error:
                if error.sha256 != source.sha256 or source.sha256 == self._actual.source.sha256:
                    raise
                reason = error.reason
        subject = f"The approved PDF {name} {reason}"
        return Judgement(_headed(self._by_signatures(snapshot), subject, path), subject, snapshot)

    def _closely(self, snapshot: Snapshot, approved: Reader) -> Comparison:
        comparison = _check_closely(snapshot, approved, self._actual)
        options = self._actual.options
        if comparison.matches or not snapshot.redaction:
            return comparison
        # A new pattern may need the very value that is gone, to match around it. Yet it only ever hides more.
        recorded = snapshot.redaction.patterns
        applied = tuple(pattern for pattern in options.ignore_text if pattern_text(pattern) in recorded)
        if len(recorded) == len(applied) < len(options.ignore_text):
            fewer = replace(options, ignore_text=applied)
            stricter = _check_closely(
                snapshot, Reader(approved.source, fewer), Reader(self._actual.source, fewer)
            )
            return stricter if stricter.matches else comparison
        return comparison

    def _by_signatures(self, snapshot: Snapshot) -> Comparison:
        # A snapshot that names a PDF must describe that very file, and not keep entries that merely match.
        reader = Reader(self._actual.source, self._actual.options) if self.will_keep_pdf else self._actual
        return check_signatures(snapshot, reader)

    def _notes(self, snapshot: Snapshot, comparison: Comparison) -> list[str]:
        patterns = self._actual.options.ignore_text
        pages = sorted(
            {change.page for change in comparison.changes if change.page and change.kind == Kind.TEXT}
        )
        if snapshot.format > 1 or not patterns or not pages:
            return []
        from pytest_pdfcmp._compare.tiles.format_1 import was_wider_in_format_1
        from pytest_pdfcmp._snapshot.encoding import decode_page

        if not any(
            was_wider_in_format_1(decode_page(entry).spans, patterns)
            for entry in self._actual.entries(pages).values()
        ):
            return []
        return [
            "This snapshot is in format 1, where neighbouring ignore_text matches made one <ignored>"
            " and `.` ran on into the next line. Text that was hidden so is now checked:"
            " read it above, then update the snapshot once."
        ]

    def _without_snapshot(self, path: Path, unused: Iterable[Path]) -> Judgement:
        from pytest_pdfcmp._engine.renames import same_document

        subject = f"Snapshot {path.name} does not exist yet"
        self._actual.refuse_unfit_options()
        entries = list(self._actual.entries(self._actual.numbers).values())
        former = same_document(path, entries, unused)
        stored = former and read_if_present(former)
        try:
            judgement = self._compare(former, stored, list) if former and stored else None
        except UnreadablePdf:  # The PDF under test has been read, so the other one is locked.
            judgement = None
        if not former or not judgement:
            return self._as_new(subject, path)
        verb = "matches" if judgement.comparison.matches else "differs from"
        name = former.name if former.parent == path.parent else self._kept.relative(former)
        what = "renamed" if former.parent == path.parent else "moved"
        subject = f"{subject}; the PDF {verb} the unused {name}, so the test may have been {what}"
        # All renamings are one cause, since what else changed is listed beside it.
        comparison = _headed(judgement.comparison, subject, path if judgement.snapshot is None else None)
        return replace(judgement, comparison=comparison, subject=subject, is_replaceable=True, former=former)

    def _as_new(self, subject: str, path: Path, page: int | None = None) -> Judgement:
        self._actual.refuse_unfit_options()
        return Judgement(_headed(as_new(self._actual), subject, path, page), subject)


def _check_closely(snapshot: Snapshot, approved: Reader, actual: Reader) -> Comparison:
    if not any(option_changes(snapshot, actual.options)):
        if differ_only_in_dates(approved.source, actual.source):
            pages = tuple(PageResult(page.number, page.number, "same", 1.0) for page in snapshot.pages)
            if actual.options.forbid and snapshot.format == FORMAT:
                actual.recall(snapshot)  # It has the snapshot's problems, too.
            return Comparison((), pages, snapshot.page_count or actual.survey.page_count)
        approved.recall(snapshot)
    return check_documents(approved, actual)


def needs_redacting(snapshot: Snapshot, options: Options) -> bool:
    """A mask may match what an earlier release did not read, such as the metadata, so all of its PDFs do."""
    is_whole = snapshot.format < FIRST_REDACTED_FORMAT
    return has_other_masks(snapshot, options) or (is_whole and options.has_masks)


def has_other_masks(snapshot: Snapshot, options: Options) -> bool:
    recorded = options.recorded()
    return any(snapshot.options.get(name) != recorded.get(name) for name in MASK_OPTIONS)


def holds_masked_values(snapshot: Snapshot) -> bool:
    """Whether its PDF is known to. It was kept whole, and a pattern matched or a region is ignored."""
    if snapshot.format >= FIRST_REDACTED_FORMAT:
        return False
    lines = chain(item_lines(snapshot.items), *(page.lines for page in snapshot.pages))
    return "ignore_regions" in snapshot.options or any(PLACEHOLDER in line for line in lines)


def _headed(comparison: Comparison, subject: str, path: Path | None, page: int | None = None) -> Comparison:
    """With a first change that says what is the matter with the snapshot. No path means it was renamed."""
    what = Property.CONTENT if path else Property.NAME
    change = Change(
        Kind.SNAPSHOT, Subject.SNAPSHOT, what, subject, page=page, digest=path.parent.name if path else ""
    )
    return replace(comparison, changes=(change, *comparison.changes))
