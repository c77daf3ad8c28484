"""Splits a content stream into instructions, each with its place among the bytes.

pikepdf's parser gives no places, or else takes ten times as long. Redaction leaves all other bytes as they
are, so that a later run can still tell from them which text differs. A misreading here passes no page,
since PDFium reads the result back.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pytest_pdfcmp._pdf.redaction.errors import RedactionError

UNREADABLE = "a page's content cannot be parsed"
# Brackets in a string need no escape while they are balanced. Deeper than this, they are refused.
MAX_BRACKET_DEPTH = 8

PATH_SEGMENTS = (b"l", b"c", b"v", b"y", b"re")
PAINTS = (b"S", b"s", b"f", b"F", b"f*", b"B", b"B*", b"b", b"b*")


def _literal(depth: int) -> bytes:
    inner = b"|" + _literal(depth - 1) if depth else b""
    return rb"\((?:[^\\()]++|\\.%s)*+\)" % inner


STRING = rb"(?:%s|<[0-9A-Fa-f\s]*+>)" % _literal(MAX_BRACKET_DEPTH)
NUMBER = rb"[-+.\d]++"
_REGULAR = rb"[^\s\0/\[\]<>(){}%]"
_COMMENT = rb"%[^\r\n]*+"
NAME = rb"/%s*+" % _REGULAR
_OPERAND = rb"[-+.\d\s\0\[\]]++|%s|<<|>>|%s|(?:true|false|null)(?!%s)|%s" % (NAME, STRING, _REGULAR, _COMMENT)
_INSTRUCTION = re.compile(
    rb"(?:[\s\0]++|%s)*+((?:%s)*+)(?:(%s++)|\Z)" % (_COMMENT, _OPERAND, _REGULAR), re.DOTALL
)
# An inline picture's data may hold any bytes. Only what follows the real end looks like text.
_END_OF_PICTURE = re.compile(rb"EI(?=\s[\t\n\r -~]{9}|\s*\Z|\s[\t\n\r -~]*\Z)")


class Instruction(NamedTuple):
    operator: bytes
    operands: bytes
    start: int
    end: int


def instructions(content: bytes) -> Iterator[Instruction]:
    """An inline picture is one instruction, `BI`."""
    at = 0
    while True:
        found = _INSTRUCTION.match(content, at)
        if not found:
            raise RedactionError(UNREADABLE)
        operands, operator = found.groups()
        if not operator:
            return
        at = found.end()
        if operator == b"BI":
            at = _end_of_picture(content, at)
        yield Instruction(operator, operands, found.start(1), at)


def _end_of_picture(content: bytes, start: int) -> int:
    header = _INSTRUCTION.match(content, start)
    end = header and header[2] == b"ID" and _END_OF_PICTURE.search(content, header.end())
    if not end:
        raise RedactionError(UNREADABLE)
    return end.end()


def numbers(operands: bytes, count: int) -> list[float]:
    """The last numbers among the operands, which are the ones that a viewer uses."""
    try:
        found = list(map(float, operands.split()[-count:]))
    except ValueError:
        raise RedactionError(UNREADABLE) from None
    return [0.0] * (count - len(found)) + found


def written(number: float) -> bytes:
    """A number as PDF writes it, which is never with an exponent."""
    return (b"%.6f" % number).rstrip(b"0").rstrip(b".")
