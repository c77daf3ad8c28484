"""Follows a content stream as PDFium does, to find the instructions that draw the targets."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

import pikepdf

from pytest_pdfcmp._model.files import digest_of
from pytest_pdfcmp._pdf.document import Matrix
from pytest_pdfcmp._pdf.redaction.edits import Edit, Key, Resources, Usage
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
from pytest_pdfcmp._pdf.redaction.pictures import code_drawing, inverse, parts_of_picture
from pytest_pdfcmp._pdf.redaction.targets import Fate, GlyphIndex, Line, Targets
from pytest_pdfcmp._pdf.redaction.text_cuts import Show, ShownCode, Splice, TextStyle, text_splices
from pytest_pdfcmp._pdf.structure import MAX_DEPTH, entry, listed, number_of, text_of

_STRING, _NAME = re.compile(STRING, re.DOTALL), re.compile(NAME)
_TAG_TEXT = re.compile(rb"/(?:ActualText|Alt|E)\s*%s" % STRING, re.DOTALL)
_ACTUAL_TEXT = re.compile(rb"/ActualText\s*%s" % STRING, re.DOTALL)
_MCID = re.compile(rb"/MCID\s+(\d+)")
_TEXT_SETTINGS = {
    b"Tc": "char_spacing",
    b"Tw": "word_spacing",
    b"TL": "leading",
    b"Ts": "rise",
    b"Tz": "stretch",
}
_PATH_SEGMENTS = (b"l", b"c", b"v", b"y", b"re")
_PAINTS = (b"S", b"s", b"f", b"F", b"f*", b"B", b"B*", b"b", b"b*")


@dataclass
class Drawing:
    """What the streams of a page, or of one appearance, share while they are followed."""

    targets: Targets
    usage: Usage
    mask: Callable[[str], str]
    metrics: dict[Key, FontMetrics]
    erases_all_text: bool = False
    marks_painted: int = 0
    tag_ids: set[int] = field(default_factory=set)
    """The MCIDs of the marked content that lost glyphs."""
    followed_masks: set[tuple[Key, tuple[float, ...]]] = field(default_factory=set)
    """Soft masks, each with the matrix under which it was set."""

    def __post_init__(self) -> None:
        self.glyphs = GlyphIndex(self.targets.glyphs)

    def metrics_of(self, font: Any) -> FontMetrics:
        if not getattr(font, "is_indirect", False):
            return FontMetrics(font)
        if font.objgen not in self.metrics:
            self.metrics[font.objgen] = FontMetrics(font)
        return self.metrics[font.objgen]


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


@dataclass
class _MarkedContent:
    instruction: Instruction
    has_actual_text: bool
    shows: list[Show] = field(default_factory=list)


class Interpreter:
    def __init__(
        self, drawing: Drawing, resources: Resources, to_display: Any, style: TextStyle, depth: int = 0
    ) -> None:
        self._drawing, self._resources, self._depth = drawing, resources, depth
        self._state = _State(to_display, style)
        self._saved: list[_State] = []
        self._line: Line | bool | None = False
        """False until it is looked up."""
        self._position = 0
        self._shows: list[Show] = []
        self._unmeasured: dict[bytes, tuple[Any, set[bytes]]] = {}
        """By font name: the font, and the operands of its shows that hold no target."""
        self._soft_masks: dict[bytes, Any] = {}
        """By the name of a graphics state."""
        self._marked: list[_MarkedContent] = []
        self._closed: list[_MarkedContent] = []
        self._path: list[Instruction] = []
        self._splices: list[Splice] = []
        self._edit = Edit(b"")

    def run(self, content: bytes) -> Edit | None:
        """None if nothing is to change."""
        stream = list(instructions(content))
        for self._position, instruction in enumerate(stream):
            if handler := _HANDLERS.get(instruction.operator):
                handler(self, instruction)
        for marked in [*self._closed, *self._marked]:
            self._redact_marked_content(marked)
        self._record_usage()
        self._splices += text_splices([show for show in self._shows if show.is_cut], stream)
        if not self._splices:
            return None
        parts, done = [], 0
        for start, end, replacement in sorted(self._splices):
            parts += [content[done:start], replacement]
            done = end
        return replace(self._edit, content=b"".join([*parts, content[done:]]))

    def _save(self, _: Instruction) -> None:
        self._saved.append(_State(**vars(self._state)))

    def _restore(self, _: Instruction) -> None:
        if self._saved:
            self._state, self._line = self._saved.pop(), False

    def _transform(self, instruction: Instruction) -> None:
        self._state.to_display = Matrix(*numbers(instruction.operands, 6)).multiply(self._state.to_display)
        self._line = False

    def _set_line(self, matrix: Any) -> None:
        state = self._state
        state.line_matrix, state.line_start, state.pen, state.unmeasured = matrix, 0, 0, ()
        self._line = False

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
        name = _name_in(instruction)
        (size,) = numbers(instruction.operands, 1)
        font = self._resources.find("/Font", name)
        self._state.style = self._state.style._replace(font_name=name, font=font, size=size)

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

    def _show(self, instruction: Instruction) -> None:
        state, style, drawing = self._state, self._state.style, self._drawing
        if self._line is False:
            self._line = drawing.glyphs.along(state.line_matrix.multiply(state.to_display))
        if not (self._line or drawing.erases_all_text):
            state.unmeasured += ((instruction.operands, style),)
            self._unmeasured.setdefault(style.font_name, (style.font, set()))[1].add(instruction.operands)
            return
        for operands, earlier_style in state.unmeasured:
            self._measure(operands, earlier_style)
        state.unmeasured, start = (), state.pen
        codes = self._measure(instruction.operands, style)
        self._decide(codes, style)
        self._shows.append(Show(self._position, style, codes, start, state.pen))
        for marked in self._marked:
            marked.shows.append(self._shows[-1])

    def _measure(self, operands: bytes, style: TextStyle) -> list[ShownCode]:
        """Moves the pen past the codes."""
        metrics, pen, codes = self._drawing.metrics_of(style.font), self._state.pen, []
        for element in _elements(operands):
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

    def _decide(self, codes: Sequence[ShownCode], style: TextStyle) -> None:
        earlier = self._shows[-1].codes[-1:] if self._shows else []
        last = earlier[0] if earlier and self._shows[-1].position >= self._position - 2 else None
        is_flipped = style.size < 0
        if entry(style.font, "/FontMatrix") is not None and isinstance(self._line, Line):
            # The glyphs of a Type 3 font may be drawn either way up, whatever its matrix says.
            is_flipped = self._line.height > 0
        for code in codes:
            if not isinstance(self._line, Line) or self._drawing.erases_all_text:
                code.fate = Fate.ERASE
            elif last and code.end == code.x:
                # An accent has no width. It goes with its letter.
                code.fate, code.size = last.fate, last.size
            elif glyph := self._line.nearest(code.x, style.rise, code.end - code.x):
                code.fate = glyph.fate
                code.size = glyph.size / (abs(self._line.height) or 1) * (-1 if is_flipped else 1)
            last = code

    def _begin_marked_content(self, instruction: Instruction) -> None:
        names = _NAME.findall(instruction.operands) if b"<<" not in instruction.operands else []
        named = self._resources.find("/Properties", names[1]) if names[1:] else None
        has_actual_text = b"/ActualText" in instruction.operands or entry(named, "/ActualText") is not None
        self._marked.append(_MarkedContent(instruction, has_actual_text))

    def _end_marked_content(self, _: Instruction) -> None:
        if self._marked:
            self._closed.append(self._marked.pop())

    def _redact_marked_content(self, marked: _MarkedContent) -> None:
        """PDFium reads an ActualText as one glyph, in place of all that it encloses."""
        instruction, operands = marked.instruction, marked.instruction.operands
        codes = [code for show in marked.shows for code in show.codes]
        cut = next((code for code in codes if code.fate is not Fate.KEEP), None)
        if cut:
            self._drawing.tag_ids.update(map(int, _MCID.findall(operands)))
        if cut and marked.has_actual_text:
            for code in codes:
                code.fate, code.size = cut.fate, cut.size
            operands = _ACTUAL_TEXT.sub(b"", operands) if b"<<" in operands else b"/Span <<>> "
        operands = _TAG_TEXT.sub(self._masked_entry, operands)
        if operands != instruction.operands:
            self._replace(instruction, operands + instruction.operator)

    def _masked_entry(self, found: re.Match[bytes]) -> bytes:
        key, string = pikepdf.Object.parse(b"[%s]" % found[0]).as_list()
        text = text_of(string)
        # The text that an ActualText stands for was judged with its surroundings, and is still drawn.
        if key == "/ActualText" or (masked := self._drawing.mask(text)) == text:
            return found[0]
        return b"%s %s" % (key.unparse(), pikepdf.String(masked).unparse())

    def _extend_path(self, instruction: Instruction) -> None:
        self._path.append(instruction)

    def _paint_path(self, instruction: Instruction) -> None:
        path, self._path = self._path, []
        is_painted = instruction.operator != b"n" and any(part.operator in _PATH_SEGMENTS for part in path)
        if is_painted and (stand_in := self._erased_mark()) is not None:
            if any(part.operator.startswith(b"W") for part in path):
                stand_in = b"n " + stand_in
            else:
                self._splices += [Splice(part.start, part.end, b"") for part in path]
            self._replace(instruction, stand_in)

    def _paint_other(self, instruction: Instruction) -> None:
        if self._drawing.marks_painted in self._drawing.targets.patches:
            raise RedactionError("a barcode is part of a larger inline picture")
        if (stand_in := self._erased_mark()) is not None:
            self._replace(instruction, stand_in)

    def _erased_mark(self) -> bytes | None:
        """Counts a mark. Gives what to draw instead, if it is a target."""
        number, targets = self._drawing.marks_painted, self._drawing.targets
        self._drawing.marks_painted += 1
        if number not in targets.erased_marks:
            return None
        return b" ".join(code_drawing(code, self._state.to_display) for code in targets.codes.get(number, ()))

    def _draw_object(self, instruction: Instruction) -> None:
        drawn = self._resources.find("/XObject", _name_in(instruction))
        if not isinstance(drawn, pikepdf.Stream):
            return
        kind, usage = text_of(drawn.get("/Subtype")), self._drawing.usage
        edit = self._follow_form(drawn, self._drawing) if kind == "Form" else None
        patches = self._drawing.targets.patches.get(self._drawing.marks_painted) if kind == "Image" else None
        stand_in = self._erased_mark() if kind == "Image" else None
        if edit:
            name = _new_name(drawn, edit)
            self._edit.forms[name] = drawn.objgen, edit
            stand_in = b"%s Do" % name.encode()
        elif patches and stand_in is None:
            parts = parts_of_picture(patches, inverse(self._state.to_display))
            name = _new_name(drawn, parts)
            self._edit.pictures[name] = drawn.objgen, parts
            stand_in = b"%s Do" % name.encode()
        (usage.drawn if stand_in is None else usage.replaced).add(drawn.objgen)
        if stand_in is not None:
            self._replace(instruction, stand_in)

    def _set_graphics_state(self, instruction: Instruction) -> None:
        """A soft mask is never edited, so it must draw no target."""
        drawing, name = self._drawing, _name_in(instruction)
        if not drawing.targets.glyphs:
            return
        if name not in self._soft_masks:
            self._soft_masks[name] = entry(self._resources.find("/ExtGState", name), "/SMask", "/G")
        group = self._soft_masks[name]
        if not isinstance(group, pikepdf.Stream):
            return
        placement = group.objgen, tuple(self._state.to_display.get())
        if placement not in drawing.followed_masks:
            drawing.followed_masks.add(placement)
            # Its marks are not among those of the page.
            if self._follow_form(group, replace(drawing, targets=Targets(drawing.targets.glyphs))):
                raise RedactionError("masked text is also drawn in a soft mask")

    def _follow_form(self, form: Any, drawing: Drawing) -> Edit | None:
        if self._depth > MAX_DEPTH:
            raise RedactionError(UNREADABLE)
        to_display = matrix_of(form).multiply(self._state.to_display)
        inner = Interpreter(
            drawing, self._resources.within(form), to_display, self._state.style, self._depth + 1
        )
        return inner.run(form.read_bytes())

    def _replace(self, instruction: Instruction, content: bytes) -> None:
        self._splices.append(Splice(instruction.start, instruction.end, b" %s " % content))

    def _record_usage(self) -> None:
        usage, metrics_of = self._drawing.usage, self._drawing.metrics_of
        for font, operands in self._unmeasured.values():
            if getattr(font, "is_indirect", False) and usage.is_embedded(font):
                strings = set(_STRING.findall(b" ".join(operands)))
                for string in _elements(b" ".join(strings)):
                    assert isinstance(string, bytes)
                    usage.kept_codes[font.objgen].update(code for code, _ in metrics_of(font).codes(string))
        for show in self._shows:
            if show.style.font.is_indirect and usage.is_embedded(show.style.font):
                for code in show.codes:
                    codes = usage.kept_codes if code.fate is Fate.KEEP else usage.cut_codes
                    codes[show.style.font.objgen].add(code.data)


def matrix_of(form: Any) -> Any:
    values = listed(form.get("/Matrix"))
    return Matrix(*map(number_of, values)) if len(values) == 6 else Matrix()


def _name_in(instruction: Instruction) -> bytes:
    names: list[bytes] = _NAME.findall(instruction.operands)
    return names[-1] if names else b"/"


def _new_name(drawn: Any, change: object) -> str:
    """The same for the same change, so that pages go on sharing what they shared."""
    return f"/Pdfcmp{digest_of(repr((drawn.objgen, change)))[:16]}"


@lru_cache(maxsize=512)  # Browsers show one glyph at a time.
def _elements(operands: bytes) -> list[bytes | float]:
    """The strings of a show, and the steps between them."""
    array = operands if operands.startswith(b"[") else b"[%s]" % operands
    try:
        parsed = pikepdf.Object.parse(array.rstrip()).as_list()
    except pikepdf.PdfError:
        raise RedactionError(UNREADABLE) from None
    return [bytes(part) if isinstance(part, pikepdf.String) else number_of(part) * 1.0 for part in parsed]


_HANDLERS: dict[bytes, Callable[[Interpreter, Instruction], None]] = {
    b"q": Interpreter._save,
    b"Q": Interpreter._restore,
    b"cm": Interpreter._transform,
    b"gs": Interpreter._set_graphics_state,
    b"BT": Interpreter._begin_text,
    b"Tm": Interpreter._set_text_matrix,
    b"T*": Interpreter._next_line,
    b"Tf": Interpreter._set_font,
    b"EMC": Interpreter._end_marked_content,
    b"Do": Interpreter._draw_object,
    **dict.fromkeys((b"Td", b"TD"), Interpreter._step),
    **dict.fromkeys(_TEXT_SETTINGS, Interpreter._set_text_state),
    **dict.fromkeys((b"Tj", b"TJ"), Interpreter._show),
    **dict.fromkeys((b"'", b'"'), Interpreter._show_on_next_line),
    **dict.fromkeys((b"BMC", b"BDC"), Interpreter._begin_marked_content),
    **dict.fromkeys((b"m", b"h", b"W", b"W*", *_PATH_SEGMENTS), Interpreter._extend_path),
    **dict.fromkeys((*_PAINTS, b"n"), Interpreter._paint_path),
    **dict.fromkeys((b"BI", b"sh"), Interpreter._paint_other),
}
