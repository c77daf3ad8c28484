"""Report data as plain JSON values, which can cross from an xdist worker. docs/ci.md gives the shape."""

from dataclasses import asdict
from typing import Any, TypedDict

from pytest_pdfcmp._model.changes import Comparison

GENERATOR = "pytest-pdfcmp"
REPORT_FORMAT = 1

Json = dict[str, Any]


class Failure(TypedDict):
    """One failed assertion."""

    id: str
    test: str
    module: str
    snapshot: str
    snapshot_digest: str | None
    message: str
    colored: list[str]
    comparison: Json
    html: str
    pdf: str
    new_snapshot: str
    """Like `pdf`, in base 64. Empty when it may not be accepted."""


def comparison_json(comparison: Comparison) -> Json:
    changes = [
        asdict(change) | {"diff": [part._asdict() for part in change.diff]} for change in comparison.changes
    ]
    return {
        "matches": comparison.matches,
        "score": round(comparison.score, 4),
        "page_count": comparison.page_count,
        "changed_pages": comparison.changed_pages,
        "pages": [asdict(page) | {"score": round(page.score, 4)} for page in comparison.pages],
        "changes": [
            change | {key: list(change[key]) for key in ("regions", "old_regions")} for change in changes
        ],
    }


def worst_first(failures: list[Failure]) -> list[Failure]:
    return sorted(
        failures, key=lambda failure: (failure["comparison"]["score"], failure["test"], failure["id"])
    )
