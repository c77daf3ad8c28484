"""The jobs of a redaction that run inside a worker. Each gives an `Obstacle` in place of raising one."""

import pickle
from collections.abc import Collection, Sequence
from typing import NamedTuple

from pytest_pdfcmp._engine.redaction.plans import TOO_DAMAGED, Masker, PagePlan
from pytest_pdfcmp._engine.tasks import FileRequest, PageRequest


class Obstacle(NamedTuple):
    reason: str


class Copy(NamedTuple):
    content: bytes
    values: set[str]
    """Those that were matched outside the pages."""
    patterns: set[str]
    """Those that matched them."""


def write_copy(
    request: FileRequest, edits: Sequence[bytes], *, has_match: bool, values: Collection[str]
) -> Copy | Obstacle | None:
    """None if no mask matches anything. `values` are masked outside the pages too, as they stand."""
    import pikepdf

    from pytest_pdfcmp._pdf.redaction.errors import RedactionError
    from pytest_pdfcmp._pdf.redaction.writing import redact_data, redact_pages, saved

    structure = request.open().editable_copy()
    if not structure:
        return Obstacle(TOO_DAMAGED) if has_match else None
    masker = Masker(request.options.ignore_text, values)
    with structure.pdf as pdf:
        try:
            if not ((request.options.ignore_text and redact_data(pdf, masker)) or has_match):
                return None
            redact_pages(structure, dict(enumerate(map(pickle.loads, edits))))
            return Copy(saved(pdf), masker.values, masker.matched_patterns)
        except RedactionError as error:
            return Obstacle(str(error))
        except pikepdf.PdfError:
            return Obstacle(TOO_DAMAGED)


def prove_page(original: PageRequest, redacted: PageRequest, plan: PagePlan) -> str | Obstacle:
    from pytest_pdfcmp._engine.redaction import proving
    from pytest_pdfcmp._pdf.redaction.errors import RedactionError

    try:
        return proving.prove_page(original, redacted, plan)
    except RedactionError as error:
        return Obstacle(f"on page {original.number}, {error}")


def search_copy(request: FileRequest, values: Collection[str]) -> Obstacle | None:
    from pytest_pdfcmp._pdf.redaction.search import find_value

    structure = request.open().structure
    if not structure:
        return Obstacle(TOO_DAMAGED)
    place = find_value(structure.pdf, values)
    return Obstacle(f"a masked value would be left in {place}") if place else None
