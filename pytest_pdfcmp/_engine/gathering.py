"""Gathers what `read_pdf` gives."""

from functools import partial

from pytest_pdfcmp._engine import tasks
from pytest_pdfcmp._engine.reader import Reader
from pytest_pdfcmp._engine.workers import Job
from pytest_pdfcmp._model.checks import Kind
from pytest_pdfcmp._model.contents import PdfContents
from pytest_pdfcmp._model.damage import LEFTOVER_PAGES
from pytest_pdfcmp._problems.document import document_problems, item_problems


def read_contents(reader: Reader) -> PdfContents:
    read = list(reader.each(tasks.read_contents, reader.numbers))
    pages, items = [page for page, _ in read], reader.survey.items
    for problem in document_problems({page.number: clues for page, clues in read}, len(pages)):
        assert problem.page
        pages[problem.page - 1].problems.append(problem)
    problems = [problem for page in pages for problem in page.problems] + list(item_problems(items))

    task = partial(tasks.read_attached_files, reader.request)
    (attachments,) = reader.run([Job("its attachments", task, [reader.source])])
    facts = {
        item.name: item.value for item in items if item.check == Kind.DOCUMENT and item.name != LEFTOVER_PAGES
    }
    for name in dict.fromkeys(name for page in pages for name in page.facts):
        values = (value for page in pages if name in page.facts for value in page.facts[name].split("; "))
        facts[name] = "; ".join(dict.fromkeys(values))
    return PdfContents(pages, attachments, facts, problems)
