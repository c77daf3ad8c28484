"""Turns a page's signature into the lines that a snapshot stores, and back."""

import base64
import math
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from pytest_pdfcmp._model.page import Clues, Frame, Grid, Joint, Page, PageProblem, Signature, Span
from pytest_pdfcmp._model.page_parts import Font, Picture
from pytest_pdfcmp._snapshot.entries import (
    StoredPage,
    as_box,
    as_item,
    as_number,
    as_style,
    pack,
    pack_record,
    reading,
    unpack,
    unpack_record,
)
from pytest_pdfcmp._snapshot.hashes import LOOK_BYTES, SLOTS
from pytest_pdfcmp._snapshot.readable import page_lines

# A limit on what a snapshot may claim, above anything that is ever written.
MAX_TILES = 250_000

_JOINTS = tuple(Joint)


def encode_page(signature: Signature, number: int, fingerprint: str) -> StoredPage:
    """A page's entry for a snapshot."""
    page = signature.page
    columns = list(zip(*page.spans, strict=True)) or [()] * len(Span._fields)
    texts, joints, xs, ys, widths, reaches, angles, styles, masked = columns
    known = {style: index for index, style in enumerate(dict.fromkeys(styles))}
    record = {
        "frame": page.frame,
        "glyphs": page.glyph_digest,
        "styles": list(known),
        "items": page.items,
        "fonts": page.fonts,
        "pictures": signature.pictures,
        "defects": signature.problems,  # The format fixes this key.
        "clues": signature.clues,
        "summary": signature.summary,
        "text": texts,
        "joint": joints,
        "x": _steps(xs),
        "y": _steps(ys),
        "width": [round(20 * width) for width in widths],
        "last": [round(20 * (width - reach)) for width, reach in zip(widths, reaches, strict=True)],
        "angle": angles,
        "style": [known[style] for style in styles],
        "masked": masked,
        "ink": signature.inks,
    }
    return StoredPage(
        number,
        fingerprint,
        lines=(*page_lines(page), *signature.summary),
        hashes=f"{signature.look.hex()} {base64.b64encode(signature.minhash).decode()}".rstrip(),
        words=pack_record(record),
        graphics=_encode_grid(signature.graphics),
        ink=_encode_grid(signature.ink),
    )


def decode_page(stored: StoredPage) -> Page:
    """A page's words and items, without the work of unpacking its grids."""
    with reading(stored.number):
        return _page(unpack_record(stored.words))


def decode_problems(stored: StoredPage) -> tuple[tuple[PageProblem, ...], Clues | None]:
    """An entry's problems and clues, without the cost of its words."""
    with reading(stored.number):
        record = unpack_record(stored.words)
        return _problems(record), record.get("clues")


def decode_signature(stored: StoredPage) -> Signature:
    """All that an entry holds. Raises `DamagedSnapshot`."""
    with reading(stored.number):
        record = unpack_record(stored.words)
        look, minhash = decode_hashes(stored)
        # Format 1 has one more field before a picture's last.
        pictures = [
            Picture(as_box(box), lossy, checksum, as_number(grain), rest[-1])
            for box, lossy, checksum, grain, *rest in record["pictures"]
        ]
        return Signature(
            page=_page(record),
            inks=tuple(map(int, record["ink"])),
            pictures=tuple(pictures),
            minhash=minhash,
            look=look,
            graphics=_decode_grid(stored.graphics, 3),
            ink=_decode_grid(stored.ink, 1),
            problems=_problems(record),
            clues=record.get("clues"),
            summary=tuple(map(str, record.get("summary", ()))),
        )


def _problems(record: Any) -> tuple[PageProblem, ...]:
    return tuple(
        PageProblem(kind, str(text), box and as_box(box)) for kind, text, box in record.get("defects", ())
    )


def _page(record: Any) -> Page:
    styles = list(map(as_style, record["styles"]))
    columns = (
        map(str, record["text"]),
        [_JOINTS[joint] for joint in record["joint"]],
        _positions(record["x"]),
        _positions(record["y"]),
        [width / 20 for width in record["width"]],
        [(width - last) / 20 for width, last in zip(record["width"], record["last"], strict=True)],
        map(float, record["angle"]),
        [styles[style] for style in record["style"]],
        record["masked"],
    )
    width, height, rotation, crop = record["frame"]
    return Page(
        frame=Frame(as_number(width), as_number(height), int(rotation), as_box(crop)),
        spans=tuple(map(Span._make, zip(*columns, strict=True))),
        items=tuple(map(as_item, record["items"])),
        glyph_digest=str(record["glyphs"]),
        fonts=tuple(Font(str(name), bool(embedded)) for name, embedded in record.get("fonts", ())),
    )


def decode_hashes(stored: StoredPage) -> tuple[bytes, bytes]:
    """The look hash and the MinHash."""
    with reading(stored.number):
        look, _, slots = stored.hashes.partition(" ")
        look_bytes, minhash = bytes.fromhex(look), base64.b64decode(slots, validate=True)
        if len(look_bytes) != LOOK_BYTES or len(minhash) not in (0, 4 * SLOTS):
            raise ValueError("a hash has the wrong length")
        return look_bytes, minhash


def _steps(points: Sequence[float]) -> list[int]:
    """Twentieths of a point, each from the one before, which compresses well."""
    twentieths = [round(20 * value) for value in points]
    return [b - a for a, b in pairwise([0, *twentieths])]


def _positions(steps: Sequence[int]) -> list[float]:
    """Undoes `_steps`."""
    return [total / 20 for total in accumulate(steps)]


def _encode_grid(grid: Grid) -> str:
    header = f"{grid.tile:g} {grid.columns} {grid.rows}"
    if not grid.data:
        return header
    tiles = np.frombuffer(grid.data, np.uint8).reshape(grid.rows, grid.columns, grid.channels)
    # Each channel is stored as steps from the left, and colour as its difference from the channel before.
    planes = np.diff(tiles.transpose(2, 0, 1), axis=0, prepend=np.uint8(0))
    return f"{header} {pack(np.diff(planes, axis=2, prepend=np.uint8(0)).tobytes())}"


def _decode_grid(line: str, channels: int) -> Grid:
    tile, columns, rows, *packed = line.split(" ")
    shape = (channels, int(rows), int(columns))
    if min(shape) < 1 or shape[1] * shape[2] > MAX_TILES or as_number(tile) < 1:
        raise ValueError("a grid claims an impossible size")
    data = b""
    if packed:
        steps = np.frombuffer(unpack(packed[0], math.prod(shape)), np.uint8).reshape(shape)
        data = (
            steps.cumsum(axis=2, dtype=np.uint8).cumsum(axis=0, dtype=np.uint8).transpose(1, 2, 0).tobytes()
        )
    return Grid(float(tile), shape[2], shape[1], channels, data)
