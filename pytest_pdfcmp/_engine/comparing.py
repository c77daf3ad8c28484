"""Checks a document against another, or against a snapshot, reading as few pages as it can.

The code that explains a difference is imported only when there is one, which keeps a passing run quick.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, pairwise
from typing import TYPE_CHECKING

from pytest_pdfcmp._engine import item_revisions
from pytest_pdfcmp._engine.page_judges import (
    CloseJudge,
    Document,
    StoredDocument,
    TileJudge,
    have_same_regions,
)
from pytest_pdfcmp._engine.reader import Reader
from pytest_pdfcmp._model.changes import Change, Comparison, PageResult, Property
from pytest_pdfcmp._model.checks import CHECKS, DEFAULT_CHECKS, Kind, Subject
from pytest_pdfcmp._model.elements import PageElements
from pytest_pdfcmp._model.options import TOLERANCES, Options
from pytest_pdfcmp._model.page import rows_of
from pytest_pdfcmp._model.page_parts import Item, Target
from pytest_pdfcmp._snapshot.entries import StoredPage
from pytest_pdfcmp._snapshot.snapshot import Snapshot

if TYPE_CHECKING:
    from pytest_pdfcmp._compare.match.document import PagePair

# A file has swollen when it grows by this factor and by this many kilobytes.
MAX_GROWTH_FACTOR, MAX_GROWTH_KILOBYTES = 3, 500
# A repeated heading is among so many first rows of its page, with the header.
MAX_ROWS_ABOVE_HEADING = 4


def check_documents(old: Reader, new: Reader) -> Comparison:
    """With both files at hand."""
    new.refuse_unfit_options()
    judge = CloseJudge(old, new)
    pairs = _likely_pairs(old, new)
    matched = judge.passed(pairs)
    old_items, new_items = _items_of_files(old, new)
    growth = _growth(round(old.source.original_size / 1000) or 1, new)
    in_place = list(zip(old.numbers, new.numbers, strict=False))
    is_same = len(old.numbers) == len(new.numbers) and list(matched) == in_place and old_items == new_items
    # Text that was only tolerated may have a new problem.
    if is_same and min(matched.values(), default=1) == 1:
        pages = tuple(PageResult(page, before, "same", matched[before, page]) for before, page in in_place)
        return Comparison(growth, pages, new.survey.page_count)

    # Twins by fingerprint keep it as their name, since a page may have several.
    names = {before: old.survey.fingerprints.get(before) or f"page {before}" for before, _ in matched}
    olds = _stand_ins(old, names, new)
    news = _stand_ins(new, {page: names[before] for before, page in matched}, old)
    return _explain(old, new, judge, entries=(olds, news), items=(old_items, new_items), further=growth)


def _items_of_files(old: Reader, new: Reader) -> tuple[list[Item], list[Item]]:
    if old.recalls_revision_1 and new.source.header_offset:
        # That revision kept a PDF without the bytes before its header, which alone break a signature.
        return old.revision_1_items(), new.revision_1_items()
    old_items, new_items = list(old.survey.items), list(new.survey.items)
    if old.recalls_revision_1 or old_items != new_items:
        # They may come from a snapshot that an earlier release made, which knew of fewer.
        old_items = list(Reader(old.source, old.options).survey.items)
    return old_items, new_items


def _items_of_snapshot(snapshot: Snapshot, new: Reader) -> tuple[list[Item], list[Item]]:
    """The stored items, and the PDF's as the snapshot would hold them."""
    stored, items = item_revisions.without_revision(snapshot.items), list(new.survey.items)
    if stored != items and snapshot.format > 1 and item_revisions.is_revision_1(snapshot.items):
        items = item_revisions.with_unjudged_signatures(stored, new.revision_1_items())
    return stored, items


def _likely_pairs(old: Reader, new: Reader) -> list[tuple[int, int]]:
    """The pages that are worth comparing before they are aligned: most runs find them all the same."""
    if len(old.numbers) != len(new.numbers):
        return []
    before, after = old.survey.fingerprints, new.survey.fingerprints
    in_both = set(before.values()) & set(after.values())
    return [
        (first, second)
        for first, second in zip(old.numbers, new.numbers, strict=True)
        if before.get(first) == after.get(second)
        or not (before.get(first) in in_both and after.get(second) in in_both)
    ]


def _stand_ins(reader: Reader, matched: Mapping[int, str], other: Reader) -> list[StoredPage]:
    """Entries to align pages by. A page with a known twin is not read, and has only their shared name."""
    twins = set(other.survey.fingerprints.values())
    names = {n: found for n, found in reader.survey.fingerprints.items() if found in twins} | dict(matched)
    entries = reader.entries([number for number in reader.numbers if number not in names])
    return [entries.get(number) or StoredPage(number, names[number]) for number in reader.numbers]


def _explain(
    old: Document,
    new: Document,
    judge: CloseJudge | TileJudge,
    *,
    entries: tuple[Sequence[StoredPage], Sequence[StoredPage]],
    items: tuple[Sequence[Item], Sequence[Item]],
    further: Sequence[Change],
) -> Comparison:
    from pytest_pdfcmp._compare.match.document import PagePair
    from pytest_pdfcmp._compare.match.pages import align_pages
    from pytest_pdfcmp._engine.problems import with_new_problems

    pairs = [
        PagePair(None if i is None else old.numbers[i], None if j is None else new.numbers[j], is_moved)
        for i, j, is_moved in align_pages(*entries)
    ]
    comparison = _compare(old, new, judge, pairs, items)
    return with_new_problems(replace(comparison, changes=(*comparison.changes, *further)), old, new)


def _compare(
    old: Document,
    new: Document,
    judge: CloseJudge | TileJudge,
    pairs: "Sequence[PagePair]",
    items: tuple[Sequence[Item], Sequence[Item]],
) -> Comparison:
    """One pass over all the pages that do not match by themselves."""
    from pytest_pdfcmp._compare.match.whole import OldPageReaders
    from pytest_pdfcmp._compare.pipeline import Side, compare_documents
    from pytest_pdfcmp._engine.lost_masks import lost_masks

    passed = judge.passed([(pair.old, pair.new) for pair in pairs if pair.old and pair.new])
    unlike = [pair for pair in pairs if pair[:2] not in passed]
    # A mask may have moved the line that a link leads to, on a page that matches.
    olds = judge.elements([pair.old for pair in unlike if pair.old], is_new=False).values()
    news = judge.elements([pair.new for pair in unlike if pair.new], is_new=True).values()
    target_pages = {page for page, _ in _targets(items[0], olds) ^ _targets(items[1], news)}
    unlike += [pair for pair in pairs if pair[:2] in passed and pair.new in target_pages]
    unlike += _with_table_headings(pairs, unlike, olds, news, partial(_text_of, old, judge, is_new=False))
    sides = []
    for is_new, document in ((False, old), (True, new)):
        numbers = [number for pair in unlike if (number := pair[is_new])]
        moved = [number for pair in pairs if pair.is_moved and (number := pair[is_new])]
        elements = judge.elements(numbers, is_new=is_new)
        entries = document.entries([*numbers, *moved])
        sides.append(Side(elements, entries, items[is_new], new.survey.page_count))
    read_old = OldPageReaders(
        partial(_text_of, old, judge, is_new=False), partial(judge.elements, is_new=False)
    )
    comparison = compare_documents(sides[0], sides[1], pairs, passed, new.options, judge.see, read_old)
    if not isinstance(new, Reader):
        return comparison
    lost = lost_masks(comparison.changes, old if isinstance(old, Reader) else None, new)
    return replace(comparison, lost_masks=lost)


def _with_table_headings(
    pairs: "Sequence[PagePair]",
    unlike: "Sequence[PagePair]",
    olds: Iterable[PageElements],
    news: Iterable[PageElements],
    read_old: Callable[[Sequence[int]], Mapping[int, PageElements]],
) -> "list[PagePair]":
    """The pages that passed, but have the table whose heading came or went at the top of the next."""
    old_tops = {page.number: _table_rows(page, MAX_ROWS_ABOVE_HEADING) for page in olds}
    new_tops = {page.number: _table_rows(page, MAX_ROWS_ABOVE_HEADING) for page in news}
    found, failed = [], set(unlike)
    for earlier, pair in pairwise(pairs):
        if pair in failed and earlier not in failed and earlier.old:
            rows = old_tops.get(pair.old or 0, set()) ^ new_tops.get(pair.new or 0, set())
            if rows and rows & _table_rows(read_old([earlier.old])[earlier.old], None):
                found.append(earlier)
    return found


def _table_rows(page: PageElements, count: int | None) -> set[tuple[str, ...]]:
    return {tuple(row) for row in rows_of(page.page.spans)[:count] if row[1:]}


def _text_of(
    document: Document, judge: CloseJudge | TileJudge, numbers: Sequence[int], *, is_new: bool
) -> dict[int, PageElements]:
    """An entry that is at hand is far quicker to decode than its page is to read."""
    from pytest_pdfcmp._snapshot.encoding import decode_page

    known = {n: PageElements(n, decode_page(document.known[n])) for n in numbers if n in document.known}
    return known | judge.elements([number for number in numbers if number not in known], is_new=is_new)


def _targets(items: Sequence[Item], pages: Iterable[PageElements]) -> set[Target]:
    on_pages = chain.from_iterable(page.page.items for page in pages)
    return {item.target for item in (*items, *on_pages) if item.target}


def _growth(old_kilobytes: int, new: Reader) -> tuple[Change, ...]:
    old, kilobytes = old_kilobytes, round(new.source.size / 1000)
    is_swollen = old and kilobytes > MAX_GROWTH_FACTOR * old and kilobytes - old > MAX_GROWTH_KILOBYTES
    if not is_swollen or Kind.DOCUMENT not in new.options.checks:
        return ()
    return (
        Change(
            Kind.DOCUMENT,
            Subject.FACT,
            Property.SIZE,
            "file size",
            old=f"{old:,} KB",
            new=f"{kilobytes:,} KB",
        ),
    )


def check_signatures(snapshot: Snapshot, new: Reader) -> Comparison:
    """With only a snapshot at hand. For format 2, the pages that match keep their entries in `new`."""
    if snapshot.format == 1:
        options = replace(new.options, checks=new.options.checks - {Kind.DOCUMENT})
        new = Reader(new.source, options, as_format_1=True)
    elif item_revisions.is_revision_1(snapshot.items) and item_revisions.had_no_structure(snapshot.items):
        new = new.without_structure()
    new.refuse_unfit_options()
    unrecorded = tuple(option_changes(snapshot, new.options))
    by_fingerprint = (
        {} if unrecorded else {page.fingerprint: page for page in snapshot.pages if page.fingerprint}
    )
    old = StoredDocument(snapshot, new.options, new.survey.page_count)
    for number, fingerprint in new.survey.fingerprints.items():
        entry = by_fingerprint.get(fingerprint)
        if entry and have_same_regions(old, new, (entry.number, number)):
            new.borrow(number, entry)
    news = list(new.entries(new.numbers).values())
    growth = _growth(snapshot.kilobytes, new)
    old_items, new_items = _items_of_snapshot(snapshot, new)
    if (
        not unrecorded
        and [p.identity for p in snapshot.pages] == [p.identity for p in news]
        and old_items == new_items
    ):
        in_place = zip(old.numbers, new.numbers, strict=True)
        pages = tuple(PageResult(page, before, "same", 1.0) for before, page in in_place)
        return Comparison(growth, pages, new.survey.page_count)

    items = (new_items if unrecorded else old_items, new_items)
    comparison = _explain(
        old, new, TileJudge(old, new), entries=(snapshot.pages, news), items=items, further=growth
    )
    for page in comparison.pages if not unrecorded else ():
        # So that differences which are each tolerated cannot add up over many updates.
        if page.status != "same" or not page.page or not page.old_page:
            continue
        if have_same_regions(old, new, (page.old_page, page.page)):
            new.known[page.page] = replace(old.known[page.old_page], number=page.page)
    if any(change.name == "ignore_text" for change in unrecorded):
        comparison = replace(comparison, lost_masks=())  # Its placeholders are those of other patterns.
    return replace(comparison, changes=(*unrecorded, *comparison.changes))


def check_snapshots(old: StoredDocument, new: StoredDocument) -> Comparison:
    """With neither PDF at hand."""
    entries = list(old.known.values()), list(new.known.values())
    items = old.survey.items, new.survey.items
    return _explain(old, new, TileJudge(old, new), entries=entries, items=items, further=())


def option_changes(snapshot: Snapshot, options: Options) -> Iterator[Change]:
    """The ways in which a snapshot lacks what these options need. Fewer checks than it has are fine."""
    needed = {check for check in options.checks if not CHECKS[check].is_always_stored}
    has_checks = needed.issubset(snapshot.options.get("checks", DEFAULT_CHECKS))
    for change in recorded_changes(snapshot.options, options.recorded()):
        if change.name not in TOLERANCES and not (change.name == "checks" and has_checks):
            yield change


def recorded_changes(old: Mapping[str, Sequence[str]], new: Mapping[str, Sequence[str]]) -> Iterator[Change]:
    for name in sorted(old.keys() | new.keys()):
        before, after = ("; ".join(side.get(name, ["(default)"])) for side in (old, new))
        if before != after:
            yield Change(Kind.OPTIONS, Subject.OPTION, Property.CONTENT, name, old=before, new=after)


def as_new(document: Document) -> Comparison:
    """For a document with nothing to be compared with."""
    from pytest_pdfcmp._engine.problems import all_problems

    pages = tuple(PageResult(number, None, "inserted", 0.0) for number in document.numbers)
    return Comparison((), pages, document.survey.page_count, tuple(all_problems(document)))


def check_until_first_change(old: Reader, new: Reader) -> Comparison:
    """Compare page by page in place, the likeliest pages first."""
    from pytest_pdfcmp._compare.match.document import PagePair

    new.refuse_unfit_options()
    judge = CloseJudge(old, new)
    results = {number: PageResult(number, number, "unread", 1.0) for number in new.numbers}
    if len(old.numbers) != len(new.numbers):
        before, after = str(old.survey.page_count), str(new.survey.page_count)
        change = Change(Kind.PAGE, Subject.PAGE, Property.COUNT, old=before, new=after)
        return Comparison((change,), tuple(results.values()), new.survey.page_count)
    found = _compare(old, new, judge, [], (old.survey.items, new.survey.items))
    found = replace(
        found, changes=(*found.changes, *_growth(round(old.source.original_size / 1000) or 1, new))
    )
    for index in sampling_order(range(len(new.numbers))):
        if not found.matches:
            break
        found = _compare(old, new, judge, [PagePair(old.numbers[index], new.numbers[index])], ((), ()))
        results[new.numbers[index]] = found.pages[0]
    return replace(found, pages=tuple(results.values()))


def sampling_order(numbers: Sequence[int]) -> list[int]:
    """The first, the last, an even spread of √n + 2 pages, then the rest."""
    spread = math.isqrt(len(numbers)) + 2
    sample = (numbers[len(numbers) * step // (spread + 1)] for step in range(1, spread + 1))
    return list(dict.fromkeys([numbers[0], numbers[-1], *sample, *numbers]))
