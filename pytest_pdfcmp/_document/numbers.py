"""Reads numbers as documents write them: what each means, and the form that it is in."""

import re
from collections.abc import Iterator, Mapping
from datetime import date
from decimal import Decimal
from typing import NamedTuple

Form = Mapping[str, str]
"""How a value is written, aspect by aspect. It lacks those that the value does not show."""

_CODES = (
    "AED AUD BRL CAD CHF CNY CZK DKK EUR GBP HKD HUF ILS INR JPY KRW MXN NOK NZD PLN RON SEK SGD TRY USD ZAR"
)
_CURRENCY = rf"[$¢-¥\u20a0-\u20c0]|(?<![^\W\d])(?:{'|'.join(_CODES.split())}|kr|zł|Kč|Ft)(?![^\W\d])"
_NUMBER = re.compile(
    rf"""(?<![A-Za-z\d.,/^_-])
    (?P<lead>[-−–+])? (?P<before>(?:{_CURRENCY})\ ?)? (?P<sign>[-−–])?
    (?P<digits>\d{{1,3}}(?:[\ \xa0\u202f]\d{{3}})+(?:[.,]\d+)? | \d+(?:[.,'’]\d+)*)
    (?P<trail>[-−](?![^\ ]))? (?P<after>\ ?(?:%|{_CURRENCY}))?
    (?![A-Za-z\d]|[.,/:-]\d)""",
    re.VERBOSE,
)
DIGITS_TEXT = re.compile(r"\d(?:[\d.,]*\d)?")
"""With any separators between them, whatever they mean."""
AMOUNT_TEXT = re.compile(r"\D{0,4}\d[\d.,' ]*[.,]\d\d\D{0,4}")
"""With two decimals, and perhaps a sign or a currency."""
# A longer run of digits is an account or a reference.
MAX_DIGITS = 15


class Written(NamedTuple):
    """A number or a date in a text."""

    start: int
    end: int
    meaning: Decimal | date
    form: Form
    unit: str = ""
    """A currency, or the percent sign."""


def decimal_marks(text: str) -> Iterator[str]:
    """The decimal mark of each number that can be read in only one way."""
    for found in _NUMBER.finditer(text):
        readings = [_parts(found["digits"], mark) for mark in ".,"]
        if readings.count(None) == 1:
            yield "." if readings[0] else ","


def numbers_in(text: str, decimal_mark: str) -> Iterator[Written]:
    """The document's `decimal_mark` tells what 1,234 means. Without one, it is over a thousand."""
    for found in _NUMBER.finditer(text):
        readings = {mark: parts for mark in ".," if (parts := _parts(found["digits"], mark))}
        if not readings:
            continue
        usual = decimal_mark if decimal_mark in readings else min(readings, key=lambda m: len(readings[m][1]))
        yield _written(found, usual, *readings[usual])


def _parts(digits: str, mark: str) -> tuple[list[str], str, str] | None:
    """Its groups of digits, its fraction and what parts the groups, if it can have this decimal mark."""
    whole, _, fraction = digits.partition(mark)
    groups, separators = re.split(r"\D", whole), set(re.findall(r"\D", whole))
    is_grouped_well = not groups[1:] or (
        len(separators) == 1
        and len(groups[0]) <= 3
        and len(groups[-1]) == 3
        and all(len(group) in (2, 3) for group in groups[1:])  # India groups by two.
    )
    is_padded = whole[0] == "0" and whole != "0"
    is_too_long = sum(map(len, groups)) + len(fraction) > MAX_DIGITS
    if not is_grouped_well or is_padded or is_too_long or (fraction and not fraction.isdecimal()):
        return None
    return groups, fraction, "".join(separators)


def _written(found: re.Match[str], mark: str, groups: list[str], fraction: str, separator: str) -> Written:
    start, end = found.span()
    lead, before, sign, trail, after = (
        found[name] or "" for name in ("lead", "before", "sign", "trail", "after")
    )
    whole = "".join(groups)
    form = {"decimals": str(len(fraction))}
    if fraction:
        form["decimal mark"] = mark
    if len(whole) > 3:
        form["grouping"] = separator
        form["group sizes"] = "2" if any(len(group) == 2 for group in groups[1:]) else "3"
    unit = (before or after).strip()
    if unit:
        form["percent" if unit == "%" else "currency"] = f"{before}#{after}".replace(unit, "¤", 1)
    if found.string[:start] + found.string[end:] == "()":  # In a sentence, brackets are only brackets.
        start, end, lead, trail = 0, end + 1, f"({lead}", f"{trail})"
    is_negative = bool(sign or trail or lead.strip("+"))
    if is_negative:
        form["minus"] = f"{lead}{'¤' if sign and before else ''}{sign}#{trail}"
    else:
        form["plus"] = f"{lead}#"
    meaning = Decimal(f"{'-' if is_negative else ''}{whole}.{fraction or 0}")
    return Written(start, end, meaning, form, unit)


def with_grouping(form: Form) -> Form:
    """Add the usual thousands separator for the decimal mark, since a number under 1,000 shows none."""
    return {"grouping": {".": ",", ",": "."}.get(form.get("decimal mark", ""), ""), **form}


def write_number(number: Decimal, form: Form) -> str:
    whole, _, fraction = f"{abs(number):.{form['decimals']}f}".partition(".")
    size = form.get("group sizes", "3")
    text = re.sub(rf"(?<=\d)(?=(?:\d{{{size}}})*\d{{3}}$)", form.get("grouping", ""), whole)
    if fraction:
        text += form.get("decimal mark", ".") + fraction
    text = form.get("currency", form.get("percent", "#").replace("¤", "%")).replace("#", text)
    sign = form.get("minus", "-#") if number < 0 else form.get("plus", "#")
    return sign.replace("¤", "").replace("#", text)
