"""The worker processes that run PDFium and qpdf.

PDFium is not thread-safe, its font setting is process-wide and users' code may use it too.
Apart from the test process, it also cannot crash or hang a test run.
"""

import atexit
import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Generic, NamedTuple, TypeVar

from pytest_pdfcmp._engine.source import Source
from pytest_pdfcmp._engine.worker_process import NoAnswer, WorkerProcess
from pytest_pdfcmp._model.errors import PdfcmpError, UnreadablePdf, WorkerFailure

MAX_WORKERS = 8
# Starting a worker costs about as much as reading this many pages, so one is added for each so many.
PAGES_PER_NEW_WORKER = 16
# Each worker has its next jobs waiting, so that it never idles.
JOBS_AHEAD = 4

Result = TypeVar("Result")


class Job(NamedTuple, Generic[Result]):
    subject: str
    """What the job reads, for a message: "page 3"."""
    run: Callable[[], Result]
    sources: Sequence[Source]
    """The files that it needs. A message names the last."""


class Workers:
    """Starts workers as they are needed, and traces a crash to the job that caused it."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._workers: list[WorkerProcess] = []
        self._inherited: list[WorkerProcess] = []
        self._shareable_jobs = 0

    def run(self, jobs: Sequence[Job[Result]]) -> Iterator[Result]:
        """The results, in order."""
        with self._lock:
            try:
                yield from self._run(jobs)
            except BaseException as error:
                is_refusal = isinstance(error, PdfcmpError) and not isinstance(error, WorkerFailure)
                if len(jobs) > 1 or not is_refusal:
                    self.stop()  # Their answers to the other jobs would be taken for later ones.
                raise

    def stop(self) -> None:
        workers, self._workers = self._workers, []
        for worker in workers:
            worker.stop()

    def disown(self) -> None:
        """A forked child can neither use nor stop its parent's workers."""
        self._inherited += self._workers
        self._workers, self._lock = [], threading.RLock()

    def _run(self, jobs: Sequence[Job[Result]]) -> Iterator[Result]:
        self._shareable_jobs += max(0, len(jobs) - 1)
        self._prepare(min(len(jobs), _most_workers(), 1 + self._shareable_jobs // PAGES_PER_NEW_WORKER))
        waiting: deque[tuple[Job[Result], WorkerProcess]] = deque()
        for index, job in enumerate(jobs):
            worker = self._workers[index % len(self._workers)]
            worker.send(job.run, job.sources)
            waiting.append((job, worker))
            if len(waiting) >= JOBS_AHEAD * len(self._workers):
                yield self._result(*waiting.popleft())
        while waiting:
            yield self._result(*waiting.popleft())

    def _prepare(self, count: int) -> None:
        # One that died while idle is no fault of this document.
        if count and not all(worker.is_alive() for worker in self._workers):
            self.stop()
        running = len(self._workers)
        while len(self._workers) < count:
            self._workers.append(WorkerProcess())
        for worker in self._workers[running:]:
            worker.wait_until_ready()

    def _result(self, job: Job[Result], worker: WorkerProcess) -> Result:
        source = job.sources[-1]
        try:
            answer = worker.answer()
        except NoAnswer as cause:
            self.stop()
            if cause.is_fault_of_pdf:
                raise source.error(f"{cause}, at {job.subject}") from None
            raise WorkerFailure(f"A worker process {cause}, at {job.subject} of {source.label}.") from None
        if isinstance(answer, MemoryError):
            self.stop()
            raise source.error(f"ran the PDF reader out of memory, at {job.subject}")
        if isinstance(answer, UnreadablePdf):
            raise source.error(answer)
        if isinstance(answer, Exception):
            raise answer
        result: Result = answer
        return result


def _most_workers() -> int:
    # Under xdist each pytest process has workers of its own, so they share the cores.
    sharers = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1"))
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, min(MAX_WORKERS, cores // sharers))


WORKERS = Workers()
atexit.register(WORKERS.stop)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=WORKERS.disown)
