"""Groups spans into the words that are compared."""

import sys
from collections.abc import Sequence
from typing import NamedTuple

from pytest_pdfcmp._model.page import Joint, Span
from pytest_pdfcmp._text.characters import UNSPACED

# Stands for a mask in a key, so that a page which prints the placeholder's own text is not masked.
MASK_KEY = "\0"


class Token(NamedTuple):
    """A word, or one character of a script that has no spaces."""

    key: str
    spans: Sequence[Span]
    index_of_span: int
    block: int

    @property
    def text(self) -> str:
        return "".join([span.text for span in self.spans])

    @property
    def joint(self) -> Joint:
        return self.spans[0].joint


WordPair = tuple[Token, Token]
"""A word in the old text, and the same word in the new."""


def tokens_of(spans: Sequence[Span]) -> list[Token]:
    """The words that are compared, in reading order."""
    tokens: list[Token] = []
    block, stands_alone, cell = 0, True, Joint.CELL
    for index, span in enumerate(spans):
        key = MASK_KEY * bool(span.text) if span.masked else span.text
        follows_alone, stands_alone = stands_alone, not key.isascii() and UNSPACED.match(key) is not None
        if tokens and (not key or not (span.joint or stands_alone or follows_alone)):
            last = tokens[-1]
            tokens[-1] = last._replace(key=last.key + key, spans=(*last.spans, span))
        else:
            block += span.joint >= cell
            tokens.append(Token(sys.intern(key), (span,), index, block))
    return tokens
