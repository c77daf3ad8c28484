"""Follows the text state of a content stream as PDFium does, to tell where each character code is drawn."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import pikepdf

from pytest_pdfcmp._pdf.document import Matrix
from pytest_pdfcmp._pdf.redaction.edits import Key, Resources
from pytest_pdfcmp._pdf.redaction.errors import RedactionError
from pytest_pdfcmp._pdf.redaction.font_metrics import FontMetrics
from pytest_pdfcmp._pdf.redaction.instructions import (
    NAME,
    STRING,
    UNREADABLE,
    Instruction,
    instructions,
    numbers,
)
from pytest_pdfcmp._pdf.redaction.text_cuts import ShownCode, TextStyle
from pytest_pdfcmp._pdf.structure import number_of

Handlers = Mapping[bytes, Callable[[Instruction], None]]

_STRING, _NAME = re.compile(STRING, re.DOTALL), re.compile(NAME)
_TEXT_SETTINGS = {
    b"Tc": "char_spacing",
    b"Tw": "word_spacing",
    b"TL": "leading",
    b"Ts": "rise",
    b"Tz": "stretch",
}


class FontCache:
    """For all the pages of one file."""

    def __init__(self) -> None:
        self._metrics: dict[Key, FontMetrics] = {}

    def metrics_of(self, font: Any) -> FontMetrics:
        if not getattr(font, "is_indirect", False):
            return FontMetrics(font)
        if font.objgen not in self._metrics:
            self._metrics[font.objgen] = FontMetrics(font)
        return self._metrics[font.objgen]


@dataclass
class _State:
    """What `q` saves. PDFium saves the place of text with it."""

    to_display: Any
    style: TextStyle
    line_matrix: Any = field(default_factory=Matrix)
    line_start: float = 0
    """Along the line matrix, as is the pen."""
    pen: float = 0
    unmeasured: tuple[tuple[bytes, TextStyle], ...] = ()
    """The shows that the pen has yet to pass. Most lines hold no target, and are never measured."""

    @property
    def text_to_display(self) -> Any:
        return self.line_matrix.multiply(self.to_display)


class TextInterpreter(ABC):
    def __init__(self, resources: Resources, fonts: FontCache, to_display: Any, style: TextStyle) -> None:
        self._resources, self._fonts = resources, fonts
        self._state = _State(to_display, style)
        self._saved: list[_State] = []
        self._is_on_new_line = True
        """Set whenever the matrix of the line changes, for a subclass to reset."""
        self._position = 0
        self._font_settings: dict[bytes, tuple[bytes, Any, float]] = {}

    @abstractmethod
    def _show(self, instruction: Instruction) -> None:
        """It must measure the show, or else add it to those that are unmeasured."""

    def _follow(self, content: bytes) -> list[Instruction]:
        stream, handlers = list(instructions(content)), self._handlers()
        for self._position, instruction in enumerate(stream):
            if handler := handlers.get(instruction.operator):
                handler(instruction)
        return stream

    def _handlers(self) -> Handlers:
        return {
            b"q": self._save,
            b"Q": self._restore,
            b"cm": self._transform,
            b"BT": self._begin_text,
            b"Tm": self._set_text_matrix,
            b"T*": self._next_line,
            b"Tf": self._set_font,
            **dict.fromkeys((b"Td", b"TD"), self._step),
            **dict.fromkeys(_TEXT_SETTINGS, self._set_text_state),
            **dict.fromkeys((b"Tj", b"TJ"), self._show),
            **dict.fromkeys((b"'", b'"'), self._show_on_next_line),
        }

    def _save(self, _: Instruction) -> None:
        self._saved.append(_State(**vars(self._state)))

    def _restore(self, _: Instruction) -> None:
        if self._saved:
            self._state, self._is_on_new_line = self._saved.pop(), True

    def _transform(self, instruction: Instruction) -> None:
        self._state.to_display = Matrix(*numbers(instruction.operands, 6)).multiply(self._state.to_display)
        self._is_on_new_line = True

    def _set_line(self, matrix: Any) -> None:
        state = self._state
        state.line_matrix, state.line_start, state.pen, state.unmeasured = matrix, 0, 0, ()
        self._is_on_new_line = True

    def _begin_text(self, _: Instruction) -> None:
        self._set_line(Matrix())

    def _set_text_matrix(self, instruction: Instruction) -> None:
        self._set_line(Matrix(*numbers(instruction.operands, 6)))

    def _step(self, instruction: Instruction) -> None:
        right, up = numbers(instruction.operands, 2)
        if instruction.operator == b"TD":
            self._state.style = self._state.style._replace(leading=-up)
        self._move(right, up)

    def _next_line(self, _: Instruction) -> None:
        self._move(0, -self._state.style.leading)

    def _move(self, right: float, up: float) -> None:
        state = self._state
        if up:
            self._set_line(Matrix(1, 0, 0, 1, state.line_start + right, up).multiply(state.line_matrix))
        else:
            state.pen = state.line_start = state.line_start + right
            state.unmeasured = ()

    def _set_font(self, instruction: Instruction) -> None:
        # Browsers set the same font again for each line.
        if instruction.operands not in self._font_settings:
            name, (size,) = name_in(instruction), numbers(instruction.operands, 1)
            self._font_settings[instruction.operands] = name, self._resources.find("/Font", name), size
        self._state.style = TextStyle(*self._font_settings[instruction.operands], *self._state.style[3:])

    def _set_text_state(self, instruction: Instruction) -> None:
        (value,) = numbers(instruction.operands, 1)
        name = _TEXT_SETTINGS[instruction.operator]
        setting: dict[str, Any] = {name: value / 100 if name == "stretch" else value}
        self._state.style = self._state.style._replace(**setting)

    def _show_on_next_line(self, instruction: Instruction) -> None:
        string = _STRING.search(instruction.operands)
        if instruction.operator == b'"' and string:
            word_spacing, char_spacing = numbers(instruction.operands[: string.start()], 2)
            style = self._state.style._replace(word_spacing=word_spacing, char_spacing=char_spacing)
            self._state.style = style
        self._next_line(instruction)
        self._show(instruction._replace(operands=string[0] if string else b""))

    def _measure(self, operands: bytes, style: TextStyle) -> list[ShownCode]:
        """Moves the pen past the codes."""
        metrics, pen, codes = self._fonts.metrics_of(style.font), self._state.pen, []
        for element in show_elements(operands):
            if isinstance(element, float):
                pen -= element / 1000 * style.size * style.stretch
                continue
            for data, width in metrics.codes(element):
                spacing = style.char_spacing + (style.word_spacing if data == b" " else 0)
                end = pen + width * style.size * style.stretch
                codes.append(ShownCode(data, pen, end, end + spacing * style.stretch))
                pen = codes[-1].pen
        self._state.pen = pen
        return codes


def name_in(instruction: Instruction) -> bytes:
    names: list[bytes] = _NAME.findall(instruction.operands)
    return names[-1] if names else b"/"


@lru_cache(maxsize=512)  # Browsers show one glyph at a time.
def show_elements(operands: bytes) -> list[bytes | float]:
    """The strings of a show, and the steps between them."""
    array = operands if operands.startswith(b"[") else b"[%s]" % operands
    try:
        parsed = pikepdf.Object.parse(array.rstrip()).as_list()
    except pikepdf.PdfError:
        raise RedactionError(UNREADABLE) from None
    return [bytes(part) if isinstance(part, pikepdf.String) else number_of(part) * 1.0 for part in parsed]
