"""Tells whether a page is its redacted self with values in place of the stand-ins, and describes that."""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import chain, groupby
from typing import Any, NamedTuple

import pikepdf

from pytest_pdfcmp._pdf.document import Matrix, PdfFile
from pytest_pdfcmp._pdf.font_samples import draw_alike
from pytest_pdfcmp._pdf.redaction.edits import Resources
from pytest_pdfcmp._pdf.redaction.errors import RedactionError
from pytest_pdfcmp._pdf.redaction.instructions import PAINTS, PATH_SEGMENTS, Instruction, numbers
from pytest_pdfcmp._pdf.redaction.text_cuts import STAND_IN_FONT, TextStyle
from pytest_pdfcmp._pdf.redaction.text_state import FontCache, Handlers, TextInterpreter, name_in
from pytest_pdfcmp._pdf.redaction.to_unicode import ToUnicode
from pytest_pdfcmp._pdf.structure import entry, stream_bytes
from pytest_pdfcmp._pdf.text_runs import Runs, is_same_font

# In points. LibreOffice rounds the places of glyphs along a line by nearly this much.
MAX_DRIFT = 0.12


class ValueEdit(NamedTuple):
    key: Hashable
    """Equal where the same codes of one font went to the same places, and pushed their neighbours alike."""
    lengths: Sequence[int]
    """Of the values, in codes."""


class _Code(NamedTuple):
    font: str
    text: str | bytes
    """Or else its data. A subset may number its glyphs anew when a value brings other letters."""
    data: bytes
    x: float
    y: float
    shape: tuple[float, ...]
    """The size and direction that the text state gives it."""
    covers: Hashable
    """The clips and graphics states that it is drawn through. PDFium forgets a clip that cuts nothing."""


def value_edit(runs: Runs, old: PdfFile, new: PdfFile, tolerance: float) -> ValueEdit | None:
    """None if anything else differs in the unlike runs."""
    try:
        before, after = map(_codes, runs.excerpts(), runs.resources, (old, new))
    except (RedactionError, pikepdf.PdfError):
        return None
    kept = [list(codes) for is_stand_in, codes in groupby(before, _is_stand_in) if not is_stand_in]
    # So that there is one value between each two stretches.
    kept = [[]] * _is_stand_in(before[0]) + kept + [[]] * _is_stand_in(before[-1]) if before else []
    starts = _starts_of(kept, after)
    if not starts or not _keep_their_glyphs(kept, starts, after, runs, (old, new)):
        return None
    baselines = {round(code.y, 1) for code in before if _is_stand_in(code)}
    slides = [
        _slide(codes, after[start:], baselines, min(tolerance, MAX_DRIFT))
        for codes, start in zip(kept, starts, strict=True)
    ]
    if None in slides:
        return None
    values = [
        after[start + len(codes) : end] for codes, start, end in zip(kept, starts, starts[1:], strict=False)
    ]
    written = list(chain.from_iterable(values))
    fonts = {code.font: entry(runs.resources[1], "/Font", code.font) for code in written}
    if not all(font.is_indirect for font in fonts.values()):
        return None
    placed = [
        (fonts[code.font].objgen, code.data, round(code.x, 2), round(code.y, 2), code.shape)
        for code in written
    ]
    covers = frozenset(code.covers for code in after if round(code.y, 1) in baselines)
    return ValueEdit((tuple(placed), tuple(slides), covers), list(map(len, values)))


def _is_stand_in(code: _Code) -> bool:
    return code.font == STAND_IN_FONT


def _starts_of(stretches: Sequence[Sequence[_Code]], codes: Sequence[_Code]) -> list[int] | None:
    """Where each stretch is found among the codes. The first must start them, and the last end them."""
    names = [code[:2] for code in codes]
    starts: list[int] = []
    for index, stretch in enumerate(stretches):
        wanted = [code[:2] for code in stretch]
        last = len(names) - len(wanted)
        first = starts[-1] + len(stretches[index - 1]) + 1 if starts else 0
        places = range(max(first, last) if index == len(stretches) - 1 else first, last + 1 if starts else 1)
        start = next((at for at in places if names[at : at + len(wanted)] == wanted), None)
        if start is None:
            return None
        starts.append(start)
    return starts if starts[1:] else None


def _keep_their_glyphs(
    kept: Sequence[Sequence[_Code]],
    starts: Sequence[int],
    after: Sequence[_Code],
    runs: Runs,
    files: tuple[PdfFile, PdfFile],
) -> bool:
    pairs = defaultdict(set)
    for codes, start in zip(kept, starts, strict=True):
        for old, new in zip(codes, after[start:], strict=False):
            pairs[old.font].add((old.data, new.data))
    for name, found in pairs.items():
        fonts = entry(runs.resources[0], "/Font", name), entry(runs.resources[1], "/Font", name)
        is_same = all(old == new for old, new in found) and is_same_font(fonts, *files)
        if not (is_same or draw_alike(*fonts, found, *files)):
            return False
    return True


def _slide(before: Sequence[_Code], after: Sequence[_Code], baselines: set[float], drift: float) -> Hashable:
    """How far each line of a stretch slid along itself. None unless it did so whole, and holds a value."""
    slides = []
    for y, pairs in groupby(zip(before, after, strict=False), lambda pair: round(pair[0].y, 1)):
        line = list(pairs)
        slide = line[0][1].x - line[0][0].x if y in baselines else 0
        for old, new in line:
            if old.shape != new.shape or math.hypot(new.x - old.x - slide, new.y - old.y) > drift:
                return None
        slides += [(y, round(line[0][0].x, 2), round(slide, 2))] if y in baselines else []
    return tuple(slides)


def _codes(content: bytes, resources: Any, file: PdfFile) -> list[_Code]:
    return _CodeReader(Resources(resources, resources), file).read(content)


class _CodeReader(TextInterpreter):
    def __init__(self, resources: Resources, file: PdfFile) -> None:
        super().__init__(resources, file.memo.setdefault(FontCache, FontCache()), Matrix(), TextStyle())
        self._file = file
        self._codes: list[_Code] = []
        self._matrix: Any = None
        self._path: list[Instruction] = []
        self._covers: tuple[Hashable, ...] = ()
        self._saved_covers: list[tuple[Hashable, ...]] = []

    def read(self, content: bytes) -> list[_Code]:
        self._follow(content)
        return self._codes

    def _handlers(self) -> Handlers:
        return {
            **super()._handlers(),
            **dict.fromkeys((b"m", b"h", b"W", b"W*", *PATH_SEGMENTS), self._path.append),
            **dict.fromkeys((*PAINTS, b"n"), self._end_path),
            b"gs": self._set_graphics_state,
        }

    def _save(self, instruction: Instruction) -> None:
        super()._save(instruction)
        self._saved_covers.append(self._covers)

    def _restore(self, instruction: Instruction) -> None:
        super()._restore(instruction)
        self._covers = self._saved_covers.pop() if self._saved_covers else self._covers

    def _end_path(self, _: Instruction) -> None:
        if any(part.operator.startswith(b"W") for part in self._path):
            self._covers += tuple((part.operator, self._points_of(part)) for part in self._path)
        self._path.clear()

    def _points_of(self, part: Instruction) -> tuple[float, ...]:
        """On the page, since browsers give each page an origin of its own."""
        values = numbers(part.operands, len(part.operands.split()) // 2 * 2) if part.operands.strip() else []
        if part.operator == b"re" and len(values) == 4:
            x, y, width, height = values
            values = [x, y, x + width, y, x + width, y + height]
        points = map(self._state.to_display.on_point, values[::2], values[1::2])
        return tuple(round(coordinate, 2) for point in points for coordinate in point)

    def _set_graphics_state(self, instruction: Instruction) -> None:
        state = self._resources.find("/ExtGState", name_in(instruction))
        self._covers += (state.unparse(resolved=True) if isinstance(state, pikepdf.Object) else None,)
        if entry(state, "/SMask", "/G") is not None:
            self._covers += (tuple(self._state.to_display.get()),)

    def _show(self, instruction: Instruction) -> None:
        if self._is_on_new_line:
            self._matrix, self._is_on_new_line = self._state.text_to_display, False
        style, matrix = self._state.style, self._matrix
        font, texts = style.font_name.decode("latin-1"), self._texts_of(style.font)
        shape = (matrix.a, matrix.b, matrix.c, matrix.d, round(style.size, 4), round(style.stretch, 4))
        for code in self._measure(instruction.operands, style):
            x, y = matrix.on_point(code.x, style.rise)
            self._codes.append(
                _Code(
                    font,
                    texts.get(int.from_bytes(code.data), code.data),
                    code.data,
                    x,
                    y,
                    shape,
                    self._covers,
                )
            )

    def _texts_of(self, font: Any) -> dict[int, str]:
        """They only propose which codes belong together. Drawing them decides."""
        key = ToUnicode, getattr(font, "objgen", None)
        if key not in self._file.memo:
            self._file.memo[key] = ToUnicode(stream_bytes(entry(font, "/ToUnicode"))).texts
        texts: dict[int, str] = self._file.memo[key]
        return texts
