"""Similarity: MinHash for words, dHash and pHash for looks."""

import hashlib
import zlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from pytest_pdfcmp._model.page import Grid
from pytest_pdfcmp._snapshot.grids import darkness_of

SLOTS = 128
SHINGLE_WORDS = 3
LOOK_BYTES = 16

# One multiply-add-shift hash for each slot, from constants that no random generator's version can alter.
_FACTORS, _OFFSETS = np.frombuffer(hashlib.shake_128(b"pdfcmp").digest(16 * SLOTS), "<u8").reshape(
    2, SLOTS, 1
)
_COSINES = np.cos(np.outer(np.arange(8), 2 * np.arange(32) + 1) * np.pi / 64)


def shingles(words: Sequence[str]) -> set[tuple[str, ...]]:
    if len(words) < SHINGLE_WORDS:
        return {tuple(words)} if words else set()
    return set(zip(*(words[offset:] for offset in range(SHINGLE_WORDS)), strict=False))


def jaccard(old: Sequence[str], new: Sequence[str]) -> float:
    """The share of their three-word sequences that two texts have in common."""
    a, b = shingles(old), shingles(new)
    return len(a & b) / len(a | b) if a or b else 1.0


def minhash(words: Sequence[str]) -> bytes:
    """Empty for a page without words."""
    if not words:
        return b""
    hashes = np.array([zlib.crc32(" ".join(s).encode(errors="replace")) for s in shingles(words)], np.uint64)
    lows = [
        (_FACTORS * part + _OFFSETS).min(axis=1) for part in np.split(hashes, range(4096, len(hashes), 4096))
    ]
    # The top bits of a minimum are mostly zero, so the middle ones are kept.
    return bytes((np.min(lows, axis=0) >> np.uint64(16)).astype("<u4").tobytes())


def look_hash(graphics: Grid, ink: Grid) -> bytes:
    across = _shrunk(graphics, (9, 8)) + _shrunk(ink, (9, 8))
    square = _shrunk(graphics, (32, 32)) + _shrunk(ink, (32, 32))
    # Rounding keeps floating-point noise on flat areas from deciding a bit.
    dhash = np.round(np.diff(across), 2) > 0
    frequencies = np.round(_COSINES @ square @ _COSINES.T, 1)
    return np.packbits([dhash, frequencies > np.median(frequencies)]).tobytes()


def _shrunk(grid: Grid, size: tuple[int, int]) -> NDArray[np.float64]:
    if not grid.data:
        return np.zeros(size[::-1])
    grey = darkness_of(grid) @ np.full(grid.channels, 1 / grid.channels, np.float32)
    return np.asarray(Image.fromarray(grey).resize(size, Image.Resampling.BOX), np.float64)


def look_similarity(old: bytes, new: bytes) -> float:
    """The share of bits on which two look hashes agree."""
    return 1 - (int.from_bytes(old) ^ int.from_bytes(new)).bit_count() / (8 * LOOK_BYTES)
