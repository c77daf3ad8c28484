"""Writes an attached file as text that can be compared: by its content, without the dates of its packing."""

import gzip
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable

import pikepdf

from pytest_pdfcmp._model.page_parts import describe_bytes
from pytest_pdfcmp._pdf.attached_pdfs import describe_pdf

# For an attachment and all that is nested in it. What unpacks to more goes by its checksums or its bytes.
MAX_UNPACKED_BYTES = 100_000_000
# A spreadsheet in a PDF in a tar.gz takes four. An archive can be made to hold itself.
MAX_NESTING = 8

# Latin-1 keeps every byte, so text in any other encoding is compared exactly too, and its ASCII is masked.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]
_BINARY = re.compile(r"[\x00-\x08]")
# Office files say in these members when they were saved.
_TIMESTAMPED = ("docProps/core.xml", "meta.xml")
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-][\d:]+)?")
# RuntimeError is for a zip with a password, and for a PDF whose objects nest too deeply.
UNREADABLE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    lzma.LZMAError,
    pikepdf.PdfError,
    pikepdf.PasswordError,
    OSError,
    EOFError,
    ValueError,
    RuntimeError,
)


def file_text(content: bytes) -> str:
    """Any attached file as text that can be compared."""
    return _Unpacker().text(content)


def format_1_text(content: bytes) -> str:
    """As snapshots of format 1 hold a file."""
    try:
        return content.decode()
    except UnicodeDecodeError:
        return describe_bytes(content)


def revision_1_text(content: bytes) -> str:
    """As snapshots of that revision hold a file: only a zip is opened, and none of its members."""
    try:
        members = _Unpacker().zip_text(content, format_1_text) if content.startswith(b"PK\x03\x04") else ""
    except UNREADABLE:
        members = ""
    return members or format_1_text(content)


class UnpackingBudget:
    """How much an attached file and all the files within it may still unpack to."""

    def __init__(self) -> None:
        self.bytes_left = MAX_UNPACKED_BYTES

    def read(self, read: Callable[[int], bytes]) -> bytes:
        content = read(self.bytes_left + 1)
        if len(content) > self.bytes_left:
            self.bytes_left = 0
            raise ValueError("it unpacks to too much")
        self.bytes_left -= len(content)
        return content


class _Unpacker:
    def __init__(self) -> None:
        self._budget = UnpackingBudget()

    def text(self, content: bytes, depth: int = 0) -> str:
        def inner_text(inner: bytes) -> str:
            return self.text(inner, depth + 1)

        if depth >= MAX_NESTING:
            return describe_bytes(content)
        try:
            if content.startswith(b"PK\x03\x04"):
                return self.zip_text(content, inner_text) or describe_bytes(content)
            if content.startswith(b"\x1f\x8b"):
                unpacked = self._budget.read(gzip.GzipFile(fileobj=io.BytesIO(content)).read)
                return f"gzip:\n{inner_text(unpacked)}"
            if content.startswith(b"ustar", 257):
                return self._tar_text(content, inner_text)
            if content.startswith(b"%PDF-"):
                return describe_pdf(
                    content, lambda inner: inner_text(self._budget.read(io.BytesIO(inner).read))
                )
        except UNREADABLE:
            return describe_bytes(content)
        return _plain_text(content)

    def zip_text(self, content: bytes, member_text: Callable[[bytes], str]) -> str:
        """A zip's members by name, without its dates, order and compression."""
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members = sorted((m for m in archive.infolist() if not m.is_dir()), key=lambda m: m.filename)
            size = sum(member.file_size for member in members)
            if size > self._budget.bytes_left:
                return "\n".join(f"{m.filename}: {m.file_size} bytes, CRC {m.CRC:08x}" for m in members)
            self._budget.bytes_left -= size
            return _listing((member.filename, member_text(archive.read(member))) for member in members)

    def _tar_text(self, content: bytes, member_text: Callable[[bytes], str]) -> str:
        texts = []
        with tarfile.open(fileobj=io.BytesIO(content), mode="r:", errors="backslashreplace") as archive:
            for member in sorted(archive, key=lambda member: member.name):
                if member.isfile() and (file := archive.extractfile(member)):
                    texts.append((member.name, member_text(self._budget.read(file.read))))
                elif member.linkname:
                    texts.append((member.name, f"link to {member.linkname}"))
        return f"tar:\n{_listing(texts)}"


def _listing(members: Iterable[tuple[str, str]]) -> str:
    return "\n".join(
        f"{name}:\n{_TIMESTAMP.sub('', text) if name in _TIMESTAMPED else text}" for name, text in members
    )


def _plain_text(content: bytes) -> str:
    from charset_normalizer import from_bytes  # Few PDFs have attachments.

    # However odd a text looks, it is to be read.
    match = from_bytes(content, cp_isolation=_ENCODINGS, threshold=float("inf")).best()
    if match is None or _BINARY.search(text := str(match)):
        return describe_bytes(content)
    # Whatever reads the file depends on its encoding, so another one is a change.
    if match.bom:
        return f"{match.encoding} with BOM:\n{text}"
    return text if match.encoding in ("ascii", "utf_8") else f"8-bit text:\n{text}"
