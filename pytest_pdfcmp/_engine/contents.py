"""Gathers a page's contents for `read_pdf`. It runs in a worker."""

from collections import defaultdict

from pytest_pdfcmp._engine.reading import PageReading
from pytest_pdfcmp._model.checks import Kind
from pytest_pdfcmp._model.contents import PdfPage
from pytest_pdfcmp._model.page import rows_of
from pytest_pdfcmp._signature.tables import tables_of


def page_contents(reading: PageReading) -> PdfPage:
    page, number = reading.page, reading.number
    facts = defaultdict(list)
    for item in page.items:
        if item.check == Kind.DOCUMENT:
            facts[item.name].append(item.value)
    return PdfPage(
        number=number,
        text="\n".join(" ".join(row) for row in rows_of(page.spans)),
        tables=tables_of(page.spans),
        links=[
            dict(item.details).get("action", item.shown_value)
            for item in page.items
            if item.check == Kind.LINKS
        ],
        codes=[item.value for item in page.items if item.check == Kind.GRAPHICS],
        fonts=sorted({font.name for font in page.fonts if font.name}),
        facts={name: "; ".join(values) for name, values in facts.items()},
        problems=[problem.on_page(number) for problem in reading.problems()],
    )
