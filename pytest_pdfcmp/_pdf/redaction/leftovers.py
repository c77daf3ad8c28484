"""Removes what would keep a copy of content that is cut from a page."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import Any

import pikepdf

from pytest_pdfcmp._model.page import PLACEHOLDER
from pytest_pdfcmp._pdf.redaction.encoded_text import PDF_ENCODINGS, edited_text
from pytest_pdfcmp._pdf.redaction.graph import (
    ObjectId,
    decoded_bytes,
    dictionaries_mentioning,
    object_id,
    remove_keys,
)
from pytest_pdfcmp._pdf.structure import descendants, entry, inherited, listed, text_of, tree_entries

_COPY_NAMES = re.compile(rb"/(?:PieceInfo|Alternates|Metadata|Pages?|Template|AP|ByteRange|V)\b")
_XMP_THUMBNAIL = re.compile(
    r"<(?P<tag>\w+:Thumbnails|\w+GImg:image)\b[^<>]*(?<!/)>.*?(?:</(?P=tag)\s*>|\Z)"
    r"""|\s\w+GImg:image\s*=\s*(?:"[^"]*"|'[^']*')""",
    re.DOTALL,
)


def remove_annotations(pdf: pikepdf.Pdf, indexes: Mapping[int, Collection[int]]) -> None:
    """Takes annotations off pages, with their popups, replies, fields and tags. All count from 0."""
    pages = [page.obj for page in pdf.pages]
    removed: dict[ObjectId | None, Any] = {}
    for page_index, annotation_indexes in indexes.items():
        removed |= {object_id(found): found for found in _take_off(pages[page_index], annotation_indexes)}
    # One annotation may be on several pages.
    for shown in _annotation_ids(pages) | {None}:
        removed.pop(shown, None)
    if not removed:
        return
    removed |= _prune_fields(pdf, removed)
    _remove_object_references(pdf.Root.get("/StructTreeRoot"), removed)
    _dissociate_files(pdf, pages, removed.values())
    # An action may still refer to them.
    for node in removed.values():
        remove_keys(node, *(node.keys() if isinstance(node, pikepdf.Dictionary) else ()))


def _annotation_ids(pages: list[Any]) -> set[ObjectId | None]:
    ids: set[ObjectId | None] = set()
    for page in pages:
        ids.update(map(object_id, listed(page.get("/Annots"))))
    return ids


def _take_off(page: Any, indexes: Collection[int]) -> list[Any]:
    annotations = listed(page.get("/Annots"))
    places = {object_id(found): index for index, found in enumerate(annotations) if object_id(found)}
    dependants = defaultdict(list)
    for index, annotation in enumerate(annotations):
        for key in ("/IRT", "/Parent"):
            dependants[places.get(object_id(entry(annotation, key)))].append(index)
        if (popup := places.get(object_id(entry(annotation, "/Popup")))) is not None:
            dependants[index].append(popup)
    taken = set()
    pending = [index for index in indexes if index < len(annotations)]
    while pending:
        if (index := pending.pop()) not in taken:
            taken.add(index)
            pending += dependants[index]
    if taken:
        # A new array, since pages may share one.
        page.Annots = pikepdf.Array([found for index, found in enumerate(annotations) if index not in taken])
    return [annotations[index] for index in taken]


def _prune_fields(pdf: pikepdf.Pdf, widgets: Mapping[ObjectId | None, Any]) -> dict[ObjectId | None, Any]:
    """Gives the fields that have lost all their widgets."""
    form = pdf.Root.get("/AcroForm")
    gone = set(widgets)
    emptied: dict[ObjectId | None, Any] = {}
    children = [widget for widget in widgets.values() if text_of(entry(widget, "/Subtype")) == "Widget"]
    if children:
        remove_keys(form, "/XFA")  # It holds the values once more.
    while children:
        parents = {object_id(parent := entry(child, "/Parent")): parent for child in children}
        children = []
        for parent_id, parent in parents.items():
            if parent_id and parent_id not in gone and not _prune_kids(parent, gone):
                gone.add(parent_id)
                emptied[parent_id] = parent
                children.append(parent)
    _remove_members(form, "/Fields", gone)
    _remove_members(form, "/CO", gone)
    return emptied


def _prune_kids(field: Any, gone: Collection[ObjectId | None]) -> bool:
    """Whether any are left."""
    kids, options = listed(entry(field, "/Kids")), listed(entry(field, "/Opt"))
    if options and text_of(inherited(field, "/FT")) == "Btn":  # There is one for each kid.
        pairs = zip(kids, options, strict=False)
        field.Opt = pikepdf.Array([option for kid, option in pairs if object_id(kid) not in gone])
    _remove_members(field, "/Kids", gone)
    return bool(listed(entry(field, "/Kids")))


def _remove_members(node: Any, key: str, gone: Collection[ObjectId | None]) -> None:
    members = listed(entry(node, key))
    kept = [member for member in members if object_id(member) not in gone]
    if len(kept) < len(members):
        node[key] = pikepdf.Array(kept)


def _remove_object_references(tree: Any, gone: Mapping[ObjectId | None, Any]) -> None:
    for element in descendants(tree, "/K"):
        kids = listed(element.get("/K"))
        kept = [kid for kid in kids if object_id(entry(kid, "/Obj")) not in gone]
        if len(kept) < len(kids):
            element.K = pikepdf.Array(kept)
            _replace_texts(element, "/Alt", "/ActualText", "/E", "/T")


def _dissociate_files(pdf: pikepdf.Pdf, pages: list[Any], annotations: Collection[Any]) -> None:
    """PDF/A has a pinned file associated with the document as well. One that is also listed stays."""
    files = {object_id(entry(annotation, "/FS")) for annotation in annotations} - {None}
    attached = tree_entries(entry(pdf.Root, "/Names", "/EmbeddedFiles"), "/Names")
    files -= {object_id(file) for _, file in attached}
    for owner in [pdf.Root, *pages] if files else ():
        _remove_members(owner, "/AF", files)


def remove_tag_texts(pdf: pikepdf.Pdf, mcids: Mapping[int, Collection[int]]) -> None:
    """Replaces the texts that stand for marked content, which is given by the index of its page."""
    pages = list(pdf.pages)
    wanted = {pages[index].obj.objgen: set(ids) for index, ids in mcids.items() if ids}
    if not wanted:
        return
    for content, page, owners in _marked_content(pdf.Root.get("/StructTreeRoot")):
        if content in wanted.get(page or (0, 0), ()):
            while owners:
                element, owners = owners
                _replace_texts(element, "/ActualText", "/E")


def _marked_content(tree: Any) -> Iterator[tuple[Any, ObjectId | None, Any]]:
    """Each id with its page, and a linked list of the elements above it that have a text."""
    seen = set()
    pending: list[tuple[Any, ObjectId | None, Any]] = [(tree, None, None)]
    while pending:
        node, page, owners = pending.pop()
        if isinstance(node, int):
            yield node, page, owners
        elif isinstance(node, pikepdf.Dictionary) and not (node.is_indirect and node.objgen in seen):
            seen.add(node.objgen)
            page = object_id(node.get("/Pg")) or page
            if "/ActualText" in node or "/E" in node:
                owners = (node, owners)
            pending += [(kid, page, owners) for kid in listed(node.get("/K", node.get("/MCID")))]


def _replace_texts(element: Any, *keys: str) -> None:
    for key in keys:
        if key in element:
            element[key] = pikepdf.String(PLACEHOLDER)


def remove_copies(pdf: pikepdf.Pdf) -> None:
    """Removes thumbnails, editors' own data, what is on no page, and signatures, which a rewrite breaks."""
    pages = [page.obj for page in pdf.pages]
    in_tree = {object_id(node) for node in [*pages, *descendants(pdf.Root.get("/Pages"), "/Kids")]}
    shown = _annotation_ids(pages) | {None}
    signatures = []
    for node in dictionaries_mentioning(pdf, _COPY_NAMES):
        kind = text_of(node.get("/Type"))
        if kind in ("Page", "Pages", "Template") and object_id(node) not in in_tree:
            remove_keys(node, "/Contents", "/Resources", "/Annots", "/Thumb")
        if "/Rect" in node and object_id(node) not in shown:
            remove_keys(node, "/AP")
        if isinstance(node.get("/PieceInfo"), pikepdf.Dictionary):
            del node["/PieceInfo"]
        if text_of(node.get("/Subtype")) == "Image":
            remove_keys(node, "/Alternates")
        if entry(node, "/V", "/ByteRange") is not None:
            del node["/V"]
        if "/ByteRange" in node:
            signatures.append(node)
        _remove_xmp_thumbnails(node.get("/Metadata"))
    for page in pages:
        remove_keys(page, "/Thumb")
    for signature in signatures:
        remove_keys(signature, "/Contents", "/Cert", "/ByteRange", "/Reference")
    remove_keys(pdf.Root, "/DSS", "/Perms")
    if signatures:
        remove_keys(pdf.Root.get("/AcroForm"), "/SigFlags")


def _remove_xmp_thumbnails(xmp: Any) -> None:
    if isinstance(xmp, pikepdf.Stream) and (content := decoded_bytes(xmp)):
        edited = edited_text(content, lambda text: _XMP_THUMBNAIL.sub("", text), PDF_ENCODINGS)
        if edited != content:
            xmp.write(edited)
