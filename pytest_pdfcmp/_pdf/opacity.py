"""Finds the text in translucent groups, whose own colour does not tell that. CSS `opacity` makes them."""

import math
from collections import defaultdict
from collections.abc import Sequence

import pypdfium2.raw as c

from pytest_pdfcmp._model.geometry import turn
from pytest_pdfcmp._model.page import Span
from pytest_pdfcmp._pdf.calls import Handle
from pytest_pdfcmp._pdf.marks import colour_of
from pytest_pdfcmp._pdf.objects import PageObjects, matrix_of

# In points. Spans are rounded to a twentieth.
SAME_PLACE = 0.1


def group_opacities(objects: PageObjects, spans: Sequence[Span]) -> dict[Span, float]:
    """For each span that starts in such a group."""
    texts = [(text, math.prod(_opacity(form) for form, _ in text.nesting.forms)) for text in objects.texts]
    texts = [(text, opacity) for text, opacity in texts if opacity < 1]
    starts: dict[tuple[float, int], list[tuple[Span, float, float]]] = defaultdict(list)
    for span in spans if texts else ():
        along, across = turn(span.x, span.y, -span.angle)
        for line in {round(across - SAME_PLACE), round(across + SAME_PLACE)}:
            starts[span.angle, line].append((span, along, across))
    found, angles = {}, {angle for angle, _ in starts}
    for text, opacity in texts:
        matrix = matrix_of(text.handle).multiply(text.nesting.to_display)
        for angle in angles:
            start, baseline = turn(matrix.e, matrix.f, -angle)
            end = text.box.turned(-angle).right
            for span, along, across in starts.get((angle, round(baseline)), ()):
                if abs(across - baseline) <= SAME_PLACE and start - SAME_PLACE <= along < end:
                    found[span] = opacity
    return found


def _opacity(form: Handle) -> float:
    return colour_of(c.FPDFPageObj_GetFillColor, form)[3] / 255
