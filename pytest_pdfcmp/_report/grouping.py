"""Groups the findings of a run into causes.

The unit is a rule at a place. Units of one rule that occur in the same tests are one cause, so a place that
only some tests have is a cause of its own.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import chain

from pytest_pdfcmp._model.escaping import listed
from pytest_pdfcmp._model.files import digest_of
from pytest_pdfcmp._report.findings import FOLLOWING, Finding, Unit
from pytest_pdfcmp._report.omissions import UnitFindings, omissions

# A cause's short text names so many places, and counts the rest.
MAX_PLACES = 6
# Its full text names so many of the values that no rule predicts.
MAX_VALUES = 200


@dataclass
class Cause:
    units: list[Unit] = field(default_factory=list)
    findings: dict[str, list[Finding]] = field(default_factory=dict)
    """By the id of their test."""

    @property
    def key(self) -> str:
        """Equal for the same cause in any run."""
        return digest_of(*sorted(unit.key for unit in self.units))[:8]

    @property
    def first(self) -> Finding:
        return next(iter(self.findings.values()))[0]

    @property
    def all_findings(self) -> Iterator[Finding]:
        return chain.from_iterable(self.findings.values())

    @property
    def is_exception(self) -> bool:
        return bool(self.first.breaks)

    @property
    def is_told_by_its_rule(self) -> bool:
        """Whether its text states its rule. Otherwise the line of its first change stands for all."""
        lines = set(chain.from_iterable(finding.lines for finding in self.all_findings))
        unit = self.units[0]
        return unit.needs_its_place or (len(lines) > 1 and bool(unit.rule or unit.rule_key == FOLLOWING))

    def text(self, *, in_full: bool) -> str:
        line = self.first.lines[0] if in_full else self.first.short_line
        if not self.is_told_by_its_rule:
            return line
        if self.is_exception and len(self.findings) == 1 and (told := self._each_exception(in_full=in_full)):
            return told
        own = [unit for unit in self.units if unit.rule_key != FOLLOWING]
        following = [unit for unit in self.units if unit.rule_key == FOLLOWING]
        parts = []
        if own:
            rule = own[0].rule if in_full else own[0].short_rule
            told = " ".join(
                filter(None, [rule, _places(own, in_full=in_full), self._values_text(in_full=in_full)])
            )
            parts.append(told if rule else line)
        if following:
            verb = "follow" if len({unit.place for unit in following}) > 1 else "follows"
            parts.append(
                f"{_places(following, in_full=in_full)} {verb}{'' if own else ' from other changes'}"
            )
        return "; ".join(parts)

    def _each_exception(self, *, in_full: bool) -> str:
        """Those of one test with their values, if they are few. They share their summary."""
        (findings,) = self.findings.values()
        if len(findings) > MAX_PLACES // 2 or any(finding.lines[1:] for finding in findings):
            return ""
        first, *others = (finding.lines[0] if in_full else finding.short_line for finding in findings)
        return "; ".join([first, *(line.partition("  ")[2] for line in others)])

    def _values_text(self, *, in_full: bool) -> str:
        """What it says of the tests' own values."""
        if tally := self.units[0].tally:
            return f"({sum(finding.size for finding in self.all_findings):,} of them, {tally})"
        values = list(dict.fromkeys(chain.from_iterable(finding.values for finding in self.all_findings)))
        most = MAX_VALUES if in_full else MAX_PLACES
        if values[most + 1 :]:
            values[most:] = [f"{len(values) - most:,} more"]
        return f"with each test's own values: {listed(values)}" if values else ""

    def merge(self, other: "Cause") -> None:
        self.units += other.units
        for test, findings in other.findings.items():
            self.findings.setdefault(test, []).extend(findings)


def _places(units: Sequence[Unit], *, in_full: bool) -> str:
    places = list(dict.fromkeys(unit.place for unit in units if unit.place))
    if places[MAX_PLACES + 1 :] and not in_full:
        places[MAX_PLACES:] = [f"at {len(places) - MAX_PLACES} more places"]
    return listed(places) if places else ""


def grouped(
    tests: Mapping[str, Sequence[Finding]], kept: Mapping[str, Mapping[str, str]] | None = None
) -> list[Cause]:
    """Exceptions come first, and then the rarest. `kept` has each test's unchanged values, by their sites."""
    excepted = defaultdict(set)
    for test, findings in tests.items():
        for finding in findings:
            excepted[finding.breaks].add(test)
    units = _by_unit(tests, excepted)
    for test, finding in list(omissions(list(units.values()), kept or {})):
        excepted[finding.breaks].add(test)
        (unit,) = finding.units
        units.setdefault(unit.key, UnitFindings(unit, {})).findings[test] = [finding]

    causes: dict[tuple[str, frozenset[str], bool], Cause] = {}
    for unit, findings_by_test in units.values():
        single = Cause([unit], findings_by_test)
        # A test that breaks a rule at one place has a cause for that, and need not split the rule's.
        is_usual = len(excepted[unit.key]) <= len(single.findings)
        having = frozenset({*single.findings, *(excepted[unit.key] if is_usual else ())})
        causes.setdefault((unit.rule_key, having, single.is_exception), Cause()).merge(single)

    sources = defaultdict(list)
    for (rule_key, having, is_exception), cause in causes.items():
        if rule_key != FOLLOWING and not is_exception and _has_followers(cause):
            sources[having].append(cause)
    for having, found in sources.items():
        if len(found) == 1 and (following := causes.pop((FOLLOWING, having, False), None)):
            found[0].merge(following)
    return sorted(causes.values(), key=lambda cause: (not cause.is_exception, len(cause.findings)))


def _has_followers(cause: Cause) -> bool:
    return any(finding.has_followers for finding in cause.all_findings)


def _by_unit(
    tests: Mapping[str, Sequence[Finding]], excepted: Mapping[str, set[str]]
) -> dict[str, UnitFindings]:
    tests_by_unit = defaultdict(set)
    for test, findings in tests.items():
        for unit in chain.from_iterable(finding.units for finding in findings):
            tests_by_unit[unit.key].add(test)
    chosen = cache(lambda *keys: _chosen(keys, tests_by_unit, excepted))
    singles: dict[str, UnitFindings] = {}
    for test, findings in tests.items():
        for finding in findings:
            unit = finding.units[chosen(*(unit.key for unit in finding.units))]
            singles.setdefault(unit.key, UnitFindings(unit, {})).findings.setdefault(test, []).append(finding)
    return singles


def _chosen(
    keys: Sequence[str], tests_by_unit: Mapping[str, set[str]], excepted: Mapping[str, set[str]]
) -> int:
    """Which of a finding's alternatives tells it: the first that holds in most of the widest one's tests.

    So a test that only a looser claim would join to the others keeps a cause of its own.
    """
    for at, key in enumerate(keys):
        # Where most tests kept a place as it was, a rule for all places does not speak for that one.
        if len(excepted.get(key, ())) > len(tests_by_unit[key]):
            return at
    widest = max((tests_by_unit[key] for key in keys), key=len)
    return next(
        at
        for at, key in enumerate(keys)
        if 2 * len(tests_by_unit[key]) > len(widest) and tests_by_unit[key] <= widest
    )
