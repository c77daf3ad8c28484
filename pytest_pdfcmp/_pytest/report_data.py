"""What a test's report carries from the process that ran it to the one that ends the session.

Those differ under xdist and pytest-forked. It travels as ASCII JSON, which no channel can refuse.
"""

import json
from dataclasses import dataclass, field
from typing import Any

import pytest

_ATTRIBUTE, _FILES = "pdfcmp_data", "pdfcmp_files"


@dataclass
class ReportData:
    used: list[str] = field(default_factory=list)
    """The snapshots that the test asked for."""
    lists_all_used: bool = False
    """Whether `used` is known to be complete."""
    judged: list[str] = field(default_factory=list)
    failures: list[Any] = field(default_factory=list)
    approved: list[Any] = field(default_factory=list)
    """An `approval_record` for each snapshot that an update changed."""
    notices: list[tuple[str, str]] = field(default_factory=list)
    """Each a sort of notice, and the file or text that it is about."""

    @classmethod
    def of(cls, report: pytest.TestReport) -> "ReportData | None":
        text = getattr(report, _ATTRIBUTE, None)
        return cls(**json.loads(text)) if text else None

    def attach(self, report: pytest.TestReport) -> None:
        setattr(report, _ATTRIBUTE, json.dumps({name: value for name, value in vars(self).items() if value}))


def attach_files(report: pytest.TestReport, files: dict[str, bytes]) -> None:
    setattr(report, _FILES, files)


def take_files(report: pytest.TestReport) -> dict[str, bytes]:
    """pytest keeps every report until the end, so these are taken off it."""
    files: dict[str, bytes] = vars(report).pop(_FILES, {})
    return files
