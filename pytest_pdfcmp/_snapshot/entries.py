"""A page's entry while it is still encoded, and the packing that entries share. It needs no numpy."""

import base64
import binascii
import json
import math
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from pytest_pdfcmp._model.checks import item_subject
from pytest_pdfcmp._model.errors import DamagedSnapshot
from pytest_pdfcmp._model.files import digest_of
from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._model.page_parts import Item, Style
from pytest_pdfcmp._snapshot.item_masks import with_stable_name

# A limit on what a snapshot may claim, above anything that is ever written.
MAX_RECORD_BYTES = 64_000_000


@dataclass(frozen=True)
class StoredPage:
    """A page as the snapshot file holds it. Most are matched by fingerprint, and never decoded."""

    number: int
    fingerprint: str
    lines: tuple[str, ...] = ()
    hashes: str = ""
    words: str = ""
    graphics: str = ""
    ink: str = ""
    is_current: bool = True
    """False for one from a snapshot of an earlier format, which knew fewer kinds of problem."""

    @property
    def identity(self) -> str:
        """Equal for pages whose signatures are equal to the bit."""
        return digest_of(self.words, self.graphics, self.ink) if self.words else self.fingerprint


@contextmanager
def reading(page: int | None) -> Iterator[None]:
    """Turns whatever decoding raises into `DamagedSnapshot`."""
    try:
        yield
    except (
        ValueError,
        TypeError,
        LookupError,
        AssertionError,
        AttributeError,
        OverflowError,
        RecursionError,
        zlib.error,
        binascii.Error,
    ) as error:
        part = f"page {page}" if page else "the document"
        raise DamagedSnapshot(f"is damaged: the signature of {part} cannot be read ({error})", page) from None


def decode_items(packed: str) -> tuple[Item, ...]:
    with reading(None):
        return tuple(map(as_item, unpack_record(packed)))


def as_number(value: Any) -> float:
    if not math.isfinite(number := float(value)):
        raise ValueError("a number is out of range")
    return number


def as_box(edges: Any) -> Box:
    return Box(*map(as_number, edges))


def as_style(fields: Any) -> Style:
    font, size, color, paint, slant = fields
    red, green, blue, alpha = bytes(list(color))  # Refuses what is out of range.
    return Style(str(font), max(as_number(size), 0.01), (red, green, blue, alpha), str(paint), int(slant))


def as_item(fields: Any) -> Item:
    check, name, value, box, target, *rest = fields
    item_subject(check)  # Refuses an unknown check.
    if target:
        target = (int(target[0]), None if target[1] is None else as_number(target[1]))
    details = tuple((str(key), str(text)) for key, text in rest[0]) if rest else ()  # Format 1 has none.
    item = Item(str(check), str(name), str(value), as_box(box) if box else None, target or None, details)
    return with_stable_name(item)  # Earlier releases stored random names.


def pack(data: bytes) -> str:
    return base64.b64encode(zlib.compress(data)).decode()


def unpack(packed: str, most: int) -> bytes:
    inflater = zlib.decompressobj()
    data = inflater.decompress(base64.b64decode(packed, validate=True), most + 1)
    if len(data) > most or not inflater.eof:
        raise ValueError("its size is not the one it claims")
    return data


def pack_record(record: object) -> str:
    return pack(json.dumps(record, separators=(",", ":")).encode())


def unpack_record(packed: str) -> Any:
    return json.loads(unpack(packed, MAX_RECORD_BYTES))
