"""Finds the `ignore_text` patterns whose text a change has taken out from under them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from pytest_pdfcmp._engine import tasks
from pytest_pdfcmp._engine.reader import Reader
from pytest_pdfcmp._model.changes import Change, LostMask, Segment
from pytest_pdfcmp._model.geometry import box_of
from pytest_pdfcmp._model.options import pattern_text
from pytest_pdfcmp._model.page import PLACEHOLDER
from pytest_pdfcmp._model.redaction import MaskMatch
from pytest_pdfcmp._snapshot.mask_matches import matches_in_items
from pytest_pdfcmp._snapshot.redaction import unpack_lost

# As in a year or an id. Where its pattern still matches elsewhere, text with fewer is taken to be fixed.
MIN_VARYING_DIGITS = 4


def lost_masks(changes: Sequence[Change], old: Reader | None, new: Reader) -> tuple[LostMask, ...]:
    """Without the old PDF, any pattern may have been the one behind a placeholder."""
    patterns = new.options.ignore_text
    before, after = _Matches(old) if old else None, _Matches(new)
    found: dict[tuple[tuple[str, ...], bool, bool], LostMask] = {}
    for change in changes if patterns else ():
        for text in _in_place_of_masks(change):
            suspects = before.patterns_at(change) if before else list(patterns)
            idle = [pattern for pattern in suspects if not after.has(pattern, change.page)]
            # Masked text that only went is worth a word where its pattern is known to have no other.
            if not suspects or (not text and idle != suspects):
                continue
            is_varying = bool(text) and (bool(idle) or sum(map(str.isdigit, text)) >= MIN_VARYING_DIGITS)
            names = tuple(pattern.pattern for pattern in idle or suspects)
            found.setdefault((names, bool(text), is_varying), LostMask(names, text, not idle, is_varying))
    return tuple(found.values())


def _in_place_of_masks(change: Change) -> Iterator[str]:
    """For each edit that leaves fewer placeholders, the text that it put there."""
    diff = change.diff or (Segment("removed", change.old), Segment("added", change.new))
    if (
        sum(text.count(PLACEHOLDER) * {"removed": 1, "same": 0, "added": -1}[role] for role, text in diff)
        <= 0
    ):
        return
    for segment, following in zip(diff, [*diff[1:], Segment("same", "")], strict=True):
        added = following.text if following.role == "added" else ""
        if segment.role == "removed" and segment.text.count(PLACEHOLDER) > added.count(PLACEHOLDER):
            yield added if re.search(r"\w", added.replace(PLACEHOLDER, "")) else ""


class _Matches:
    """Where the patterns match in one document. Its pages are read again, as needed."""

    def __init__(self, masked: Reader) -> None:
        self._masked, self._patterns = masked, masked.options.ignore_text
        self._pages: dict[int, list[MaskMatch]] = {}

    @cached_property
    def _of_the_document(self) -> list[MaskMatch]:
        request = self._masked.request
        unmasked = Reader(self._masked.source, replace(request.options, ignore_text=()))
        return [
            *unpack_lost(request.lost, None).matches,
            *matches_in_items(unmasked.survey.items, request.options),
        ]

    def _on_page(self, number: int) -> list[MaskMatch]:
        entry = self._masked.known.get(number)
        if entry and not any(PLACEHOLDER in line for line in entry.lines):
            return []
        if number not in self._pages:
            (self._pages[number],) = self._masked.each(tasks.find_mask_matches, [number])
        return self._pages[number]

    def has(self, pattern: re.Pattern[str], likeliest_page: int | None) -> bool:
        for number in sorted(self._masked.numbers, key=lambda number: number != likeliest_page):
            if any(match.pattern == pattern_text(pattern) for match in self._on_page(number)):
                return True
        return any(match.pattern == pattern_text(pattern) for match in self._of_the_document)

    def patterns_at(self, change: Change) -> list[re.Pattern[str]]:
        """Those that match where a change took something away."""
        matches = self._on_page(change.old_page) if change.old_page else self._of_the_document
        boxes = list(map(box_of, change.old_regions))
        near = [match for match in matches if match.box and any(map(match.box.overlaps, boxes))]
        found = {match.pattern for match in near or matches}
        return [pattern for pattern in self._patterns if pattern_text(pattern) in found]
