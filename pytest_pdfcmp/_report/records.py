"""Report data as plain JSON values. docs/ci.md gives the shape."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from pytest_pdfcmp._model.changes import Change, Comparison, Property
from pytest_pdfcmp._model.checks import Kind
from pytest_pdfcmp._model.files import digest_of

GENERATOR = "pytest-pdfcmp"
REPORT_FORMAT = 1

Json = dict[str, Any]

_CHANGE_KEYS = (
    "kind",
    "subject",
    "property",
    "name",
    "summary",
    "detail",
    "old",
    "new",
    "page",
    "old_page",
    "follows",
)


def comparison_json(comparison: Comparison) -> Json:
    """For a comparison that has been put into words."""
    places = {id(change): index for index, change in enumerate(comparison.changes)}
    return {
        "matches": comparison.matches,
        "score": round(comparison.score, 4),
        "page_count": comparison.page_count,
        "changed_pages": comparison.changed_pages,
        "pages": [asdict(page) | {"score": round(page.score, 4)} for page in comparison.pages],
        "changes": [
            _change_json(change) | {"cause": places.get(id(change.cause))} for change in comparison.changes
        ],
        "problems": list(map(asdict, comparison.problems)),
    }


def _change_json(change: Change) -> Json:
    return {key: getattr(change, key) for key in _CHANGE_KEYS} | {
        "diff": [segment._asdict() for segment in change.diff],
        "regions": list(map(asdict, change.regions)),
        "old_regions": list(map(asdict, change.old_regions)),
    }


def causes_of(comparison: Comparison) -> list[Json]:
    """Each distinct cause of a comparison that has been put into words. A report gives it another id."""
    from pytest_pdfcmp._report.message import Manner, change_line

    return [
        {
            "id": key,
            "change": key,
            "kind": change.kind,
            "text": change_line(change, Manner(in_full=True)),
            "short_text": change_line(change),
        }
        for key, change in first_of_each_cause(comparison).items()
    ]


def first_of_each_cause(comparison: Comparison) -> dict[str, Change]:
    """By the cause's id."""
    from pytest_pdfcmp._compare.causes import cause_id

    firsts: dict[str, Change] = {}
    for change in comparison.changes:
        if not change.follows:
            firsts.setdefault(cause_id(change), change)
    return firsts


def causes_across(records: Sequence[Json]) -> list[Json]:
    """Each cause once, with the ids of the records that have it. The rarest come first."""
    causes: dict[str, Json] = {}
    for record in records:
        for cause in record["causes"]:
            causes.setdefault(cause["id"], cause | {"failures": []})["failures"].append(record["id"])
    return sorted(causes.values(), key=lambda cause: len(cause["failures"]))


def with_cause_ids(added: Sequence[Json], kept: Sequence[Json]) -> list[Json]:
    """Give each cause an id that names its failures, so that an old command takes in no later one.

    A cause that no added failure has keeps its id, so that its commands go on working.
    """
    having = defaultdict(list)
    for failure in [*added, *kept]:
        for cause in failure["causes"]:
            having[cause["change"]].append(failure["id"])
    changes = {cause["change"] for failure in added for cause in failure["causes"]}
    ids = {change: digest_of(change, *sorted(having[change]))[:8] for change in changes}
    renamed = []
    for failure in [*added, *kept]:
        causes = [cause | {"id": ids.get(cause["change"], cause["id"])} for cause in failure["causes"]]
        renamed.append(failure | {"causes": causes})
    return renamed


def approval_record(test: str, comparison: Comparison, *, is_new: bool) -> Json:
    """What an update approved. That a snapshot is new is left to syrupy's count."""
    from pytest_pdfcmp._report.message import problem_lines
    from pytest_pdfcmp._report.wording import worded

    is_renamed = any(
        (change.kind, change.property) == (Kind.SNAPSHOT, Property.NAME) for change in comparison.changes
    )
    causes = [] if is_new and not is_renamed else causes_of(worded(comparison))
    return {"id": test, "test": test, "causes": causes, "problems": problem_lines(comparison.problems)}


def worst_first(failures: list[Json]) -> list[Json]:
    """By score, and then in an order that does not depend on the run."""
    return sorted(failures, key=lambda failure: (failure["score"], failure["test"], failure["id"]))
