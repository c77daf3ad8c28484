"""Splits a content stream into runs of text, and a skeleton of all the rest.

It does so by regex, since pikepdf's parser gives no byte places, and takes many times as long as a page
is allowed here. Whatever the regex does not understand gives no answer.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import NamedTuple

_LITERAL = rb"\((?:[^\\()]++|\\.|\((?:[^\\()]++|\\.)*+\))*+\)"
_STRING = rb"(?:<[0-9A-Fa-f]*+>|%s)" % _LITERAL
_NUMBER = rb"[-+]?+[\d.]++\s++"
_SHOW = rb"(?:%s\s*+(?:Tj|')|\[(?:[-+\d.\s]++|%s)*+\]\s*+TJ)" % (_STRING, _STRING)
_END = rb"(?![^\s/\[<(])\s*+"
_STEP = rb"(?:%s|(?<![^\s])(?:%s%sTd|T\*))%s" % (_SHOW, _NUMBER, _NUMBER, _END)
_TOKEN = re.compile(
    rb"(?P<run>(?P<start>(?<![^\s])(?:%s){6}Tm%s)(?:%s)*+|(?:%s)++)" % (_NUMBER, _END, _STEP, _STEP)
    + rb"|(?P<font>/[^\s/\[\]<>()%%]++)\s++%sTf%s" % (_NUMBER, _END)
    + rb"|(?<![^\s])(?P<state>q|Q|BT)%s" % _END
    + rb"|%s" % _LITERAL,
    re.DOTALL,
)
_STRINGS, _SHOWS = re.compile(_STRING, re.DOTALL), re.compile(_SHOW, re.DOTALL)
_BARE_STEPS = re.compile(rb"\[[-+\d.\s]*+\]\s*+TJ")
_NAMES = re.compile(rb"/[^\s/\[\]<>()%]*")
# Any of these left outside the tokens was not understood: text, comments, inline pictures, text as a clip.
_DOUBTFUL = re.compile(rb"T[jJf]|['\"%#()\0]|\bBI\b|[4-7][.0]*\s+Tr|[qQ]")

Token = re.Match[bytes]


class Run(NamedTuple):
    content: bytes
    font: str
    starts_afresh: bool
    """Whether its place is independent of the runs before it."""


class SplitContent(NamedTuple):
    skeleton: list[bytes]
    """Each second piece that is empty stands for a run."""
    runs: list[Run]
    names: set[str]
    """All those in the skeleton, but for the fonts."""
    fonts: set[str]
    tokens: list[Token]


def split_content(data: bytes, similar: SplitContent | None = None) -> SplitContent | None:
    """`similar` spares splitting again what both start with."""
    skeleton, rest, runs, saved = [], [], [], []
    font, is_fresh, done = "/", True, 0
    tokens = _tokens(data, similar.tokens if similar else ())
    for token in tokens:
        run, state = token["run"], token["state"]
        rest.append(data[done : token.start()])
        skeleton += [rest[-1], b"" if run else token[0]]
        done = token.end()
        if run:
            runs.append(Run(run, font, is_fresh or token["start"] is not None))
            is_fresh = False
        elif token["font"]:
            font = token["font"].decode("latin-1")
        elif state == b"q":
            saved.append(font)
        elif state == b"Q" and saved:
            font, is_fresh = saved.pop(), False
        elif state == b"BT":
            is_fresh = True
    rest.append(data[done:])
    unread = b" ".join(rest)
    names = set(_NAMES.findall(unread))
    has_plain_names = all(name.isascii() and b"#" not in name for name in names)
    if not has_plain_names or _DOUBTFUL.search(_NAMES.sub(b" ", unread)):
        return None
    fonts = {run.font for run in runs if run.font != "/" or _SHOWS.search(run.content)}
    if any(font == "/" or not font.isascii() for font in fonts):
        return None
    return SplitContent([*skeleton, rest[-1]], runs, {name.decode() for name in names}, fonts, tokens)


def _tokens(data: bytes, known: Sequence[Token]) -> list[Token]:
    """The known ones serve up to the last text object that starts before the first difference."""

    def differs_up_to(index: int) -> bool:
        return not data.startswith(known[index].string[: known[index].end()])

    starts = [index for index, token in enumerate(known) if token["state"] == b"BT"]
    shared = starts[: bisect_left(starts, True, key=differs_up_to)]
    if not shared:
        return list(_TOKEN.finditer(data))
    return [*known[: shared[-1]], *_TOKEN.finditer(data, known[shared[-1]].start())]


def strings_in(contents: Iterable[bytes]) -> set[bytes]:
    """Those of some runs, as they are written."""
    return set(_STRINGS.findall(b" ".join(contents)))


def count_shows(run: Run) -> int:
    """How many of its instructions show a string."""
    return len(_SHOWS.findall(run.content)) - len(_BARE_STEPS.findall(run.content))
