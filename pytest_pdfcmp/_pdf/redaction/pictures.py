"""Draws stripes in place of a barcode, in its own two colours, so that those are still compared."""

import math
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
import pikepdf

from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._model.marks import Colour
from pytest_pdfcmp._pdf.document import Matrix, inverse, placed
from pytest_pdfcmp._pdf.redaction.errors import RedactionError
from pytest_pdfcmp._pdf.redaction.instructions import written
from pytest_pdfcmp._pdf.redaction.targets import CodeStandIn

# Dark and light in turn, with a dark one at each edge.
STRIPES = 5
UNDECODABLE = "a picture that holds a barcode cannot be decoded"


def _undone(matrix: Any) -> Any:
    if not (undone := inverse(matrix)):
        raise RedactionError("a barcode has no size")
    return undone


def code_drawing(code: CodeStandIn, to_display: Any) -> bytes:
    """The instructions for it, where this matrix is in force."""
    box, height = code.box, code.box.height / STRIPES
    stripes = [(box.left, box.top + row * height, box.width, height) for row in range(0, STRIPES, 2)]
    ground = _filled([(box.left, box.top, box.width, box.height)], code.light) if code.light else b""
    matrix = b" ".join(b"%.10f" % number for number in _undone(to_display).get())
    return b"q %s cm %s %s Q" % (matrix, ground, _filled(stripes, code.dark))


def _filled(rectangles: Sequence[Sequence[float]], colour: Colour) -> bytes:
    path = b" ".join(b"%s re" % b" ".join(map(written, rectangle)) for rectangle in rectangles)
    return b"%s rg %s f" % (b" ".join(written(level / 255) for level in colour[:3]), path)


def parts_of_picture(boxes: Sequence[Box], to_display: Any) -> list[Box]:
    """As shares of its width and height, from its first pixel."""
    to_pixels = _undone(to_display).multiply(Matrix(1, 0, 0, -1, 0, 1))
    return [placed(to_pixels, *box).within(Box(0, 0, 1, 1)).rounded(6) for box in boxes]


def painted_over(pdf: pikepdf.Pdf, picture: Any, parts: Sequence[Box]) -> Any:
    """A copy that is stored without loss. Its transparency may hold the barcode too."""
    try:
        samples = picture.read_bytes(pikepdf.StreamDecodeLevel.all)
        columns, rows = int(picture.Width), int(picture.Height)
        depth = int(picture.get("/BitsPerComponent", 1))
        pixels = np.frombuffer(samples, np.uint8)[: len(samples) // rows * rows].reshape(rows, -1).copy()
    except (pikepdf.PdfError, RuntimeError, AttributeError, TypeError, ValueError, ZeroDivisionError):
        raise RedactionError(UNDECODABLE) from None
    cells = np.unpackbits(pixels, axis=1) if depth < 8 else pixels
    cell_size = depth if depth < 8 else pixels.shape[1] // columns
    if not cell_size or cells.shape[1] < columns * cell_size:
        raise RedactionError(UNDECODABLE)
    for part in parts:
        left, right = math.floor(part.left * columns), math.ceil(part.right * columns)
        top, bottom = math.floor(part.top * rows), math.ceil(part.bottom * rows)
        _paint_stripes(cells[top:bottom, left * cell_size : right * cell_size], cell_size)

    samples = (np.packbits(cells, axis=1) if depth < 8 else cells).tobytes()
    copy = pdf.make_stream(zlib.compress(samples), Filter=pikepdf.Name.FlateDecode)
    for key, value in picture.items():
        if key in ("/SMask", "/Mask") and isinstance(value, pikepdf.Stream):
            copy[key] = painted_over(pdf, value, parts)
        elif key not in ("/Length", "/Filter", "/DecodeParms", "/DL") and value is not None:
            copy[key] = value
    return copy


def _paint_stripes(area: Any, cell_size: int) -> None:
    """`area` has rows of pixels, each of so many bytes or bits."""
    if not area.size:
        return
    pixels = area.reshape(-1, cell_size).copy()
    order = np.argsort(pixels.sum(axis=1), kind="stable")
    tones = pixels[order[len(order) // 10]], pixels[order[-1 - len(order) // 10]]
    for index, stripe in enumerate(np.array_split(area, STRIPES)):
        stripe[:] = np.tile(tones[index % 2], area.shape[1] // cell_size)
