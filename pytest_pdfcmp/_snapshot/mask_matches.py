"""Tells which `ignore_text` pattern matches where. A placeholder does not say."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from pytest_pdfcmp._model.options import Options, pattern_text
from pytest_pdfcmp._model.page_parts import Item
from pytest_pdfcmp._model.redaction import MaskMatch
from pytest_pdfcmp._snapshot.item_masks import masked_item
from pytest_pdfcmp._snapshot.masks import masked_glyphs
from pytest_pdfcmp._snapshot.signing import MaskedText
from pytest_pdfcmp._snapshot.spans import spans_of


def matches_in_text(text: MaskedText, options: Options) -> Iterator[MaskMatch]:
    """Where each pattern matches in text that was read with these options."""
    for pattern in options.ignore_text if text.matches else ():
        matches = masked_glyphs(text.rows, [pattern])
        spans = text.spans if matches == text.matches else spans_of(text.rows, matches)[0]
        yield from (MaskMatch(pattern_text(pattern), span.box.rounded(1)) for span in spans if span.masked)


def matches_in_items(items: Sequence[Item], options: Options) -> Iterator[MaskMatch]:
    """Where each pattern matches in items that were read without masks."""
    unmasked = replace(options, ignore_text=())
    for pattern in options.ignore_text:
        alone = replace(options, ignore_text=(pattern,))
        for item in items:
            if masked_item(item, alone) != masked_item(item, unmasked):
                yield MaskMatch(pattern_text(pattern), item.box)
