"""Tells the body, which flows across pages, from headers, footers, footnotes and repeated headings."""

import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from pytest_pdfcmp._document.structure import DocumentPage, Role, Row, Table, words_in

# In em: the most space between two rows of one table.
MAX_ROW_GAP = 2.6
# Of the page's height. A row that recurs may run this far in, and one that only stands apart half as far.
MARGIN_SHARE = 0.16
# In em: the space that sets a header or footer apart from the body.
MIN_MARGIN_GAP = 2.0
# Footnotes are set at no more than this share of the body's size.
MAX_FOOTNOTE_SIZE = 0.92
_FOOTNOTE_MARKER = re.compile(r"\^?[\d*†‡]")

_Margin = tuple[Role, int, str]


def assign_roles(old: Sequence[DocumentPage], new: Sequence[DocumentPage]) -> None:
    """Set the role of each row. A row that recurs in either document is a header or footer in both."""
    for pages in (old, new):
        _find_tables(pages)
    running = _recurring(old) | _recurring(new)
    for page in (*old, *new):
        for role in (Role.HEADER, Role.FOOTER):
            _mark_margin(page, role, running)
    for row in [*_flowed_into_margins(old, new), *_flowed_into_margins(new, old)]:
        row.role = Role.BODY
    for pages in (old, new):
        for page in pages:
            _mark_footnotes(page)
        _join_tables(pages)


def _find_tables(pages: Sequence[DocumentPage]) -> None:
    for page in pages:
        table: Table | None = None
        for row in page.rows:
            if len(row.blocks) < 2 or not row.is_level:
                continue
            gap = row.box.top - table.rows[-1].box.bottom if table else 0
            if not table or not -row.box.height < gap <= MAX_ROW_GAP * row.size:
                table = Table()
            table.rows.append(row)
            row.table = table
    for earlier, page in pairwise(pages):
        _mark_repeated_heading(earlier, page)


def _mark_repeated_heading(earlier: DocumentPage, page: DocumentPage) -> None:
    """The first table of some length on a page may start as the last one on the page before does."""
    ending, starting = _long_tables(earlier)[-1:], _long_tables(page)[:1]
    if not ending or not starting or page.number != earlier.number + 1:
        return
    # The last row is left, or two pages that are alike would have no body.
    for heading, row in zip(ending[0].rows[:2], starting[0].rows[:-1], strict=False):
        if heading.keys != row.keys or row.box.top > 2 * MARGIN_SHARE * page.box.height:
            break
        row.role, row.original = Role.REPEATED_HEADING, heading.original or heading


def _long_tables(page: DocumentPage) -> list[Table]:
    tables = dict.fromkeys(row.table for row in page.rows)
    return [table for table in tables if table and len(table.rows) > 1]


def _join_tables(pages: Sequence[DocumentPage]) -> None:
    for page in pages:
        for row in page.rows_of(Role.HEADER, Role.FOOTER, Role.FOOTNOTE):
            if row.table:
                row.table.rows.remove(row)
                row.table = None
    for earlier, page in pairwise(pages):
        above = earlier.rows_of(Role.BODY, Role.REPEATED_HEADING)
        below = page.rows_of(Role.BODY, Role.REPEATED_HEADING)
        if not above or not below or page.number != earlier.number + 1:
            continue
        table, rest = (below[0].original or above[-1]).table, below[0].table
        if table and rest and table is not rest:
            table.rows += rest.rows
            for row in rest.rows:
                row.table = table


def link_tables(pages: Sequence[DocumentPage]) -> None:
    """Link a table that starts a page without a heading to the one that ends the page before."""
    for earlier, page in pairwise(pages):
        above, below = earlier.rows_of(Role.BODY), page.rows_of(Role.BODY)
        if not above or not below:
            continue
        table, rest = above[-1].table, below[0].table
        if (
            table
            and rest
            and table is not rest
            and any(block.text[-1].isdigit() for block in below[0].blocks)
        ):
            rest.earlier = table


def _inward(page: DocumentPage, role: Role) -> Iterator[tuple[Row, float]]:
    """The level rows from the top or the bottom edge inward, each with its distance from that edge."""
    rows = [row for row in page.rows if row.is_level]
    if role == Role.HEADER:
        return iter(sorted(((row, row.box.top) for row in rows), key=lambda found: found[1]))
    return iter(sorted(((row, page.box.bottom - row.box.bottom) for row in rows), key=lambda found: found[1]))


def _margin_keys(row: Row, role: Role, distance: float) -> list[_Margin]:
    """Its text, with the page's number and the count after it left out. Numbering may start a page late."""
    text, keys = " ".join(row.keys), []
    for number in (row.page.number, row.page.number - 1):
        plain = re.sub(rf"(?<![\d.,]){number}(?![\d.,])(\D{{1,6}}\d+)?", "#", text)
        keys += [(role, round(distance), plain), (role, round(distance), text)]
    return keys


def _recurring(pages: Sequence[DocumentPage]) -> set[_Margin]:
    places: dict[_Margin, set[int]] = defaultdict(set)
    for page in pages:
        for role in (Role.HEADER, Role.FOOTER):
            for row, distance in _inward(page, role):
                if distance + row.box.height > MARGIN_SHARE * page.box.height:
                    break
                for key in _margin_keys(row, role, distance):
                    places[key].add(page.number)
    return {key for key, numbers in places.items() if len(numbers) > 1}


def running_rows(pages: Sequence[DocumentPage]) -> set[Row]:
    """The rows that recur in a margin, and do not merely stand apart."""
    running, rows = _recurring(pages), set()
    for page in pages:
        for role in (Role.HEADER, Role.FOOTER):
            for row, distance in _inward(page, role):
                # A header that stands close above a table is taken for its heading.
                is_margin = row.role in (role, Role.REPEATED_HEADING)
                if is_margin and not running.isdisjoint(_margin_keys(row, role, distance)):
                    rows.add(row)
    return rows


def _mark_margin(page: DocumentPage, role: Role, running: set[_Margin]) -> None:
    rows = list(_inward(page, role))
    count, reach, is_unbroken = 0, 0.0, True
    for at, (row, distance) in enumerate(rows):
        reach = max(reach, distance + row.box.height)
        if row.role != Role.BODY or reach > MARGIN_SHARE * page.box.height:
            break
        is_unbroken = is_unbroken and not running.isdisjoint(_margin_keys(row, role, distance))
        gap = rows[at + 1][1] - reach if rows[at + 1 :] else page.box.height
        stands_apart = gap >= MIN_MARGIN_GAP * row.size
        if is_unbroken or (stands_apart and reach <= MARGIN_SHARE / 2 * page.box.height):
            count = at + 1
        if stands_apart:
            break
    for row, _ in rows[:count]:
        row.role = role


def _flowed_into_margins(pages: Sequence[DocumentPage], others: Sequence[DocumentPage]) -> Iterator[Row]:
    """Rows that only look like a header or footer after a page break: the other side has them in a table."""
    own, other = _row_counts(pages), _row_counts(others)
    body: set[tuple[str, ...]] = set()
    for page in others:
        body.update(row.keys for row in page.rows_of(Role.BODY) if row.table)
    for page in pages:
        for row in page.rows_of(Role.HEADER, Role.FOOTER):
            if row.keys in body and own[row.keys] == other[row.keys] == 1:
                yield row


def _row_counts(pages: Sequence[DocumentPage]) -> Counter[tuple[str, ...]]:
    counts: Counter[tuple[str, ...]] = Counter()
    for page in pages:
        counts.update(row.keys for row in page.rows)
    return counts


def _mark_footnotes(page: DocumentPage) -> None:
    """Footnotes end the page, in a smaller size, and each starts with a marker."""
    body = [row for row in page.rows_of(Role.BODY) if row.is_level]
    if not body:
        return
    usual_size = statistics.median(word.size for word in words_in(body))
    for row in reversed(body):
        is_small = max(word.size for word in row.words) <= MAX_FOOTNOTE_SIZE * usual_size
        is_worded = any(len(word.key) > 2 and word.key.isalpha() for word in row.words)
        if not (is_small and is_worded and _FOOTNOTE_MARKER.match(row.words[0].key)):
            break
        if row.box.top < page.box.height / 2:
            break
        row.role = Role.FOOTNOTE
