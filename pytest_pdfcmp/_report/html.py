"""Renders the HTML report from the templates beside this file.

Each failure is rendered once, as a fragment, so that a later run can put it into a new page as it is.
"""

import base64
import io
import json
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from importlib import resources
from pathlib import PurePosixPath
from typing import IO, TYPE_CHECKING, Any

import jinja2

from pytest_pdfcmp._model.changes import Change, Comparison
from pytest_pdfcmp._model.checks import Kind
from pytest_pdfcmp._model.escaping import counted, printable
from pytest_pdfcmp._report.crops import crops_of
from pytest_pdfcmp._report.findings import changes_by_finding
from pytest_pdfcmp._report.folder import FILES
from pytest_pdfcmp._report.lost_masks import lost_mask_notes
from pytest_pdfcmp._report.records import Json, causes_across, causes_of

if TYPE_CHECKING:
    from pytest_pdfcmp._engine.reader import Reader
    from pytest_pdfcmp._report.views import Gallery

# Pictures up to this many bytes are in the page itself. The rest lie beside it, and load when they are seen.
MAX_EMBEDDED_BYTES = 12_000_000
# With more failures than this, only the first few that have a rare cause start open.
MAX_OPEN_FAILURES = 4
# A failure's further causes are listed without a picture; its own section shows them all.
MAX_PICTURED_CAUSES = 40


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
    environment.filters |= {"printable": printable, "counted": counted}
    return environment


def render_fragment(
    key: str,
    subject: str,
    comparison: Comparison,
    gallery: "Gallery",
    *,
    notes: Sequence[str] = (),
    commands: Sequence[str] = (),
    pdf: str = "",
) -> Json:
    """One comparison's section, a view of each of its causes, and the pictures that they use."""
    from pytest_pdfcmp._report.message import followers, headline, problem_lines

    section = (
        _environment()
        .get_template("section.html")
        .render(
            key=key,
            headline=headline(comparison, subject),
            comparison=comparison,
            is_unapproved=not any(page.old_page for page in comparison.pages),
            whole_changes=[
                c for c in comparison.changes if not (c.page or c.old_page) and c.kind != Kind.SNAPSHOT
            ],
            followers=list(followers(comparison)),
            problems=problem_lines(comparison.problems),
            views=gallery.views(),
            notes=[*lost_mask_notes(comparison), *notes],
            commands=commands,
            pdf=pdf,
        )
    )
    causes = {
        cause: _cause_view(changes[0], gallery if index < MAX_PICTURED_CAUSES else None, comparison)
        for index, (cause, changes) in enumerate(changes_by_finding(comparison).items())
    }
    return {"section": section, "causes": causes, "pictures": list(gallery.files)}


def _cause_view(change: Change, gallery: "Gallery | None", comparison: Comparison) -> str:
    old_page, page = change.old_page, change.page
    if change.kind == Kind.SNAPSHOT and not comparison.pages[0].old_page:
        page = comparison.pages[0].page
    old, new = (gallery.old_side(old_page), gallery.new_side(page)) if gallery else (None, None)
    either = old or new
    crops = crops_of(change, (old or either).frame, (new or either).frame) if either else None
    return _environment().get_template("cause.html").render(change=change, old=old, new=new, crops=crops)


def render_report(
    failures: Sequence[Json],
    causes: Sequence[Json],
    read: Callable[[str], bytes],
    *,
    folder: str = "",
    flags: Sequence[str] = (),
) -> bytes:
    """`read` gives a file of the report. Without a `folder`, it offers no command and embeds all."""
    rarity = {key: len(cause["failures"]) for cause in reversed(causes) for key in cause["failures"]}
    ordered = sorted(failures, key=lambda failure: rarity.get(failure["id"], 0))
    commonest = max(rarity.values(), default=0)
    is_few = len(ordered) <= MAX_OPEN_FAILURES
    opened = {
        f["id"]
        for f in ordered[:MAX_OPEN_FAILURES]
        if is_few or rarity[f["id"]] < commonest or commonest == 1
    }

    def fragment(key: str) -> Any:
        return json.loads(read(f"{FILES}/{key}.json"))

    views: dict[str, str] = {}
    for failure in failures:
        if unseen := [cause for cause in failure["causes"] if cause["change"] not in views]:
            shown = fragment(failure["id"])["causes"]
            views |= {cause["change"]: shown[cause["findings"][0]] for cause in unseen}
    pictures = dict.fromkeys(
        name for failure in ordered for name in failure["files"] if name.endswith(".webp")
    )
    parts = (
        _environment()
        .get_template("report.html")
        .generate(
            title=f"{counted(len(failures), 'PDF assertion')} failed" if folder else "PDF comparison",
            causes=causes,
            cause_views=views,
            failures=ordered,
            tests={failure["id"]: failure["test"] for failure in failures},
            acceptable={failure["id"] for failure in failures if failure["new_snapshot"]},
            opened=opened,
            section=lambda key: fragment(key)["section"],
            pictures=_pictures(list(pictures), read, MAX_EMBEDDED_BYTES if folder else float("inf")),
            folder=folder,
            flags=flags,
        )
    )
    page = io.BytesIO()
    page.writelines(part.encode(errors="replace") for part in parts)
    return page.getvalue()


def _pictures(
    names: Sequence[str], read: Callable[[str], bytes], budget: float
) -> Iterator[tuple[str, str, str]]:
    """Each picture's id, and either its data or its path."""
    for name in names:
        data = read(name) if budget > 0 else b""
        budget -= len(data)
        yield PurePosixPath(name).stem, base64.b64encode(data).decode(), name


def standalone_report(subject: str, comparison: Comparison, old: "Reader", new: "Reader") -> bytes:
    """One file for two PDFs."""
    from pytest_pdfcmp._report.views import Gallery

    files: dict[str, bytes] = {}

    def keep(name: str, content: bytes | IO[bytes]) -> None:
        assert isinstance(content, bytes)
        files[name] = content

    fragment = render_fragment("pdf", subject, comparison, Gallery(comparison, new, old, keep))
    keep(f"{FILES}/pdf.json", json.dumps(fragment).encode())
    failure = {
        "id": "pdf",
        "test": new.source.label,
        "snapshot": "",
        "new_snapshot": None,
        "score": comparison.score,
        "causes": causes_of(comparison),
        "files": fragment["pictures"],
        "problems": comparison.problems,
        "unchecked": [],
    }
    return render_report([failure], causes_across([failure]), files.__getitem__)
