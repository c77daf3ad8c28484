"""The failure message: every changed page is named, and it stays short however much changed."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from pytest_pdfcmp._model.changes import Change, Comparison, Segment
from pytest_pdfcmp._model.escaping import counted, printable

MAX_HEADINGS = 10
MAX_LINES_PER_HEADING = 5
MAX_LINES = 30
# In characters. The middle of a longer stretch of added or removed text is left out.
MAX_SEGMENT, MAX_LINE = 160, 700

_BRACKETS = {"same": "{}", "removed": "[-{}-]", "added": "{{+{}+}}"}
_COLORS = {"removed": "31", "added": "32", "heading": "1"}


def format_message(comparison: Comparison, subject: str, color: bool = False) -> list[str]:
    """`subject` says what differs from what: "PDF differs from invoice.pdfsnap"."""
    headings = _folded(comparison)
    lines = [_painted(printable(headline(comparison, subject)), "heading", color), *[""] * bool(headings)]
    for shown, (heading, changes) in enumerate(headings):
        if shown == MAX_HEADINGS or len(lines) > MAX_LINES:
            rest = [change for _, hidden in headings[shown:] for change in hidden]
            pages = sorted({change.page for change in rest if change.page})
            lines.append(
                f"... and {counted(len(rest), 'more change')}" + f" on {page_list(pages)}" * bool(pages)
            )
            break
        lines.append(_painted(printable(heading), "heading", color))
        details = [line for change in changes if (line := _detail(change, color))]
        lines += [f"    {line}" for line in details[:MAX_LINES_PER_HEADING]]
        if len(details) > MAX_LINES_PER_HEADING:
            lines.append(f"    ... and {len(details) - MAX_LINES_PER_HEADING} more")
    return lines + list(_followers(comparison))


def headline(comparison: Comparison, subject: str) -> str:
    pages = comparison.changed_pages
    if not pages or comparison.changes[0].kind == "snapshot":
        return subject
    worst = min(
        (page for page in comparison.pages if page.page and page.status != "same"), key=lambda p: p.score
    )
    score = f"score {worst.score:.2f}"
    verdict = score if len(pages) == 1 else f"worst: page {worst.page}, {score}"
    return f"{subject} on {page_list(pages)} of {comparison.page_count} ({verdict})"


def page_list(pages: Sequence[int]) -> str:
    parts: list[str] = []
    for _, group in groupby(enumerate(pages), key=lambda entry: entry[1] - entry[0]):
        run = [page for _, page in group]
        parts += [f"{run[0]}-{run[-1]}"] if len(run) > 2 else map(str, run)
    return f"page{'s' * (len(pages) > 1)} {_listed(parts)}"


def _listed(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def _folded(comparison: Comparison) -> list[tuple[str, list[Change]]]:
    """Headings with their changes. A change that repeats on several pages is given once."""
    old_count = sum(page.old_page is not None for page in comparison.pages)
    repeats: dict[Hashable, list[Change]] = defaultdict(list)
    occurrences: dict[Hashable, int] = defaultdict(int)
    for change in comparison.changes:
        if not change.follows and change.kind != "snapshot":
            likeness = _likeness(change, old_count, comparison.page_count)
            occurrences[change.page, likeness] += change.kind != "page"
            repeats[likeness, occurrences[change.page, likeness]].append(change)
    headings: dict[str, list[Change]] = defaultdict(list)
    for alike in repeats.values():
        first = alike[0]
        if first.kind != "page" and len({change.detail for change in alike}) > 1:
            first = replace(first, detail=f"{first.detail} on page {first.page}, and likewise on the rest")
        headings[_heading(alike)] += alike if first.kind == "page" else [first]
    return list(headings.items())


def _without_page_numbers(text: str, page: int | None, count: int) -> str:
    return re.sub(rf"\b(?:{page}|{count})\b", "n", text)


def _likeness(change: Change, old_count: int, count: int) -> Hashable:
    old, new = change.old, change.new
    if change.kind == "text":
        if _without_page_numbers(old, change.old_page, old_count) == _without_page_numbers(
            new, change.page, count
        ):
            return "page numbers", change.regions[0].y if change.regions else None
        return old, new
    if change.kind in ("style", "layout", "page"):
        return change.summary, old, new
    where = [(region.x, region.y, region.width, region.height) for region in change.regions]
    return change.summary, change.detail, old, new, *where


def _heading(alike: list[Change]) -> str:
    first = alike[0]
    if pages := sorted({change.page for change in alike if change.page}):
        where = page_list(pages)
    elif pages := sorted({change.old_page for change in alike if change.old_page}):
        where = f"old {page_list(pages)}" if "reflow" in first.summary else page_list(pages)
    else:
        return first.summary
    if first.kind == "page":
        return f"{where} {first.summary}"
    if first.kind == "graphics" and not first.detail:
        regions = [repr(region) for region in first.regions]
        if len(pages) > 1:
            regions = [re.sub(r", page=\d+", "", region) for region in regions]
        more = [counted(len(regions) - 2, "more region")] if len(regions) > 2 else []
        return f"{where}  {first.summary} in {_listed(regions[:2] + more)}"
    return f"{where}  {first.summary}"


def _detail(change: Change, color: bool) -> str:
    return " ".join(filter(None, [printable(change.detail[:MAX_LINE]), _diff_line(change.diff, color)]))


def _diff_line(diff: Iterable[Segment], color: bool) -> str:
    parts = []
    length = 0
    for role, text in diff:
        if length > MAX_LINE:
            parts.append(" ...")
            break
        if len(text) > MAX_SEGMENT and role != "same":
            head, tail = text[: MAX_SEGMENT * 2 // 3], text[-MAX_SEGMENT // 4 :]
            text = f"{head.rpartition(' ')[0] or head} ... {tail.partition(' ')[2] or tail}"
        length += len(text)
        parts.append(_painted(_BRACKETS[role].format(printable(text)), role, color))
    return "".join(parts)


def _painted(text: str, role: str, color: bool) -> str:
    return f"\x1b[{_COLORS[role]}m{text}\x1b[0m" if color and role in _COLORS else text


def _followers(comparison: Comparison) -> Iterator[str]:
    """One line for all that merely moved along. Pages that only reflowed have had theirs."""
    reflowed = {page.page for page in comparison.pages if page.status == "reflowed"}
    pages: dict[str, set[int]] = defaultdict(set)
    for change in comparison.changes:
        if change.follows and not (change.page in reflowed and change.kind == "layout"):
            pages["text" if change.kind == "layout" else change.kind] |= (
                {change.page} if change.page else set()
            )
    if pages:
        parts = [f"{what} on {page_list(sorted(where))}" if where else what for what, where in pages.items()]
        yield f"Shifted or redrawn along with that: {'; '.join(parts)}"
