"""The worker processes that run PDFium and qpdf.

PDFium is not thread-safe, its font setting is process-wide and users' code may use it too.
Apart from the test process, it also cannot crash or hang a test run. The workers are plain
subprocesses, because a daemonic process may start no pool, and a pool's workers import from
the current folder.
"""

import atexit
import os
import pickle
import queue
import shutil
import subprocess
import sys
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from pytest_pdfcmp._engine.source import Source
from pytest_pdfcmp._model import limits
from pytest_pdfcmp._model.errors import PdfcmpError, UnreadablePdf

MAX_WORKERS = 8
# Starting a worker costs about as much as reading this many pages, so one is added for each so many.
PAGES_PER_NEW_WORKER = 16
# Each worker has its next jobs waiting, so that it never idles.
JOBS_AHEAD = 4

_ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_START = "import sys; sys.path += sys.argv[1:]; from pytest_pdfcmp._engine.serving import serve; serve()"
_ENDED = object()

Result = TypeVar("Result")


class Job(NamedTuple, Generic[Result]):
    subject: str
    """What the job reads, for a message: "page 3"."""
    run: Callable[[], Result]
    sources: Sequence[Source]
    """The files that it needs. A message names the last."""


class _Worker:
    def __init__(self) -> None:
        environment = os.environ | _ONE_THREAD
        # Any of these folders may hold a user's `queue.py`, so they come after Python's own.
        paths = environment.pop("PYTHONPATH", "").split(os.pathsep) + sys.path
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, *(str(Path(path).absolute()) for path in paths if path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=tempfile.gettempdir(),  # Windows cannot delete a test's folder while a worker stands in it.
            env=environment,
        )
        self._answers: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()
        self.files: set[str] = set()

    def is_alive(self) -> bool:
        """A worker that was killed a moment ago still looks alive to the system, so it is asked."""
        self.send(os.getpid, ())
        with suppress(queue.Empty):
            return self.answer() is not _ENDED
        return False

    def send(self, run: Callable[[], object], sources: Sequence[Source]) -> None:
        pipe = self._process.stdin
        assert pipe
        fresh = {source.sha256: source for source in sources if source.sha256 not in self.files}
        if fresh:
            # Files stay until others are needed, since the next job most likely reads them too.
            self.files = {source.sha256 for source in sources} | (
                self.files if len(self.files) < 2 else set()
            )
        with suppress(OSError):  # `answer` tells that it has ended.
            pickle.dump((self.files, [(key, source.size) for key, source in fresh.items()]), pipe)
            for source in fresh.values():
                source.file.seek(0)
                shutil.copyfileobj(source.file, pipe)
            pickle.dump(run, pipe)
            pipe.flush()

    def answer(self) -> Any:
        return self._answers.get(timeout=limits.MAX_SECONDS_PER_PAGE)

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()
        assert self._process.stdin
        with suppress(OSError):
            self._process.stdin.close()
        self._listener.join(1)

    def _listen(self) -> None:
        assert self._process.stdout
        with self._process.stdout as pipe, suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                self._answers.put(pickle.load(pipe))
        self._answers.put(_ENDED)


class Workers:
    """Starts workers as they are needed, and traces a crash to the job that caused it."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._workers: list[_Worker] = []
        self._inherited: list[_Worker] = []
        self._shareable_jobs = 0

    def run(self, jobs: Sequence[Job[Result]]) -> Iterator[Result]:
        """The results, in order."""
        with self._lock:
            try:
                yield from self._run(jobs)
            except BaseException as error:
                if len(jobs) > 1 or not isinstance(error, PdfcmpError):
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
        waiting: deque[tuple[Job[Result], _Worker]] = deque()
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
        while len(self._workers) < count:
            self._workers.append(_Worker())

    def _result(self, job: Job[Result], worker: _Worker) -> Result:
        source = job.sources[-1]
        try:
            answer = worker.answer()
        except queue.Empty:
            self.stop()
            seconds = limits.MAX_SECONDS_PER_PAGE
            raise source.error(f"took over {seconds} seconds to read, at {job.subject}") from None
        if answer is _ENDED or isinstance(answer, MemoryError):
            self.stop()
            raise source.error(f"crashed the PDF reader or ran it out of memory, at {job.subject}")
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
