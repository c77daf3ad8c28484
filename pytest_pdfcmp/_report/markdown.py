"""The summary for a CI job's page."""

import re
from collections.abc import Sequence

from pytest_pdfcmp._model.escaping import counted, printable
from pytest_pdfcmp._report.records import Failure

# GitHub drops a summary of over 1 MiB.
MAX_FAILURES = 40


def markdown_summary(failures: Sequence[Failure]) -> str:
    parts = [f"## {counted(len(failures), 'PDF assertion')} failed"]
    for failure in failures[:MAX_FAILURES]:
        test, message = printable(failure["test"]), failure["message"]
        parts += [
            f"### {_fence(test, 1)} {test} {_fence(test, 1)}",
            f"{_fence(message, 3)}text\n{message}\n{_fence(message, 3)}",
        ]
    if len(failures) > MAX_FAILURES:
        parts.append(f"The report lists {len(failures) - MAX_FAILURES} more.")
    parts.append(
        "Download the report folder to see the pages in `index.html`, or to run `pdfcmp accept` on it."
    )
    return "\n" + "\n\n".join(parts) + "\n"


def _fence(text: str, shortest: int) -> str:
    """More backticks than the text has in a row, so that it cannot close its own code block."""
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])
