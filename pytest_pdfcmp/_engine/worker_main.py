"""A worker's main loop: it takes files and jobs from its parent, and answers."""

import gc
import logging
import os
import pickle
import queue
import signal
import tempfile
import threading
import time
import traceback
import warnings
from typing import IO

from pytest_pdfcmp._engine.open_files import OPEN_FILES
from pytest_pdfcmp._engine.protocol import OVER_MEMORY_LIMIT_STATUS, READY, Answer, Request
from pytest_pdfcmp._model import limits
from pytest_pdfcmp._model.errors import PdfcmpError, WorkerFailure

CHUNK_BYTES = 1 << 20
WATCH_SECONDS = 0.25
# A page is thousands of small records with no cycles, which Python would search through after each 700.
OBJECTS_PER_COLLECTION = 20_000

_Delivery = tuple[Request, dict[str, IO[bytes]]] | WorkerFailure


def serve() -> None:
    # Ctrl-C reaches every process of the run; the parent stops its workers itself.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    logging.disable()
    warnings.simplefilter("ignore")
    requests, answers = _take_pipes()
    inbox: queue.SimpleQueue[_Delivery] = queue.SimpleQueue()
    threading.Thread(target=_receive, args=(requests, inbox), daemon=True).start()
    threading.Thread(target=_watch, args=(os.getppid(),), daemon=True).start()
    answers.write(READY)
    outcome = pickle.dumps(os.getpid())
    while True:
        pickle.dump(Answer(outcome, time.process_time()), answers)
        answers.flush()
        outcome = _outcome(inbox.get())


def _take_pipes() -> tuple[IO[bytes], IO[bytes]]:
    """Move the pipes out of the libraries' reach, and leave the null device as the standard streams.

    What a library prints must not pass for an answer. And on Windows, loading numpy inspects standard
    input, which blocks for as long as another thread reads from it (numpy/numpy#24290).
    """
    pipes = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    null = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(null, descriptor)
    os.close(null)
    return pipes


def _outcome(delivery: _Delivery) -> bytes:
    if isinstance(delivery, WorkerFailure):
        return pickle.dumps(delivery)
    request, files = delivery
    try:
        OPEN_FILES.update(request.wanted, files)
        return pickle.dumps(pickle.loads(request.job)())
    except (PdfcmpError, MemoryError) as error:
        return pickle.dumps(error)
    except BaseException:
        return pickle.dumps(RuntimeError(f"A worker of pytest-pdfcmp failed:\n{traceback.format_exc()}"))


def _receive(pipe: IO[bytes], inbox: queue.SimpleQueue[_Delivery]) -> None:
    """Reads all the time, so that the parent is never stuck writing to a worker that hangs."""
    try:
        while True:
            request: Request = pickle.load(pipe)
            tempfile.tempdir = request.temporary_folder
            try:
                files = {key: _received_file(pipe, size) for key, size in request.new_sizes.items()}
            except OSError as error:
                cause = f"{request.temporary_folder}: {error.strerror}"
                inbox.put(WorkerFailure(f"A worker process could not copy a PDF to {cause}."))
                break
            inbox.put((request, files))
        # The parent gets to that answer only when it has sent the rest.
        while pipe.read(CHUNK_BYTES):
            pass
    finally:
        os._exit(1)


def _received_file(pipe: IO[bytes], size: int) -> IO[bytes]:
    file = tempfile.TemporaryFile(prefix="pdfcmp-")  # noqa: SIM115
    for start in range(0, size, CHUNK_BYTES):
        file.write(pipe.read(min(CHUNK_BYTES, size - start)))
    file.flush()
    return file


def _watch(parent_pid: int) -> None:
    """End this worker when its parent is killed, or when a PDF blows up in memory."""
    try:
        time.sleep(WATCH_SECONDS)  # A short run is over before it would have paid for this import.
        import psutil

        parent, worker = psutil.Process(parent_pid), psutil.Process()
        while parent.is_running():
            if worker.memory_info().rss > limits.MAX_WORKER_BYTES:
                os._exit(OVER_MEMORY_LIMIT_STATUS)
            time.sleep(WATCH_SECONDS)
    finally:
        os._exit(1)
