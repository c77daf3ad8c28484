"""The failure message: every changed page is named, and it stays short however much changed."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from pytest_pdfcmp._compare.causes import cause_id
from pytest_pdfcmp._model.changes import Change, Comparison, Problem, Property, Segment
from pytest_pdfcmp._model.checks import Kind
from pytest_pdfcmp._model.escaping import counted, printable
from pytest_pdfcmp._report.wording import describe_problem

MAX_HEADINGS = 10
MAX_LINES_PER_HEADING = 5
MAX_LINES = 30
# In characters. The middle of a longer stretch of added or removed text is left out.
MAX_SEGMENT, MAX_LINE = 160, 700
SHOW_ALL = "Parts are left out; -vv shows them, and so does the report."
MASK_ADVICE = (
    "Masked text of another length caused this, so approving would last only until it changes again."
    " Give the value more room, or a fixed length in the test."
)

_BRACKETS = {"same": "{}", "removed": "[-{}-]", "added": "{{+{}+}}"}
_COLORS = {"removed": "31", "added": "32", "heading": "1"}
_NUMBER = re.compile(r"\d(?:[\d.,]*\d)?")


class Manner(NamedTuple):
    """How a message is written: with terminal colours, and without cuts."""

    color: bool = False
    in_full: bool = False


PLAIN = Manner()


def format_message(comparison: Comparison, subject: str, manner: Manner = PLAIN) -> list[str]:
    """`subject` says what differs from what: "PDF differs from invoice.pdfsnap"."""
    writer = _Writer(manner)
    body = [*writer.causes(comparison), *followers(comparison), *writer.problems(comparison)]
    if tolerance := comparison.passing_tolerance:
        body.append(
            f"Nothing moved by more than {tolerance:g} pt: position_tolerance={tolerance:g} would pass."
        )
    if writer.has_cut:
        body.append(SHOW_ALL)
    first = writer.painted(printable(headline(comparison, subject)), "heading")
    return [first, "", *body] if body else [first]


def change_line(change: Change, manner: Manner = PLAIN) -> str:
    """One change in one line, without its pages."""
    return "  ".join(filter(None, [printable(change.summary), _Writer(manner).detail(change)]))


def headline(comparison: Comparison, subject: str) -> str:
    if any(change.kind == Kind.SNAPSHOT for change in comparison.changes):
        return subject
    pages = comparison.changed_pages
    removed = [page.old_page for page in comparison.pages if page.status == "removed" and page.old_page]
    line = subject
    if pages:
        with_cause = {change.page for change in comparison.changes if not change.follows}.intersection(pages)
        worst = min((p for p in comparison.pages if p.page in (with_cause or pages)), key=lambda p: p.score)
        score = f"score {worst.score:.2f}"
        verdict = score if len(pages) == 1 else f"worst: page {worst.page}, {score}"
        line += f" on {page_list(pages)} of {comparison.page_count} ({verdict})"
    if removed:
        line += f"{', and' if pages else ':'} old {page_list(removed)} {'are' if removed[1:] else 'is'} gone"
    return line


def page_list(pages: Sequence[int]) -> str:
    parts: list[str] = []
    for _, group in groupby(enumerate(pages), key=lambda entry: entry[1] - entry[0]):
        run = [page for _, page in group]
        parts += [f"{run[0]}-{run[-1]}"] if len(run) > 2 else map(str, run)
    return f"{'pages' if pages[1:] else 'page'} {listed(parts)}"


def listed(parts: Sequence[str]) -> str:
    """As in "a, b and c"."""
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def followers(comparison: Comparison) -> Iterator[str]:
    """A line for each sort of consequence."""
    moved, renumbered, others = set(), set(), []
    for change in (change for change in comparison.changes if change.follows):
        if change.kind == Kind.PAGE:
            name = f"Page {change.page}" if change.page else f"Old page {change.old_page}"
            yield f"{name} was {change.summary}."
        elif change.kind == Kind.TEXT and change.page:
            renumbered.add(change.page)
        elif change.property == Property.TARGET:
            others.append(f"{change.subject}s")
        elif change.page:
            moved.add(change.page)
        else:
            others.append(change.name)
    if renumbered:
        others.insert(0, f"page numbers on {page_list(sorted(renumbered))}")
    if others:
        yield f"Changed along with that: {'; '.join(dict.fromkeys(others))}."
    if moved:
        yield f"Everything else on {page_list(sorted(moved))} only moved."


def is_by_masks(comparison: Comparison) -> bool:
    """Whether masked text of another length accounts for every change, so that approving would not last."""
    causes = [change for change in comparison.changes if not change.follows]
    return bool(causes) and all(change.is_by_mask for change in causes)


class _Writer:
    def __init__(self, manner: Manner) -> None:
        self._manner = manner
        self.has_cut = False

    def painted(self, text: str, role: str) -> str:
        return f"\x1b[{_COLORS[role]}m{text}\x1b[0m" if self._manner.color and role in _COLORS else text

    def causes(self, comparison: Comparison) -> list[str]:
        headings = _folded(comparison)
        lines: list[str] = []
        for shown, (heading, changes) in enumerate(headings):
            if not self._manner.in_full and (shown == MAX_HEADINGS or len(lines) > MAX_LINES):
                rest = [change for _, hidden in headings[shown:] for change in hidden]
                pages = sorted({change.page for change in rest if change.page})
                where = f" on {page_list(pages)}" if pages else ""
                return [*lines, f"... and {counted(len(rest), 'more change')}{where}{self._note_on(rest)}"]
            lines.append(self.painted(printable(heading), "heading"))
            detailed = [change for change in changes if change.detail or change.diff]
            most = len(detailed) if self._manner.in_full else MAX_LINES_PER_HEADING
            lines += [f"    {self.detail(change)}" for change in detailed[:most]]
            if rest := detailed[most:]:
                lines.append(f"    ... and {len(rest)} more{self._note_on(rest)}")
        return lines

    def _note_on(self, hidden: Sequence[Change]) -> str:
        self.has_cut = True
        count = sum(_changes_a_number(change) for change in hidden)
        return f", {count} with changed numbers" if count else ""

    def detail(self, change: Change) -> str:
        detail = self._shortened(change.detail, MAX_LINE)
        return " ".join(filter(None, [printable(detail), self._diff_line(change.diff)]))

    def _diff_line(self, diff: Sequence[Segment]) -> str:
        parts = []
        length = 0
        for at, (role, text) in enumerate(diff):
            if length > MAX_LINE and not self._manner.in_full and any(s.role != "same" for s in diff[at:]):
                parts.append(self._gap(" ".join(s.text for s in diff[at:] if s.role != "same")).rstrip())
                break
            text = text if role == "same" else self._shortened(text, MAX_SEGMENT)
            length += len(text)
            parts.append(self.painted(_BRACKETS[role].format(printable(text)), role))
        return "".join(parts)

    def _shortened(self, text: str, most: int) -> str:
        if len(text) <= most or self._manner.in_full:
            return text
        head, tail = text[: most * 2 // 3], text[-most // 4 :]
        head, tail = head.rpartition(" ")[0] or head, tail.partition(" ")[2] or tail
        return head + self._gap(text[len(head) : -len(tail)]) + tail

    def _gap(self, hidden: str) -> str:
        self.has_cut = True
        numbers = len(_NUMBER.findall(hidden))
        return f" ... ({counted(numbers, 'number')} left out) ... " if numbers else " ... "

    def problems(self, comparison: Comparison) -> Iterator[str]:
        is_first = not any(page.old_page for page in comparison.pages)
        lines = problem_lines(comparison.problems)
        if lines:
            yield self.painted(
                "Problems to look at before approving:" if is_first else "New problems:", "heading"
            )
        most = len(lines) if self._manner.in_full else 2 * MAX_LINES_PER_HEADING
        yield from (f"    {printable(line)}" for line in lines[:most])
        if lines[most:]:
            self.has_cut = True
            yield f"    ... and {len(lines) - most} more"


def problem_lines(problems: Iterable[Problem]) -> list[str]:
    """One for each kind of problem that words have, and one for each font or resolution."""
    groups: dict[tuple[str, str], list[Problem]] = defaultdict(list)
    for problem in problems:
        groups[problem.kind, "" if problem.text.startswith('"') else problem.text].append(problem)
    lines = []
    for alike in groups.values():
        more = f", and {len(alike) - 1} more like it" if alike[1:] and alike[0].region else ""
        lines.append(
            f"{page_list(sorted({problem.page for problem in alike}))}  {describe_problem(alike[0])}{more}"
        )
    return lines


def _changes_a_number(change: Change) -> bool:
    is_value = change.property in (Property.CONTENT, Property.ADDED, Property.REMOVED, Property.DETAIL)
    return is_value and _NUMBER.findall(change.old) != _NUMBER.findall(change.new)


def _folded(comparison: Comparison) -> list[tuple[str, list[Change]]]:
    """Headings with their changes. A cause that repeats on several pages is given once."""
    repeats: dict[tuple[str, int], list[Change]] = defaultdict(list)
    occurrences: dict[tuple[int | None, str], int] = defaultdict(int)
    for change in comparison.changes:
        if change.follows or change.kind == Kind.SNAPSHOT:
            continue
        if change.kind == Kind.PAGE:
            repeats[change.summary, 0].append(change)
        else:
            # The same edit twice on one page is shown twice, each with its own words around it.
            key = cause_id(change)
            occurrences[change.page, key] += 1
            repeats[key, occurrences[change.page, key]].append(change)
    headings: dict[str, list[Change]] = defaultdict(list)
    for alike in repeats.values():
        headings[_heading(alike)] += alike if alike[0].kind == Kind.PAGE else alike[:1]
    return list(headings.items())


def _heading(alike: Sequence[Change]) -> str:
    first = alike[0]
    pages = sorted({change.page for change in alike if change.page}) or sorted(
        {c.old_page for c in alike if c.old_page}
    )
    if not pages:
        return first.summary
    return f"{page_list(pages)}{' ' if first.kind == Kind.PAGE else '  '}{first.summary}"
