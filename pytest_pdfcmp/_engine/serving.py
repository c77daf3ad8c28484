"""A worker's main loop: it takes files and jobs on standard input, and answers on standard output."""

import logging
import os
import pickle
import queue
import signal
import sys
import tempfile
import threading
import time
import traceback
import warnings
from typing import IO, Any

import psutil

from pytest_pdfcmp._engine.shelf import SHELF
from pytest_pdfcmp._model import limits
from pytest_pdfcmp._model.errors import PdfcmpError

CHUNK_BYTES = 1 << 20


def serve() -> None:
    # Ctrl-C reaches every process of the run; the parent stops its workers itself.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    logging.disable()
    warnings.simplefilter("ignore")
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # What a library prints must not pass for an answer.
    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_receive, args=(sys.stdin.buffer, inbox), daemon=True).start()
    threading.Thread(target=_watch, daemon=True).start()
    while True:
        wanted, files, run = inbox.get()
        SHELF.restock(wanted, files)
        answers.write(_answer(run))
        answers.flush()


def _answer(run: Any) -> bytes:
    try:
        return pickle.dumps(run())
    except (PdfcmpError, MemoryError) as error:
        return pickle.dumps(error)
    except Exception:
        return pickle.dumps(RuntimeError(f"A worker of pytest-pdfcmp failed:\n{traceback.format_exc()}"))


def _receive(pipe: IO[bytes], inbox: queue.SimpleQueue[Any]) -> None:
    """Reads all the time, so that the parent is never stuck writing to a worker that hangs."""
    try:
        while True:
            wanted, sizes = pickle.load(pipe)
            files = {key: _received_file(pipe, size) for key, size in sizes}
            inbox.put((wanted, files, pickle.load(pipe)))
    finally:
        os._exit(1)


def _received_file(pipe: IO[bytes], size: int) -> IO[bytes]:
    file = tempfile.TemporaryFile(prefix="pdfcmp-")  # noqa: SIM115
    for start in range(0, size, CHUNK_BYTES):
        file.write(pipe.read(min(CHUNK_BYTES, size - start)))
    file.flush()
    return file


def _watch() -> None:
    """End this worker when its parent is killed, or when a PDF blows up in memory."""
    try:
        parent, worker = psutil.Process(os.getppid()), psutil.Process()
        while parent.is_running() and worker.memory_info().rss <= limits.MAX_WORKER_BYTES:
            time.sleep(0.25)
    finally:
        os._exit(1)
