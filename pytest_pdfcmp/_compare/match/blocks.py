"""The things whose place is predicted: blocks of matched words, figures and items."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from pytest_pdfcmp._compare.match.document import Match
from pytest_pdfcmp._compare.match.words import DRIFT
from pytest_pdfcmp._compare.measure.style import Styles
from pytest_pdfcmp._document.lines import Edge, Line, aligned_edges, lines_of
from pytest_pdfcmp._document.structure import LEADER, Block, DocumentPage, Role, Word
from pytest_pdfcmp._model.changes import Change
from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._model.options import POSITION_TOLERANCE
from pytest_pdfcmp._model.page import Joint, Span

WordPair = tuple[Word, Word]
Shifts = tuple[float, float, float]
"""How far the start, the middle and the end moved, in the order of `Edge`."""

# In degrees.
ANGLE_TOLERANCE = 0.25
# The size of text that distances around a figure are measured in.
USUAL_EM = 10.0


@dataclass(eq=False)
class Piece:
    """Something that is on both sides. A block that a page break cuts elsewhere is several pieces."""

    old_page: DocumentPage
    new_page: DocumentPage
    old: Box
    new: Box
    across: Shifts
    down: Shifts
    edges: set[Edge] = field(default_factory=lambda: set(Edge))
    """The edges that it may be aligned by."""
    pairs: Sequence[WordPair] = ()
    lines: tuple[Sequence[Line], Sequence[Line]] = ((), ())
    is_rigid: bool = True
    """Whether all of it went the same way."""
    takes_other_room: bool = False
    """Whether an edit, a mask or a font changed its length, or that of its paragraph."""
    give: float = 0
    """The share by which another font or size may change the spaces in and around it."""
    is_rewrapped: bool = False
    subject: Change | None = None
    """For a figure or an item: what to call it when it moved."""

    @classmethod
    def of_boxes(
        cls, pages: tuple[DocumentPage, DocumentPage], old: Box, new: Box, subject: Change
    ) -> "Piece":
        across = _shifts(old.left, old.right, new.left, new.right)
        down = _shifts(old.top, old.bottom, new.top, new.bottom)
        is_rigid = max(abs(old.width - new.width), abs(old.height - new.height)) <= POSITION_TOLERANCE
        return cls(*pages, old, new, across, down, is_rigid=is_rigid, subject=subject)

    @property
    def em(self) -> float:
        return self.pairs[0][1].size if self.pairs else USUAL_EM

    @property
    def roles(self) -> set[Role]:
        return {word.row.role for word in self.pairs[0]} if self.pairs else {Role.BODY}

    @property
    def starts_its_block(self) -> bool:
        """Whether it has the first line of its paragraph, on both sides."""
        return all(
            abs(lines[0].baseline - lines_of(word.block.words[:1])[0].baseline) < word.size / 2
            for word, lines in zip(self.pairs[0], self.lines, strict=True)
        )

    def length(self, side: int) -> float:
        """How long its text would be on one line. Side 0 is the old one."""
        lines = self.lines[side]
        return sum(line.right - line.left for line in lines) if lines else (self.old, self.new)[side].width


def _shifts(old_start: float, old_end: float, start: float, end: float) -> Shifts:
    return start - old_start, (start + end - old_start - old_end) / 2, end - old_end


def text_pieces(match: Match, styles: Styles) -> list[Piece]:
    groups: dict[tuple[Block, Block], list[WordPair]] = defaultdict(list)
    for old, new in match.words.pairs:
        # A leader takes whatever room the words on either side leave it.
        if old.key != LEADER or old.text == new.text:
            groups[old.block, new.block].append((old, new))
    pieces = [_piece(pairs, match, styles) for pairs in groups.values()]
    pieces.sort(key=lambda piece: (piece.new_page.number, piece.pairs[0][1].index))
    disturbed: set[Block] = set()
    for piece in pieces:
        blocks = [word.block for word in piece.pairs[0]]
        if piece.takes_other_room or not disturbed.isdisjoint(blocks):
            piece.takes_other_room = True
            disturbed.update(blocks)
    return pieces


def _piece(pairs: list[WordPair], match: Match, styles: Styles) -> Piece:
    pairs.sort(key=lambda pair: pair[1].index)
    old_own = _with_unmatched_words([old for old, _ in pairs], match)
    new_own = _with_unmatched_words([new for _, new in pairs], match)
    old_words = _with_shared_lines(old_own, new_own, match)
    new_words = _with_shared_lines(new_own, old_own, match)
    give = max((styles.give(*pair) for pair in pairs if styles.takes_other_room(*pair)), default=0)
    is_edited = not match.words.edited.isdisjoint([*old_own, *new_own])
    is_resized = give > 0 or is_edited or any(map(is_resized_mask, pairs))
    is_rewrapped = old_words != old_own or new_words != new_own
    is_rewrapped |= any(_starts_a_line(old) != _starts_a_line(new) for old, new in pairs[1:])
    is_rejoined = not match.words.rejoined.isdisjoint(new_own)
    old_lines, new_lines = lines_of(old_words), lines_of(new_words)
    is_rewrapped |= (is_rejoined or is_resized) and len(old_lines) != len(new_lines)
    is_rewrapped |= is_rejoined and abs(old_lines[0].right - new_lines[0].right) > 1 and bool(new_lines[1:])

    old = Box.union(word.box for word in old_words)
    new = Box.union(word.box for word in new_words)
    old_first, new_first = pairs[0][0].spans[0], pairs[0][1].spans[0]
    right, down = new_first.x - old_first.x, new_first.y - old_first.y
    if not is_resized and not any(has_moved(pair, match.tolerance) for pair in pairs):
        right = down = 0.0
        is_rigid, is_rewrapped = True, False
    else:
        is_rigid = not (is_resized or is_rewrapped) and not any(
            has_moved(pair, POSITION_TOLERANCE, right, down) for pair in pairs
        )
    piece = Piece(pairs[0][0].page, pairs[0][1].page, old, new, (right,) * 3, (down,) * 3, pairs=pairs)
    piece.lines, piece.is_rigid, piece.is_rewrapped = (old_lines, new_lines), is_rigid, is_rewrapped
    piece.takes_other_room, piece.give = is_resized, give
    if not is_rigid:
        piece.across = _shifts(old.left, old.right, new.left, new.right)
        piece.down = _shifts(old.top, old.bottom, new.top, new.bottom)
    if not (old_first.angle or new_first.angle):
        piece.edges = (aligned_edges(old_lines) & aligned_edges(new_lines)) or set(Edge)
        if not is_rigid:
            piece.down = _shifts(
                old_lines[0].baseline, old_lines[-1].baseline, new_lines[0].baseline, new_lines[-1].baseline
            )
        if (
            Edge.START in piece.edges
            and bool(old_lines[1:]) != bool(new_lines[1:])
            and piece.starts_its_block
        ):
            # The first line may be indented, which one line alone does not show.
            piece.across = (new_lines[0].left - old_lines[0].left, *piece.across[1:])
    return piece


def _with_unmatched_words(paired: Sequence[Word], match: Match) -> list[Word]:
    """The stretch of a block around some words, as far as the next word with a partner."""
    words = paired[0].block.words
    indexes = [word.index - words[0].index for word in paired]
    start, stop = min(indexes), max(indexes)
    while start and words[start - 1] not in match.words.partners:
        start -= 1
    while stop + 1 < len(words) and words[stop + 1] not in match.words.partners:
        stop += 1
    return words[start : stop + 1]


def _with_shared_lines(own: list[Word], other: Sequence[Word], match: Match) -> list[Word]:
    """A piece may start or end within a line. Where its neighbour is on another line now, it wrapped."""
    words = own[0].block.words
    start, stop = own[0].index - words[0].index, own[-1].index - words[0].index + 1
    if start and not _is_level_with(match.words.partners.get(words[start - 1]), other[0]):
        while start and not _starts_a_line(words[start]):
            start -= 1
    if stop < len(words) and not _is_level_with(match.words.partners.get(words[stop]), other[-1]):
        while stop < len(words) and not _starts_a_line(words[stop]):
            stop += 1
    return words[start:stop]


def _is_level_with(word: Word | None, other: Word) -> bool:
    return (
        word is not None
        and word.page is other.page
        and abs(word.spans[0].y - other.spans[0].y) < other.size / 2
    )


def _starts_a_line(word: Word) -> bool:
    return word.joint >= Joint.WRAP


def is_resized_mask(pair: WordPair) -> bool:
    old, new = pair
    return _masked_widths(old) != _masked_widths(new)


def _masked_widths(word: Word) -> list[float]:
    return [span.width for span in word.spans if span.masked]


def has_moved(pair: WordPair, tolerance: float, right: float = 0, down: float = 0) -> bool:
    """Whether a word is not where this shift takes it, or is turned or stretched."""
    old, new = pair[0].spans, pair[1].spans
    for a, b in zip(old, new, strict=True) if len(old) == len(new) else [(old[0], new[0])]:
        drift = DRIFT if b.joint <= Joint.SPACE else 0
        if abs(b.x - a.x - right) > tolerance + (drift if b.angle % 180 == 0 else 0):
            return True
        if abs(b.y - a.y - down) > tolerance + (drift if b.angle % 180 == 90 else 0):
            return True
        if was_turned(a, b) or was_stretched(a, b, tolerance):
            return True
    return False


def was_turned(old: Span, new: Span) -> bool:
    return abs((old.angle - new.angle + 180) % 360 - 180) > ANGLE_TOLERANCE


def was_stretched(old: Span, new: Span, tolerance: float = POSITION_TOLERANCE) -> bool:
    # Either measure can differ between producers: the width by font metrics, the reach by ligatures.
    change = min(abs(old.width - new.width), abs(old.reach - new.reach))
    return old.text == new.text and change > max(tolerance, POSITION_TOLERANCE)
