"""How words that took no other's place look, so that a new row in white is not the same as one in black."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import chain, groupby
from typing import NamedTuple

from pytest_pdfcmp._compare.match.document import Match
from pytest_pdfcmp._compare.match.marks import MarkMatch
from pytest_pdfcmp._compare.match.words import spans_of
from pytest_pdfcmp._compare.measure.diffs import wording_of
from pytest_pdfcmp._compare.measure.sites import heading_of
from pytest_pdfcmp._document.anchors import Relation
from pytest_pdfcmp._document.lines import SAME_EDGE
from pytest_pdfcmp._document.structure import Block, DocumentPage, Row, Table, Word
from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._model.marks import Paint, hex_colour

# A cell is held against its heading, and against so many rows on each side of its own.
NEARBY_ROWS = 8


class _Decoration(NamedTuple):
    relation: Relation
    paint: Paint
    is_settled: bool
    """Whether it has a partner or a rule predicts it. If not, it is reported as a change of its own."""


class NewWords:
    def __init__(self, match: Match, marks: MarkMatch) -> None:
        self._partners, self._marks = match.words.partners, marks
        self._marks_by_word = cache(self._index_marks)
        self._known_colours = cache(self._colours_on)
        self._keeps_the_stripes = cache(self._follows_the_stripes)
        self._row_numbers = cache(_number_rows)

    def looks_of(self, words: Sequence[Word]) -> list[str]:
        """Each distinct style, with the marks and the alignment that go with it."""
        looks = set()
        for block, own in groupby(self._unmatched(words), lambda word: word.block):
            added = list(own)
            styles = sorted({repr(span.style) for span in spans_of(added)})
            marks = sorted(set(chain.from_iterable(map(self._marks_of, added))))
            looks.add(repr((styles, marks, self._alignment_of(block) if added == block.words else "")))
        return sorted(looks)

    def odd_colours(self, words: Sequence[Word]) -> str:
        """Those that no other text on their page has."""
        unmatched = self._unmatched(words)
        known = self._known_colours(unmatched[0].page) if unmatched else set()
        return ", ".join(sorted(set(map(_colour_of, unmatched)) - known)) if known else ""

    def _unmatched(self, words: Sequence[Word]) -> list[Word]:
        return [word for word in words if word not in self._partners]

    def _colours_on(self, page: DocumentPage) -> set[str]:
        return {_colour_of(word) for word in page.words if word in self._partners}

    def _marks_of(self, word: Word) -> list[str]:
        """Those that came with it. Whether a new row is striped depends on how many rows a test has."""
        marks = self._marks_by_word(word.page)[word]
        if self._keeps_the_stripes(word.row):
            marks = [mark for mark in marks if mark.relation != Relation.BEHIND]
        return [f"{mark.relation} {mark.paint}" for mark in marks if mark.is_settled]

    def _follows_the_stripes(self, row: Row) -> bool:
        if not row.table:
            return False
        at = self._row_numbers(row.table)[row]
        rows = [other for other in row.table.rows[max(0, at - 3) : at + 1] if not other.original][-3:]
        fills = [self._fills_behind(other.blocks[0].words[0]) for other in rows]
        is_even = all(self._fills_behind(word) == fills[-1] for word in row.words)
        # Near the top of a later page, the row two above may be on a page that passed.
        takes_turns = at < 3 and row.page.number > 1 and len(fills) > 1 and fills[-2] != fills[-1]
        return is_even and (takes_turns or (len(fills) == 3 and fills[0] == fills[2]))

    def _fills_behind(self, word: Word) -> set[Paint]:
        marks = self._marks_by_word(word.page)[word]
        return {mark.paint for mark in marks if mark.relation == Relation.BEHIND}

    def _index_marks(self, page: DocumentPage) -> dict[Word, list[_Decoration]]:
        found = defaultdict(list)
        for placed in self._marks.by_page[page]:
            for anchor in placed.anchors:
                decoration = _Decoration(anchor.relation, placed.mark.paint, placed in self._marks.settled)
                for word in anchor.words:
                    found[word].append(decoration)
        return found

    def _alignment_of(self, block: Block) -> str:
        """The column that a cell stands in and the edge that it shares with it, or else where it starts."""
        row, table = block.row, block.row.table
        is_kept = any(word in self._partners for word in row.words)
        if not table or (table.rows[0] is row and not is_kept):
            return f"{block.box.left:.0f}"
        heading = heading_of(block)
        if row.original or heading is block:
            return "heading"  # It stands where the test's data lets it, and its cells are held against it.
        at = self._row_numbers(table)[row]
        near = table.rows[max(0, at - NEARBY_ROWS) : at + NEARBY_ROWS]
        cells = chain.from_iterable(other.blocks for other in near if other is not row)
        column = [c.box for c in cells if c.box.is_in_line_with(block.box) and c.words[0] in self._partners]
        name = wording_of(heading.words) if heading else ""
        if column and not is_kept:
            best = max(_most_aligned(box, column)[1] for box in column)
            if _most_aligned(block.box, column)[1] == best:
                return f"{name} as its column"
        return f"{name} {_most_aligned(block.box, [heading.box] if heading else column)[0]}"


def _most_aligned(box: Box, others: Sequence[Box]) -> tuple[str, int]:
    """The edge that most of them share with it, and how many do."""
    counts: Counter[str] = Counter()
    for other in others:
        offsets = {"left": box.left - other.left, "right": box.right - other.right}
        offsets["centre"] = (offsets["left"] + offsets["right"]) / 2
        counts.update(edge for edge, offset in offsets.items() if abs(offset) <= SAME_EDGE)
    return counts.most_common(1)[0] if counts else ("", 0)


def _number_rows(table: Table) -> dict[Row, int]:
    return {row: at for at, row in enumerate(table.rows)}


def _colour_of(word: Word) -> str:
    return hex_colour(word.spans[0].style.color)
