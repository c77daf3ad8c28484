"""A page's words, in blocks and rows. They compare by identity, so that they can be dictionary keys."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from itertools import groupby

from pytest_pdfcmp._document.boxes import BoxSet
from pytest_pdfcmp._document.joining import joined_marks
from pytest_pdfcmp._model.elements import PageElements
from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._model.marks import Mark
from pytest_pdfcmp._model.page import Joint, Span
from pytest_pdfcmp._snapshot.tokens import tokens_of

# The key of a run of leader dots, whatever its length.
LEADER = "\0."
LEADER_CHARACTERS = ".·…_"
# Three dots are an ellipsis.
MIN_LEADER_LENGTH = 4


class Role(Enum):
    BODY = auto()
    HEADER = auto()
    FOOTER = auto()
    FOOTNOTE = auto()
    REPEATED_HEADING = auto()


@dataclass(eq=False, slots=True)
class Word:
    key: str
    spans: Sequence[Span]
    joint: Joint
    index: int
    """Among the words of its page."""
    block: "Block"

    @property
    def text(self) -> str:
        return "".join([span.text for span in self.spans])

    @property
    def row(self) -> "Row":
        return self.block.row

    @property
    def page(self) -> "DocumentPage":
        return self.block.row.page

    @property
    def size(self) -> float:
        return self.spans[0].style.size

    @property
    def box(self) -> Box:
        """Around the part that capitals fill."""
        if len(self.spans) == 1:
            return _core(self.spans[0])
        return Box.union(map(_core, self.spans))


def _core(span: Span) -> Box:
    return span.box if span.angle else span.core


@dataclass(eq=False, slots=True)
class Block:
    """A paragraph, a cell or a leader."""

    row: "Row"
    words: list[Word] = field(default_factory=list)
    box: Box = field(init=False)

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)


@dataclass(eq=False, slots=True)
class Row:
    """A row of a table. A paragraph is a row of one block."""

    page: "DocumentPage"
    blocks: list[Block] = field(default_factory=list)
    box: Box = field(init=False)
    role: Role = Role.BODY
    table: "Table | None" = None
    original: "Row | None" = None
    """The heading that this row repeats."""

    @property
    def words(self) -> list[Word]:
        words: list[Word] = []
        for block in self.blocks:
            words += block.words
        return words

    @property
    def keys(self) -> tuple[str, ...]:
        return tuple(word.key for word in self.words)

    @property
    def size(self) -> float:
        return max(word.size for word in self.blocks[0].words[:2])

    @property
    def is_level(self) -> bool:
        return not self.blocks[0].words[0].spans[0].angle


def words_in(rows: Iterable[Row]) -> Iterator[Word]:
    for row in rows:
        yield from row.words


@dataclass(eq=False)
class Table:
    """Its rows on all pages, repeated headings too."""

    rows: list[Row] = field(default_factory=list)
    earlier: "Table | None" = None
    """The part that it continues, where one of the two is on pages that passed."""

    @property
    def first_row(self) -> Row:
        table = self
        while table.earlier:
            table = table.earlier
        return table.rows[0]

    def heading_of(self, block: Block) -> Block:
        """The cell of the first row that a cell stands under."""

        def distance(heading: Block) -> float:
            return max(heading.box.left, block.box.left) - min(heading.box.right, block.box.right)

        return min(self.first_row.blocks, key=distance)


class DocumentPage:
    def __init__(self, elements: PageElements, *, is_new: bool) -> None:
        self.elements, self.is_new = elements, is_new
        self.number, self.box = elements.number, elements.page.box
        self.words: list[Word] = []
        self.rows: list[Row] = []
        for key, spans, joint in _words(elements.page.spans):
            if joint == Joint.ROW or not self.rows:
                self.rows.append(Row(self))
            row = self.rows[-1]
            if joint >= Joint.CELL or not row.blocks:
                row.blocks.append(Block(row))
            self.words.append(Word(key, spans, joint, len(self.words), row.blocks[-1]))
            row.blocks[-1].words.append(self.words[-1])
        for row in self.rows:
            for block in row.blocks:
                block.box = Box.union(word.box for word in block.words)
            row.box = Box.union(block.box for block in row.blocks)

    def rows_of(self, *roles: Role) -> list[Row]:
        return [row for row in self.rows if row.role in roles]

    @cached_property
    def level_words(self) -> list[Word]:
        return [word for word in self.words if not word.spans[0].angle]

    @cached_property
    def word_boxes(self) -> BoxSet:
        """Of the level words."""
        return BoxSet([word.box for word in self.level_words])

    @cached_property
    def marks(self) -> list[Mark]:
        """Those that lie on the page and outside the ignored regions, with abutting pieces joined."""
        regions = [region.grown(0.5) for region in self.elements.regions]
        shown = []
        for mark in self.elements.marks:
            is_on_page = mark.box.area > 0 and mark.box.overlaps(self.box)
            if is_on_page and not any(region.encloses(mark.box) for region in regions):
                shown.append(mark)
        return joined_marks(shown)


def _words(spans: Sequence[Span]) -> Iterator[tuple[str, Sequence[Span], Joint]]:
    """A leader is one word, in a block of its own."""
    start, follows_leader = 0, False
    for leader in [*_leaders(spans), range(len(spans), len(spans))]:
        for token in tokens_of(spans[start : leader.start]):
            yield token.key, token.spans, max(token.joint, Joint.CELL) if follows_leader else token.joint
            follows_leader = False
        if leader:
            yield LEADER, spans[leader.start : leader.stop], max(spans[leader.start].joint, Joint.CELL)
        start, follows_leader = leader.stop, True


def _leaders(spans: Sequence[Span]) -> Iterator[range]:
    def line_of_dots(index: int) -> float | None:
        span = spans[index]
        return span.y if span.text and not span.text.strip(LEADER_CHARACTERS) else None

    for line, group in groupby(range(len(spans)), line_of_dots):
        if line is not None:
            indexes = list(group)
            if sum(len(spans[index].text) for index in indexes) >= MIN_LEADER_LENGTH:
                yield range(indexes[0], indexes[-1] + 1)
