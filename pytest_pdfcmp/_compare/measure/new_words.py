"""How words that took no other's place look, so that a new row in white is not the same as one in black."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import groupby

from pytest_pdfcmp._compare.match.document import Match
from pytest_pdfcmp._compare.match.marks import MarkMatch
from pytest_pdfcmp._compare.measure.diffs import wording_of
from pytest_pdfcmp._compare.measure.sites import heading_of
from pytest_pdfcmp._document.lines import SAME_EDGE
from pytest_pdfcmp._document.structure import Block, DocumentPage, Row, Table, Word
from pytest_pdfcmp._model.marks import hex_colour

# A cell is held against its heading, and against so many rows on each side of its own.
NEARBY_ROWS = 8


class NewWords:
    def __init__(self, match: Match, marks: MarkMatch) -> None:
        self._partners, self._marks = match.words.partners, marks
        self._marks_by_word = cache(self._index_marks)
        self._known_colours = cache(self._colours_on)
        self._row_numbers = cache(_number_rows)

    def looks_of(self, words: Sequence[Word]) -> list[str]:
        """Each distinct style, with the marks and the alignment that go with it."""
        looks = set()
        for block, own in groupby(self._lone(words), lambda word: word.block):
            added = list(own)
            styles = sorted({repr(span.style) for word in added for span in word.spans})
            marks = sorted({mark for word in added for mark in self._marks_by_word(word.page)[word]})
            looks.add(repr((styles, marks, self._alignment_of(block) if added == block.words else "")))
        return sorted(looks)

    def odd_colours(self, words: Sequence[Word]) -> str:
        """Those that no other text on their page has."""
        lone = self._lone(words)
        known = self._known_colours(lone[0].page) if lone else set()
        return ", ".join(sorted(set(map(_colour_of, lone)) - known)) if known else ""

    def _lone(self, words: Sequence[Word]) -> list[Word]:
        return [word for word in words if word not in self._partners]

    def _colours_on(self, page: DocumentPage) -> set[str]:
        return {_colour_of(word) for word in page.words if word in self._partners}

    def _index_marks(self, page: DocumentPage) -> dict[Word, list[str]]:
        found = defaultdict(list)
        for placed in self._marks.by_page[page]:
            for anchor in placed.anchors if placed in self._marks.settled else ():
                for word in anchor.words:
                    found[word].append(f"{anchor.relation} {placed.mark.paint}")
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
        rows = [
            other for other in table.rows[max(0, at - NEARBY_ROWS) : at + NEARBY_ROWS] if other is not row
        ]
        if heading and (edge := _shared_edge(block, [heading])):
            return f"{wording_of(heading.words)} {edge}"
        edge = _shared_edge(block, [cell for other in rows for cell in other.blocks])
        return f"{wording_of(heading.words) if heading else ''} {edge} of its fellows"


def _shared_edge(block: Block, others: Sequence[Block]) -> str:
    """The one that most of them have in common with it."""
    own = block.box
    counts = Counter(dict.fromkeys(["right", "left"] if block.text[-1].isdigit() else ["left", "right"], 0))
    for other in others:
        offsets = {"left": own.left - other.box.left, "right": own.right - other.box.right}
        offsets["centre"] = (offsets["left"] + offsets["right"]) / 2
        counts.update(edge for edge, offset in offsets.items() if abs(offset) <= SAME_EDGE)
    ((edge, count),) = counts.most_common(1)
    return edge if count else ""


def _number_rows(table: Table) -> dict[Row, int]:
    return {row: at for at, row in enumerate(table.rows)}


def _colour_of(word: Word) -> str:
    return hex_colour(word.spans[0].style.color)
