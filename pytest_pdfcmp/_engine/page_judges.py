"""The two ways to judge pages: by a close look at both files, or by a snapshot's signatures alone.

Each first tries a pair of pages by itself, in a worker. It keeps the elements of the pairs that fail, for
the pass over the whole document.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

from pytest_pdfcmp._engine import tasks
from pytest_pdfcmp._engine.item_revisions import without_revision
from pytest_pdfcmp._engine.reader import Reader
from pytest_pdfcmp._engine.trials import FailedTrial, Trial
from pytest_pdfcmp._engine.workers import Job
from pytest_pdfcmp._model.elements import PageElements
from pytest_pdfcmp._model.options import Options
from pytest_pdfcmp._snapshot.entries import StoredPage
from pytest_pdfcmp._snapshot.snapshot import Snapshot

if TYPE_CHECKING:
    from pytest_pdfcmp._compare.looks import LookRequest, LookResult

Pair = tuple[int, int]


class CloseJudge:
    def __init__(self, old: Reader, new: Reader) -> None:
        self._old, self._new = old, new
        self._passed: dict[Pair, float] = {}
        self._failed: dict[Pair, FailedTrial] = {}
        self._elements: tuple[dict[int, PageElements], dict[int, PageElements]] = ({}, {})

    def passed(self, pairs: Sequence[Pair]) -> dict[Pair, float]:
        """Those that match, each with the similarity of its text."""
        old, new = self._old, self._new
        untried = []
        for pair in pairs:
            fingerprint = old.survey.fingerprints.get(pair[0])
            if fingerprint and fingerprint == new.survey.fingerprints.get(pair[1]):
                self._record_as_same(pair)
            elif pair not in self._passed and pair not in self._failed:
                untried.append(pair)
        for pair, trial in zip(untried, new.run(list(map(self._job, untried))), strict=True):
            if trial is None:
                self._record_as_same(pair)
            elif isinstance(trial, float):
                self._passed[pair] = trial
            else:
                self._failed[pair] = trial
                self._elements[0][pair[0]], self._elements[1][pair[1]] = trial.old, trial.new
        return {pair: self._passed[pair] for pair in pairs if pair in self._passed}

    def _record_as_same(self, pair: Pair) -> None:
        self._passed[pair] = 1.0
        old, new = self._old, self._new
        if pair[0] in old.known and pair[1] not in new.known and have_same_regions(old, new, pair):
            new.borrow(pair[1], old.known[pair[0]])

    def _job(self, pair: Pair) -> Job[Trial]:
        old, new = self._old, self._new
        entry = old.known.get(pair[0])
        run = partial(tasks.try_pages, old.page(pair[0]), new.page(pair[1]), entry.words if entry else "")
        return Job(f"page {pair[1]}", run, [old.source, new.source])

    def elements(self, numbers: Sequence[int], *, is_new: bool) -> dict[int, PageElements]:
        known = self._elements[is_new]
        unread = [number for number in numbers if number not in known]
        reader = self._new if is_new else self._old
        known.update(zip(unread, reader.each(tasks.read_elements, unread), strict=True))
        return {number: known[number] for number in numbers}

    def see(self, looks: "Sequence[LookRequest]") -> "Iterable[LookResult]":
        trials = [self._failed.get((look.old.number, look.new.number)) for look in looks]
        known = [trial and trial.result_of(look) for look, trial in zip(looks, trials, strict=True)]
        jobs = [
            self._look_job(look, trial)
            for look, trial, result in zip(looks, trials, known, strict=True)
            if not result
        ]
        fresh = iter(list(self._new.run(jobs)))
        return [result or next(fresh) for result in known]

    def _look_job(self, look: "LookRequest", trial: FailedTrial | None) -> "Job[LookResult]":
        pages = self._old.page(look.old.number), self._new.page(look.new.number)
        run = partial(tasks.take_look, *pages, look, trial.doubtful if trial else None)
        return Job(f"page {look.new.number}", run, [self._old.source, self._new.source])


class StoredDocument:
    """A snapshot, as one side of a comparison. `likely_page_count` serves for one that recorded none."""

    def __init__(self, snapshot: Snapshot, options: Options, likely_page_count: int = 0) -> None:
        self.options = options
        self.known = {page.number: page for page in snapshot.pages}
        self.numbers: Sequence[int] = list(self.known)
        page_count = snapshot.page_count or max([likely_page_count, *self.numbers])
        self.survey = tasks.Survey(page_count, self.numbers, {}, without_revision(snapshot.items))

    def entries(self, numbers: Sequence[int]) -> Mapping[int, StoredPage]:
        return {number: self.known[number] for number in numbers}


Document = Reader | StoredDocument


def have_same_regions(old: Document, new: Document, pair: Pair) -> bool:
    """An entry is shaped by the regions on its page, and those go by its number and by the page count."""
    before = new.options.masked_boxes(pair[0], old.survey.page_count)
    return before == new.options.masked_boxes(pair[1], new.survey.page_count)


class TileJudge:
    """It has no marks, and cannot draw the old pages."""

    def __init__(self, old: StoredDocument, new: Document) -> None:
        self._old, self._new = old, new
        self._as_compared: dict[int, StoredPage] = {}
        """The entries of the new pages that failed, in the revision of their old ones."""

    def passed(self, pairs: Sequence[Pair]) -> dict[Pair, float]:
        new, olds = self._new, self._old.known
        news = new.entries([page for _, page in pairs])
        passed = dict.fromkeys(pairs, 1.0)
        unlike = [(old, page) for old, page in pairs if olds[old].identity != news[page].identity]
        if not isinstance(new, Reader):
            return dict.fromkeys(sorted(passed.keys() - unlike), 1.0)
        jobs, page_counts = [], (self._old.survey.page_count, new.survey.page_count)
        for old, page in unlike:
            run = partial(tasks.try_entries, olds[old], news[page], new.page(page), page_counts)
            jobs.append(Job(f"page {page}", run, [new.source]))
        for pair, trial in zip(unlike, new.run(jobs), strict=True):
            if isinstance(trial, float):
                passed[pair] = trial
            else:
                del passed[pair]
                self._as_compared[pair[1]] = trial
        return passed

    def _entry(self, number: int, *, is_new: bool) -> StoredPage:
        if not is_new:
            return self._old.known[number]
        return self._as_compared.get(number) or self._new.entries([number])[number]

    def elements(self, numbers: Sequence[int], *, is_new: bool) -> dict[int, PageElements]:
        from pytest_pdfcmp._compare.tiles.looking import stored_elements

        options, count = self._new.options, (self._new if is_new else self._old).survey.page_count
        return {
            number: stored_elements(self._entry(number, is_new=is_new), options, count) for number in numbers
        }

    def see(self, looks: "Sequence[LookRequest]") -> "Iterable[LookResult]":
        from pytest_pdfcmp._compare.tiles.looking import look_at_tiles

        for look in looks:
            old, new = self._entry(look.old.number, is_new=False), self._entry(look.new.number, is_new=True)
            yield look_at_tiles(look, old, new, self._new.options.checks)
