"""Tells which `ignore_text` pattern matches where. A placeholder does not say."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from pytest_pdfcmp._model.content import Item, PageContent
from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._model.options import Options
from pytest_pdfcmp._signature.item_masks import masked_item
from pytest_pdfcmp._signature.masks import masked_glyphs
from pytest_pdfcmp._signature.spans import spans_of
from pytest_pdfcmp._text.rebuild import rebuild_text


class MaskMatch(NamedTuple):
    pattern: re.Pattern[str]
    box: Box | None


def matches_in_text(content: PageContent, options: Options) -> Iterator[MaskMatch]:
    rows = rebuild_text(content)
    for pattern in options.ignore_text:
        spans, _ = spans_of(rows, masked_glyphs(rows, [pattern]))
        yield from (MaskMatch(pattern, span.box) for span in spans if span.masked)


def matches_in_items(items: Sequence[Item], options: Options) -> Iterator[MaskMatch]:
    """For items that were read without masks."""
    unmasked = replace(options, ignore_text=())
    for pattern in options.ignore_text:
        alone = replace(options, ignore_text=(pattern,))
        for item in items:
            if masked_item(item, alone) != masked_item(item, unmasked):
                yield MaskMatch(pattern, item.box)
