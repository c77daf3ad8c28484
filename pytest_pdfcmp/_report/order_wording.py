"""Puts the rules of counting and of order into words."""

from pytest_pdfcmp._model.changes import Change
from pytest_pdfcmp._model.claims import Claim
from pytest_pdfcmp._model.escaping import counted


def describe_miscount(change: Change, rule: Claim) -> tuple[str, str]:
    """The summary and the detail of a number that no longer counts right. Its row follows them."""
    others = change.count - 1
    more = f" ({counted(others, 'more is', 'more are')} off by as much)" if others else ""
    summary = f"{rule.what} {'did not follow' if change.is_stale else 'is wrong'}"
    return summary, f"{rule.old} should be {rule.new}{more}:"


def counters_named(what: str) -> str:
    """The plural of a counter's name."""
    return what.replace("page in", "pages in") if what.startswith("page in") else f"{what}s"
