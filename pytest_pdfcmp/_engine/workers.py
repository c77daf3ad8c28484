"""The worker processes that run PDFium.

PDFium is not thread-safe, its font setting is process-wide and users' code may use it too.
Apart from the test process, it also cannot crash or hang a test run.
"""

import logging
import os
import signal
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager, suppress
from typing import Any, Generic, NamedTuple, TypeVar

import loky
import psutil

from pytest_pdfcmp._model import limits
from pytest_pdfcmp._model.errors import PdfcmpError, UnreadablePdf

MAX_WORKERS = 8
# Starting a worker costs about as much as reading this many pages, so one is added for each so many.
PAGES_PER_NEW_WORKER = 16
# Each worker has its next job waiting, so that it never idles.
JOBS_AHEAD = 4

_ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")

Result = TypeVar("Result")


class Job(NamedTuple, Generic[Result]):
    subject: str
    """What the job reads, for a message: "page 3"."""
    run: Callable[[], Result]


class Workers:
    """Each worker is a pool of one, so that a crash can be traced to the page that it was reading."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._pools: list[Any] = []
        self._busy: set[int] = set()
        self._retired: deque[object] = deque(maxlen=MAX_WORKERS)
        self._shareable_jobs = 0
        self._owner = os.getpid()

    @contextmanager
    def reserved(self, release: Callable[[], None]) -> Iterator[None]:
        """Hold the workers for one document, then run `release` in those that took part."""
        with self._lock:
            if self._owner != os.getpid():  # A forked child cannot use its parent's workers.
                self._pools, self._owner = [], os.getpid()
            self._busy.clear()
            try:
                yield
            except BaseException as error:
                if not isinstance(error, PdfcmpError):
                    self.stop()
                raise
            finally:
                if not all(_answers(self._pools[index], release) for index in self._busy):
                    self.stop()

    def run(self, jobs: Sequence[Job[Result]]) -> Iterator[Result]:
        """The results, in order."""
        self._shareable_jobs += max(0, len(jobs) - 1)
        width = min(_most_workers(), 1 + self._shareable_jobs // PAGES_PER_NEW_WORKER)
        waiting: deque[tuple[Job[Result], Future[Result]]] = deque()
        for index, job in enumerate(jobs):
            waiting.append((job, self._submit(index % width, job.run)))
            if len(waiting) >= JOBS_AHEAD * width:
                yield self._result(*waiting.popleft())
        while waiting:
            yield self._result(*waiting.popleft())

    def stop(self) -> None:
        pools, self._pools = self._pools, []
        self._busy.clear()
        if self._owner == os.getpid():
            for pool in pools:
                self._retire(pool)

    def _retire(self, pool: Any) -> None:
        # Left to itself, a daemon thread of loky's frees the pool's semaphores. If Python exits
        # halfway through that, loky warns of a leak. Holding its parts leaves that to the main thread.
        self._retired.append(dict(vars(pool)))
        pool.shutdown(kill_workers=True)

    def _submit(self, index: int, run: Callable[[], Result]) -> Future[Result]:
        if index == len(self._pools):
            self._pools.append(_new_pool())
        elif index not in self._busy and not _answers(self._pools[index], os.getpid):
            # It died while idle, which is no fault of this document.
            self._retire(self._pools[index])
            self._pools[index] = _new_pool()
        self._busy.add(index)
        future: Future[Result] = Future()
        try:
            future = self._pools[index].submit(run)
        except BrokenExecutor as error:
            future.set_exception(error)
        return future

    def _result(self, job: Job[Result], future: Future[Result]) -> Result:
        try:
            return future.result(limits.MAX_SECONDS_PER_PAGE)
        except TimeoutError:
            cause = f"took over {limits.MAX_SECONDS_PER_PAGE} seconds to read, at {job.subject}"
        except (BrokenExecutor, MemoryError):
            cause = f"crashed the PDF reader or ran it out of memory, at {job.subject}"
        self.stop()
        raise UnreadablePdf(cause)


def _answers(pool: Any, call: Callable[[], object]) -> bool:
    try:
        pool.submit(call).result(limits.MAX_SECONDS_PER_PAGE)
    except (BrokenExecutor, TimeoutError):
        return False
    return True


def _most_workers() -> int:
    # Under xdist each pytest process has workers of its own, so they share the cores.
    sharers = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1"))
    return max(1, min(MAX_WORKERS, int(loky.cpu_count()) // sharers))


def _new_pool() -> Any:
    return loky.ProcessPoolExecutor(1, initializer=_start_worker, initargs=(os.getpid(),), env=_ONE_THREAD)


def _start_worker(parent: int) -> None:
    # Ctrl-C reaches every process of the run; the parent stops its workers itself.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Windows cannot delete a test's folder while a worker stands in it.
    os.chdir(tempfile.gettempdir())
    logging.disable()
    threading.Thread(target=_watch, args=(parent,), daemon=True).start()


def _watch(parent: int) -> None:
    """End this worker when its parent is killed, or when a PDF blows up in memory."""
    with suppress(psutil.NoSuchProcess):
        owner, worker, pause = psutil.Process(parent), psutil.Process(), threading.Event()
        while owner.is_running() and owner.status() != psutil.STATUS_ZOMBIE:
            if worker.memory_info().rss > limits.MAX_WORKER_BYTES:
                break
            pause.wait(0.25)
    os._exit(1)


WORKERS = Workers()
