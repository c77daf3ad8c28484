"""Hashes each page's object graph, so that an unchanged page need not be read at all.

A fingerprint may only ever say "same". Whatever pdfminer and PDFium might read differently gives none.
"""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

from pdfminer.pdfdocument import PDFDocument
from pdfminer.pdfparser import PDFParser
from pdfminer.pdftypes import PDFObjRef, PDFStream, resolve1
from pdfminer.psparser import PSKeyword, PSLiteral

INHERITED = ("Resources", "MediaBox", "CropBox", "Rotate")
# Catalogue entries that bear on every page, and those that bear on its annotations.
DRAWING_ENTRIES = ("OCProperties", "OutputIntents", "ViewerPreferences")
ANNOTATION_ENTRIES = ("AcroForm", "Dests", "URI")

Dictionary = dict[str, Any]


class _Doubt(Exception):
    pass


def survey_pages(
    path: Path, password: str | None, page_count: int, wanted: Sequence[int]
) -> tuple[dict[int, float], dict[int, bytes]]:
    """Each page's UserUnit where it has one, and the fingerprints of the wanted pages."""
    units: dict[int, float] = {}
    # pdfminer raises errors of every type on files that PDFium reads well.
    with path.open("rb") as file, suppress(Exception):
        parser = _WaryParser(file)
        document = _open(parser, password)
        pages = list(_walk(document.catalog["Pages"], {}, set()))
        for number, (_, page) in enumerate(pages, 1):
            unit = resolve1(page.get("UserUnit"))
            if isinstance(unit, int | float) and unit > 0:
                units[number] = float(unit)
        if wanted and len(pages) == page_count and not parser.fallback and _is_plain(document, file):
            fingerprints = _Hasher(document, pages).fingerprints(wanted)
            return units, {} if parser.saw_bad_length else fingerprints
    return units, {}


def _open(parser: PDFParser, password: str | None) -> PDFDocument:
    with suppress(Exception):
        return PDFDocument(parser, password or "", caching=False)
    return PDFDocument(parser, caching=False)


def _is_plain(document: PDFDocument, file: BinaryIO) -> bool:
    # pdfminer brings back objects that an incremental update deleted.
    file.seek(0)
    sections = 2 if b"/Linearized" in file.read(1024) else 1
    return not document.encryption and len(document.xrefs) <= sections


class _WaryParser(PDFParser):
    """Notices a stream that runs on past its /Length: PDFium draws the rest, and pdfminer drops it."""

    saw_bad_length = False

    def do_keyword(self, pos: int, token: PSKeyword) -> None:
        super().do_keyword(pos, token)
        if token is self.KEYWORD_STREAM:
            stream = self.curstack[-1][1]
            length = len(stream.rawdata or b"") if isinstance(stream, PDFStream) else 0
            if self.bufpos + self.charpos - pos - length > len(b"stream\r\n\r\n"):
                self.saw_bad_length = True


def _walk(reference: PDFObjRef, inherited: Dictionary, seen: set[int]) -> Iterator[tuple[int, Dictionary]]:
    if reference.objid in seen:
        raise _Doubt
    seen.add(reference.objid)
    node = inherited | reference.resolve()
    if "Kids" not in node:
        yield reference.objid, node
        return
    # PDFium inherits along /Parent, which is the same thing unless the tree is broken.
    handed_down = {key: node[key] for key in INHERITED if key in node} | {"": reference.objid}
    for kid in resolve1(node["Kids"]):
        yield from _walk(kid, handed_down, seen)
    if "" in inherited and node["Parent"].objid != inherited[""]:
        raise _Doubt


class _Hasher:
    def __init__(self, document: PDFDocument, pages: list[tuple[int, Dictionary]]) -> None:
        self.catalog = document.catalog
        self.pages = [page for _, page in pages]
        # A link or widget names its page; that page's content is no part of it.
        self.digests = {objid: b"page %d;" % number for number, (objid, _) in enumerate(pages)}
        self.open: set[int] = set()
        self.in_cycles: set[int] = set()
        layers = resolve1(resolve1(self.catalog.get("OCProperties", {})).get("OCGs", []))
        self.layers = {layer.objid for layer in layers}

    def fingerprints(self, wanted: Sequence[int]) -> dict[int, bytes]:
        graphs = {number: self._page(self.pages[number - 1]) for number in wanted}
        shared = self._encode([self.catalog.get(key) for key in DRAWING_ENTRIES])
        annotated = {number for number in wanted if "Annots" in self.pages[number - 1]}
        for_annotations = b""
        if annotated:
            names = resolve1(self.catalog.get("Names", {})).get("Dests")
            for_annotations = _hash(self._encode([names, *map(self.catalog.get, ANNOTATION_ENTRIES)]))
        # An object's digest leaves out the ancestors it points back to, so every page answers for those.
        shared = _hash(shared + b"".join(self.digests[objid] for objid in sorted(self.in_cycles)))
        return {
            number: _hash(graph + shared + (for_annotations if number in annotated else b""))
            for number, graph in graphs.items()
        }

    def _page(self, page: Dictionary) -> bytes:
        if page["Parent"].objid != page[""]:
            raise _Doubt
        return _hash(self._encode({key: value for key, value in page.items() if key not in ("", "Parent")}))

    def _encode(self, value: object) -> bytes:
        if isinstance(value, PDFObjRef):
            return self._follow(value)
        if isinstance(value, dict):
            return b"<%s>" % b"".join(b"%a%s" % (key, self._encode(value[key])) for key in sorted(value))
        if isinstance(value, list):
            return b"[%s]" % b"".join(map(self._encode, value))
        if isinstance(value, PSLiteral):
            return b"/%a" % value.name
        if isinstance(value, PDFStream) and value.rawdata is not None:
            return b"s" + self._encode(value.attrs) + _hash(value.rawdata)
        if value is None or isinstance(value, int | float | bytes):
            return b"%a;" % (value,)
        if value is PDFParser.KEYWORD_NULL:  # As pdfminer leaves it inside an object stream.
            return self._encode(None)
        raise _Doubt

    def _follow(self, reference: PDFObjRef) -> bytes:
        objid = reference.objid
        if objid in self.open:
            self.in_cycles.add(objid)
            return b"back %d;" % objid
        if objid not in self.digests:
            self.open.add(objid)
            encoded = self._encode(reference.resolve())
            self.open.remove(objid)
            # Two layers can be alike in all but identity, with only one of them switched on.
            is_named = objid in self.layers or objid in self.in_cycles
            self.digests[objid] = b"#" + _hash(encoded + (b"%d" % objid if is_named else b""))
        return self.digests[objid]


def _hash(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()
