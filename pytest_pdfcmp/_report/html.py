"""Renders the HTML report from the templates beside this file.

Each failure is rendered once, as a fragment, so that a later run can put it into a new page as it is.
"""

import base64
import io
import json
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from importlib import resources
from pathlib import PurePosixPath
from typing import IO, Any

import jinja2

from pytest_pdfcmp._engine.reader import Reader
from pytest_pdfcmp._model.changes import Change, Comparison, PageResult
from pytest_pdfcmp._model.checks import Kind
from pytest_pdfcmp._model.escaping import counted, printable
from pytest_pdfcmp._report.cards import MAX_LINES_PER_TEST, MAX_OPEN_PLACES, Card, cards_of
from pytest_pdfcmp._report.choosing import ticking_of
from pytest_pdfcmp._report.crops import MAX_LOW_HEIGHT, crops_of
from pytest_pdfcmp._report.directions import cells_of, direction_of, quotations_of
from pytest_pdfcmp._report.findings import changes_by_finding
from pytest_pdfcmp._report.listing import Lister
from pytest_pdfcmp._report.lost_masks import lost_mask_notes
from pytest_pdfcmp._report.message import followers, headline, problem_lines, untold_problems
from pytest_pdfcmp._report.records import Json, causes_across, causes_of_findings, findings_json
from pytest_pdfcmp._report.stored_files import FILES, picture_file
from pytest_pdfcmp._report.views import Gallery

# Pictures up to this many bytes are in the page itself. The rest lie beside it, and load when they are seen.
MAX_EMBEDDED_BYTES = 12_000_000
# With more failures than this, only the first few that have a rare cause start open.
MAX_OPEN_FAILURES = 4


@cache
def _environment() -> jinja2.Environment:
    # Jinja's own loaders call `open`, which the failed test may still have mocked.
    templates = resources.files("pytest_pdfcmp._report") / "templates"
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(lambda name: (templates / name).read_text(encoding="utf-8")),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {
        "printable": printable,
        "counted": counted,
        "cells": cells_of,
        "direction": direction_of,
        "quotations": quotations_of,
    }
    environment.globals["tall_crop"] = MAX_LOW_HEIGHT
    return environment


def render_fragment(
    key: str,
    subject: str,
    comparison: Comparison,
    findings: Json,
    gallery: Gallery,
    *,
    notes: Sequence[str] = (),
    commands: Sequence[str] = (),
    pdf: str = "",
) -> Json:
    """One comparison's section, a view of each of its findings, and the pictures that they use.

    `findings` is from `findings_json`.
    """
    lister = Lister(comparison, causes_of_findings(findings))
    section = (
        _environment()
        .get_template("section.html")
        .render(
            key=key,
            headline=headline(comparison, subject),
            comparison=comparison,
            is_unapproved=not any(page.old_page for page in comparison.pages),
            whole_changes=[
                c for c in comparison.changes if not gallery.result_of(c) and c.kind != Kind.SNAPSHOT
            ],
            followers=list(followers(comparison)),
            problems=problem_lines(untold_problems(comparison)),
            gallery=gallery,
            lister=lister,
            anchor=partial(_anchor, key),
            notes=[*lost_mask_notes(comparison), *notes],
            commands=commands,
            pdf=pdf,
        )
    )
    views = {
        finding: _finding_view(key, changes, gallery, lister)
        for finding, changes in changes_by_finding(comparison).items()
    }
    return {"section": section, "findings": views, "pictures": list(gallery.files)}


def _anchor(key: str, result: PageResult | None) -> str:
    """The id of a page in a failure's section, or else of the section."""
    return f"{key}-{result.page}-{result.old_page}" if result else key


def _finding_view(key: str, changes: Sequence[Change], gallery: Gallery, lister: Lister) -> Json:
    """The lines of its changes, and a picture of the first, as HTML."""
    first = changes[0]
    result, (old_page, page) = gallery.result_of(first), gallery.pages_of(first)
    old, new = gallery.old_side(old_page), gallery.new_side(page)
    either = old or new
    assert either
    figures = (
        _environment()
        .get_template("finding.html")
        .render(
            changes=[change for change in changes if gallery.result_of(change) is result],
            old=old,
            new=new,
            old_page=old_page,
            page=page,
            crops=crops_of(first, (old or either).frame, (new or either).frame),
            result=result,
            is_led_to=not result and gallery.page_led_to(first),
            lister=lister,
        )
    )
    line = _environment().get_template("line.html")
    lines = dict.fromkeys(line.render(change=change) for change in changes[:MAX_LINES_PER_TEST])
    return {
        "lines": list(lines),
        "edits": [segment for segment in first.diff if segment.role != "same"],
        "figures": figures,
        "anchor": _anchor(key, result),
        "pictures": [side.picture for side in (old, new) if side],
    }


def render_report(
    failures: Sequence[Json],
    causes: Sequence[Json],
    read: Callable[[str], bytes],
    *,
    title: str,
    noun: str = "",
    notes: Sequence[str] = (),
    folder: str = "",
    flags: Sequence[str] = (),
) -> bytes:
    """`read` gives a file of the report. Without a `folder`, it offers no command and embeds all.

    `noun` is what each failure is, where the report is about more than two files.
    """
    # Each failure by its first cause: exceptions, and then the rarest.
    ranks: dict[str, tuple[bool, int]] = {}
    for cause in causes:
        for key in cause["failures"]:
            ranks.setdefault(key, (not cause["is_exception"], len(cause["failures"])))
    ordered = sorted(failures, key=lambda failure: ranks.get(failure["id"], (True, len(failures))))
    commonest = max(ranks.values(), default=(False, 0))
    opens_any = len(ordered) <= MAX_OPEN_FAILURES or commonest[1] == 1
    opened = {
        f["id"] for f in ordered[:MAX_OPEN_FAILURES] if opens_any or ranks.get(f["id"], commonest) < commonest
    }

    def fragment(key: str) -> Any:
        return json.loads(read(f"{FILES}/{key}.json"))

    cards = cards_of(failures, causes, fragment)
    pictures = _picture_names(cards, ordered)
    parts = (
        _environment()
        .get_template("report.html")
        .generate(
            title=title,
            noun=noun,
            notes=notes,
            cards=cards,
            open_places=MAX_OPEN_PLACES,
            failures=ordered,
            ticking=ticking_of(failures),
            acceptable={failure["id"] for failure in failures if failure["new_snapshot"]},
            opened=opened,
            section=lambda key: fragment(key)["section"],
            pictures=_pictures(pictures, read, MAX_EMBEDDED_BYTES if folder else float("inf")),
            folder=folder,
            flags=flags,
        )
    )
    page = io.BytesIO()
    page.writelines(part.encode(errors="replace") for part in parts)
    return page.getvalue()


def _picture_names(cards: Sequence[Card], failures: Sequence[Json]) -> list[str]:
    """Those of the cards come first, to be embedded: a page that was copied alone has no others."""
    names: list[str] = []
    for card in cards:
        for view in card.places:
            names += map(picture_file, view["pictures"])
    for failure in failures:
        names += [name for name in failure["files"] if name.endswith((".png", ".webp"))]
    return list(dict.fromkeys(names))


def _pictures(
    names: Sequence[str], read: Callable[[str], bytes], budget: float
) -> Iterator[tuple[str, str, str]]:
    """Each picture's id, and either its data or its path."""
    for name in names:
        data = read(name) if budget > 0 else b""
        budget -= len(data)
        yield PurePosixPath(name).stem, base64.b64encode(data).decode(), name


def standalone_report(subject: str, comparison: Comparison, old: Reader, new: Reader) -> bytes:
    """One file for two PDFs."""
    files: dict[str, bytes] = {}

    def keep(name: str, content: bytes | IO[bytes]) -> None:
        assert isinstance(content, bytes)
        files[name] = content

    findings = findings_json(comparison)
    fragment = render_fragment("pdf", subject, comparison, findings, Gallery(comparison, new, old, keep))
    keep(f"{FILES}/pdf.json", json.dumps(fragment).encode())
    failure = {
        "id": "pdf",
        "test": new.source.label,
        "snapshot": "",
        "new_snapshot": None,
        "refusal": None,
        "score": comparison.score,
        "causes": causes_of_findings(findings),
        "files": fragment["pictures"],
        "problems": comparison.problems,
        "unchecked": [],
    }
    return render_report([failure], causes_across([failure]), files.__getitem__, title="PDF comparison")
