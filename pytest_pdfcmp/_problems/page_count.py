"""Finds a "Page 1 of 3" whose total agrees neither with itself nor with the pages."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from itertools import pairwise

from pytest_pdfcmp._model.changes import Problem
from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._model.page import Clues, PageProblem
from pytest_pdfcmp._problems.page_numbers import PageCount

# Of the number of pages. A bare "1/26" with a greater total is more likely a month or an instalment.
MAX_BARE_TOTAL_RATIO = 2
# Of the number of pages. A total this high, as in a single "Page 7 of 205", is that of an excerpt's source.
MIN_EXCERPT_RATIO = 10


def wrong_page_counts(clues: Mapping[int, Clues], page_count: int) -> Iterator[Problem]:
    """One problem for each run of pages that is counted wrongly, on its first page with a wrong total."""
    counts = _counts_by_page(clues, page_count)
    wrong = []
    by_total: dict[int, list[int]] = defaultdict(list)
    for run in _runs(counts):
        totals = {counts[page].total for page in run}
        last = counts[run[-1]].number
        if len(totals) > 1 or last > min(totals):
            wrong.append(next(page for page in run if counts[page].total != last))
        else:
            by_total[min(totals)] += run
    unnumbered = page_count - len(counts)
    for total, pages in by_total.items():
        # Each letter of a batch, and each copy, prints the same numbers again.
        copies = max(Counter(counts[page].number for page in pages).values())
        counts_the_file = copies == 1 and total == page_count
        is_excerpt = copies == 1 and total >= MIN_EXCERPT_RATIO * page_count
        if copies * total > len(pages) + unnumbered and not (counts_the_file or is_excerpt):
            wrong.append(pages[0])
    for page in sorted(wrong):
        yield PageProblem("page-count", f'"{counts[page].text}"', Box(*counts[page].box)).on_page(page)


def _counts_by_page(clues: Mapping[int, Clues], page_count: int) -> dict[int, PageCount]:
    named: dict[int, PageCount] = {}
    bare: dict[int, PageCount] = {}
    for page in sorted(clues):
        for count in map(PageCount._make, clues[page].get("counts", ())):
            first = (named if count.is_named else bare).setdefault(page, count)
            if count.is_named and (first.number, first.total) != (count.number, count.total):
                return {}  # Several pages share a sheet, or a bundle numbers them again.
    if named:
        return named
    # Only its rising from page to page tells a bare count from a date or a fraction.
    runs = _runs(bare)
    rises = any(len(run) > 1 for run in runs)
    fits = all(
        count.number <= page and count.total <= MAX_BARE_TOTAL_RATIO * page_count
        for page, count in bare.items()
    )
    return bare if rises and fits else {}


def _runs(counts: Mapping[int, PageCount]) -> list[list[int]]:
    """The pages whose numbers keep step with their places in the file."""
    runs = [[page] for page in list(counts)[:1]]
    for before, page in pairwise(counts):
        if counts[page].number - counts[before].number != page - before:
            runs.append([])
        runs[-1].append(page)
    return runs
