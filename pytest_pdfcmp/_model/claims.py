"""A claim explains a change by a rule and a place, so that the same edit is recognised in other tests."""

from enum import StrEnum
from typing import Literal, NamedTuple

from pytest_pdfcmp._model.files import digest_of

Relation = Literal[
    "behind",
    "below",
    "above",
    "beside",
    "at",
    "row",
    "column",
    "sentence",
    "header",
    "footer",
    "item",
    "table",
    "everywhere",
]


class Place(NamedTuple):
    """Where something is, by the nearest words or as the template would name it."""

    relation: Relation
    words: str


class Rule(StrEnum):
    WORDS = "words"
    FORMAT = "format"
    AMOUNT = "amount"
    SUM = "sum"
    ECHO = "echo"
    COUNT = "count"
    STYLE = "style"
    PAGE = "page"
    ORDER = "order"
    SORT = "sort"
    """Not a real rule: it groups changes of one sort, each reported with its own values."""
    PROBLEM = "problem"
    """Not a real rule: it groups the problems of one kind."""


class Claim(NamedTuple):
    """A rule at a place. It must predict the new value exactly, so that it cannot hide a wrong one."""

    rule: Rule
    what: str
    """Which form of the rule, such as "colour" or "dates"."""
    old: str = ""
    new: str = ""
    place: Place | None = None
    """Only to be shown, so it may hold a test's own data."""
    digest: str = ""
    """Identifies the place, and all else that approving the claim would approve."""
    site: str = ""
    """Identifies only the place, for a claim about words."""

    @property
    def rule_key(self) -> str:
        """Equal for claims that may be reported as one cause."""
        return digest_of(self.rule, self.what, self.old, self.new)[:16]

    @property
    def key(self) -> str:
        """Equal for the same rule at the same place, in any document."""
        return digest_of(self.rule_key, self.digest)[:16]


class Expectation(NamedTuple):
    """What a rule predicted of a value that is an exception to it."""

    value: str = ""
    excess: str = ""
    """By how much the new value is more, or with a minus sign less."""
    formula: str = ""
    source: Place | None = None
    """The value or the column that it should have gone with."""
    kept_at: tuple[Place, ...] = ()
    """Where the document repeats the predicted value, and so disagrees with the new one."""


class KeptValue(NamedTuple):
    """A number, date or word that an edit left as it was. It may have changed in other tests."""

    site: str
    place: Place
    text: str
