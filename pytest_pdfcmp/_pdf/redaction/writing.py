"""Writes the redacted copy of a file. Only what its objects lead to is saved, so earlier revisions go."""

import io
from collections.abc import Iterator, Mapping
from typing import Any

import pikepdf

from pytest_pdfcmp._model.page import PLACEHOLDER
from pytest_pdfcmp._pdf.redaction.edits import Editor, PageEdit, Usage
from pytest_pdfcmp._pdf.redaction.embedded_files import redact_embedded_files
from pytest_pdfcmp._pdf.redaction.font_pruning import FontUsage, prune_fonts
from pytest_pdfcmp._pdf.redaction.leftovers import (
    remove_annotations,
    remove_copies,
    remove_tag_texts,
)
from pytest_pdfcmp._pdf.redaction.strings import Mask, redact_strings
from pytest_pdfcmp._pdf.structure import Structure, descendants, entries, entry, inherited, listed, text_of


def redact_data(pdf: pikepdf.Pdf, mask: Mask) -> bool:
    """Masks all that is not drawn, and tells whether anything matched."""
    in_files = redact_embedded_files(pdf, mask)
    drawn_by_viewer = [(field, text_of(field.V)) for field in _fields_that_viewers_draw(pdf)]
    in_strings = redact_strings(pdf, mask)
    for field, value in drawn_by_viewer:
        # A placeholder may be far longer than its value, and would not fit.
        if (masked := text_of(field.V)) != value and (count := masked.count(PLACEHOLDER)):
            length = (len(value) - len(masked)) // count + len(PLACEHOLDER)
            field.V = masked.replace(PLACEHOLDER, "#" * max(1, length))
    return in_strings or in_files


def _fields_that_viewers_draw(pdf: pikepdf.Pdf) -> Iterator[Any]:
    redraws_all = entry(pdf.Root, "/AcroForm", "/NeedAppearances") is True
    for field in descendants(entry(pdf.Root, "/AcroForm", "/Fields"), "/Kids"):
        is_text = inherited(field, "/FT") == "/Tx" and isinstance(field.get("/V"), pikepdf.String)
        widgets = listed(field.get("/Kids")) or [field]
        if is_text and (redraws_all or any(entry(widget, "/AP") is None for widget in widgets)):
            yield field


def redact_pages(structure: Structure, edits: Mapping[int, PageEdit]) -> None:
    """`edits` has every page, by its index."""
    pdf, editor, usage = structure.pdf, Editor(structure.pdf), Usage()
    for index, edit in edits.items():
        editor.edit_page(structure.pages[index], edit)
        usage.update(edit.usage)
    for key in usage.replaced - usage.drawn:
        editor.empty(key)
    if erased := {index: edit.erased_annotations for index, edit in edits.items() if edit.erased_annotations}:
        remove_annotations(pdf, erased)
    remove_tag_texts(pdf, {index: edit.tag_ids for index, edit in edits.items() if edit.tag_ids})
    remove_copies(pdf)
    if usage.cut_codes:
        prune_fonts(pdf, _font_usages(pdf, usage))


def _font_usages(pdf: pikepdf.Pdf, usage: Usage) -> list[FontUsage]:
    usages = []
    for key in sorted((usage.cut_codes.keys() | usage.kept_codes.keys()) - _fonts_for_typing(pdf.Root)):
        kept = usage.kept_codes[key]
        usages.append(FontUsage(pdf.get_object(key), usage.cut_codes[key] - kept, kept))
    return usages


def _fonts_for_typing(root: Any) -> set[tuple[int, int]]:
    """A viewer may draw a field's value in any of their glyphs."""
    fonts = entries(entry(root, "/AcroForm", "/DR", "/Font"))
    is_drawn_by_viewer = entry(root, "/AcroForm", "/NeedAppearances") is True
    return {font.objgen for _, font in fonts if is_drawn_by_viewer and isinstance(font, pikepdf.Dictionary)}


def saved(pdf: pikepdf.Pdf) -> bytes:
    """Any encryption stays as it is."""
    output = io.BytesIO()
    if pdf.is_encrypted:
        # With `compress_streams=False`, pikepdf 10.3 drops the encryption without a word.
        pdf.save(output, fix_metadata_version=False, encryption=True)
    else:
        # Streams stay as they are stored, so that the shortcuts can compare them with the next PDF's.
        pdf.save(
            output,
            compress_streams=False,
            stream_decode_level=pikepdf.StreamDecodeLevel.none,
            fix_metadata_version=False,
            deterministic_id=True,
        )
    return output.getvalue()
