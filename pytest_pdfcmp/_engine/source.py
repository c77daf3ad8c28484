"""Takes a PDF as a path, bytes or a file object, and refuses what is not one."""

import hashlib
import io
import mmap
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, BinaryIO

from pytest_pdfcmp._model.errors import UnreadablePdf
from pytest_pdfcmp._model.escaping import printable, shortened
from pytest_pdfcmp._model.limits import MAX_FILE_BYTES
from pytest_pdfcmp._model.redaction import Redaction

# The header is looked for in the first chunk.
CHUNK_BYTES = 1 << 20
# PDFium and qpdf look for the header in the first 1,024 bytes.
MAX_BYTES_BEFORE_HEADER = 1000

_TEXT_MODE = 'is open in text mode; open it in binary mode, with "rb"'


@dataclass(frozen=True)
class Source:
    """A private copy of a PDF. The file has no name, so it goes with the process however that ends."""

    file: IO[bytes]
    label: str
    """What messages call it."""
    sha256: str
    size: int
    header_offset: int = 0
    redaction: Redaction | None = None
    """For an approved PDF that masked values were taken out of."""

    @property
    def original_size(self) -> int:
        return self.redaction.original_size if self.redaction else self.size

    def error(self, cause: object) -> UnreadablePdf:
        error = UnreadablePdf(f"{self.label} {cause}.")
        error.sha256, error.reason = self.sha256, str(cause)
        return error

    def mapped(self) -> mmap.mmap:
        return mmap.mmap(self.file.fileno(), 0, access=mmap.ACCESS_READ)


@contextmanager
def spooled(pdf: object) -> Iterator[Source]:
    """Copy a path, bytes or a file object. Raises `UnreadablePdf` for what is plainly no whole PDF."""
    label = _label(pdf)
    with tempfile.TemporaryFile(prefix="pdfcmp-") as copy:
        try:
            with ExitStack() as stack:
                sha256, header_offset = _copy(_opened(pdf, stack), copy)
            _check_is_whole(copy)
        except UnreadablePdf as cause:
            raise UnreadablePdf(f"{label} {cause}.") from None
        except OSError as error:
            raise UnreadablePdf(f"{label} cannot be read: {error.strerror or error}.") from None
        yield Source(copy, label, sha256, copy.tell(), header_offset)


def _label(pdf: object) -> str:
    name = pdf if isinstance(pdf, str | os.PathLike) else getattr(pdf, "name", None)
    if isinstance(name, str | os.PathLike) and name and not str(name).startswith("%PDF-"):
        return printable(shortened(os.fsdecode(name), 300))
    return "The PDF"


def _opened(pdf: Any, stack: ExitStack) -> BinaryIO:
    if isinstance(pdf, bytes | bytearray | memoryview):
        _check_size(len(pdf))
        return io.BytesIO(pdf)
    if isinstance(pdf, str | os.PathLike):
        return stack.enter_context(_open_path(os.fsdecode(pdf)))
    if pdf is None:
        raise UnreadablePdf("is None; the function that makes it may not return it")
    if not hasattr(pdf, "read"):
        raise UnreadablePdf(f"must be a path, bytes or a binary file object, not {type(pdf).__name__}")
    if getattr(pdf, "closed", False):
        raise UnreadablePdf("is a closed file; pass its path or its bytes")
    if isinstance(pdf, io.TextIOBase):
        raise UnreadablePdf(_TEXT_MODE)
    if hasattr(pdf, "readable") and not pdf.readable():
        pdf.flush()
        if isinstance(getattr(pdf, "name", None), str):
            return stack.enter_context(_open_path(pdf.name))
        raise UnreadablePdf("is open for writing only; pass its path or its bytes")
    if hasattr(pdf, "seek") and getattr(pdf, "seekable", lambda: True)():
        stack.callback(pdf.seek, pdf.tell())
        pdf.seek(0)
    file: BinaryIO = pdf
    return file


def _open_path(name: str) -> BinaryIO:
    if name.startswith("%PDF-") or "\0" in name:
        raise UnreadablePdf("was given as text, which is read as a path; pass its bytes")
    path = Path(name)
    if not name or not path.exists():
        raise UnreadablePdf("does not exist")
    if path.is_dir():
        raise UnreadablePdf("is a folder, not a file")
    _check_size(path.stat().st_size)
    return path.open("rb")


def _check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise UnreadablePdf(f"is larger than the limit of {MAX_FILE_BYTES / 1e9:g} GB")


def _copy(file: BinaryIO, copy: IO[bytes]) -> tuple[str, int]:
    """The copy's hash, and where its header lies."""
    digest = hashlib.sha256()
    chunk = file.read(CHUNK_BYTES)
    if isinstance(chunk, str):
        raise UnreadablePdf(_TEXT_MODE)
    # Offsets in a PDF count from its header, but those of a signature from the start of the file.
    # So as much is kept of what comes before as the libraries can pass over.
    offset = _header_offset(chunk)
    kept = min(offset, MAX_BYTES_BEFORE_HEADER)
    chunk = chunk[offset - kept :]
    while chunk:
        copy.write(chunk)
        digest.update(chunk)
        _check_size(copy.tell())
        chunk = file.read(CHUNK_BYTES)
    copy.flush()
    return digest.hexdigest(), kept


def _header_offset(start: bytes) -> int:
    if not start:
        raise UnreadablePdf("is empty (0 bytes); it may not have been saved yet")
    if (offset := start.find(b"%PDF-")) >= 0:
        return offset
    if start.startswith(b"version https://git-lfs"):
        raise UnreadablePdf("is a Git LFS pointer, not the file itself; run `git lfs pull`")
    if re.search(rb"<(?:!doctype html|html|head|body|h1)\b", start[:1024], re.IGNORECASE):
        title = re.search(rb"<(?:title|h1)>([^<]{1,100})", start, re.IGNORECASE)
        titled = f' titled "{printable(title[1].decode(errors="replace").strip())}"' if title else ""
        raise UnreadablePdf(f"is an HTML page{titled}, not a PDF")
    raise UnreadablePdf(f"has no PDF header: it starts with {start[:24]!r}")


def _check_is_whole(file: IO[bytes]) -> None:
    # PDFium would repair a truncated file and quietly show only what is left of it.
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        end = max(data.rfind(b"%%EOF"), data.rfind(b"startxref"))
        if end < 0 or re.search(rb"\d \d+ obj\b", data[end : end + CHUNK_BYTES]):
            raise UnreadablePdf("is truncated: it stops before its end-of-file marker")
