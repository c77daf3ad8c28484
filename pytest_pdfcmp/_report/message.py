"""The failure message: every changed page is named, and it stays short however much changed."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby

from pytest_pdfcmp._compare.causes import cause_id
from pytest_pdfcmp._document.numbers import DIGITS_TEXT
from pytest_pdfcmp._model.changes import Change, Comparison, Problem, Property
from pytest_pdfcmp._model.checks import Kind, Subject
from pytest_pdfcmp._model.claims import Rule
from pytest_pdfcmp._model.escaping import counted, listed, printable
from pytest_pdfcmp._report.findings import Finding, changes_by_finding, findings_of
from pytest_pdfcmp._report.grouping import grouped
from pytest_pdfcmp._report.lines import PLAIN, LineWriter, Manner
from pytest_pdfcmp._report.lost_masks import lost_mask_notes
from pytest_pdfcmp._report.wording import describe_problem, worded

MAX_HEADINGS = 10
MAX_LINES_PER_HEADING = 5
MAX_LINES = 30
SHOW_ALL = "Parts are left out; -vv shows them, and so does the report."
FORBID_ADVICE = (
    "No update approves a problem that `forbid` names. Mend the PDF, or take that kind out of `forbid`."
)
MASK_ADVICE = (
    "Masked text of another length caused this, so approving would last only until it changes again."
    " Give the value more room, or a fixed length in the test."
)


def format_message(
    comparison: Comparison, subject: str, manner: Manner = PLAIN, findings: Sequence[Finding] = ()
) -> list[str]:
    """`subject` says what differs from what: "PDF differs from invoice.pdfsnap".

    Pass the comparison's `findings` if they are at hand.
    """
    writer = _Writer(manner)
    body = [
        *writer.causes(comparison, findings or findings_of(comparison)),
        *followers(comparison),
        *writer.problems(comparison),
    ]
    body += lost_mask_notes(comparison)
    if tolerance := comparison.passing_tolerance:
        body.append(
            f"Nothing moved by more than {tolerance:g} pt: position_tolerance={tolerance:g} would pass."
        )
    if writer.has_cut:
        body.append(SHOW_ALL)
    first = writer.painted(printable(headline(comparison, subject)), "heading")
    return [first, "", *body] if body else [first]


def other_parent_notes(label: str, comparison: Comparison) -> list[str]:
    """How a merged PDF differs from the parent that the rest of its message does not show."""
    causes = grouped({"": findings_of(worded(comparison))})
    if not causes:
        return [f"It matches {label}."]
    lines = [f"    {printable(cause.text(in_full=False))}" for cause in causes]
    return [
        f"From {label} it differs as follows. An edit from there that the merge lost is among these.",
        *lines,
    ]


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


def followers(comparison: Comparison) -> Iterator[str]:
    """A line for each sort of consequence."""
    moved, others = set(), []
    renumbered: dict[str, set[int]] = defaultdict(set)
    for change in (change for change in comparison.changes if change.follows):
        if change.kind == Kind.PAGE:
            name = f"Page {change.page}" if change.page else f"Old page {change.old_page}"
            yield f"{name} was {change.summary}."
        elif change.kind == Kind.TEXT and change.page:
            renumbered[change.name].add(change.page)
        elif change.property == Property.TARGET or change.kind == Kind.BOOKMARKS:
            others.append(f"{change.subject}s")
        elif change.page:
            moved.add(change.page)
        else:
            others.append(change.name)
    others[:0] = [f"{what}s on {page_list(sorted(pages))}" for what, pages in renumbered.items()]
    if others:
        yield f"Changed along with that: {'; '.join(dict.fromkeys(others))}."
    if moved:
        yield f"Everything else on {page_list(sorted(moved))} only moved."


def has_forbidden_problem(comparison: Comparison) -> bool:
    return any(change.property == Property.FORBIDDEN for change in comparison.changes)


def is_by_masks(comparison: Comparison) -> bool:
    """Whether masked text of another length accounts for every change, so that approving would not last."""
    causes = [change for change in comparison.changes if not change.follows]
    return bool(causes) and all(change.is_by_mask for change in causes)


class _Writer(LineWriter):
    def causes(self, comparison: Comparison, findings: Sequence[Finding]) -> list[str]:
        headings = _headings(comparison, findings, in_full=self.manner.in_full)
        lines: list[str] = []
        for shown, (heading, changes) in enumerate(headings):
            if not self.manner.in_full and (shown == MAX_HEADINGS or len(lines) > MAX_LINES):
                rest = list(chain.from_iterable(hidden for _, hidden in headings[shown:]))
                pages = sorted({change.page for change in rest if change.page})
                where = f" on {page_list(pages)}" if pages else ""
                return [*lines, f"... and {counted(len(rest), 'more change')}{where}{self._note_on(rest)}"]
            lines.append(self.painted(printable(heading), "heading"))
            detailed = [change for change in changes if change.detail or change.diff]
            most = len(detailed) if self.manner.in_full else MAX_LINES_PER_HEADING
            lines += [f"    {self.detail(change)}" for change in detailed[:most]]
            if rest := detailed[most:]:
                lines.append(f"    ... and {len(rest)} more{self._note_on(rest)}")
        return lines

    def _note_on(self, hidden: Sequence[Change]) -> str:
        self.has_cut = True
        count = sum(_changes_a_number(change) for change in hidden)
        return f", {count} with changed numbers" if count else ""

    def problems(self, comparison: Comparison) -> Iterator[str]:
        is_first = not any(page.old_page for page in comparison.pages)
        lines = problem_lines(untold_problems(comparison))
        if lines:
            yield self.painted(
                "Problems to look at before approving:" if is_first else "New problems:", "heading"
            )
        most = len(lines) if self.manner.in_full else 2 * MAX_LINES_PER_HEADING
        yield from (f"    {printable(line)}" for line in lines[:most])
        if lines[most:]:
            self.has_cut = True
            yield f"    ... and {len(lines) - most} more"


def untold_problems(comparison: Comparison) -> list[Problem]:
    """Those that are not among its causes."""
    told = {
        (change.name, change.page, change.new)
        for change in comparison.changes
        if change.subject == Subject.PROBLEM
    }
    return [
        problem for problem in comparison.problems if (problem.kind, problem.page, problem.text) not in told
    ]


def problem_lines(problems: Iterable[Problem]) -> list[str]:
    """One for each kind of problem that words have, and one for each font or resolution."""
    groups: dict[tuple[str, str], list[Problem]] = defaultdict(list)
    for problem in problems:
        groups[problem.kind, "" if problem.text.startswith('"') else problem.text].append(problem)
    lines = []
    for alike in groups.values():
        more = f", and {len(alike) - 1:,} more like it" if alike[1:] and alike[0].region else ""
        pages = sorted({problem.page for problem in alike if problem.page})
        lines.append(f"{page_list(pages) if pages else 'the document'}  {describe_problem(alike[0])}{more}")
    return lines


def _changes_a_number(change: Change) -> bool:
    is_value = change.property in (Property.CONTENT, Property.ADDED, Property.REMOVED, Property.DETAIL)
    is_reformatted = any(claim.rule == Rule.FORMAT for claim in change.claims)
    return (
        is_value and not is_reformatted and DIGITS_TEXT.findall(change.old) != DIGITS_TEXT.findall(change.new)
    )


def _headings(
    comparison: Comparison, findings: Sequence[Finding], *, in_full: bool
) -> list[tuple[str, list[Change]]]:
    """Headings with their changes, exceptions first. A change that repeats on several pages is given once."""
    by_finding = changes_by_finding(comparison)
    rules: dict[str, str] = {}
    for cause in grouped({"": findings}):
        if cause.is_told_by_its_rule and cause.units[0].heads_its_changes:
            changes = list(chain.from_iterable(by_finding[finding.key] for finding in cause.all_findings))
            heading = _with_pages(cause.text(in_full=in_full), changes)
            rules |= dict.fromkeys((finding.key for finding in cause.all_findings), heading)

    repeats: dict[tuple[str, int], list[Change]] = defaultdict(list)
    occurrences: dict[tuple[int | None, str], int] = defaultdict(int)
    for change in sorted(comparison.changes, key=_urgency):
        if change.follows or change.kind == Kind.SNAPSHOT:
            continue
        if (finding := cause_id(change)) in rules:
            repeats[rules[finding], 0].append(change)
        elif change.kind == Kind.PAGE:
            repeats[change.summary, 0].append(change)
        else:
            # The same edit twice on one page is shown twice, each with its own words around it.
            key = repr((finding, change.old, change.new))
            occurrences[change.page, key] += 1
            repeats[key, occurrences[change.page, key]].append(change)
    headings: dict[str, list[Change]] = defaultdict(list)
    for alike in repeats.values():
        first = alike[0]
        if rule := rules.get(cause_id(first)):
            headings[rule] += alike
        else:
            headings[_with_pages(first.summary, alike)] += alike if first.kind == Kind.PAGE else alike[:1]
    return list(headings.items())


def _urgency(change: Change) -> int:
    """Exceptions stand first, and the values that only follow from others last."""
    is_following = bool(change.claims) and change.claims[0].rule in (Rule.SUM, Rule.ECHO)
    if change.is_exception:
        return -1 if change.is_from_neither_parent else 0
    return 2 if is_following else 1


def _with_pages(summary: str, changes: Sequence[Change]) -> str:
    pages = sorted({change.page for change in changes if change.page}) or sorted(
        {change.old_page for change in changes if change.old_page}
    )
    if not pages:
        return summary
    return f"{page_list(pages)}{' ' if changes[0].kind == Kind.PAGE else '  '}{summary}"
