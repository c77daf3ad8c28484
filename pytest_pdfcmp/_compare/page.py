"""The verdict on one pair of pages. Each kind of change is judged by the evidence that suits it."""

from collections.abc import Sequence
from dataclasses import replace

from pytest_pdfcmp._compare import layout
from pytest_pdfcmp._compare.displacement import Displacement
from pytest_pdfcmp._compare.findings import WordFindings
from pytest_pdfcmp._compare.items import ItemFindings, compare_page_items
from pytest_pdfcmp._compare.measure.diffs import describe_edits
from pytest_pdfcmp._compare.measure.style import describe_restyling, embedding_changes
from pytest_pdfcmp._compare.pixels.look import look_closely
from pytest_pdfcmp._compare.pixels.views import Sheet
from pytest_pdfcmp._compare.pushing import move_changes
from pytest_pdfcmp._compare.scaling import page_zoom, zoomed
from pytest_pdfcmp._compare.tiles.looking import TileChanges
from pytest_pdfcmp._compare.verdicts import PageVerdict, Unpaired
from pytest_pdfcmp._compare.words import edited_count
from pytest_pdfcmp._model.changes import Change, Property, Trigger
from pytest_pdfcmp._model.checks import Kind, Subject
from pytest_pdfcmp._model.geometry import Box, box_of
from pytest_pdfcmp._model.options import Options
from pytest_pdfcmp._model.page import Page, Signature


def compare_sheets(
    old: Sheet, new: Sheet, options: Options, doubtful: Sequence[Box] | None = None
) -> PageVerdict:
    """With both PDFs at hand. Outside `doubtful`, where that is given, the pages are known to draw alike."""
    words = WordFindings(old.page, new.page, options, new.regions)
    scaling = []
    if zoom := page_zoom(words):
        if not options.checks.isdisjoint([Kind.STYLE, Kind.LAYOUT]):
            scaling = [
                Change(Kind.LAYOUT, Subject.PAGE, Property.SCALE, old="100%", new=f"{zoom.factor:.0%}")
            ]
        old, doubtful = zoomed(old, zoom), None
        words = WordFindings(old.page, new.page, options, new.regions)
    displacement = Displacement(words)
    items = compare_page_items(old.page, new.page, options, displacement)
    verdict = _verdict_on_data(old.page, new.page, words, items, options)
    is_turned = old.page.frame.rotation != new.page.frame.rotation and any(
        layout.was_turned(before.spans[0], after.spans[0]) for before, after in words.moves
    )
    if Kind.GRAPHICS in options.checks and not is_turned:
        verdict = look_closely(
            old, new, verdict, words=words, items=items, displacement=displacement, doubtful=doubtful
        )
    verdict = replace(verdict, changes=[*scaling, *verdict.changes])
    return _with_frame(verdict, old.page, new.page, options)


def compare_signatures(
    old: Signature, new: Signature, options: Options, regions: Sequence[Box]
) -> PageVerdict:
    """With only a snapshot's entry at hand."""
    words = WordFindings(old.page, new.page, options, regions)
    items = compare_page_items(old.page, new.page, options, Displacement(words))
    verdict = _verdict_on_data(old.page, new.page, words, items, options)
    if Kind.GRAPHICS in options.checks:
        drawn = (Kind.FIELDS, Kind.ANNOTATIONS, Kind.GRAPHICS)
        redrawn = [
            box_of(r)
            for change in items.changes
            if change.kind in drawn
            for r in change.regions + change.old_regions
        ]
        redrawn += [item.box for item in items.gone + items.come if item.box and item.check in drawn]
        found = TileChanges(old, new, words).find(options.checks, redrawn)
        verdict = replace(verdict, changes=[*verdict.changes, *found])
    return _with_frame(verdict, old.page, new.page, options)


def _verdict_on_data(
    old: Page, new: Page, words: WordFindings, items: ItemFindings, options: Options
) -> PageVerdict:
    changes: list[Change] = []
    if words.text_fails:
        changes += describe_edits(words.hunks, words.olds, words.news)
    if Kind.STYLE in options.checks:
        changes += describe_restyling(words.restyled)
    if Kind.LAYOUT in options.checks:
        changes += move_changes(words, options.checks)
    changes += items.changes
    if Kind.DOCUMENT in options.checks:
        changes += embedding_changes(old.fonts, new.fonts)
    return PageVerdict(
        changes=changes,
        similarity=words.similarity if Kind.TEXT in options.checks else 1.0,
        edited_words=edited_count(words.hunks) if words.text_fails else 0,
        gone=Unpaired(items=items.gone),
        come=Unpaired(items=items.come),
        has_resized_mask=bool(words.resized_masks),
    )


def _with_frame(verdict: PageVerdict, old: Page, new: Page, options: Options) -> PageVerdict:
    # A page can be stored turned or shifted and still look the same; only its size counts by itself.
    if Kind.LAYOUT not in options.checks or (
        verdict.matches and not layout.was_resized(old.frame, new.frame)
    ):
        return verdict
    changes = list(layout.describe_frame(old.frame, new.frame))
    is_reframed = bool(changes) or any(change.property == Property.SCALE for change in verdict.changes)
    for change in verdict.changes:
        is_about_place = change.property == Property.POSITION or (change.kind, change.subject) == (
            Kind.LAYOUT,
            Subject.WORDS,
        )
        changes.append(replace(change, trigger=Trigger.FLOW) if is_reframed and is_about_place else change)
    return replace(verdict, changes=changes)
