"""Finds the text that is drawn as in a mirror, which its size and angle do not tell."""

from collections.abc import Sequence

import pypdfium2.raw as c

from pytest_pdfcmp._model.geometry import turn
from pytest_pdfcmp._model.page import Span
from pytest_pdfcmp._pdf.objects import PageObjects, matrix_of
from pytest_pdfcmp._pdf.styles import is_type3

# In em: how far from the baseline of its text object a span may start.
ON_THE_BASELINE = 0.1


def mirrored_spans(objects: PageObjects, spans: Sequence[Span]) -> frozenset[int]:
    """The indexes of the mirrored spans."""
    found = set()
    for text in objects.texts:
        matrix = matrix_of(text.handle).multiply(text.nesting.to_display)
        # The display's y runs down, so text that reads rightly has a negative determinant.
        # A Type 3 font may be upside down itself, for its text to turn it back.
        if matrix.a * matrix.d <= matrix.b * matrix.c or is_type3(c.FPDFTextObj_GetFont(text.handle)):
            continue
        box = text.box
        for index, span in enumerate(spans):
            if box.grown(span.style.size).holds(span.x, span.y):
                _, rise = turn(span.x - matrix.e, span.y - matrix.f, -span.angle)
                along, across = turn(matrix.a, matrix.b, -span.angle)
                if abs(rise) <= ON_THE_BASELINE * span.style.size and along > abs(across):
                    found.add(index)
    return frozenset(found)
