"""Prunes Type 1 programs, by cutting definitions out of their PostScript."""

import re
from typing import NamedTuple

from fontTools.encodings.StandardEncoding import StandardEncoding
from fontTools.misc import eexec
from fontTools.misc.psCharStrings import T1CharString

from pytest_pdfcmp._pdf.redaction.font_programs.shown import Program, Shown

# From the Type 1 specification.
EEXEC_KEY, CHAR_STRING_KEY, DEFAULT_RANDOM_BYTES = 55665, 4330, 4
# The first subroutines serve flex and hint replacement in every font.
STANDARD_SUBROUTINES = range(4)

_ENCODING_ENTRY = re.compile(rb"dup\s+(8#)?(\d+)\s*/([^\s/]+)\s+put\s*")
_DEFINITION = re.compile(rb"(?:dup\s+(\d+)|/([^\s/]+))\s+(\d+)\s+(?:RD|-\|) ")
_DEFINITION_END = re.compile(rb"\s*(?:noaccess\s+)?\S+\s*")


class _Definition(NamedTuple):
    key: int | str
    """A subroutine's number or a glyph's name."""
    start: int
    end: int
    encrypted: bytes


def pruned_type1(data: bytes, shown: Shown) -> Program:
    start = _found(re.search(rb"currentfile\s+eexec[ \t\r\n]+", data)).end()
    clear, private = data[:start], eexec.decrypt(data[start:], EEXEC_KEY)[0]
    end = _found(re.search(rb"currentfile\s+closefile\s?", private)).end()
    private, trailer = private[:end], data[start + end :]

    definitions = _definitions(private)
    names = {definition.key for definition in definitions if isinstance(definition.key, str)}
    if not names or shown.glyph_ids:
        raise ValueError("the glyphs cannot be told")
    built_in = {_code(entry): entry[3].decode("latin-1") for entry in _ENCODING_ENTRY.finditer(clear)}
    stated = re.search(rb"/lenIV\s+(-?\d+)", private)
    tracer = _CallTracer(definitions, int(stated[1]) if stated else DEFAULT_RANDOM_BYTES)
    wanted = shown.glyph_names(names, built_in or dict(enumerate(StandardEncoding)))
    for name in {".notdef", *wanted} & names:
        tracer.trace_glyph(name)

    clear = _ENCODING_ENTRY.sub(
        lambda entry: entry[0] if entry[3].decode("latin-1") in wanted else b"", clear
    )
    pieces = []
    at = 0
    for definition in definitions:
        if definition.key not in tracer.reached:
            pieces.append(private[at : definition.start])
            at = definition.end
    encrypted = eexec.encrypt(b"".join(pieces) + private[at:], EEXEC_KEY)[0]
    lengths = {"/Length1": len(clear), "/Length2": len(encrypted), "/Length3": len(trailer)}
    return Program(clear + encrypted + trailer, lengths)


def _found(match: re.Match[bytes] | None) -> re.Match[bytes]:
    if match is None:
        raise ValueError("not a Type 1 program in binary form")
    return match


def _code(entry: re.Match[bytes]) -> int:
    return int(entry[2], 8 if entry[1] else 10)


def _definitions(private: bytes) -> list[_Definition]:
    definitions = []
    at = 0
    while head := _DEFINITION.search(private, at):
        data_end = head.end() + int(head[3])
        at = _found(_DEFINITION_END.match(private, data_end)).end()
        key = int(head[1]) if head[1] else head[2].decode("latin-1")
        definitions.append(_Definition(key, head.start(), at, private[head.end() : data_end]))
    return definitions


class _CallTracer:
    """Finds the subroutines and other glyphs that a glyph draws with."""

    def __init__(self, definitions: list[_Definition], random_bytes: int) -> None:
        self._encrypted = {definition.key: definition.encrypted for definition in definitions}
        self._random_bytes = random_bytes
        self.reached: set[int | str] = set(STANDARD_SUBROUTINES)

    def trace_glyph(self, name: str) -> None:
        if name not in self.reached:
            self._run(name, [], [])

    def _run(self, key: int | str, operands: list[int], results: list[int]) -> None:
        self.reached.add(key)
        bytecode = self._encrypted[key]
        if self._random_bytes >= 0:
            bytecode = eexec.decrypt(bytecode, CHAR_STRING_KEY)[0][self._random_bytes :]
        char_string = T1CharString(bytecode)
        char_string.decompile()
        for token in char_string.program:
            if not isinstance(token, str):
                operands.append(token)
            elif token == "callsubr":
                self._run(operands.pop(), operands, results)
            elif token == "callothersubr":
                # Hint replacement passes a subroutine's number through PostScript and back.
                operands.pop()
                results[:] = [operands.pop() for _ in range(operands.pop())]
            elif token == "pop":
                operands.append(results.pop() if results else 0)
            elif token == "div":
                operands.pop()
            elif token == "seac":
                for code in operands[-2:]:
                    self.trace_glyph(StandardEncoding[code])
            elif token != "return":
                operands.clear()
