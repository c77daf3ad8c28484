"""Every use of a private name in pytest or syrupy. tests/plugin/test_internals.py guards each."""

from typing import TYPE_CHECKING

import pytest
from _pytest.skipping import evaluate_xfail_marks

if TYPE_CHECKING:
    from syrupy.report import SnapshotReport


def has_xfail_mark(item: pytest.Item) -> bool:
    """Whether one of its marks applies. A condition may be a string, which only pytest can evaluate."""
    return evaluate_xfail_marks(item) is not None


def take_unittest_errors(item: pytest.Item) -> list[BaseException]:
    """What ended a unittest, skips included. pytest would report these in place of what a hook raises."""
    return [info.value for info in vars(item).pop("_excinfo", None) or ()]


def syrupy_report(config: pytest.Config) -> "SnapshotReport | None":
    """What syrupy will print its summary from. None before the session ends."""
    report: SnapshotReport | None = config._syrupy.report  # type: ignore[attr-defined]
    return report


def forget_unused_count(report: "SnapshotReport") -> None:
    """syrupy caches it."""
    vars(report).pop("num_unused", None)
