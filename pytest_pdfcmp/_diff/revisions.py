"""Compares the approved PDFs of two git revisions. Only the snapshots that differ are ever read."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

from pytest_pdfcmp._diff.changeset import Changeset
from pytest_pdfcmp._engine.approved_pdfs import KEPT_SUFFIX, snapshot_stem
from pytest_pdfcmp._engine.comparing import recorded_changes
from pytest_pdfcmp._engine.git import Repository, Revision
from pytest_pdfcmp._engine.page_judges import Document
from pytest_pdfcmp._engine.reader import Progress, Reader
from pytest_pdfcmp._engine.renames import Sketch, renamings
from pytest_pdfcmp._engine.same_bytes import is_encrypted
from pytest_pdfcmp._engine.versions import Version, version_of
from pytest_pdfcmp._model.checks import Kind
from pytest_pdfcmp._model.errors import DamagedSnapshot, OptionError, UnreadablePdf
from pytest_pdfcmp._model.files import SNAPSHOT_SUFFIX, snapshot_digest
from pytest_pdfcmp._model.options import TOLERANCES, Options, recorded_options
from pytest_pdfcmp._report.progress import ProgressLine
from pytest_pdfcmp._report.stored_files import FILES
from pytest_pdfcmp._snapshot.snapshot import FIRST_REDACTED_FORMAT, Snapshot, read_snapshot

_Pair = tuple[PurePosixPath | None, PurePosixPath | None]

_SNAPSHOTS, _PDFS = f"*{SNAPSHOT_SUFFIX}", "*.pdf"


def compare_revisions(
    repository: Repository,
    revisions: tuple[Revision, Revision],
    passwords: list[str],
    changeset: Changeset,
    progress: ProgressLine,
) -> None:
    old, new = (_Side(repository, revision, passwords, changeset) for revision in revisions)
    changeset.old_label, changeset.new_label = old.revision.label, new.revision.label
    work = _pairs(repository, old, new)
    changeset.renamed = sorted(
        (str(before), str(after)) for before, after in work if before and after and before != after
    )
    for count, (old_path, path) in enumerate(work, 1):
        progress.count_files("snapshot", count, len(work))
        name = str(path or old_path)
        try:
            with ExitStack() as files:
                before = old.version(old_path, files) if old_path else None
                _add(name, before, new.version(path, files) if path else None, changeset, progress)
        except (DamagedSnapshot, OptionError, UnreadablePdf) as error:
            changeset.add_trouble(name, f"could not be compared: {str(error).removesuffix('.')}")


def _pairs(repository: Repository, old: "_Side", new: "_Side") -> list[_Pair]:
    """The old and the new path of each snapshot that changed, came, went or was renamed."""
    pairs: list[_Pair] = []
    removed: list[PurePosixPath] = []
    added: list[PurePosixPath] = []
    for path in _touched_snapshots(repository, old, new):
        before, after = snapshot_digest(old.read(path)), snapshot_digest(new.read(path))
        if before and after and before != after:
            pairs.append((path, path))
        elif before and after:
            new.check_pdf(path)
        elif before or after:
            (removed if before else added).append(path)
    renamed = renamings(old.sketches(removed), new.sketches(added)) if removed and added else {}
    pairs += [(renamed.get(path), path) for path in added]
    return pairs + [(path, None) for path in sorted(set(removed).difference(renamed.values()))]


def _touched_snapshots(repository: Repository, old: "_Side", new: "_Side") -> list[PurePosixPath]:
    """The snapshots that may have changed, or whose approved PDF may have."""
    paths, stems = set(), set()
    for path in map(PurePosixPath, repository.changed_paths(old.revision, new.revision, [_SNAPSHOTS, _PDFS])):
        if path.suffix == SNAPSHOT_SUFFIX:
            paths.add(path)
        elif path.name.endswith(KEPT_SUFFIX):
            paths.add(path.with_name(path.name.removesuffix(KEPT_SUFFIX) + SNAPSHOT_SUFFIX))
        elif stem := snapshot_stem(path.name):
            stems.add(stem)
    if stems:
        paths.update(path for path in new.listed(_SNAPSHOTS) if path.stem in stems)
    # A report holds snapshots too, and someone may have committed one.
    return sorted(path for path in paths if path.parent.name != FILES)


def _add(
    name: str, old: "_Opened | None", new: "_Opened | None", changeset: Changeset, progress: Progress
) -> None:
    if old and new:
        # The new options hold, since the new PDF was cut by their masks. That they changed is a cause.
        recorded = _comparable(new.version.snapshot, old)
        options = list(recorded_changes(_comparable(old.version.snapshot, new), recorded))
        if not options and _is_same_file(old.version, new.version):
            return
        # A tolerance that cannot be told as a cause may be new, so it must not hide a change.
        after = new.version.document(recorded_options(recorded, new.options.password), progress)
        comparison, before = old.version.compared_with(after, old.options.password)
        changes = [change for change in comparison.changes if change.kind != Kind.OPTIONS]
        changeset.add_comparison(name, replace(comparison, changes=(*options, *changes)), before, after)
    elif new:
        changeset.add_new(name, new.shown(changeset))
    elif old:
        changeset.add_removed(name, old.shown(changeset))


def _comparable(snapshot: Snapshot, other: "_Opened") -> dict[str, Sequence[str]]:
    """Earlier formats did not record tolerances."""
    unknown = TOLERANCES if other.version.snapshot.format < FIRST_REDACTED_FORMAT else frozenset()
    return {name: values for name, values in snapshot.options.items() if name not in unknown}


def _is_same_file(old: Version, new: Version) -> bool:
    before, after = old.snapshot, new.snapshot
    return bool(old.pdf and new.pdf) and (before.pdf_digest, before.redaction) == (
        after.pdf_digest,
        after.redaction,
    )


class _Opened(NamedTuple):
    version: Version
    options: Options
    """Its own, with the password that opens its PDF."""

    def shown(self, changeset: Changeset) -> Document:
        """The snapshot says all that is told of it, so only pictures need its PDF."""
        version = self.version if changeset.pictures else self.version._replace(pdf=None)
        return version.document(self.options)


class _Side:
    """The snapshots of one revision."""

    def __init__(
        self, repository: Repository, revision: Revision, passwords: list[str], changeset: Changeset
    ) -> None:
        self._repository, self.revision = repository, revision
        self._passwords, self._changeset = passwords, changeset

    def read(self, path: PurePosixPath) -> bytes | None:
        return self._repository.read(self.revision, str(path))

    def listed(self, pattern: str) -> Iterator[PurePosixPath]:
        return map(
            PurePosixPath, self._repository.changed_paths(self._repository.nothing, self.revision, [pattern])
        )

    def sketches(self, paths: list[PurePosixPath]) -> dict[PurePosixPath, Sketch]:
        sketches = {}
        for path in paths:
            with suppress(DamagedSnapshot):
                sketches[path] = Sketch.of(self._snapshot(path).pages)
        return sketches

    def check_pdf(self, path: PurePosixPath) -> None:
        """For a snapshot that did not change, though its PDF may have."""
        with suppress(DamagedSnapshot), ExitStack() as files:
            self._with_pdf(path, files)

    def version(self, path: PurePosixPath, files: ExitStack) -> _Opened:
        version = self._with_pdf(path, files)
        options = recorded_options(version.snapshot.options, None)
        if not version.pdf or not is_encrypted(version.pdf):
            return _Opened(version, options)
        for password in [*self._passwords, None]:
            with suppress(UnreadablePdf):
                assert Reader(version.pdf, replace(options, password=password)).survey
                return _Opened(version, replace(options, password=password))
        self._changeset.add_trouble(str(path), "has a locked PDF; pass its password with --password")
        return _Opened(version._replace(pdf=None), options)

    def _snapshot(self, path: PurePosixPath) -> Snapshot:
        try:
            return read_snapshot(self.read(path) or b"")
        except DamagedSnapshot as cause:
            raise DamagedSnapshot(f"in {self.revision.label}, it {cause}") from None

    def _with_pdf(self, path: PurePosixPath, files: ExitStack) -> Version:
        snapshot = self._snapshot(path)
        label = f"The approved PDF in {self.revision.label}"
        version = version_of(snapshot, map(self.read, self._pdf_paths(path)), label, files)
        if snapshot.pdf_digest and not version.pdf:
            pointer = f"oid sha256:{snapshot.pdf_digest}".encode()
            if any(pointer in (content or b"")[:200] for content in map(self.read, self._pdf_paths(path))):
                reason = "has only a Git LFS pointer for its PDF; run `git lfs fetch --all`"
            else:
                reason = (
                    f"names a PDF that is missing or altered in {self.revision.label};"
                    " commit the one that `pytest --snapshot-update` writes"
                )
            self._changeset.add_trouble(str(path), reason)
        return version

    def _pdf_paths(self, snapshot: PurePosixPath) -> Iterator[PurePosixPath]:
        """Where its approved PDF may be. The hash picks one, so pdfcmp_approved_dir need not be known."""
        yield snapshot.with_name(snapshot.stem + KEPT_SUFFIX)
        yield from map(PurePosixPath, self._pdfs_elsewhere.get(snapshot.stem, ()))

    @cached_property
    def _pdfs_elsewhere(self) -> dict[str | None, list[str]]:
        found = defaultdict(list)
        for path in self.listed(f"*-{'[0-9a-f]' * 8}.pdf"):
            found[snapshot_stem(path.name)].append(str(path))
        return found
