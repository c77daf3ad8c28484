"""Chooses the failures of a report that `pdfcmp accept` is asked for."""

import re
from collections.abc import Sequence
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from pytest_pdfcmp._model.errors import PdfcmpError
from pytest_pdfcmp._model.files import digest_of
from pytest_pdfcmp._report.folder import INDEX, MANIFEST, has_our_index, is_failure, read_manifest
from pytest_pdfcmp._report.records import REPORT_FORMAT, Json

_STALE_ID = "An id lasts only until its tests give other PDFs; reload the report and look again."


class Report(NamedTuple):
    failures: list[Json]
    digests: dict[str, str]
    """The SHA-256 of each stored file."""

    def content_of(self, failure: Json) -> list[str | None]:
        """Equal in two reports only where accepting the failure would do the same."""
        files = [self.digests.get(str(failure.get(key))) for key in ("pdf", "new_snapshot")]
        return [failure["id"], failure.get("snapshot_digest"), *files]


def read_report(folder: Path) -> Report:
    """Call it under the folder's lock. Raises `PdfcmpError` for a folder that holds no sound report."""
    manifest = read_manifest(folder)
    if manifest is None:
        raise PdfcmpError(f"{folder} holds no report: it has no readable {MANIFEST}.")
    if manifest.get("format") != REPORT_FORMAT:
        raise PdfcmpError(f"{folder / MANIFEST} is in another format; upgrade pytest-pdfcmp.")
    failures, digests = manifest.get("failures"), manifest.get("files")
    if not (
        isinstance(failures, list)
        and isinstance(digests, dict)
        and all(is_failure(failure) and _has_causes(failure) for failure in failures)
    ):
        raise PdfcmpError(f"{folder / MANIFEST} is damaged.")
    if failures and not has_our_index(folder):
        raise PdfcmpError(
            f"{folder} has no {INDEX}, so writing or copying the report broke off; run the tests again."
        )
    return Report(failures, digests)


def _has_causes(failure: Json) -> bool:
    causes = failure.setdefault("causes", [])
    return isinstance(causes, list) and all(map(_is_cause, causes))


def _is_cause(cause: object) -> bool:
    return isinstance(cause, dict) and all(isinstance(cause.get(key), str) for key in ("id", "text"))


def cause_ids(failure: Json) -> list[str]:
    return [cause["id"] for cause in failure["causes"]]


class Ticking(NamedTuple):
    """What the page needs to write any choice of tests as one word: a bit for each, then a digest of all."""

    ids: list[str]
    digest: str


def ticking_of(failures: Sequence[Json]) -> Ticking:
    ids = sorted(failure["id"] for failure in failures)
    return Ticking(ids, digest_of(*ids)[:12])


def ticked_failures(failures: Sequence[Json], code: str) -> list[Json]:
    """templates/accepting.js writes the code. Its digest comes last, so one that was cut short is refused."""
    ids, digest = ticking_of(failures)
    found = re.fullmatch(rf"([0-9a-v]+)-{digest}", code)
    bits = int(found[1], 32) if found else 0
    if not 0 < bits < 1 << len(ids):
        raise PdfcmpError(f"--ticked {code!r} is not a choice of this report's tests. {_STALE_ID}")
    ticked = {key for place, key in enumerate(ids) if bits >> place & 1}
    return [failure for failure in failures if failure["id"] in ticked]


def chosen_failures(
    failures: Sequence[Json], *, only: Sequence[str], causes: Sequence[str], excepted: Sequence[str]
) -> tuple[list[Json], list[tuple[Json, list[str]]]]:
    """The failures to accept, and those held back because they have other causes too, with those causes."""
    known = set(chain.from_iterable(map(cause_ids, failures)))
    if unknown := [key for key in causes if key not in known]:
        raise PdfcmpError(f"The report has no cause {unknown[0]!r}. {_STALE_ID}")
    wanted: set[str] = set()
    for choice in only:
        wanted.update(failure["id"] for failure in _matching(failures, choice))
    unwanted: set[str] = set()
    for choice in excepted:
        unwanted.update(failure["id"] for failure in _excepted(failures, choice))
    chosen, held_back = [], []
    for failure in failures:
        if (only and failure["id"] not in wanted) or failure["id"] in unwanted:
            continue
        others = [key for key in cause_ids(failure) if key not in causes]
        if not causes or (failure["causes"] and not others):
            chosen.append(failure)
        elif len(others) < len(failure["causes"]):
            held_back.append((failure, others))
    return chosen, held_back


def _matching(failures: Sequence[Json], choice: str) -> list[Json]:
    if not choice.strip():  # As from a variable that is not set. Every name would hold it.
        raise PdfcmpError("--only is empty; give it a test's id or name.")
    # A whole name wins, so that choosing test_invoice does not accept test_invoice_totals too.
    found = [failure for failure in failures if choice in _names(failure)] or _with_text_in_name(
        failures, choice
    )
    if not found:
        raise PdfcmpError(f"No failure in the report matches {choice!r}. {_STALE_ID}")
    return found


def _excepted(failures: Sequence[Json], choice: str) -> list[Json]:
    """Leaving out too many does no harm, so any part of a name or of a cause counts."""
    found = _with_text_in_name(failures, choice)
    for failure in failures:
        names_a_cause = any(
            choice == cause["id"] or choice in _all_text(cause) for cause in failure["causes"]
        )
        if choice == failure["id"] or names_a_cause:
            found.append(failure)
    if not found:
        raise PdfcmpError(f"No failure in the report matches {choice!r}. {_STALE_ID}")
    return found


def _all_text(cause: Json) -> str:
    return "\n".join([cause["text"], *cause.get("lines", ())])


def _with_text_in_name(failures: Sequence[Json], text: str) -> list[Json]:
    return [failure for failure in failures if text in failure["test"] or text in failure["snapshot"]]


def _names(failure: Json) -> set[str]:
    snapshot = PurePosixPath(failure["snapshot"])
    return {failure["id"], failure["test"], failure["test"].rpartition("::")[2], str(snapshot), snapshot.name}
