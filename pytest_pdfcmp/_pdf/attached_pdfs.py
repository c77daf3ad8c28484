"""Describes a PDF that is attached to another by hashes of its objects, without its dates and IDs."""

import hashlib
import io
import re
from collections.abc import Callable
from typing import Any

import pikepdf

from pytest_pdfcmp._pdf.facts import encryption_facts
from pytest_pdfcmp._pdf.fingerprints import GraphHasher
from pytest_pdfcmp._pdf.signatures import signature_facts
from pytest_pdfcmp._pdf.structure import Structure, entries, entry, reachable, stream_bytes, text_of

_DATE_KEYS = ("/CreationDate", "/ModDate", "/LastModified", "/M")
_XMP_NAME = (
    rb"(?:\w+:(?:(?:Create|Modify|Metadata)Date|(?:OriginalDocument|Document|[Ii]nstance)ID)|stEvt:when)"
)
_XMP_VALUE = re.compile(rb"""(?<=[<\s])%s(?:=(?:"[^"]*"|'[^']*')|(?:\s[^<>]*)?>[^<]*)""" % _XMP_NAME)


def describe_pdf(content: bytes, file_text: Callable[[bytes], str]) -> str:
    """`file_text` reads the files that it holds in turn. Raises `ValueError` unless all can be read."""
    with pikepdf.open(io.BytesIO(content), inherit_page_attributes=False) as pdf:
        structure = Structure(pdf, [page.obj for page in pdf.pages], needs_password=False)
        facts = [*encryption_facts(structure), *signature_facts(pdf.Root, content)]
        files = []
        for owner in list(reachable(pdf.trailer)):
            _drop_dates(owner)
            files += _take_files(owner)
        hasher = GraphHasher(structure)
        for number in range(1, len(structure.pages) + 1):
            facts.append((f"page {number}", _short(hasher.page(number))))
        rest = hasher.of(pdf.Root) + hasher.of(pdf.trailer.get("/Info")) + hasher.shared()
        facts.append(("beside its pages", _short(rest)))
        if structure.needed_repair():
            raise ValueError("qpdf may have left something out")
    facts += [(name, file_text(inner)) for name, inner in files]
    return "\n".join(["PDF:", *(f"{name}: {value}" for name, value in facts if value)])


def _drop_dates(owner: Any) -> None:
    for key in _DATE_KEYS:
        if isinstance(owner.get(key), pikepdf.String):
            del owner[key]
    if isinstance(xmp := owner.get("/Metadata"), pikepdf.Stream):
        xmp.write(_XMP_VALUE.sub(b"", stream_bytes(xmp)))


def _take_files(specification: Any) -> list[tuple[str, bytes]]:
    """Empties an embedded file, whose bytes, size and checksum may all vary with its own dates."""
    files = []
    for _, stream in entries(entry(specification, "/EF")):
        if isinstance(stream, pikepdf.Stream) and (inner := stream_bytes(stream)):
            files.append((f"file {text_of(specification.get('/F'))}", inner))
            stream.write(b"")
            stream.Params, stream.DL = pikepdf.Dictionary(), 0
    return files


def _short(digest: bytes) -> str:
    return hashlib.sha256(digest).hexdigest()[:32]
