"""The numbers of footnotes, and of the references to them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from pytest_pdfcmp._compare.match.document import Match
from pytest_pdfcmp._compare.match.whole import WholeText
from pytest_pdfcmp._compare.rules.text.counters.runs import Count, Member, recounted, runs_from_one
from pytest_pdfcmp._document.numbering import NOTE_MARKER
from pytest_pdfcmp._document.structure import DocumentPage, Role, Word

_NOTE_START = re.compile(r"^\^?(\d{1,3})", re.ASCII)
# A script after so few letters is more likely a power, as in square metres.
MAX_UNIT_LENGTH = 2


class _Notes:
    """One side's notes and what may refer to them, each with its number."""

    def __init__(self, pages: Mapping[int, DocumentPage]) -> None:
        self.notes: dict[Word, int] = {}
        self.references: dict[Word, int] = {}
        self.places: dict[Word, tuple[int, int]] = {}
        for number, page in pages.items():
            for word in page.words:
                if _starts_a_note(word) and (found := _NOTE_START.match(word.key)):
                    self.notes[word] = int(found[1])
                elif found := NOTE_MARKER.search(word.key):
                    self.references[word] = int(found[1])
                else:
                    continue
                self.places[word] = number, word.index

    def tied(self, known: Mapping[Word, Word]) -> dict[Word, Word]:
        """The note of each reference, in the order of the references. `known` has some already."""
        ties, taken = dict(known), set(known.values())
        free = defaultdict(list)
        for word, number in self.references.items():
            if word not in known:
                free[number].append(word)
        for note, number in self.notes.items():
            earlier = [word for word in free[number] if self.places[word] < self.places[note]]
            if earlier and note not in taken:
                best = max(earlier, key=lambda word: (self.places[word][0], _is_no_unit(word)))
                free[number].remove(best)
                ties[best] = note
        return {word: ties[word] for word in self.references if word in ties}


def _starts_a_note(word: Word) -> bool:
    return word is word.row.blocks[0].words[0] and (word.key[:1] == "^" or word.row.role == Role.FOOTNOTE)


def _is_no_unit(word: Word) -> bool:
    return word.key.index("^") > MAX_UNIT_LENGTH


def note_counts(match: Match, whole: WholeText) -> Iterator[Count]:
    disturbed = match.words.edited | match.words.out_of_order
    if not any("^" in word.key or _starts_a_note(word) for word in disturbed):
        return
    old, new = _Notes(whole.old), _Notes(whole.new)
    old_ties = old.tied({})
    olds = list(old_ties)
    runs: list[list[Word]] = []
    old_runs: dict[Word, int] = {}
    for index, places in enumerate(runs_from_one([old.references[word] for word in olds])):
        runs.append([olds[at] for at in places])
        old_runs |= dict.fromkeys(runs[-1], index)
    known: dict[Word, Word] = {}
    partners: dict[Word, Word] = {}
    for before in old_runs:
        reference, note = whole.partner(before), whole.partner(old_ties[before])
        if reference and note and reference in new.references and note in new.notes:
            known[reference] = note
            partners |= {reference: before, note: old_ties[before]}
    ties = new.tied(known)
    references = list(ties)
    if _restart_on_each_page(runs, old):
        numbers = _counted_by_page(references, new)
    else:
        members = []
        for word in references:
            run = old_runs[partners[word]] if word in partners else None
            is_moved = word in match.words.out_of_order
            members.append(
                Member(new.references[word], run, is_moved, adjoins_previous=not runs[1:], is_sure=True)
            )
        numbers = recounted(members)
    for place, number in numbers:
        reference = references[place]
        for word, own, pattern in (
            (reference, new.references, NOTE_MARKER),
            (ties[reference], new.notes, _NOTE_START),
        ):
            model = partners.get(word, word).key
            found = pattern.search(model)
            assert found
            expected = f"{model[: found.start(1)]}{number}{model[found.end(1) :]}"
            yield Count("footnote number", word, partners.get(word), expected, (own[word] - number,))


def _restart_on_each_page(runs: Sequence[Sequence[Word]], side: _Notes) -> bool:
    pages = []
    for run in runs:
        pages.append({side.places[word][0] for word in run})
    return len(runs) > 1 and len(set().union(*pages)) == sum(map(len, pages)) == len(runs)


def _counted_by_page(references: Sequence[Word], side: _Notes) -> Iterator[tuple[int, int]]:
    counts: Counter[int] = Counter()
    for place, word in enumerate(references):
        page = side.places[word][0]
        counts[page] += 1
        yield place, counts[page]
