"""A failed assertion: its message, and the commands that accept it. A passing run never imports this."""

from dataclasses import dataclass, replace
from pathlib import Path

import pytest

from pytest_pdfcmp._engine.reader import Reader
from pytest_pdfcmp._engine.snapshot_judge import Judgement, SnapshotJudge
from pytest_pdfcmp._model.errors import PdfMismatch
from pytest_pdfcmp._model.escaping import counted
from pytest_pdfcmp._model.files import snapshot_digest
from pytest_pdfcmp._pytest.commands import failure_id, report_command, update_command
from pytest_pdfcmp._report.findings import Finding, findings_of
from pytest_pdfcmp._report.lines import Manner
from pytest_pdfcmp._report.lost_masks import varying_masks
from pytest_pdfcmp._report.message import (
    FORBID_ADVICE,
    MASK_ADVICE,
    format_message,
    has_forbidden_problem,
    is_by_masks,
    other_parent_notes,
)
from pytest_pdfcmp._report.wording import worded

MAX_NAMED_SNAPSHOTS = 3


@dataclass(frozen=True)
class Mismatch:
    """A failed assertion, kept until pytest says whether it failed the test."""

    id: str
    error: PdfMismatch
    colored: list[str]
    judgement: Judgement
    findings: list[Finding]
    judge: SnapshotJudge
    actual: Reader
    path: Path
    stored_digest: str | None
    commands: list[str]
    """Those that accept it. Empty when it should not be accepted."""


def describe_mismatch(
    item: pytest.Item,
    path: Path,
    stored: bytes | None,
    judge: SnapshotJudge,
    judgement: Judgement,
    *,
    actual: Reader,
    unchecked: list[str],
    may_have_unseen_pdfs: bool,
) -> Mismatch:
    """`unchecked` names the snapshots that the test stopped before reaching."""
    config, comparison = item.config, worded(judgement.comparison)
    judgement = replace(judgement, comparison=comparison, notes=[*judgement.notes, *merge_notes(judgement)])
    findings = findings_of(comparison)
    key = failure_id(config, path, stored, actual, findings)
    commands = [report_command(config, "accept", "--only", key)]
    # Running the test again with an update would approve its later PDFs too, which nobody has seen.
    if not may_have_unseen_pdfs:
        commands.append(update_command(item))
    ending = [*judgement.notes, *unchecked_notes(unchecked)]
    if is_by_masks(comparison):
        ending, commands = [*ending, MASK_ADVICE], []
    elif has_forbidden_problem(comparison):
        ending, commands = [*ending, FORBID_ADVICE], []
    elif varying_masks(comparison) or not judgement.is_replaceable:
        commands = []
    else:
        verb = "accept" if judgement.snapshot or judgement.approved else "approve this PDF"
        ending.append(f"To {verb}: {commands[-1]}")

    def message(*, color: bool) -> list[str]:
        in_full = config.get_verbosity(pytest.Config.VERBOSITY_ASSERTIONS) >= 2
        lines = format_message(comparison, judgement.subject, Manner(color, in_full), findings)
        return [*lines, "", *ending] if ending else lines

    return Mismatch(
        id=key,
        error=PdfMismatch("\n".join(message(color=False)), comparison),
        colored=message(color=True),
        judgement=judgement,
        findings=findings,
        judge=judge,
        actual=actual,
        path=path,
        stored_digest=snapshot_digest(stored),
        commands=commands,
    )


def merge_notes(judgement: Judgement) -> list[str]:
    """During a merge, how the PDF differs from the other branch's."""
    return other_parent_notes(*judgement.other_parent) if judgement.other_parent else []


def unchecked_notes(names: list[str]) -> list[str]:
    if not names:
        return []
    shown = ", ".join(names[:MAX_NAMED_SNAPSHOTS]) + (", ..." if names[MAX_NAMED_SNAPSHOTS:] else "")
    note = (
        f"The test stopped with {counted(len(names), 'snapshot')} unchecked ({shown});"
        " --pdfcmp-keep-going checks them all."
    )
    return [note]
