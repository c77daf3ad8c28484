"""Changes to the words. One that came or went is described in full, so that it stands for nothing else."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import groupby

from pytest_pdfcmp._compare.match.document import Match
from pytest_pdfcmp._compare.match.marks import MarkMatch
from pytest_pdfcmp._compare.match.sequences import Hunk
from pytest_pdfcmp._compare.match.whole import WholeText
from pytest_pdfcmp._compare.match.words import Passage
from pytest_pdfcmp._compare.measure.diffs import (
    about_words,
    describe_edit,
    grouped_edits,
    joined,
    regions_of,
    wording_of,
)
from pytest_pdfcmp._document.lines import SAME_EDGE
from pytest_pdfcmp._document.structure import LEADER, Block, DocumentPage, Role, Table, Word
from pytest_pdfcmp._model.changes import Change, Property, Segment
from pytest_pdfcmp._model.checks import Kind, Subject
from pytest_pdfcmp._model.files import digest_of
from pytest_pdfcmp._model.marks import hex_colour
from pytest_pdfcmp._signature.hashes import jaccard

# In em: how much the space at either end of a leader may change, as its dots keep to their grid.
LEADER_SLACK = 1.5


def similarity(old: DocumentPage, new: DocumentPage, match: Match) -> float:
    """Of two pages' text, from 0 to 1."""
    partners, edited = match.words.partners, match.words.edited
    words = [(word, other) for page, other in ((old, new), (new, old)) for word in page.words]
    if not any(
        word in edited or (word in partners and partners[word].page is not other) for word, other in words
    ):
        return 1.0
    return jaccard([word.key for word in old.words], [word.key for word in new.words])


def fails_by_its_words(match: Match) -> bool:
    """For one pair of pages."""
    if _is_tolerated(match.paired_pages[0][1], match):
        return False
    return any(next(_hunks_by_page(passage, match), None) for passage in match.words.passages)


def _is_tolerated(page: DocumentPage | None, match: Match) -> bool:
    """Tolerated edits are no change. They still predict what they push, as any edit does."""
    options, old = match.options, match.page_partners.get(page) if page else None
    if Kind.TEXT not in options.checks:
        return True
    return bool(options.text_tolerant and old and page and similarity(old, page, match) >= options.threshold)


class TextChanges:
    def __init__(self, match: Match, marks: MarkMatch, whole: WholeText) -> None:
        self._match, self._marks, self._whole = match, marks, whole
        self._marks_by_word = cache(self._index_marks)

    def __iter__(self) -> Iterator[Change]:
        is_tolerated = cache(lambda number: _is_tolerated(self._match.new.get(number), self._match))
        return (change for change in self._all() if not is_tolerated(change.page))

    def _all(self) -> Iterator[Change]:
        columns = self._lone_columns()
        for heading, cells in columns.items():
            yield from self._describe_column(heading, cells)
        in_columns = {word for cells in columns.values() for cell in cells for word in cell.words}
        for passage in self._match.words.passages:
            hunks = [
                hunk
                for hunk in _hunks_by_page(passage, self._match)
                if not _is_among(hunk, passage, in_columns)
            ]
            for pages, on_page in groupby(hunks, partial(self._pages_of, passage=passage)):
                for group in grouped_edits(list(on_page), passage.new):
                    yield self._describe(group, passage).on_pages(*pages)
        yield from self._leader_changes()

    def _pages_of(self, hunk: Hunk, passage: Passage) -> tuple[int | None, int | None]:
        match = self._match
        old = passage.old[hunk.old.start].page if hunk.old else None
        new = passage.new[hunk.new.start].page if hunk.new else passage.page
        if not new and old:
            new = match.page_partners.get(old) or match.page_partners.get(match.overflows[old])
        assert new
        old = old or match.page_partners.get(new)
        return old.number if old else None, new.number

    def _describe(self, group: Sequence[Hunk], passage: Passage) -> Change:
        removed = [passage.old[index] for hunk in group for index in hunk.old]
        added = [passage.new[index] for hunk in group for index in hunk.new]
        change = describe_edit(group, passage.old, passage.new)
        if removed and added and _is_renumbered(change, removed[0], added[0], self._match):
            return replace(change, follows=True)
        place = _place_of(added or removed)
        return replace(change, part=self._odd_style(added), digest=digest_of(place, *self._looks_of(added)))

    def _looks_of(self, words: Sequence[Word]) -> list[str]:
        """The style, the marks and the alignment of words that took no other's place."""
        lone = [word for word in words if word not in self._match.words.partners]
        looks: Counter[str] = Counter()
        for block, own in groupby(lone, lambda word: word.block):
            added = list(own)
            styles = sorted({repr(span.style) for word in added for span in word.spans})
            marks = sorted({mark for word in added for mark in self._marks_by_word(word.page)[word]})
            looks[repr((styles, marks, self._alignment_of(block) if added == block.words else ""))] += 1
        return sorted(looks)

    def _index_marks(self, page: DocumentPage) -> dict[Word, list[str]]:
        found = defaultdict(list)
        for placed in self._marks.by_page[page]:
            for anchor in placed.anchors if placed in self._marks.settled else ():
                for word in anchor.words:
                    found[word].append(f"{anchor.relation} {placed.mark.paint}")
        return found

    def _alignment_of(self, block: Block) -> str:
        """The column that a cell stands in and the edge that it shares with it, or else where it starts."""
        table = block.row.table
        if not table or table.rows[0] is block.row:
            return f"{block.box.left:.0f}"
        heading = table.heading_of(block)
        own, above = block.box, heading.box
        offsets = {"left": own.left - above.left, "right": own.right - above.right}
        offsets["centre"] = (offsets["left"] + offsets["right"]) / 2
        edge = next((edge for edge, offset in offsets.items() if abs(offset) <= SAME_EDGE), "")
        return f"{wording_of(heading.words)} {edge}"

    def _odd_style(self, added: Sequence[Word]) -> str:
        """Names the colour of new words where no other text on their page has it."""
        lone = [word for word in added if word not in self._match.words.partners]
        if not lone:
            return ""
        known = {
            word.spans[0].style.color for word in lone[0].page.words if word in self._match.words.partners
        }
        odd = sorted({word.spans[0].style.color for word in lone} - known) if known else []
        return ", ".join(map(hex_colour, odd))

    def _lone_columns(self) -> dict[Block, list[Block]]:
        """For each heading that came or went, the cells that did so with it."""
        partners = self._match.words.partners
        cells: dict[Block, list[Block]] = defaultdict(list)
        for passage in self._match.words.passages:
            for hunk in passage.edits:
                words = (
                    passage.new[hunk.new.start : hunk.new.stop] or passage.old[hunk.old.start : hunk.old.stop]
                )
                block, table = words[0].block, words[0].row.table
                is_in_kept_row = any(word in partners for word in block.row.words)
                if table and not (hunk.old and hunk.new) and words == block.words and is_in_kept_row:
                    cells[table.heading_of(block)].append(block)
        return {heading: found for heading, found in cells.items() if heading in found and found[2:]}

    def _describe_column(self, heading: Block, cells: Sequence[Block]) -> Iterator[Change]:
        is_new = heading.row.page.is_new
        looks = self._looks_of([word for cell in cells for word in cell.words]) if is_new else []
        values = " / ".join(joined(cell.words) for cell in cells)
        column = Change(
            Kind.TEXT,
            Subject.COLUMN,
            Property.ADDED if is_new else Property.REMOVED,
            diff=(Segment("added" if is_new else "removed", values),),
            digest=digest_of(values, *looks),
        )
        for page, on_page in groupby(cells, lambda cell: cell.row.page):
            regions = regions_of(word for cell in on_page for word in cell.words)
            located = replace(column, regions=regions) if is_new else replace(column, old_regions=regions)
            yield self._match.on_page(located, page)
        assert heading.row.table
        for row in _rows_without_a_cell(heading.row.table, cells) if is_new else ():
            empty = Change(Kind.TEXT, Subject.COLUMN, Property.DETAIL, heading.text, joined(row))
            yield self._match.on_page(replace(empty, regions=regions_of(row)), row[0].page)

    def _leader_changes(self) -> Iterator[Change]:
        """A leader may grow and shrink, as far as the words at its ends leave it room."""
        for old, new in self._match.words.pairs:
            if old.key != LEADER or new.key != LEADER or old.text == new.text:
                continue
            gaps = [_gaps_around(word) for word in (old, new)]
            neighbours = [word for word in new.row.words if word is not new]
            is_predicted = not all(map(self._match.is_undisturbed, neighbours)) and all(
                abs(a - b) <= LEADER_SLACK * new.size for a, b in zip(*gaps, strict=True)
            )
            if not is_predicted or set(old.text) != set(new.text):
                diff = Segment("removed", joined([old])), Segment("added", joined([new]))
                change = about_words(Kind.TEXT, Property.CONTENT, [(old, new)])
                yield replace(change, old=old.text, new=new.text, diff=diff, digest=_place_of([new]))


def _hunks_by_page(passage: Passage, match: Match) -> Iterator[Hunk]:
    """Text that came or went is cut where pages meet. That of a page which did so too is left to the page."""
    for hunk in passage.edits:
        sides = []
        for words, indexes in ((passage.old, hunk.old), (passage.new, hunk.new)):
            kept = [index for index in indexes if not _is_accounted_for(words[index], match)]
            stretches = [list(group) for _, group in groupby(kept, lambda index: words[index].page)]  # noqa: B023
            sides.append([range(stretch[0], stretch[-1] + 1) for stretch in stretches])
        olds, news = sides
        for at in range(max(len(olds), len(news))):
            yield Hunk(
                olds[at] if olds[at:] else range(hunk.old.stop, hunk.old.stop),
                news[at] if news[at:] else range(hunk.new.stop, hunk.new.stop),
            )


def _is_accounted_for(word: Word, match: Match) -> bool:
    """A word only seems edited when it was pushed into or out of an ignored region."""
    if match.is_inserted_or_removed(word.page):
        return True
    other = match.page_partners.get(word.page)
    if not other or not (other.elements.regions or word.page.elements.regions):
        return False
    box = word.box
    for move in match.moves_near(box, word.page):
        # Along its line, only a mask can have pushed it. The loss of the word itself would move its line too.
        is_masked = any(span.masked for other in word.row.words for span in other.spans)
        if abs(move.down) > match.tolerance or (is_masked and abs(move.right) > match.tolerance):
            places = (box.shifted(move.right, move.down), move.page), (box.grown(2), word.page)
            if any(region.overlaps(place) for place, page in places for region in page.elements.regions):
                return True
    return False


def _is_among(hunk: Hunk, passage: Passage, words: set[Word]) -> bool:
    return (passage.new[hunk.new.start] if hunk.new else passage.old[hunk.old.start]) in words


def _place_of(words: Sequence[Word]) -> str:
    """As the template would name it: by the row's label, the column's heading and the words around."""
    first, last = words[0], words[-1]
    row, block, own = first.row, first.block, set(words)
    label = [word for word in row.words if word not in own and re.search(r"[^\W\d]", word.key)][:3]
    start = block.words[0].index
    before = block.words[max(0, first.index - start - 2) : first.index - start]
    after = last.block.words[last.index - last.block.words[0].index + 1 :][:2]
    heading = row.table.heading_of(block).words if row.table and row.table.rows[2:] else []
    is_running = row.role in (Role.HEADER, Role.FOOTER)
    parts = [before, after] if is_running or not row.blocks[1:] else [before, after, label, heading]
    return " | ".join(map(wording_of, parts)) + f" {is_running}"


def _is_renumbered(change: Change, old: Word, new: Word, match: Match) -> bool:
    """Whether a header or footer only counts the pages, and still counts them right."""
    height = new.page.box.height
    if new.row.role not in (Role.HEADER, Role.FOOTER) and 0.15 * height < new.box.top < 0.85 * height:
        return False
    counts = tuple(max(pair[side] or 0 for pair in match.page_pairs) for side in (0, 1))
    before, after = (re.split(r"(\d{1,5})", text) for text in (change.old, change.new))
    if before[::2] != after[::2]:
        return False
    numbers = {(int(a), int(b)) for a, b in zip(before[1::2], after[1::2], strict=True) if a != b}
    # A count alone could be an amount that happens to match it.
    has_page_number = str(new.page.number) in re.findall(r"\d+", " ".join(new.row.keys))
    return has_page_number and bool(numbers) and numbers <= {(old.page.number, new.page.number), counts}


def _rows_without_a_cell(table: Table, cells: Sequence[Block]) -> Iterator[list[Word]]:
    """Those that are otherwise as full as most of the rows which got one."""
    filled = {cell.row for cell in cells}
    usual = Counter(len(row.blocks) for row in filled).most_common(1)[0][0]
    for row in table.rows:
        if row not in filled and not row.original and len(row.blocks) == usual - 1:
            yield row.words


def _gaps_around(leader: Word) -> tuple[float, float]:
    words, box = leader.page.words, leader.box
    before = [word for word in words[max(0, leader.index - 1) : leader.index] if word.row is leader.row]
    after = [word for word in words[leader.index + 1 : leader.index + 2] if word.row is leader.row]
    return box.left - (before[0].box.right if before else 0), (after[0].box.left if after else 0) - box.right
