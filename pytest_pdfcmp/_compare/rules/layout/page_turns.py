"""Predicts where a page turns: what went on to the next one did not fit on the one before."""

import statistics
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain, pairwise
from typing import NamedTuple

from pytest_pdfcmp._compare.match.blocks import Piece
from pytest_pdfcmp._compare.match.document import Match
from pytest_pdfcmp._compare.match.marks import MarkMatch
from pytest_pdfcmp._compare.measure.diffs import first_words, wording_of
from pytest_pdfcmp._compare.rules.layout.above import FLOWING
from pytest_pdfcmp._compare.rules.layout.lengths import MILLIMETRE
from pytest_pdfcmp._document.boxes import as_regions
from pytest_pdfcmp._document.lines import SAME_EDGE
from pytest_pdfcmp._document.structure import DocumentPage, Role, Row, Word
from pytest_pdfcmp._model.changes import Change, Property
from pytest_pdfcmp._model.checks import Kind, Subject
from pytest_pdfcmp._model.files import digest_of
from pytest_pdfcmp._model.geometry import Box

# In em: the space before a block, which a page's top swallows, and the padding after it.
SPACE_AROUND_BLOCK = 3.0
# In em: how far above a footer or a footnote the body is taken to stop.
FOOTER_CLEARANCE = 3.0
# Of the page's height. A template may keep a section of up to this size in one piece.
MAX_KEPT_SHARE = 0.3
# A heading is set at least so much larger than the body.
MIN_HEADING_RATIO = 1.08
# In mm. Pages with one bottom margin end within a few rows of one another.
FOOT_STEP = 20


class _Band(NamedTuple):
    """Rows and marks that overlap in height, so that no page can turn between them."""

    top: float
    bottom: float
    rows: Sequence[Row]


class PageTurns:
    def __init__(self, pieces: Sequence[Piece], match: Match, marks: MarkMatch) -> None:
        self._pieces, self._match, self._marks = pieces, match, marks
        self._bands, self._least_foot = cache(self._read_bands), cache(self._find_least_foot)

    def early_ends(self) -> Iterator[Change]:
        """A page break looks the same as a wider bottom margin, so the change claims neither."""
        match = self._match
        for page, following in pairwise(match.new.values()):
            if following.number != page.number + 1 or not self._is_new_turn(page, following):
                continue
            if self._fitted_before(page, following) or self._has_room(page, following):
                yield match.on_page(self._early_end(page, following.rows_of(Role.BODY)[0]), page)

    def _early_end(self, page: DocumentPage, row: Row) -> Change:
        unused = page.box._replace(top=self._bands(page)[-1].bottom)
        change = Change(Kind.LAYOUT, Subject.PAGE, Property.BREAK, regions=as_regions([unused]))
        if not row.table or row.table.first_row is row:
            return replace(change, part=f'before "{first_words(row.words)}"', digest=wording_of(row.words))
        # Which row went over depends on a test's data, but where the page ends hardly does.
        words, foot = row.table.first_row.words, round(unused.height / MILLIMETRE / FOOT_STEP) * FOOT_STEP
        part = f'in the table "{first_words(words)}", about {foot} mm from the bottom edge'
        return replace(change, part=part, digest=digest_of(wording_of(words), str(foot)))

    def _kept_words(self, page: DocumentPage) -> list[Word]:
        words = chain.from_iterable(row.words for row in page.rows_of(Role.BODY))
        return [word for word in words if word in self._match.words.partners]

    def _is_new_turn(self, page: DocumentPage, following: DocumentPage) -> bool:
        """Whether the page now breaks at another place. A break that was there before may be a forced one."""
        match, words = self._match, self._match.words
        before, after = self._kept_words(page), self._kept_words(following)
        if not before or not after or any(map(match.is_inserted_or_removed, (page, following))):
            return False
        if not words.out_of_order.isdisjoint([before[-1], after[0]]):
            return False
        first = words.partners[after[0]]
        starts = self._kept_words(first.page)[:1]
        is_drawn = bool(self._bands(page) and self._bands(following))
        was_first = not any(start.box.bottom < first.box.top for start in starts)
        return is_drawn and (not was_first or self._has_figure_gone_over(page, following))

    def _has_figure_gone_over(self, page: DocumentPage, following: DocumentPage) -> bool:
        old_page = self._match.page_partners.get(page)
        return any(not p.pairs and p.old_page is old_page and p.new_page is following for p in self._pieces)

    def _fitted_before(self, page: DocumentPage, following: DocumentPage) -> bool:
        """Whether what went over is as it was, and followed the same words at the same height."""
        match = self._match
        last, first = self._kept_words(page)[-1], self._kept_words(following)[0]
        old_page = match.words.partners[last].page
        went_over = match.words.partners[first].page is old_page or self._has_figure_gone_over(
            page, following
        )
        if not went_over or not match.is_undisturbed(last):
            return False
        if old_page.box != page.box or self._marks.left_on(following):
            return False
        for side in (old_page, page, following):
            for row in side.rows_of(Role.BODY, Role.FOOTNOTE):
                if not match.words.edited.isdisjoint(row.words):
                    return False
        pieces = (p for p in self._pieces if p.new_page in (page, following) and Role.BODY in p.roles)
        return not any(piece.takes_other_room for piece in pieces)

    def _has_room(self, page: DocumentPage, following: DocumentPage) -> bool:
        em = statistics.median(word.size for word in self._kept_words(page))
        needed = self._height_of_first_block(following, em) + SPACE_AROUND_BLOCK * em
        if notes := following.rows_of(Role.FOOTNOTE):
            needed += Box.union(row.box for row in notes).height + FOOTER_CLEARANCE * em
        return self._bands(page)[-1].bottom + needed <= self._floor(page, following, em)

    def _floor(self, page: DocumentPage, following: DocumentPage, em: float) -> float:
        """How far down the body may reach."""
        foot, is_of_a_full_page = self._least_foot()
        if not is_of_a_full_page:
            # A bottom margin is seldom wider than the top one, unless the footer needs it.
            footers = [page.box.bottom - row.box.top for row in page.rows_of(Role.FOOTER)]
            foot = min(
                foot, max(self._bands(following)[0].top, max(footers, default=0) + FOOTER_CLEARANCE * em)
            )
        notes = [row.box.top - FOOTER_CLEARANCE * em for row in page.rows_of(Role.FOOTNOTE)]
        return min([page.box.bottom - foot, *notes])

    def _find_least_foot(self) -> tuple[float, bool]:
        """The least room below the body of an old page, and whether any of them was full."""
        feet, is_any_full = [], False
        for page in self._match.old.values():
            if bands := self._bands(page):
                feet.append(page.box.bottom - bands[-1].bottom)
                following = self._match.old.get(page.number + 1)
                is_any_full |= bool(following and following.rows_of(Role.REPEATED_HEADING))
        return min(feet, default=0), is_any_full

    def _height_of_first_block(self, page: DocumentPage, em: float) -> float:
        """The height of what starts a page and may have had to stay together."""
        bands = self._bands(page)
        top, most = bands[0].top, MAX_KEPT_SHARE * page.box.height
        has_content = False
        for band, following in pairwise(bands):
            if _is_heading(band, em):
                continue
            if _is_heading(following, em) or (
                has_content and following.bottom - top > most and not _are_one_block(band, following)
            ):
                return band.bottom - top
            has_content = True
        return bands[-1].bottom - top

    def _read_bands(self, page: DocumentPage) -> list[_Band]:
        found = [_Band(row.box.top, row.box.bottom, [row]) for row in page.rows_of(*FLOWING) if row.is_level]
        top = max((row.box.bottom for row in page.rows_of(Role.HEADER)), default=0)
        bottom = min(
            (row.box.top for row in page.rows_of(Role.FOOTER, Role.FOOTNOTE)), default=page.box.bottom
        )
        for placed in self._marks.by_page[page]:
            box = placed.mark.box
            if not placed.is_white and top < box.top and box.bottom < bottom and not self._recurs(box, page):
                found.append(_Band(box.top, box.bottom, []))
        bands: list[_Band] = []
        for band in sorted(found, key=lambda band: band.top):
            if bands and band.top < bands[-1].bottom - SAME_EDGE:
                last = bands.pop()
                bands.append(_Band(last.top, max(last.bottom, band.bottom), [*last.rows, *band.rows]))
            else:
                bands.append(band)
        return bands

    def _recurs(self, box: Box, page: DocumentPage) -> bool:
        """Whether a mark lies outside the text, and in the same place on a neighbouring page."""
        text = Box.union([row.box for row in page.rows_of(*FLOWING)] or [box])
        if text.top < box.top and box.bottom < text.bottom:
            return False
        side = self._match.new if page.is_new else self._match.old
        for number in (page.number - 1, page.number + 1):
            if number in side and any(box.distance(mark.box) <= SAME_EDGE for mark in side[number].marks):
                return True
        return False


def _is_heading(band: _Band, em: float) -> bool:
    return len(band.rows) == 1 and not band.rows[0].blocks[1:] and band.rows[0].size >= MIN_HEADING_RATIO * em


def _are_one_block(band: _Band, following: _Band) -> bool:
    """A figure keeps its caption. A table stays whole, unless it is known to break."""
    if not band.rows or not following.rows:
        return True
    table = band.rows[-1].table
    return bool(table and table is following.rows[0].table and len({row.page for row in table.rows}) == 1)
