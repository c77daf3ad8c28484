"""Puts the claims of style and of the page into words, and those that only list changes of one sort."""

from pytest_pdfcmp._compare.rules.style.resizing import RESIZED
from pytest_pdfcmp._compare.rules.style.restyling import FAMILY, RATIO, SCRIPTS
from pytest_pdfcmp._model.changes import Change, Property
from pytest_pdfcmp._model.checks import Subject
from pytest_pdfcmp._model.claims import Claim, Rule
from pytest_pdfcmp._report.wording import describe_values, describe_where

STYLE_RULES = (Rule.STYLE, Rule.PAGE, Rule.SORT)


def describe_style_rule(claim: Claim) -> str:
    if claim.rule != Rule.STYLE:
        return f"{claim.what}:"
    if claim.what == FAMILY:
        return f"font {claim.old} -> {claim.new}"
    if claim.what == RATIO:
        return f"sizes x {claim.new}"
    if claim.what == SCRIPTS:
        return "size changed"
    return f"{claim.what} {describe_values(claim.old, claim.new)}"


def describe_style_place(claim: Claim, change: Change) -> str:
    if claim.rule != Rule.STYLE:
        if claim.place:
            return claim.place.words
        needs_summary = change.subject != Subject.WORDS and change.summary != claim.what
        return f"{change.summary} {change.detail}" if needs_summary else change.detail
    if change.subject == Subject.WORDS:
        return _in_words(claim, change)
    return _in_marks(claim, change)


def _in_words(claim: Claim, change: Change) -> str:
    values = f"{change.old} -> {change.new}"
    place = claim.place
    if change.property == Property.SIZE and claim.what not in (RATIO, Property.SIZE):
        return f'in scripts that only one side has as glyphs (as in "{change.name}", {values})'
    if place and place.relation == "everywhere":
        return "throughout" + (f" (but not {place.words})" if place.words else "")
    if place and place.relation == "table":
        return f"in {place.words}"
    own = [values] if claim.what in (FAMILY, RATIO) else []
    if not place:
        notes = [*own, f'such as "{change.name}"', *([f'but not "{change.part}"'] if change.part else [])]
        return f"in text ({', '.join(notes)})"
    if change.place:
        own.append(f'of "{change.place.words}"')
    words = change.name if place.relation == "row" else place.words
    return f'in "{words}"' + (f" ({', '.join(own)})" if own else "")


def _in_marks(claim: Claim, change: Change) -> str:
    where = describe_where(change)
    if claim.what == RESIZED:
        return f"{where} ({change.part})"
    if change.subject == Subject.PICTURE:
        return f"in the picture {where} (which is only recoloured)"
    noun = change.name if change.subject == Subject.CODE else change.subject
    spared = f", but not {change.part}" if change.part else ""
    if claim.what != change.property:
        return f"in underlines ({change.old} -> {change.new}, as {where}{spared})"
    if claim.place and claim.place.relation == "table":
        return f"in some {noun}s (as {where})"
    if claim.place:
        return f"in {noun}s (as {where}{spared})"
    if change.name and change.subject != Subject.CODE:
        return f"in {change.name} {where}"
    return f"in the {noun} {where}" if change.count == 1 else f"in {change.count} {noun}s (the first {where})"
