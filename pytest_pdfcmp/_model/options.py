"""The options of a comparison, checked once and frozen."""

import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from numbers import Integral, Real
from typing import Any, NamedTuple, TypedDict

from pytest_pdfcmp._model.changes import PROBLEM_CHECKS, Problem
from pytest_pdfcmp._model.checks import CHECKS, DEFAULT_CHECKS
from pytest_pdfcmp._model.errors import OptionError
from pytest_pdfcmp._model.geometry import Box, Region, box_of, maximal_empty_boxes, uncovered_parts
from pytest_pdfcmp._model.limits import MAX_PAGES

# In points. Rewriting a file moves words by up to 0.2; the smallest move worth a failure is about 1.
POSITION_TOLERANCE = 0.5
MAX_POSITION_TOLERANCE = 72
MASK_OPTIONS = frozenset({"ignore_text", "ignore_regions"})
# These shape no part of a snapshot. It records them only for `pdfcmp diff`.
TOLERANCES = frozenset({"threshold", "position_tolerance"})
# In points: far beyond the edges of any page, since a drawing may reach over them.
_EVERYWHERE = Box(-1e9, -1e9, 1e9, 1e9)


class PageRange(NamedTuple):
    """One page, or all from that page on. A negative number counts from the end."""

    first: int
    is_open: bool = False

    def __str__(self) -> str:
        return f"{self.first}-" if self.is_open else str(self.first)

    def numbers(self, page_count: int) -> range:
        """The page numbers of this range in a document of this length."""
        first = self.first if self.first > 0 else page_count + 1 + self.first
        return range(max(first, 1), (page_count if self.is_open else min(first, page_count)) + 1)


class Password(str):
    """Shows as nothing among a traceback's local variables."""

    def __repr__(self) -> str:
        return "<hidden>"


class OptionArguments(TypedDict, total=False):
    """The options as a caller may write them. docs/options.md explains each."""

    ignore_text: str | re.Pattern[str] | Iterable[str | re.Pattern[str]] | None
    ignore_regions: Region | Iterable[Region] | None
    only_regions: Region | Iterable[Region] | None
    pages: int | str | Iterable[int | str] | None
    checks: str | Iterable[str] | None
    text_tolerant: bool | None
    threshold: float | None
    position_tolerance: float | None
    forbid: str | Iterable[str] | None
    password: str | None


def hide_password(arguments: OptionArguments) -> None:
    """Call this first in a public function, since `pytest --showlocals` prints its arguments."""
    password: Any = arguments.get("password")
    if password is not None:
        # Of a value of the wrong type, only the type is kept, for the error message.
        hidden: Any = Password(password) if isinstance(password, str) else type(password)
        arguments["password"] = hidden


@dataclass(frozen=True)
class Options:
    """The options, checked and in one form."""

    ignore_text: tuple[re.Pattern[str], ...] = ()
    ignore_regions: tuple[Region, ...] = ()
    only_regions: tuple[Region, ...] = ()
    pages: tuple[PageRange, ...] | None = None
    checks: frozenset[str] = DEFAULT_CHECKS
    """The checks that are on."""
    suspended_checks: frozenset[str] = frozenset()
    """The checks that were asked for, but that `only_regions` switches off."""
    text_tolerant: bool = False
    threshold: float = 0.95
    position_tolerance: float = POSITION_TOLERANCE
    forbid: frozenset[str] = frozenset()
    password: str | None = field(default=None, repr=False)

    def updated(self, arguments: OptionArguments) -> "Options":
        """Apply a call's arguments: masks add to the present ones, and the rest replace them."""
        if unknown := sorted(arguments.keys() - _READERS.keys()):
            raise OptionError(f"There is no option {unknown[0]!r}; choose from {', '.join(_READERS)}.")
        given = {name: _READERS[name](value) for name, value in arguments.items() if value is not None}
        for mask in given.keys() & MASK_OPTIONS:
            given[mask] = tuple(dict.fromkeys(getattr(self, mask) + given[mask]))
        given.setdefault("only_regions", self.only_regions)
        options = replace(self.without_only_regions(), **given)
        if not options.only_regions:
            return options
        placed = frozenset(check for check in options.checks if CHECKS[check].has_place)
        if not placed:
            raise OptionError("only_regions leaves none of the checks, so nothing would be compared.")
        return replace(options, checks=placed, suspended_checks=options.checks - placed)

    def without_only_regions(self) -> "Options":
        checks = self.checks | self.suspended_checks
        return replace(self, only_regions=(), checks=checks, suspended_checks=frozenset())

    def refuse_pages_past(self, page_count: int) -> None:
        named = [("pages", pages.first) for pages in self.pages or ()]
        named += [("ignore_regions", region.page or 1) for region in self.ignore_regions]
        named += [("only_regions", region.page or 1) for region in self.only_regions]
        for option, page in named:
            if abs(page) > page_count:
                raise OptionError(f"{option} names page {page}, but the PDF ends at page {page_count}.")
        if self.only_regions and not self.kept_pages(page_count):
            raise OptionError("only_regions names no page that pages keeps, so nothing would be compared.")

    def kept_pages(self, page_count: int) -> Sequence[int]:
        kept: set[int] = set()
        for pages in self.pages or [PageRange(1, is_open=True)]:
            kept.update(pages.numbers(page_count))
        if self.only_regions:
            return [page for page in sorted(kept) if _boxes_on(page, page_count, self.only_regions)]
        return sorted(kept)

    def ignored_boxes(self, page: int, page_count: int) -> list[Box]:
        """The boxes of `ignore_regions`."""
        return _boxes_on(page, page_count, self.ignore_regions)

    def compared_boxes(self, page: int, page_count: int) -> list[Box]:
        """What `ignore_regions` leaves of `only_regions`."""
        ignored, compared = self.ignored_boxes(page, page_count), []
        for box in _boxes_on(page, page_count, self.only_regions):
            compared += uncovered_parts(box, ignored)
        return compared

    def masked_boxes(self, page: int, page_count: int) -> list[Box]:
        """Where nothing is compared. Whatever lies outside `only_regions` is enclosed by one of them."""
        if not self.only_regions:
            return self.ignored_boxes(page, page_count)
        return maximal_empty_boxes(_EVERYWHERE, self.compared_boxes(page, page_count))

    def is_in_view(self, problem: Problem, page_count: int) -> bool:
        """With `only_regions`, a problem counts only if it overlaps one of them."""
        if not self.only_regions:
            return True
        if not problem.page or not problem.region:
            return False
        return any(map(box_of(problem.region).overlaps, self.compared_boxes(problem.page, page_count)))

    @property
    def has_masks(self) -> bool:
        return bool(self.ignore_text or self.ignore_regions)

    def without_patterns(self, texts: Collection[str]) -> "Options":
        rest = (pattern for pattern in self.ignore_text if pattern_text(pattern) not in texts)
        return replace(self, ignore_text=tuple(rest))

    def recorded(self) -> dict[str, list[str]]:
        """In the words that a snapshot stores. Defaults and the password are left out."""
        checks = self.checks | self.suspended_checks
        recorded = {
            "ignore_text": sorted(map(pattern_text, self.ignore_text)),
            "ignore_regions": sorted(map(_region_text, self.ignore_regions)),
            "only_regions": sorted(map(_region_text, self.only_regions)),
            "pages": [str(page) for page in self.pages or ()],
            "checks": [] if checks == DEFAULT_CHECKS else sorted(checks),
            "threshold": [f"{self.threshold:g}"] if self.text_tolerant else [],
            "position_tolerance": [f"{self.position_tolerance:g}"]
            if self.position_tolerance != POSITION_TOLERANCE
            else [],
        }
        return {name: values for name, values in recorded.items() if values}


def recorded_options(recorded: Mapping[str, Sequence[str]], password: str | None) -> Options:
    """The options that a snapshot was made with. Raises `OptionError` for any that cannot be read."""
    try:
        tolerances = {name: float(recorded[name][0]) for name in TOLERANCES & recorded.keys()}
    except (ValueError, IndexError):
        raise OptionError("A tolerance is not a number.") from None
    arguments: OptionArguments = {
        "ignore_text": recorded.get("ignore_text"),
        "ignore_regions": parse_regions("ignore_regions", recorded.get("ignore_regions", ())),
        "only_regions": parse_regions("only_regions", recorded.get("only_regions", ())),
        "pages": recorded.get("pages") or None,
        "checks": recorded.get("checks"),
        "text_tolerant": "threshold" in tolerances,
        "threshold": tolerances.get("threshold"),
        "position_tolerance": tolerances.get("position_tolerance"),
        "password": password,
    }
    return Options().updated(arguments)


def parse_regions(option: str, texts: Iterable[str]) -> list[Region]:
    """Read each `x,y,width,height[,page]`, the form used in ini files and on the command line."""
    regions = []
    for text in texts:
        try:
            x, y, width, height, *rest = re.split(r"\s*,\s*|\s+", text.strip())
            (page,) = map(int, rest) if rest else (None,)
            regions.append(Region(float(x), float(y), float(width), float(height), page))
        except ValueError:
            raise OptionError(f"{option} takes x,y,width,height[,page], not {text!r}.") from None
    return regions


def _boxes_on(page: int, page_count: int, regions: Iterable[Region]) -> list[Box]:
    here = (None, page, page - page_count - 1)
    return [box_of(region) for region in regions if region.page in here]


def pattern_text(pattern: re.Pattern[str]) -> str:
    """With its flags, as a snapshot writes it."""
    letters = {re.ASCII: "a", re.IGNORECASE: "i", re.MULTILINE: "m", re.DOTALL: "s", re.VERBOSE: "x"}
    flags = "".join(letter for flag, letter in letters.items() if pattern.flags & flag)
    prefix = f"(?{flags})" if flags else ""
    return prefix + pattern.pattern.removeprefix(prefix)


def _region_text(region: Region) -> str:
    numbers = (region.x, region.y, region.width, region.height, region.page)
    return ",".join(f"{float(number):g}" for number in numbers if number is not None)


def _listed(value: object) -> list[object]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str | bytes) else [value]


def _is_whole(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def _is_finite(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def _pattern(value: object) -> re.Pattern[str]:
    if isinstance(value, re.Pattern) and isinstance(value.pattern, str):
        return value
    if not isinstance(value, str):
        raise OptionError(f"ignore_text takes strings or compiled text regexes, not {value!r}.")
    try:
        return re.compile(value)
    except re.error as error:
        raise OptionError(f"ignore_text has a bad regex, {value!r}: {error}.") from None


def _regions(option: str, value: object) -> tuple[Region, ...]:
    return tuple(_region(option, region) for region in _listed(value))


def _region(option: str, value: object) -> Region:
    if not isinstance(value, Region):
        raise OptionError(f"{option} takes Region(x, y, width, height, page), not {value!r}.")
    if not all(map(_is_finite, (value.x, value.y, value.width, value.height))):
        raise OptionError(f"{option} needs finite numbers in {value!r}.")
    if value.width <= 0 or value.height <= 0:
        raise OptionError(f"{option} needs a width and a height above 0 in {value!r}.")
    if value.page is not None and (not _is_whole(value.page) or value.page == 0):
        raise OptionError(f"{option} counts pages from 1, or back from -1, unlike {value!r}.")
    return value


def _pages(value: object) -> tuple[PageRange, ...]:
    ranges: set[PageRange] = set()
    for given in _listed(value):
        if isinstance(given, str):
            for part in given.replace(",", " ").split():
                ranges.update(_parse_pages(part))
        else:
            ranges.add(PageRange(_page_number(given)))
    if not ranges:
        raise OptionError("pages is empty, so nothing would be compared.")
    return tuple(sorted(ranges, key=lambda pages: (pages.first < 0, pages)))


def _parse_pages(text: str) -> list[PageRange]:
    if match := re.fullmatch(r"(-?\d{1,5})(-?)", text):
        return [PageRange(_page_number(int(match[1])), is_open=bool(match[2]))]
    match = re.fullmatch(r"(\d{1,5})-(\d{1,5})", text)
    if not match or int(match[1]) > int(match[2]):
        raise OptionError(f"pages takes numbers and ranges such as 1,3-5,8- or -1, not {text!r}.")
    return [PageRange(_page_number(page)) for page in range(int(match[1]), int(match[2]) + 1)]


def _page_number(value: Any) -> int:
    if not _is_whole(value) or not 1 <= abs(value) <= MAX_PAGES:
        raise OptionError(
            f"pages takes page numbers from 1 to {MAX_PAGES:,}, or back from -1, not {value!r}."
        )
    return int(value)


def _checks(value: object) -> frozenset[str]:
    checks = _listed(value)
    if not checks:
        raise OptionError("checks is empty, so nothing would be compared.")
    for check in checks:
        if not isinstance(check, str) or check not in CHECKS:
            raise OptionError(f"checks has no check named {check!r}; choose from {', '.join(CHECKS)}.")
    return frozenset(map(str, checks))


def _forbid(value: object) -> frozenset[str]:
    kinds = _listed(value)
    for kind in kinds:
        if not isinstance(kind, str) or kind not in (*PROBLEM_CHECKS, "all"):
            raise OptionError(
                f"forbid has no kind named {kind!r}; choose from {', '.join(PROBLEM_CHECKS)}, or all."
            )
    return frozenset(PROBLEM_CHECKS if "all" in kinds else map(str, kinds))


def _text_tolerant(value: object) -> bool:
    if not isinstance(value, bool):
        raise OptionError(f"text_tolerant takes True or False, not {value!r}.")
    return value


def _threshold(value: Any) -> float:
    if not _is_finite(value) or not 0 <= value <= 1:
        raise OptionError(f"threshold takes a number from 0 to 1, not {value!r}.")
    return float(value)


def _position_tolerance(value: Any) -> float:
    if not _is_finite(value) or not 0 <= value <= MAX_POSITION_TOLERANCE:
        raise OptionError(
            f"position_tolerance takes points from 0 to {MAX_POSITION_TOLERANCE}, not {value!r}."
        )
    return float(value)


def _password(value: object) -> str:
    if not isinstance(value, str):
        given = value if isinstance(value, type) else type(value)
        raise OptionError(f"password takes a str, not {given.__name__}.")
    return Password(value)


_READERS: dict[str, Any] = {
    "ignore_text": lambda value: tuple(map(_pattern, _listed(value))),
    "ignore_regions": partial(_regions, "ignore_regions"),
    "only_regions": partial(_regions, "only_regions"),
    "pages": _pages,
    "checks": _checks,
    "text_tolerant": _text_tolerant,
    "threshold": _threshold,
    "position_tolerance": _position_tolerance,
    "forbid": _forbid,
    "password": _password,
}
