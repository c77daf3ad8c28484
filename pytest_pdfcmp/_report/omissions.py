"""Finds omissions: a test has an edit, but keeps a value that changed in most other tests with that edit.

No formula need tie the two, as none ties a due date to the terms of payment.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from pytest_pdfcmp._model.checks import Kind
from pytest_pdfcmp._model.escaping import counted
from pytest_pdfcmp._model.files import digest_of
from pytest_pdfcmp._report.findings import Finding, Unit

_RULE = "did not change as in the other tests with this edit"


class UnitFindings(NamedTuple):
    """A unit, and the findings that it describes, by the id of their test."""

    unit: Unit
    findings: dict[str, list[Finding]]


def omissions(
    units: Sequence[UnitFindings], kept: Mapping[str, Mapping[str, str]]
) -> Iterator[tuple[str, Finding]]:
    """`kept` has the unchanged values of each test, by their sites. Gives each omission with its test."""
    keeping, of_test = defaultdict(list), defaultdict(list)
    for test, values in kept.items():
        for site in values:
            keeping[site].append(test)
    for unit_findings in units:
        for test, findings in unit_findings.findings.items():
            if not findings[0].breaks:
                of_test[test].append(unit_findings)
    for unit, having in units:
        if len(having) < 2:
            continue
        edits = {}
        for test in keeping.get(unit.site, ()):
            if test in having:
                continue
            shared = (own.findings[test][0] for own in of_test[test] if own.findings.keys() >= having.keys())
            if edit := next(shared, None):
                edits[test] = edit
        if len(edits) >= len(having):
            continue
        for test, edit in edits.items():
            others = counted(len(having), "other test")
            line = f"did not follow  {kept[test][unit.site]}, though it changed in {others}"
            own = Unit(digest_of(_RULE), digest_of(_RULE, unit.key), _RULE, _RULE, unit.place)
            # It is pictured by the edit that it should have gone with.
            yield test, Finding(edit.key, Kind.TEXT, [own], [line], line, 0, unit.key, False, ())
