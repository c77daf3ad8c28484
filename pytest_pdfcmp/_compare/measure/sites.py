"""Names the place of some words as their template would, so that it is the same place in every test."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from pytest_pdfcmp._compare.measure.diffs import joined, wording_of
from pytest_pdfcmp._document.numbers import AMOUNT_TEXT
from pytest_pdfcmp._document.structure import Block, Role, Row, Word
from pytest_pdfcmp._model.claims import Claim, Place, Rule
from pytest_pdfcmp._model.escaping import shortened

# So many words on each side tell a place in a sentence, and so many a row.
NEIGHBOURS, LABEL_WORDS = 2, 3
MAX_NAME = 40
_LETTER = re.compile(r"[^\W\d]")


class Site(NamedTuple):
    place: Place
    digest: str

    def claim(self, rule: Rule, what: str, old: str = "", new: str = "", *further: str) -> Claim:
        return Claim(rule, what, old, new, self.place, repr((self.digest, *further)), self.digest)


def words_around(words: Sequence[Word], count: int = NEIGHBOURS) -> tuple[list[Word], list[Word]]:
    """Within their blocks."""
    first, last = words[0], words[-1]
    start, end = first.index - first.block.words[0].index, last.index - last.block.words[0].index + 1
    return first.block.words[max(0, start - count) : start], last.block.words[end : end + count]


def site_of(words: Sequence[Word]) -> Site:
    """By the words around, and in a table by the row's label and the column's heading too."""
    row, own = words[0].row, set(words)
    parts = list(words_around(words))
    if row.role in (Role.HEADER, Role.FOOTER):
        place = Place("header" if row.role == Role.HEADER else "footer", "")
    elif row.blocks[1:]:
        label = [word for word in row.words if word not in own and _LETTER.search(word.key)]
        heading = heading_of(words[0].block)
        # A label and its value need no heading, and may have gone to a page without one.
        parts += [label[:LABEL_WORDS], heading.words if heading and row.blocks[2:] else []]
        place = Place("row", _name(_label_of([] if heading is words[0].block else label, words)))
    else:
        before, after = words_around(words, 2 * NEIGHBOURS)
        place = Place("sentence", " ".join(filter(None, [joined(before), "...", joined(after)])))
        place = place if before or after else Place("at", _name(words))
    return Site(place, " | ".join([place.relation, *map(wording_of, parts)]))


def _label_of(label: Sequence[Word], edited: Sequence[Word]) -> Sequence[Word]:
    """The longest cell with letters, which may be the edited one."""
    cells = dict.fromkeys(word.block for word in (*label, *edited) if _LETTER.search(word.key))
    longest = max(cells, key=lambda cell: len(_LETTER.findall(cell.text)), default=edited[0].row.blocks[0])
    return longest.words


def row_start(row: Row) -> str:
    """Its first words, as they are in every test."""
    return wording_of(row.words[:LABEL_WORDS])


def row_name(row: Row) -> str:
    return _name(_label_of(row.words, row.words))


def _name(words: Sequence[Word]) -> str:
    return shortened(joined(words[:MAX_NAME]), MAX_NAME)


def heading_of(cell: Block) -> Block | None:
    """None in a table of labels and values, whose first row is one like the others."""
    table = cell.row.table
    if not table or not (table.rows[1:] or table.earlier):
        return None
    heading = table.heading_of(cell)
    if len(heading.row.blocks) == 2 and not _heads_its_column(heading):
        return None
    is_worded = _LETTER.search(heading.text) and not any(
        AMOUNT_TEXT.fullmatch(other.text) for other in heading.row.blocks
    )
    return heading if is_worded and heading.box.is_in_line_with(cell.box.grown(cell.row.size * 8)) else None


def _heads_its_column(cell: Block) -> bool:
    """Whether it is set apart from the cells below, or they are numbers. A name above a date is neither."""
    assert cell.row.table
    below = [row.blocks[-1] for row in cell.row.table.rows[1:4]]
    is_set_apart = all(other.words[0].spans[0].style != cell.words[0].spans[0].style for other in below)
    return is_set_apart or all(re.fullmatch(r"\D{0,4}\d[\d.,' ]*\D{0,4}", other.text) for other in below)


def column_site_of(cell: Block) -> Site | None:
    heading = heading_of(cell)
    if not heading or heading.text == cell.text:
        return None
    return Site(Place("column", _name(heading.words)), f"column {wording_of(heading.words)}")


def wider_site(words: Sequence[Word]) -> Site:
    """Their column, where they have one."""
    return column_site_of(words[0].block) or site_of(words)
