"""Runs of things that count from 1, and how to count them anew when some came, went or moved."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from pytest_pdfcmp._document.structure import DocumentPage, Role, Row, Word


class Count(NamedTuple):
    """A word of the new document that counts something."""

    what: str
    """Such as "row number"."""
    word: Word
    old: Word | None
    """Its partner, if that counted right."""
    expected: str
    """The partner's text, or else its own, with the right number in it."""
    error: tuple[int, ...]
    """By how much each of its numbers is too high."""


class Member(NamedTuple):
    """One of the new things that are numbered alike."""

    number: int
    run: int | None
    """The old run that it was in."""
    is_moved: bool
    adjoins_previous: bool
    """Whether no new run can start with it."""
    is_sure: bool = False
    """Whether it counts something, whatever its number."""

    @property
    def is_anchor(self) -> bool:
        return self.run is not None and not self.is_moved


def body_rows(pages: Mapping[int, DocumentPage]) -> list[Row]:
    return list(chain.from_iterable(page.rows_of(Role.BODY) for page in pages.values()))


def runs_from_one(numbers: Sequence[int]) -> list[list[int]]:
    """The places of each run's members. A number that neither starts nor continues one is in none."""
    runs: list[list[int]] = []
    for place, number in enumerate(numbers):
        if number == 1:
            runs.append([place])
        elif runs and number == len(runs[-1]) + 1:
            runs[-1].append(place)
    return runs


def recounted(members: Sequence[Member]) -> Iterator[tuple[int, int]]:
    """The index and the right number of each member whose run continues an old one."""
    for places in _new_runs(members):
        if any(members[place].run is not None for place in places):
            yield from ((place, number) for number, place in enumerate(places, 1))


def _new_runs(members: Sequence[Member]) -> list[list[int]]:
    """Members that kept their order say where a run starts. The others join the one that they stand in."""
    upcoming: list[int | None] = [None]
    for member in reversed(members):
        upcoming.append(member.run if member.is_anchor else upcoming[-1])
    upcoming.reverse()
    runs: list[list[int]] = [[]]
    run, has_anchor = None, False
    for place, member in enumerate(members):
        is_within = run is not None and run in (member.run, upcoming[place])
        if member.is_anchor:
            was_begun = not has_anchor and (member.number != 1 or member.adjoins_previous)
            starts = member.run != run and not was_begun
        elif is_within or member.adjoins_previous:
            starts = False
        else:
            leads_in = member.run is not None and member.run == upcoming[place]
            starts = member.number == 1 or (leads_in and has_anchor)
            if not starts and not _belongs(members, place, len(runs[-1])):
                continue
        if is_within and not _belongs(members, place, len(runs[-1])):
            continue
        if starts or not runs[-1]:
            runs.append([])
            run, has_anchor = member.run, False
        if member.is_anchor:
            run, has_anchor = member.run, True
        runs[-1].append(place)
    return runs


def _belongs(members: Sequence[Member], place: int, count: int) -> bool:
    """A new paragraph may start with a number by chance. It then stands apart, and its number is far off."""
    member = members[place]
    adjoins = any(other.adjoins_previous for other in members[place : place + 2])
    return member.run is not None or member.is_sure or adjoins or count <= member.number <= count + 2
