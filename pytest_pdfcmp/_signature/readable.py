"""The lines of a snapshot that a reviewer reads."""

from collections.abc import Iterable, Iterator

from pytest_pdfcmp._model.content import Item
from pytest_pdfcmp._model.escaping import printable
from pytest_pdfcmp._model.page import Page, rows_of

# Only users' text is indented, so none of it can pass for one of the format's own lines.
INDENT = "  "
NOUNS = {
    "links": "link",
    "fields": "field",
    "annotations": "annotation",
    "bookmarks": "bookmark",
    "attachments": "attachment",
    "metadata": "metadata",
}


def page_lines(page: Page) -> Iterator[str]:
    for row in rows_of(page.spans):
        yield (INDENT + " | ".join(printable(cell).replace("|", "\\|") for cell in row)).rstrip()
    yield from item_lines(page.items)


def item_lines(items: Iterable[Item]) -> Iterator[str]:
    for item in items:
        label = f"{NOUNS[item.check]} {printable(item.name)}".rstrip()
        lines = item.shown_value.replace("\t", " ").splitlines()
        if len(lines) > 1:
            yield f"{label}:"
            yield from ((INDENT + printable(line)).rstrip() for line in lines)
        elif item.name or lines:
            yield f"{label}: {printable(item.shown_value)}".rstrip()
