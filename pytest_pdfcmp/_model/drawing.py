"""The interface through which a comparison has parts of a page drawn."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeAlias

from pytest_pdfcmp._model.geometry import Box, Zoom
from pytest_pdfcmp._model.marks import Mark, Paint

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray
    from PIL.Image import Image

Pixels: TypeAlias = "NDArray[np.uint8]"
"""Rows x columns x RGBA, all opaque."""


class Layer(NamedTuple):
    """Which parts of a page to draw, and on what."""

    text: bool = True
    annotations: bool = False
    marks: frozenset[int] | None = None
    """The numbers of the marks to draw. None for all."""
    ground: tuple[int, int, int] = (255, 255, 255)


WHOLE = Layer(annotations=True)
CONTENT = Layer()
GRAPHICS = Layer(text=False)
# A colour that documents do not use, so that white marks show on it too.
ODD_GROUND = (151, 173, 131)


def only(marks: Iterable[Mark]) -> Layer:
    """The layer that has these marks and nothing else."""
    numbers: set[int] = set()
    for mark in marks:
        numbers.update(mark.numbers)
    return Layer(text=False, marks=frozenset(numbers), ground=ODD_GROUND)


class Canvas(Protocol):
    """An open page that the close look can have drawn."""

    zoom: Zoom
    """From the page to the coordinates that `draw` is given."""

    def draw(self, corner: tuple[float, float], size: tuple[int, int], scale: float, layer: Layer) -> Pixels:
        """`size` is in pixels, and `scale` in pixels to the point."""

    def repaint(self, mark: Mark, paint: Paint) -> None:
        """From now on, draw a mark in these colours and this width, and without dashes if it has none."""

    def glyph_boxes(self) -> Sequence[Box]:
        """Where each glyph's outline would put ink, whether or not any shows."""

    def clipped_texts(self) -> Sequence[tuple[Box, Box]]:
        """The ink and the clip of text that reaches out of its clip."""

    def own_pixels(self, picture: Mark) -> "Image | None":
        """A picture as it is stored, in RGBA. None if it cannot be drawn apart from its page."""

    def pixels_in_place(self, picture: Mark) -> "Image":
        """The same on white, under the clips and the transparency that the page gives it."""

    def jpeg_quality(self, picture: Mark) -> int | None:
        """From 1 to 100, or None for a picture that is no JPEG."""


def pixel_size(box: Box, scale: float) -> tuple[int, int]:
    """The columns and rows that cover a box."""
    return max(1, round(box.width * scale)), max(1, round(box.height * scale))
