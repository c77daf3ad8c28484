"""Takes the traces of cut text out of the fonts that showed it.

A subset lists the characters of its text, often in order of first use. It is cut down to the codes that are
still shown. Taking out only the cut ones would not do: where a subset holds more than its text, as
ReportLab's holds all of ASCII, the holes would name them.
"""

import copy
import re
import zlib
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property
from string import ascii_uppercase
from typing import Any, NamedTuple

import pikepdf

from pytest_pdfcmp._pdf.redaction.cmaps import read_cmap
from pytest_pdfcmp._pdf.redaction.encodings import differences, glyph_names
from pytest_pdfcmp._pdf.redaction.font_metrics import cid_runs, whole
from pytest_pdfcmp._pdf.redaction.font_programs import pruned_program
from pytest_pdfcmp._pdf.redaction.font_programs.shown import Program, Shown, SimpleCode
from pytest_pdfcmp._pdf.redaction.to_unicode import ToUnicode, blocks, with_entries
from pytest_pdfcmp._pdf.redaction.type3 import prune_procedures
from pytest_pdfcmp._pdf.structure import entry, listed, stream_bytes, text_of

# Some producers do not tag their subsets. A whole font lists far more codes than a text shows.
MIN_SHOWN_SHARE_OF_SUBSET = 0.5
# A font descriptor's flag.
SYMBOLIC = 1 << 2
SPACE = ord(" ")

_PROGRAM_KEYS = ("/FontFile", "/FontFile2", "/FontFile3")
_TAG = re.compile(rb"/([A-Z]{6}\+)")


class FontUsage(NamedTuple):
    font: Any
    unused: Collection[bytes]
    """The codes that only cut text showed."""
    used: Collection[bytes]
    """The codes that are still shown, anywhere in the file."""


def prune_fonts(pdf: pikepdf.Pdf, usages: Iterable[FontUsage]) -> list[str]:
    """Prunes each subset that has unused codes, and each that shares a part with one.

    Give every font of the file once: one that is left out keeps the original of any part that it shares.
    Returns the names of the fonts whose programs could not be parsed, and so still hold the cut glyphs.
    """
    fonts = [_font_for(usage) for usage in usages if isinstance(usage.font, pikepdf.Dictionary)]
    cut = [font for font in fonts if font.usage.unused and font.is_subset]
    tainted = set().union(*(font.parts for font in cut))
    by_program = defaultdict(list)
    for index, font in enumerate(fonts):
        if font in cut or (font.parts & tainted and font.is_embedded):
            by_program[index if font.program is None else font.program.objgen].append(font)
    unpruned = []
    for number, sharers in enumerate(by_program.values()):
        tag = _new_tag(number, sharers[0].usage.used)
        program = _new_program(pdf, sharers, tag)
        for font in sharers:
            if program is None and font.program is not None:
                unpruned.append(text_of(entry(font.owner, "/BaseFont")).split("+")[-1])
            font.prune(pdf, program, tag)
    return unpruned


def _new_tag(number: int, used: Collection[bytes]) -> bytes:
    """Many producers make a subset's tag from a hash of its glyphs, against which a guess could be tried."""
    digest = zlib.crc32(b"".join(sorted(used)), number)
    return "".join(ascii_uppercase[digest // 26**place % 26] for place in range(6)).encode() + b"+"


def _new_program(pdf: pikepdf.Pdf, sharers: list["_Font"], tag: bytes) -> Any:
    original = sharers[0].program
    if original is None:
        return None
    shown = Shown()
    for font in sharers:
        font.add_shown(shown)
    program: Program | None = pruned_program(sharers[0].retagged(stream_bytes(original), tag), shown)
    if program is None:
        return None
    stream = _new_stream(pdf, program.data)
    for key, value in {**program.lengths, "/Subtype": entry(original, "/Subtype")}.items():
        if value is not None:
            stream[key] = value
    return stream


def _new_stream(pdf: pikepdf.Pdf, data: bytes) -> Any:
    return pdf.make_stream(zlib.compress(data), Filter=pikepdf.Name.FlateDecode)


def _font_for(usage: FontUsage) -> "_Font":
    descendant = (listed(entry(usage.font, "/DescendantFonts")) or [None])[0]
    if text_of(entry(usage.font, "/Subtype")) == "Type0" and isinstance(descendant, pikepdf.Dictionary):
        return _CompositeFont(usage, descendant)
    return _SimpleFont(usage, usage.font)


class _Font:
    """The font dictionary is edited in place. Its parts are replaced, since other fonts may share them."""

    def __init__(self, usage: FontUsage, owner: Any) -> None:
        self.usage = usage
        self.font = usage.font
        self.owner = owner
        """The dictionary that has the widths and the descriptor."""
        descriptor = entry(owner, "/FontDescriptor")
        keys = [key for key in _PROGRAM_KEYS if isinstance(entry(descriptor, key), pikepdf.Stream)]
        self._program_key = keys[0] if keys else None
        self.program = descriptor[keys[0]] if keys else None
        self.is_type3 = text_of(entry(self.font, "/Subtype")) == "Type3"
        self.is_embedded = self.is_type3 or self.program is not None
        names = [entry(owner, "/BaseFont"), entry(descriptor, "/FontName")]
        tags = [_TAG.match(name.unparse()) for name in names if isinstance(name, pikepdf.Name)]
        self._tag = next((tag[1] for tag in tags if tag), None)

    @cached_property
    def parts(self) -> set[tuple[int, int]]:
        """The objects that tell of its codes, and that another font could refer to."""
        parts = [self.program, self.owner]
        parts += [entry(self.font, key) for key in ("/ToUnicode", "/Encoding", "/CharProcs")]
        parts += [entry(self.owner, key) for key in ("/Widths", "/W", "/CIDToGIDMap")]
        return {part.objgen for part in parts if isinstance(part, pikepdf.Object) and part.is_indirect}

    @cached_property
    def to_unicode(self) -> ToUnicode:
        return ToUnicode(stream_bytes(entry(self.font, "/ToUnicode")))

    @property
    def is_subset(self) -> bool:
        if not self.is_embedded:
            return False
        if self.is_type3 or self._tag:
            return True
        listed_count = len(self.to_unicode.texts) or self._width_count()
        return 0 < MIN_SHOWN_SHARE_OF_SUBSET * listed_count <= len(self.usage.used) + len(self.usage.unused)

    @cached_property
    def kept(self) -> set[int]:
        """Spaces stay too: PDFium judges the gaps between words by their width."""
        spaces = {code for code, text in self.to_unicode.texts.items() if text == " "}
        return {*map(int.from_bytes, self.usage.used), *spaces, *self._other_spaces()}

    def retagged(self, data: bytes, tag: bytes) -> bytes:
        return data.replace(self._tag, tag) if self._tag else data

    def prune(self, pdf: pikepdf.Pdf, program: Any, tag: bytes) -> None:
        self._prune_codes(pdf, has_new_program=program is not None)
        if isinstance(entry(self.font, "/ToUnicode"), pikepdf.Stream):
            self.font.ToUnicode = _new_stream(pdf, self.retagged(self.to_unicode.only(self.kept), tag))
        named = [self.font, self.owner]
        if isinstance(entry(self.owner, "/FontDescriptor"), pikepdf.Dictionary):
            descriptor = self.owner.FontDescriptor = pdf.make_indirect(copy.copy(self.owner.FontDescriptor))
            named.append(descriptor)
            # These only list the glyphs, and no viewer needs them.
            for key in {"/CharSet", "/CIDSet"} & descriptor.keys():
                del descriptor[key]
            if program is not None:
                descriptor[self._program_key] = program
        for dictionary in named:
            for key in ("/BaseFont", "/FontName", "/Name"):
                if isinstance(name := dictionary.get(key), pikepdf.Name):
                    dictionary[key] = pikepdf.Object.parse(self.retagged(name.unparse(), tag))

    def add_shown(self, shown: Shown) -> None:
        raise NotImplementedError

    def _width_count(self) -> int:
        raise NotImplementedError

    def _other_spaces(self) -> set[int]:
        raise NotImplementedError

    def _prune_codes(self, pdf: pikepdf.Pdf, *, has_new_program: bool) -> None:
        raise NotImplementedError


class _SimpleFont(_Font):
    def add_shown(self, shown: Shown) -> None:
        is_symbolic = bool(whole(entry(self.font, "/FontDescriptor", "/Flags")) & SYMBOLIC)
        for code, name in glyph_names(self.font, self.kept & set(range(256))).items():
            shown.codes.append(SimpleCode(code, name, self.to_unicode.texts.get(code, ""), is_symbolic))

    def _width_count(self) -> int:
        return sum(width != 0 for width in listed(entry(self.font, "/Widths")))

    def _other_spaces(self) -> set[int]:
        names = differences(self.font)
        spaces = {code for code, name in names.items() if name == "/space"}
        is_other = SPACE in names or SPACE in self.to_unicode.texts
        may_be_cut_glyph = b" " in self.usage.unused and entry(self.font, "/Encoding") is None
        return spaces if is_other or may_be_cut_glyph else spaces | {SPACE}

    def _prune_codes(self, pdf: pikepdf.Pdf, *, has_new_program: bool) -> None:
        kept = self.kept
        if self.is_type3:
            prune_procedures(self.font, kept)
        if names := differences(self.font):
            self.font.Encoding = copy.copy(self.font.Encoding)
            self.font.Encoding.Differences = _flattened({code: names[code] for code in kept & names.keys()})
        if not isinstance(entry(self.font, "/Widths"), pikepdf.Array):
            return
        first, last = whole(entry(self.font, "/FirstChar")), whole(entry(self.font, "/LastChar"))
        widths = {}
        for code, width in enumerate(listed(self.font.Widths), first):
            if code in kept and (code <= last or last <= 0 or self.is_type3):
                widths[code] = width
        # Of a TrueType program that has no cmap, PDFium counts the glyphs from /FirstChar.
        if has_new_program or self.is_type3:
            first = min(widths, default=0)
        last = max(widths, default=first)
        self.font.FirstChar, self.font.LastChar = first, last
        self.font.Widths = [widths.get(code, 0) for code in range(first, last + 1)]


class _CompositeFont(_Font):
    @cached_property
    def _cids(self) -> dict[bytes, int]:
        cmap = read_cmap(entry(self.font, "/Encoding"))
        codes = set(self.usage.used)
        for space in self.kept.difference(map(int.from_bytes, codes)):
            codes.add(space.to_bytes(self.to_unicode.code_length(space)))
        return {code: cmap.cid(code) for code in sorted(codes)}

    @cached_property
    def _glyph_ids(self) -> dict[int, int]:
        """By CID."""
        stream = entry(self.owner, "/CIDToGIDMap")
        if not isinstance(stream, pikepdf.Stream):
            return {cid: cid for cid in self._cids.values()}
        table = stream_bytes(stream)
        cids = [cid for cid in self._cids.values() if 2 * cid + 2 <= len(table)]
        return {cid: int.from_bytes(table[2 * cid : 2 * cid + 2]) for cid in cids}

    def add_shown(self, shown: Shown) -> None:
        shown.glyph_ids.update(self._glyph_ids.values())

    def _width_count(self) -> int:
        return sum(run.last + 1 - run.first for run in cid_runs(entry(self.owner, "/W"), 1))

    def _other_spaces(self) -> set[int]:
        return set()

    def _prune_codes(self, pdf: pikepdf.Pdf, *, has_new_program: bool) -> None:
        glyph_ids = self._glyph_ids
        self.owner = pdf.make_indirect(copy.copy(self.owner))
        self.font.DescendantFonts = [self.owner]
        for key, metrics_per_cid in (("/W", 1), ("/W2", 3)):
            if key in self.owner:
                self.owner[key] = self._kept_metrics(self.owner[key], metrics_per_cid)
        if isinstance(entry(self.owner, "/CIDToGIDMap"), pikepdf.Stream):
            rows = [glyph_ids.get(cid, 0).to_bytes(2) for cid in range(max(glyph_ids, default=0) + 1)]
            self.owner.CIDToGIDMap = _new_stream(pdf, b"".join(rows))
        if isinstance(original := entry(self.font, "/Encoding"), pikepdf.Stream):
            rows = [b"<%s> %d" % (code.hex().encode(), cid) for code, cid in self._cids.items() if cid]
            cmap = _new_stream(pdf, with_entries(stream_bytes(original), blocks(b"cidchar", rows)))
            for key in {"/Type", "/CMapName", "/CIDSystemInfo", "/WMode", "/UseCMap"} & original.keys():
                cmap[key] = original[key]
            self.font.Encoding = cmap

    def _kept_metrics(self, array: Any, metrics_per_cid: int) -> list[Any]:
        # In a font that has no space, PDFium takes the width of CID 0 for one.
        cids = sorted({0, *self._cids.values()})
        found: dict[int, list[Any]] = {}
        for first, last, metrics in cid_runs(array, metrics_per_cid):
            for cid in cids[bisect_left(cids, first) : bisect_right(cids, last)]:
                found.setdefault(cid, metrics)
        return _flattened(found)


def _flattened(values: dict[int, Any]) -> list[Any]:
    """Each code followed by its value, as /Differences and /W have them."""
    items = []
    for code in sorted(values):
        items += [code, values[code]]
    return items
