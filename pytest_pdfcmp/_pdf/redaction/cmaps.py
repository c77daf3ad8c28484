"""A composite font's encoding: how its strings split into codes, and each code's CID."""

import re
from typing import Any, Protocol

import pikepdf

from pytest_pdfcmp._pdf.redaction.errors import RedactionError

UNREADABLE = "a font's encoding cannot be read"
_NUMBER = re.compile(rb"<([0-9A-Fa-f\s]*)>|(\d+)")


class CMap(Protocol):
    is_vertical: bool

    def split(self, data: bytes) -> list[bytes]: ...

    def cid(self, code: bytes) -> int: ...


def read_cmap(encoding: Any) -> CMap:
    """The CMap that a composite font's /Encoding names or holds."""
    if isinstance(encoding, pikepdf.Stream):
        try:
            return EmbeddedCMap(encoding.read_bytes())
        except (pikepdf.PdfError, ValueError) as error:
            raise RedactionError(UNREADABLE) from error
    if not isinstance(encoding, pikepdf.Name):
        raise RedactionError(UNREADABLE)
    name = encoding.unparse().decode("latin-1")[1:]
    return IdentityCMap(name) if name in ("Identity-H", "Identity-V") else PredefinedCMap(name)


def _chunks(data: bytes, size: int) -> list[bytes]:
    return [data[at : at + size] for at in range(0, len(data), size)]


class IdentityCMap:
    def __init__(self, name: str) -> None:
        self.is_vertical = name.endswith("V")

    def split(self, data: bytes) -> list[bytes]:
        return _chunks(data, 2)

    def cid(self, code: bytes) -> int:
        # PDFium completes a string of odd length with a zero.
        return int.from_bytes(code.ljust(2, b"\0"))


class PredefinedCMap:
    def __init__(self, name: str) -> None:
        from pdfminer import cmapdb

        # pdfminer makes a file's path of the name.
        if not re.fullmatch(r"[A-Za-z0-9-]+", name):
            raise RedactionError(UNREADABLE)
        try:
            cmap = cmapdb.CMapDB.get_cmap(name)
        except (cmapdb.CMapDB.CMapNotFound, AttributeError) as error:
            raise RedactionError(UNREADABLE) from error
        if not isinstance(cmap, cmapdb.CMap):
            raise RedactionError(UNREADABLE)
        self.is_vertical = name.endswith("V")
        self._tree: dict[int, Any] = cmap.code2cid
        # PDFium reads a surrogate pair as two codes.
        self._is_two_bytes = "UCS2" in name or "UTF16" in name

    def split(self, data: bytes) -> list[bytes]:
        if self._is_two_bytes:
            return _chunks(data, 2)
        codes = []
        start, node = 0, self._tree
        for end, byte in enumerate(data, 1):
            node = node.get(byte, 0)
            if isinstance(node, int) or end == len(data):
                codes.append(data[start:end])
                start, node = end, self._tree
        return codes

    def cid(self, code: bytes) -> int:
        node: Any = self._tree
        for byte in code:
            node = node.get(byte) if isinstance(node, dict) else None
        return node if isinstance(node, int) else 0


class EmbeddedCMap:
    """Like PDFium, this does not follow `usecmap`."""

    def __init__(self, source: bytes) -> None:
        source = re.sub(rb"%[^\r\n]*", b"", source)
        self.is_vertical = re.search(rb"/WMode\s+[1-9]", source) is not None
        self._code_spaces: list[tuple[bytes, bytes]] = []
        self._ranges: list[tuple[int, int, int]] = []
        for kind, body in re.findall(rb"begin(codespacerange|cidrange|cidchar)([^n]*)nd", source):
            values = []
            for digits, decimal in _NUMBER.findall(body):
                values.append(int(decimal).to_bytes(4) if decimal else bytes.fromhex(digits.decode()))
            numbers = list(map(int.from_bytes, values))
            if kind == b"codespacerange":
                self._code_spaces += zip(values[::2], values[1::2], strict=True)
            elif kind == b"cidchar":
                self._ranges += zip(numbers[::2], numbers[::2], numbers[1::2], strict=True)
            else:
                self._ranges += zip(numbers[::3], numbers[1::3], numbers[2::3], strict=True)

    def split(self, data: bytes) -> list[bytes]:
        if len(self._code_spaces) < 2:
            return _chunks(data, 1 if self._code_spaces and len(self._code_spaces[0][0]) != 2 else 2)
        codes = []
        at = 0
        while at < len(data):
            codes.append(self._code_at(data, at))
            at += len(codes[-1])
        return codes

    def _code_at(self, data: bytes, at: int) -> bytes:
        for low, high in self._code_spaces:
            code = data[at : at + len(low)]
            is_whole = 0 < len(code) == len(low) == len(high)
            if is_whole and all(a <= byte <= b for a, byte, b in zip(low, code, high, strict=True)):
                return code
        raise RedactionError("some text is outside its font's encoding")

    def cid(self, code: bytes) -> int:
        number = int.from_bytes(code)
        for low, high, first_cid in reversed(self._ranges):
            if low <= number <= high:
                return first_cid + number - low
        return 0
