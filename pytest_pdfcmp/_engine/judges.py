"""The two ways to judge pages: by a close look at both files, or by a snapshot's signatures alone."""

from collections.abc import Mapping, Sequence
from functools import partial

from pytest_pdfcmp._compare.verdicts import Crossing, PageVerdict, Unpaired
from pytest_pdfcmp._engine import tasks
from pytest_pdfcmp._engine.reader import Reader
from pytest_pdfcmp._engine.revisions import is_revision_1
from pytest_pdfcmp._engine.workers import Job
from pytest_pdfcmp._model.changes import Change
from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._signature.entries import StoredPage
from pytest_pdfcmp._signature.snapshot import Snapshot

Pair = tuple[int, int]
SAME = PageVerdict()


class CloseJudge:
    def __init__(self, old: Reader, new: Reader) -> None:
        self._old, self._new = old, new
        self._verdicts: dict[Pair, PageVerdict] = {}

    def verdicts(self, pairs: Sequence[Pair]) -> list[PageVerdict]:
        old, new = self._old, self._new
        unjudged = []
        for pair in pairs:
            fingerprint = old.survey.fingerprints.get(pair[0])
            if fingerprint and fingerprint == new.survey.fingerprints.get(pair[1]):
                self._record_as_same(pair)
            elif pair not in self._verdicts:
                unjudged.append(pair)
        for pair, verdict in zip(unjudged, new.run(list(map(self._job, unjudged))), strict=True):
            if verdict:
                self._verdicts[pair] = verdict
            else:
                self._record_as_same(pair)
        return [self._verdicts[pair] for pair in pairs]

    def _record_as_same(self, pair: Pair) -> None:
        self._verdicts[pair] = SAME
        old, new = self._old, self._new
        # An entry is shaped by the regions on its page, and those go by its number.
        has_same_regions = not new.options.ignore_regions or (
            pair[0] == pair[1] and old.numbers == new.numbers
        )
        if pair[0] in old.known and pair[1] not in new.known and has_same_regions:
            new.borrow(pair[1], old.known[pair[0]])

    def _job(self, pair: Pair) -> Job[PageVerdict | None]:
        entry = self._old.known.get(pair[0])
        run = partial(
            tasks.judge_pages, self._old.page(pair[0]), self._new.page(pair[1]), entry.words if entry else ""
        )
        return Job(f"page {pair[1]}", run, [self._old.source, self._new.source])

    def contents(self, number: int, *, is_new: bool) -> Unpaired:
        (contents,) = (self._new if is_new else self._old).each(tasks.read_unpaired, [number])
        return contents

    def look_at(self, crossings: Sequence[Crossing]) -> list[list[Change]]:
        old, new = self._old, self._new
        jobs = [
            Job(
                f"page {c.page}",
                partial(tasks.judge_crossing, old.page(c.old_page), new.page(c.page), c),
                [old.source, new.source],
            )
            for c in crossings
        ]
        return list(new.run(jobs))


class StoredDocument:
    """A snapshot, as one side of a comparison."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.known = {page.number: page for page in snapshot.pages}
        self.numbers: Sequence[int] = list(self.known)

    def entries(self, numbers: Sequence[int]) -> Mapping[int, StoredPage]:
        return {number: self.known[number] for number in numbers}


class TileJudge:
    """It has no marks, and cannot draw the old pages."""

    def __init__(self, old: StoredDocument, new: Reader) -> None:
        self._old, self._new = old, new

    def verdicts(self, pairs: Sequence[Pair]) -> list[PageVerdict]:
        new, olds = self._new, self._old.known
        news = new.entries([page for _, page in pairs])
        unlike = [(old, page) for old, page in pairs if olds[old].identity != news[page].identity]
        jobs = []
        for old, page in unlike:
            regions = new.options.masked_boxes(page, new.survey.page_count)
            jobs.append(
                Job(
                    f"page {page}",
                    partial(_judge_in_its_revision, olds[old], news[page], new.page(page), regions),
                    [new.source],
                )
            )
        verdicts = dict(zip(unlike, new.run(jobs), strict=True))
        return [verdicts.get(pair, SAME) for pair in pairs]

    def contents(self, number: int, *, is_new: bool) -> Unpaired:
        from pytest_pdfcmp._compare.items import checked_items
        from pytest_pdfcmp._signature.encoding import decode_page

        page = decode_page((self._new if is_new else self._old).entries([number])[number])
        return Unpaired(items=checked_items(page, self._new.options))

    def look_at(self, crossings: Sequence[Crossing]) -> list[list[Change]]:
        return [[] for _ in crossings]


def _judge_in_its_revision(
    old: StoredPage, new: StoredPage, request: tasks.PageRequest, regions: Sequence[Box]
) -> PageVerdict:
    """It runs in a worker. Each entry has its own revision, since an update keeps those that still match."""
    from pytest_pdfcmp._engine.reading import page_reading
    from pytest_pdfcmp._signature.encoding import decode_page, encode_page

    options = request.file.options
    if not request.file.as_format_1 and is_revision_1(decode_page(old).items):
        with (
            request.file.opened() as file,
            page_reading(file, request.number, options, as_revision_1=True) as reading,
        ):
            new = encode_page(reading.signature(), request.number, "")
    return tasks.judge_entries(old, new, options, regions)
