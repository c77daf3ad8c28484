"""Reads what a PDF holds beside its drawing: links, fields, annotations, bookmarks and metadata."""

import ctypes
import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from typing import Any

import pypdfium2.raw as c

from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._model.page_parts import Details, Item, Target, describe_bytes
from pytest_pdfcmp._pdf.annotation_details import Detail, annotation_details, field_details, link_details
from pytest_pdfcmp._pdf.attachments import file_bytes, file_text
from pytest_pdfcmp._pdf.calls import Handle, address, read_utf8, read_utf16
from pytest_pdfcmp._pdf.document import OpenPage, bounded
from pytest_pdfcmp._pdf.fields import field_defaults, formless_field
from pytest_pdfcmp._pdf.structure import entries, entry, inherited, listed, number_of, text_of

# Dates and IDs are left out: they change on every run.
METADATA_KEYS = ("Title", "Author", "Subject", "Keywords", "Creator", "Producer")
_DATE_KEYS, _DATE = ("CreationDate", "ModDate"), re.compile(r"D:\d{4}")

_FIELD_FLAGS = {c.FPDF_FORMFLAG_READONLY: "read-only", c.FPDF_FORMFLAG_REQUIRED: "required"}
_ANNOTATION_FLAGS = {c.FPDF_ANNOT_FLAG_HIDDEN: "hidden", c.FPDF_ANNOT_FLAG_NOVIEW: "not shown on screen"}
_FIELD_TYPES = {
    c.FPDF_FORMFIELD_PUSHBUTTON: "button",
    c.FPDF_FORMFIELD_CHECKBOX: "checkbox",
    c.FPDF_FORMFIELD_RADIOBUTTON: "radio button",
    c.FPDF_FORMFIELD_COMBOBOX: "combo box",
    c.FPDF_FORMFIELD_LISTBOX: "list box",
    c.FPDF_FORMFIELD_SIGNATURE: "signature",
}
# Where each kind of view has its top among its numbers.
_TOPS = {c.PDFDEST_VIEW_FITH: 0, c.PDFDEST_VIEW_FITBH: 0, c.PDFDEST_VIEW_FITR: 3}
# Format 1 wrote an item's details after its value, in these forms.
_FORMAT_1_NOTES = {"kind": "{}", "choices": "{}", "file": "{}", "author": "by {}", "level": "level {}"}


def read_page_items(
    page: OpenPage,
    page_object: Any,
    form: Any,
    pages: Sequence[Any],
    *,
    as_format_1: bool,
    as_revision_1: bool,
) -> dict[int, Item]:
    """By their index among the page's annotations. `page_object`, `form` and `pages` are from qpdf."""
    items = {}
    parsed = listed(entry(page_object, "/Annots"))
    for index, annotation in _annotations(page):
        if c.FPDFAnnot_GetSubtype(annotation) == c.FPDF_ANNOT_POPUP:
            continue
        found = parsed[index] if index < len(parsed) else None
        item = _page_item(page, annotation, found, () if as_revision_1 else pages, as_format_1, as_revision_1)
        further = list(_further_details(page, annotation, item, found)) if index < len(parsed) else []
        if item.check == "fields" and found is not None and not as_revision_1:
            further += field_defaults(found, form)
        items[index] = _in_format_1(item) if as_format_1 else _with_details(item, further)
    return items


def has_drawn_annotations(page: OpenPage) -> bool:
    return any(
        c.FPDFAnnot_GetSubtype(annotation) != c.FPDF_ANNOT_LINK for _, annotation in _annotations(page)
    )


def formless_widgets(page: OpenPage) -> set[int]:
    """The indexes of the widgets that are in no form, as splitting and merging tools leave them."""
    indexes = set()
    for index, annotation in _annotations(page):
        is_widget = c.FPDFAnnot_GetSubtype(annotation) == c.FPDF_ANNOT_WIDGET
        if is_widget and _field_type(page.document.formenv, annotation) < 0:
            indexes.add(index)
    return indexes


def _annotations(page: OpenPage) -> Iterator[tuple[int, Handle]]:
    """Each with its index, and open until the next is asked for."""
    for index in range(c.FPDFPage_GetAnnotCount(page.page.raw)):
        if annotation := c.FPDFPage_GetAnnot(page.page.raw, index):
            try:
                yield index, annotation
            finally:
                c.FPDFPage_CloseAnnot(annotation)


def _page_item(
    page: OpenPage,
    annotation: Handle,
    parsed: Any,
    pages: Sequence[Any],
    as_format_1: bool,
    as_revision_1: bool,
) -> Item:
    rect = c.FS_RECTF()
    c.FPDFAnnot_GetRect(annotation, rect)
    box = page.display_box(rect.left, rect.bottom, rect.right, rect.top).rounded(2)
    subtype = c.FPDFAnnot_GetSubtype(annotation)
    details = _flags(c.FPDFAnnot_GetFlags(annotation), _ANNOTATION_FLAGS)
    if subtype == c.FPDF_ANNOT_LINK:
        link, document = c.FPDFAnnot_GetLink(annotation), page.document.raw
        action, dest = c.FPDFLink_GetAction(link), c.FPDFLink_GetDest(document, link)
        value, target = _destination(document, action, dest, pages, as_format_1)
        return Item("links", "", value, box, target, details)
    if subtype == c.FPDF_ANNOT_WIDGET:
        name, value, properties = _field(page.document.formenv, annotation, None if as_revision_1 else parsed)
        return Item("fields", name, value, box, details=properties + details)
    if author := _entry(annotation, b"T"):
        details += (("author", author),)
    if subtype == c.FPDF_ANNOT_FILEATTACHMENT and (file := c.FPDFAnnot_GetFileAttachment(annotation)):
        content = (describe_bytes if as_revision_1 else file_text)(file_bytes(file))
        details += (("file", f"{read_utf16(c.FPDFAttachment_GetName, file)}: {content}"),)
    return Item(
        "annotations", _entry(annotation, b"Subtype"), _entry(annotation, b"Contents"), box, details=details
    )


def _further_details(page: OpenPage, annotation: Handle, item: Item, parsed: Any) -> Iterator[Detail]:
    if item.check == "links":
        yield from link_details(parsed)
    elif item.check == "annotations":
        yield from annotation_details(parsed)
    else:
        yield from field_details(parsed)
        if _field_type(page.document.formenv, annotation) < 0:
            yield "left out of the form", "yes"


def _with_details(item: Item, details: Iterable[Detail]) -> Item:
    return item._replace(details=item.details + tuple((name, value) for name, value in details if value))


def _in_format_1(item: Item) -> Item:
    notes = [
        _FORMAT_1_NOTES[name].format(value) if name in _FORMAT_1_NOTES else name
        for name, value in item.details
    ]
    return item._replace(value=f"{item.value} ({'; '.join(notes)})".lstrip(), details=()) if notes else item


def _entry(annotation: Handle, key: bytes) -> str:
    return "\n".join(read_utf16(c.FPDFAnnot_GetStringValue, annotation, key).splitlines())


def _flags(flags: int, names: dict[int, str]) -> Details:
    return tuple((name, "yes") for flag, name in names.items() if flags > 0 and flags & flag)


def _field_type(form: Handle, widget: Handle) -> int:
    return int(c.FPDFAnnot_GetFormFieldType(form, widget)) if form else -1


def _field(form: Handle, widget: Handle, parsed: Any) -> tuple[str, str, Details]:
    """A field's name, value and properties."""
    kind = _field_type(form, widget)
    if kind < 0 and parsed is not None:
        return formless_field(parsed)
    if kind < 0:
        return _entry(widget, b"T"), _entry(widget, b"V") or _entry(widget, b"AS"), ()
    details: Details = (("kind", _FIELD_TYPES[kind]),) if kind in _FIELD_TYPES else ()
    details += _flags(c.FPDFAnnot_GetFormFieldFlags(form, widget), _FIELD_FLAGS)
    choices = []
    if kind in (c.FPDF_FORMFIELD_COMBOBOX, c.FPDF_FORMFIELD_LISTBOX):
        for option in range(c.FPDFAnnot_GetOptionCount(form, widget)):
            mark = "[x]" if c.FPDFAnnot_IsOptionSelected(form, widget, option) else "[ ]"
            choices.append(f"{mark} {read_utf16(c.FPDFAnnot_GetOptionLabel, form, widget, option)}")
    if choices:
        details += (("choices", "; ".join(choices)),)
    name = read_utf16(c.FPDFAnnot_GetFormFieldName, form, widget)
    return name, read_utf16(c.FPDFAnnot_GetFormFieldValue, form, widget), details


def _destination(
    document: Handle, action: Handle, dest: Handle, pages: Sequence[Any], as_format_1: bool
) -> tuple[str, Target | None]:
    kind = c.FPDFAction_GetType(action) if action else None
    if kind == c.PDFACTION_URI:
        return read_utf8(c.FPDFAction_GetURIPath, document, action), None
    if kind in (c.PDFACTION_LAUNCH, c.PDFACTION_REMOTEGOTO):
        return f"file {read_utf8(c.FPDFAction_GetFilePath, action)}", None
    if kind == c.PDFACTION_EMBEDDEDGOTO and not as_format_1:
        return "an attached file", None
    if not dest or (index := c.FPDFDest_GetDestPageIndex(document, dest)) < 0:
        return "a viewer action" if kind == c.PDFACTION_UNSUPPORTED else "nowhere", None
    has_x, has_y, has_zoom = (ctypes.c_int() for _ in range(3))
    x, y, zoom = (ctypes.c_float() for _ in range(3))
    c.FPDFDest_GetLocationInPage(dest, has_x, has_y, has_zoom, x, y, zoom)
    height = bounded(y.value) if has_y.value else None
    if as_format_1:
        return "", (index + 1, None if height is None else round(height, 1))
    numbers = (ctypes.c_float * 4)()
    view = c.FPDFDest_GetView(dest, ctypes.c_ulong(), numbers)
    if view in _TOPS:
        height = bounded(numbers[_TOPS[view]]) or None  # PDFium gives 0 for "leave it as it is".
    return "", (
        index + 1,
        0.0 if height is None else min(0.0, round(height - _top(document, pages, index), 1)),
    )


def _top(document: Handle, pages: Sequence[Any], index: int) -> float:
    """Of a page before it is rotated. Revision 1 took its height as displayed."""
    page = pages[index] if index < len(pages) else None
    if edges := listed(inherited(page, "/CropBox") or inherited(page, "/MediaBox")):
        return max(map(number_of, edges[1::2]), default=0)
    size = c.FS_SIZEF()
    c.FPDF_GetPageSizeByIndexF(document, index, size)
    return float(size.height)


def read_bookmarks(document: Handle, root: Any, pages: Sequence[Any], as_format_1: bool) -> Iterator[Item]:
    """`root` and `pages` are qpdf's, if it has any."""
    raw = document.raw
    seen = set()
    pending = [(c.FPDFBookmark_GetFirstChild(raw, None), entry(root, "/Outlines", "/First"), 1)]
    while pending:
        bookmark, parsed, level = pending.pop()
        if not bookmark or address(bookmark) in seen:
            continue
        seen.add(address(bookmark))
        action, dest = c.FPDFBookmark_GetAction(bookmark), c.FPDFBookmark_GetDest(raw, bookmark)
        value, target = _destination(raw, action, dest, pages, as_format_1)
        title = read_utf16(c.FPDFBookmark_GetTitle, bookmark)
        item = Item(
            "bookmarks", title, value, target=target, details=(("level", str(level)),) if level > 1 else ()
        )
        further = (detail for detail in link_details(parsed) if detail[0] != "border")
        yield _in_format_1(item) if as_format_1 else _with_details(item, further)
        pending.append((c.FPDFBookmark_GetNextSibling(raw, bookmark), entry(parsed, "/Next"), level))
        pending.append((c.FPDFBookmark_GetFirstChild(raw, bookmark), entry(parsed, "/First"), level + 1))


def read_metadata(document: Handle) -> Iterator[Item]:
    for key in METADATA_KEYS:
        if value := read_utf16(c.FPDF_GetMetaText, document.raw, key.encode()):
            yield Item("metadata", key, value)


def read_custom_metadata(trailer: Any) -> Iterator[Item]:
    for key, value in entries(entry(trailer, "/Info")):
        name, text = key[1:].encode(errors="replace").decode(), _in_full(value)
        if text and name not in (*METADATA_KEYS, *_DATE_KEYS) and not _DATE.match(text):
            yield Item("metadata", name, text)


def _in_full(value: Any) -> str:
    return str(value) if isinstance(value, int | Decimal) else text_of(value)


def joined_links(items: Iterable[Item]) -> list[Item]:
    """A producer may give each styled part of a link a rectangle of its own, beside or within the rest."""
    joined: list[Item] = []
    last_alike: dict[Item, int] = {}
    for item in sorted(
        items, key=lambda item: (round(item.box.centre[1] / 4), item.box.left) if item.box else (0, 0)
    ):
        content = item._replace(box=None)
        earlier = joined[last_alike[content]].box if content in last_alike else None
        if item.check == "links" and item.box and earlier and _on_one_line(earlier, item.box):
            joined[last_alike[content]] = item._replace(box=Box.union([earlier, item.box]))
        else:
            last_alike[content] = len(joined)
            joined.append(item)
    return joined


def _on_one_line(first: Box, second: Box) -> bool:
    height = min(first.height, second.height)
    shared_height = min(first.bottom, second.bottom) - max(first.top, second.top)
    gap = max(first.left, second.left) - min(first.right, second.right)
    return shared_height >= height / 2 and gap <= height / 2
