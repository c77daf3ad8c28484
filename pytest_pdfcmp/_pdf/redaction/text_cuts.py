"""Writes the instructions that show text again, without the codes that are cut.

No other glyph moves. Nothing is left of the widths of the single glyphs, which could spell the value.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

import pikepdf

from pytest_pdfcmp._model.redaction import STAND_IN
from pytest_pdfcmp._pdf.redaction.errors import RedactionError
from pytest_pdfcmp._pdf.redaction.instructions import NAME, NUMBER, Instruction, numbers, written
from pytest_pdfcmp._pdf.redaction.targets import Fate

STAND_IN_FONT = "/PdfcmpMask"
# In em: that of every glyph of Courier.
STAND_IN_WIDTH = 0.6
# In text space. A smaller step is the noise of arithmetic.
MIN_STEP = 1e-5

STAND_IN_SHOW = re.compile(
    rb"%s %s Tf 0 Tc %s Tz \(#+\) Tj %s %s Tf %s Tc %s Tz"
    % (STAND_IN_FONT.encode(), NUMBER, NUMBER, NAME, NUMBER, NUMBER, NUMBER)
)
_TO_UNICODE = (
    "/CIDInit /ProcSet findresource begin 12 dict begin begincmap /CMapName /PdfcmpMask def /CMapType 2 def"
    " 1 begincodespacerange <00> <FF> endcodespacerange"
    f" 1 beginbfchar <23> <{ord(STAND_IN):04X}> endbfchar"
    " endcmap CMapName currentdict /CMap defineresource pop end end"
)
_NEW_LINES = (b"ET", b"Tm", b"BT")


class TextStyle(NamedTuple):
    """The text state, as the instructions set it."""

    font_name: bytes = b""
    font: Any = None
    size: float = 0
    char_spacing: float = 0
    word_spacing: float = 0
    stretch: float = 1
    leading: float = 0
    rise: float = 0


@dataclass(slots=True)
class ShownCode:
    """Its places are in text space, from where the line was last set."""

    data: bytes
    x: float
    end: float
    pen: float
    """Where it leaves the pen, with the spacing that follows it."""
    fate: Fate = Fate.KEEP
    size: float = 0
    """For its stand-in. Negative if that must be turned over."""


class Show(NamedTuple):
    """An instruction that shows text. `start` and `end` are where it finds and leaves the pen."""

    position: int
    """Among the instructions."""
    style: TextStyle
    codes: list[ShownCode]
    start: float
    end: float

    @property
    def is_cut(self) -> bool:
        return any(code.fate is not Fate.KEEP for code in self.codes)


class Splice(NamedTuple):
    start: int
    end: int
    content: bytes


def stand_in_font(pdf: pikepdf.Pdf) -> Any:
    font = pikepdf.Dictionary(
        Type=pikepdf.Name.Font,
        Subtype=pikepdf.Name.Type1,
        BaseFont=pikepdf.Name.Courier,
        ToUnicode=pdf.make_stream(_TO_UNICODE.encode()),
    )
    return pdf.make_indirect(font)


def codes_of(shows: Sequence[Show]) -> list[ShownCode]:
    codes: list[ShownCode] = []
    for show in shows:
        codes += show.codes
    return codes


def text_splices(shows: Sequence[Show], stream: Sequence[Instruction]) -> Iterator[Splice]:
    """For the shows of one content stream that have something cut."""
    for group in _groups(shows, stream):
        first, last = group[0].position, group[-1].position
        content = _line_start(stream[first]) + _rewritten(group)
        # The steps within the group are gone, so the line's start lags behind by their sum.
        lag = sum(numbers(step.operands, 2)[0] for step in stream[first:last] if step.operator == b"Td")
        following = stream[last + 1] if last + 1 < len(stream) else None
        end = stream[last].end
        if lag and following and following.operator == b"Td":
            right, up = numbers(following.operands, 2)
            content += b" %s %s Td" % (written(right + lag), written(up))
            end = following.end
        elif lag and following and following.operator not in _NEW_LINES:
            advance = group[-1].end - group[0].start - lag
            content += b" %s 0 Td [%s] TJ" % (written(lag), _kern(advance, group[-1].style))
        yield Splice(stream[first].start, end, content)


def _groups(shows: Sequence[Show], stream: Sequence[Instruction]) -> list[list[Show]]:
    """Browsers show one glyph at a time, with a step along the line after each."""
    groups: list[list[Show]] = []
    for show in shows:
        between = stream[groups[-1][-1].position + 1 : show.position][:2] if groups else None
        is_plain = stream[show.position].operator in (b"Tj", b"TJ")
        if between is not None and is_plain and len(between) < 2 and all(map(_is_level_step, between)):
            groups[-1].append(show)
        else:
            groups.append([show])
    return groups


def _is_level_step(instruction: Instruction) -> bool:
    return instruction.operator == b"Td" and not numbers(instruction.operands, 2)[1]


def _line_start(instruction: Instruction) -> bytes:
    """What `'` and `"` do before they show their string."""
    if instruction.operator == b'"':
        word_spacing, char_spacing = re.findall(NUMBER, instruction.operands)[:2]
        return b" %s Tw %s Tc T* " % (word_spacing, char_spacing)
    return b" T* " if instruction.operator == b"'" else b""


def _rewritten(group: Sequence[Show]) -> bytes:
    style, pen = group[0].style, group[0].start
    parts: list[bytes] = []
    array: list[bytes] = []

    def move_to(x: float) -> None:
        nonlocal pen
        if abs(x - pen) > MIN_STEP:
            array.append(_kern(x - pen, style))
        pen = x

    def close_array() -> None:
        if array:
            parts.append(b"[%s] TJ" % b" ".join(array))
        array.clear()

    for fate, stretch in groupby(codes_of(group), lambda code: code.fate):
        codes = list(stretch)
        if fate is Fate.KEEP:
            for code in codes:
                move_to(code.x)
                array.append(b"<%s>" % code.data.hex().encode())
                pen = code.pen
        for start, end in _extents(codes) if fate is Fate.REPLACE else ():
            move_to(start)
            close_array()
            parts.append(_stand_in(end - start, max(codes, key=lambda code: abs(code.size)).size, style))
            pen = end
    move_to(group[-1].end)
    close_array()
    return b" ".join(parts) or b"[] TJ"


def _extents(codes: Sequence[ShownCode]) -> list[tuple[float, float]]:
    """One string may reach over several cells of a row, and its stand-ins must not."""
    extents: list[tuple[float, float]] = []
    for code in codes:
        if extents and abs(code.x - extents[-1][1]) < STAND_IN_WIDTH * abs(code.size):
            extents[-1] = extents[-1][0], code.end
        else:
            extents.append((code.x, code.end))
    return [(start, end) for start, end in extents if abs(end - start) > MIN_STEP]


def _stand_in(width: float, size: float, style: TextStyle) -> bytes:
    count = max(1, round(abs(width / size) / STAND_IN_WIDTH))
    stretch = width / (count * STAND_IN_WIDTH * size)
    return b"%s %s Tf 0 Tc %s Tz (%s) Tj %s %s Tf %s Tc %s Tz" % (
        STAND_IN_FONT.encode(),
        written(size),
        written(100 * stretch),
        b"#" * count,
        style.font_name,
        written(style.size),
        written(style.char_spacing),
        written(100 * style.stretch),
    )


def _kern(step: float, style: TextStyle) -> bytes:
    if not style.size * style.stretch:
        raise RedactionError("some text has no size")
    return written(-1000 * step / (style.size * style.stretch))
