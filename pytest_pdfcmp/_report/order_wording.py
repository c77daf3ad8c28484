"""Puts the rules of counting and of order into words."""

import re

from pytest_pdfcmp._model.changes import Change
from pytest_pdfcmp._model.claims import Claim

# A footnote's number is part of a word.
_COUNTED = re.compile(r".*?\^(\d+).*")


def describe_miscount(change: Change, rule: Claim) -> tuple[str, str]:
    """The summary and the detail of a number that no longer counts right. Its row follows them."""
    others = change.count - 1
    more = f", and {others} more {'is' if others == 1 else 'are'} off by as much" if others else ""
    summary = f"{rule.what} {'did not follow' if change.is_stale else 'is wrong'}"
    wrong, right = (_COUNTED.sub(r"\1", text).rstrip(".:") for text in (rule.old, rule.new))
    return summary, f"{wrong} should be {right}{more}:"
