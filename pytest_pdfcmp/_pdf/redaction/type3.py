"""Takes from a Type 3 font the drawings of glyphs that are not shown."""

import copy
from typing import Any

import pikepdf

from pytest_pdfcmp._pdf.redaction.encodings import glyph_names
from pytest_pdfcmp._pdf.structure import entries, entry

# The kinds of resource that can hold a glyph's picture.
_PICTURE_RESOURCES = ("/XObject", "/Pattern", "/Shading", "/ExtGState")


def prune_procedures(font: Any, codes: set[int]) -> None:
    names = glyph_names(font, codes & set(range(256)))
    wanted = set()
    for code, name in names.items():
        if name is None:
            from fontTools.encodings.StandardEncoding import StandardEncoding

            name = StandardEncoding[code]
        wanted.add(f"/{name}".encode("latin-1"))
    procedures = pikepdf.Dictionary()
    for key, procedure in entries(entry(font, "/CharProcs")):
        if key.encode(errors="surrogateescape") in wanted and isinstance(procedure, pikepdf.Stream):
            procedures[key] = procedure
    font.CharProcs = procedures
    if any(entries(entry(font, "/Resources", kind)) for kind in _PICTURE_RESOURCES):
        _prune_resources(font)


def _prune_resources(font: Any) -> None:
    """Colour glyphs, such as emoji, are pictures and forms that the procedures only name."""
    mentioned: set[str] = set()
    pending = [procedure for _, procedure in entries(font.CharProcs)]
    while pending:
        for name in _names_in(pending.pop()) - mentioned:
            mentioned.add(name)
            form = entry(font, "/Resources", "/XObject", name)
            if entry(form, "/Subtype") == "/Form" and entry(form, "/Resources") is None:
                pending.append(form)
    resources = copy.copy(font.Resources)
    for kind in _PICTURE_RESOURCES:
        if members := entries(entry(resources, kind)):
            resources[kind] = pikepdf.Dictionary({key: value for key, value in members if key in mentioned})
    font.Resources = resources


def _names_in(stream: Any) -> set[str]:
    names = set()
    for instruction in pikepdf.parse_content_stream(stream, "Do scn SCN sh gs"):
        for operand in instruction.operands:
            if isinstance(operand, pikepdf.Name):
                names.add(bytes(operand).decode(errors="surrogateescape"))
    return names
