"""Reads what a PDF holds beside its drawing: links, fields, annotations, bookmarks, files, metadata."""

import ctypes
from collections.abc import Iterator

import pypdfium2.raw as c

from pytest_pdfcmp._model.content import Item, describe_bytes
from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._pdf.calls import Handle, address, read_utf8, read_utf16
from pytest_pdfcmp._pdf.document import OpenPage, bounded

# Dates and IDs are left out: they change on every run.
METADATA_KEYS = ("Title", "Author", "Subject", "Keywords", "Creator", "Producer")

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


def read_page_items(page: OpenPage) -> list[Item]:
    items = []
    for index in range(c.FPDFPage_GetAnnotCount(page.page.raw)):
        if annotation := c.FPDFPage_GetAnnot(page.page.raw, index):
            if c.FPDFAnnot_GetSubtype(annotation) != c.FPDF_ANNOT_POPUP:
                items.append(_page_item(page, annotation))
            c.FPDFPage_CloseAnnot(annotation)
    return items


def _page_item(page: OpenPage, annotation: Handle) -> Item:
    rect = c.FS_RECTF()
    c.FPDFAnnot_GetRect(annotation, rect)
    box = Box(*(round(edge, 2) for edge in page.display_box(rect.left, rect.bottom, rect.right, rect.top)))
    subtype = c.FPDFAnnot_GetSubtype(annotation)
    notes = _flag_names(c.FPDFAnnot_GetFlags(annotation), _ANNOTATION_FLAGS)
    if subtype == c.FPDF_ANNOT_LINK:
        link, document = c.FPDFAnnot_GetLink(annotation), page.document.raw
        value, target = _destination(document, c.FPDFLink_GetAction(link), c.FPDFLink_GetDest(document, link))
        return Item("links", "", _noted(value, notes), box, target)
    if subtype == c.FPDF_ANNOT_WIDGET:
        name, value, field_notes = _field(page.document.formenv, annotation)
        return Item("fields", name, _noted(value, field_notes + notes), box)
    if author := _entry(annotation, b"T"):
        notes.append(f"by {author}")
    if subtype == c.FPDF_ANNOT_FILEATTACHMENT and (file := c.FPDFAnnot_GetFileAttachment(annotation)):
        notes.append(f"{read_utf16(c.FPDFAttachment_GetName, file)}: {describe_bytes(_file_bytes(file))}")
    return Item(
        "annotations", _entry(annotation, b"Subtype"), _noted(_entry(annotation, b"Contents"), notes), box
    )


def _entry(annotation: Handle, key: bytes) -> str:
    return "\n".join(read_utf16(c.FPDFAnnot_GetStringValue, annotation, key).splitlines())


def _flag_names(flags: int, names: dict[int, str]) -> list[str]:
    return [name for flag, name in names.items() if flags > 0 and flags & flag]


def _noted(value: str, notes: list[str]) -> str:
    return f"{value} ({'; '.join(notes)})".lstrip() if notes else value


def _field(form: Handle, widget: Handle) -> tuple[str, str, list[str]]:
    """A field's name, value and properties."""
    kind = c.FPDFAnnot_GetFormFieldType(form, widget) if form else -1
    if kind < 0:  # Splitting and merging tools often drop the form and keep its widgets.
        return _entry(widget, b"T"), _entry(widget, b"V") or _entry(widget, b"AS"), []
    notes = [_FIELD_TYPES[kind]] if kind in _FIELD_TYPES else []
    notes += _flag_names(c.FPDFAnnot_GetFormFieldFlags(form, widget), _FIELD_FLAGS)
    if kind in (c.FPDF_FORMFIELD_COMBOBOX, c.FPDF_FORMFIELD_LISTBOX):
        for option in range(c.FPDFAnnot_GetOptionCount(form, widget)):
            mark = "[x]" if c.FPDFAnnot_IsOptionSelected(form, widget, option) else "[ ]"
            notes.append(f"{mark} {read_utf16(c.FPDFAnnot_GetOptionLabel, form, widget, option)}")
    name = read_utf16(c.FPDFAnnot_GetFormFieldName, form, widget)
    return name, read_utf16(c.FPDFAnnot_GetFormFieldValue, form, widget), notes


def _destination(
    document: Handle, action: Handle, dest: Handle
) -> tuple[str, tuple[int, float | None] | None]:
    kind = c.FPDFAction_GetType(action) if action else None
    if kind == c.PDFACTION_URI:
        return read_utf8(c.FPDFAction_GetURIPath, document, action), None
    if kind in (c.PDFACTION_LAUNCH, c.PDFACTION_REMOTEGOTO):
        return f"file {read_utf8(c.FPDFAction_GetFilePath, action)}", None
    if not dest or (index := c.FPDFDest_GetDestPageIndex(document, dest)) < 0:
        return "a viewer action" if kind == c.PDFACTION_UNSUPPORTED else "nowhere", None
    has_x, has_y, has_zoom = (ctypes.c_int() for _ in range(3))
    x, y, zoom = (ctypes.c_float() for _ in range(3))
    c.FPDFDest_GetLocationInPage(dest, has_x, has_y, has_zoom, x, y, zoom)
    return "", (index + 1, round(bounded(y.value), 1) if has_y.value else None)


def read_bookmarks(document: Handle) -> Iterator[Item]:
    raw = document.raw
    seen = set()
    pending = [(c.FPDFBookmark_GetFirstChild(raw, None), 1)]
    while pending:
        bookmark, level = pending.pop()
        if not bookmark or address(bookmark) in seen:
            continue
        seen.add(address(bookmark))
        action, dest = c.FPDFBookmark_GetAction(bookmark), c.FPDFBookmark_GetDest(raw, bookmark)
        value, target = _destination(raw, action, dest)
        title = read_utf16(c.FPDFBookmark_GetTitle, bookmark)
        yield Item("bookmarks", title, _noted(value, [f"level {level}"] if level > 1 else []), target=target)
        pending.append((c.FPDFBookmark_GetNextSibling(raw, bookmark), level))
        pending.append((c.FPDFBookmark_GetFirstChild(raw, bookmark), level + 1))


def read_attachments(document: Handle) -> Iterator[Item]:
    for index in range(c.FPDFDoc_GetAttachmentCount(document.raw)):
        if file := c.FPDFDoc_GetAttachment(document.raw, index):
            content = _file_bytes(file)
            try:
                value = content.decode()
            except UnicodeDecodeError:
                value = describe_bytes(content)
            yield Item("attachments", read_utf16(c.FPDFAttachment_GetName, file), value)


def _file_bytes(file: Handle) -> bytes:
    size = ctypes.c_ulong()
    c.FPDFAttachment_GetFile(file, None, 0, size)
    buffer = ctypes.create_string_buffer(size.value)
    c.FPDFAttachment_GetFile(file, buffer, size.value, size)
    return buffer.raw


def read_metadata(document: Handle) -> Iterator[Item]:
    for key in METADATA_KEYS:
        if value := read_utf16(c.FPDF_GetMetaText, document.raw, key.encode()):
            yield Item("metadata", key, value)
