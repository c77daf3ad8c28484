"""What a mark belongs to: an underline to its words, a stripe or rule to its row, a panel to its text."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from pytest_pdfcmp._document.boxes import Flags
from pytest_pdfcmp._document.structure import DocumentPage, Word
from pytest_pdfcmp._model.checks import Subject
from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._model.marks import Mark

# In em: how far from a line a rule still belongs to it, and how close an underline lies.
MAX_RULE_DISTANCE, MAX_UNDERLINE_DISTANCE = 3.0, 0.35
# In em. An underline, a highlight or a badge reaches no further beyond its words.
MAX_OVERHANG = 1.0


class Relation(StrEnum):
    BEHIND = "behind"
    THROUGH = "through"
    UNDERLINES = "underlines"
    BELOW = "below"
    ABOVE = "above"
    BESIDE = "beside"


class Anchor(NamedTuple):
    relation: Relation
    words: Sequence[Word]

    @property
    def box(self) -> Box:
        return Box.union(word.box for word in self.words)

    @property
    def binds(self) -> bool:
        """Whether the mark would mean something else with any other words."""
        if self.relation == Relation.BEHIND:
            return self.words[0].row is self.words[-1].row
        return self.relation in (Relation.THROUGH, Relation.UNDERLINES)

    def is_hugged_by(self, box: Box) -> bool:
        """Whether a mark starts and ends with these words."""
        own, overhang = self.box, MAX_OVERHANG * self.words[0].size
        return own.left - overhang <= box.left and box.right <= own.right + overhang


def anchors_of(mark: Mark, page: DocumentPage) -> list[Anchor]:
    """A rule between two rows belongs to both."""
    box, words = mark.box, page.word_boxes
    if mark.paint.subject == Subject.RULE and not mark.is_upright_rule:
        return _anchors_of_rule(box, page)
    level = (box.top <= words.centre_y) & (words.centre_y <= box.bottom)
    if not level.any():
        return []
    if mark.paint.subject != Subject.RULE and (held := words_on(box, page)):
        return [Anchor(Relation.BEHIND, held)]
    return [Anchor(Relation.BESIDE, _chosen(level, page))]


def words_on(box: Box, page: DocumentPage) -> list[Word]:
    """The words that are centred in a box."""
    return _chosen(page.word_boxes.centred_in(box), page)


def words_at(box: Box, page: DocumentPage) -> list[Word]:
    """The words centred in a box, or else the word that the box is centred in, as for a footnote marker."""
    x, y = box.centre
    return words_on(box, page) or _chosen(page.word_boxes.overlapping(Box(x, y, x, y).grown(1)), page)


def _anchors_of_rule(box: Box, page: DocumentPage) -> list[Anchor]:
    words, y = page.word_boxes, box.centre[1]
    # An underline that skips a descender, or a dash of a rule, covers only part of a word.
    along = (words.left < box.right - 1) & (box.left + 1 < words.right)
    if crossed := _chosen(along & (words.top < y) & (y < words.bottom), page):
        return [Anchor(Relation.THROUGH, crossed)]
    anchors = []
    for relation, distances in ((Relation.BELOW, y - words.bottom), (Relation.ABOVE, words.top - y)):
        distances = np.where(along & (distances >= 0), distances, np.inf)
        nearest = float(distances.min(initial=np.inf))
        line = _chosen(distances <= nearest + 1, page) if nearest < np.inf else []
        if not line or nearest > MAX_RULE_DISTANCE * line[0].size:
            continue
        underline = Anchor(Relation.UNDERLINES, line)
        is_close = relation == Relation.BELOW and nearest <= MAX_UNDERLINE_DISTANCE * line[0].size
        if is_close and underline.is_hugged_by(box) and line[0].block is line[-1].block:
            return [underline]
        anchors.append(Anchor(relation, line))
    if neighbours := _words_at_its_ends(box, page):
        anchors.append(Anchor(Relation.BESIDE, neighbours))
    return anchors


def _words_at_its_ends(box: Box, page: DocumentPage) -> list[Word]:
    """The words that a rule leads from or to, along their line."""
    words, y = page.word_boxes, box.centre[1]
    heights = words.bottom - words.top
    is_level = (words.top <= y) & (y <= words.bottom + heights)
    gaps = np.maximum(words.left - box.right, box.left - words.right)
    return _chosen(is_level & (gaps > -1) & (gaps <= 2 * heights), page)


def _chosen(flags: Flags, page: DocumentPage) -> list[Word]:
    return [page.level_words[index] for index in np.flatnonzero(flags).tolist()]
