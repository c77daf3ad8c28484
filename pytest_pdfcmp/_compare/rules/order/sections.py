"""Tells a new order by its headings alone, so that it reads the same however long each section is."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, groupby

from pytest_pdfcmp._compare.match.row_order import RowPair
from pytest_pdfcmp._compare.match.sequences import in_order
from pytest_pdfcmp._compare.measure.diffs import joined
from pytest_pdfcmp._document.headings import Headings
from pytest_pdfcmp._document.numbering import title_of
from pytest_pdfcmp._model.claims import Claim, Rule
from pytest_pdfcmp._model.escaping import listed


@dataclass(eq=False)
class Section:
    """A heading, and the rows up to the next. What stands before the first heading has none."""

    heading: RowPair | None
    rank: int
    """Its index among the old sections."""
    rows: list[RowPair] = field(default_factory=list)
    """The rows that are in it on both sides, in their new order."""
    arrivals: list[RowPair] = field(default_factory=list)
    """The rows that came from another section."""

    @property
    def size(self) -> float:
        return round(self.heading.new.size, 1) if self.heading else float("inf")

    @property
    def name(self) -> str:
        return f'"{joined(title_of(self.heading.new))}"' if self.heading else "the start"


def sections_of(rows: Sequence[RowPair]) -> list[Section]:
    """In their new order."""
    old, new = Headings([row.old for row in rows]), Headings([row.new for row in rows])
    start = Section(None, 0)
    homes, last = {}, start
    for row in sorted(rows, key=lambda row: row.rank):
        if old.is_heading(row.old) and new.is_heading(row.new):
            last = Section(row, last.rank + 1)
        homes[row.rank] = last
    sections = [start]
    for row in rows:
        home = homes[row.rank]
        if home.heading is row:
            sections.append(home)
        (home.rows if home is sections[-1] else sections[-1].arrivals).append(row)
    return sections


def section_moves(sections: Sequence[Section]) -> Iterator[tuple[Claim, list[Section]]]:
    """As few sections as give the new order. Of two that swapped, the one that went up has moved."""
    trees = _trees(sections)
    ranks = [tree[0].rank for tree in trees]
    kept = {at for at, _ in in_order(list(enumerate(ranks)))}
    places = {tree[0].rank: at for at, tree in enumerate(trees)}
    old_places = {places[rank]: at for at, rank in enumerate(sorted(places))}
    # Neighbours that went together are as far from their old places.
    for (is_kept, _), group in groupby(range(len(trees)), lambda at: (at in kept, old_places[at] - at)):
        if is_kept:
            continue
        moved = list(group)
        after = min((at for at in kept if at > moved[-1]), default=None)
        before = max(at for at in kept if at < moved[0])
        if after is not None and trees[after][0].rank < trees[moved[0]][0].rank:
            way, anchor, passed = "above", after, range(moved[-1] + 1, after)
        else:
            way, anchor, passed = "below", before, range(before + 1, moved[0])
        names = listed([trees[at][0].name for at in moved])
        noun = "sections" if moved[1:] else "section"
        between = repr([trees[at][0].name for at in passed])
        claim = Claim(Rule.ORDER, way, f"{noun} {names}", trees[anchor][0].name, digest=between)
        yield claim, list(chain.from_iterable(trees[at] for at in moved))

    old_parents, parents = _parents(sorted(sections, key=lambda section: section.rank)), _parents(sections)
    for at in sorted(kept):
        section = trees[at][0]
        if parents[section] is not old_parents[section]:
            yield Claim(Rule.ORDER, "under", f"section {section.name}", parents[section].name), trees[at]


def _trees(sections: Sequence[Section]) -> list[list[Section]]:
    """Each section with its subsections, where those still follow it as they did. Else each is alone."""
    by_rank = sorted(sections, key=lambda section: section.rank)
    trees = [[sections[0]]]
    at = 1
    while at < len(sections):
        section = sections[at]
        old, new = _with_subsections(by_rank, section.rank), _with_subsections(sections, at)
        trees.append(new if new == old else [section])
        at += len(trees[-1])
    return trees


def _with_subsections(sections: Sequence[Section], start: int) -> list[Section]:
    stop = start + 1
    while stop < len(sections) and sections[stop].size < sections[start].size:
        stop += 1
    return list(sections[start:stop])


def _parents(sections: Sequence[Section]) -> dict[Section, Section]:
    parents = {sections[0]: sections[0]}
    open_ones = [sections[0]]
    for section in sections[1:]:
        while open_ones[-1].size <= section.size:
            open_ones.pop()
        parents[section] = open_ones[-1]
        open_ones.append(section)
    return parents
