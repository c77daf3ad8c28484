"""Further claims for a change of layout, which name a column or a style in place of a test's own words."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import chain, pairwise

from pytest_pdfcmp._compare.match.blocks import Piece
from pytest_pdfcmp._compare.match.document import Match
from pytest_pdfcmp._compare.measure.diffs import first_words, wording_of
from pytest_pdfcmp._compare.measure.style_sites import table_site
from pytest_pdfcmp._compare.rules.layout.row_heights import goes_on_unseen
from pytest_pdfcmp._compare.rules.layout.typesetting import SAME_LEADING, TypesettingProblem
from pytest_pdfcmp._compare.rules.sorts import MOVED, SPACING, sort_claim
from pytest_pdfcmp._document.lines import SAME_EDGE, Edge
from pytest_pdfcmp._document.structure import Block
from pytest_pdfcmp._model.claims import Claim, KeptValue, Place
from pytest_pdfcmp._model.escaping import listed, points

_EDGES = {Edge.START: "left edge", Edge.END: "right edge"}


class ColumnSlides:
    """The columns in which every cell moved sideways alike. `slides` has each unpredicted move."""

    def __init__(self, pieces: Sequence[Piece], slides: Mapping[Piece, float], match: Match) -> None:
        columns: dict[Block, list[Piece]] = defaultdict(list)
        for piece in pieces if slides else ():
            cell = piece.pairs[0][1].block if piece.pairs else None
            if cell and cell.row.table:
                columns[cell.row.table.heading_of(cell)].append(piece)
        self._headings: dict[Piece, Block] = {}
        self.kept: list[KeptValue] = []
        for heading, cells in columns.items():
            assert heading.row.table
            ways = {slides.get(piece) for piece in cells}
            if ways == {None}:
                self.kept.append(KeptValue(_site(heading), Place("column", heading.text), "its old place"))
            elif len(ways) == 1 and cells[1:] and not goes_on_unseen(heading.row.table, match):
                self._headings.update(dict.fromkeys(cells, heading))

    def claims(self, pieces: Sequence[Piece], right: float) -> Iterator[Claim]:
        """A claim that names the columns, for pieces that all went `right` points to the right."""
        if all(piece in self._headings for piece in pieces):
            headings = list(dict.fromkeys(self._headings[piece] for piece in pieces))
            names = listed([f'the column "{heading.text}"' for heading in headings])
            sites = sorted(map(_site, headings))
            wording = f"{names} moved {points(right)} {'right' if right > 0 else 'left'}"
            yield sort_claim(MOVED, wording, *sites, str(right))._replace(site=sites[0])


def _site(heading: Block) -> str:
    assert heading.row.table
    return f"place of {wording_of(heading.words)} in {table_site(heading.row.table)}"


def leading_claims(
    problem: TypesettingProblem, changed: Collection[Piece], pieces: Sequence[Piece], match: Match
) -> Iterator[Claim]:
    """That all paragraphs with the old line spacing have the new one. Those that do not are named."""
    if len(match.new) < sum(bool(pair.new) for pair in match.page_pairs):
        return
    leading = _old_leading(next(iter(changed)))
    spared = []
    for piece in pieces:
        if piece not in changed and leading and abs(_old_leading(piece) - leading) <= SAME_LEADING:
            spared.append([new for _, new in piece.pairs])
    but = " but " + listed([f'"{first_words(words)}"' for words in spared]) if spared else ""
    wording = f"line spacing {problem.old} -> {problem.new} in all paragraphs{but}"
    yield sort_claim(SPACING, wording, problem.old, problem.new, *sorted(map(wording_of, spared)))


def _old_leading(piece: Piece) -> float:
    steps = [below.baseline - above.baseline for above, below in pairwise(piece.lines[0])]
    return sum(steps) / len(steps) if steps else 0


def alignment_claims(moved: Sequence[Piece], pieces: Sequence[Piece]) -> Iterator[Claim]:
    """The claim that a block's lines now share another edge. Its old place and style identify it."""
    old_count = sum(len(piece.lines[0]) for piece in moved)
    new_lines = list(chain.from_iterable(piece.lines[1] for piece in moved))
    if old_count < 2 or not all(piece.pairs and not piece.is_rewrapped for piece in moved):
        return
    drops = chain.from_iterable(piece.down for piece in moved)
    if any(abs(drop) > SAME_EDGE for drop in drops):
        return
    first = moved[0]
    places = {
        Edge.START: [line.left for line in new_lines],
        Edge.MIDDLE: [(line.left + line.right) / 2 for line in new_lines],
        Edge.END: [line.right for line in new_lines],
    }
    edge = min(Edge, key=lambda edge: max(places[edge]) - min(places[edge]))
    x = max(places[edge])
    if x - min(places[edge]) > SAME_EDGE or any(piece.pairs[0][1].row.table for piece in moved):
        return
    # A line of the block that stayed behind would be right below the others.
    bottom = max(piece.old.bottom for piece in moved)
    below = [piece for piece in pieces if piece.old_page is first.old_page and piece.old.top > bottom]
    gap = min((piece.old.top - bottom for piece in below), default=0)
    words = [new for _, new in first.pairs]
    place = f"{first.old_page.number} {first.old.top:.0f} {gap:.0f} {words[0].spans[0].style}"
    edge_name = _EDGES.get(edge, "centre")
    wording = (
        f'the block that is "{first_words(words)}" in one test is set by its {edge_name}, at {points(x)}'
    )
    yield sort_claim(MOVED, wording, place, edge_name, f"{x:.0f}")
