"""Gathers a document's problems, and makes causes of those that are new or forbidden."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain

from pytest_pdfcmp._engine.page_judges import Document
from pytest_pdfcmp._engine.reader import Reader
from pytest_pdfcmp._model.changes import MAX_CHANGED_SCORE, Change, Comparison, PageResult, Problem, Property
from pytest_pdfcmp._model.checks import Kind, Subject
from pytest_pdfcmp._model.claims import Claim, Rule
from pytest_pdfcmp._model.geometry import box_of
from pytest_pdfcmp._model.page import Clues
from pytest_pdfcmp._problems.document import document_problems, item_problems
from pytest_pdfcmp._snapshot.encoding import decode_problems

# All that an entry of format 2 knows.
_FORMAT_2_KINDS = ("overlap", "clipped", "off-page", "missing-glyph", "unembedded-font", "low-resolution")
# These read the items that some problems are told by.
_ITEM_CHECKS = frozenset({Kind.BOOKMARKS, Kind.DOCUMENT})


def all_problems(document: Document) -> list[Problem]:
    on_pages, clues = _of_pages(document, document.numbers)
    found = [*on_pages, *_across_pages(document, clues), *item_problems(document.survey.items)]
    found = _in_view(found, document)
    return sorted(found, key=lambda problem: problem.page or document.survey.page_count + 1)


def with_new_problems(comparison: Comparison, old: Document, new: Document) -> Comparison:
    """A page that passed as it is has the problems that it had, so most are never read for this."""
    unlike = [page for page in comparison.pages if page.status != "same" or page.score < 1]
    problems = _in_view(_new_problems(unlike, comparison.pages, old, new), new)
    if problems and isinstance(old, Reader):
        # Its entries may be from a release that found fewer.
        problems = _not_among(problems, _afresh(old, unlike), comparison.pages)
    causes = [change for change in comparison.changes if not change.follows]
    is_by_mask = bool(causes) and all(change.is_by_mask for change in causes)
    checked = [problem for problem in problems if problem.check in new.options.checks]
    changes = [
        replace(_change(problem, Property.ADDED, comparison), is_by_mask=is_by_mask) for problem in checked
    ]
    return replace(_with_changes(comparison, changes), problems=tuple(problems))


def with_forbidden(comparison: Comparison, document: Reader) -> Comparison:
    """Such a problem fails whatever the checks are, and though the approved PDF had it too."""
    options = document.options
    if not options.forbid:
        return comparison
    found = all_problems(document)
    if lacking := _ITEM_CHECKS - options.checks:
        found += item_problems(Reader(document.source, replace(options, checks=lacking)).survey.items)
    changes = [
        _change(problem, Property.FORBIDDEN, comparison)
        for problem in found
        if problem.kind in options.forbid
    ]
    others = [c for c in comparison.changes if c.subject != Subject.PROBLEM or c.name not in options.forbid]
    return _with_changes(replace(comparison, changes=tuple(others)), changes)


def _in_view(problems: Iterable[Problem], document: Document) -> list[Problem]:
    return [
        problem for problem in problems if document.options.is_in_view(problem, document.survey.page_count)
    ]


def _new_problems(
    unlike: Sequence[PageResult], pages: Sequence[PageResult], old: Document, new: Document
) -> list[Problem]:
    found, clues = _of_pages(new, [page.page for page in unlike if page.page])
    known, old_clues = _of_pages(old, [page.old_page for page in unlike if page.old_page])
    is_in_place = all(page.page == page.old_page for page in pages)
    if not is_in_place or clues != old_clues:
        _, old_clues = _of_pages(old, old.numbers)
        # The old entries are usually at hand, and speak for the pages that passed in place.
        found += _across_pages(new, old_clues | clues if is_in_place else _of_pages(new, new.numbers)[1])
        # A snapshot of some pages does not tell how many its file had.
        known += _across_pages(new if new.options.pages else old, old_clues)
    found += item_problems(new.survey.items)
    known += item_problems(old.survey.items)
    if not isinstance(old, Reader) and not all(entry.is_current for entry in old.known.values()):
        # Nothing tells whether the old PDF had the other kinds.
        found = [problem for problem in found if problem.kind in _FORMAT_2_KINDS]
    return _not_among(found, known, pages)


def _afresh(old: Reader, unlike: Sequence[PageResult]) -> list[Problem]:
    reader = Reader(old.source, old.options)
    on_pages, _ = _of_pages(reader, [page.old_page for page in unlike if page.old_page])
    return [*on_pages, *item_problems(reader.survey.items)]


def _of_pages(document: Document, numbers: Sequence[int]) -> tuple[list[Problem], dict[int, Clues | None]]:
    """Their own problems, and their clues."""
    entries = document.current_entries(numbers) if isinstance(document, Reader) else document.entries(numbers)
    problems, clues = [], {}
    for number, entry in entries.items():
        found, clues[number] = decode_problems(entry)
        problems += [problem.on_page(number) for problem in found]
    return problems, clues


def _across_pages(document: Document, clues: Mapping[int, Clues | None]) -> Iterable[Problem]:
    known = {number: found for number, found in clues.items() if found is not None}
    problems = document_problems(known, document.survey.page_count)
    knows_its_length = isinstance(document, Reader) or not document.options.pages
    return [problem for problem in problems if knows_its_length or problem.kind != "page-count"]


def _not_among(
    found: Sequence[Problem], known: Sequence[Problem], pages: Sequence[PageResult]
) -> list[Problem]:
    """A problem is an old one if it has the words of one, or else lies where one did."""
    partners = {page.page: page.old_page for page in pages}
    unclaimed: dict[tuple[str, str], list[Problem]] = defaultdict(list)
    for problem in known:
        unclaimed[problem.kind, problem.text].append(problem)
    reworded = []
    for problem in found:
        if not (twins := unclaimed[problem.kind, problem.text]):
            reworded.append(problem)
        elif problem.kind != "unembedded-font":  # Every page in that font has it.
            twins.remove(min(twins, key=lambda twin: twin.page != partners.get(problem.page)))
    by_page = defaultdict(list)
    for problem in chain.from_iterable(unclaimed.values()):
        by_page[problem.kind, problem.page].append(problem)
    fresh = []
    for problem in reworded:
        near = by_page[problem.kind, partners.get(problem.page)] if problem.page else []
        if twin := next((other for other in near if _lie_together(problem, other)), None):
            near.remove(twin)
        else:
            fresh.append(problem)
    return fresh


def _lie_together(new: Problem, old: Problem) -> bool:
    return bool(new.region and old.region and box_of(new.region).overlaps(box_of(old.region)))


def _change(problem: Problem, how: Property, comparison: Comparison) -> Change:
    old_page = next((page.old_page for page in comparison.pages if page.page == problem.page), None)
    change = Change(problem.check, Subject.PROBLEM, how, problem.kind, new=problem.text)
    # All of one kind are one cause, whose lines give each.
    change = replace(change, claims=(Claim(Rule.PROBLEM, how, new=problem.kind),))
    regions = (problem.region,) if problem.region else ()
    return replace(change, page=problem.page, old_page=old_page if problem.page else None, regions=regions)


def _with_changes(comparison: Comparison, changes: Sequence[Change]) -> Comparison:
    numbers = {change.page for change in changes}
    pages = [
        replace(page, status="changed", score=min(page.score, MAX_CHANGED_SCORE))
        if page.page in numbers and page.status in ("same", "reflowed", "unread")
        else page
        for page in comparison.pages
    ]
    return replace(comparison, changes=(*comparison.changes, *changes), pages=tuple(pages))
