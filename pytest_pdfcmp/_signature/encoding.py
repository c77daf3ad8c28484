"""Turns a page's signature into the lines that a snapshot stores, and back."""

import base64
import binascii
import hashlib
import json
import math
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from pytest_pdfcmp._model.content import Item, Picture, Style
from pytest_pdfcmp._model.errors import DamagedSnapshot
from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._model.page import Frame, Grid, Joint, Page, Span
from pytest_pdfcmp._signature.hashes import LOOK_BYTES, SLOTS
from pytest_pdfcmp._signature.readable import page_lines

# Limits on what a snapshot may claim, above anything that is ever written.
MAX_TILES = 250_000
MAX_RECORD_BYTES = 64_000_000

_JOINTS = tuple(Joint)


@dataclass(frozen=True)
class StoredPage:
    """A page's entry, still encoded: most entries are only ever matched by fingerprint."""

    number: int
    fingerprint: str
    lines: tuple[str, ...] = ()
    hashes: str = ""
    words: str = ""
    graphics: str = ""
    ink: str = ""

    @property
    def identity(self) -> str:
        """Equal for pages whose signatures are equal to the bit."""
        return digest_of(self.words, self.graphics, self.ink) if self.words else self.fingerprint


def digest_of(*lines: str) -> str:
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:32]


def encode_page(page: Page, number: int, fingerprint: str) -> StoredPage:
    columns = list(zip(*page.spans, strict=True)) or [()] * len(Span._fields)
    texts, joints, xs, ys, widths, reaches, angles, styles, masked = columns
    known = {style: index for index, style in enumerate(dict.fromkeys(styles))}
    record = {
        "frame": page.frame,
        "glyphs": page.glyph_digest,
        "styles": list(known),
        "items": page.items,
        "pictures": page.pictures,
        "text": texts,
        "joint": joints,
        "x": _steps(xs),
        "y": _steps(ys),
        "width": [round(20 * width) for width in widths],
        "last": [round(20 * (width - reach)) for width, reach in zip(widths, reaches, strict=True)],
        "angle": angles,
        "style": [known[style] for style in styles],
        "masked": masked,
        "ink": page.inks,
    }
    return StoredPage(
        number,
        fingerprint,
        lines=tuple(page_lines(page)),
        hashes=f"{page.look.hex()} {base64.b64encode(page.minhash).decode()}".rstrip(),
        words=pack_record(record),
        graphics=_encode_grid(page.graphics),
        ink=_encode_grid(page.ink),
    )


def decode_page(stored: StoredPage) -> Page:
    with _reading(stored.number):
        record = _unpack_record(stored.words)
        styles = [
            Style(str(font), max(_number(size), 0.01), _color(*color), str(paint), int(slant))
            for font, size, color, paint, slant in record["styles"]
        ]
        columns = (
            map(str, record["text"]),
            [_JOINTS[joint] for joint in record["joint"]],
            *([total / 20 for total in accumulate(record[axis])] for axis in "xy"),
            [width / 20 for width in record["width"]],
            [(width - last) / 20 for width, last in zip(record["width"], record["last"], strict=True)],
            map(float, record["angle"]),
            [styles[style] for style in record["style"]],
            record["masked"],
        )
        spans = map(Span._make, zip(*columns, strict=True))
        width, height, rotation, crop = record["frame"]
        look, minhash = decode_hashes(stored)
        return Page(
            frame=Frame(_number(width), _number(height), int(rotation), _box(crop)),
            spans=tuple(spans),
            inks=tuple(map(int, record["ink"])),
            items=tuple(map(_item, record["items"])),
            pictures=tuple(Picture(_box(box), *fields) for box, *fields in record["pictures"]),
            glyph_digest=str(record["glyphs"]),
            minhash=minhash,
            look=look,
            graphics=_decode_grid(stored.graphics, 3),
            ink=_decode_grid(stored.ink, 1),
        )


def decode_hashes(stored: StoredPage) -> tuple[bytes, bytes]:
    """The look hash and the MinHash."""
    with _reading(stored.number):
        look, _, slots = stored.hashes.partition(" ")
        hashes = bytes.fromhex(look), base64.b64decode(slots, validate=True)
        if len(hashes[0]) != LOOK_BYTES or len(hashes[1]) not in (0, 4 * SLOTS):
            raise ValueError("a hash has the wrong length")
        return hashes


def decode_items(packed: str) -> tuple[Item, ...]:
    with _reading(None):
        return tuple(map(_item, _unpack_record(packed)))


def pack_record(record: object) -> str:
    return _pack(json.dumps(record, separators=(",", ":")).encode())


@contextmanager
def _reading(page: int | None) -> Iterator[None]:
    try:
        yield
    except (
        ValueError,
        TypeError,
        LookupError,
        OverflowError,
        RecursionError,
        zlib.error,
        binascii.Error,
    ) as error:
        part = f"page {page}" if page else "the document"
        raise DamagedSnapshot(f"is damaged: the signature of {part} cannot be read ({error})", page) from None


def _steps(points: Sequence[float]) -> list[int]:
    """Twentieths of a point, each from the one before, which compresses well."""
    return [b - a for a, b in pairwise([0, *(round(20 * value) for value in points)])]


def _number(value: Any) -> float:
    if not math.isfinite(number := float(value)):
        raise ValueError("a number is out of range")
    return number


def _box(edges: Any) -> Box:
    return Box(*map(_number, edges))


def _color(red: int, green: int, blue: int, alpha: int) -> tuple[int, int, int, int]:
    return int(red), int(green), int(blue), int(alpha)


def _item(fields: Any) -> Item:
    check, name, value, box, target = fields
    if target:
        target = (int(target[0]), None if target[1] is None else _number(target[1]))
    return Item(str(check), str(name), str(value), _box(box) if box else None, target or None)


def _pack(data: bytes) -> str:
    return base64.b64encode(zlib.compress(data)).decode()


def _unpack(packed: str, most: int) -> bytes:
    inflater = zlib.decompressobj()
    data = inflater.decompress(base64.b64decode(packed, validate=True), most + 1)
    if len(data) > most or not inflater.eof:
        raise ValueError("its size is not the one it claims")
    return data


def _unpack_record(packed: str) -> Any:
    return json.loads(_unpack(packed, MAX_RECORD_BYTES))


def _encode_grid(grid: Grid) -> str:
    header = f"{grid.tile:g} {grid.columns} {grid.rows}"
    if not grid.data:
        return header
    tiles = np.frombuffer(grid.data, np.uint8).reshape(grid.rows, grid.columns, grid.channels)
    # Each channel is stored as steps from the left, and colour as its difference from the channel before.
    planes = np.diff(tiles.transpose(2, 0, 1), axis=0, prepend=np.uint8(0))
    return f"{header} {_pack(np.diff(planes, axis=2, prepend=np.uint8(0)).tobytes())}"


def _decode_grid(line: str, channels: int) -> Grid:
    tile, columns, rows, *packed = line.split(" ")
    shape = (channels, int(rows), int(columns))
    if min(shape) < 1 or shape[1] * shape[2] > MAX_TILES or _number(tile) < 1:
        raise ValueError("a grid claims an impossible size")
    data = b""
    if packed:
        steps = np.frombuffer(_unpack(packed[0], math.prod(shape)), np.uint8).reshape(shape)
        data = (
            steps.cumsum(axis=2, dtype=np.uint8).cumsum(axis=0, dtype=np.uint8).transpose(1, 2, 0).tobytes()
        )
    return Grid(float(tile), shape[2], shape[1], channels, data)
