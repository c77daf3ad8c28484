"""Works out the edit of one page: of its content, and of what its annotations draw."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import pikepdf

from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._pdf.document import Matrix, placed
from pytest_pdfcmp._pdf.redaction.edits import AppearanceEdit, PageEdit, Resources, Usage
from pytest_pdfcmp._pdf.redaction.errors import RedactionError
from pytest_pdfcmp._pdf.redaction.instructions import UNREADABLE
from pytest_pdfcmp._pdf.redaction.interpreter import Drawing, Interpreter, matrix_of
from pytest_pdfcmp._pdf.redaction.targets import Targets
from pytest_pdfcmp._pdf.redaction.text_cuts import TextStyle
from pytest_pdfcmp._pdf.redaction.text_state import FontCache
from pytest_pdfcmp._pdf.structure import entries, entry, listed, number_of, text_of

# These annotations draw nothing on screen.
_HIDDEN_FLAGS = 0b11


@dataclass
class PageTargets:
    content: Targets
    mark_count: int
    """As PDFium counts them."""
    appearances: dict[int, Targets] = field(default_factory=dict)
    """By the index of each annotation that holds a masked value, whether or not it draws it."""
    erased_annotations: list[int] = field(default_factory=list)


class PageRedactor:
    """`page` is qpdf's."""

    def __init__(self, page: Any, to_display: Any, mask: Callable[[str], str], fonts: FontCache) -> None:
        self._page, self._to_display, self._mask, self._fonts = page, to_display, mask, fonts
        self._resources = Resources.of_page(page)
        self._usage = Usage()

    def edit(self, targets: PageTargets, *, redraws_fields: bool) -> PageEdit:
        """With `redraws_fields`, viewers lay out each field's value afresh."""
        try:
            drawing = self._drawing(targets.content)
            streams = [
                part for part in listed(self._page.get("/Contents")) if isinstance(part, pikepdf.Stream)
            ]
            content = Interpreter(drawing, self._resources, self._to_display, TextStyle()).run(
                b" ".join(stream.read_bytes() for stream in streams)
            )
            appearances = list(self._appearance_edits(targets, redraws_fields))
            self._follow_patterns_and_masks()
        except pikepdf.PdfError:
            raise RedactionError(UNREADABLE) from None
        has_mark_targets = targets.content.erased_marks or targets.content.patches
        if has_mark_targets and drawing.marks_painted != targets.mark_count:
            raise RedactionError(UNREADABLE)
        return PageEdit(
            content, appearances, sorted(targets.erased_annotations), drawing.tag_ids, self._usage
        )

    def _drawing(self, targets: Targets | None) -> Drawing:
        """Without targets, all text is erased."""
        return Drawing(targets or Targets(), self._usage, self._mask, self._fonts, targets is None)

    def _appearance_edits(self, targets: PageTargets, redraws_fields: bool) -> Iterator[AppearanceEdit]:
        for index, annotation in enumerate(listed(self._page.get("/Annots"))):
            is_erased = index in targets.erased_annotations
            is_redrawn = redraws_fields and entry(annotation, "/Subtype") == "/Widget"
            for path, stream in _appearances(annotation):
                # Only what is on screen was read, so the other looks of a masked value lose all their text.
                wanted = targets.appearances.get(index, Targets())
                is_unread = index in targets.appearances and (is_redrawn or not _is_shown(annotation, path))
                drawing = self._drawing(None if is_unread or is_erased else wanted)
                to_display = _placement(annotation, stream).multiply(self._to_display)
                interpreter = Interpreter(drawing, self._resources.within(stream), to_display, TextStyle())
                edit = interpreter.run(stream.read_bytes())
                (self._usage.replaced if edit or is_erased else self._usage.drawn).add(stream.objgen)
                if edit and not is_erased:
                    yield AppearanceEdit(index, stream.objgen, edit)

    def _follow_patterns_and_masks(self) -> None:
        """They are never edited, but the fonts and pictures that they use must stay."""
        states = entries(self._resources.of_kind("/ExtGState"))
        streams = [entry(state, "/SMask", "/G") for _, state in states]
        streams += [pattern for _, pattern in entries(self._resources.of_kind("/Pattern"))]
        for stream in streams:
            if isinstance(stream, pikepdf.Stream) and stream.objgen not in self._usage.drawn:
                self._usage.drawn.add(stream.objgen)
                resources = self._resources.within(stream)
                Interpreter(self._drawing(Targets()), resources, Matrix(), TextStyle()).run(
                    stream.read_bytes()
                )


def _appearances(annotation: Any) -> Iterator[tuple[tuple[str, ...], Any]]:
    for kind, value in entries(entry(annotation, "/AP")):
        if isinstance(value, pikepdf.Stream):
            yield ("/AP", kind), value
        for state, stream in entries(value):
            if isinstance(stream, pikepdf.Stream):
                yield ("/AP", kind, state), stream


def _is_shown(annotation: Any, path: tuple[str, ...]) -> bool:
    is_hidden = int(number_of(entry(annotation, "/F"))) & _HIDDEN_FLAGS
    return not is_hidden and path[1:] in (("/N",), ("/N", f"/{text_of(entry(annotation, '/AS'))}"))


def _placement(annotation: Any, appearance: Any) -> Any:
    """From an appearance to the page: its box is fitted to the annotation's rectangle."""
    matrix = matrix_of(appearance)
    drawn, rectangle = (
        _rectangle(appearance.get("/BBox"), matrix),
        _rectangle(annotation.get("/Rect"), Matrix()),
    )
    if not drawn.area:
        return matrix
    fitted = matrix.translate(-drawn.left, -drawn.top)
    fitted = fitted.scale(rectangle.width / drawn.width, rectangle.height / drawn.height)
    return fitted.translate(rectangle.left, rectangle.top)


def _rectangle(array: Any, matrix: Any) -> Box:
    edges = [*map(number_of, listed(array)), 0, 0, 0, 0]
    return placed(matrix, *edges[:4])
