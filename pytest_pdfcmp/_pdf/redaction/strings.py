"""Masks the strings and text streams of a PDF. All are taken for text but those known to be structure."""

import re
from collections.abc import Iterator
from functools import cache, partial
from typing import Any

import pikepdf

from pytest_pdfcmp._pdf.redaction.encoded_text import PDF_ENCODINGS, edited_text, is_text
from pytest_pdfcmp._pdf.redaction.graph import (
    Container,
    Edit,
    ObjectId,
    containers,
    decoded_bytes,
    object_id,
)
from pytest_pdfcmp._pdf.redaction.identifiers import REFERRING_KEYS, identifier_edits
from pytest_pdfcmp._pdf.redaction.markup import masked_xml
from pytest_pdfcmp._pdf.redaction.matches import Mask, masked_text
from pytest_pdfcmp._pdf.structure import entries, text_of

__all__ = ["Mask", "redact_strings"]

_STRUCTURAL_KEYS = frozenset(
    {
        *("/IDTree", "/Headers", "/NM", "/NS"),  # IDs, and references to them
        *("/Registry", "/Ordering", "/CharSet", "/FontFamily", "/FontName", "/Panose"),  # fonts
        *("/DA", "/DS", "/Lang"),
        *("/Cert", "/CheckSum", "/DigestValue"),
    }
)
_STRUCTURAL_DICTIONARIES = frozenset({"/Encrypt", "/CF", "/OutputIntents"})
_DATE_KEYS = {"/CreationDate", "/ModDate", "/M", "/LastModified", "/SourceModified"}
_DATE = re.compile(r"D:\d{4}(\d\d){0,5}([-+Z](\d\d)?'?(\d\d)?'?)?")
_RICH_TEXT_KEYS = ("/RC", "/RV")
_XML_KEYS = ("/Metadata", "/XFA")
# Streams that are text even where they hold control characters.
_TEXT_KEYS = ("/JS", "/V", "/DV", *_RICH_TEXT_KEYS, *_XML_KEYS)
# A stream is drawn, or serves drawing, if one of these keys leads to it...
_DRAWING_KEYS = frozenset(
    {
        *("/Contents", "/ToUnicode", "/Encoding", "/UseCMap", "/CIDToGIDMap", "/CIDSet"),
        *("/FontFile", "/FontFile2", "/FontFile3", "/JBIG2Globals"),
    }
)
# ...or if it has one of these.
_DRAWING_ENTRIES = frozenset({"/BBox", "/Width", "/FunctionType", "/ShadingType", "/HalftoneType", "/N"})
# The streams in these are glyphs, appearances, and files, which are redacted as such.
_STREAM_DICTIONARIES = frozenset({"/CharProcs", "/XObject", "/AP", "/N", "/D", "/R", "/EF", "/RF"})
_OTHER_STREAM_TYPES = ("XRef", "ObjStm", "EmbeddedFile", "XObject")


def redact_strings(pdf: pikepdf.Pdf, mask: Mask) -> bool:
    """Whether anything matched, be it in an object that nothing refers to."""
    masker = _Masker(mask)
    edits: list[Edit] = []
    referrers, streams = [], []
    not_text: set[ObjectId | None] = set()
    for container in containers(pdf):
        edits += masker.string_edits(container)
        not_text.update(map(object_id, _streams_that_are_not_text(container)))
        if isinstance(container.node, pikepdf.Stream):
            streams.append(container)
        elif not REFERRING_KEYS.isdisjoint(container.members):
            referrers.append(container)
    # These are worked out from the same unmasked strings, and overrule the edits before them.
    edits += identifier_edits(pdf, referrers, mask)
    has_matched = bool(edits) or masker.matches_loose_string(pdf)
    for edit in edits:
        edit.apply()
    for stream in streams:
        if stream.node.objgen not in not_text:
            has_matched |= masker.redact_stream(stream)
    return has_matched


def _is_palette(container: Container) -> bool:
    first = container.members.get(0)
    return isinstance(first, pikepdf.Name) and text_of(first) in ("Indexed", "I")


def _streams_that_are_not_text(container: Container) -> Iterator[Any]:
    """These streams are never taken for text, whatever else refers to them."""
    members = container.members
    if _is_palette(container) or (container.key in _DRAWING_KEYS and 0 in members):
        yield from members.values()
    for key in _DRAWING_KEYS.intersection(members):
        if key != "/Contents" or "/Rect" not in members:  # That of an annotation is its text.
            yield members[key]
    for key in _STREAM_DICTIONARIES.intersection(members):
        yield from (value for _, value in entries(members[key]))


def _is_structural(container: Container, slot: str | int, content: bytes) -> bool:
    key = container.key_of(slot)
    if container.key == "/Info":  # Its other keys mean whatever the author likes.
        return key.startswith("/GTS_")
    if key == "/ID":
        return isinstance(slot, int) or "/S" in container.members  # Of the file, or of a tag.
    if key in _STRUCTURAL_KEYS or container.key in _STRUCTURAL_DICTIONARIES or _is_palette(container):
        return True
    if key == "/Contents":
        return "/ByteRange" in container.members
    if key == "/CA":
        return len(content) == 1  # The dingbat of a checkbox.
    return key == "/XFA"  # The names of its packets.


class _Masker:
    def __init__(self, mask: Mask) -> None:
        self._mask = mask
        self._masked_string = cache(self._masked)
        self._referred_to: set[ObjectId | None] = set()

    def string_edits(self, container: Container) -> Iterator[Edit]:
        for slot, value in container.members.items():
            if not isinstance(value, pikepdf.String):
                continue
            self._referred_to.add(object_id(value))
            content = bytes(value)
            if not _is_structural(container, slot, content):
                masked = self._masked_string(content, container.key_of(slot))
                if masked != content:
                    yield Edit(container.node, slot, pikepdf.String(masked))

    def matches_loose_string(self, pdf: pikepdf.Pdf) -> bool:
        for found in pdf.objects:
            is_loose = isinstance(found, pikepdf.String) and found.objgen not in self._referred_to
            if is_loose and self._masked(bytes(found), "") != bytes(found):
                return True
        return False

    def redact_stream(self, stream: Container) -> bool:
        kind = text_of(stream.members.get("/Type"))
        if kind in _OTHER_STREAM_TYPES or not _DRAWING_ENTRIES.isdisjoint(stream.members):
            return False
        key = "/Metadata" if kind == "Metadata" else stream.key
        content = decoded_bytes(stream.node)
        if content is None or not (key in _TEXT_KEYS or is_text(content)):
            return False
        masked = self._masked(content, key)
        if masked != content:
            stream.node.write(masked)
        return masked != content

    def _masked(self, content: bytes, key: str) -> bytes:
        return edited_text(content, partial(self._masked_text, key), PDF_ENCODINGS)

    def _masked_text(self, key: str, text: str) -> str:
        if key in _XML_KEYS or (key in _RICH_TEXT_KEYS and text.lstrip().startswith("<")):
            return masked_xml(text, self._mask, is_rich_text=key in _RICH_TEXT_KEYS)
        return text if key in _DATE_KEYS and _DATE.fullmatch(text) else masked_text(text, self._mask)
