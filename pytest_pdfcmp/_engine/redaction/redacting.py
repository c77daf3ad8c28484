"""The steps of a redaction: plan each page, write the copy, and prove it before it is kept."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import NamedTuple, TypeVar

from pytest_pdfcmp._engine.reader import Reader
from pytest_pdfcmp._engine.redaction import tasks
from pytest_pdfcmp._engine.redaction.plans import PagePlan
from pytest_pdfcmp._engine.same_bytes import digest_for_shortcut
from pytest_pdfcmp._engine.source import Source, spooled
from pytest_pdfcmp._engine.workers import Job
from pytest_pdfcmp._model.checks import Kind
from pytest_pdfcmp._model.errors import UnreadablePdf
from pytest_pdfcmp._model.options import POSITION_TOLERANCE
from pytest_pdfcmp._model.page import PLACEHOLDER
from pytest_pdfcmp._model.redaction import Lost, MaskMatch, Redaction
from pytest_pdfcmp._pdf.revisions import earlier_revision_sizes
from pytest_pdfcmp._snapshot.redaction import lost_items, pack_lost

# In characters. A shorter value, such as a year, stands in any file by chance.
MIN_TELLING_LENGTH = 8
# A file with more revisions is written afresh, and not searched.
MAX_SEARCHED_REVISIONS = 20

_DRAWN = frozenset({Kind.TEXT, Kind.STYLE, Kind.LAYOUT, Kind.GRAPHICS})

Result = TypeVar("Result")


class CannotRedact(Exception):
    """Its text is a clause that says why."""


class RedactedPdf(NamedTuple):
    content: bytes
    redaction: Redaction


def redact(original: Reader) -> RedactedPdf | None:
    """None if no mask matches anything in the file."""
    if not original.options.has_masks:
        return None
    if original.options.only_regions:
        # The masks hold on the whole of each page, and the rest of it is kept for other regions.
        original = Reader(original.source, original.options.without_only_regions(), may_be_kept=True)
        original.entries(original.numbers)
    plans = original.plans()
    values, shown_too = _telling_values(original, plans)
    copy = _copy(original, plans, values, has_match=False)
    if not copy and any(map(partial(_has_match, original), _earlier_revisions(original.source))):
        copy = _copy(original, plans, values, has_match=True)
    if not copy:
        return None
    values |= {value for value in copy.values if len(value) >= MIN_TELLING_LENGTH}
    try:
        with spooled(copy.content) as source:
            return RedactedPdf(copy.content, _proven(original, source, plans, values - shown_too, copy))
    except UnreadablePdf:
        raise CannotRedact("its redacted copy cannot be read") from None


def _telling_values(original: Reader, plans: Mapping[int, PagePlan]) -> tuple[set[str], set[str]]:
    """Those that can be searched for, and those among them that the snapshot shows elsewhere."""
    every_value = chain.from_iterable(plan.values for plan in plans.values())
    values = {value for value in every_value if len(value) >= MIN_TELLING_LENGTH}
    doubtful = _matched_by_context(values, original)
    if not doubtful:
        return values, set()
    shown = "\n".join(chain.from_iterable(entry.lines for entry in original.known.values()))
    return values, {value for value in doubtful if value in shown}


def _matched_by_context(values: Collection[str], original: Reader) -> set[str]:
    """A pattern such as `(?<=token=)\\w+` does not find its value where that stands alone."""
    patterns = original.options.ignore_text
    return {value for value in values if not any(pattern.search(value) for pattern in patterns)}


def _copy(
    original: Reader, plans: Mapping[int, PagePlan], values: Collection[str], *, has_match: bool
) -> tasks.Copy | None:
    has_match |= any(plan.has_match for plan in plans.values())
    has_match |= any(PLACEHOLDER in repr(item) for item in original.survey.items)
    obstacles = [f"on page {number}, {plan.obstacle}" for number, plan in plans.items() if plan.obstacle]
    if obstacles and has_match:
        raise CannotRedact(obstacles[0])
    # Where only data match, pages that cannot be edited need not be.
    edits = [] if obstacles else [plan.edit for plan in plans.values()]
    literals = sorted(_matched_by_context(values, original), key=len, reverse=True)
    task = partial(tasks.write_copy, original.request, edits, has_match=has_match, values=literals)
    return _run(original, task)


def _earlier_revisions(source: Source) -> Iterator[bytes | None]:
    """None stands for too many to search."""
    with source.mapped() as data:
        ends = earlier_revision_sizes(data)
        if len(ends) > MAX_SEARCHED_REVISIONS:
            yield None
        for end in ends:
            yield data[:end]


def _has_match(original: Reader, revision: bytes | None) -> bool:
    if revision is None:
        return True
    with suppress(UnreadablePdf), spooled(revision) as source:
        reader = Reader(source, replace(original.options, pages=None))
        return _copy(reader, reader.plans(), (), has_match=False) is not None
    return False


def _proven(
    original: Reader, source: Source, plans: Mapping[int, PagePlan], values: Collection[str], copy: tasks.Copy
) -> Redaction:
    options = original.options
    patterns = options.recorded().get("ignore_text", [])
    redaction = Redaction(patterns, original.source.size, digest_for_shortcut(original.source))
    # Whatever the user leaves unchecked or tolerates today must still be there to be checked tomorrow.
    strict = replace(
        options, checks=options.checks | _DRAWN, text_tolerant=False, position_tolerance=POSITION_TOLERANCE
    )
    redacted = Reader(replace(source, redaction=redaction), strict)
    if redacted.survey.page_count != original.survey.page_count:
        raise CannotRedact("its redacted copy has other pages")
    _run(redacted, partial(tasks.search_copy, redacted.request, values))
    matches = [MaskMatch(pattern, None) for pattern in sorted(copy.patterns)]
    document = pack_lost(
        Lost(items=lost_items(original.survey.items, redacted.survey.items), matches=matches)
    )

    jobs = {}
    for number, plan in plans.items():
        before, after = original.page(number), redacted.page(number)
        if plan.has_match or not before.fingerprint or before.fingerprint != after.fingerprint:
            before = before._replace(file=before.file._replace(options=strict))
            prove = partial(tasks.prove_page, before, after, replace(plan, edit=b"", values=()))
            jobs[number] = Job(f"page {number}", prove, [original.source, source])
    lost = dict(zip(jobs, map(_unless_obstacle, list(redacted.run(list(jobs.values())))), strict=True))
    return replace(
        redaction, document=document, pages={number: page for number, page in lost.items() if page}
    )


def _run(reader: Reader, task: Callable[[], Result | tasks.Obstacle]) -> Result:
    (result,) = reader.run([Job("its redaction", task, [reader.source])])
    return _unless_obstacle(result)


def _unless_obstacle(result: Result | tasks.Obstacle) -> Result:
    if isinstance(result, tasks.Obstacle):
        raise CannotRedact(result.reason)
    return result
