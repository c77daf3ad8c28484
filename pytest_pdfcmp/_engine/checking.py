"""Checks a document against a snapshot, or against another document, reading as few pages as it can."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from pytest_pdfcmp._compare.document import compare_snapshots, needs_approval
from pytest_pdfcmp._compare.sequences import unique_pairs
from pytest_pdfcmp._engine.reader import Reader
from pytest_pdfcmp._model.changes import Change, Comparison, PageResult
from pytest_pdfcmp._signature.encoding import StoredPage
from pytest_pdfcmp._signature.snapshot import Snapshot


class Check(NamedTuple):
    comparison: Comparison
    old: Snapshot | None
    new: Snapshot
    """What to store on approval. Pages that still match keep their old entries, so tolerance cannot creep."""


def check_against(old: Snapshot, reader: Reader) -> Check:
    survey, options = reader.survey, reader.options
    by_fingerprint = {page.fingerprint: page for page in old.pages if page.fingerprint}
    pages = {
        number: by_fingerprint[fingerprint]
        for number, fingerprint in survey.fingerprints.items()
        if fingerprint in by_fingerprint
    }
    # Under other options, an old entry may lack something, so every page gets a fresh one.
    is_stale = needs_approval(old.options, options)
    expected = {} if is_stale else _likely_partners(old.pages, survey.numbers, pages)
    scores = {}
    for number, found in reader.read([n for n in survey.numbers if n not in pages], expected).items():
        if isinstance(found, StoredPage):
            pages[number] = found
        else:
            pages[number], scores[number] = expected[number], found
    new = reader.snapshot([replace(pages[number], number=number) for number in survey.numbers])
    comparison = compare_snapshots(old, new, options, survey.page_count, scores)
    if not comparison.matches and not is_stale:
        olds = {page.number: page for page in old.pages}
        kept = {page.page: olds[page.old_page or 0] for page in comparison.pages if page.status == "same"}
        new = reader.snapshot(
            [replace(kept.get(page.number, page), number=page.number) for page in new.pages]
        )
    return Check(comparison, old, new)


def _likely_partners(
    old: Sequence[StoredPage], numbers: Sequence[int], known: dict[int, StoredPage]
) -> dict[int, StoredPage]:
    """For each page that must be read, the old page that follows the last one recognised."""
    places = {id(page): index for index, page in enumerate(old)}
    claimed = {page.fingerprint for page in known.values()}
    are_distinct = len({page.fingerprint for page in old}) == len(old)
    partners = {}
    at = 0
    for number in numbers:
        if number in known:
            if are_distinct:
                at = places[id(known[number])]
        elif at < len(old) and old[at].words and old[at].fingerprint not in claimed:
            partners[number] = old[at]
        at += 1
    return partners


def without_snapshot(reader: Reader, problem: Change) -> Check:
    """The result when there is nothing usable to compare with."""
    new = reader.snapshot()
    pages = tuple(PageResult(page.number, None, "inserted", 0.0) for page in new.pages)
    return Check(Comparison((problem,), pages, reader.survey.page_count), None, new)


def check_documents(old: Reader, new: Reader) -> Check:
    # A page with one twin in the other document is paired by its fingerprint, and never looked at.
    prints = [list(reader.survey.fingerprints.values()) for reader in (old, new)]
    twins = {prints[0][index] for index, _ in unique_pairs(*prints)}
    unread = {n: StoredPage(n, found) for n, found in old.survey.fingerprints.items() if found in twins}
    pages = unread | old.entries([number for number in old.survey.numbers if number not in unread])
    return check_against(old.snapshot([pages[number] for number in old.survey.numbers]), new)


def check_until_first_change(old: Reader, new: Reader) -> Check:
    """Compare page by page in place, the likeliest pages first."""
    counts = old.survey.page_count, new.survey.page_count
    numbers = new.survey.numbers
    olds, news = old.snapshot([]), new.snapshot([])
    found = compare_snapshots(olds, news, new.options, counts[1], {})
    if len(old.survey.numbers) != len(numbers):
        before, after = map(str, counts)
        change = Change("page", "page count changed", f"{before} -> {after}", before, after)
        found = replace(found, changes=(change, *found.changes))
    results = {number: PageResult(number, number, "unread", 1.0) for number in numbers}
    for number in sampling_order(numbers):
        if not found.matches:
            break
        results[number] = replace(results[number], status="same")
        fingerprint = new.survey.fingerprints.get(number)
        if not fingerprint or fingerprint != old.survey.fingerprints.get(number):
            olds, news = (reader.snapshot([*reader.entries([number]).values()]) for reader in (old, new))
            found = compare_snapshots(olds, news, new.options, counts[1], {})
            results[number] = found.pages[0]
    return Check(replace(found, pages=tuple(results.values())), olds, news)


def sampling_order(numbers: Sequence[int]) -> list[int]:
    """The first, the last, an even spread of √n + 2 pages, then the rest."""
    spread = math.isqrt(len(numbers)) + 2
    sample = (numbers[len(numbers) * step // (spread + 1)] for step in range(1, spread + 1))
    return list(dict.fromkeys([numbers[0], numbers[-1], *sample, *numbers]))
