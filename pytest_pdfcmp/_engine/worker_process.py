"""One worker, as its parent sees it: starting it, talking to it, and telling why it gave no answer.

It is a plain subprocess, because a daemonic process may start no pool, and the workers of a pool or of
execnet import from the current folder.
"""

import os
import pickle
import queue
import signal
import subprocess
import sys
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pytest_pdfcmp._engine.protocol import OVER_MEMORY_LIMIT_STATUS, READY, Answer, Request
from pytest_pdfcmp._engine.source import CHUNK_BYTES, Source
from pytest_pdfcmp._model import limits
from pytest_pdfcmp._model.errors import WorkerFailure
from pytest_pdfcmp._model.escaping import printable

# Most jobs are done sooner than this, so their time is never looked up.
POLL_SECONDS = 0.5
# A blocked worker's watchdog thread uses about a fifth of this share of a core.
MIN_WORKING_SHARE = 0.01
# Enough for the traceback of a failed start.
MAX_STARTUP_LINES = 20

_ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")
# Otherwise glibc hands each drawing's memory back to the system, and has it zeroed again for the next.
_KEPT_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(128 << 20)}
_SCRIPT = Path(__file__).absolute().with_name("starting.py")
_SIGNAL_NAMES = {-number: number.name for number in signal.Signals}
# A process brings these on itself. The others are sent to it.
_CRASH_SIGNALS = {"SIGABRT", "SIGBUS", "SIGFPE", "SIGILL", "SIGSEGV", "SIGTRAP"}
# On Windows, a crashed process exits with the code of its exception.
_FIRST_WINDOWS_EXCEPTION = 0x80000000


class NoAnswer(Exception):
    """The message continues a sentence that starts with what is at fault: the PDF or the worker."""

    def __init__(self, cause: str, *, is_fault_of_pdf: bool) -> None:
        super().__init__(cause)
        self.is_fault_of_pdf = is_fault_of_pdf


class WorkerProcess:
    def __init__(self) -> None:
        environment = _KEPT_MEMORY | os.environ | _ONE_THREAD
        environment.pop("PYTHONPATH", None)  # It would come before Python's own modules.
        try:
            self._process = subprocess.Popen(
                [sys.executable, "-P", _SCRIPT, *(Path(path).absolute() for path in sys.path if path)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                cwd=_SCRIPT.anchor,  # Windows cannot delete a test's folder while a worker stands in it.
                env=environment,
            )
        except OSError as error:
            raise WorkerFailure(f"A worker process could not start: {error}.") from None
        self._pid = self._process.pid
        self._cpu_seconds_before_job = 0.0
        self._files: set[str] = set()
        self._startup_output: deque[bytes] = deque(maxlen=MAX_STARTUP_LINES)
        self._answers: queue.SimpleQueue[Answer | None] = queue.SimpleQueue()
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    def wait_until_ready(self) -> None:
        try:
            # In a virtual environment on Windows, the process that was started is only a launcher.
            self._pid = self.answer()
        except NoAnswer as cause:
            lines = [f"A worker process could not start: it {cause}."]
            output = b"".join(self._startup_output).decode(errors="replace")
            lines += map(printable, output.splitlines())
            raise WorkerFailure("\n".join(lines)) from None

    def is_alive(self) -> bool:
        """A worker that was killed a moment ago still looks alive to the system, so it is asked."""
        self.send(os.getpid, ())
        try:
            self.answer()
        except NoAnswer:
            return False
        return True

    def send(self, run: Callable[[], object], sources: Sequence[Source]) -> None:
        fresh = {source.sha256: source for source in sources if source.sha256 not in self._files}
        if fresh:
            # Files stay until others are needed, since the next job most likely reads them too.
            kept = self._files if len(self._files) < 2 else set()
            self._files = {source.sha256 for source in sources} | kept
        sizes = {key: source.size for key, source in fresh.items()}
        folder = str(Path(tempfile.gettempdir()).absolute())
        self._write(pickle.dumps(Request(pickle.dumps(run), self._files, sizes, folder)))
        for source in fresh.values():
            source.file.seek(0)
            while chunk := source.file.read(CHUNK_BYTES):
                self._write(chunk)

    def answer(self) -> Any:
        """The result or the exception of the oldest job. Raises `NoAnswer`."""
        answer = self._next_answer()
        if answer is None:
            raise _ending(self._process.wait())
        self._cpu_seconds_before_job = answer.cpu_seconds
        return pickle.loads(answer.outcome)

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()
        assert self._process.stdin
        with suppress(OSError):
            self._process.stdin.close()
        self._listener.join(1)

    def _write(self, data: bytes) -> None:
        assert self._process.stdin
        with suppress(OSError):  # `answer` tells how it has ended.
            self._process.stdin.write(data)
            self._process.stdin.flush()

    def _next_answer(self) -> Answer | None:
        """The time is kept here, since a library that holds the GIL would stop a timer in the worker."""
        stalled_seconds = used_before_stall = 0.0
        while True:
            with suppress(queue.Empty):
                return self._answers.get(timeout=POLL_SECONDS)
            used = self._cpu_seconds_of_job()
            if used > limits.MAX_SECONDS_PER_PAGE:
                cause = f"took over {limits.MAX_SECONDS_PER_PAGE} seconds of processor time to read"
                raise NoAnswer(cause, is_fault_of_pdf=True)
            # Polls are counted, since a test may freeze the clock and a laptop may sleep.
            stalled_seconds += POLL_SECONDS
            if used - used_before_stall > MIN_WORKING_SHARE * limits.MAX_STALLED_SECONDS:
                stalled_seconds, used_before_stall = 0.0, used
            if stalled_seconds >= limits.MAX_STALLED_SECONDS:
                raise NoAnswer(f"stood still for {limits.MAX_STALLED_SECONDS} seconds", is_fault_of_pdf=False)

    def _cpu_seconds_of_job(self) -> float:
        try:
            import psutil

            times = psutil.Process(self._pid).cpu_times()
        # It has just ended, or the test has mocked `open`, through which psutil reads /proc.
        except Exception:
            return 0.0
        return times.user + times.system - self._cpu_seconds_before_job

    def _listen(self) -> None:
        assert self._process.stdout
        with self._process.stdout as pipe, suppress(EOFError, OSError, pickle.UnpicklingError):
            for line in pipe:
                if line.endswith(READY):
                    break
                self._startup_output.append(line)
            while True:
                self._answers.put(pickle.load(pipe))
        self._answers.put(None)


def _ending(status: int) -> NoAnswer:
    if status == OVER_MEMORY_LIMIT_STATUS:
        gigabytes = limits.MAX_WORKER_BYTES / 1e9
        return NoAnswer(f"needs over {gigabytes:g} GB of memory to read", is_fault_of_pdf=True)
    if status >= _FIRST_WINDOWS_EXCEPTION:
        return NoAnswer(f"crashed the PDF reader (exception 0x{status:X})", is_fault_of_pdf=True)
    name = _SIGNAL_NAMES.get(status, f"exit status {status}")
    if name in _CRASH_SIGNALS:
        return NoAnswer(f"crashed the PDF reader ({name})", is_fault_of_pdf=True)
    if name == "SIGKILL":
        name += ", which the system also sends when it is short of memory"
    return NoAnswer(f"was ended ({name})", is_fault_of_pdf=False)
