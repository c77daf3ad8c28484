"""Prunes TrueType and OpenType programs. Glyphs keep their ids.

Subsets often keep thousands of empty glyphs, so the tables with a row for each are edited as arrays.
"""

import io
import struct
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
from fontTools.ttLib import TTFont, getTableModule, newTable
from fontTools.ttLib.sfnt import SFNTWriter

from pytest_pdfcmp._pdf.redaction.font_programs.shown import Program, Shown, SimpleCode

# These hold nothing about single glyphs. Tables that are neither here nor pruned are dropped: a PDF's
# text is already shaped, and those for shaping list the glyphs.
GENERAL_TABLES = ("head", "hhea", "maxp", "OS/2", "name", "cvt ", "fpgm", "prep", "gasp")
# Where fields start in their tables, in bytes.
HEAD_LOCA_FORMAT, HHEA_METRICS_COUNT, MAXP_GLYPH_COUNT, POST_NAMES = 50, 34, 4, 32
# The average width, the Unicode ranges, and the first and last character.
OS2_SUMMARIES = (slice(2, 4), slice(42, 58), slice(64, 68))
STANDARD_POST_NAMES = 258
MAC_ROMAN, WINDOWS_SYMBOL = (1, 0), (3, 0)
SYMBOL_PAGES = (0, 0xF000, 0xF100, 0xF200)


def pruned_sfnt(data: bytes, shown: Shown) -> Program:
    font = TTFont(io.BytesIO(data))
    tables = {tag: bytearray(font.reader[tag]) for tag in GENERAL_TABLES if tag in font.reader}
    glyph_count = _short(tables["maxp"], MAXP_GLYPH_COUNT)
    # With ids for names, fontTools need not work out any.
    font.setGlyphOrder(list(map(str, range(glyph_count))))
    lookup = _GlyphLookup(font, shown)
    kept = {glyph for glyph in {0, *shown.glyph_ids, *lookup.glyph_ids} if glyph < glyph_count}
    if "CFF " in font.reader:
        from pytest_pdfcmp._pdf.redaction.font_programs.cff import pruned_cff_table

        outlines, kept = pruned_cff_table(font.reader["CFF "], shown, kept)
        tables["CFF "] = bytearray(outlines)
    else:
        kept = _prune_outlines(font, tables, kept)
    _prune_metrics(font, tables, kept)
    if "cmap" in font.reader:
        tables["cmap"] = bytearray(lookup.pruned_cmap())
    if "post" in font.reader:
        tables["post"] = bytearray(_post_table(font.reader["post"], lookup.names, max(kept) + 1))
    if "OS/2" in tables:
        for summary in OS2_SUMMARIES:
            tables["OS/2"][summary] = bytes(len(tables["OS/2"][summary]))
    saved = io.BytesIO()
    writer = SFNTWriter(saved, len(tables), font.sfntVersion)
    for tag in sorted(tables):
        writer[tag] = bytes(tables[tag])
    writer.close()
    return Program(saved.getvalue(), {"/Length1": len(saved.getvalue())})


def _short(table: bytearray, at: int) -> int:
    return int.from_bytes(table[at : at + 2])


def _prune_outlines(font: Any, tables: dict[str, bytearray], wanted: set[int]) -> set[int]:
    """Returns the glyphs that remain: those wanted, and their components."""
    is_long = _short(tables["head"], HEAD_LOCA_FORMAT)
    offsets = np.frombuffer(font.reader["loca"], ">u4" if is_long else ">u2").astype(int) * (
        1 if is_long else 2
    )
    glyf = font.reader["glyf"]
    outlines: dict[int, bytes] = {}
    pending = list(wanted)
    while pending:
        glyph = pending.pop()
        if glyph not in outlines:
            outlines[glyph] = glyf[offsets[glyph] : offsets[glyph + 1]]
            pending += _components(font, outlines[glyph])
    sizes = np.zeros(max(outlines) + 2, int)
    tables["glyf"] = bytearray()
    for glyph, outline in sorted(outlines.items()):
        tables["glyf"] += outline
        sizes[glyph + 1] = len(outline)
    # FreeType takes an empty table for a missing one.
    tables["glyf"] = tables["glyf"] or bytearray(1)
    tables["loca"] = bytearray(sizes.cumsum().astype(">u4").tobytes())
    struct.pack_into(">H", tables["head"], HEAD_LOCA_FORMAT, 1)
    return set(outlines)


def _components(font: Any, outline: bytes) -> list[int]:
    if int.from_bytes(outline[:2], signed=True) >= 0:
        return []
    table = newTable("glyf")
    table.glyphOrder = font.getGlyphOrder()
    return list(map(int, getTableModule("glyf").Glyph(outline).getComponentNames(table)))


def _prune_metrics(font: Any, tables: dict[str, bytearray], kept: set[int]) -> None:
    """Also ends the font at its last remaining glyph, since the count would tell the last that was cut."""
    hmtx = font.reader["hmtx"]
    full_rows = _short(tables["hhea"], HHEA_METRICS_COUNT)
    count = max(kept) + 1
    tables["hmtx"] = bytearray(4 * count)
    for glyph in kept:
        # After the full rows come side bearings alone, of glyphs that share the last advance.
        advance = 4 * min(glyph, full_rows - 1)
        bearing = 4 * glyph + 2 if glyph < full_rows else 2 * (full_rows + glyph)
        row = hmtx[advance : advance + 2] + hmtx[bearing : bearing + 2]
        tables["hmtx"][4 * glyph : 4 * glyph + len(row)] = row
    struct.pack_into(">H", tables["hhea"], HHEA_METRICS_COUNT, count)
    struct.pack_into(">H", tables["maxp"], MAXP_GLYPH_COUNT, count)


def _post_table(original: bytes, names: dict[int, str], count: int) -> bytes:
    header = original[4:POST_NAMES]
    if not names:
        return b"\0\3\0\0" + header
    indices = [0] * count
    strings = b""
    for index, glyph in enumerate(sorted(names), STANDARD_POST_NAMES):
        indices[glyph] = index
        strings += bytes([len(names[glyph])]) + names[glyph].encode("latin-1")
    return b"\0\2\0\0" + header + struct.pack(f">{count + 1}H", count, *indices) + strings


class _GlyphLookup:
    """The glyphs that a viewer may choose for the codes, and the entries that lead it to them."""

    def __init__(self, font: Any, shown: Shown) -> None:
        self._font = font
        self._composite_glyphs = set(map(str, shown.glyph_ids))
        subtables = font["cmap"].tables if "cmap" in font.reader else []
        self._subtables = [table for table in subtables if table.format in (0, 2, 4, 6, 12)]
        self._keys: list[set[int]] = [set() for _ in self._subtables]
        self.glyph_ids: set[int] = set()
        self.names: dict[int, str] = {}
        if shown.codes and not self._subtables and "CFF " not in font.reader:
            raise ValueError("viewers guess which glyph a code means")
        for code in shown.codes:
            self._find(code)

    def _find(self, code: SimpleCode) -> None:
        name = code.name_or_standard()
        is_found = False
        if name:
            from fontTools.agl import toUnicode

            is_found = self._find_character(toUnicode(name), code.code) or self._find_name(name)
            is_found = is_found or self._find_character(code.text, code.code)
        if code.is_symbolic or not is_found:
            for index in range(len(self._subtables)):
                for page in SYMBOL_PAGES:
                    self._keep(index, page + code.code)

    def _find_character(self, text: str, code: int) -> bool:
        found = []
        for index, table in enumerate(self._subtables):
            found += [self._keep(index, key) for key in _keys(table, text[:1], code)]
        return any(found)

    def _keep(self, index: int, key: int) -> bool:
        glyph = self._subtables[index].cmap.get(key, "")
        if not glyph.isdigit():  # Missing, or past the last glyph.
            return False
        self._keys[index].add(key)
        self.glyph_ids.add(int(glyph))
        return True

    def _find_name(self, name: str) -> bool:
        if glyph := self._ids_by_name.get(name):
            self.names[glyph] = name
            self.glyph_ids.add(glyph)
        return bool(glyph)

    @cached_property
    def _ids_by_name(self) -> dict[str, int]:
        order = self._font["post"].getGlyphOrder() if "post" in self._font.reader else None
        return {name: glyph for glyph, name in enumerate(order or [])}

    def pruned_cmap(self) -> bytes:
        for table, keys in zip(self._subtables, self._keys, strict=True):
            entries = table.cmap.items()
            table.cmap = {
                key: glyph for key, glyph in entries if key in keys or glyph in self._composite_glyphs
            }
        cmap = self._font["cmap"]
        # Viewers choose by which subtables there are, so an empty one stays if fontTools can write it.
        cmap.tables = [table for table in self._subtables if table.cmap or table.format not in (2, 12)]
        return bytes(cmap.compile(self._font))


def _keys(subtable: Any, character: str, code: int) -> Iterator[int]:
    """What a character is looked up by."""
    kind = subtable.platformID, subtable.platEncID
    if kind == WINDOWS_SYMBOL:
        yield from (page + code for page in SYMBOL_PAGES)
    elif character and kind == MAC_ROMAN:
        with suppress(UnicodeEncodeError):
            yield character.encode("mac-roman")[0]
    elif character:
        yield ord(character)
