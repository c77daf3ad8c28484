"""The distances from a mark's edge to all that it could belong to. A mark that follows keeps one of them."""

from collections.abc import Sequence
from itertools import chain

from pytest_pdfcmp._compare.match.marks import PlacedMark, outline_of
from pytest_pdfcmp._document.anchors import Anchor, Relation
from pytest_pdfcmp._document.lines import Edge
from pytest_pdfcmp._document.structure import DocumentPage, Row, Word
from pytest_pdfcmp._model.geometry import Box


def any_kept(own: Sequence[float | None], other: Sequence[float | None], slack: float) -> bool:
    pairs = zip(own, other, strict=True)
    return any(a is not None and b is not None and abs(a - b) <= slack for a, b in pairs)


def vertical_distances(placed: PlacedMark, anchor: Anchor, edge: Edge) -> list[float | None]:
    """An edge's distances from its words, their rows, the next line, and the page's top and bottom."""
    box, page = outline_of(placed.mark), placed.page
    pick, y = (min, box.top) if edge == Edge.START else (max, box.bottom)
    own = pick(word.box.bottom for word in anchor.words)
    rows = dict.fromkeys(word.row for word in anchor.words)
    is_in_table = anchor.relation == Relation.BEHIND and all(row.table for row in rows)
    of_rows = None
    if is_in_table:
        words = chain.from_iterable(row.words for row in rows)
        of_rows = pick(word.box.bottom for word in words)
    line = box._replace(top=y, bottom=y)
    at = page.word_boxes.nearest_above(line) if edge == Edge.START else page.word_boxes.nearest_below(line)
    beyond = None if at is None else page.level_words[at].box.bottom
    return [None if place is None else y - place for place in (own, of_rows, beyond, 0, page.box.bottom)]


def sideways_distances(
    placed: PlacedMark, anchor: Anchor, edge: Edge, *, keeps_its_width: bool
) -> list[float | None]:
    """An edge's distances from its words, their neighbours, columns and table, the margins and the page."""
    box, page = outline_of(placed.mark), placed.page
    is_left = edge == Edge.START

    def outer(boxes: Sequence[Box]) -> float | None:
        return (min(b.left for b in boxes) if is_left else max(b.right for b in boxes)) if boxes else None

    table = anchor.words[0].row.table
    rows = [row for row in table.rows if row.page is page] if table else []
    left, right = around = words_around(placed, anchor, edge)
    places = [outer([word.box for word in anchor.words]), left.box.right if left else None]
    places += [right.box.left if right else None, outer([row.box for row in rows])]
    for word, is_facing_right in zip(around, (True, False), strict=True):
        column = _column_of(word, rows) if word else []
        for boxes in (column[:1], column):
            found = Box.union(boxes) if boxes else None
            places.append(found and (found.right if is_facing_right else found.left))
    body = Box.union(row.box for row in page.rows)
    x = box.left if is_left else box.right
    is_near_its_margin = keeps_its_width or (x < body.centre[0]) == is_left
    # The far end of a narrow mark has nothing to do with the margin that it faces.
    text = outer([row.box for row in page.rows if row.is_level])
    places += [text if is_near_its_margin else None, 0, page.box.right]
    # A box that is centred in the text, or set against its other margin, goes with that.
    places.append(body.left if not is_left else body.right)
    return [None if place is None else x - place for place in places]


def keeps_its_share(own: PlacedMark, other: PlacedMark, edge: Edge, slack: float) -> bool:
    """Whether an end of a rule lies as far across the measure as it did, as a footnote rule's does."""
    before = own.mark.box.left if edge == Edge.START else own.mark.box.right
    after = other.mark.box.left if edge == Edge.START else other.mark.box.right
    for (left, right), (new_left, new_right) in zip(_measures(own.page), _measures(other.page), strict=True):
        share = (before - left) / max(right - left, 1)
        if abs(new_left + share * (new_right - new_left) - after) <= slack:
            return True
    return False


def _measures(page: DocumentPage) -> list[tuple[float, float]]:
    """Two guesses at the text's width: as far as it reaches, and between two equal margins."""
    text = Box.union(row.box for row in page.rows)
    return [(text.left, text.right), (text.left, page.box.right - text.left)]


def words_around(placed: PlacedMark, anchor: Anchor, edge: Edge) -> tuple[Word | None, Word | None]:
    """The nearest on the left and on the right of an edge, level with the mark's own words."""
    box, page = outline_of(placed.mark), placed.page
    x = box.left if edge == Edge.START else box.right
    level = anchor.box._replace(left=x, right=x)
    left = page.word_boxes.nearest_beside(level, on_the_left=True)
    right = page.word_boxes.nearest_beside(level, on_the_left=False)
    return (
        None if left is None else page.level_words[left],
        None if right is None else page.level_words[right],
    )


def _column_of(word: Word, rows: Sequence[Row]) -> list[Box]:
    """The boxes of the cells in a word's column, its own first."""
    own = word.block.box
    cells = [own]
    for row in rows:
        cells += [block.box for block in row.blocks if block.box.is_in_line_with(own)]
    return cells
