"""Lists what still has a colour, font or size that changed elsewhere. Other tests may have changed it too."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence

from pytest_pdfcmp._compare.match.document import Match
from pytest_pdfcmp._compare.match.marks import MarkMatch, PlacedMark
from pytest_pdfcmp._compare.match.whole import WholeText
from pytest_pdfcmp._compare.measure.diffs import first_words
from pytest_pdfcmp._compare.measure.places import place_of
from pytest_pdfcmp._compare.measure.style import style_value
from pytest_pdfcmp._compare.measure.style_sites import by_row, wordings_by_row
from pytest_pdfcmp._compare.rules.style.repainting import own_site, picture_sites, pictures_in_order
from pytest_pdfcmp._compare.rules.style.restyling import style_site
from pytest_pdfcmp._document.structure import Word
from pytest_pdfcmp._model.changes import Change, Property
from pytest_pdfcmp._model.checks import Subject
from pytest_pdfcmp._model.claims import KeptValue, Place, Rule
from pytest_pdfcmp._model.marks import hex_colour

_Subjects = dict[tuple[Property, str], set[Subject]]
"""For each property and old value, the kinds of thing in which it changed."""


def kept_styles(
    changes: Sequence[Change], match: Match, marks: MarkMatch, whole: WholeText
) -> list[KeptValue]:
    changed: _Subjects = defaultdict(set)
    for change in changes:
        is_of_words = change.subject == Subject.WORDS and change.property in (Property.FONT, Property.SIZE)
        is_styled = any(claim.rule == Rule.STYLE for claim in change.claims)
        if is_styled and (is_of_words or change.property == Property.COLOUR):
            changed[change.property, change.old].add(change.subject)
    colours = {old: subjects for (what, old), subjects in changed.items() if what == Property.COLOUR}
    kept: list[KeptValue] = []
    if colours:
        pairs = (*marks.twins, *marks.stretched)
        unchanged = [new for old, new in pairs if old.mark.paint == new.mark.paint]
        kept += [*_pictures(marks), *_marks(colours, [*unchanged, *whole.passed_marks])]
    for (what, old), subjects in changed.items():
        kept += _text(what, old, subjects, _words_with(what, old, match, whole))
    first: dict[str, KeptValue] = {}
    for value in kept:
        first.setdefault(value.site, value)
    return list(first.values())


def _words_with(what: Property, value: str, match: Match, whole: WholeText) -> list[Word]:
    words = []
    values: Counter[str] = Counter()
    for old, new in match.words.pairs:
        before = style_value(old.spans[0].style, what)
        values[before] += 1
        if before == value == style_value(new.spans[0].style, what):
            words.append(new)
    # The body's own colour is on every page, and is not worth reading them all for.
    if what == Property.COLOUR and values[value] < max(values.values(), default=1):
        for page in filter(whole.has_passed, whole.old.values()):
            words += [word for word in page.words if style_value(word.spans[0].style, what) == value]
    return words


def _text(
    what: Property, old: str, changed: Collection[Subject], words: Sequence[Word]
) -> Iterator[KeptValue]:
    wordings = wordings_by_row(words)
    for row, own in by_row(words).items():
        place, text = Place("at", first_words(own)), f"the {what} {old}"
        if Subject.WORDS not in changed:
            yield KeptValue(style_site(what, old, Subject.WORDS), place, text)
        yield KeptValue(style_site(what, old, Subject.WORDS, wordings[row]), place, text)


def _marks(colours: dict[str, set[Subject]], unchanged: Sequence[PlacedMark]) -> Iterator[KeptValue]:
    for new in unchanged:
        paint = new.mark.paint
        if new.is_in_a_crowd:
            continue
        for colour in colours.keys() & map(hex_colour, filter(None, [paint.fill, paint.stroke])):
            place, text = _place(new), f"the colour {colour}"
            if paint.subject not in colours[colour]:
                yield KeptValue(style_site(Property.COLOUR, colour, paint.subject), place, text)
            yield KeptValue(style_site(Property.COLOUR, colour, paint.subject, own_site(new)), place, text)


def _pictures(marks: MarkMatch) -> Iterator[KeptValue]:
    pictures = pictures_in_order(marks)
    seen = set()
    for old, new in marks.twins:
        if old.mark.bitmap and old.mark.bitmap == new.mark.bitmap and old.mark.bitmap not in seen:
            seen.add(old.mark.bitmap)
            for site in picture_sites(old.mark, pictures):
                yield KeptValue(site, _place(new), "its old colours")


def _place(placed: PlacedMark) -> Place:
    subject = placed.mark.paint.subject
    if placed.anchors:
        near = Place("beside", first_words(placed.anchors[0].words))
    else:
        near = place_of(placed.mark.box, placed.page.elements.page, subject) or Place("at", "")
    return Place("item", f'{subject} {near.relation} "{near.words}"' if near.words else subject)
