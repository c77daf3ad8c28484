"""Finds, without drawing, the only places where two pages can differ.

A page's content is split into runs of text and a skeleton of all the rest. Where the skeletons are the
same bytes and use the same resources, a run that is the same bytes in the same glyphs draws the same.
Anything in doubt gives no answer.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import pikepdf

from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._pdf.content_splitting import Run, SplitContent, count_shows, split_content, strings_in
from pytest_pdfcmp._pdf.document import PdfFile
from pytest_pdfcmp._pdf.fingerprints import GraphHasher
from pytest_pdfcmp._pdf.font_samples import codes_in, draw_alike
from pytest_pdfcmp._pdf.objects import PageObjects
from pytest_pdfcmp._pdf.redaction.text_cuts import STAND_IN_SHOW
from pytest_pdfcmp._pdf.structure import entries, entry, inherited, listed, text_of

_RESOURCES = ("/ExtGState", "/ColorSpace", "/Pattern", "/Shading", "/XObject", "/Properties")
_ALWAYS_USED = {"/DefaultRGB", "/DefaultGray", "/DefaultCMYK"}
# A stand-in is wrapped in a string that starts so. The two differ, so that its run is always looked at.
_OLD_STAND_IN, _NEW_STAND_IN = b"stand-in of the old page ", b"stand-in of the new page "
_WRAPPED_STAND_IN = re.compile(rb"\((?:%s|%s)(\w+)\) Tj" % (_OLD_STAND_IN, _NEW_STAND_IN))


class _Page(NamedTuple):
    content: SplitContent
    resources: Any


class Runs(NamedTuple):
    """The runs of two pages, and the indexes of those that may draw differently."""

    old: Sequence[Run]
    new: Sequence[Run]
    unlike: Sequence[int]
    skeleton: Sequence[bytes]
    resources: tuple[Any, Any]

    def excerpts(self) -> tuple[bytes, bytes]:
        """Each side's content up to the last unlike run, with no other runs than those that place one."""
        parts = self._parts_up_to_last_unlike()

        def written(runs: Sequence[Run]) -> bytes:
            return b"".join(
                part if isinstance(part, bytes) else _with_stand_ins(runs[part].content) for part in parts
            )

        return written(self.old), written(self.new)

    def _parts_up_to_last_unlike(self) -> list[bytes | int]:
        """Pieces of the skeleton, and the indexes of runs."""
        wanted = set(self.unlike)
        for index in self.unlike:
            while index and not self._starts_afresh(index) and index - 1 not in wanted:
                wanted.add(index := index - 1)
        parts: list[bytes | int] = []
        saves: list[int] = []
        index, needed = 0, 0
        for between, token in zip(self.skeleton[::2], self.skeleton[1::2], strict=False):
            is_wanted = not token and index in wanted
            parts += [between, index if is_wanted else token or b" "]
            # A clip may be asked for before a Q, and take effect after it.
            if is_wanted or b"W" in between:
                needed = len(parts)
            if not token and (index := index + 1) > self.unlike[-1]:
                break
            if token.startswith(b"q"):
                saves.append(len(parts) - 1)
            elif token.startswith(b"Q") and saves and (start := saves.pop()) >= needed:
                del parts[start:]  # Nothing else between the two outlasts them.
        return parts

    def _starts_afresh(self, index: int) -> bool:
        return self.old[index].starts_afresh and self.new[index].starts_afresh


def compare_runs(
    old: PdfFile, old_page: int, new: PdfFile, new_page: int, *, redacted: tuple[bool, bool] = (False, False)
) -> Runs | None:
    """None when the pages may differ anywhere. Both files must be fit for fingerprints.

    `redacted` tells for each side whether it may have stand-ins for masked text.
    """
    try:
        before = _page(old, old_page, _OLD_STAND_IN if redacted[0] else None)
        after = before and _page(new, new_page, _NEW_STAND_IN if redacted[1] else None, before.content)
        if not before or not after or before.content.skeleton != after.content.skeleton:
            return None
        if _surroundings(old, old_page, before) != _surroundings(new, new_page, after):
            return None
        olds, news = before.content.runs, after.content.runs
        unlike: list[int] = []
        shown: dict[str, set[bytes]] = defaultdict(set)
        for index, (first, second) in enumerate(zip(olds, news, strict=True)):
            if first != second or (unlike[-1:] == [index - 1] and not first.starts_afresh):
                unlike.append(index)
            else:
                shown[first.font].add(first.content)
        shown.pop("/", None)  # These runs only set a place.
        for name, contents in shown.items():
            fonts = entry(before.resources, "/Font", name), entry(after.resources, "/Font", name)
            if is_same_font(fonts, old, new):
                continue
            codes = codes_in(strings_in(contents), fonts[0])
            if codes is None or not draw_alike(*fonts, {(code, code) for code in codes}, old, new):
                return None
        if _hasher(old).shared() != _hasher(new).shared():
            return None
        return Runs(olds, news, unlike, before.content.skeleton, (before.resources, after.resources))
    except (pikepdf.PdfError, RecursionError):
        # A hasher that broke off takes the objects it was in for ancestors, and would leave them out.
        old.memo.pop(GraphHasher, None)
        new.memo.pop(GraphHasher, None)
        return None


def boxes_of_runs(runs: Sequence[Run], wanted: Sequence[int], objects: PageObjects) -> list[Box] | None:
    """Where some runs lie. PDFium makes one object of each string shown, or None is returned."""
    texts = [text for text in objects.texts if not text.nesting.forms]
    counts = list(map(count_shows, runs))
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


def _page(
    file: PdfFile, number: int, stand_in: bytes | None, similar: SplitContent | None = None
) -> _Page | None:
    assert file.structure
    page = file.structure.pages[number - 1]
    streams = listed(page.get("/Contents"))
    if not all(isinstance(stream, pikepdf.Stream) for stream in streams):
        return None
    data = b" ".join(stream.read_bytes() for stream in streams)
    # A stand-in puts back the font that it found, so it is one more show in its run.
    if stand_in:
        data = STAND_IN_SHOW.sub(lambda show: b"(%s%s) Tj" % (stand_in, show[0].hex().encode()), data)
    content, resources = split_content(data, similar), inherited(page, "/Resources")
    if not content or any(entry(resources, "/Font", font) is None for font in content.fonts):
        return None
    return _Page(content, resources)


def _surroundings(file: PdfFile, number: int, page: _Page) -> list[object]:
    """The page's own entries, and the resources other than fonts that its content names."""
    hasher, names = _hasher(file), page.content.names | _ALWAYS_USED
    parts: list[object] = [hasher.page(number, without=("/Contents", "/Resources"))]
    if _lends_resources(file, number, page):
        parts.append(hasher.of(page.resources))
    for kind in _RESOURCES:
        named = entry(page.resources, kind)
        for name in sorted(names & set(named.keys())) if isinstance(named, pikepdf.Dictionary) else ():
            parts.append((kind, name, hasher.of(named[name])))
            # A form, pattern or soft mask may borrow any of the page's resources, and its font.
            drawn = entry(named[name], "/SMask", "/G") or named[name]
            if entry(drawn, "/BBox") is not None or entry(drawn, "/Font") is not None:
                parts.append(hasher.of(page.resources))
    return parts


def _lends_resources(file: PdfFile, number: int, page: _Page) -> bool:
    """A Type 3 glyph or an annotation's appearance may draw with any of the page's resources."""
    assert file.structure
    annotations = listed(file.structure.pages[number - 1].get("/Annots"))
    fonts = [font for _, font in entries(entry(page.resources, "/Font"))]
    return any(text_of(entry(font, "/Subtype")) == "Type3" for font in fonts) or any(
        entry(annotation, "/AP") is not None for annotation in annotations
    )
