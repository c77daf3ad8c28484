"""Finds a document's attached files: those in its list, and those that are only associated with a part."""

import ctypes
from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple

import pikepdf
import pypdfium2.raw as c

from pytest_pdfcmp._model.page_parts import Item
from pytest_pdfcmp._pdf.calls import Handle, read_utf16
from pytest_pdfcmp._pdf.file_contents import file_text
from pytest_pdfcmp._pdf.structure import (
    Structure,
    entry,
    listed,
    reachable,
    stream_bytes,
    text_of,
    tree_entries,
)

__all__ = ["attachment_item", "file_bytes", "file_text", "read_associated_files", "read_attachments"]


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


def read_associated_files(structure: Structure, pages: Collection[int]) -> list[Attachment]:
    """What PDFium does not give: files that are neither listed nor pinned to a page, and second contents."""
    root = structure.pdf.Root
    known = [file for _, file in tree_entries(entry(root, "/Names", "/EmbeddedFiles"), "/Names")]
    associations = [(file, "of the document") for file in listed(root.get("/AF"))]
    if _has_associations_below_root(structure):
        left_out = {page.objgen for number, page in enumerate(structure.pages, 1) if number not in pages}
        for owner in reachable(root, left_out):
            if text_of(owner.get("/Subtype")) == "FileAttachment":
                known.append(owner.get("/FS"))
            place = "of a page" if text_of(owner.get("/Type")) == "Page" else "of a part"
            associations += [(file, place) for file in listed(owner.get("/AF")) + listed(owner.get("/MCAF"))]

    seen = {stream.objgen for stream in map(_embedded, known) if stream is not None}
    found = [second for file in known for second in _second_content(file)]
    for file, place in associations:
        stream = _embedded(file)
        if stream is not None and stream.objgen not in seen:
            seen.add(stream.objgen)
            relationship = f"{text_of(entry(file, '/AFRelationship')) or 'Unspecified'}, {place}"
            mime_type = text_of(stream.get("/Subtype"))
            found.append(Attachment(_name(file), stream_bytes(stream), mime_type, relationship))
            found += _second_content(file)
    return sorted(found, key=lambda attachment: attachment.name)


def _second_content(file: Any) -> Iterator[Attachment]:
    """A file may have one content under /UF and another under /F, and readers differ in which they take."""
    first, second = _embedded(file), entry(file, "/EF", "/F")
    if isinstance(second, pikepdf.Stream) and second.objgen != first.objgen:
        content = stream_bytes(second)
        if content != stream_bytes(first):
            yield Attachment(f"{_name(file)} (second content)", content, "", "")


def _has_associations_below_root(structure: Structure) -> bool:
    """Far quicker than a walk through the document, which it spares nearly every file."""
    root = structure.pdf.Root.objgen
    for found in structure.pdf.objects:
        if isinstance(found, pikepdf.Object):
            written = (found.stream_dict if isinstance(found, pikepdf.Stream) else found).unparse(
                resolved=True
            )
            count = written.count(b"/AF ") + written.count(b"/MCAF ")
            if count > (found.objgen == root and "/AF" in found):
                return True
    return False


def _embedded(file: Any) -> Any:
    streams = (entry(file, "/EF", key) for key in ("/UF", "/F"))
    return next((stream for stream in streams if isinstance(stream, pikepdf.Stream)), None)


def _name(file: Any) -> str:
    return text_of(entry(file, "/UF")) or text_of(entry(file, "/F"))


def file_bytes(file: Handle) -> bytes:
    size = ctypes.c_ulong()
    c.FPDFAttachment_GetFile(file, None, 0, size)
    buffer = ctypes.create_string_buffer(size.value)
    c.FPDFAttachment_GetFile(file, buffer, size.value, size)
    return buffer.raw


def attachment_item(attachment: Attachment, as_text: Callable[[bytes], str]) -> Item:
    details = (("MIME type", attachment.mime_type), ("relationship", attachment.relationship))
    value = as_text(attachment.content)
    return Item("attachments", attachment.name, value, details=tuple(pair for pair in details if pair[1]))
