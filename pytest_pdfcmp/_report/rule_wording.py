"""Puts a claim into words that are true of every test that makes it. A cause is its rule, then its places."""

from pytest_pdfcmp._model.changes import Change
from pytest_pdfcmp._model.claims import Claim, Place, Rule
from pytest_pdfcmp._model.escaping import printable
from pytest_pdfcmp._report.lines import Manner
from pytest_pdfcmp._report.order_wording import describe_order_place, describe_order_rule
from pytest_pdfcmp._report.style_wording import STYLE_RULES, describe_style_place, describe_style_rule
from pytest_pdfcmp._report.value_wording import VALUE_RULES, describe_site, describe_value_rule


def describe_rule(claim: Claim, change: Change, manner: Manner) -> str:
    """Empty where the change's own line says it best."""
    if claim.rule == Rule.PROBLEM:
        return printable(f"{change.summary} in several places, such as: {change.detail}")
    if claim.rule == Rule.ORDER:
        return printable(describe_order_rule(claim))
    if claim.rule in VALUE_RULES:
        return describe_value_rule(claim, change, manner)
    if claim.rule in STYLE_RULES:
        return printable(describe_style_rule(claim))
    return printable(f"{claim.what} {claim.old} -> {claim.new}")


def describe_place(claim: Claim, change: Change) -> str:
    if claim.rule == Rule.ORDER:
        return printable(describe_order_place(claim, change))
    if claim.rule in VALUE_RULES:
        return printable(describe_site(claim, change))
    if claim.rule in STYLE_RULES:
        return printable(describe_style_place(claim, change))
    return printable(_place(claim.place)) if claim.place else ""


def _place(place: Place) -> str:
    return f'{place.relation} "{place.words}"'
