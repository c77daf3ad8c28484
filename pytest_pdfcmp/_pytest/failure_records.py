"""Turns a failed assertion into report data, in the process that ran the test."""

import json

from pytest_pdfcmp._engine.page_judges import StoredDocument
from pytest_pdfcmp._engine.snapshot_judge import Judgement
from pytest_pdfcmp._model.files import read_if_present, snapshot_digest
from pytest_pdfcmp._pytest.assertion import PdfAssertion
from pytest_pdfcmp._pytest.mismatch import Mismatch, unchecked_notes
from pytest_pdfcmp._pytest.settings import kept_pdfs, relative
from pytest_pdfcmp._report.html import render_fragment
from pytest_pdfcmp._report.lost_masks import describe_loss, varying_masks
from pytest_pdfcmp._report.message import MASK_ADVICE, has_forbidden_problem, is_by_masks
from pytest_pdfcmp._report.records import Json, comparison_json, findings_json
from pytest_pdfcmp._report.stored_files import FILES, Keep
from pytest_pdfcmp._report.views import Gallery


def failure_record(assertion: PdfAssertion, mismatch: Mismatch, keep: Keep) -> Json:
    """`keep` is handed each of its files."""
    item, judgement = assertion.item, mismatch.judgement
    config, comparison = item.config, judgement.comparison
    key = mismatch.id
    pdf, redacted = f"{FILES}/{key}.pdf", f"{FILES}/{key}-redacted.pdf"
    snapshot, fragment = f"{FILES}/{key}.pdfsnap", f"{FILES}/{key}.json"
    keep(pdf, mismatch.actual.source.file)
    is_acceptable = bool(mismatch.commands)
    approval = mismatch.judge.approval(judgement) if is_acceptable else None
    approved_files = {snapshot: approval.snapshot} if approval else {}
    if approval and approval.redacted_pdf:
        approved_files[redacted] = approval.redacted_pdf
    for name, content in approved_files.items():
        keep(name, content)

    unchecked = assertion.unchecked_snapshots()
    notes = [*judgement.notes, *unchecked_notes(unchecked)]
    if is_by_masks(comparison):
        notes.append(MASK_ADVICE)
    stored = StoredDocument(judgement.snapshot, mismatch.actual.options) if judgement.snapshot else None
    gallery = Gallery(comparison, mismatch.actual, judgement.approved or stored, keep)
    findings = findings_json(comparison, mismatch.findings)
    section = render_fragment(
        key,
        judgement.subject,
        comparison,
        findings,
        gallery,
        notes=notes,
        commands=mismatch.commands,
        pdf=pdf,
    )
    keep(fragment, json.dumps(section).encode())
    folder, former = kept_pdfs(config).folder, judgement.former
    return {
        "id": key,
        "test": item.nodeid,
        "module": relative(item.path, config.rootpath),
        "snapshot": relative(mismatch.path, config.rootpath),
        "snapshot_digest": mismatch.stored_digest,
        "former_snapshot": relative(former, config.rootpath) if former else None,
        "former_digest": snapshot_digest(read_if_present(former)) if former else None,
        "approved_dir": relative(folder, config.rootpath) if folder else None,
        "message": str(mismatch.error),
        "pdf": pdf,
        "redacted_pdf": redacted if redacted in approved_files else None,
        "new_snapshot": snapshot if is_acceptable else None,
        "refusal": None if is_acceptable else _refusal(judgement),
        "unchecked": unchecked,
        "findings": findings,
        "files": [pdf, fragment, *approved_files, *section["pictures"]],
        "colored": mismatch.colored,
        **comparison_json(comparison),
    }


def _refusal(judgement: Judgement) -> str:
    """Why it may not be accepted."""
    if has_forbidden_problem(judgement.comparison):
        return "it has a problem that `forbid` names"
    if masks := varying_masks(judgement.comparison):
        return describe_loss(masks[0])
    return (
        "masked text of another length caused it" if is_by_masks(judgement.comparison) else judgement.subject
    )
