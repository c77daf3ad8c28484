"""Hooks that carry failures to the end of the run, and report them there."""

import os
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from pytest_pdfcmp._model.escaping import counted, printable
from pytest_pdfcmp._pytest.settings import report_folder
from pytest_pdfcmp._report.folder import INDEX, clear_report, write_report
from pytest_pdfcmp._report.markdown import markdown_summary
from pytest_pdfcmp._report.records import Failure, worst_first

if TYPE_CHECKING:
    from pytest_pdfcmp._pytest.assertion import PdfAssertion

# Plain attributes of a TestReport cross from an xdist worker to the controller.
_FAILURES, _PROBLEMS = "pdfcmp_failures", "pdfcmp_problems"


class Reporting:
    """Whatever goes wrong here is printed, and never changes a test's outcome."""

    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.running: dict[str, PdfAssertion] = {}
        self._is_worker = hasattr(config, "workerinput")
        self._failures: dict[str, Failure] = {}
        self._failed_reports: list[tuple[pytest.TestReport, list[Failure]]] = []
        self._notes: list[str] = []
        self._ran_a_test = False
        # Read now, since a test may patch the environment.
        self._step_summary = os.environ.get("GITHUB_STEP_SUMMARY")

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        assertion = self.running.get(item.nodeid)
        if assertion and assertion.mismatches and report.failed and call.excinfo:
            # A mismatch that the test expected and caught is no failure, and must not be accepted.
            raised = set(map(id, _chain(call.excinfo.value)))
            try:
                from pytest_pdfcmp._pytest.evidence import failure_record

                failures = [
                    failure_record(item, found) for found in assertion.mismatches if id(found.error) in raised
                ]
                setattr(report, _FAILURES, failures)
            except Exception as error:
                setattr(report, _PROBLEMS, [f"{item.nodeid} is missing from the PDF report: {error!r}"])
        if assertion:
            assertion.forget_mismatches()
            if hasattr(report, "wasxfail"):
                assertion.undo_updates()
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._ran_a_test |= report.when == "call" or report.skipped
        if hasattr(report, "context") and report.nodeid in self.running:
            self.running[report.nodeid].slots.end_subtest()
        elif report.when == "teardown":
            self.running.pop(report.nodeid, None)
        # An attempt that will be run again has the outcome "rerun".
        if not self._is_worker and report.failed:
            failures: list[Failure] = vars(report).pop(_FAILURES, [])
            self._failures |= {failure["id"]: failure for failure in failures}
            self._failed_reports.append((report, failures))
            self._notes += vars(report).pop(_PROBLEMS, [])

    def pytest_sessionfinish(self) -> None:
        if self._is_worker or not (self._ran_a_test or self._failures):
            return
        folder, failures = report_folder(self.config), worst_first(list(self._failures.values()))
        try:
            clear_report(folder)
            if failures:
                write_report(folder, failures, _html(failures))
                self._notes.append(f"PDF report: {folder / INDEX}")
        except Exception as error:
            self._notes.append(
                f"The PDF report in {folder} could not be {'written' if failures else 'cleared'}: {error}"
            )
        if failures and self._step_summary:
            try:
                with Path(self._step_summary).open("a", encoding="utf-8", errors="replace") as summary:
                    summary.write(markdown_summary(failures))
            except OSError as error:
                self._notes.append(f"The job summary could not be written: {error}")

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_terminal_summary(self, terminalreporter: Any) -> Generator[None, None, None]:
        # Colour goes in only while pytest prints, so that JUnit XML and other plugins get plain text.
        originals = self._add_color() if terminalreporter.hasmarkup else []
        try:
            return (yield)
        finally:
            for lines, plain in originals:
                lines[:] = plain
            for note in self._notes:
                terminalreporter.write_line(printable(note))

    def _add_color(self) -> list[tuple[list[str], list[str]]]:
        originals = []
        for report, failures in self._failed_reports:
            colors = {
                plain.strip(): colored.strip()
                for failure in failures
                for plain, colored in zip(failure["message"].split("\n"), failure["colored"], strict=True)
            }
            traceback = getattr(report.longrepr, "reprtraceback", None)
            for entry in traceback.reprentries[-1:] if traceback and colors else ():
                if isinstance(lines := getattr(entry, "lines", None), list):
                    originals.append((lines, list(lines)))
                    lines[:] = [_colored(line, colors) for line in lines]
        return originals


def _colored(line: str, colors: dict[str, str]) -> str:
    text = line[1:].strip()
    if line.startswith("E ") and text and text in colors:
        # pytest paints the whole line red, which would drown the diff.
        return line.replace(text, f"\x1b[0m{colors[text]}", 1)
    return line


def _chain(error: BaseException) -> Iterator[BaseException]:
    pending, seen = [error], set()
    while pending:
        if id(error := pending.pop()) not in seen:
            seen.add(id(error))
            yield error
            pending += filter(None, [error.__cause__, error.__context__])
            pending += error.exceptions if isinstance(error, BaseExceptionGroup) else ()


def _html(failures: list[Failure]) -> str:
    from pytest_pdfcmp._report.html import Section, render_report

    sections = [
        Section(f["id"], f["test"].partition("::")[2], f["comparison"]["score"], f["html"]) for f in failures
    ]
    return render_report(f"{counted(len(failures), 'PDF assertion')} failed", sections)
