"""The one module that uses syrupy, for its update options, its writing and its summary.

The verdict and the choice of unused snapshots are made outside it: syrupy serialises before it compares,
swallows exceptions, and takes the snapshots of tests that stopped early for unused.
"""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pytest
from syrupy.assertion import SnapshotAssertion
from syrupy.data import Snapshot, SnapshotCollection, SnapshotCollections
from syrupy.extensions.single_file import SingleFileSnapshotExtension
from syrupy.location import PyTestLocation

from pytest_pdfcmp._model.errors import PdfcmpError
from pytest_pdfcmp._model.files import SNAPSHOT_SUFFIX, write_atomically
from pytest_pdfcmp._pytest import internals


class PdfSnapshotExtension(SingleFileSnapshotExtension):
    file_extension = SNAPSHOT_SUFFIX.lstrip(".")

    @classmethod
    def get_snapshot_name(cls, *, test_location: PyTestLocation, index: Any = 0) -> str:
        # syrupy warns unless this starts with the test's own name, which a file's name cannot always do.
        _, *slot = re.split("[+@]", str(index), maxsplit=1)
        return test_location.snapshot_name + (f"[{slot[0]}]" if slot else "")

    @classmethod
    def get_file_basename(cls, *, test_location: PyTestLocation, index: Any) -> str:
        return str(index)

    @classmethod
    def matches_test_location(cls, *, test_location: PyTestLocation, snapshot_location: str) -> bool:
        return Path(snapshot_location).parent == Path(cls.dirname(test_location=test_location))

    def discover_snapshots(self, **_: Any) -> SnapshotCollections:
        return SnapshotCollections()

    @classmethod
    def write_snapshot_collection(cls, *, snapshot_collection: SnapshotCollection, **_: Any) -> None:
        (snapshot,) = snapshot_collection
        assert isinstance(snapshot.data, bytes)
        write_atomically(Path(snapshot_collection.location), snapshot.data)


class Store:
    """One test's snapshots, each known by its file's stem."""

    def __init__(self, snapshot: SnapshotAssertion) -> None:
        self._assertion = snapshot.use_extension(PdfSnapshotExtension)
        self._updates_all, self._updates_new = snapshot.update_snapshots, snapshot.update_new_snapshots_only

    def path(self, stem: str) -> Path:
        location = self._assertion.test_location
        return Path(PdfSnapshotExtension.get_location(test_location=location, index=stem))

    def may_update(self, *, exists: bool) -> bool:
        return self._updates_all or (self._updates_new and not exists)

    def write(self, stem: str, data: bytes) -> None:
        self._assert(stem, data, update=True)

    def count(self, stem: str, stored: bytes | None) -> None:
        """For syrupy's summary: a pass with the stored bytes, or else a failure."""
        self._assert(stem, stored or b"differs", update=False)

    def _assert(self, stem: str, data: bytes, *, update: bool) -> None:
        assertion = self._assertion
        assertion.update_snapshots, assertion.update_new_snapshots_only = update, False
        _ = assertion(name=stem) == data
        result = assertion.executions[assertion.num_executions - 1]
        # syrupy would keep both copies of every snapshot in memory until the run ends.
        result.asserted_data = result.recalled_data = None
        if result.exception:
            cause = getattr(result.exception, "strerror", None) or result.exception
            raise PdfcmpError(f"{self.path(stem)} cannot be written: {cause}.")


def hide_from_other_extensions(config: pytest.Config) -> None:
    """syrupy deletes the files in a snapshot folder that the extension at hand does not know."""
    ignored = config.option.ignore_file_extensions or []
    config.option.ignore_file_extensions = [*ignored, PdfSnapshotExtension.file_extension, "pdf"]


def unused_can_be_judged(config: pytest.Config) -> bool:
    """False under --snapshot-disable-unused, and when an xdist worker never reported."""
    report = internals.syrupy_report(config)
    return report is not None and not report.disable_unused_snapshots


def add_unused_to_summary(config: pytest.Config, files: Iterable[Path]) -> None:
    report = internals.syrupy_report(config)
    assert report
    for file in files:
        collection = SnapshotCollection(location=str(file))
        collection.add(Snapshot(name=file.stem))
        report.unused.add(collection)
    internals.forget_unused_count(report)
