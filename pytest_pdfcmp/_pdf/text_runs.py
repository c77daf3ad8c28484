"""Finds, without drawing, the only places where two pages can differ.

A page's content is split into runs of text and a skeleton of all the rest. Where the skeletons are the
same bytes and use the same resources, a run that is the same bytes in the same glyphs draws the same.
Anything in doubt gives no answer.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

import pikepdf

from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._pdf.document import PdfFile
from pytest_pdfcmp._pdf.fingerprints import GraphHasher
from pytest_pdfcmp._pdf.font_samples import codes_in, draw_alike
from pytest_pdfcmp._pdf.objects import PageObjects
from pytest_pdfcmp._pdf.redaction.text_cuts import STAND_IN_SHOW
from pytest_pdfcmp._pdf.structure import entries, entry, inherited, listed, text_of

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
_RESOURCES = ("/ExtGState", "/ColorSpace", "/Pattern", "/Shading", "/XObject", "/Properties")
# A stand-in is wrapped in a string that starts so. The two differ, so that its run is always looked at.
_OLD_STAND_IN, _NEW_STAND_IN = b"stand-in of the old page ", b"stand-in of the new page "
_WRAPPED_STAND_IN = re.compile(rb"\((?:%s|%s)(\w+)\) Tj" % (_OLD_STAND_IN, _NEW_STAND_IN))
_ALWAYS_USED = {"/DefaultRGB", "/DefaultGray", "/DefaultCMYK"}


class Run(NamedTuple):
    content: bytes
    font: str
    starts_afresh: bool
    """Whether its place is independent of the runs before it."""


class _Parts(NamedTuple):
    skeleton: list[bytes]
    runs: list[Run]
    names: set[str]
    fonts: set[str]


class _Content(NamedTuple):
    skeleton: list[bytes]
    runs: list[Run]
    names: set[str]
    resources: Any


class Runs(NamedTuple):
    """The runs of two pages, and the indexes of those that may draw differently."""

    old: Sequence[Run]
    new: Sequence[Run]
    unlike: Sequence[int]
    skeleton: Sequence[bytes]
    """Each second piece that is empty stands for a run."""
    resources: tuple[Any, Any]

    def excerpt(self, *, is_new: bool) -> bytes:
        """A side's content up to its last unlike run, with no other runs than those that place one."""
        runs, wanted = self.new if is_new else self.old, set(self.unlike)
        for index in self.unlike:
            while index and not runs[index].starts_afresh and index - 1 not in wanted:
                wanted.add(index := index - 1)
        parts, index = [], 0
        for at, piece in enumerate(self.skeleton):
            if piece or at % 2 == 0:
                parts.append(piece)
            elif index <= self.unlike[-1]:
                parts.append(_with_stand_ins(runs[index].content) if index in wanted else b" ")
                index += 1
            if index > self.unlike[-1]:
                break
        return b"".join(parts)


def compare_runs(
    old: PdfFile, old_page: int, new: PdfFile, new_page: int, *, redacted: tuple[bool, bool] = (False, False)
) -> Runs | None:
    """None when the pages may differ anywhere. Both files must be fit for fingerprints.

    `redacted` tells for each side whether it may have stand-ins for masked text.
    """
    try:
        before = _content(old, old_page, _OLD_STAND_IN if redacted[0] else None)
        after = _content(new, new_page, _NEW_STAND_IN if redacted[1] else None)
        if not before or not after or before.skeleton != after.skeleton:
            return None
        if _surroundings(old, old_page, before) != _surroundings(new, new_page, after):
            return None
        unlike: list[int] = []
        shown: dict[str, set[bytes]] = defaultdict(set)
        for index, (first, second) in enumerate(zip(before.runs, after.runs, strict=True)):
            if first != second or (unlike[-1:] == [index - 1] and not first.starts_afresh):
                unlike.append(index)
            else:
                shown[first.font].add(first.content)
        shown.pop("/", None)  # These runs only set a place.
        for name, contents in shown.items():
            fonts = entry(before.resources, "/Font", name), entry(after.resources, "/Font", name)
            if is_same_font(fonts, old, new):
                continue
            codes = codes_in(set(_STRINGS.findall(b" ".join(contents))), fonts[0])
            if codes is None or not draw_alike(*fonts, {(code, code) for code in codes}, old, new):
                return None
        if _hasher(old).shared() != _hasher(new).shared():
            return None
        return Runs(before.runs, after.runs, unlike, before.skeleton, (before.resources, after.resources))
    except (pikepdf.PdfError, RecursionError):
        # A hasher that broke off takes the objects it was in for ancestors, and would leave them out.
        old.memo.pop(GraphHasher, None)
        new.memo.pop(GraphHasher, None)
        return None


def boxes_of_runs(runs: Sequence[Run], wanted: Sequence[int], objects: PageObjects) -> list[Box] | None:
    """Where some runs lie. PDFium makes one object of each string shown, or None is returned."""
    texts = [text for text in objects.texts if not text.nesting.forms]
    counts = [len(_SHOWS.findall(run.content)) - len(_BARE_STEPS.findall(run.content)) for run in runs]
    if sum(counts) != len(texts):
        return None
    starts = [0, *accumulate(counts)]
    wanted_texts = (texts[starts[index] : starts[index + 1]] for index in wanted)
    return [Box.union(text.box for text in found) for found in wanted_texts if found]


def _with_stand_ins(run: bytes) -> bytes:
    return _WRAPPED_STAND_IN.sub(lambda wrapped: bytes.fromhex(wrapped[1].decode()), run)


def is_same_font(fonts: tuple[Any, Any], old: PdfFile, new: PdfFile) -> bool:
    return _hasher(old).of(fonts[0]) == _hasher(new).of(fonts[1])


def _hasher(file: PdfFile) -> GraphHasher:
    assert file.structure
    if GraphHasher not in file.memo:
        file.memo[GraphHasher] = GraphHasher(file.structure)
    hasher: GraphHasher = file.memo[GraphHasher]
    return hasher


def _content(file: PdfFile, number: int, stand_in: bytes | None) -> _Content | None:
    assert file.structure
    page = file.structure.pages[number - 1]
    streams = listed(page.get("/Contents"))
    if not all(isinstance(stream, pikepdf.Stream) for stream in streams):
        return None
    data = b" ".join(stream.read_bytes() for stream in streams)
    # A stand-in puts back the font that it found, so it is one more show in its run.
    if stand_in:
        data = STAND_IN_SHOW.sub(lambda show: b"(%s%s) Tj" % (stand_in, show[0].hex().encode()), data)
    parts = _split(data)
    resources = inherited(page, "/Resources")
    if not parts or any(entry(resources, "/Font", font) is None for font in parts.fonts):
        return None
    return _Content(parts.skeleton, parts.runs, parts.names, resources)


@lru_cache(maxsize=1)  # The two pages often have the same content, and differ only in their font subsets.
def _split(data: bytes) -> _Parts | None:
    skeleton, rest, runs, saved = [], [], [], []
    font, is_fresh, done = "/", True, 0
    for token in _TOKEN.finditer(data):
        rest.append(data[done : token.start()])
        done = token.end()
        if token["run"]:
            runs.append(Run(token["run"], font, is_fresh or token["start"] is not None))
            is_fresh = False
        skeleton += [rest[-1], b"" if token["run"] else token[0]]
        if token["font"]:
            font = token["font"].decode("latin-1")
        elif token["state"] == b"q":
            saved.append(font)
        elif token["state"] == b"Q" and saved:
            font, is_fresh = saved.pop(), False
        elif token["state"] == b"BT":
            is_fresh = True
    rest.append(data[done:])
    unread = b" ".join(rest)
    names = set(_NAMES.findall(unread))
    if _DOUBTFUL.search(_NAMES.sub(b" ", unread)) or not all(
        name.isascii() and b"#" not in name for name in names
    ):
        return None
    fonts = {run.font for run in runs if run.font != "/" or _SHOWS.search(run.content)}
    if any(font == "/" or not font.isascii() for font in fonts):
        return None
    return _Parts([*skeleton, rest[-1]], runs, {name.decode() for name in names} | _ALWAYS_USED, fonts)


def _surroundings(file: PdfFile, number: int, content: _Content) -> list[object]:
    """The page's own entries, and the resources other than fonts that its content names."""
    hasher = _hasher(file)
    parts: list[object] = [hasher.page(number, without=("/Contents", "/Resources"))]
    if _lends_resources(file, number, content):
        parts.append(hasher.of(content.resources))
    for kind in _RESOURCES:
        named = entry(content.resources, kind)
        for name in (
            sorted(content.names & set(named.keys())) if isinstance(named, pikepdf.Dictionary) else ()
        ):
            parts.append((kind, name, hasher.of(named[name])))
            # A form, pattern or soft mask may borrow any of the page's resources, and its font.
            drawn = entry(named[name], "/SMask", "/G") or named[name]
            if entry(drawn, "/BBox") is not None or entry(drawn, "/Font") is not None:
                parts.append(hasher.of(content.resources))
    return parts


def _lends_resources(file: PdfFile, number: int, content: _Content) -> bool:
    """A Type 3 glyph or an annotation's appearance may draw with any of the page's resources."""
    assert file.structure
    annotations = listed(file.structure.pages[number - 1].get("/Annots"))
    fonts = [font for _, font in entries(entry(content.resources, "/Font"))]
    return any(text_of(entry(font, "/Subtype")) == "Type3" for font in fonts) or any(
        entry(annotation, "/AP") is not None for annotation in annotations
    )
