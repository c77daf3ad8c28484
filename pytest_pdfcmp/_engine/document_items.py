"""Reads the items that belong to a whole document. It runs in a worker."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain

from pytest_pdfcmp._model.checks import Kind
from pytest_pdfcmp._model.damage import DAMAGE_FACT, LEFTOVER_PAGES, STRUCTURE_CHECKS, TOO_DAMAGED
from pytest_pdfcmp._model.options import Options
from pytest_pdfcmp._model.page import PLACEHOLDER
from pytest_pdfcmp._model.page_parts import Item
from pytest_pdfcmp._model.redaction import Lost
from pytest_pdfcmp._pdf import attachments, data, file_contents
from pytest_pdfcmp._pdf.dates_and_ids import digest_without_dates
from pytest_pdfcmp._pdf.document import PdfFile
from pytest_pdfcmp._pdf.facts import read_facts
from pytest_pdfcmp._pdf.leftover_pages import count_leftover_pages
from pytest_pdfcmp._pdf.structure import entry
from pytest_pdfcmp._snapshot.item_masks import masked_item, masked_string
from pytest_pdfcmp._snapshot.redaction import restored_items


def document_items(file: PdfFile, options: Options, *, as_format_1: bool, as_revision_1: bool) -> list[Item]:
    document, structure = file.document, file.structure
    numbers = options.kept_pages(len(document))
    items: list[Item] = []
    if Kind.BOOKMARKS in options.checks:
        pages = structure.pages if structure and not (as_format_1 or as_revision_1) else ()
        items += data.read_bookmarks(document, structure.pdf.Root if structure else None, pages, as_format_1)
    if Kind.ATTACHMENTS in options.checks:
        items += _attachments(file, numbers, as_format_1, as_revision_1)
    if Kind.METADATA in options.checks:
        items += data.read_metadata(document)
        if structure and not (as_format_1 or as_revision_1):
            items += data.read_custom_metadata(structure.pdf.trailer)
    if Kind.DOCUMENT in options.checks and structure:
        facts = read_facts(structure, file.data, numbers if options.pages else None, as_revision_1)
        if not as_revision_1 and (xfa := entry(structure.pdf.Root, "/AcroForm", "/XFA")) is not None:
            from pytest_pdfcmp._pdf.xfa import xfa_facts  # Few files have one.

            mask = partial(masked_string, patterns=options.ignore_text)
            facts = chain(facts, xfa_facts(xfa, mask, _masked_fields(file, options)))
        items += [Item(Kind.DOCUMENT.value, name, value) for name, value in facts]
    items = [masked_item(item, options) for item in items]
    if not as_format_1 and (damage := _damage(file, options, as_revision_1)):
        items.append(Item(Kind.DOCUMENT.value, DAMAGE_FACT, damage))
    if Kind.DOCUMENT in options.checks and not (as_format_1 or as_revision_1):
        items += _leftover_pages(file, options.password)
    return items


def with_lost_items(items: Sequence[Item], lost: Lost, options: Options) -> list[Item]:
    """Those of a redacted PDF, as its original gave them."""
    masked = []
    for group in lost.items:
        if group.check in options.checks:
            masked.append(group._replace(items=[masked_item(item, options) for item in group.items]))
    return restored_items(items, Lost(items=masked))


def _masked_fields(file: PdfFile, options: Options) -> set[str]:
    """The names of those that a pattern matches or a region hides, whether or not fields are checked."""
    from pytest_pdfcmp._engine.page_reading import page_reading
    from pytest_pdfcmp._snapshot.signing import is_ignored

    names = set()
    for number in range(1, len(file.document) + 1) if options.has_masks else ():
        with page_reading(file, number, options) as reading:
            for item in reading.annotations.values():
                is_masked = PLACEHOLDER in masked_string(item.value, options.ignore_text)
                if item.check == Kind.FIELDS and (is_masked or is_ignored(item.box, reading.regions)):
                    names.add(item.name)
    return names


def _attachments(
    file: PdfFile, numbers: Sequence[int], as_format_1: bool, as_revision_1: bool
) -> Iterator[Item]:
    structure = file.structure
    for found in attachments.read_attachments(file.document, structure.pdf.Root if structure else None):
        if as_format_1:
            yield attachments.attachment_item(found, file_contents.format_1_text)._replace(details=())
        elif as_revision_1:
            yield attachments.attachment_item(found, file_contents.revision_1_text)
        else:
            yield attachments.attachment_item(found, file_contents.file_text)
    if structure and not (as_format_1 or as_revision_1):
        for found in attachments.read_associated_files(structure, set(numbers)):
            yield attachments.attachment_item(found, file_contents.file_text)


def _leftover_pages(file: PdfFile, password: str | None) -> Iterator[Item]:
    if file.structure and (count := count_leftover_pages(file.structure, file.data, password)):
        yield Item(Kind.DOCUMENT.value, LEFTOVER_PAGES, f"{count} pages" if count > 1 else "1 page")


def _damage(file: PdfFile, options: Options, as_revision_1: bool) -> str:
    """What cannot be read is compared by the file's bytes, so that no check is passed over."""
    if as_revision_1:
        return TOO_DAMAGED if Kind.DOCUMENT in options.checks and not file.structure else ""
    if options.checks.isdisjoint(STRUCTURE_CHECKS) or (
        file.structure and not file.structure.has_lost_objects()
    ):
        return ""
    return f"{TOO_DAMAGED}, so only its dates may change: {digest_without_dates(file.data)}"
