"""What format 1 let pass, and later formats do not."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, product

from pytest_pdfcmp._model.geometry import Zoom
from pytest_pdfcmp._model.options import POSITION_TOLERANCE
from pytest_pdfcmp._model.page import Joint, Signature, Span
from pytest_pdfcmp._model.page_parts import PIXEL_OFFSET, Picture
from pytest_pdfcmp._snapshot.grids import GRAPHICS_TILE
from pytest_pdfcmp._snapshot.patterns import has_dot

# In pixels. A picture's stored edges are rounded, and PDFium works in single precision.
EDGE_ERROR = 0.002


def slipped_pictures(old: Signature, new: Signature) -> Iterator[tuple[Picture, Picture]]:
    """That format, the only one with no summary, kept no PDF and so let a picture slip by a pixel."""
    if old.summary:
        return
    to_pixels = Zoom(GRAPHICS_TILE / new.graphics.tile, PIXEL_OFFSET, PIXEL_OFFSET)
    for a, b in product(old.pictures, new.pictures):
        if 0 < a.box.distance(b.box) < POSITION_TOLERANCE:
            edges = zip(to_pixels.box(a.box), to_pixels.box(b.box), strict=True)
            if any(
                math.floor(min(pair) - EDGE_ERROR) != math.floor(max(pair) + EDGE_ERROR) for pair in edges
            ):
                yield a, b


def was_wider_in_format_1(spans: Sequence[Span], patterns: Sequence[re.Pattern[str]]) -> bool:
    """Format 1 made one placeholder of neighbouring matches, and let `.` run on into the next line."""
    runs_on = any(map(has_dot, patterns))
    return any(
        span.masked
        and following.joint != Joint.CELL
        and bool(following.text)
        and (following.masked or (runs_on and following.joint in (Joint.LINE, Joint.WRAP)))
        for span, following in pairwise(spans)
    )
