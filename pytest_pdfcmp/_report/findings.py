"""One comparison's changes as a run groups them, in plain values that can pass between processes."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

from pytest_pdfcmp._compare.causes import cause_id
from pytest_pdfcmp._model.changes import Change, Comparison
from pytest_pdfcmp._model.claims import Claim, Rule
from pytest_pdfcmp._model.escaping import printable
from pytest_pdfcmp._model.files import digest_of
from pytest_pdfcmp._report.lines import Manner, change_line
from pytest_pdfcmp._report.rule_wording import describe_place, describe_rule
from pytest_pdfcmp._report.value_wording import name_of
from pytest_pdfcmp._report.wording import NEITHER_PARENT

# A finding's further changes are only counted. Its failure lists them all.
MAX_LINES = 20
# A document with more distinct places than this has them from its data, so no other test shares them.
MAX_KEPT_VALUES = 1000
FOLLOWING = "following"
"""The rule key of all values that follow from others, so that they are told together."""


class Unit(NamedTuple):
    """A claim, with its words."""

    rule_key: str
    key: str
    rule: str = ""
    """Empty where the change's own line says it best."""
    short_rule: str = ""
    place: str = ""
    heads_its_changes: bool = False
    """Whether a message lists its changes under the rule, which says more than their summaries do."""
    tally: str = ""
    """What is true of all its changes, where they are counted in place of being named."""
    site: str = ""
    needs_its_place: bool = False
    """Whether the change's own line lacks the words around it."""


class Finding(NamedTuple):
    """The changes of one document that make the same claims."""

    key: str
    kind: str
    units: Sequence[Unit]
    """Alternatives: an amount that rose by 5.00 may also have risen by a fifth."""
    lines: Sequence[str]
    short_line: str
    size: int
    """How many changes. An omission has none."""
    breaks: str
    """For an exception: the key of the claim that should have held in its place, or else its own."""
    has_followers: bool
    values: Sequence[str]
    """The test's own data that it brings."""

    def as_json(self) -> dict[str, Any]:
        return self._asdict() | {"units": [unit._asdict() for unit in self.units]}

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Finding":
        return cls(**fields)._replace(units=[Unit(**unit) for unit in fields["units"]])


def changes_by_finding(comparison: Comparison) -> dict[str, list[Change]]:
    """By the finding's key."""
    found = defaultdict(list)
    for change in comparison.changes:
        if not change.follows:
            found[cause_id(change)].append(change)
    return found


def findings_of(comparison: Comparison) -> list[Finding]:
    """For a comparison that has been put into words."""
    return [_finding(key, changes) for key, changes in changes_by_finding(comparison).items()]


def _finding(key: str, changes: Sequence[Change]) -> Finding:
    first = changes[0]
    # Without a rule, changes share a finding only where they are the same.
    shown = changes[:MAX_LINES] if first.claims else [first]
    units = [_unit(claim, first) for claim in first.claims] or [Unit(key, key)]
    return Finding(
        key,
        first.kind,
        list(map(_from_neither_parent, units)) if first.is_from_neither_parent else units,
        list(dict.fromkeys(change_line(change, Manner(in_full=True)) for change in shown)),
        change_line(first),
        len(changes),
        first.breaks.key if first.breaks else key if first.is_exception else "",
        any(change.has_followers for change in changes),
        [f'"{printable(value)}"' for value in dict.fromkeys(first.values)],
    )


def _unit(claim: Claim, change: Change) -> Unit:
    follows = claim.rule in (Rule.SUM, Rule.ECHO) and not change.breaks
    return Unit(
        FOLLOWING if follows else claim.rule_key,
        claim.key,
        describe_rule(claim, change, Manner(in_full=True)),
        describe_rule(claim, change, Manner()),
        describe_place(claim, change),
        claim.rule in (Rule.FORMAT, Rule.AMOUNT, Rule.STYLE, Rule.ORDER) and not change.breaks,
        _tally(claim) if not change.breaks else "",
        _site_key(claim.site) if claim.site and not change.is_stale else "",
        claim.rule == Rule.WORDS
        and bool(claim.place and claim.place.relation in ("above", "below", "table")),
    )


def _from_neither_parent(unit: Unit) -> Unit:
    """For a change that a merge brought in by itself: it is not grouped with the same edit from a branch."""
    return unit._replace(
        rule_key=f"merged {unit.rule_key}",
        key=f"merged {unit.key}",
        rule=unit.rule and NEITHER_PARENT + unit.rule,
        short_rule=unit.short_rule and NEITHER_PARENT + unit.short_rule,
    )


def _tally(claim: Claim) -> str:
    if claim.rule != Rule.FORMAT:
        return ""
    return "values rounded" if claim.what == "rounded numbers" else "values unchanged"


def _site_key(site: str) -> str:
    return digest_of(site)[:12]


def kept_values_of(comparison: Comparison) -> dict[str, str]:
    """A sentence about each value that did not change, by its site."""
    claims = chain.from_iterable(change.claims for change in comparison.changes)
    changed = {claim.site for claim in claims}
    kept = [value for value in comparison.kept_values if value.site not in changed][:MAX_KEPT_VALUES]
    return {
        _site_key(value.site): printable(f"{name_of(value.place)} still has {value.text}") for value in kept
    }
