"""A simple font's encoding: the glyph name of each code."""

from contextlib import suppress
from typing import Any

import pikepdf

from pytest_pdfcmp._pdf.structure import entry, listed, text_of

# Where WinAnsiEncoding departs from Windows code page 1252 and the Adobe Glyph List for New Fonts.
_WIN_ANSI_NAMES = {160: "space", 173: "hyphen", 178: "twosuperior", 179: "threesuperior", 185: "onesuperior"}


def differences(font: Any) -> dict[int, Any]:
    """The name objects of /Differences, by code."""
    names = {}
    code = 0
    for item in listed(entry(font, "/Encoding", "/Differences")):
        if isinstance(item, pikepdf.Name):
            names[code] = item
            code += 1
        elif isinstance(item, int):
            code = item
    return names


def glyph_names(font: Any, codes: set[int]) -> dict[int, str | None]:
    """None for a code that the font dictionary leaves to the program's own encoding."""
    encoding = entry(font, "/Encoding")
    base = text_of(entry(encoding, "/BaseEncoding") if isinstance(encoding, pikepdf.Dictionary) else encoding)
    stated = differences(font)
    names = {}
    for code in codes:
        names[code] = bytes(stated[code])[1:].decode("latin-1") if code in stated else _base_name(base, code)
    return names


def _base_name(base: str, code: int) -> str | None:
    if code < ord(" "):
        return None
    if base == "MacRomanEncoding":
        from fontTools.encodings.MacRoman import MacRoman

        return "space" if MacRoman[code] == "nbspace" else str(MacRoman[code])
    if base == "WinAnsiEncoding":
        from fontTools.agl import UV2AGL

        with suppress(UnicodeDecodeError, KeyError):
            return _WIN_ANSI_NAMES.get(code) or str(UV2AGL[ord(bytes([code]).decode("cp1252"))])
        return "bullet"
    return None
