"""Records where a page draws space characters, since words are stored without them."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence

from pytest_pdfcmp._model.page_parts import Glyph

# Prose has a space in every six glyphs or so. TeX writes none, though a figure on its page may.
MAX_GLYPHS_PER_SPACE = 50
# In em. A space this near to a baseline is on it.
MAX_SPACE_SHIFT = 0.3


class Spaces:
    """The middles of the space characters, by baseline."""

    def __init__(self, glyphs: Sequence[Glyph], mirrored: bool = False) -> None:
        spaces = [glyph for glyph in glyphs if glyph.text.isspace()]
        self.are_written = len(spaces) * MAX_GLYPHS_PER_SPACE > len(glyphs)
        middles = defaultdict(list)
        for space in spaces:
            middle = (space.x + space.end) / 2
            middles[space.y].append(-middle if mirrored else middle)
        self._baselines = sorted(middles)
        self._middles = [sorted(middles[y]) for y in self._baselines]

    def lie_between(self, left: float, right: float, y: float, size: float) -> bool:
        near = MAX_SPACE_SHIFT * size
        first, stop = bisect_left(self._baselines, y - near), bisect_right(self._baselines, y + near)
        return any(bisect_left(line, left) < bisect_right(line, right) for line in self._middles[first:stop])
