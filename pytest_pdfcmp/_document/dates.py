"""Reads dates as documents write them: the day that each means, and the form that it is in."""

import re
from collections.abc import Iterator
from datetime import date
from functools import lru_cache

from pytest_pdfcmp._document.numbers import Form, Written

# A date without its year is put in this one, and a year without its century is counted from it.
LEAP_YEAR = 2000
_MONTHS = {
    "en": "January February March April May June July August September October November December",
    "de": "Januar Februar März April Mai Juni Juli August September Oktober November Dezember",
    "fr": "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "es": "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "it": "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
    "nl": "januari februari maart april mei juni juli augustus september oktober november december",
    "pt": "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
}
_NAME, _YEAR = r"(?P<m>[^\W\d]{3,10})", r"(?P<y>(?:19|20)\d\d)"
_DAY = r"(?P<d>\d\d?)(?P<ordinal>st|nd|rd|th)?"
_PATTERNS = [
    re.compile(rf"(?<![A-Za-z\d.,/]){pattern}(?![A-Za-z\d]|[.,/-]\d)")
    for pattern in (
        rf"{_DAY}(?P<first>\.? (?:de )?|-){_NAME}(?P<second>[.,]? (?:de )?|-){_YEAR}",
        rf"{_NAME}(?P<first>\.? ){_DAY}(?P<second>,? ){_YEAR}",
        rf"{_DAY}(?P<first>\.? )(?=[A-Z]){_NAME}(?P<second>)(?P<y>)",
        rf"(?=[A-Z]){_NAME}(?P<first> ){_DAY}(?P<second>)(?P<y>)",
        r"(?P<d>\d\d)(?P<first>\.)(?P<m>\d\d)(?P<second>\.)(?P<y>)",
        rf"{_YEAR}(?P<first>[-./年])(?P<m>\d\d?)(?P<second>[-./月])(?P<d>\d\d?)(?P<last>日)?",
        rf"(?P<d>\d\d?)(?P<first>[-./])(?P<m>\d\d?)(?P<second>(?P=first)){_YEAR}",
        r"(?P<d>\d\d)(?P<first>[-./])(?P<m>\d\d)(?P<second>(?P=first))(?P<y>\d\d)",
        r"(?!\d\d/\d\d/)(?P<d>\d\d?)(?P<first>/)(?P<m>\d\d?)(?P<second>/)(?P<y>\d\d)",
        rf"{_DAY}(?P<first>-){_NAME}(?P<second>-)(?P<y>\d\d)",
    )
]


def date_orders(text: str) -> Iterator[str]:
    """The order, "dmy" or "mdy", of each date in digits that ends in its year and has only one reading."""
    for found in _matches(text):
        orders = list(_readings(found))
        if (
            len(orders) == 1
            and found["m"].isdecimal()
            and found.start("d") < found.start("y") > found.start("m")
        ):
            yield orders[0]


def month_languages(text: str) -> Iterator[str]:
    """Each language that the month names in the text's dates could be in."""
    for found in _matches(text):
        yield from (language for language, _, _ in _months_named(found["m"]))


def dates_in(text: str, usual_order: str, usual_language: str) -> Iterator[Written]:
    """The document's `usual_order`, "dmy" or "mdy", tells what 03/04/2027 means."""
    for found in _matches(text):
        if readings := _readings(found):
            order = usual_order if usual_order in readings else next(iter(readings))
            yield Written(
                *found.span(), readings[order], _form(found, order, readings[order], usual_language)
            )


def is_same_day(old: date, new: date, year_digits: int) -> bool:
    """Compares only the last `year_digits` digits of the year."""
    return (old.month, old.day) == (new.month, new.day) and not (old.year - new.year) % 10**year_digits


def _matches(text: str) -> Iterator[re.Match[str]]:
    for pattern in _PATTERNS:
        yield from pattern.finditer(text)


def _readings(found: re.Match[str]) -> dict[str, date]:
    """The days that a match could mean, by order, such as "dmy"."""
    order = "".join(sorted("dmy", key=found.start))
    day, year = int(found["d"]), int(found["y"] or 0) + (LEAP_YEAR if len(found["y"]) < 4 else 0)
    month = int(found["m"]) if found["m"].isdecimal() else _month_number(found["m"])
    candidates = {order: (month, day)}
    if order == "dmy" and found["m"].isdecimal():
        candidates["mdy"] = day, month
    readings = {}
    for name, (month, day) in candidates.items():
        try:
            readings[name] = date(year, month, day)
        except ValueError:
            continue
    return readings


def _month_number(name: str) -> int:
    return next((number for _, number, _ in _months_named(name)), 0)


@lru_cache(maxsize=256)
def _months_named(name: str) -> list[tuple[str, int, str]]:
    """The language, number and full name of each month that has this name, or is shortened to it."""
    found = []
    for language, names in _MONTHS.items():
        for number, full in enumerate(names.lower().split(), 1):
            if full.startswith(name.lower()):
                found.append((language, number, full))
    # A full name wins over a shortened one. "Mar" is short in many languages.
    return [month for month in found if month[2] == name.lower()] or found


def _name_form(name: str, usual_language: str) -> dict[str, str]:
    months = _months_named(name)
    language, _, full = next((month for month in months if month[0] == usual_language), months[0])
    if len(full) == 3:  # "May" is both short and long.
        return {"language": language}
    return {"language": language, "month name": "long" if full == name.lower() else "short"}


def _form(found: re.Match[str], order: str, day: date, usual_language: str) -> Form:
    parts = found.groupdict()
    form = {
        "order": order,
        "separators": "#".join([parts["first"], parts["second"], parts.get("last") or ""]),
        "year digits": str(len(parts["y"])),
        "ordinal": "yes" if parts.get("ordinal") else "no",
    }
    days, months = (
        (parts["m"], parts["d"]) if order == "mdy" and parts["m"].isdecimal() else (parts["d"], parts["m"])
    )
    form["month"] = "digits" if months.isdecimal() else "capitals" if months.isupper() else "name"
    if day.day < 10:
        form["day digits"] = str(len(days))
    if not months.isdecimal():
        form |= _name_form(months, usual_language)
    elif day.month < 10:
        form["month digits"] = str(len(months))
    return form


def write_march_date(form: Form, day: int) -> str:
    """A day of March 2027, in some form."""
    is_named = form["month"] != "digits"
    name = _MONTHS[form.get("language", "en")].split()[2][: None if form.get("month name") == "long" else 3]
    parts = {
        "d": str(day).zfill(int(form.get("day digits", 1 if is_named else 2)))
        + ("th" if form["ordinal"] == "yes" else ""),
        "m": name if is_named else "3".zfill(int(form.get("month digits", 2))),
        "y": "2027"[4 - int(form["year digits"]) :],
    }
    text = "".join(
        parts[part] + after for part, after in zip(form["order"], form["separators"].split("#"), strict=True)
    )
    return text.replace(name, name.upper()) if form["month"] == "capitals" else text
