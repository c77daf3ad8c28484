"""Names the words and marks of one style as their template would, and not by a test's own data."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from pytest_pdfcmp._compare.match.marks import PlacedMark
from pytest_pdfcmp._compare.measure.diffs import first_words, wording_of
from pytest_pdfcmp._compare.measure.marks import bar_of, identity_of
from pytest_pdfcmp._compare.measure.sites import column_site_of
from pytest_pdfcmp._document.structure import Row, Table, Word
from pytest_pdfcmp._model.escaping import shortened

MAX_TABLE_NAME = 40
_NEGATIVE = re.compile(r"[-\u2212\u2013(]\D{0,4}0|0 ?-")


class Parting(NamedTuple):
    """Places that hold just the changed ones, and just the spared ones. Each has a digest and a name."""

    changed: dict[str, str]
    spared: dict[str, str]


def by_row(words: Iterable[Word]) -> dict[Row, list[Word]]:
    rows = defaultdict(list)
    for word in words:
        rows[word.row].append(word)
    return rows


def wordings_by_row(words: Sequence[Word]) -> dict[Row, str]:
    """The words of each row, with their places in it and the start of the row."""
    wordings = {}
    for row, own in by_row(words).items():
        cells = sorted({row.blocks.index(word.block) for word in own})
        wordings[row] = f"{wording_of(row.words[:3])} {cells} {wording_of(own)}"
    return wordings


def table_name(table: Table) -> str:
    return shortened(" | ".join(cell.text for cell in table.first_row.blocks), MAX_TABLE_NAME)


def table_site(table: Table) -> str:
    return f"table {wording_of(table.first_row.words)}"


def font_of(row: Row) -> str:
    """It tells a heading or a total from the other rows."""
    return row.blocks[0].words[0].spans[0].style.font


def parting_of_words(changed: Sequence[Word], spared: Sequence[Word]) -> Parting | None:
    """By whole columns, or by the cells of a column that read alike. None if no such places part them."""
    column_of = cache(column_site_of)
    columns: dict[tuple[str, str], tuple[list[Word], list[Word]]] = defaultdict(lambda: ([], []))
    parting = Parting({}, {})
    for side, words in enumerate((changed, spared)):
        others = []
        for word in words:
            if site := column_of(word.block):
                columns[f"{site.digest} {word.spans[0].style.font}", site.place.words][side].append(word)
            else:
                others.append(word)
        wordings = wordings_by_row(others)
        for row, own in by_row(others).items():
            parting[side][wordings[row]] = f'"{first_words(own)}"'
    for (digest, heading), sides in columns.items():
        name = f'the column "{heading}"'
        for side, words in enumerate(sides):
            if words and not all(sides):
                parting[side][digest] = name
                continue
            for word in words:
                cell = wording_of(word.block.words)
                kind = "the negative amounts" if _NEGATIVE.search(cell) else f'cells like "{word.block.text}"'
                parting[side].setdefault(f"{digest} {cell} {wording_of([word])}", f"{kind} of {name}")
    return parting if parting.changed.keys().isdisjoint(parting.spared) else None


def site_of_mark(placed: PlacedMark) -> str:
    """A mark in a table is known by its place in the row, and a chart's line by its turn."""
    mark, anchors = placed.mark, placed.anchors
    if bar := bar_of(placed):
        return f"{bar} {mark.box.width:.0f}"
    if not anchors and not placed.is_in_a_crowd:
        fellows = [other for other in placed.page.marks if other.paint.subject == mark.paint.subject]
        turn = sum(other.number < mark.number and other.box.overlaps(mark.box) for other in fellows)
        return f"{turn} of {mark.segments} segments"
    table = anchors[0].words[0].row.table if anchors else None
    if not table or (anchors[0].binds and anchors[0].is_hugged_by(mark.box)):
        return identity_of(placed)
    fonts = [f"{anchor.relation} {font_of(anchor.words[0].row)}" for anchor in anchors]
    return f"{table_site(table)} {fonts} {mark.box.left:.0f}"
