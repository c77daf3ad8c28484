"""Puts into words the rules about words and values, and the exceptions to them."""

from dataclasses import replace

from pytest_pdfcmp._model.changes import Change, Segment
from pytest_pdfcmp._model.checks import Subject
from pytest_pdfcmp._model.claims import Claim, Place, Rule
from pytest_pdfcmp._model.escaping import listed, printable
from pytest_pdfcmp._report.lines import LineWriter, Manner

VALUE_RULES = (Rule.WORDS, Rule.FORMAT, Rule.AMOUNT, Rule.SUM, Rule.ECHO)

_FORMULAS = {
    "sum": "the sum above it",
    "column sum": "the sum of its column",
    "row sum": "the sum beside it",
    "totals": "what the totals above it leave",
    "rate sum": "its percentage of the rows with that rate",
    "share": "its percentage",
    "product": "the product beside it",
    "balance": "the running balance",
}
_SITES = {
    "above": 'above "{}"',
    "below": 'below "{}"',
    "at": 'at "{}"',
    "row": 'in the row "{}"',
    "column": 'in the column "{}"',
    "table": 'in the table "{}"',
    "sentence": 'in "{}"',
    "header": "in the header",
    "footer": "in the footer",
    "item": "in the {}",
}


def describe_value_rule(claim: Claim, change: Change, manner: Manner) -> str:
    if change.breaks:
        return printable(" ".join(filter(None, [change.summary, _step(claim)])))
    if claim.rule == Rule.FORMAT:
        return printable(
            f"{claim.what.removeprefix('rounded ')} are written {claim.new} in place of {claim.old}"
        )
    if claim.rule == Rule.AMOUNT:
        return printable(f"{'rate' if claim.what == 'rate' else 'value'} changed {_step(claim)}")
    if claim.rule != Rule.WORDS:
        return ""
    if claim.what == "moved column":
        return printable(f'column "{claim.new}" moved')
    if claim.what == "column":
        return printable(f'column "{claim.new or claim.old}" {"added" if claim.new else "removed"}')
    diff = [Segment("removed", claim.old), Segment("added", claim.new)]
    if (claim.old, claim.new) == (change.old, change.new) and claim.what != "page":
        edits = [at for at, segment in enumerate(change.diff) if segment.role != "same"]
        diff = list(change.diff[edits[0] : edits[-1] + 1])
    summary = change.summary
    if claim.what == "rows" and not (claim.old and claim.new):
        summary = (
            f"{'rows' if ' / ' in claim.old + claim.new else 'row'} {'added' if claim.new else 'removed'}"
        )
    elif claim.what == "page":
        summary = f"page {summary}"
    detail = "" if claim.what == "page" else change.detail
    shown = replace(change, detail=detail, diff=tuple(segment for segment in diff if segment.text))
    return f"{summary}  {LineWriter(manner).detail(shown)}"


def _step(claim: Claim) -> str:
    if claim.old and claim.new and claim.what != "cell":
        return f"{claim.old} -> {claim.new}"
    return {
        "by": f"by {claim.new}",
        "times": f"by a factor of {claim.new}",
        "to": f"to {claim.new}",
        "off": f"(off by {claim.new})",
    }.get(claim.what, claim.new)


def name_of(place: Place) -> str:
    """As the subject of a sentence."""
    names = {
        "row": '"{}"',
        "at": '"{}"',
        "column": 'the column "{}"',
        "sentence": '"{}"',
        "header": "the header",
        "footer": "the footer",
        "item": "the {}",
    }
    return names[place.relation].format(place.words)


def text_summary(change: Change) -> str:
    rule = change.claims[0].rule if change.claims else None
    return (
        "sum follows"
        if rule == Rule.SUM
        else "repeated value follows"
        if rule == Rule.ECHO
        else "text changed"
    )


def describe_exception(change: Change) -> tuple[str, str]:
    """Its summary and detail, which say what it breaks."""
    broken = change.breaks
    assert broken
    if change.subject == Subject.COLUMN:
        if broken.what == "moved column":
            values = f'from "{change.old}" to "{change.new}"'
            return "value changed", f'"{change.part}" went {values} in the moved column "{change.name}"'
        if not change.new:
            return "cell left empty", f'"{change.part}" has nothing in the new column "{change.name}"'
        return (
            "cell unlike its column",
            f'"{change.part}" has "{change.new}" in the new column "{change.name}"',
        )
    place = change.claims[0].place if change.claims else broken.place
    name = name_of(place) if place else "it"
    expected = change.expected
    if broken.rule in (Rule.SUM, Rule.ECHO):
        source = name_of(expected.source) if expected.source else _FORMULAS[expected.formula]
        agreeing = (
            f"; it disagrees with {listed(list(map(name_of, expected.kept_at)))}" if expected.kept_at else ""
        )
        should = f"{expected.value}{agreeing}"
        if change.is_stale:
            verb = "is still" if change.subject == Subject.WORDS else "still has"
            return "did not follow", f"{name} {verb} {change.new}, but {source} comes to {should}"
        summary = "no longer adds up" if broken.rule == Rule.SUM else "no longer agrees"
        if not expected.excess:
            return summary, f"{name} should have {expected.value}, as in {source}:"
        return summary, f"{name} is {_more_or_less(expected.excess)} than {source}, {should}:"
    if broken.rule == Rule.FORMAT:
        others = f"other {broken.what.removeprefix('rounded ')} are now written {broken.new}"
        if change.is_stale:
            return "kept the old format", f"{name} is still {change.new}, while {others}"
        if expected.excess:
            return "value changed", f"{name} is {_more_or_less(expected.excess)}, not only in a new format:"
        return "written unlike the rest", f"{name}, while {others}:"
    rest = f"the rest of {name_of(expected.source)}" if expected.source else "the others"
    if broken.rule == Rule.AMOUNT:
        rule = f"changed {_step(broken)}"
    else:
        rule = f'went from "{broken.old}" to "{broken.new}"' if broken.old else f'gained "{broken.new}"'
    if change.is_stale:
        return "did not follow", f"{name} still has {change.new}, while {rest} {rule}"
    return "changed unlike its column", f"{name}, while {rest} {rule}:"


def _more_or_less(excess: str) -> str:
    more, less = ("later", "earlier") if "day" in excess else ("more", "less")
    return f"{excess[1:]} {less if excess[0] == '-' else more}"


def describe_site(claim: Claim, change: Change) -> str:
    place = claim.place
    if not place:
        return ""
    if claim.rule in (Rule.SUM, Rule.ECHO) and not change.breaks:
        return name_of(place)
    return _SITES[place.relation].format(place.words)
