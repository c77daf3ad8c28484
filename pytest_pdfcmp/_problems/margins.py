"""Parts a page's text into lines, and tells which of them may be its header and footer."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._model.page import Joint, Page, Span

# Of the page's height: how far in a header or footer may reach. LaTeX numbers an A4 page 17% from its foot.
MARGIN_SHARE = 0.2
# In em: the least space between a header or footer and the body. Lines of one paragraph have less.
MIN_MARGIN_GAP = 0.8
# In em: a wider space than any between words, which parts a line into phrases.
MIN_PHRASE_GAP = 1.5


class Phrase(NamedTuple):
    """Words that follow each other closely. `gap` is the space before them in em, if the line has more."""

    text: str
    box: Box
    gap: float | None


class Line:
    """The level spans on one baseline, from left to right."""

    def __init__(self, baseline: int, spans: Iterable[Span]) -> None:
        self.baseline = baseline
        self.spans = sorted(spans, key=lambda span: span.x)
        self.size = max(span.style.size for span in self.spans)

    @cached_property
    def box(self) -> Box:
        return _box_around(self.spans)

    @cached_property
    def phrases(self) -> list[Phrase]:
        first = self.spans[0]
        groups: list[tuple[list[Span], float | None]] = [([first], None)]
        for before, span in pairwise(self.spans):
            gap = (span.x - before.x - before.width) / (self.size or 1)
            if gap >= MIN_PHRASE_GAP:
                groups.append(([], gap))
            groups[-1][0].append(span)
        return [Phrase(text_of(spans), _box_around(spans), gap) for spans, gap in groups]

    @property
    def text(self) -> str:
        return " ".join(phrase.text for phrase in self.phrases)


class Margins(NamedTuple):
    """The lines near the top and the foot, each from its edge inward."""

    header: list[Line]
    footer: list[Line]
    adjoining: list[Line]
    """Those near an edge that no space sets apart from the body."""
    body: Box | None
    """The part of the page from the first line of the body to the last."""


def _box_around(spans: Iterable[Span]) -> Box:
    return Box.union(span.box for span in spans)


def text_of(spans: Iterable[Span]) -> str:
    words = (span.text if span.joint in (Joint.NONE, Joint.WRAP) else f" {span.text}" for span in spans)
    return "".join(words).strip()


def lines_of(page: Page) -> list[Line]:
    """From the top down."""
    by_baseline = defaultdict(list)
    for span in page.spans:
        if span.text and not span.angle:
            by_baseline[round(span.y)].append(span)
    return [Line(baseline, by_baseline[baseline]) for baseline in sorted(by_baseline)]


def margins_of(lines: Sequence[Line], page: Box) -> Margins:
    depth = MARGIN_SHARE * page.height
    high = [line for line in lines if line.baseline <= depth]
    low = [line for line in reversed(lines) if line.baseline > page.bottom - depth]
    header, footer = _set_apart(lines, len(high)), _set_apart(lines[::-1], len(low))
    rest = lines[len(header) : len(lines) - len(footer)]
    body = page._replace(top=rest[0].box.top, bottom=rest[-1].box.bottom) if rest else None
    return Margins(header, footer, high[len(header) :] + low[len(footer) :], body)


def _set_apart(inward: Sequence[Line], most: int) -> list[Line]:
    """The longest run of lines from an edge, up to `most`, that a space sets apart from the rest."""
    for count in range(most, 0, -1):
        if count == len(inward):
            return list(inward)
        last, following = inward[count - 1], inward[count]
        gap = max(following.box.top - last.box.bottom, last.box.top - following.box.bottom)
        if gap >= MIN_MARGIN_GAP * min(last.size, following.size):
            return list(inward[:count])
    return []
