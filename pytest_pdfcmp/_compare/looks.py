"""Requests to compare two pages by their pixels, and their results: plain data, to be sent to a worker."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from pytest_pdfcmp._model.changes import Change, Property
from pytest_pdfcmp._model.elements import PageElements
from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._model.marks import Mark, Paint
from pytest_pdfcmp._model.page import Span
from pytest_pdfcmp._model.page_parts import Item

SpanPair = tuple[Span, Span]


@dataclass
class LookRequest:
    """All that went from one old page to one new page. Each pair has its old side first."""

    old: PageElements
    new: PageElements
    are_partners: bool
    """If so, the two pages are also compared in place."""
    same_words: list[SpanPair] = field(default_factory=list)
    """These should have the same ink."""
    other_words: list[tuple[Sequence[Span], Sequence[Span]]] = field(default_factory=list)
    """Those that were edited, masked or restyled, or that have no old side. They must still be legible."""
    recoloured: list[SpanPair] = field(default_factory=list)
    twins: list[tuple[Mark, Mark]] = field(default_factory=list)
    stretched: list[tuple[Mark, Mark]] = field(default_factory=list)
    resized: list[tuple[Mark, Mark]] = field(default_factory=list)
    """Pictures that have another size."""
    unmatched_marks: tuple[list[Mark], list[Mark]] = field(default_factory=lambda: ([], []))
    items: list[tuple[Item, Item]] = field(default_factory=list)
    redrawn: list[Box] = field(default_factory=list)
    """The rectangles of the fields, annotations and barcodes that are known to differ."""
    blanks: list[Box] = field(default_factory=list)
    """On the old page: barcodes with another payload that are part of a larger picture."""
    has_edits: bool = False


@dataclass
class LookResult:
    changes: list[Change] = field(default_factory=list)
    unmatched_marks: tuple[dict[int, str], dict[int, str]] = field(default_factory=lambda: ({}, {}))
    """Those that make a difference to the page, by their index in the look, with a digest of their pixels."""
    resized: dict[tuple[Mark, Mark], Property] = field(default_factory=dict)
    """The pictures whose content differs too, and how."""
    unseen_paints: set[tuple[Paint, Paint]] = field(default_factory=set)
    alike_colours: set[tuple[str, str]] = field(default_factory=set)
    """Pairs of text colours that differ in the PDF, but look the same on the page."""


CloseLook = Callable[[Sequence[LookRequest]], Iterable[LookResult]]
"""Carries out each request, and gives the results in the same order."""
