"""Reads one document through the workers, and remembers what it has read."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial

from pytest_pdfcmp._engine import tasks
from pytest_pdfcmp._engine.item_revisions import REVISION_2, is_revision_1, without_revision
from pytest_pdfcmp._engine.redaction.plans import PagePlan
from pytest_pdfcmp._engine.source import Source
from pytest_pdfcmp._engine.workers import WORKERS, Job, Result
from pytest_pdfcmp._model.errors import OptionError
from pytest_pdfcmp._model.files import digest_of
from pytest_pdfcmp._model.options import Options
from pytest_pdfcmp._model.page_parts import Item
from pytest_pdfcmp._snapshot.entries import StoredPage
from pytest_pdfcmp._snapshot.snapshot import Snapshot

Progress = Callable[[str, int, int], None]
"""Told a document's label, the pages read so far and the pages to read."""

# A snapshot stores the file's size in steps of this many kilobytes, so that it seldom changes.
SIZE_STEP = 10


class Reader:
    """With `as_format_1`, it reads what a snapshot of that format can be compared with.

    With `may_be_kept`, it plans each page's redaction as it reads its entry, which spares a second reading.
    """

    def __init__(
        self,
        source: Source,
        options: Options,
        progress: Progress | None = None,
        *,
        as_format_1: bool = False,
        may_be_kept: bool = False,
    ) -> None:
        self.source, self.options, self._progress = source, options, progress
        self.request = tasks.FileRequest(source.sha256, options, as_format_1)
        if redaction := source.redaction:
            # What those patterns matched is gone, and they could only match something else in its place.
            unapplied = options.without_patterns(redaction.patterns)
            self.request = self.request._replace(options=unapplied, lost=redaction.document)
        self._plans_pages = may_be_kept and options.has_masks and not options.only_regions
        self._plans: dict[int, PagePlan] = {}
        self.known: dict[int, StoredPage] = {}
        """The entries at hand, whether read or taken from a snapshot."""
        self.recalls_revision_1 = False
        """Whether the survey's items come from a snapshot that knew less of the file than is read now."""

    @cached_property
    def survey(self) -> tasks.Survey:
        (survey,) = WORKERS.run([Job("its page tree", partial(tasks.survey, self.request), [self.source])])
        if not (redaction := self.source.redaction):
            return survey
        # Two copies may be alike in all but what they have lost.
        fingerprints = dict(survey.fingerprints)
        for number in fingerprints.keys() & redaction.pages.keys():
            fingerprints[number] = digest_of(fingerprints[number], redaction.pages[number])
        return replace(survey, fingerprints=fingerprints)

    @property
    def numbers(self) -> Sequence[int]:
        return self.survey.numbers

    def refuse_unfit_options(self) -> None:
        """Those that name a page or a region which this document lacks."""
        self.options.refuse_pages_past(self.survey.page_count)
        if self.options.only_regions and not self.survey.has_area_to_compare:
            raise OptionError(
                "only_regions lies off the page or within ignore_regions, so nothing would be compared."
            )

    def recall(self, snapshot: Snapshot) -> None:
        """Take the pages from this very file's snapshot, in place of reading them."""
        self.known = {page.number: page for page in snapshot.pages}
        fingerprints = {page.number: page.fingerprint for page in snapshot.pages if page.fingerprint}
        items = without_revision(snapshot.items)
        page_count = snapshot.page_count or self.survey.page_count
        self.survey = tasks.Survey(page_count, list(self.known), fingerprints, items)
        self.recalls_revision_1 = is_revision_1(snapshot.items)

    def revision_1_items(self) -> list[Item]:
        task = partial(tasks.read_revision_1_items, self.request)
        (items,) = WORKERS.run([Job("its page tree", task, [self.source])])
        return items

    def without_structure(self) -> "Reader":
        """Another reader, which reads only what PDFium gives."""
        reader = Reader(self.source, self.options)
        reader.request = self.request._replace(without_structure=True)
        return reader

    def page(self, number: int) -> tasks.PageRequest:
        lost = self.source.redaction.pages.get(number, "") if self.source.redaction else ""
        return tasks.PageRequest(self.request, number, self.survey.fingerprints.get(number, ""), lost)

    def entries(self, numbers: Sequence[int]) -> dict[int, StoredPage]:
        unread = [number for number in numbers if number not in self.known]
        if self._plans_pages:
            for number, read in zip(unread, self.each(tasks.read_entry_and_plan, unread), strict=True):
                self.known[number], self._plans[number] = read
        else:
            self.known.update(zip(unread, self.each(tasks.read_entry, unread), strict=True))
        return {number: self.known[number] for number in numbers}

    def current_entries(self, numbers: Sequence[int]) -> dict[int, StoredPage]:
        """Those that came from a snapshot of an earlier format are read again."""
        for number in numbers:
            if number in self.known and not self.known[number].is_current:
                del self.known[number]
        return self.entries(numbers)

    def plans(self) -> dict[int, PagePlan]:
        """For the redaction of every page, those that `pages` leaves out too."""
        numbers = range(1, self.survey.page_count + 1)
        unread = [number for number in numbers if number not in self._plans]
        self._plans.update(zip(unread, self.each(tasks.read_plan, unread), strict=True))
        return {number: self._plans[number] for number in numbers}

    def borrow(self, number: int, entry: StoredPage) -> None:
        """Take another page's entry for a page that is known to be the same."""
        self.known[number] = replace(
            entry, number=number, fingerprint=self.survey.fingerprints.get(number, "")
        )

    def snapshot(self) -> Snapshot:
        """It names no approved PDF."""
        pages = list(self.current_entries(self.numbers).values())
        kilobytes = SIZE_STEP * max(1, round(self.source.size / 1000 / SIZE_STEP))
        items = [*self.survey.items, REVISION_2]
        return Snapshot(self.options.recorded(), pages, items, kilobytes, page_count=self.survey.page_count)

    def each(self, task: Callable[[tasks.PageRequest], Result], numbers: Sequence[int]) -> Iterator[Result]:
        """Run a task on some pages."""
        return self.run([Job(f"page {n}", partial(task, self.page(n)), [self.source]) for n in numbers])

    def run(self, jobs: Sequence[Job[Result]]) -> Iterator[Result]:
        for done, result in enumerate(WORKERS.run(jobs), 1):
            if self._progress:
                self._progress(self.source.label, done, len(jobs))
            yield result
