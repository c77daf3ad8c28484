"""The list of causes is a promise that nothing else changed, so no bug may hide behind an edit.

Set PROMISE_SEEDS to a number of seeds to try more documents. A case is the same however many there are.
"""

import io
import itertools
import os
import random
from functools import cache
from typing import NamedTuple

import pikepdf
import pypdfium2
import pytest
from statements import BUGS, BUGS_OF_EDIT, DATE, EDITS, PRODUCERS, edited, random_statement, with_bug

from pytest_pdfcmp import compare
from pytest_pdfcmp._compare.causes import cause_id

SEEDS = range(int(os.environ.get("PROMISE_SEEDS", "1")))
BUGS_PER_DOCUMENT = 3

UNSEEN_EDITS = ("masked-date", "drift", "none")
ADDED_WORDS = ("row", "paragraph")
UNCHANGED_KINDS = {
    "column": {"style", "links", "bookmarks"},
    "rename": {"style", "links", "bookmarks"},
    "cover": {"style", "links", "bookmarks"},
    "font": {"text", "links", "bookmarks"},
    "size": {"text", "links", "bookmarks"},
    "colour": {"text", "links", "bookmarks"},
    "margins": {"text", "style", "links", "bookmarks"},
    "paper": {"text", "style", "links", "bookmarks"},
    "rotation": {"text", "style", "links", "bookmarks"},
}


class Trial(NamedTuple):
    """A random statement and an edit to it."""

    seed: int
    producer: str
    edit: str

    def __str__(self):
        return f"{self.seed}-{self.producer}-{self.edit}"

    def statements(self):
        generator = random.Random(str(self))
        approved = random_statement(self.producer, generator)
        return approved, edited(approved, self.edit, generator)

    def pdf_with(self, bug):
        return with_bug(self.statements()[1], bug, random.Random(f"{self}-{bug}")).pdf()

    def compare_with(self, pdf):
        return compare(pdfs_of(self)[0], pdf, ignore_text=[DATE] if self.edit == "masked-date" else [])


def trials(edits, seeds=SEEDS):
    """The producers take turns, so that two seeds give every edit to both."""
    producers = list(PRODUCERS)
    for seed, edit in itertools.product(seeds, edits):
        yield Trial(seed, producers[(seed + list(EDITS).index(edit)) % len(producers)], edit)


def trials_with_bugs():
    """Bugs are dealt like cards, so that each seed has them all."""
    for seed in SEEDS:
        deck = itertools.cycle(random.Random(seed).sample(BUGS, len(BUGS)))
        for trial in trials(EDITS, [seed]):
            for bug in (*itertools.islice(deck, BUGS_PER_DOCUMENT), *BUGS_OF_EDIT.get(trial.edit, ())):
                yield trial, bug


@cache
def pdfs_of(trial):
    """Before and after the edit."""
    return [statement.pdf() for statement in trial.statements()]


@cache
def edit_alone(trial):
    return trial.compare_with(pdfs_of(trial)[1])


def causes_of(comparison):
    return {cause_id(change): change for change in comparison.changes if not change.follows}


def listed(changes):
    return [f"{change.kind}: {change.summary} {change.detail}" for change in changes]


def pixels(pdf):
    with pypdfium2.PdfDocument(pdf) as document:
        return [bytes(page.render().buffer) for page in document]


def links(pdf):
    addresses = []
    with pikepdf.open(io.BytesIO(pdf)) as document:
        for page in document.pages:
            addresses += [str(link.A.get("/URI")) for link in page.get("/Annots", []) if "/A" in link]
    return addresses


@pytest.mark.parametrize(("trial", "bug"), list(trials_with_bugs()), ids=str)
def test_bug_beside_an_edit_has_a_cause_that_the_edit_alone_lacks(trial, bug):
    sound, faulty = pdfs_of(trial)[1], trial.pdf_with(bug)
    is_visible = links(sound) != links(faulty) or pixels(sound) != pixels(faulty)
    assert is_visible, "The builder planted a bug that cannot be seen."

    causes = causes_of(trial.compare_with(faulty))
    own_causes = causes.keys() - causes_of(edit_alone(trial)).keys()
    assert own_causes, f"Accepting the edit would approve the bug: {listed(causes.values())}"


@pytest.mark.parametrize("trial", list(trials(UNCHANGED_KINDS)), ids=str)
def test_edit_has_no_cause_of_a_kind_that_it_did_not_change(trial):
    causes = causes_of(edit_alone(trial)).values()
    assert causes
    assert listed(cause for cause in causes if cause.kind in UNCHANGED_KINDS[trial.edit]) == []


@pytest.mark.parametrize("trial", list(trials(ADDED_WORDS)), ids=str)
def test_added_row_or_paragraph_has_only_text_causes(trial):
    causes = causes_of(edit_alone(trial)).values()
    assert causes
    assert listed(cause for cause in causes if cause.kind != "text") == []


@pytest.mark.parametrize("trial", list(trials(UNSEEN_EDITS)), ids=str)
def test_masked_date_slight_drift_or_no_edit_passes(trial):
    assert listed(edit_alone(trial).changes) == []
