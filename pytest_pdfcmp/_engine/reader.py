"""Reads one document through the workers."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property, partial

from pytest_pdfcmp._engine import tasks
from pytest_pdfcmp._engine.source import Source
from pytest_pdfcmp._engine.workers import WORKERS, Job, Result
from pytest_pdfcmp._model.errors import UnreadablePdf
from pytest_pdfcmp._model.options import Options
from pytest_pdfcmp._signature.encoding import StoredPage
from pytest_pdfcmp._signature.snapshot import Snapshot

Progress = Callable[[str, int, int], None]
"""Told a document's label, the pages read so far and the pages to read."""


class Reader:
    def __init__(self, source: Source, options: Options, progress: Progress | None = None) -> None:
        self.source, self.options, self._progress = source, options, progress

    @cached_property
    def survey(self) -> tasks.Survey:
        (survey,) = self._run([Job("its page tree", partial(tasks.survey, self.source.path, self.options))])
        return survey

    def read(
        self, numbers: Sequence[int], expected: Mapping[int, StoredPage]
    ) -> dict[int, StoredPage | float]:
        """Each page's entry, or only its score where it matches the one expected."""
        jobs = [
            Job(f"page {n}", partial(tasks.read_page, self._request(n), expected.get(n))) for n in numbers
        ]
        return dict(zip(numbers, self._run(jobs), strict=True))

    def entries(self, numbers: Sequence[int]) -> dict[int, StoredPage]:
        return {n: page for n, page in self.read(numbers, {}).items() if isinstance(page, StoredPage)}

    def snapshot(self, pages: Sequence[StoredPage] | None = None) -> Snapshot:
        """A snapshot with the given entries, or else with every page read afresh."""
        if pages is None:
            pages = list(self.entries(self.survey.numbers).values())
        return Snapshot(self.options.recorded(), pages, self.survey.items)

    def pictures(self, numbers: Sequence[int]) -> dict[int, bytes]:
        jobs = [Job(f"page {n}", partial(tasks.draw_page, self._request(n))) for n in numbers]
        return dict(zip(numbers, self._run(jobs), strict=True))

    def _request(self, number: int) -> tasks.PageRequest:
        survey = self.survey
        unit, fingerprint = survey.units.get(number, 1.0), survey.fingerprints.get(number, "")
        return tasks.PageRequest(self.source.path, self.options, number, survey.page_count, unit, fingerprint)

    def _run(self, jobs: Sequence[Job[Result]]) -> list[Result]:
        results = []
        with self._naming_the_file(), WORKERS.reserved(tasks.release):
            for result in WORKERS.run(jobs):
                results.append(result)
                if self._progress:
                    self._progress(self.source.label, len(results), len(jobs))
        return results

    @contextmanager
    def _naming_the_file(self) -> Iterator[None]:
        try:
            yield
        except UnreadablePdf as cause:
            raise self.source.error(cause) from None
