"""The last check of a redacted PDF: whether a value is still anywhere in it."""

import io
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

import pikepdf

from pytest_pdfcmp._pdf.file_contents import MAX_NESTING, file_text
from pytest_pdfcmp._pdf.redaction.embedded_files import embedded_streams
from pytest_pdfcmp._pdf.redaction.graph import (
    Container,
    ObjectId,
    containers,
    decoded_bytes,
    name_bytes,
    object_id,
)
from pytest_pdfcmp._pdf.redaction.literals import PREFIX_BYTES, SEPARATOR, Literals
from pytest_pdfcmp._pdf.structure import entries, listed, text_of

_KEYS_OF_PLACES = {
    "a link": ("/URI",),
    "a script": ("/JS",),
    "a form field": ("/V", "/DV", "/RV", "/TU", "/TM", "/Opt", "/XFA", "/AS", "/Fields", "/MK"),
    "an annotation": ("/Contents", "/RC", "/Subj", "/NM", "/Annots"),
    "a bookmark": ("/First", "/Last", "/Prev", "/Next"),
    "a destination": ("/Dest", "/Dests"),
    "a tag": ("/Alt", "/ActualText", "/E", "/K", "/IDTree", "/RoleMap"),
    "the metadata": ("/Info", "/Metadata"),
    "a file's name": ("/UF", "/F", "/Desc", "/EmbeddedFiles"),
    "a font": ("/ToUnicode", "/BaseFont", "/FontDescriptor"),
}
_PLACES: dict[str, str] = {}
for _place, _keys in _KEYS_OF_PLACES.items():
    _PLACES.update(dict.fromkeys(_keys, _place))
_OTHER_PLACE = "one of the file's objects"
_FONT_PROGRAMS = ("/FontFile", "/FontFile2", "/FontFile3")
# Chromium numbers its tags so, and a document's own number may well be one of them.
_TAG_ID = re.compile(rb"node\d{8}")
_NUMBERS = re.compile(r"[-+.\d\s]+")

# With up to two levels of parentheses inside. Nothing needs its end, so damage causes no backtracking.
_STRING = rb"\((?:[^\\()]++|\\.|\((?:[^\\()]++|\\.|\((?:[^\\()]++|\\.)*+\)?)*+\)?)*+\)?"
_OPERAND = re.compile(rb"%s|<[0-9a-fA-F\s]*+>|/[^\s/\[\]()<>%%]++" % _STRING, re.DOTALL)
# What in a content stream can hold a value. An inline picture is matched only to be passed over.
_WORDED = re.compile(
    rb"\[(?:%s|[^\[\](]++)*+|%s|<[0-9a-fA-F\s]{%d,}+>|/[^\s/\[\]()<>%%]{%d,}+|%%[^\r\n]*+|ID(?<=\sID)\s.*?(?:\sEI\b|\Z)"
    % (_STRING, _STRING, 2 * PREFIX_BYTES - 1, PREFIX_BYTES),
    re.DOTALL,
)


def find_value(pdf: pikepdf.Pdf, values: Collection[str]) -> str | None:
    """The kind of place where one of the values still stands. Each has at least 8 characters."""
    return _Search(values).place_in(pdf, 0) if values else None


class _Search:
    def __init__(self, values: Collection[str]) -> None:
        self._all = Literals(values)
        # Among coordinates and offsets, any number may stand by chance.
        self._worded = Literals(value for value in values if not _NUMBERS.fullmatch(value))

    def place_in(self, pdf: pikepdf.Pdf, depth: int) -> str | None:
        texts: dict[str, set[bytes]] = defaultdict(set)
        keys: dict[str, set[Any]] = defaultdict(set)
        streams = []
        drawings: set[ObjectId | None] = set()
        for container in containers(pdf):
            place = _PLACES.get(container.key, _OTHER_PLACE)
            if not isinstance(container.node, pikepdf.Array):
                keys[place].update(container.members)
            for slot, value in container.members.items():
                if text := _bytes_of(value):
                    texts[_PLACES.get(slot, place)].add(text)
            drawings.update(_content_streams(container))
            if isinstance(container.node, pikepdf.Stream):
                streams.append(container)
        texts[_OTHER_PLACE].update(_bytes_of(found) for found in pdf.objects)
        for place, found in keys.items():
            texts[place].update(map(name_bytes, found))
        for place in sorted(texts, key=lambda place: (place == _OTHER_PLACE, place)):
            if self._all.occur_in(SEPARATOR.join(t for t in texts[place] if not _TAG_ID.fullmatch(t))):
                return place
        return self._place_in_streams(pdf, streams, drawings, depth)

    def _place_in_streams(
        self, pdf: pikepdf.Pdf, streams: list[Container], drawings: set[ObjectId | None], depth: int
    ) -> str | None:
        files = {stream.objgen for stream in embedded_streams(pdf)}
        for stream in filter(_is_searched, streams):
            content = decoded_bytes(stream.node) or b""
            if stream.node.objgen in files:
                if self._is_in_file(content, depth):
                    return "an attached file"
            elif stream.node.objgen in drawings or "/BBox" in stream.members:
                if self._worded.occur_in(content) or self._all.occur_in(SEPARATOR.join(_operands(content))):
                    return "a content stream"
            elif self._all.occur_in(content):
                return _PLACES.get(stream.key, "a stream")
        return None

    def _is_in_file(self, content: bytes, depth: int) -> bool:
        if content.startswith(b"%PDF-") and depth < MAX_NESTING:
            with (
                suppress(pikepdf.PdfError, pikepdf.PasswordError, RuntimeError),
                pikepdf.open(io.BytesIO(content), inherit_page_attributes=False) as pdf,
            ):
                return self._worded.occur_in(content) or self.place_in(pdf, depth + 1) is not None
        return self._all.occur_in(content) or self._all.occur_in(file_text(content).encode(errors="replace"))


def _bytes_of(value: Any) -> bytes:
    if isinstance(value, pikepdf.String):
        return bytes(value)
    return name_bytes(value) if isinstance(value, pikepdf.Name) else b""


def _content_streams(container: Container) -> Iterator[ObjectId | None]:
    members = container.members
    if "/Contents" in members and "/Rect" not in members:
        yield from map(object_id, listed(members["/Contents"]))
    if "/CharProcs" in members:
        yield from (object_id(glyph) for _, glyph in entries(members["/CharProcs"]))


def _is_searched(stream: Container) -> bool:
    """The objects in an object stream are searched one by one."""
    if stream.key in _FONT_PROGRAMS or text_of(stream.members.get("/Subtype")) == "Image":
        return False
    return stream.key != "/Thumb" and text_of(stream.members.get("/Type")) not in ("ObjStm", "XRef")


def _operands(content: bytes) -> Iterator[bytes]:
    """The strings, names and comments of a content stream. An array's strings are also given joined."""
    for token in set(_WORDED.findall(content)):
        if token.startswith(b"["):
            parts = [_operand_bytes(part) for part in _OPERAND.findall(token)]
            yield from parts
            yield b"".join(parts)
        elif not token.startswith(b"ID"):
            yield token if token.startswith(b"%") else _operand_bytes(token)


def _operand_bytes(token: bytes) -> bytes:
    if token.startswith(b"<"):
        digits = b"".join(token[1:-1].split())
        return bytes.fromhex((digits + b"0" * (len(digits) % 2)).decode())
    if b"\\" in token or b"#" in token:
        with suppress(pikepdf.PdfError, RuntimeError):
            return _bytes_of(pikepdf.Object.parse(token))
    return token[1:].removesuffix(b")")
