"""What comes of trying an old and a new page by themselves."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from pytest_pdfcmp._model.elements import PageElements
from pytest_pdfcmp._model.geometry import Box

if TYPE_CHECKING:
    from pytest_pdfcmp._compare.looks import LookRequest, LookResult


@dataclass(frozen=True)
class FailedTrial:
    """All that the pass over the whole document need not work out again."""

    old: PageElements
    new: PageElements
    doubtful: Sequence[Box] | None
    """Outside these, the pages are known to draw alike."""
    looks: "Sequence[tuple[LookRequest, LookResult]]"

    def result_of(self, look: "LookRequest") -> "LookResult | None":
        return next((result for taken, result in self.looks if taken == look), None)


@dataclass(frozen=True)
class PassedTrial:
    similarity: float = 1.0
    """Of their text."""
    is_exact: bool = False
    """Whether the pages are the same, with no tolerance and no mask."""
    masked_values: Sequence[str] = ()
    """The new page's, in reading order."""


Trial = PassedTrial | FailedTrial
