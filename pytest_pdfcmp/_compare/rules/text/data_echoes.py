"""Echo, in data: a barcode, link, field or attachment that held a printed amount still agrees with it."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal

from pytest_pdfcmp._compare.rules.text.echo import Source
from pytest_pdfcmp._compare.rules.text.values import ValueChanges
from pytest_pdfcmp._model.changes import Change, Property
from pytest_pdfcmp._model.checks import Kind, Subject, item_subject
from pytest_pdfcmp._model.claims import Claim, Expectation, Place, Rule
from pytest_pdfcmp._model.geometry import region_of
from pytest_pdfcmp._model.page_parts import Item

_CARRIERS = (Subject.CODE, Subject.LINK, Subject.FIELD, Subject.ATTACHMENT)
_PLAIN_AMOUNT = re.compile(r"(?<![\d.])\d+[.,]\d+(?![\d.]?\d)")


class DataEchoes:
    def __init__(self, values: ValueChanges) -> None:
        self._values, self._echoes = values, values.echoes

    def applied_to(
        self, changes: Sequence[Change], items: Sequence[Item], checks: Collection[str]
    ) -> list[Change]:
        """`items` are those of the new document as a whole."""
        placed: list[tuple[Item, int | None]] = [(item, None) for item in items]
        for number, page in self._values.values.new_pages.items():
            placed += [(item, number) for item in page.elements.page.items]
        stale = self._stale([(item, page) for item, page in placed if item.check in checks])
        return list(map(self._with_disagreements, [*map(self._explained, changes), *stale]))

    def _with_disagreements(self, change: Change) -> Change:
        """A wrong total is one cause. Approving it must not approve a QR code that disagrees with it."""
        value = self._values.exceptions.get(change.claims) if change.breaks else None
        places = tuple(dict.fromkeys(self._echoes.disagreements.get(value, ()))) if value else ()
        if not places:
            return change
        relations = sorted(place.relation for place in places)
        claims = tuple(claim._replace(digest=f"{claim.digest} {relations}") for claim in change.claims)
        return replace(change, claims=claims, expected=change.expected._replace(kept_at=places))

    def _explained(self, change: Change) -> Change:
        """A change to a barcode, link, field or attachment, with what the printed amounts predict of it."""
        if change.subject not in _CARRIERS or change.property != Property.CONTENT:
            return change
        repeated = self._repeated_in(change.old, change.old_page)
        if not repeated:
            return change
        place = _place_of(change.subject, change.name)
        olds, news = (_PLAIN_AMOUNT.findall(value) for value in (change.old, change.new))
        if _PLAIN_AMOUNT.split(change.old) != _PLAIN_AMOUNT.split(change.new):
            return change
        edits = [(old, new) for old, new in zip(olds, news, strict=True) if old != new]
        wrong = [
            old for old, new in edits if old not in repeated or new not in _spellings(old, repeated[old])
        ]
        if not wrong:
            for old, new in edits:
                if new != _spellings(old, repeated[old])[-1]:
                    self._echoes.disagreements[repeated[old].pair.new].append(place)
            sites = sorted({repeated[old].site.digest for old, _ in edits})
            return replace(change, claims=(_claim(change.subject, place, sites),))
        if source := repeated.get(wrong[0]):
            broken = _claim(change.subject, place, [source.site.digest])
            return replace(change, breaks=broken, expected=_expectation(wrong[0], source))
        return change

    def _stale(self, items: Sequence[tuple[Item, int | None]]) -> Iterator[Change]:
        """A change for each new item that still holds an amount's old value. Items come with their pages."""
        for item, page in items:
            subject = item_subject(item.check)
            amounts = set(_PLAIN_AMOUNT.findall(item.value)) if subject in _CARRIERS else set()
            for old, source in self._repeated_in(item.value, page).items() if amounts else ():
                spellings = _spellings(old, source)
                place = _place_of(subject, item.name)
                if source.is_certain and amounts.isdisjoint(spellings):
                    broken = _claim(subject, place, [source.site.digest])
                    stale = Change(Kind.TEXT, subject, Property.STALE, item.name, old=old, new=old)
                    stale = replace(stale, claims=(broken._replace(what="stale"),), breaks=broken)
                    regions = (region_of(item.box),) if item.box else ()
                    yield replace(stale, regions=regions, expected=_expectation(old, source)).on_pages(
                        None, page
                    )
                elif spellings[-1] not in amounts:
                    self._echoes.disagreements[source.pair.new].append(place)

    def _repeated_in(self, text: str, page: int | None) -> dict[str, Source]:
        found = {
            plain: self._echoes.source_near(Decimal(plain.replace(",", ".")), page)
            for plain in _PLAIN_AMOUNT.findall(text)
        }
        return {plain: source for plain, source in found.items() if source}


def _place_of(subject: Subject, name: str) -> Place:
    return Place("item", name if subject == Subject.CODE else f'{subject} "{name}"')


def _spellings(old: str, source: Source) -> list[str]:
    """The values that agree with the source, written like `old`."""
    mark = "," if "," in old else "."
    return [f"{number:.{len(old.partition(mark)[2])}f}".replace(".", mark) for number in source.agreeing]


def _expectation(old: str, source: Source) -> Expectation:
    return Expectation(_spellings(old, source)[0], formula="echo", source=source.site.place)


def _claim(subject: Subject, place: Place, sites: Sequence[str]) -> Claim:
    name = re.sub(r"\d+", "0", place.words)
    return Claim(Rule.ECHO, "echo", place=place, digest=repr((subject, name, list(sites))))
