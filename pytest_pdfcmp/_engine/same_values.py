"""Judges once the masked values that recur on page after page, as a date in a footer does.

A page passes without being read when it is its approved self but for those values, and an earlier page passed
the whole comparison with the very same ones, in the same places and surroundings.
"""

import re
from collections.abc import Hashable, Sequence

from pytest_pdfcmp._model.options import Options
from pytest_pdfcmp._model.page import PLACEHOLDER
from pytest_pdfcmp._model.redaction import MaskedLines
from pytest_pdfcmp._pdf.document import PdfFile
from pytest_pdfcmp._pdf.text_runs import Runs
from pytest_pdfcmp._pdf.value_edits import value_edit
from pytest_pdfcmp._snapshot.patterns import find_matches

MAX_REMEMBERED = 1000

_PASSED: dict[Hashable, Sequence[str]] = {}
"""The values of each edit that passed. It outlasts the files, which are opened afresh every so many pages."""


class SameValues:
    def __init__(self, runs: Runs, lines: MaskedLines, old: PdfFile, new: PdfFile, options: Options) -> None:
        self._lines, self._patterns = lines, options.ignore_text
        self._edit = value_edit(runs, old, new, options.position_tolerance)
        self._key = self._edit and (old.key, new.key, options, lines.surroundings, self._edit.key)

    def have_passed(self) -> bool:
        return self._key in _PASSED and self._are_masked(_PASSED[self._key])

    def remember(self, values: Sequence[str]) -> None:
        """Those of a page that passed, in reading order."""
        # Other lengths mean that the codes between the kept ones were not just these values.
        if self._edit and sorted(map(len, values)) == sorted(self._edit.lengths) and self._are_masked(values):
            if len(_PASSED) >= MAX_REMEMBERED:
                _PASSED.clear()
            _PASSED[self._key] = values

    def _are_masked(self, values: Sequence[str]) -> bool:
        """Whether the patterns match just these values among this page's own words."""
        if sum(text.count(PLACEHOLDER) for text in self._lines.texts) != len(values):
            return False
        remaining = iter(values)
        for text in self._lines.texts:
            filled, *rest = text.split(PLACEHOLDER)
            expected = set()
            for following, value in zip(rest, remaining, strict=False):
                expected.add((len(filled), len(filled) + len(value)))
                filled += value + following
            lines = re.split(r"(?<=\n)", filled)
            if {span for pattern in self._patterns for span in find_matches(pattern, lines)} != expected:
                return False
        return True
