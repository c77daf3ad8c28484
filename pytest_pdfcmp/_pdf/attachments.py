"""Reads attached files, and writes their contents as text that can be compared."""

import ctypes
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import pypdfium2.raw as c

from pytest_pdfcmp._model.content import Item, describe_bytes
from pytest_pdfcmp._pdf.calls import Handle, read_utf16
from pytest_pdfcmp._pdf.structure import entry, listed, text_of, tree_entries

# A zip that unpacks to more is compared by its members' checksums.
MAX_UNPACKED_BYTES = 100_000_000
# Office files say in these members when they were saved.
_TIMESTAMPED = ("docProps/core.xml", "meta.xml")
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-][\d:]+)?")


class Attachment(NamedTuple):
    name: str
    content: bytes
    mime_type: str
    relationship: str


def read_attachments(document: Handle, root: Any) -> Iterator[Attachment]:
    """`root` is the catalogue as qpdf has it, or None."""
    parsed = [file for _, file in tree_entries(entry(root, "/Names", "/EmbeddedFiles"), "/Names")]
    associated = {_name(file) for file in listed(entry(root, "/AF"))}
    for index in range(c.FPDFDoc_GetAttachmentCount(document.raw)):
        if file := c.FPDFDoc_GetAttachment(document.raw, index):
            found = parsed[index] if index < len(parsed) else None
            relationship = text_of(entry(found, "/AFRelationship"))
            if _name(found) in associated:
                relationship = f"{relationship or 'Unspecified'}, of the document"
            yield Attachment(
                name=read_utf16(c.FPDFAttachment_GetName, file),
                content=file_bytes(file),
                mime_type=text_of(entry(found, "/EF", "/F", "/Subtype")),
                relationship="" if relationship == "Unspecified" else relationship,
            )


def _name(file: Any) -> str:
    return text_of(entry(file, "/UF")) or text_of(entry(file, "/F"))


def file_bytes(file: Handle) -> bytes:
    size = ctypes.c_ulong()
    c.FPDFAttachment_GetFile(file, None, 0, size)
    buffer = ctypes.create_string_buffer(size.value)
    c.FPDFAttachment_GetFile(file, buffer, size.value, size)
    return buffer.raw


def attachment_item(attachment: Attachment, as_format_1: bool) -> Item:
    if as_format_1:
        return Item("attachments", attachment.name, _as_text(attachment.content))
    details = (("MIME type", attachment.mime_type), ("relationship", attachment.relationship))
    value = file_text(attachment.content)
    return Item("attachments", attachment.name, value, details=tuple(pair for pair in details if pair[1]))


def file_text(content: bytes) -> str:
    """Any attached file as text that can be compared."""
    return _members(content) or _as_text(content)


def _as_text(content: bytes) -> str:
    try:
        return content.decode()
    except UnicodeDecodeError:
        return describe_bytes(content)


def _members(content: bytes) -> str:
    """A zip's members by name, without its dates, order and compression. Empty for any other file."""
    if not content.startswith(b"PK\x03\x04"):
        return ""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members = sorted((m for m in archive.infolist() if not m.is_dir()), key=lambda m: m.filename)
            if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
                return "\n".join(f"{m.filename}: {m.file_size} bytes, CRC {m.CRC:08x}" for m in members)
            texts = [(member.filename, _as_text(archive.read(member))) for member in members]
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError):  # RuntimeError: it has a password.
        return ""
    return "\n".join(
        f"{name}:\n{_TIMESTAMP.sub('', text) if name in _TIMESTAMPED else text}" for name, text in texts
    )
