"""Prunes CFF programs, bare or within OpenType."""

import io
from itertools import count
from types import SimpleNamespace
from typing import Any

from fontTools.cffLib import CFFFontSet
from fontTools.encodings.StandardEncoding import StandardEncoding
from fontTools.misc.psCharStrings import SimpleT2Decompiler, T2CharString

from pytest_pdfcmp._pdf.redaction.font_programs.shown import Program, Shown

RETURN, END_CHAR = b"\x0b", b"\x0e"


def pruned_cff(data: bytes, shown: Shown) -> Program:
    font = _CompactFont(data)
    if font.is_cid_keyed:
        wanted = set(map(_cid_name, shown.glyph_ids))
    else:
        wanted = font.names_for(shown) | font.names_at(shown.glyph_ids)
    # Where glyphs are found by name or CID, no gap need show where the others were.
    font.keep(wanted, in_place=bool(shown.glyph_ids) and not font.is_cid_keyed)
    return Program(font.compiled(), {})


def pruned_cff_table(data: bytes, shown: Shown, glyph_ids: set[int]) -> tuple[bytes, set[int]]:
    """An OpenType font's table, and the ids of the glyphs that remain."""
    font = _CompactFont(data)
    # Here PDFium takes a CID for a glyph's id, while other viewers look it up.
    by_key = set(map(_cid_name, shown.glyph_ids)) if font.is_cid_keyed else font.names_for(shown)
    kept = font.keep(by_key | font.names_at(glyph_ids), in_place=True)
    return font.compiled(), kept


def _cid_name(cid: int) -> str:
    """As fontTools names it."""
    return f"cid{cid:05d}"


class _CompactFont:
    def __init__(self, data: bytes) -> None:
        self._fonts = CFFFontSet()
        self._fonts.decompile(io.BytesIO(data), None, isCFF2=False)
        (self._top,) = self._fonts.topDictIndex
        # Entries are read on first use, by way of the charset that is about to change.
        for key in self._top.rawDict:
            getattr(self._top, key)
        if "FontMatrix" in self._top.rawDict:
            # fontTools leaves out a list that equals the default, but a subfont's matrix applies on top of a
            # stated one only.
            self._top.FontMatrix = tuple(self._top.FontMatrix)
        self._names: list[str] = list(self._top.charset)
        self.is_cid_keyed = hasattr(self._top, "ROS")

    def names_at(self, glyph_ids: set[int]) -> set[str]:
        return {self._names[glyph] for glyph in glyph_ids if glyph < len(self._names)}

    def names_for(self, shown: Shown) -> set[str]:
        encoding = self._top.Encoding
        if encoding == "ExpertEncoding" and any(code.name is None for code in shown.codes):
            raise ValueError("fontTools has no table of this encoding")
        built_in = StandardEncoding if isinstance(encoding, str) else encoding
        return shown.glyph_names(set(self._names), dict(enumerate(built_in)))

    def keep(self, wanted: set[str], *, in_place: bool) -> set[int]:
        """Returns the original ids of the glyphs that remain. `in_place` leaves blanks between them."""
        top = self._top
        names = self._prune_subroutines({self._names[0], *wanted})
        kept = {glyph for glyph, name in enumerate(self._names) if name in names}
        order = range(max(kept) + 1) if in_place else sorted(kept)
        blank_names = (name for name in map(_cid_name, count(1)) if name not in names)
        glyphs = {}
        for glyph in order:
            if glyph in kept:
                glyphs[self._names[glyph]] = top.CharStrings[self._names[glyph]]
            else:
                glyphs[next(blank_names)] = T2CharString(END_CHAR)
        top.CharStrings, top.charset, top.numGlyphs = glyphs, list(glyphs), len(glyphs)
        if hasattr(top, "FDSelect"):
            top.FDSelect.gidArray = [top.FDSelect[glyph if glyph in kept else 0] for glyph in order]
        if self.is_cid_keyed:
            top.CIDCount = max((int(name[3:]) for name in top.charset[1:]), default=0) + 1
        elif not isinstance(top.Encoding, str):
            encoding = [name if name in names else ".notdef" for name in top.Encoding]
            # fontTools cannot write an encoding of no glyphs.
            top.Encoding = encoding if len(glyphs) > 1 else "StandardEncoding"
        return kept

    def _prune_subroutines(self, wanted: set[str]) -> set[str]:
        """Empties those that the glyphs do not call. Returns the glyphs, with the parts of accented ones."""
        top = self._top
        subroutines = list(self._fonts.GlobalSubrs)
        for owner in getattr(top, "FDArray", [top]):
            subroutines += getattr(owner.Private, "Subrs", [])
        called: set[int] = set()
        names = set()
        pending = list(wanted)
        while pending:
            name = pending.pop()
            if name not in names and name in top.CharStrings:
                names.add(name)
                glyph = top.CharStrings[name]
                tracer = _CallTracer(glyph, called)
                tracer.execute(glyph)
                pending += tracer.parts
        for subroutine in subroutines:
            if id(subroutine) not in called:
                subroutine.setBytecode(RETURN)
        return names

    def compiled(self) -> bytes:
        saved = io.BytesIO()
        self._fonts.compile(saved, SimpleNamespace(recalcBBoxes=False), isCFF2=False)
        return saved.getvalue()


class _CallTracer(SimpleT2Decompiler):  # type: ignore[misc]
    def __init__(self, glyph: Any, called: set[int]) -> None:
        super().__init__(getattr(glyph.private, "Subrs", []), glyph.globalSubrs, glyph.private)
        self._called = called
        self.parts: list[str] = []

    def execute(self, char_string: Any) -> None:
        self._called.add(id(char_string))
        bytecode = char_string.bytecode
        super().execute(char_string)
        # Written back as it was read, it cannot draw otherwise.
        char_string.setBytecode(bytecode)

    def op_endchar(self, index: int) -> None:
        # With four operands, it draws a letter and an accent.
        if len(self.operandStack) >= 4:
            self.parts += [StandardEncoding[code] for code in self.operandStack[-2:]]
