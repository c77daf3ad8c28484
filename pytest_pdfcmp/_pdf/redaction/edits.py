"""What redaction changes in a page, as plain data, and how that is put into a copy of the file.

Pages are worked out side by side in the workers, and one of them writes the copy.
"""

import zlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import pikepdf

from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._pdf.redaction.pictures import painted_over
from pytest_pdfcmp._pdf.redaction.text_cuts import STAND_IN_FONT, stand_in_font
from pytest_pdfcmp._pdf.structure import entries, entry, inherited, listed

Key = tuple[int, int]
"""An object's number and generation."""


@dataclass
class Edit:
    """A content stream's new bytes, and the altered copies of forms and pictures that they name."""

    content: bytes
    forms: "dict[str, tuple[Key, Edit]]" = field(default_factory=dict)
    pictures: dict[str, tuple[Key, Sequence[Box]]] = field(default_factory=dict)


class AppearanceEdit(NamedTuple):
    annotation: int
    """Its index on the page."""
    stream: Key
    edit: Edit


@dataclass
class Usage:
    """What is still drawn, and what is no longer."""

    drawn: set[Key] = field(default_factory=set)
    replaced: set[Key] = field(default_factory=set)
    kept_codes: dict[Key, set[bytes]] = field(default_factory=lambda: defaultdict(set))
    """By font."""
    cut_codes: dict[Key, set[bytes]] = field(default_factory=lambda: defaultdict(set))

    def update(self, other: "Usage") -> None:
        self.drawn |= other.drawn
        self.replaced |= other.replaced
        for mine, theirs in ((self.kept_codes, other.kept_codes), (self.cut_codes, other.cut_codes)):
            for font, codes in theirs.items():
                mine[font] |= codes

    @staticmethod
    def is_embedded(font: Any) -> bool:
        """Any other font says nothing of the text that was set in it."""
        owner = (listed(entry(font, "/DescendantFonts")) or [font])[0]
        programs = (entry(owner, "/FontDescriptor", key) for key in ("/FontFile", "/FontFile2", "/FontFile3"))
        return entry(font, "/CharProcs") is not None or any(program is not None for program in programs)


@dataclass
class PageEdit:
    content: Edit | None = None
    appearances: list[AppearanceEdit] = field(default_factory=list)
    erased_annotations: Sequence[int] = ()
    tag_ids: set[int] = field(default_factory=set)
    usage: Usage = field(default_factory=Usage)

    def __bool__(self) -> bool:
        return bool(self.content or self.appearances or self.erased_annotations)


class Resources(NamedTuple):
    """Where a stream's names are looked up. PDFium turns to the page for a kind that a form lacks."""

    own: Any
    page: Any

    @classmethod
    def of_page(cls, page: Any) -> "Resources":
        resources = inherited(page, "/Resources")
        return cls(resources, resources)

    def within(self, form: Any) -> "Resources":
        own = form.get("/Resources")
        return Resources(own if isinstance(own, pikepdf.Dictionary) else self.own, self.page)

    def of_kind(self, kind: str) -> Any:
        named = entry(self.own, kind)
        return named if isinstance(named, pikepdf.Dictionary) else entry(self.page, kind)

    def find(self, kind: str, name: bytes) -> Any:
        named = self.of_kind(kind)
        key: Any = pikepdf.Object.parse(name)
        return named.get(key) if isinstance(named, pikepdf.Dictionary) else None

    def add(self, kind: str, name: str, value: Any) -> None:
        if not isinstance(self.of_kind(kind), pikepdf.Dictionary):
            self.own[kind] = pikepdf.Dictionary()
        self.of_kind(kind)[name] = value


class Editor:
    """Puts edits into an open copy of the file that they were worked out for."""

    def __init__(self, pdf: pikepdf.Pdf) -> None:
        self._pdf = pdf
        self._copies: dict[str, Any] = {}

    def edit_page(self, page: Any, edit: PageEdit) -> None:
        resources = Resources.of_page(page)
        if edit.content:
            page.Contents = self._stream(edit.content, resources)
        annotations = listed(page.get("/Annots"))
        for index, key, appearance in edit.appearances:
            copy = self._form(self._pdf.get_object(key), appearance, resources)
            annotations[index].AP = _with_stream(annotations[index].AP, key, copy)

    def empty(self, key: Key) -> None:
        """For a form or picture that nothing draws any longer, but that resources may still name."""
        stream = self._pdf.get_object(key)
        is_picture = stream.get("/Subtype") == "/Image"
        for name in set(stream.keys()) - {"/Type", "/Subtype", "/BBox", "/Length"}:
            del stream[name]
        stream.write(b"\xff" if is_picture else b"")
        if is_picture:
            stream.Width, stream.Height, stream.BitsPerComponent = 1, 1, 8
            stream.ColorSpace = pikepdf.Name.DeviceGray

    @cached_property
    def _font(self) -> Any:
        return stand_in_font(self._pdf)

    def _stream(self, edit: Edit, resources: Resources) -> Any:
        if STAND_IN_FONT.encode() in edit.content:
            resources.add("/Font", STAND_IN_FONT, self._font)
        for name, (key, inner) in edit.forms.items():
            if name not in self._copies:
                self._copies[name] = self._form(self._pdf.get_object(key), inner, resources)
        for name, (key, parts) in edit.pictures.items():
            if name not in self._copies:
                self._copies[name] = painted_over(self._pdf, self._pdf.get_object(key), parts)
        for name in [*edit.forms, *edit.pictures]:
            resources.add("/XObject", name, self._copies[name])
        return self._pdf.make_stream(zlib.compress(edit.content), Filter=pikepdf.Name.FlateDecode)

    def _form(self, original: Any, edit: Edit, outer: Resources) -> Any:
        copy = self._stream(edit, outer.within(original))
        for key, value in original.items():
            if key not in ("/Length", "/Filter", "/DecodeParms", "/DL") and value is not None:
                copy[key] = value
        return copy


def _with_stream(appearances: Any, key: Key, stream: Any) -> Any:
    """A copy, since annotations may share these dictionaries."""
    if isinstance(appearances, pikepdf.Dictionary):
        return pikepdf.Dictionary(
            {name: _with_stream(value, key, stream) for name, value in entries(appearances)}
        )
    return stream if isinstance(appearances, pikepdf.Stream) and appearances.objgen == key else appearances
