"""A mark is a path, picture or shading, with its place and paint."""

from typing import NamedTuple

from pytest_pdfcmp._model.checks import Subject
from pytest_pdfcmp._model.geometry import Box

Colour = tuple[int, int, int, int]

# Of 255. Producers round colours to three decimals.
COLOUR_TOLERANCE = 2
# A picture of up to this many times a code's area is that code with its quiet zone.
MAX_CARRIER_AREA = 3


class Paint(NamedTuple):
    """How a mark is drawn. A rule has only a stroke, even where it is drawn as a thin box."""

    subject: Subject
    fill: Colour | None = None
    stroke: Colour | None = None
    width: float = 0
    dash: tuple[float, ...] = ()

    @property
    def is_white(self) -> bool:
        """Whether it leaves blank paper blank."""
        colours = [colour for colour in (self.fill, self.stroke) if colour]
        return bool(colours) and all(min(colour[:3]) == 255 or not colour[3] for colour in colours)


class Bitmap(NamedTuple):
    """How a picture is stored."""

    columns: int
    rows: int
    is_lossy: bool
    checksum: int


class Mark(NamedTuple):
    """A fill, rule, shape or picture."""

    number: int
    """That of its page object, in the order of painting. The lines of one grid share it."""
    box: Box
    """As far as its clip lets it show."""
    paint: Paint
    segments: int = 0
    bitmap: Bitmap | None = None
    dpi: float = 0
    joined: tuple[int, ...] = ()
    """The numbers of further objects that continue it."""

    @property
    def numbers(self) -> tuple[int, ...]:
        return (self.number, *self.joined)

    @property
    def is_upright_rule(self) -> bool:
        return self.paint.subject == Subject.RULE and self.box.height > self.box.width


def on_white(colour: Colour) -> tuple[int, int, int]:
    """A colour as it looks on paper."""
    alpha = colour[3] / 255
    red, green, blue = (round(255 - (255 - channel) * alpha) for channel in colour[:3])
    return red, green, blue


def look_alike(old: Colour, new: Colour) -> bool:
    """Whether two colours look the same on paper."""
    return all(abs(a - b) <= COLOUR_TOLERANCE for a, b in zip(on_white(old), on_white(new), strict=True))


def hex_colour(colour: Colour) -> str:
    """As in CSS, with the alpha only where there is one."""
    return "#" + bytes(colour[:3] if colour[3] == 255 else colour).hex()
