"""Further claims for a change of layout, which name a column or a style in place of a test's own words."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import pairwise

from pytest_pdfcmp._compare.match.blocks import Piece
from pytest_pdfcmp._compare.match.document import Match
from pytest_pdfcmp._compare.measure.diffs import first_words, wording_of
from pytest_pdfcmp._compare.measure.style_sites import table_site
from pytest_pdfcmp._compare.rules.layout.row_heights import goes_on_unseen
from pytest_pdfcmp._compare.rules.layout.typesetting import SAME_LEADING, Fault
from pytest_pdfcmp._compare.rules.sorts import MOVED, SPACING, sort_claim
from pytest_pdfcmp._document.lines import SAME_EDGE, Edge
from pytest_pdfcmp._document.structure import Block
from pytest_pdfcmp._model.claims import Claim, KeptValue, Place
from pytest_pdfcmp._model.escaping import listed, points

_EDGES = {Edge.START: "left edge", Edge.END: "right edge"}


class ColumnSlides:
    """The columns in which every cell went the same way. `slides` has those of the unpredicted pieces."""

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
        """For pieces that all went so far."""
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
    fault: Fault, changed: Collection[Piece], pieces: Sequence[Piece], match: Match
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
    wording = f"line spacing {fault.old} -> {fault.new} in all paragraphs{but}"
    yield sort_claim(SPACING, wording, fault.old, fault.new, *sorted(map(wording_of, spared)))


def _old_leading(piece: Piece) -> float:
    steps = [below.baseline - above.baseline for above, below in pairwise(piece.lines[0])]
    return sum(steps) / len(steps) if steps else 0


def alignment_claims(moved: Sequence[Piece], pieces: Sequence[Piece]) -> Iterator[Claim]:
    """That the lines of a block now share another edge. It is known by where it stood, and by its style."""
    lines = [[line for piece in moved for line in piece.lines[side]] for side in (0, 1)]
    if not lines[0][1:] or not all(piece.pairs and not piece.is_rewrapped for piece in moved):
        return
    if any(abs(shift) > SAME_EDGE for piece in moved for shift in piece.down):
        return
    first = moved[0]
    places = {
        edge: [(line.left, (line.left + line.right) / 2, line.right)[edge] for line in lines[1]]
        for edge in Edge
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
