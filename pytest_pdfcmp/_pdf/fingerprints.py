"""Hashes each page's object graph, so that an unchanged page need not be read at all.

A fingerprint may only ever say "same". A file that qpdf and PDFium might read differently gives none.
"""

import hashlib
import re
from collections.abc import Sequence
from typing import Any

import pikepdf

from pytest_pdfcmp._pdf.structure import Structure, entry, inherited, listed

INHERITED = ("/Resources", "/MediaBox", "/CropBox", "/Rotate")
# Catalogue entries that bear on every page, and those that bear on its annotations.
DRAWING_ENTRIES = ("/OCProperties", "/OutputIntents", "/ViewerPreferences")
ANNOTATION_ENTRIES = ("/AcroForm", "/Dests", "/URI")

# qpdf writes keys in order and escapes each bracket in a string, so a string cannot pass for a reference.
_STRING_OR_REFERENCE = re.compile(rb"\((?:\\.|[^\\)])*\)| (\d+) (\d+) R\b", re.DOTALL)
# pikepdf gives such bytes of a key as lone surrogates.
_NOT_UTF_8 = re.compile("[\udc80-\udcff]")

Key = tuple[int, int]


def page_fingerprints(structure: Structure, wanted: Sequence[int]) -> dict[int, str]:
    """By page number. Empty when anything in the file needed repair."""
    try:
        hasher = GraphHasher(structure)
        graphs = {number: hasher.page(number) for number in wanted}
        shared = hasher.shared()
    except (pikepdf.PdfError, RecursionError):
        return {}
    if structure.needed_repair():
        return {}
    return {number: hashlib.sha256(graph + shared).hexdigest()[:32] for number, graph in graphs.items()}


class GraphHasher:
    """Hashes objects with all that they refer to, whatever their numbers and encryption."""

    def __init__(self, structure: Structure) -> None:
        self._pdf, self._pages = structure.pdf, structure.pages
        self._root = structure.pdf.Root
        # A link or widget names its page; that page's content is no part of it.
        self._digests = {page.objgen: b"page %d;" % index for index, page in enumerate(self._pages)}
        self._open: set[Key] = set()
        self._in_cycles: set[Key] = set()
        layers = listed(entry(self._root, "/OCProperties", "/OCGs"))
        self._layers = {layer.objgen for layer in layers if isinstance(layer, pikepdf.Dictionary)}
        self._for_annotations: bytes | None = None

    def page(self, number: int, without: Sequence[str] = ()) -> bytes:
        """A page's own part of its fingerprint."""
        page = self._pages[number - 1]
        # No viewer knows a key that is not UTF-8, and pikepdf cannot put one in a new dictionary.
        own = {key: value for key, value in page.items() if key != "/Parent" and not _NOT_UTF_8.search(key)}
        own |= {key: inherited(page, key) for key in INHERITED if key not in own}
        kept = pikepdf.Dictionary(
            {key: value for key, value in own.items() if key not in without and value is not None}
        )
        return self.of(kept) + (self._annotation_context() if listed(own.get("/Annots")) else b"")

    def shared(self) -> bytes:
        """What bears on every page. Ask for it after the pages."""
        drawing = b"".join(self.of(self._root.get(key)) for key in DRAWING_ENTRIES)
        # An object's digest leaves out the ancestors it points back to, so every page answers for those.
        return _hash(drawing + b"".join(self._digests[key] for key in sorted(self._in_cycles)))

    def of(self, value: Any) -> bytes:
        """The digest of any object."""
        if not isinstance(value, pikepdf.Object):
            return b"%a;" % (value,)
        return self._follow(value.objgen) if value.is_indirect else _hash(self._encode(value))

    def _annotation_context(self) -> bytes:
        if self._for_annotations is None:
            parts = [entry(self._root, "/Names", "/Dests"), *map(self._root.get, ANNOTATION_ENTRIES)]
            self._for_annotations = _hash(b"".join(map(self.of, parts)))
        return self._for_annotations

    def _encode(self, value: Any) -> bytes:
        if isinstance(value, pikepdf.Stream):
            return b"s" + self._encode(value.stream_dict) + _hash(value.read_raw_bytes())
        if not isinstance(value, pikepdf.Object):
            return b"%a;" % (value,)
        written = value.unparse(resolved=True)
        if b"/ByteRange" in written and entry(value, "/ByteRange") is not None:
            return b"signature"  # It draws nothing, and is read among the document's facts on every run.
        return _STRING_OR_REFERENCE.sub(self._replace, written)

    def _replace(self, match: re.Match[bytes]) -> bytes:
        return self._follow((int(match[1]), int(match[2]))) if match[1] else match[0]

    def _follow(self, key: Key) -> bytes:
        if key in self._open:
            self._in_cycles.add(key)
            return b" back %d;" % key[0]
        if key not in self._digests:
            self._open.add(key)
            encoded = self._encode(self._pdf.get_object(key))
            self._open.remove(key)
            # Two layers can be alike in all but identity, with only one of them switched on.
            is_named = key in self._layers or key in self._in_cycles
            self._digests[key] = b" #" + _hash(encoded + (b"%d" % key[0] if is_named else b""))
        return self._digests[key]


def _hash(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()
