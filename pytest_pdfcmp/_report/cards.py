"""Puts a cause's card together from the fragments of its failures."""

import html
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

from pytest_pdfcmp._model.changes import Segment
from pytest_pdfcmp._report.lines import PLAIN, LineWriter
from pytest_pdfcmp._report.records import Json

# A card shows so many of its places at once, and unfolds up to so many. Its test's section has them all.
MAX_OPEN_PLACES, MAX_PLACES = 3, 30
MAX_LINES_PER_TEST = 30


class TestValues(NamedTuple):
    """A cause as one test has it."""

    test: str
    anchor: str
    lines: Sequence[str]
    """As HTML."""
    changes: int
    refusal: str | None
    """Why the test may not be accepted, if so."""

    @property
    def is_cut(self) -> bool:
        return self.changes > MAX_LINES_PER_TEST


@dataclass
class Card:
    cause: Json
    values: list[TestValues] = field(default_factory=list)
    example: TestValues | None = None
    """The test that it names. Its text and pictures are that test's."""
    places: Sequence[Json] = ()
    """The views of that test's findings."""
    place_count: int = 0
    is_titled_by_its_line: bool = False
    """Whether the cause's text is that of the first place, which can then be shown as a diff."""
    fitness: tuple[int, ...] = ()
    """How well that test illustrates the cause. The highest becomes the example."""

    @property
    def title(self) -> list[Segment]:
        """The cause's short text, with the edits of its places as such. Other brackets stay text."""
        edits = {}
        for place in self.places:
            for role, text in place["edits"]:
                edits[LineWriter(PLAIN).diff_line([Segment(role, text)])] = Segment(role, text)
        text = self.cause["short_text"]
        parts = re.split(f"({'|'.join(map(re.escape, edits))})", text) if edits else [text]
        return [edits.get(part, Segment("same", part)) for part in parts if part]

    @property
    def has_other_values(self) -> bool:
        shown = {place["lines"][0] for place in self.places}
        return any(not shown.issuperset(values.lines) for values in self.values)

    def add(self, failure: Json, own: Json, views: Sequence[Json]) -> None:
        lines = list(dict.fromkeys(chain.from_iterable(view["lines"] for view in views)))
        is_omission = not own["count"]  # Its views are those of the edit that it should have gone with.
        if is_omission:
            lines = list(map(html.escape, own["lines"]))
        values = TestValues(
            failure["test"], views[0]["anchor"], lines[:MAX_LINES_PER_TEST], own["count"], failure["refusal"]
        )
        self.values.append(values)
        # A test that breaks the rule somewhere lacks that place, and its other causes show in its pictures.
        is_its_line = not is_omission and own["lines"][0] == self.cause["text"]
        if (fitness := (is_its_line, len(views), -len(failure["causes"]))) > self.fitness:
            self.example, self.places, self.place_count = values, views[:MAX_PLACES], len(views)
            self.is_titled_by_its_line, self.fitness = is_its_line, fitness


def cards_of(failures: Sequence[Json], causes: Sequence[Json], fragment: Callable[[str], Json]) -> list[Card]:
    cards = {cause["id"]: Card(cause) for cause in causes}
    for failure in failures:
        views = fragment(failure["id"])["findings"]
        for own in failure["causes"]:
            cards[own["id"]].add(failure, own, [views[key] for key in own["findings"]])
    return list(cards.values())
