"""Hooks in the process that runs a test: they follow its assertions, and put what happened on its reports."""

import os
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import IO, TYPE_CHECKING

import pytest

from pytest_pdfcmp._pytest.report_data import ReportData, attach_files, take_files
from pytest_pdfcmp._pytest.summary import Notice
from pytest_pdfcmp._report.spool import Spool

if TYPE_CHECKING:
    from pytest_pdfcmp._pytest.assertion import PdfAssertion
    from pytest_pdfcmp._pytest.mismatch import Mismatch


class Running:
    """Whatever goes wrong in making a report is printed, and never changes a test's outcome."""

    def __init__(self, config: pytest.Config, spool: Spool) -> None:
        self.assertions: dict[str, PdfAssertion] = {}
        self._spool = spool
        self._in_progress: set[tuple[int, pytest.Item]] = set()
        self._reporting_process = None if hasattr(config, "workerinput") else os.getpid()

    def is_in_progress(self, item: pytest.Item) -> bool:
        """False after the test, in a process that it forked, and under a runner that skips these hooks."""
        return (os.getpid(), item) in self._in_progress

    @contextmanager
    def _following(self, item: pytest.Item) -> Iterator[None]:
        key = os.getpid(), item
        self._in_progress.add(key)
        try:
            yield
        finally:
            self._in_progress.discard(key)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None, None, None]:
        __tracebackhide__ = True
        with self._following(item):
            yield

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        __tracebackhide__ = True
        yield from self._failing_at_the_end(item)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> Generator[None, None, None]:
        __tracebackhide__ = True
        yield from self._failing_at_the_end(item)

    def _failing_at_the_end(self, item: pytest.Item) -> Generator[None, None, None]:
        __tracebackhide__ = True
        try:
            with self._following(item):
                yield
        except (Exception, pytest.fail.Exception, pytest.skip.Exception) as error:
            if item.nodeid in self.assertions:
                self.assertions[item.nodeid].raise_deferred(error)
            raise
        if item.nodeid in self.assertions:
            self.assertions[item.nodeid].raise_deferred(None)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        assertion = self.assertions.get(item.nodeid)
        if not assertion:
            if call.when == "teardown" and "assert_pdf_matches" not in getattr(item, "fixturenames", ()):
                ReportData(lists_all_used=True).attach(report)
            return report
        assertion.has_stopped |= not report.passed
        if hasattr(report, "wasxfail"):
            assertion.undo_updates()
        report_data, assertion.report_data = assertion.report_data, ReportData()
        if report.failed and assertion.mismatches:
            self._add_failures(assertion, report, report_data, call.excinfo.value if call.excinfo else None)
        if call.when == "teardown":
            report_data.used = list(map(str, assertion.used))
            # If no assertion was seen, they may have been made in a process that a runner forked.
            report_data.lists_all_used = bool(assertion.used)
            assertion.forget_mismatches()
            del self.assertions[item.nodeid]
        report_data.attach(report)
        return report

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> Generator[None, None, None]:
        assertion = self.assertions.get(report.nodeid)
        if assertion and report.failed and assertion.mismatches:
            # Another plugin failed the test after the report was made.
            report_data = ReportData.of(report) or ReportData()
            self._add_failures(assertion, report, report_data, None)
            report_data.attach(report)
        if assertion and hasattr(report, "context") and not assertion.counts_own_subtests:
            assertion.slots.end_subtest(is_whole=report.passed)
        if self._reporting_process == os.getpid():
            for name, content in take_files(report).items():
                self._spool.keep(name, content)
        try:
            yield
        finally:
            take_files(report)

    def _add_failures(
        self,
        assertion: "PdfAssertion",
        report: pytest.TestReport,
        report_data: ReportData,
        error: BaseException | None,
    ) -> None:
        from pytest_pdfcmp._pytest.failure_records import failure_record

        files = take_files(report)

        def carry(name: str, content: bytes | IO[bytes]) -> None:
            if not isinstance(content, bytes):
                content.seek(0)
            files[name] = content if isinstance(content, bytes) else content.read()

        keep = self._spool.keep if self._reporting_process == os.getpid() else carry
        for mismatch in _failing(assertion.mismatches, report, error):
            assertion.mismatches.remove(mismatch)
            try:
                with assertion.held_pdfs.reopened(mismatch.judge.readers(mismatch.judgement)):
                    report_data.failures.append(failure_record(assertion, mismatch, keep))
            except Exception as trouble:
                report_data.notices.append(
                    (Notice.TROUBLE, f"{report.nodeid} is missing from the PDF report: {trouble!r}")
                )
        attach_files(report, files)


def _failing(
    mismatches: "list[Mismatch]", report: pytest.TestReport, error: BaseException | None
) -> "list[Mismatch]":
    """A mismatch that the test expected and caught is no failure, and must not be accepted.

    One that a plugin caught, to fail the test with later, is in the text of the failure.
    """
    chain = list(_chain(error)) if error else []
    text = "\n".join([report.longreprtext, *map(str, chain)])
    return [found for found in mismatches if found.error in chain or found.judgement.subject in text]


def _chain(error: BaseException) -> Iterator[BaseException]:
    pending, seen = [error], set()
    while pending:
        if id(error := pending.pop()) not in seen:
            seen.add(id(error))
            yield error
            pending += filter(None, [error.__cause__, error.__context__])
            pending += error.exceptions if isinstance(error, BaseExceptionGroup) else ()
