"""Reads a redacted page back, and holds it against its original. It runs in a worker."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from itertools import chain

from pytest_pdfcmp._engine.page_reading import PageReading
from pytest_pdfcmp._engine.redaction.finding import covered_codes
from pytest_pdfcmp._engine.redaction.imprints import has_imprint, remaining_glyphs
from pytest_pdfcmp._engine.redaction.plans import GlyphKey, Masker, PagePlan
from pytest_pdfcmp._engine.tasks import PageRequest, try_pages
from pytest_pdfcmp._engine.trials import FailedTrial
from pytest_pdfcmp._model.page_parts import Glyph
from pytest_pdfcmp._pdf.redaction.errors import RedactionError
from pytest_pdfcmp._snapshot.redaction import lost_items, pack_lost

# In points. A glyph behind a cut is placed by other arithmetic, in single precision.
MAX_DRIFT = 0.02


def prove_page(original: PageRequest, redacted: PageRequest, plan: PagePlan) -> str:
    """Gives what the page has lost, packed. Raises `RedactionError` unless it is shown to be right."""
    with redacted._replace(lost=pack_lost(plan.lost)).read() as after:
        is_exact = plan.imprint is not None and has_imprint(after, plan.imprint)
        if not is_exact:
            with original.read() as before:
                _check_glyphs(before, after, plan.cut)
        if covered_codes(after, Masker(original.file.options.ignore_text)):
            raise RedactionError("a barcode can still be read")
        lost = pack_lost(replace(plan.lost, items=lost_items(plan.items, after.items)))
    if not is_exact and isinstance(try_pages(redacted._replace(lost=lost), original, ""), FailedTrial):
        raise RedactionError("it would not look the same")
    return lost


def _check_glyphs(before: PageReading, after: PageReading, cut: Collection[GlyphKey]) -> None:
    expected, found = _bare_glyphs(before, cut), _bare_glyphs(after, ())
    missing: dict[str, list[Glyph]] = defaultdict(list)
    for glyph in sorted(expected - found):
        missing[glyph.text].append(glyph)
    for glyph in sorted(found - expected):
        twin = next((other for other in missing[glyph.text] if _is_in_place(glyph, other)), None)
        if twin is None:
            raise RedactionError("some of the masked text is still there")
        missing[glyph.text].remove(twin)
    if any(missing.values()):
        raise RedactionError("other text would be lost with it")
    for glyphs in after.appearance_glyphs.values():
        drawn = chain.from_iterable(glyphs.values())
        if any(glyph[:4] in cut and not _is_redrawn(glyph) for glyph in drawn):
            raise RedactionError("a field or annotation still draws masked text")


def _bare_glyphs(reading: PageReading, cut: Collection[GlyphKey]) -> set[Glyph]:
    """In a right-to-left line, whether PDFium joins a space to a letter depends on the rest of that line."""
    glyphs = remaining_glyphs(reading, cut)
    return {glyph._replace(text=glyph.text.strip()) if " " in glyph.text else glyph for glyph in glyphs}


def _is_in_place(glyph: Glyph, other: Glyph) -> bool:
    return max(abs(glyph.x - other.x), abs(glyph.y - other.y)) <= MAX_DRIFT and glyph.style == other.style


def _is_redrawn(glyph: Glyph) -> bool:
    """A viewer may draw these for a masked field just where its value had them."""
    return glyph.text in " #"
