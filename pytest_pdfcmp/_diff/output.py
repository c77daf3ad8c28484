"""Writes a changeset for a terminal, a pull request, a browser or a program."""

import html
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, chain

from pytest_pdfcmp._diff.changeset import Changeset, Status
from pytest_pdfcmp._model.escaping import counted, listed, printable, shortened
from pytest_pdfcmp._report.cause_line import cause_line
from pytest_pdfcmp._report.markdown import MAX_MESSAGE, MAX_TEST_ID, code_block
from pytest_pdfcmp._report.records import GENERATOR, REPORT_FORMAT, Json, causes_across

# GitHub refuses a comment of more than 65,536 characters, and no character is shorter than a byte.
MAX_COMMENT_BYTES = 65_000
# A workflow finds its earlier comment by this.
COMMENT_MARK = "<!-- pdfcmp diff -->"

_JSON_KEYS = (
    "id",
    "test",
    "message",
    "causes",
    "score",
    "page_count",
    "changed_pages",
    "pages",
    "changes",
    "problems",
)


def headline(changeset: Changeset) -> str:
    changed, causes = changeset.changed, causes_across(changeset.changed)
    parts = [f"{counted(len(causes), 'cause')} in {counted(len(changed), changeset.noun)}"] if changed else []
    counts = {
        "new": len(changeset.records_of("new")),
        "removed": len(changeset.records_of("removed")),
        "renamed": len(changeset.renamed),
        "not compared in full": len(set(chain.from_iterable(changeset.troubles.values()))),
    }
    parts += [f"{count:,} {status}" for status, count in counts.items() if count]
    return listed(parts) if parts else "No changes"


def trouble_lines(changeset: Changeset) -> list[str]:
    """One sentence for each reason, however many files it concerns."""
    lines = []
    for reason, found in changeset.troubles.items():
        first, *others = dict.fromkeys(found)
        like = f", like {len(others):,} more," if others else ""
        lines.append(printable(f"{first}{like} {reason}."))
    return lines


def text_lines(changeset: Changeset) -> Iterator[str]:
    yield printable(f"{headline(changeset)}, from {changeset.old_label} to {changeset.new_label}")
    in_full = changeset.manner.in_full
    causes = chain.from_iterable(_causes(changeset, in_full=in_full))
    messages = [record["message"] for record in changeset.changed] if in_full else []
    for part in filter(None, ["\n".join(causes), "\n".join(_listing(changeset)), *messages]):
        yield from ("", part)


def _causes(changeset: Changeset, *, in_full: bool) -> list[tuple[str, str]]:
    """Two lines for each."""
    names = {record["id"]: record["test"] for record in changeset.changed}
    lines = []
    for cause in causes_across(changeset.changed):
        having = sorted(names[key] for key in cause["failures"])
        shown = having if in_full else having[:1]
        others = f" and {len(having) - len(shown):,} more" if having[len(shown) :] else ""
        heading = f"{counted(len(having), changeset.noun)}: {', '.join(shown)}{others}"
        lines.append((printable(heading), printable(f"    {cause_line(cause, in_full=in_full)}")))
    return lines


def _listing(changeset: Changeset) -> list[str]:
    """All that came, went or has another name."""
    lines = []
    for record in (*changeset.records_of("new"), *changeset.records_of("removed")):
        lines.append(f"{record['status']:8}{record['test']} ({counted(record['page_count'], 'page')})")
        lines += [f"    {line}" for line in record["problem_lines"]]
    lines += [f"renamed {old} -> {new}" for old, new in changeset.renamed]
    return list(map(printable, lines))


def markdown(changeset: Changeset) -> str:
    """All text from a PDF or a file's name is in code, where GitHub makes no link or mention of it."""
    causes = causes_across(changeset.changed)
    exceptions = sum(cause["is_exception"] for cause in causes)
    warning = f", with **{counted(exceptions, 'exception')}** first" if exceptions else ""
    comment = _Comment([COMMENT_MARK, f"## PDFs: {headline(changeset)}{warning}"])
    comment.add_block(trouble_lines(changeset), "trouble")
    comment.add_block(["\n".join(cause) for cause in _causes(changeset, in_full=False)], "cause")
    comment.add_block(_listing(changeset), "line")
    rank: dict[str, int] = {}
    for at, cause in enumerate(causes):
        for key in cause["failures"]:
            rank.setdefault(key, at)
    records = sorted(changeset.changed, key=lambda record: rank.get(record["id"], 0))
    comment.add_folded(list(map(_details, records)), changeset.noun)
    return "\n\n".join(comment.parts)


def _details(record: Json) -> str:
    name = html.escape(shortened(printable(record["test"]), MAX_TEST_ID))
    message = code_block(shortened(record["message"], MAX_MESSAGE))
    return f"<details><summary><code>{name}</code></summary>\n\n{message}\n\n</details>"


class _Comment:
    """Takes what fits, in the order that it is given, and says how much it left out."""

    # In bytes, for the fences and for each note on what was left out.
    RESERVE = 1000

    def __init__(self, parts: list[str]) -> None:
        self.parts = parts

    def add_block(self, entries: Sequence[str], noun: str) -> None:
        entries = [shortened(entry, MAX_MESSAGE) for entry in entries]
        # A fence is longer than any run of backticks within it, and stands twice.
        fitting = self._fitting(entries, lambda entry: _size(entry) + 2 * entry.count("`"))
        self.parts += [code_block("\n".join(fitting))] if fitting else []
        if rest := len(entries) - len(fitting):
            self.parts.append(f"**{counted(rest, f'more {noun}')} did not fit.** Run `pdfcmp` to see all.")

    def add_folded(self, entries: Sequence[str], noun: str) -> None:
        fitting = self._fitting(entries, _size)
        self.parts += fitting
        if rest := len(entries) - len(fitting):
            self.parts.append(f"The details of {counted(rest, f'more {noun}')} did not fit.")

    def _fitting(self, entries: Sequence[str], size: Callable[[str], int]) -> Sequence[str]:
        room = MAX_COMMENT_BYTES - self.RESERVE - sum(map(_size, self.parts))
        return entries[: bisect_right(list(accumulate(map(size, entries))), room)]


def _size(part: str) -> int:
    """With the line ends that follow it."""
    return len(part.encode(errors="backslashreplace")) + 2


def json_value(changeset: Changeset) -> Json:
    def pages_and_problems(status: Status) -> list[Json]:
        keys = ("test", "page_count", "problems")
        return [_with_keys(record, keys) for record in changeset.records_of(status)]

    return {
        "generator": GENERATOR,
        "format": REPORT_FORMAT,
        "matches": not (changeset.has_differences or changeset.troubles),
        "causes": causes_across(changeset.changed),
        "failures": [_with_keys(record, _JSON_KEYS) for record in changeset.changed],
        "new": pages_and_problems("new"),
        "removed": pages_and_problems("removed"),
        "renamed": [{"old": old, "new": new} for old, new in changeset.renamed],
        "troubles": trouble_lines(changeset),
    }


def _with_keys(record: Json, keys: Sequence[str]) -> Json:
    return {key: record[key] for key in keys}


def html_page(changeset: Changeset) -> bytes:
    from pytest_pdfcmp._report.html import render_report

    assert changeset.pictures
    records = [*changeset.changed, *changeset.records_of("new"), *changeset.records_of("removed")]
    unacceptable: Json = {"snapshot": "", "new_snapshot": None, "refusal": None, "unchecked": []}
    return render_report(
        [record | unacceptable | {"problems": record["problem_lines"]} for record in records],
        causes_across(changeset.changed),
        changeset.pictures.read,
        title=headline(changeset),
        noun=changeset.noun,
        notes=[*trouble_lines(changeset), *(f"{old} is now {new}." for old, new in changeset.renamed)],
    )
