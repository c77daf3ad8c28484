"""Words that are drawn as in a mirror on only one side."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from pytest_pdfcmp._compare.match.document import Match
from pytest_pdfcmp._compare.measure.diffs import about_words, wording_of
from pytest_pdfcmp._document.structure import DocumentPage
from pytest_pdfcmp._model.changes import Change, Property
from pytest_pdfcmp._model.checks import Kind
from pytest_pdfcmp._model.files import digest_of
from pytest_pdfcmp._model.page import Span


def mirrorings(match: Match) -> Iterator[Change]:
    mirrored: set[tuple[DocumentPage, Span]] = set()
    for page in match.pages:
        mirrored.update((page, page.elements.page.spans[index]) for index in page.elements.mirrored)
    groups = defaultdict(list)
    for old, new in match.words.pairs if mirrored else ():
        before, after = (old.page, old.spans[0]) in mirrored, (new.page, new.spans[0]) in mirrored
        if before != after:
            groups[old.page, new.page, after].append((old, new))
    for (_, _, is_mirrored), pairs in groups.items():
        change = about_words(Kind.LAYOUT, Property.MIRRORING, pairs)
        change = replace(change, digest=digest_of(wording_of(new for _, new in pairs)))
        yield replace(change, new="mirrored") if is_mirrored else replace(change, old="mirrored")
