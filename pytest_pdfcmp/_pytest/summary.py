"""What the terminal says at the end of a run: the causes across all tests, and notices."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import StrEnum
from operator import itemgetter
from pathlib import Path

import pytest

from pytest_pdfcmp._model.escaping import counted
from pytest_pdfcmp._model.limits import MAX_KEPT_BYTES
from pytest_pdfcmp._pytest.settings import kept_pdfs
from pytest_pdfcmp._report.cause_line import cause_line
from pytest_pdfcmp._report.records import Json, causes_across, with_causes

MAX_CAUSES, MAX_PROBLEMS = 15, 10


class Notice(StrEnum):
    FORMAT_1 = "format 1"
    FEWER_FACTS = "fewer facts"
    NO_PDF = "no PDF"
    TOO_LARGE = "too large"
    KEPT = "kept"
    HOLDS_MASKED_VALUES = "holds masked values"
    OTHER_MASKS = "other masks"
    NOT_REDACTED = "not redacted"
    TROUBLE = "trouble"


def cause_lines(records: Sequence[Json], *, in_full: bool, with_ids: bool) -> Iterator[str]:
    """Two lines for each cause of some failures or approvals."""
    causes = causes_across(records)
    tests = {record["id"]: record["test"] for record in records}
    for cause in causes if in_full else causes[:MAX_CAUSES]:
        names = list(dict.fromkeys(tests[key] for key in cause["failures"]))
        others = f" and {len(names) - 1} more" if names[1:] else ""
        label = f"{cause['id']}  " if with_ids else ""
        yield f"{label}{counted(len(names), 'test')}: {names[0]}{others}"
        yield f"    {cause_line(cause, in_full=in_full)}"
    if causes[MAX_CAUSES:] and not in_full:
        yield f"... and {counted(len(causes) - MAX_CAUSES, 'more cause')}, which -vv shows"


def approval_lines(records: Sequence[Json], *, in_full: bool) -> Iterator[str]:
    records = sorted(records, key=itemgetter("test"))  # Under xdist they come in any order.
    # One test may approve several snapshots.
    if numbered := [record | {"id": str(at)} for at, record in enumerate(records) if record["findings"]]:
        yield from cause_lines(with_causes(numbered), in_full=in_full, with_ids=False)
    problems = []
    for record in records:
        if record["notes"]:
            yield f"{record['test']}:"
            yield from record["notes"]
        problems += [f"{record['test']}: {line}" for line in record["problems"]]
    if problems:
        yield "Approved with these problems:"
    yield from (f"    {line}" for line in (problems if in_full else problems[:MAX_PROBLEMS]))
    if problems[MAX_PROBLEMS:] and not in_full:
        yield f"    ... and {len(problems) - MAX_PROBLEMS} more, which -vv shows"


def notice_lines(config: pytest.Config, notices: Sequence[tuple[str, str]]) -> Iterator[str]:
    """One for each sort, however many snapshots it is about."""
    subjects: dict[str, list[str]] = defaultdict(list)
    for notice, subject in notices:
        subjects[notice].append(subject)
    if found := subjects[Notice.FORMAT_1]:
        yield (
            f"{_snapshots(found)} in format 1, and so compared without a close look."
            " --snapshot-update upgrades them."
        )
    if found := subjects[Notice.FEWER_FACTS]:
        yield (
            f"{_snapshots(found)} from a release that recorded less of signatures and attachments."
            " --snapshot-update upgrades them."
        )
    if found := subjects[Notice.NO_PDF]:
        yield (
            f"{_snapshots(found)} without an approved PDF, and so compared without a close look."
            " --snapshot-update adds it."
        )
    if found := subjects[Notice.TOO_LARGE]:
        size = f"{MAX_KEPT_BYTES // 1_000_000} MB"
        yield (
            f"{counted(len(found), 'PDF')} over {size} not kept, and so compared without a close look:"
            f" {', '.join(found[:3])}"
        )
    if found := subjects[Notice.HOLDS_MASKED_VALUES]:
        yield (
            f"{counted(len(found), 'approved PDF')} still {'hold' if found[1:] else 'holds'} masked values."
            " --snapshot-update cuts them out."
        )
    if found := subjects[Notice.OTHER_MASKS]:
        yield (
            f"{_snapshots(found)} from before the masks changed."
            " --snapshot-update cuts out what they match now."
        )
    if found := sorted(subjects[Notice.NOT_REDACTED]):
        yield (
            f"{counted(len(found), 'PDF')} not kept, and so compared without a close look,"
            " since the masked values could not be cut out:"
        )
        yield from (f"    {line}" for line in found[:MAX_PROBLEMS])
    if subjects[Notice.KEPT] and (
        advice := kept_pdfs(config).gitignore_advice(list(map(Path, subjects[Notice.KEPT])))
    ):
        yield advice
    yield from dict.fromkeys(subjects[Notice.TROUBLE])


def _snapshots(names: Sequence[str]) -> str:
    return f"{counted(len(names), 'PDF snapshot')} {'are' if names[1:] else 'is'}"
