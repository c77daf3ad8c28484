"""Follows a content stream as PDFium does, to find the instructions that draw the targets."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pikepdf

from pytest_pdfcmp._model.files import digest_of
from pytest_pdfcmp._pdf.document import Matrix
from pytest_pdfcmp._pdf.redaction.edits import Edit, Key, Resources, Usage
from pytest_pdfcmp._pdf.redaction.errors import RedactionError
from pytest_pdfcmp._pdf.redaction.instructions import (
    NAME,
    PAINTS,
    PATH_SEGMENTS,
    STRING,
    UNREADABLE,
    Instruction,
)
from pytest_pdfcmp._pdf.redaction.pictures import code_drawing, parts_of_picture
from pytest_pdfcmp._pdf.redaction.targets import Fate, GlyphIndex, Line, Targets
from pytest_pdfcmp._pdf.redaction.text_cuts import Show, ShownCode, Splice, TextStyle, codes_of, text_splices
from pytest_pdfcmp._pdf.redaction.text_state import (
    FontCache,
    Handlers,
    TextInterpreter,
    name_in,
    show_elements,
)
from pytest_pdfcmp._pdf.structure import MAX_DEPTH, entry, listed, number_of, text_of

_STRING, _NAME = re.compile(STRING, re.DOTALL), re.compile(NAME)
_TAG_TEXT = re.compile(rb"/(?:ActualText|Alt|E)\s*%s" % STRING, re.DOTALL)
_ACTUAL_TEXT = re.compile(rb"/ActualText\s*%s" % STRING, re.DOTALL)
_MCID = re.compile(rb"/MCID\s+(\d+)")


@dataclass
class Drawing:
    """What the streams of a page, or of one appearance, share while they are followed."""

    targets: Targets
    usage: Usage
    mask: Callable[[str], str]
    fonts: FontCache
    erases_all_text: bool = False
    marks_painted: int = 0
    tag_ids: set[int] = field(default_factory=set)
    """The MCIDs of the marked content that lost glyphs."""
    followed_masks: set[tuple[Key, tuple[float, ...]]] = field(default_factory=set)
    """Soft masks, each with the matrix under which it was set."""

    def __post_init__(self) -> None:
        self.glyphs = GlyphIndex(self.targets.glyphs)


@dataclass
class _MarkedContent:
    instruction: Instruction
    has_actual_text: bool
    shows: list[Show] = field(default_factory=list)


class Interpreter(TextInterpreter):
    def __init__(
        self, drawing: Drawing, resources: Resources, to_display: Any, style: TextStyle, depth: int = 0
    ) -> None:
        super().__init__(resources, drawing.fonts, to_display, style)
        self._drawing, self._depth = drawing, depth
        self._line: Line | None = None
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
        stream = self._follow(content)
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

    def _handlers(self) -> Handlers:
        return {
            **super()._handlers(),
            b"gs": self._set_graphics_state,
            b"EMC": self._end_marked_content,
            b"Do": self._draw_object,
            **dict.fromkeys((b"BMC", b"BDC"), self._begin_marked_content),
            **dict.fromkeys((b"m", b"h", b"W", b"W*", *PATH_SEGMENTS), self._extend_path),
            **dict.fromkeys((*PAINTS, b"n"), self._paint_path),
            **dict.fromkeys((b"BI", b"sh"), self._paint_other),
        }

    def _show(self, instruction: Instruction) -> None:
        state, style, drawing = self._state, self._state.style, self._drawing
        if self._is_on_new_line:
            self._line, self._is_on_new_line = drawing.glyphs.along(state.text_to_display), False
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

    def _decide(self, codes: Sequence[ShownCode], style: TextStyle) -> None:
        earlier = self._shows[-1].codes[-1:] if self._shows else []
        last = earlier[0] if earlier and self._shows[-1].position >= self._position - 2 else None
        is_flipped = style.size < 0
        if entry(style.font, "/FontMatrix") is not None and self._line:
            # The glyphs of a Type 3 font may be drawn either way up, whatever its matrix says.
            is_flipped = self._line.height > 0
        for code in codes:
            if not self._line or self._drawing.erases_all_text:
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
        codes = codes_of(marked.shows)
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
        is_painted = instruction.operator != b"n" and any(part.operator in PATH_SEGMENTS for part in path)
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
        drawn = self._resources.find("/XObject", name_in(instruction))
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
            parts = parts_of_picture(patches, self._state.to_display)
            name = _new_name(drawn, parts)
            self._edit.pictures[name] = drawn.objgen, parts
            stand_in = b"%s Do" % name.encode()
        (usage.drawn if stand_in is None else usage.replaced).add(drawn.objgen)
        if stand_in is not None:
            self._replace(instruction, stand_in)

    def _set_graphics_state(self, instruction: Instruction) -> None:
        """A soft mask is never edited, so it must draw no target."""
        drawing, name = self._drawing, name_in(instruction)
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
        usage, metrics_of = self._drawing.usage, self._drawing.fonts.metrics_of
        for font, operands in self._unmeasured.values():
            if getattr(font, "is_indirect", False) and usage.is_embedded(font):
                strings = set(_STRING.findall(b" ".join(operands)))
                for string in show_elements(b" ".join(strings)):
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


def _new_name(drawn: Any, change: object) -> str:
    """Equal edits get the same name, so that pages go on sharing what they shared."""
    return f"/Pdfcmp{digest_of(repr((drawn.objgen, change)))[:16]}"
