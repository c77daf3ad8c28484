"""The comparison, in the order of its stages: match, look, measure, predict.

Each cause predicts its side effects. A difference that no listed cause predicts is a cause of its own.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from pytest_pdfcmp._compare.causes import with_causes
from pytest_pdfcmp._compare.looks import CloseLook
from pytest_pdfcmp._compare.match.blocks import is_resized_mask, text_pieces
from pytest_pdfcmp._compare.match.document import Match, PagePair
from pytest_pdfcmp._compare.match.figures import match_figures
from pytest_pdfcmp._compare.match.items import match_items
from pytest_pdfcmp._compare.match.marks import match_marks, match_repainted
from pytest_pdfcmp._compare.match.pictures import match_resized_pictures
from pytest_pdfcmp._compare.match.whole import OldPageReaders, WholeText
from pytest_pdfcmp._compare.measure.codes import Codes
from pytest_pdfcmp._compare.measure.document_items import compare_document_items
from pytest_pdfcmp._compare.measure.items import item_changes, item_pieces
from pytest_pdfcmp._compare.measure.marks import figure_pieces, unmatched_mark_changes
from pytest_pdfcmp._compare.measure.mirroring import mirrorings
from pytest_pdfcmp._compare.measure.pages import hold_against_neighbours, page_changes
from pytest_pdfcmp._compare.measure.style import Styles
from pytest_pdfcmp._compare.measure.targets import stale_links
from pytest_pdfcmp._compare.measure.text import TextChanges, fails_by_its_words, similarity
from pytest_pdfcmp._compare.planning import Plan
from pytest_pdfcmp._compare.results import Entries, comparison_of, located
from pytest_pdfcmp._compare.rules.decorations.decorations import predict_decorations
from pytest_pdfcmp._compare.rules.decorations.row_marks import RowPatterns
from pytest_pdfcmp._compare.rules.layout.layout import Layout
from pytest_pdfcmp._compare.rules.layout.page import frame_changes, page_zoom, zoomed
from pytest_pdfcmp._compare.rules.layout.row_heights import RowHeights
from pytest_pdfcmp._compare.rules.layout.tolerance import tolerances_to_try
from pytest_pdfcmp._compare.rules.order.order import Order
from pytest_pdfcmp._compare.rules.sorts import with_sorts
from pytest_pdfcmp._compare.rules.style.kept_styles import kept_styles
from pytest_pdfcmp._compare.rules.style.repainting import repaintings, with_recoloured_pictures
from pytest_pdfcmp._compare.rules.style.resizing import resized_pictures
from pytest_pdfcmp._compare.rules.style.restyling import Restylings
from pytest_pdfcmp._compare.rules.text.data_echoes import DataEchoes
from pytest_pdfcmp._model.changes import Change, Comparison
from pytest_pdfcmp._model.checks import Kind
from pytest_pdfcmp._model.claims import KeptValue
from pytest_pdfcmp._model.elements import PageElements
from pytest_pdfcmp._model.options import Options
from pytest_pdfcmp._model.page_parts import Item

_ListKeptValues = Callable[[], list[KeptValue]]
"""Lists what an edit left as it was. Only a comparison that failed needs that."""


class Side(NamedTuple):
    """One of the two documents."""

    elements: Mapping[int, PageElements]
    """The pages that have not already passed, by number."""
    entries: Entries
    """The snapshot entries of those pages, and of any that changed places."""
    items: Sequence[Item]
    """Bookmarks, attachments, metadata and facts."""
    page_count: int


def compare_documents(
    old: Side,
    new: Side,
    pairs: Sequence[PagePair],
    passed: Mapping[tuple[int, int], float],
    options: Options,
    close_look: CloseLook,
    read_old: OldPageReaders,
) -> Comparison:
    """`passed` has the text similarity of the pairs that matched. The changes are not yet put into words."""

    def run(options: Options) -> tuple[Match, list[Change], _ListKeptValues]:
        match = _match(pairs, old.elements, new.elements, options)
        whole = WholeText(match, read_old)
        changes, text, kept = _changes(match, whole, close_look)
        changes = [located(change, match, old.entries, new.entries) for change in changes]
        changes += compare_document_items(old.items, new.items, match, list(changes))
        if text.values:
            changes = DataEchoes(text.values).applied_to(changes, new.items, options.checks)
        return match, _resolved(changes, match), kept

    match, changes, kept = run(options)
    comparison = comparison_of(changes, match, (old.entries, new.entries), passed, new.page_count)
    comparison = replace(comparison, kept_values=tuple(kept()) if changes else ())
    for tolerance in tolerances_to_try(changes, match):
        if not run(replace(options, position_tolerance=tolerance))[1]:
            return replace(comparison, passing_tolerance=tolerance)
    return comparison


def similarity_if_same(
    old: PageElements, new: PageElements, options: Options, close_look: CloseLook
) -> float | None:
    """The text similarity of two pages, or None if they differ. A long document is checked pair by pair."""
    match = _match([PagePair(old.number, new.number)], {old.number: old}, {new.number: new}, options)
    if fails_by_its_words(match):
        return None
    whole = WholeText(match, OldPageReaders(text=lambda _: {}, in_full=lambda _: {}))
    changes, _, _ = _changes(match, whole, close_look)
    if _resolved(changes, match):
        return None
    return similarity(*match.paired_pages[0], match) if Kind.TEXT in options.checks else 1.0


def _match(
    pairs: Sequence[PagePair],
    old: Mapping[int, PageElements],
    new: Mapping[int, PageElements],
    options: Options,
) -> Match:
    """A page that was printed at another scale is matched as it would be at that scale."""
    old = dict(old)
    for pair in pairs:
        before, after = old.get(pair.old or 0), new.get(pair.new or 0)
        # With the same glyphs in the same places, it does not matter which rules made words of them.
        if before and after and before.page.glyph_digest == after.page.glyph_digest:
            old[before.number] = replace(before, page=replace(before.page, spans=after.page.spans))
    match = Match(pairs, old, new, options)
    if (pairs := match.pairs_by_flow()) != list(match.page_pairs):
        match = Match(pairs, old, new, options)
    scaled = {}
    for old_page, page in match.paired_pages:
        if zoom := page_zoom(match.pairs_between(old_page, page)):
            scaled[old_page.number] = zoomed(old_page.elements, zoom)
    return Match(pairs, {**old, **scaled}, new, options) if scaled else match


def _changes(
    match: Match, whole: WholeText, close_look: CloseLook
) -> tuple[list[Change], TextChanges, _ListKeptValues]:
    styles = Styles(match)
    items = match_items(match)
    codes = Codes(match, items)
    marks = match_marks(match, codes.left_out)
    heights = RowHeights(match, styles)
    marks.allowance = heights.allowance()
    predict_decorations(match, marks, styles, whole, repainted=False)
    match_repainted(match, marks)
    predict_decorations(match, marks, styles, whole, repainted=True)
    lacking = hold_against_neighbours(match, marks)
    match_figures(match, marks)
    match_resized_pictures(match, marks)

    seen = Plan(match, styles, marks, items, codes).carry_out(close_look)

    restylings = Restylings(match, whole, styles, seen.alike_colours)
    pieces = [*text_pieces(match, styles), *figure_pieces(marks), *item_pieces(match, items)]
    text = TextChanges(match, marks, whole)
    layout = Layout(pieces, match, marks, styles, heights) if pieces else None
    changes = [
        *page_changes(match, whole),
        *text,
        *restylings.changes(),
        *mirrorings(match),
        *Order(pieces, match, whole).changes(),
        *(layout.changes() if layout else ()),
        *heights.mark_changes(marks),
        *repaintings(match, marks, whole, restylings, seen.unseen_paints),
        *resized_pictures(match, marks),
        *unmatched_mark_changes(match, marks, lacking, RowPatterns(match, marks).applied_to),
        *with_recoloured_pictures(seen.changes, marks),
        *item_changes(match, items),
        *stale_links(match, whole),
    ]
    changes += codes.unreadable(changes)
    failed = {change.page for change in changes if not change.is_stale}
    frames: list[Change] = []
    for old, new in match.paired_pages:
        frames += frame_changes(old.elements, new.elements, looks_different=new.number in failed)

    def kept() -> list[KeptValue]:
        return [*text.kept(), *kept_styles(changes, match, marks, whole), *(layout.kept if layout else ())]

    return frames + changes, text, kept


def _resolved(changes: Sequence[Change], match: Match) -> list[Change]:
    has_resized_mask = any(map(is_resized_mask, match.words.pairs))
    changes = list(with_sorts(changes))
    return with_causes(changes, match.options.checks, has_resized_mask=has_resized_mask)
