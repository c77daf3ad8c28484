"""How far clips let a page's objects show."""

from ctypes import c_float
from typing import Any

import pypdfium2.raw as c

from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._pdf.calls import Handle
from pytest_pdfcmp._pdf.document import FAR, placed
from pytest_pdfcmp._pdf.objects import PageObject

EVERYWHERE = Box(-FAR, -FAR, FAR, FAR)


class Clips:
    """Many objects share a clip path, so each path is measured once."""

    def __init__(self) -> None:
        self._boxes: dict[tuple[bytes, int], Box] = {}

    def around(self, drawn: PageObject) -> Box:
        """The box that an object's clips, and those of the forms around it, leave open."""
        box = EVERYWHERE
        for handle, to_display in (*drawn.nesting.forms, (drawn.handle, drawn.nesting.to_display)):
            clip = c.FPDFPageObj_GetClipPath(handle)
            for index in range(c.FPDFClipPath_CountPaths(clip)):
                path = self._path_box(clip, index, to_display)
                box = path if box is EVERYWHERE else box.within(path)
        return box

    def _path_box(self, clip: Handle, index: int, to_display: Any) -> Box:
        key = bytes(c.FPDFClipPath_GetPathSegment(clip, index, 0)), id(to_display)
        if key not in self._boxes:
            x, y = c_float(), c_float()
            points = []
            for at in range(c.FPDFClipPath_CountPathSegments(clip, index)):
                c.FPDFPathSegment_GetPoint(c.FPDFClipPath_GetPathSegment(clip, index, at), x, y)
                points.append((x.value, y.value))
            self._boxes[key] = placed(to_display, *Box.around(points)) if points else EVERYWHERE
        return self._boxes[key]
