"""Format: the same value, written the new way."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from decimal import Decimal

from pytest_pdfcmp._compare.match.values import ValuePair
from pytest_pdfcmp._compare.measure.sites import Site, wider_site
from pytest_pdfcmp._document.dates import write_march_date
from pytest_pdfcmp._document.numbers import Form, with_grouping, write_number
from pytest_pdfcmp._document.values import Value
from pytest_pdfcmp._model.claims import Claim, Rule

SAMPLE = Decimal("1234.50")

_AspectCounts = dict[str, Counter[str]]
"""For each aspect of a format, such as the decimal mark, how often each spelling of it was seen."""


def sort_of(value: Value) -> Hashable:
    """Amounts may get a new format while years, rates and section numbers keep theirs."""
    if value.is_date:
        return value.form["order"], value.form["month"]
    return value.decimals, value.unit == "%"


def is_same_value(pair: ValuePair) -> bool:
    return not pair.has_changed and pair.old.unit == pair.new.unit


def _reformatted_sorts(pairs: Sequence[ValuePair]) -> set[Hashable]:
    """The sorts of value of which at least half were reformatted. One grouped postcode makes no rule."""
    changed: dict[Hashable, set[tuple[str, str | None]]] = defaultdict(set)
    for old, new in pairs:
        aspects = (
            aspect for aspect in {*old.form, *new.form} if old.form.get(aspect) != new.form.get(aspect)
        )
        changed[sort_of(old)].update((aspect, old.form.get(aspect)) for aspect in aspects)
    lead: Counter[Hashable] = Counter()
    for old, new in pairs:
        if any(old.form.get(aspect) == was for aspect, was in changed[sort_of(old)]):
            lead[sort_of(old)] += 1 if old.form != new.form else -1
    return {sort for sort, count in lead.items() if count >= 0}


class Format:
    """How most of some numbers, or of some dates, are written now."""

    def __init__(self, pairs: Sequence[ValuePair]) -> None:
        same = list(filter(is_same_value, pairs))
        self._sorts = _reformatted_sorts(same)
        votes: dict[tuple[str, str | None], Counter[str | None]] = defaultdict(Counter)
        self._old_aspects: _AspectCounts = defaultdict(Counter)
        self._new_aspects: _AspectCounts = defaultdict(Counter)
        for pair in same:
            if sort_of(pair.old) in self._sorts or (not self._sorts and not pair.is_edited):
                for aspect in pair.old.form.keys() | pair.new.form.keys():
                    votes[aspect, pair.old.form.get(aspect)][pair.new.form.get(aspect)] += 1
                for aspect, text in pair.old.form.items():
                    self._old_aspects[aspect][text] += 1
                for aspect, text in pair.new.form.items():
                    self._new_aspects[aspect][text] += 1
        self._now: dict[tuple[str, str | None], str | None] = {}
        for key, counts in votes.items():
            ((commonest, count),) = counts.most_common(1)
            if 2 * count > counts.total():
                self._now[key] = commonest
        self.is_new = any(text != was for (_, was), text in self._now.items())

    def predicts(self, pair: ValuePair) -> bool:
        """Whether the new value's form is the one that the rule gives the old value's."""
        old, new = pair.old.form, pair.new.form
        if sort_of(pair.old) not in self._sorts and (old == new or not pair.has_changed):
            return old == new
        if not pair.has_changed:
            return all(self._expects(aspect, old.get(aspect), new.get(aspect)) for aspect in {*old, *new})
        # Another value may show an aspect that the old one did not, such as how thousands are parted.
        return all(
            self._expects(aspect, old[aspect], text)
            if aspect in old
            else text in (self._new_aspects[aspect] or text)
            for aspect, text in new.items()
        )

    def _expects(self, aspect: str, old: str | None, new: str | None) -> bool:
        return self._now.get((aspect, old), old) == new

    def claim(self, old: Value) -> Claim:
        """The claim of this format, told by a sample value so that it is the same in every test."""
        aspects = {aspect for aspect, _ in self._now} | old.form.keys()
        predicted = {
            aspect: self._now.get((aspect, old.form.get(aspect)), old.form.get(aspect)) for aspect in aspects
        }
        new_form = {aspect: text for aspect, text in predicted.items() if text is not None}
        if old.is_date:
            old_date, new_date = (
                _date_form(self._old_aspects, old.form),
                _date_form(self._new_aspects, new_form),
            )
            padded = [write_march_date(old_date, 5), write_march_date(new_date, 5)]
            # In digits alone, the fifth of March could be the third of May.
            day = 25 if old_date["order"] != new_date["order"] else 5
            before, after = write_march_date(old_date, day), write_march_date(new_date, day)
            return Claim(Rule.FORMAT, "dates", before, after, digest=repr(padded))
        before = _sample(self._old_aspects, old.form, new_form).replace("¤", old.unit)
        after = _sample(self._new_aspects, new_form, old.form).replace("¤", old.unit)
        what = "rounded numbers" if int(new_form["decimals"]) < old.decimals else "numbers"
        return Claim(Rule.FORMAT, what, before, after, digest=repr(sort_of(old)))


def _date_form(seen: _AspectCounts, form: Form) -> dict[str, str]:
    """A date's form, with the aspects that it does not show taken from other dates."""
    return _usual(seen, "day digits", "month digits", "month name") | dict(form)


def _sample(seen: _AspectCounts, own: Form, other: Form) -> str:
    """The sample number in the usual form, with the aspects in which `own` differs from `other`."""
    changed = {aspect: text for aspect, text in own.items() if text != other.get(aspect)}
    form = _usual(seen, "decimal mark", "grouping", "group sizes")
    form["decimals"] = "2" if "decimal mark" in form else "0"
    return write_number(-SAMPLE if "minus" in changed else SAMPLE, {**with_grouping(form), **changed})


def _usual(seen: _AspectCounts, *aspects: str) -> dict[str, str]:
    return {aspect: seen[aspect].most_common(1)[0][0] for aspect in aspects if seen[aspect]}


def formats_of(pairs: Sequence[ValuePair]) -> dict[Value, tuple[Format, Site | None]]:
    """Each new value's format, with its place if that is not the whole document."""
    found: dict[Value, tuple[Format, Site | None]] = {}
    for is_date in (False, True):
        own = [pair for pair in pairs if pair.new.is_date == is_date]
        overall = Format(own)
        found |= {pair.new: (overall, None) for pair in own}
        if not overall.is_new and any(is_same_value(pair) and pair.is_edited for pair in own):
            found.update(_formats_by_place(own))
    return found


def _formats_by_place(pairs: Sequence[ValuePair]) -> Iterator[tuple[Value, tuple[Format, Site]]]:
    places: dict[Hashable, list[ValuePair]] = defaultdict(list)
    for pair in pairs:
        places[wider_site(pair.new.words).digest].append(pair)
    for here in places.values():
        if (format_ := Format(here)).is_new:
            yield from ((pair.new, (format_, wider_site(pair.new.words))) for pair in here)
