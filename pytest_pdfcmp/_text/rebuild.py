"""The whole rebuild: a page's glyphs in, its rows of text out."""

from collections.abc import Iterator, Sequence
from itertools import chain

from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._model.page_parts import Glyph, PageContent
from pytest_pdfcmp._text.bidi import has_right_to_left, in_logical_order, reads_right_to_left
from pytest_pdfcmp._text.layout import lay_out
from pytest_pdfcmp._text.records import Block, Fragment, Surroundings, TextRow, Word
from pytest_pdfcmp._text.spaces import Spaces
from pytest_pdfcmp._text.words import find_fragments

# Only the largest drawings and those small enough for bullets shape paragraphs; a plot has thousands.
MAX_SHAPES = 500


def rebuild_text(page: PageContent) -> list[TextRow]:
    """Level text comes first, then turned labels, then slanted text such as a watermark."""
    angles = sorted(
        page.glyphs, key=lambda angle: (angle % 90 != 0, angle != 0, -len(page.glyphs[angle]), angle)
    )
    rows: list[TextRow] = []
    for angle in angles:
        rows += _rebuild_direction(page, angle)
    return rows


def _rebuild_direction(page: PageContent, angle: float) -> Iterator[TextRow]:
    glyphs = page.glyphs[angle]
    fragments = find_fragments(glyphs)
    if not fragments:
        return
    is_bidi = has_right_to_left({glyph.text for glyph in glyphs})
    # A right-to-left page is laid out as its mirror image, so that every rule holds for it too.
    mirrored = is_bidi and reads_right_to_left(glyph.text for glyph in glyphs)
    if mirrored:
        fragments = [Fragment.of(_mirrored(fragment.words)) for fragment in fragments]
    for row in lay_out(fragments, _surroundings(page, angle, mirrored, fragments)):
        if is_bidi:
            yield TextRow(angle, [_logical_lines(block, mirrored) for block in row])
        else:
            yield TextRow(angle, list(map(_lines, row)))


def _surroundings(page: PageContent, angle: float, mirrored: bool, fragments: list[Fragment]) -> Surroundings:
    def placed(boxes: Sequence[Box]) -> list[Box]:
        turned = [box.turned(-angle) for box in boxes]
        return [Box(-box.right, box.top, -box.left, box.bottom) for box in turned] if mirrored else turned

    (paper,) = placed([Box(0, 0, page.width, page.height)])
    left = min(fragment.left for fragment in fragments)
    right = max(paper.right - (left - paper.left), *(fragment.right for fragment in fragments))
    spaces = Spaces(page.glyphs[angle], mirrored)
    if angle % 90:
        return Surroundings(left, right, [], [], spaces)
    shapes = sorted(page.shapes, key=lambda box: (-box.width * box.height, box))[:MAX_SHAPES]
    return Surroundings(left, right, sorted(placed(page.rules)), placed(shapes), spaces)


def _mirrored(words: Sequence[Word]) -> list[list[Glyph]]:
    return list(map(_mirrored_word, reversed(words)))


def _mirrored_word(word: Word) -> list[Glyph]:
    return [glyph._replace(x=-glyph.end, end=-glyph.x) for glyph in reversed(word)]


def _lines(block: Block) -> list[Sequence[Word]]:
    return [line.words for line in block]


def _logical_lines(block: Block, mirrored: bool) -> list[Sequence[Word]]:
    lines = [_mirrored(line.words) if mirrored else line.words for line in block]
    words = chain.from_iterable(lines)
    texts = [glyph.text for glyph in chain.from_iterable(words)]
    right_to_left = has_right_to_left(texts) and (mirrored or reads_right_to_left(texts))
    return [in_logical_order(line, right_to_left) for line in lines]
