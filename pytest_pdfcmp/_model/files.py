"""Writes files so that a kill or a full disk leaves them whole."""

import hashlib
import io
import os
import shutil
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from pytest_pdfcmp._model.errors import PdfcmpError

SNAPSHOT_SUFFIX = ".pdfsnap"
STAGING_FOLDERS = ".pdfcmp-*.tmp"


def refuse_fake_files() -> None:
    """Worker processes and snapshots need the real file system."""
    if type(os).__module__.startswith("pyfakefs"):
        raise PdfcmpError(
            "pyfakefs is active: ask for assert_pdf_matches before fs,"
            " and call fs.pause() before passing the PDF's bytes."
        )


@contextmanager
def staged(path: Path, content: bytes | IO[bytes]) -> Iterator[None]:
    """Write the content beside the path, and put it in place only if the block ends well."""
    source = io.BytesIO(content) if isinstance(content, bytes) else content
    source.seek(0)
    with _termination_delayed(), _staging_file(path.parent) as partial:
        with partial.open("xb") as file:
            shutil.copyfileobj(source, file)
        if path.exists():
            shutil.copymode(path, partial)
        yield
        partial.replace(path)


@contextmanager
def _staging_file(parent: Path) -> Iterator[Path]:
    """A path in a new folder that git ignores, since a killed process leaves it behind."""
    # Not from tempfile, whose files only their owner can read. The dots hide it from syrupy.
    folder = parent / STAGING_FOLDERS.replace("*", os.urandom(6).hex())
    folder.mkdir(parents=True)
    try:
        (folder / ".gitignore").write_bytes(b"*\n")
        yield folder / ".new.tmp"
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _termination_delayed() -> Iterator[None]:
    """SIGTERM runs no `finally`, so it waits for this block. A handler of the program's own is left alone."""
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    received: list[int] = []
    signal.signal(signal.SIGTERM, lambda number, _: received.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        if received:
            signal.raise_signal(signal.SIGTERM)


def write_atomically(path: Path, content: bytes | IO[bytes]) -> None:
    """Replace a file in one step."""
    with staged(path, content):
        pass


def file_digest(path: Path) -> str | None:
    """The SHA-256 of a file, or None when there is no such file."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except FileNotFoundError:
        return None


def digest_of(*lines: str) -> str:
    """A short hash of some text."""
    return hashlib.sha256("\n".join(lines).encode(errors="surrogatepass")).hexdigest()[:32]


def snapshot_digest(data: bytes | None) -> str | None:
    """A hash that a checkout's line ends, a BOM or stripped whitespace do not affect."""
    if data is None:
        return None
    digest = hashlib.sha256()
    for line in io.BytesIO(data):
        if content := line.removeprefix(b"\xef\xbb\xbf").rstrip():
            digest.update(content + b"\n")
    return digest.hexdigest()


def read_if_present(path: Path) -> bytes | None:
    """None when there is no such file."""
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None
