"""The two ways to judge pages: by a close look at both files, or by a snapshot's signatures alone.

Each first tries a pair of pages by itself, in a worker. It keeps the elements of the pairs that fail, for
the pass over the whole document.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

from pytest_pdfcmp._engine import tasks
from pytest_pdfcmp._engine.item_revisions import without_revision
from pytest_pdfcmp._engine.reader import Reader
from pytest_pdfcmp._engine.same_values import MaskedEdit
from pytest_pdfcmp._engine.trials import FailedTrial, PassedTrial, Trial
from pytest_pdfcmp._engine.workers import Job, Result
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
        self._passed: dict[Pair, PassedTrial] = {}
        self._failed: dict[Pair, FailedTrial] = {}
        self._elements: tuple[dict[int, PageElements], dict[int, PageElements]] = ({}, {})

    def passed(self, pairs: Sequence[Pair]) -> dict[Pair, float]:
        """Those that match, each with the similarity of its text. The cheapest evidence comes first."""
        olds, news = self._old.survey.fingerprints, self._new.survey.fingerprints
        for old, new in pairs:
            if old in olds and olds[old] == news.get(new):
                self._record((old, new), PassedTrial(is_exact=True))
        edits = self._screen(self._untried(pairs))
        examples = {edit.key: pair for pair, edit in reversed(edits.items())}
        self._try([p for p in self._untried(pairs) if p not in edits or p == examples[edits[p].key]])
        for pair in self._untried(edits):
            example = examples[edits[pair].key]
            if self._vouches_for(example, edits[example], edits[pair]):
                self._record(pair, PassedTrial())
        self._try(self._untried(pairs))
        return {pair: self._passed[pair].similarity for pair in pairs if pair in self._passed}

    def _untried(self, pairs: Iterable[Pair]) -> list[Pair]:
        return [pair for pair in pairs if pair not in self._passed and pair not in self._failed]

    def _screen(self, pairs: Sequence[Pair]) -> dict[Pair, MaskedEdit]:
        """Passes those whose content is the same, and gives those that differ only in their masked values."""
        if not pairs[1:]:
            return {}
        edits, jobs = {}, [self._job(tasks.screen_pages, pair) for pair in pairs]
        for pair, found in zip(pairs, self._new.run(jobs), strict=True):
            if isinstance(found, PassedTrial):
                self._record(pair, found)
            # An entry is at hand only where the options are those that the page was approved with.
            elif found and pair[0] in self._old.known:
                edits[pair] = found
        return edits

    def _vouches_for(self, example: Pair, own: MaskedEdit, other: MaskedEdit) -> bool:
        trial, patterns = self._passed.get(example), self._new.options.ignore_text
        if not trial or trial.similarity < 1:
            return False
        return all(edit.is_masked(trial.masked_values, patterns) for edit in (own, other))

    def _try(self, pairs: Sequence[Pair]) -> None:
        entries = [self._old.known.get(old) for old, _ in pairs]
        jobs = [
            self._job(tasks.try_pages, pair, entry.words if entry else "")
            for pair, entry in zip(pairs, entries, strict=True)
        ]
        for pair, trial in zip(pairs, self._new.run(jobs), strict=True):
            self._record(pair, trial)

    def _record(self, pair: Pair, trial: Trial) -> None:
        if isinstance(trial, FailedTrial):
            self._failed[pair] = trial
            self._elements[0][pair[0]], self._elements[1][pair[1]] = trial.old, trial.new
            return
        self._passed[pair] = trial
        old, new = self._old, self._new
        can_borrow = trial.is_exact and pair[0] in old.known and pair[1] not in new.known
        if can_borrow and have_same_regions(old, new, pair):
            new.borrow(pair[1], old.known[pair[0]])

    def _job(self, task: Callable[..., Result], pair: Pair, *arguments: object) -> Job[Result]:
        run = partial(task, self._old.page(pair[0]), self._new.page(pair[1]), *arguments)
        return Job(f"page {pair[1]}", run, [self._old.source, self._new.source])

    def elements(self, numbers: Sequence[int], *, is_new: bool) -> dict[int, PageElements]:
        known = self._elements[is_new]
        unread = [number for number in numbers if number not in known]
        reader = self._new if is_new else self._old
        known.update(zip(unread, reader.each(tasks.read_elements, unread), strict=True))
        return {number: known[number] for number in numbers}

    def see(self, looks: "Sequence[LookRequest]") -> "Iterable[LookResult]":
        known, jobs = [], []
        for look in looks:
            pair = look.old.number, look.new.number
            trial = self._failed.get(pair)
            known.append(trial.result_of(look) if trial else None)
            if not known[-1]:
                jobs.append(self._job(tasks.take_look, pair, look, trial.doubtful if trial else None))
        fresh = iter(list(self._new.run(jobs)))
        return [result or next(fresh) for result in known]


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
