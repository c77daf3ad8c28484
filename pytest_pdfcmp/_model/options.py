"""The options of a comparison, checked once and frozen."""

import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral, Real
from typing import Any, TypedDict

from pytest_pdfcmp._model.changes import PROBLEM_CHECKS
from pytest_pdfcmp._model.checks import CHECKS, DEFAULT_CHECKS
from pytest_pdfcmp._model.errors import OptionError
from pytest_pdfcmp._model.geometry import Box, Region, box_of
from pytest_pdfcmp._model.limits import MAX_PAGES

# In points. Rewriting a file moves words by up to 0.2; the smallest move worth a failure is about 1.
POSITION_TOLERANCE = 0.5
MAX_POSITION_TOLERANCE = 72
MASK_OPTIONS = frozenset({"ignore_text", "ignore_regions"})
# These shape no part of a snapshot. It records them only for `pdfcmp diff`.
TOLERANCES = frozenset({"threshold", "position_tolerance"})


class Password(str):
    """Shows as nothing among a traceback's local variables."""

    def __repr__(self) -> str:
        return "<hidden>"


class OptionArguments(TypedDict, total=False):
    """The options as a caller may write them. docs/options.md explains each."""

    ignore_text: str | re.Pattern[str] | Iterable[str | re.Pattern[str]] | None
    ignore_regions: Region | Iterable[Region] | None
    pages: int | Iterable[int] | None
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
    pages: tuple[int, ...] | None = None
    checks: frozenset[str] = DEFAULT_CHECKS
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
        return replace(self, **given)

    def refuse_pages_past(self, page_count: int) -> None:
        named = [("pages", page) for page in self.pages or ()]
        named += [("ignore_regions", region.page or 1) for region in self.ignore_regions]
        for option, page in named:
            if abs(page) > page_count:
                raise OptionError(f"{option} names page {page}, but the PDF ends at page {page_count}.")

    def kept_pages(self, page_count: int) -> Sequence[int]:
        return [page for page in self.pages or range(1, page_count + 1) if page <= page_count]

    def masked_boxes(self, page: int, page_count: int) -> list[Box]:
        here = (None, page, page - page_count - 1)
        return [box_of(region) for region in self.ignore_regions if region.page in here]

    @property
    def has_masks(self) -> bool:
        return bool(self.ignore_text or self.ignore_regions)

    def without_patterns(self, texts: Collection[str]) -> "Options":
        rest = (pattern for pattern in self.ignore_text if pattern_text(pattern) not in texts)
        return replace(self, ignore_text=tuple(rest))

    def recorded(self) -> dict[str, list[str]]:
        """In the words that a snapshot stores. Defaults and the password are left out."""
        recorded = {
            "ignore_text": sorted(map(pattern_text, self.ignore_text)),
            "ignore_regions": sorted(map(_region_text, self.ignore_regions)),
            "pages": [str(page) for page in self.pages or ()],
            "checks": [] if self.checks == DEFAULT_CHECKS else sorted(self.checks),
            "threshold": [f"{self.threshold:g}"] if self.text_tolerant else [],
            "position_tolerance": [f"{self.position_tolerance:g}"]
            if self.position_tolerance != POSITION_TOLERANCE
            else [],
        }
        return {name: values for name, values in recorded.items() if values}


def recorded_options(recorded: Mapping[str, Sequence[str]], password: str | None) -> Options:
    """Those that a snapshot was made with. Raises `OptionError` for any that cannot be read."""
    try:
        tolerances = {name: float(recorded[name][0]) for name in TOLERANCES & recorded.keys()}
    except (ValueError, IndexError):
        raise OptionError("A tolerance is not a number.") from None
    arguments: OptionArguments = {
        "ignore_text": recorded.get("ignore_text"),
        "ignore_regions": list(map(parse_region, recorded.get("ignore_regions", ()))),
        "pages": parse_pages(",".join(recorded.get("pages", ()))) or None,
        "checks": recorded.get("checks"),
        "text_tolerant": "threshold" in tolerances,
        "threshold": tolerances.get("threshold"),
        "position_tolerance": tolerances.get("position_tolerance"),
        "password": password,
    }
    return Options().updated(arguments)


def parse_region(text: str) -> Region:
    """Read `x,y,width,height[,page]`, the form used in ini files and on the command line."""
    try:
        x, y, width, height, *rest = re.split(r"\s*,\s*|\s+", text.strip())
        (page,) = map(int, rest) if rest else (None,)
        return Region(float(x), float(y), float(width), float(height), page)
    except ValueError:
        raise OptionError(f"ignore_regions takes x,y,width,height[,page], not {text!r}.") from None


def parse_pages(text: str) -> list[int]:
    """Read a list such as `1,3-5`."""
    pages: list[int] = []
    for part in text.replace(",", " ").split():
        match = re.fullmatch(r"(\d{1,5})(?:-(\d{1,5}))?", part)
        if not match or not (span := range(int(match[1]), int(match[2] or match[1]) + 1)):
            raise OptionError(f"pages takes numbers and ranges such as 1,3-5, not {part!r}.")
        pages += span
    return pages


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


def _region(value: object) -> Region:
    if not isinstance(value, Region):
        raise OptionError(f"ignore_regions takes Region(x, y, width, height, page), not {value!r}.")
    if not all(map(_is_finite, (value.x, value.y, value.width, value.height))):
        raise OptionError(f"ignore_regions needs finite numbers in {value!r}.")
    if value.width <= 0 or value.height <= 0:
        raise OptionError(f"ignore_regions needs a width and a height above 0 in {value!r}.")
    if value.page is not None and (not _is_whole(value.page) or value.page == 0):
        raise OptionError(f"ignore_regions counts pages from 1, or back from -1, unlike {value!r}.")
    return value


def _pages(value: object) -> tuple[int, ...]:
    pages: list[Any] = _listed(value)
    if not pages:
        raise OptionError("pages is empty, so nothing would be compared.")
    for page in pages:
        if not _is_whole(page) or not 1 <= page <= MAX_PAGES:
            raise OptionError(f"pages takes page numbers from 1 to {MAX_PAGES:,}, not {page!r}.")
    return tuple(sorted(set(map(int, pages))))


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
    "ignore_regions": lambda value: tuple(map(_region, _listed(value))),
    "pages": _pages,
    "checks": _checks,
    "text_tolerant": _text_tolerant,
    "threshold": _threshold,
    "position_tolerance": _position_tolerance,
    "forbid": _forbid,
    "password": _password,
}
