"""Compares a PDF with both parents of a merge in which its snapshot conflicted."""

from collections import Counter
from collections.abc import Hashable
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from pytest_pdfcmp._engine.git import INDEX, WORKING_TREE, Repository, Revision, repository_at
from pytest_pdfcmp._engine.page_judges import Document
from pytest_pdfcmp._engine.reader import Reader
from pytest_pdfcmp._engine.versions import Version, version_of
from pytest_pdfcmp._model.changes import Change, Comparison
from pytest_pdfcmp._model.errors import PdfcmpError
from pytest_pdfcmp._snapshot.snapshot import read_snapshot


class Parent(NamedTuple):
    label: str
    version: Version


class Merge(NamedTuple):
    ours: Parent
    theirs: Parent
    comparison: Comparison
    """With our side. What came from neither side is marked so."""
    approved: Document
    """Our side, as it was read."""
    from_theirs: Comparison
    """How the PDF differs from their side, which shows an edit of theirs that the merge lost."""


def parents_of(snapshot: Path, pdf: Path, files: ExitStack) -> tuple[Parent, Parent] | None:
    """None without git, or where it knows of no merge."""
    with suppress(PdfcmpError, OSError, ValueError), repository_at(snapshot.parent) as repository:
        root = repository.root.resolve()
        path = snapshot.resolve().relative_to(root).as_posix()
        pdf_path = (
            pdf.resolve().relative_to(root).as_posix() if pdf.resolve().is_relative_to(root) else str(pdf)
        )
        pairs = list(repository.merge_parents(path))
        # The PDF's own conflict may have been resolved already, for either side.
        places = [*chain.from_iterable(pairs), INDEX, WORKING_TREE]
        for pair in pairs:
            if all(repository.read(revision, path) for revision in pair):
                ours, theirs = (_parent(repository, side, path, pdf_path, places, files) for side in pair)
                return ours, theirs
    return None


def _parent(
    repository: Repository, side: Revision, path: str, pdf: str, places: list[Revision], files: ExitStack
) -> Parent:
    snapshot = read_snapshot(repository.read(side, path) or b"")
    candidates = (repository.read(place, pdf) for place in [side, *places])
    return Parent(side.label, version_of(snapshot, candidates, f"The approved PDF of {side.label}", files))


def judge_merge(ours: Parent, theirs: Parent, actual: Reader) -> Merge:
    comparison, approved = ours.version.compared_with(actual)
    their_edits, _ = ours.version.compared_with(theirs.version.document(actual.options))
    from_theirs, _ = theirs.version.compared_with(actual)
    expected = Counter(map(_identity, their_edits.changes))
    marked: dict[int, Change] = {}
    for change in comparison.changes:
        expected[_identity(change)] -= 1
        if expected[_identity(change)] < 0 and not change.follows:
            marked[id(change)] = replace(change, is_from_neither_parent=True)
    changes = [
        marked.get(id(c), replace(c, cause=marked.get(id(c.cause), c.cause))) for c in comparison.changes
    ]
    return Merge(ours, theirs, replace(comparison, changes=tuple(changes)), approved, from_theirs)


def _identity(change: Change) -> Hashable:
    """With its place on our side alone, since our edits may have shifted the new one."""
    values = change.name, change.part, change.old, change.new, change.digest, change.shift, change.count
    return change.subject, change.property, change.place, change.old_regions, values, change.diff
