"""Gathers what `read_pdf` gives."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import partial

from pytest_pdfcmp._document.roles import assign_roles
from pytest_pdfcmp._document.structure import DocumentPage, Word
from pytest_pdfcmp._document.tables import Tables
from pytest_pdfcmp._engine import tasks
from pytest_pdfcmp._engine.reader import Reader
from pytest_pdfcmp._engine.workers import Job
from pytest_pdfcmp._model.changes import Problem
from pytest_pdfcmp._model.checks import Kind
from pytest_pdfcmp._model.contents import PdfBookmark, PdfContents, PdfPage, PdfWord
from pytest_pdfcmp._model.damage import LEFTOVER_PAGES
from pytest_pdfcmp._model.geometry import Box, Region
from pytest_pdfcmp._model.page import Joint, rows_of
from pytest_pdfcmp._model.page_parts import Item
from pytest_pdfcmp._problems.document import document_problems, item_problems

_SEPARATORS = {Joint.NONE: "", Joint.WRAP: "", Joint.ROW: "\n"}
_CHOSEN = re.compile(r"\[x\] (.*?)(?=; \[[x ]\] |$)")


def read_contents(reader: Reader) -> PdfContents:
    read, items = list(reader.each(tasks.read_contents, reader.numbers)), reader.survey.items
    structured = [DocumentPage(page.elements, is_new=True) for page in read]
    assign_roles([], structured)
    tables = Tables(structured)
    pages = [_page(page, tables, found.problems) for page, found in zip(structured, read, strict=True)]
    for problem in document_problems({page.elements.number: page.clues for page in read}, len(pages)):
        assert problem.page
        pages[problem.page - 1].problems.append(problem)

    task = partial(tasks.read_attached_files, reader.request)
    (attachments,) = reader.run([Job("its attachments", task, [reader.source])])
    return PdfContents(
        pages=pages,
        tables=tables.joined(),
        fields=_fields(item for page in read for item in page.elements.page.items),
        bookmarks=[_bookmark(item) for item in items if item.check == Kind.BOOKMARKS],
        metadata={item.name: item.value for item in items if item.check == Kind.METADATA},
        attachments=attachments,
        facts=_facts(items, pages),
        problems=[problem for page in pages for problem in page.problems] + list(item_problems(items)),
    )


def _page(structured: DocumentPage, tables: Tables, problems: list[Problem]) -> PdfPage:
    page = structured.elements.page
    facts = defaultdict(list)
    for item in page.items:
        if item.check == Kind.DOCUMENT:
            facts[item.name].append(item.value)
    return PdfPage(
        number=structured.number,
        size=(round(page.frame.width, 2), round(page.frame.height, 2)),
        text="\n".join(" ".join(row) for row in rows_of(page.spans)),
        words=list(map(_word, structured.words)),
        tables=tables.on_page(structured),
        links=[
            dict(item.details).get("action", item.shown_value)
            for item in page.items
            if item.check == Kind.LINKS
        ],
        codes=[item.value for item in page.items if item.check == Kind.GRAPHICS],
        fonts=sorted({font.name for font in page.fonts if font.name}),
        facts={name: "; ".join(values) for name, values in facts.items()},
        problems=problems,
        _separators=[_SEPARATORS.get(word.spans[0].joint, " ") for word in structured.words],
    )


def _word(word: Word) -> PdfWord:
    box = Box.union(span.box for span in word.spans)
    x, y, width, height = (round(length, 2) for length in (box.left, box.top, box.width, box.height))
    return PdfWord(word.text, Region(x, y, width, height, word.page.number))


def _fields(items: Iterable[Item]) -> dict[str, str]:
    fields: dict[str, str] = {}
    for item in items:
        details = dict(item.details)
        if item.check != Kind.FIELDS or details.get("kind") in ("button", "signature"):
            continue
        chosen = _CHOSEN.findall(details.get("choices", ""))
        # Of radio buttons that lost their form, only the one that is on may know the value.
        if fields.get(item.name, "Off") == "Off":
            fields[item.name] = "\n".join(chosen) if len(chosen) > 1 else item.value
    return fields


def _bookmark(item: Item) -> PdfBookmark:
    return PdfBookmark(
        item.name, int(dict(item.details).get("level", 1)), item.target[0] if item.target else None
    )


def _facts(items: Iterable[Item], pages: list[PdfPage]) -> dict[str, str]:
    facts = {
        item.name: item.value for item in items if item.check == Kind.DOCUMENT and item.name != LEFTOVER_PAGES
    }
    on_pages: dict[str, list[str]] = defaultdict(list)
    for page in pages:
        for name, value in page.facts.items():
            on_pages[name] += value.split("; ")
    for name, values in on_pages.items():
        facts[name] = "; ".join(dict.fromkeys(values))
    return facts
