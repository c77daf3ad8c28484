"""The summary for a CI job's page."""

import re
from collections.abc import Sequence
from pathlib import Path

from pytest_pdfcmp._model.escaping import counted, printable, shortened
from pytest_pdfcmp._report.cause_line import cause_line
from pytest_pdfcmp._report.records import Json, causes_across

# GitHub drops a step's whole summary when it is larger than this.
MAX_SUMMARY_BYTES = 1 << 20
MAX_FAILURES = MAX_CAUSES = 40
# In characters, so that no one failure takes the room of the others.
MAX_TEST_ID, MAX_MESSAGE = 300, 8000


def append_summary(path: Path, failures: Sequence[Json]) -> None:
    """Add as much as fits after what the step has written already."""
    with path.open("ab") as file:
        room = MAX_SUMMARY_BYTES - file.tell()
        # The messages give way first, and then the causes.
        for entries in range(MAX_CAUSES + MAX_FAILURES, -1, -1):
            text = _summary(failures, min(entries, MAX_CAUSES), max(entries - MAX_CAUSES, 0))
            if len(data := text.encode(errors="replace")) <= room:
                file.write(data)
                return


def _summary(failures: Sequence[Json], most_causes: int, most_failures: int) -> str:
    """The causes, then each message. All text from a PDF or a test id is in code spans."""
    parts = [f"## {counted(len(failures), 'PDF assertion')} failed"]
    causes = causes_across(failures)
    tests = {failure["id"]: failure["test"] for failure in failures}
    lines = []
    for cause in causes[:most_causes]:
        others = f" and {len(cause['failures']) - 1} more" if cause["failures"][1:] else ""
        lines += [
            f"{cause['id']}  {_test_name(tests[cause['failures'][0]])}{others}",
            f"    {cause_line(cause, in_full=False)}",
        ]
    if causes[most_causes:]:
        lines.append(f"... and {counted(len(causes) - most_causes, 'more cause')}")
    exceptions = sum(cause["is_exception"] for cause in causes)
    warning = f", with **{counted(exceptions, 'exception')}** first" if exceptions else ""
    parts += [f"{counted(len(causes), 'cause')}{warning}:", code_block("\n".join(lines))]
    for failure in failures[:most_failures]:
        test, message = _test_name(failure["test"]), failure["message"]
        if len(message) > MAX_MESSAGE:
            message = f"{message[:MAX_MESSAGE]}\n... the report has the rest."
        parts += [f"### {_fence(test, 1)} {test} {_fence(test, 1)}", code_block(message)]
    if len(failures) > most_failures:
        parts.append(f"The report lists {len(failures) - most_failures} more.")
    offer = (
        ", or to run `pdfcmp accept` on it" if any(failure["new_snapshot"] for failure in failures) else ""
    )
    parts.append(f"Download the report folder to see the pages in `index.html`{offer}.")
    return "\n" + "\n\n".join(parts) + "\n"


def _test_name(test: str) -> str:
    return shortened(printable(test), MAX_TEST_ID)


def code_block(text: str) -> str:
    """In which any text stays text."""
    return f"{_fence(text, 3)}text\n{text}\n{_fence(text, 3)}"


def _fence(text: str, shortest: int) -> str:
    """More backticks than the text has in a row, so that it cannot close its own code block."""
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])
