"""What is read from a PDF, before any text is rebuilt."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from pytest_pdfcmp._model.geometry import Box

if TYPE_CHECKING:
    from PIL.Image import Image

# A glyph that maps to no character gets one from this private-use plane, chosen by its shape.
UNMAPPED = range(0xF0000, 0xFFFFE)


class Style(NamedTuple):
    """How a glyph is drawn. The size is in points, the colour RGBA and the slant in degrees."""

    font: str
    size: float
    color: tuple[int, int, int, int]
    paint: str = "filled"
    slant: int = 0


class Glyph(NamedTuple):
    """A drawn character, in a frame turned so that its line runs along x."""

    x: float
    y: float
    end: float
    text: str
    size: float
    style: Style
    stretch: float = 1.0
    """Its width as a share of the one that its font gives it."""


class LetterSpacing(NamedTuple):
    """How the letters of some text are set, whatever they are."""

    gap: float | None
    """In points, between each two. None if too few of them agree on one."""
    stretch: float


Details = tuple[tuple[str, str], ...]
Target = tuple[int, float | None]


class Item(NamedTuple):
    """A link, form field, annotation, barcode, bookmark, attachment, metadata entry or fact."""

    check: str
    name: str
    value: str
    box: Box | None = None
    target: Target | None = None
    """For links within the document: the page, and the height on it when one is given."""
    details: Details = ()
    """Its other properties by name, apart from the value so that a mask on that cannot hide them."""

    @property
    def shown_value(self) -> str:
        return f"page {self.target[0]} {self.value}".rstrip() if self.target else self.value


class Font(NamedTuple):
    """A font that a page draws text in."""

    name: str
    embedded: bool


def describe_bytes(content: bytes) -> str:
    """An item's value for content that cannot be shown."""
    return f"{len(content)} bytes, SHA-256 {hashlib.sha256(content).hexdigest()[:32]}"


class Picture(NamedTuple):
    """Where a raster image lies, and whether lossy compression stores it."""

    box: Box
    lossy: bool
    checksum: int
    grain: float
    """The side of one of its pixels, in points."""
    is_scan: bool = False
    """Large, and with no drawing over it, so that only its own pixels can change it."""


# Pages are drawn this far right and down, in pixels. PDFium snaps images, clips and glyphs to pixels,
# and without it the round coordinates that producers favour would lie just where the least shift tips them.
PIXEL_OFFSET = 0.25


class Layers(NamedTuple):
    """A page's pixels, at `scale` to the point."""

    scale: float
    size: tuple[int, int]
    graphics: "Image | None"
    """In colour, without the page's text. None when nothing else is drawn."""
    ink: "Image | None"
    """How far the text changes each pixel's grey level. None when there is no text."""


@dataclass(frozen=True)
class PageContent:
    """What a page's text is rebuilt from."""

    width: float
    height: float
    glyphs: Mapping[float, Sequence[Glyph]]
    """Keyed by writing direction, in degrees clockwise."""
    rules: Sequence[Box] = ()
    """Thin horizontal and vertical lines."""
    shapes: Sequence[Box] = ()
    """Images and other drawings, which text may flow around."""
