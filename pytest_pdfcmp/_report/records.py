"""Report data as plain JSON values. docs/ci.md gives the shape.

Every run imports this module, so the code that words and groups changes is imported only where it is used.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from itertools import chain
from typing import TYPE_CHECKING, Any

from pytest_pdfcmp._model.changes import Change, Comparison
from pytest_pdfcmp._model.files import digest_of

if TYPE_CHECKING:
    from pytest_pdfcmp._report.findings import Finding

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
# Of a cause, as one failure has it.
_OWN_KEYS = ("findings", "lines", "count")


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
        "lost_masks": list(map(asdict, comparison.lost_masks)),
    }


def _change_json(change: Change) -> Json:
    return {key: getattr(change, key) for key in _CHANGE_KEYS} | {
        "diff": [segment._asdict() for segment in change.diff],
        "regions": list(map(asdict, change.regions)),
        "old_regions": list(map(asdict, change.old_regions)),
    }


def findings_json(comparison: Comparison, findings: "Sequence[Finding]" = ()) -> Json:
    """For a comparison that has been put into words. Pass its `findings` if they are at hand."""
    from pytest_pdfcmp._report.findings import findings_of, kept_values_of

    return {
        "changed": [finding.as_json() for finding in findings or findings_of(comparison)],
        "kept": kept_values_of(comparison),
    }


def causes_of(comparison: Comparison) -> list[Json]:
    """Those of a comparison by itself, once it has been put into words."""
    return causes_of_findings(findings_json(comparison))


def causes_of_findings(findings: Json) -> list[Json]:
    """The causes of one comparison, from its `findings_json`."""
    causes: list[Json] = with_causes([{"id": "", "findings": findings}])[0]["causes"]
    return causes


def with_causes(records: Sequence[Json]) -> list[Json]:
    """Each record with its causes, found by grouping the findings of all the records."""
    from pytest_pdfcmp._report.findings import Finding
    from pytest_pdfcmp._report.grouping import grouped

    tests = {record["id"]: list(map(Finding.from_json, record["findings"]["changed"])) for record in records}
    causes = defaultdict(list)
    for cause in grouped(tests, {record["id"]: record["findings"]["kept"] for record in records}):
        shared = {
            "id": cause.key,
            "change": cause.key,
            "kind": cause.first.kind,
            "text": cause.text(in_full=True),
            "short_text": cause.text(in_full=False),
            "is_exception": cause.is_exception,
        }
        for test, findings in cause.findings.items():
            own = {
                "findings": [finding.key for finding in findings],
                "lines": list(chain.from_iterable(finding.lines for finding in findings)),
                "count": sum(finding.size for finding in findings),
            }
            causes[test].append(shared | own)
    return [record | {"causes": causes[record["id"]]} for record in records]


def causes_across(records: Sequence[Json]) -> list[Json]:
    """Each cause once, with the ids of the records that have it. Exceptions come first, then the rarest."""
    causes: dict[str, Json] = {}
    for record in records:
        for cause in record["causes"]:
            shared = {key: value for key, value in cause.items() if key not in _OWN_KEYS}
            causes.setdefault(cause["id"], shared | {"failures": []})["failures"].append(record["id"])
    return sorted(causes.values(), key=lambda cause: (not cause.get("is_exception"), len(cause["failures"])))


def with_cause_ids(added: Sequence[Json], kept: Sequence[Json]) -> list[Json]:
    """Worst first. A cause's id names its failures, so that an old command takes in no later one.

    A cause that has gained no failure keeps its id, so that its commands go on working.
    """
    earlier = {}
    for failure in kept:
        for cause in failure["causes"]:
            earlier[failure["id"], cause["change"]] = cause["id"]
    failures = with_causes(worst_first([*added, *kept]))
    ids = {}
    for cause in causes_across(failures):
        first, *others = {earlier.get((key, cause["change"])) for key in cause["failures"]}
        is_kept = first and not others
        ids[cause["change"]] = (
            first if is_kept else digest_of(cause["change"], *sorted(cause["failures"]))[:8]
        )
    for failure in failures:
        for cause in failure["causes"]:
            cause["id"] = ids[cause["change"]]
    return failures


def approval_record(test: str, comparison: Comparison, notes: Sequence[str], *, is_new: bool) -> Json:
    """What an update approved. That a snapshot is new is left to syrupy's count."""
    from pytest_pdfcmp._report.message import problem_lines
    from pytest_pdfcmp._report.wording import worded

    findings = None if is_new else findings_json(worded(comparison))
    return {
        "test": test,
        "findings": findings,
        "problems": problem_lines(comparison.problems),
        "notes": notes,
    }


def worst_first(failures: list[Json]) -> list[Json]:
    """By score, and then in an order that does not depend on the run."""
    return sorted(failures, key=lambda failure: (failure["score"], failure["test"], failure["id"]))
