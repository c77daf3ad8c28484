"""The outline of a document's tags: their roles, languages and alternative texts."""

from collections.abc import Collection
from typing import Any

import pikepdf

from pytest_pdfcmp._pdf.structure import MAX_DEPTH, Structure, entries, entry, listed, text_of

# These say nothing to a screen reader, and producers add and drop them wherever a line or a page breaks.
_WRAPPERS = {"NonStruct", "Span", "Div", "Private", "Part", "THead", "TBody", "TFoot", "Artifact"}

Lines = tuple[str, ...]


def tag_outline(structure: Structure, pages: Collection[int] | None) -> Lines:
    """One line for each tag, indented by depth. A run of alike neighbours, such as rows, is given once."""
    root = structure.pdf.Root.get("/StructTreeRoot")
    wanted = None if pages is None else {structure.pages[number - 1].objgen for number in pages}
    return _joined(_Outliner(root, wanted).children(root, 0))


def _joined(subtrees: list[Lines]) -> Lines:
    lines: list[str] = []
    for before, subtree in zip([(), *subtrees], subtrees, strict=False):
        if subtree != before:
            lines += subtree
    return tuple(lines)


class _Outliner:
    def __init__(self, root: Any, pages: set[tuple[int, int]] | None) -> None:
        self._roles = {key[1:]: text_of(role) for key, role in entries(entry(root, "/RoleMap"))}
        self._pages = pages
        self._seen: set[tuple[int, int]] = set()

    def children(self, element: Any, depth: int) -> list[Lines]:
        subtrees: list[Lines] = []
        for child in listed(entry(element, "/K")) if depth < 4 * MAX_DEPTH else ():
            if isinstance(child, pikepdf.Dictionary) and not (
                child.is_indirect and child.objgen in self._seen
            ):
                self._seen.add(child.objgen)
                subtrees += self._subtrees(child, depth + 1)
        return subtrees

    def _subtrees(self, element: Any, depth: int) -> list[Lines]:
        keys = element.keys()
        if "/S" not in keys:
            return []
        inside = self.children(element, depth)
        if (
            self._pages is not None
            and not inside
            and getattr(element.get("/Pg"), "objgen", None) not in self._pages
        ):
            return []
        role = text_of(element.get("/S"))
        role = self._roles.get(role, role)
        notes = [
            f'{label} "{" ".join(text.split())}"'
            for key, label in (("/Alt", "alt text"), ("/Lang", "language"))
            if key in keys and (text := text_of(element.get(key)))
        ]
        if role in _WRAPPERS and not notes:
            return inside
        return [(" ".join([role, *notes]), *(f" {line}" for line in _joined(inside)))]
