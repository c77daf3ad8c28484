"""Orders the changes of a page, so that the many that keep a rule do not bury the one that breaks it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from pytest_pdfcmp._model.changes import Change, Comparison
from pytest_pdfcmp._report.findings import changes_by_finding
from pytest_pdfcmp._report.records import Json

# More changes of one rule than this, on one page, are folded under the rule's words.
MAX_UNFOLDED = 5


class Listing(NamedTuple):
    shown: Sequence[Change]
    """Exceptions first."""
    folded: Mapping[str, Sequence[Change]]
    """By the text of their cause."""
    followers: Sequence[Change]

    @property
    def by_interest(self) -> list[Change]:
        """One change stands for each fold."""
        return [*self.shown, *(changes[0] for changes in self.folded.values())]


class Lister:
    def __init__(self, comparison: Comparison, causes: Sequence[Json]) -> None:
        by_finding = changes_by_finding(comparison)
        self.exceptions: list[Change] = []
        self._rules: dict[int, str] = {}
        """The text of the cause, by the id of each change that keeps a rule."""
        for cause in causes:
            changes = list(chain.from_iterable(by_finding[key] for key in cause["findings"]))
            if cause["is_exception"]:
                self.exceptions += changes
            else:
                self._rules |= {id(change): cause["short_text"] for change in changes if change.claims}
        self._exception_ids = set(map(id, self.exceptions))

    def is_exception(self, change: Change) -> bool:
        return id(change) in self._exception_ids

    def listing(self, changes: Sequence[Change]) -> Listing:
        by_rule = defaultdict(list)
        for change in changes:
            if id(change) in self._rules:
                by_rule[self._rules[id(change)]].append(change)
        folded = {rule: alike for rule, alike in by_rule.items() if alike[MAX_UNFOLDED:]}
        shown = [c for c in changes if not c.follows and self._rules.get(id(c)) not in folded]
        shown.sort(key=lambda change: not self.is_exception(change))
        return Listing(shown, folded, [change for change in changes if change.follows])
