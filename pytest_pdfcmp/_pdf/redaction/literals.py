"""Looks for any of many literal values in bytes, however they are encoded or escaped."""

import binascii
import html
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from urllib.parse import unquote_to_bytes

import numpy as np
from numpy.typing import NDArray

from pytest_pdfcmp._pdf.redaction.matches import ENTITY

# The bytes of a value's start that are looked up at each offset: one 64-bit word.
PREFIX_BYTES = 8
# How much is searched at once. The arrays for it take about twenty times as much.
CHUNK_BYTES = 1 << 20

# A table of 4 MB, which ten thousand prefixes leave nearly empty.
_HASH_BITS = 22
_HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)  # Fibonacci hashing
_CHARACTER_WIDTHS = {"utf-8": 1, "pdfdoc_pikepdf": 1, "cp1252": 1, "utf-16-be": 2, "utf-16-le": 2}
_HEX_RUN = re.compile(rb"[0-9a-fA-F]{%d,}" % (2 * PREFIX_BYTES))
_ENTITY = re.compile(ENTITY.encode())
_PERCENT_ESCAPE = re.compile(rb"%[0-9a-fA-F]{2}")
_NUMBER_BEFORE = re.compile(rb"\d\.?\Z")
_NUMBER_AFTER = re.compile(rb"\.?\d")
# Between pieces that are searched as one. It is no part of a text or a number.
SEPARATOR = b"\xff\xff\xff\xff"


class Literals:
    """A value of digits alone is not found inside a longer number."""

    def __init__(self, values: Iterable[str]) -> None:
        # For a value of digits, the bytes that each of its characters takes; otherwise 0.
        self._digit_widths: dict[bytes, int] = {}
        for value in values:
            if len(value) < PREFIX_BYTES:
                raise ValueError(f"a value to search for needs at least {PREFIX_BYTES} characters")
            for encoding, width in _CHARACTER_WIDTHS.items():
                with suppress(UnicodeError):
                    self._digit_widths[value.encode(encoding)] = width if value.isdigit() else 0
        self._lengths: dict[bytes, set[int]] = defaultdict(set)
        self._table = np.zeros(1 << _HASH_BITS, dtype=bool)
        for encoded in self._digit_widths:
            self._lengths[encoded[:PREFIX_BYTES]].add(len(encoded))
        self._table[_hashes(np.frombuffer(b"".join(self._lengths), dtype="<u8"))] = True

    def occur_in(self, content: bytes) -> bool:
        return bool(self._lengths) and any(map(self._occur_plainly, _unescapings(content)))

    def _occur_plainly(self, content: bytes) -> bool:
        for start in self._candidates(content):
            for length in self._lengths.get(content[start : start + PREFIX_BYTES], ()):
                found = content[start : start + length]
                width = self._digit_widths.get(found)
                if width == 0 or (width and not _is_in_number(content, start, start + len(found), width)):
                    return True
        return False

    def _candidates(self, content: bytes) -> Iterator[int]:
        offsets = len(content) - PREFIX_BYTES + 1
        for start in range(0, offsets, CHUNK_BYTES):
            count = min(CHUNK_BYTES, offsets - start)
            words = np.ndarray((count,), dtype="<u8", buffer=content, offset=start, strides=(1,))
            yield from (np.flatnonzero(self._table[_hashes(words)]) + start).tolist()


def _hashes(words: NDArray[np.uint64]) -> NDArray[np.uint64]:
    return (words * _HASH_FACTOR) >> np.uint64(64 - _HASH_BITS)


def _is_in_number(content: bytes, start: int, end: int, width: int) -> bool:
    before, after = content[max(0, start - 2 * width) : start], content[end : end + 2 * width]
    if width > 1:
        before, after = before.replace(b"\0", b""), after.replace(b"\0", b"")
    return bool(_NUMBER_BEFORE.search(before) or _NUMBER_AFTER.match(after))


def _unescapings(content: bytes) -> Iterator[bytes]:
    yield content
    if runs := _HEX_RUN.findall(content):
        for skipped in (0, 1):
            digits = (run[skipped : len(run) - (len(run) - skipped) % 2] for run in runs)
            yield SEPARATOR.join(map(binascii.unhexlify, digits))
    if b"\0" in content and (b"&" in content or b"%" in content):
        content = content.replace(b"\0", b"")  # Escapes are ASCII, which in UTF-16 has zero bytes between.
    if _ENTITY.search(content):
        content = _ENTITY.sub(lambda entity: html.unescape(entity[0].decode()).encode(), content)
        yield content
    if _PERCENT_ESCAPE.search(content):
        yield unquote_to_bytes(content)
    if b"+" in content:
        yield unquote_to_bytes(content.replace(b"+", b" "))
