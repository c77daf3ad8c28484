"""Puts the rules of counting and of order into words."""

import re

from pytest_pdfcmp._model.changes import Change, Property
from pytest_pdfcmp._model.checks import Kind
from pytest_pdfcmp._model.claims import Claim, Rule
from pytest_pdfcmp._model.escaping import counted, shortened

# A footnote's number is part of a word.
_COUNTED = re.compile(r".*?\^(\d+).*")
MAX_TABLE_NAME = 60


def is_about_order(change: Change) -> bool:
    """Or about a count. A page that moved is told as other changes to pages are."""
    if change.breaks:
        return change.breaks.rule in (Rule.COUNT, Rule.ORDER)
    return change.property == Property.ORDER and change.kind != Kind.PAGE


def describe_order(change: Change) -> tuple[str, str]:
    """Its summary and detail."""
    if change.breaks:
        return (_miscount if change.breaks.rule == Rule.COUNT else _left_behind)(change, change.breaks)
    where = f'now after "{change.new}"' if change.new else "now first"
    if change.kind == Kind.BOOKMARKS:
        return "bookmark moved", f'"{change.name}" {where}'
    claim = change.claims[0] if change.claims else None
    if change.follows or not claim:
        return "text reordered", change.name
    if claim.what == "text":
        rest = change.count - len(change.name.replace(" | ", " ").replace(" / ", " ").split())
        more = f" and {counted(rest, 'more word')}" if rest > 0 else ""
        return "text reordered", f'"{change.name}"{more} {where}'
    if claim.what == "rows":
        return "rows reordered", f"{describe_order_place(claim, change)}, these moved: {claim.new}"
    return f"{describe_order_rule(claim)} {describe_order_place(claim, change)}".rstrip(), ""


def describe_order_rule(claim: Claim) -> str:
    if claim.what in ("above", "below"):
        return f"{claim.old} moved {claim.what} {claim.new}"
    return {
        "under": f"{claim.old} is now under {claim.new}",
        "sorted": f'rows sorted by "{claim.new}", {claim.old},',
        "reversed": "rows in reverse order",
        "rows": "rows reordered",
        "text": "text reordered:",
    }[claim.what]


def describe_order_place(claim: Claim, change: Change) -> str:
    if claim.what == "text":
        return change.detail
    return f'in the table "{shortened(claim.place.words, MAX_TABLE_NAME)}"' if claim.place else ""


def _miscount(change: Change, rule: Claim) -> tuple[str, str]:
    others = change.count - 1
    more = f", and {others} more {'is' if others == 1 else 'are'} off by as much" if others else ""
    summary = f"{rule.what} {'did not follow' if change.is_stale else 'is wrong'}"
    wrong, right = (_COUNTED.sub(r"\1", text).rstrip(".:") for text in (rule.old, rule.new))
    return summary, f"{wrong} should be {right}{more}{':' if change.diff else ''}"


def _left_behind(change: Change, rule: Claim) -> tuple[str, str]:
    summary = f"{rule.what} did not follow"
    if change.kind == Kind.LINKS:
        return summary, f'"{rule.old}" still leads to {rule.new}, though what stood there has moved'
    return summary, f'"{rule.old}" should come before "{rule.new}", as its section does'
