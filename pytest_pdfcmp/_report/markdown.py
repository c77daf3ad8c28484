"""The summary for a CI job's page."""

import re
from collections.abc import Sequence

from pytest_pdfcmp._model.escaping import counted, printable
from pytest_pdfcmp._report.records import Json, causes_across

# GitHub drops a summary of over 1 MiB.
MAX_FAILURES, MAX_CAUSES, MAX_MESSAGE = 40, 40, 8000


def markdown_summary(failures: Sequence[Json]) -> str:
    """The causes, then each message. All text from a PDF or a test id is in code spans."""
    parts = [f"## {counted(len(failures), 'PDF assertion')} failed"]
    causes, tests = causes_across(failures), {failure["id"]: failure["test"] for failure in failures}
    lines = []
    for cause in causes[:MAX_CAUSES]:
        others = f" and {len(cause['failures']) - 1} more" if cause["failures"][1:] else ""
        lines += [
            f"{cause['id']}  {printable(tests[cause['failures'][0]])}{others}",
            f"    {cause['short_text']}",
        ]
    if causes[MAX_CAUSES:]:
        lines.append(f"... and {counted(len(causes) - MAX_CAUSES, 'more cause')}")
    parts += [f"{counted(len(causes), 'cause')}, rarest first:", _block("\n".join(lines))]
    for failure in failures[:MAX_FAILURES]:
        test, message = printable(failure["test"]), failure["message"]
        parts += [
            f"### {_fence(test, 1)} {test} {_fence(test, 1)}",
            _block(
                message
                if len(message) <= MAX_MESSAGE
                else f"{message[:MAX_MESSAGE]}\n... the report has the rest."
            ),
        ]
    if len(failures) > MAX_FAILURES:
        parts.append(f"The report lists {len(failures) - MAX_FAILURES} more.")
    parts.append(
        "Download the report folder to see the pages in `index.html`, or to run `pdfcmp accept` on it."
    )
    return "\n" + "\n\n".join(parts) + "\n"


def _block(text: str) -> str:
    return f"{_fence(text, 3)}text\n{text}\n{_fence(text, 3)}"


def _fence(text: str, shortest: int) -> str:
    """More backticks than the text has in a row, so that it cannot close its own code block."""
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])
