"""A document's rebuilt text, as `pdfcmp text` prints it."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

from pytest_pdfcmp._model.checks import Kind
from pytest_pdfcmp._model.files import digest_of
from pytest_pdfcmp._model.page import rows_of
from pytest_pdfcmp._model.page_parts import Item
from pytest_pdfcmp._report.records import Json
from pytest_pdfcmp._snapshot.encoding import decode_signature
from pytest_pdfcmp._snapshot.readable import INDENT, item_lines, page_lines
from pytest_pdfcmp._snapshot.snapshot import Snapshot


def text_lines(snapshot: Snapshot) -> Iterator[str]:
    """What `pdfcmp text` prints."""
    for index, stored in enumerate(snapshot.pages):
        if index:
            yield ""
        yield f"== page {stored.number} =="
        page = decode_signature(stored).page
        yield from (
            line.removeprefix(INDENT) for line in page_lines(replace(page, items=_without_facts(page.items)))
        )
    if items := _without_facts(snapshot.items):
        yield from ("", "== the document ==", *item_lines(items))


def _without_facts(items: Iterable[Item]) -> tuple[Item, ...]:
    return tuple(item for item in items if item.check != Kind.DOCUMENT)


def text_json(snapshot: Snapshot) -> Json:
    """What `pdfcmp text --json` prints."""
    pages = []
    for stored in snapshot.pages:
        signature = decode_signature(stored)
        page = signature.page
        # Not of the packed tiles, whose bytes depend on which zlib packed them.
        tiles = [repr(grid[:4]) + grid.data.hex() for grid in (signature.graphics, signature.ink)]
        blocks = list(chain.from_iterable(rows_of(page.spans)))
        pages.append(
            {
                "page": stored.number,
                "blocks": blocks,
                "text_hash": digest_of(json.dumps(blocks)),
                "look_hash": digest_of(*tiles, page.glyph_digest),
            }
        )
    return {"pages": pages}
