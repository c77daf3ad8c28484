"""Reads a font's /ToUnicode map, and rewrites the entries of any CMap."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

# The most that the CMap format allows.
MAX_BLOCK_ENTRIES = 100
# A range of more codes is a formula for a whole font, and tells nothing of the text.
MAX_LISTED_RANGE = 256

_BLOCK = re.compile(rb"(?:(?<!\d)(\d+)\s+)?begin(bf|cid)(char|range)(.*?)(?:end\2\3\s*|\Z)", re.DOTALL)
_HEX = rb"<([0-9A-Fa-f]*)>"
_CHAR = re.compile(_HEX + rb"(?:" + _HEX + rb"|/[^<]*)")
_RANGE = re.compile(_HEX + _HEX + rb"(?:" + _HEX + rb"|\[([^\]]*)\])")


class _Entry(NamedTuple):
    code: int
    code_digits: int
    target: bytes
    """UTF-16, in hexadecimal."""


class ToUnicode:
    def __init__(self, source: bytes) -> None:
        self._source = source
        self._entries: list[_Entry] = []
        self._formulas: list[bytes] = []
        for count, _, kind, body in _BLOCK.findall(self._source):
            body = re.sub(rb"%[^\r\n]*|\s+", b"", body)
            rows = (_CHAR if kind == b"char" else _RANGE).findall(body)
            # PDFium ignores a block that is miscounted.
            if len(rows) != int(count or 0):
                continue
            for row in rows:
                if kind == b"range":
                    self._entries += self._range_entries(*row)
                elif row[0]:
                    self._entries.append(_Entry(int(row[0], 16), len(row[0]), row[1]))
        self.texts: dict[int, str] = {}
        for code, _, target in self._entries:
            self.texts[code] = bytes.fromhex(target[: len(target) // 4 * 4].decode()).decode(
                "utf-16-be", "replace"
            )

    def _range_entries(self, low: bytes, high: bytes, start: bytes, array: bytes) -> Iterator[_Entry]:
        codes = range(int(low or b"0", 16), int(high or b"0", 16) + 1)
        if not start:
            for code, target in zip(codes, re.findall(_HEX, array), strict=False):
                yield _Entry(code, len(low), target)
        elif codes.stop - codes.start > MAX_LISTED_RANGE:
            self._formulas.append(b"<%s> <%s> <%s>" % (low, high, start))
        else:
            for target_number, code in enumerate(codes, int(start, 16)):
                yield _Entry(code, len(low), b"%0*X" % (len(start), target_number))

    def code_length(self, code: int) -> int:
        """In bytes."""
        return next((entry.code_digits + 1) // 2 for entry in self._entries if entry.code == code)

    def only(self, codes: Collection[int]) -> bytes:
        """The map of these codes. Each gets its own entry, since a range would tell of its neighbours."""
        kept = sorted(entry for entry in self._entries if entry.code in codes)
        rows = [b"<%0*X> <%s>" % (entry.code_digits, entry.code, entry.target.upper()) for entry in kept]
        return with_entries(self._source, blocks(b"bfchar", rows) + blocks(b"bfrange", self._formulas))


def blocks(kind: bytes, rows: Sequence[bytes]) -> bytes:
    written = b""
    for at in range(0, len(rows), MAX_BLOCK_ENTRIES):
        block = rows[at : at + MAX_BLOCK_ENTRIES]
        written += b"%d begin%s\n%s\nend%s\n" % (len(block), kind, b"\n".join(block), kind)
    return written


def with_entries(source: bytes, new_blocks: bytes) -> bytes:
    """A CMap with these blocks in place of all its own."""
    replacements = iter([new_blocks])
    return _BLOCK.sub(lambda _: next(replacements, b""), source)
