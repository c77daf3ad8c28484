"""Hooks in the process that ends the session: they gather what the tests reported, and write it up."""

import json
import os
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from pytest_pdfcmp._model.escaping import printable
from pytest_pdfcmp._pytest.report_data import ReportData
from pytest_pdfcmp._pytest.settings import relative, report_folder
from pytest_pdfcmp._pytest.summary import Notice, approval_lines, cause_lines, notice_lines
from pytest_pdfcmp._pytest.unused import UnusedSnapshots
from pytest_pdfcmp._report.folder import INDEX, reported_failures, update_report
from pytest_pdfcmp._report.records import Json, with_causes, worst_first
from pytest_pdfcmp._report.spool import Spool

_OUTPUT_KEY = "pdfcmp_gone_tests"


class Reporting:
    """Gathers every test's data, and writes the report and the summary."""

    def __init__(self, config: pytest.Config, spool: Spool, unused: UnusedSnapshots) -> None:
        self.config, self._spool, self._unused = config, spool, unused
        self._is_worker = hasattr(config, "workerinput")
        self._failures: dict[str, Json] = {}
        """The last one of each snapshot."""
        self._failed_reports: list[tuple[pytest.TestReport, dict[str, str]]] = []
        self._approved: list[Json] = []
        self._notices: list[tuple[str, str]] = []
        self._judged: set[str] = set()
        self._settled_tests: set[str] = set()
        """Those that passed, or no longer exist."""
        self._has_report = False
        # Read now, since a test may patch the environment.
        self._step_summary = os.environ.get("GITHUB_STEP_SUMMARY")

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" and report.passed and not hasattr(report, "context"):
            self._settled_tests.add(report.nodeid)
        report_data = None if self._is_worker else ReportData.of(report)
        if not report_data:
            return
        self._judged.update(relative(Path(path), self.config.rootpath) for path in report_data.judged)
        self._approved += report_data.approved
        self._notices += report_data.notices
        colors: dict[str, str] = {}
        # An attempt that will be run again has the outcome "rerun".
        for failure in report_data.failures if report.failed else ():
            lines = zip(failure["message"].split("\n"), failure.pop("colored"), strict=True)
            colors |= {plain.strip(): colored.strip() for plain, colored in lines}
            self._failures[failure["snapshot"]] = failure
        if report_data.failures:
            self._failed_reports.append((report, colors))
            report_data.failures = []
            report_data.attach(report)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        self._settled_tests.update(json.loads(getattr(node, "workeroutput", {}).get(_OUTPUT_KEY, "[]")))

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self) -> None:
        if self.config.option.collectonly:
            return
        folder, failures = report_folder(self.config), worst_first(list(self._failures.values()))
        self._settled_tests.update(self._gone_tests(folder))
        if self._is_worker:
            return
        try:
            from pytest_pdfcmp._pytest.commands import dirname_flags

            failures = update_report(
                folder, failures, self._spool, is_outdated=self._is_outdated, flags=dirname_flags(self.config)
            )
            self._has_report = bool(failures)
        except Exception as error:
            verb = "written" if failures else "cleared"
            self._notices.append((Notice.TROUBLE, f"The PDF report in {folder} could not be {verb}: {error}"))
            # The summary lists the causes all the same.
            failures = with_causes(failures) if failures else []
        self._failures = {failure["snapshot"]: failure for failure in failures}
        if failures and self._step_summary:
            from pytest_pdfcmp._report.markdown import append_summary

            try:
                append_summary(Path(self._step_summary), failures)
            except OSError as error:
                self._notices.append((Notice.TROUBLE, f"The job summary could not be written: {error}"))

    def _gone_tests(self, folder: Path) -> list[str]:
        """Those in an earlier report that their modules no longer have. Under xdist, only workers know."""
        failures = reported_failures(folder)
        modules = self._unused.tests_of_whole_modules() if failures else {}
        tests = {
            failure["test"]: modules.get(self.config.rootpath / failure["module"]) for failure in failures
        }
        gone = [test for test, collected in tests.items() if collected is not None and test not in collected]
        if self._is_worker:
            self.config.workeroutput[_OUTPUT_KEY] = json.dumps(gone)  # type: ignore[attr-defined]
        return gone

    def _is_outdated(self, failure: Json) -> bool:
        """A run replaces only what it judged again, so that accepting one test leaves the rest to review."""
        root = self.config.rootpath
        return (
            failure["snapshot"] in self._judged
            or failure["test"] in self._settled_tests
            or root / failure["snapshot"] in self._unused.deleted
            or not (root / failure["module"]).exists()
        )

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_terminal_summary(self, terminalreporter: Any) -> Generator[None, None, None]:
        # Colour goes in only while pytest prints, so that JUnit XML and other plugins get plain text.
        originals = self._add_color() if terminalreporter.hasmarkup else []
        try:
            return (yield)
        finally:
            for lines, plain in originals:
                lines[:] = plain
            for title, lines in self._sections():
                if title and lines:
                    terminalreporter.write_sep("-", title)
                for line in lines:
                    terminalreporter.write_line(printable(line))

    def _sections(self) -> list[tuple[str, list[str]]]:
        in_full = self.config.get_verbosity(pytest.Config.VERBOSITY_ASSERTIONS) >= 2
        causes = list(cause_lines(worst_first(list(self._failures.values())), in_full=in_full, with_ids=True))
        if self._has_report and any(failure["new_snapshot"] for failure in self._failures.values()):
            from pytest_pdfcmp._pytest.commands import report_command

            causes.append(f"To accept a cause: {report_command(self.config, 'accept', '--cause', 'ID')}")
            causes.append(f"To go through them: {report_command(self.config, 'review')}")
        if self._has_report:
            causes.append(f"PDF report: {report_folder(self.config) / INDEX}")
        return [
            ("PDF changes approved", list(approval_lines(self._approved, in_full=in_full))),
            ("PDF changes by cause", causes),
            ("", list(notice_lines(self.config, self._notices))),
        ]

    def _add_color(self) -> list[tuple[list[str], list[str]]]:
        originals = []
        for report, colors in self._failed_reports:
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
