"""What differs between two sets of PDFs. It keeps nothing of those that are the same."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from pytest_pdfcmp._engine.comparing import as_new
from pytest_pdfcmp._engine.page_judges import Document
from pytest_pdfcmp._model.changes import Comparison, PageResult
from pytest_pdfcmp._model.files import digest_of
from pytest_pdfcmp._report.findings import findings_of
from pytest_pdfcmp._report.lines import Manner
from pytest_pdfcmp._report.message import format_message, problem_lines
from pytest_pdfcmp._report.records import Json, comparison_json, findings_json, with_causes, worst_first
from pytest_pdfcmp._report.spool import Spool
from pytest_pdfcmp._report.stored_files import FILES
from pytest_pdfcmp._report.wording import worded

Status = Literal["changed", "new", "removed"]


@dataclass
class Changeset:
    noun: str
    """What its members are called in the output."""
    manner: Manner
    pictures: Spool | None = None
    """For the files of the HTML report, if one is wanted."""
    has_details: bool = False
    """Whether each record lists all its changes, for JSON."""
    old_label: str = ""
    new_label: str = ""
    renamed: list[tuple[str, str]] = field(default_factory=list)
    troubles: dict[str, list[str]] = field(default_factory=dict)
    """The files that were not compared in full, by the reason, which is worded to follow a file's name."""
    _records: list[Json] = field(default_factory=list)

    def add_comparison(self, name: str, comparison: Comparison, old: Document, new: Document) -> None:
        if not comparison.matches:
            self._add(name, "changed", worded(comparison), old, new)

    def add_new(self, name: str, document: Document) -> None:
        self._add(name, "new", as_new(document), None, document)

    def add_removed(self, name: str, document: Document) -> None:
        pages = tuple(PageResult(None, number, "removed", 0.0) for number in document.numbers)
        self._add(name, "removed", Comparison((), pages, 0), document, document)

    def add_trouble(self, name: str, reason: str) -> None:
        self.troubles.setdefault(reason, []).append(name)

    @property
    def has_differences(self) -> bool:
        return bool(self._records)

    @cached_property
    def changed(self) -> list[Json]:
        """Worst first, each with its causes. Ask once all is added."""
        return with_causes(worst_first(self.records_of("changed")))

    def records_of(self, status: Status) -> list[Json]:
        return [record for record in self._records if record["status"] == status]

    def _add(
        self, name: str, status: Status, comparison: Comparison, old: Document | None, new: Document
    ) -> None:
        key = f"pdf-{digest_of(name, status)[:12]}"
        subject = f"{name} {'differs' if status == 'changed' else f'is {status}'}"
        findings = findings_of(comparison)
        record: Json = {
            "id": key,
            "test": name,
            "status": status,
            "score": round(comparison.score, 4),
            "message": "\n".join(format_message(comparison, subject, self.manner, findings)),
            "page_count": len(comparison.pages) if status == "removed" else comparison.page_count,
            "problem_lines": problem_lines(comparison.problems),
            "findings": findings_json(comparison, findings),
            "causes": [],
        }
        record["files"] = self._keep_pictures(record, subject, comparison, old, new)
        self._records.append((comparison_json(comparison) if self.has_details else {}) | record)

    def _keep_pictures(
        self, record: Json, subject: str, comparison: Comparison, old: Document | None, new: Document
    ) -> Sequence[str]:
        if self.pictures is None:
            return []
        from pytest_pdfcmp._report.html import render_fragment
        from pytest_pdfcmp._report.views import Gallery

        key, gallery = record["id"], Gallery(comparison, new, old, self.pictures.keep)
        fragment = render_fragment(key, subject, comparison, record["findings"], gallery)
        self.pictures.keep(f"{FILES}/{key}.json", json.dumps(fragment).encode())
        pictures: list[str] = fragment["pictures"]
        return pictures
