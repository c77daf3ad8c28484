"""Which change each follower is put down to, and when two causes are the same."""

from dataclasses import replace

import pytest

from pytest_pdfcmp._compare.causes import cause_id, with_causes
from pytest_pdfcmp._model.changes import Change, Property
from pytest_pdfcmp._model.checks import CHECKS, Kind, Subject
from pytest_pdfcmp._model.claims import Claim, Rule

EDIT = Change(Kind.TEXT, Subject.WORDS, Property.CONTENT, old="Net", new="Gross", page=1)
MOVE = Change(Kind.LAYOUT, Subject.WORDS, Property.POSITION, page=2, follows=True)
FLOW = replace(MOVE, property=Property.FLOW)
STALE = Change(Kind.TEXT, Subject.WORDS, Property.STALE, page=1)


def resolved(*changes, checks=CHECKS, has_resized_mask=False):
    return with_causes(changes, frozenset(checks), has_resized_mask=has_resized_mask)


def test_a_move_follows_the_last_edit_before_it():
    second, third = replace(EDIT, page=2), replace(EDIT, page=3)
    assert resolved(third, second, MOVE, EDIT) == [EDIT, second, replace(MOVE, cause=second), third]


def test_a_page_number_follows_the_inserted_page():
    inserted = Change(Kind.PAGE, Subject.PAGE, Property.ADDED, page=3)
    number = replace(EDIT, page=2, follows=True)
    assert resolved(EDIT, number, inserted)[1].cause == inserted


def test_a_move_that_no_edit_made_room_for_is_no_change():
    colour = Change(Kind.STYLE, Subject.WORDS, Property.COLOUR, page=1)
    assert resolved(colour, MOVE) == [colour]


@pytest.mark.parametrize("has_resized_mask", [False, True])
def test_words_that_left_their_page_without_an_edit_are_a_cause(has_resized_mask):
    (change,) = resolved(FLOW, has_resized_mask=has_resized_mask)
    assert (change.follows, change.is_by_mask) == (False, has_resized_mask)


def test_a_value_that_did_not_follow_counts_only_beside_an_edit():
    assert resolved(STALE) == []
    assert resolved(EDIT, STALE) == [EDIT, STALE]


def test_a_check_that_is_off_drops_its_changes_but_never_a_new_page():
    inserted = Change(Kind.PAGE, Subject.PAGE, Property.ADDED, page=2)
    assert resolved(EDIT, inserted, checks=[Kind.LINKS]) == [inserted]


def test_words_that_left_their_page_concern_the_text_check_too():
    assert [change.property for change in resolved(FLOW, checks=[Kind.TEXT])] == [Property.FLOW]


def test_the_same_edit_is_the_same_cause_on_any_page():
    assert cause_id(EDIT) == cause_id(replace(EDIT, page=9))


@pytest.mark.parametrize(
    "difference", [{"old": "Tax"}, {"new": "Tax"}, {"digest": "1"}, {"is_from_neither_parent": True}], ids=str
)
def test_another_edit_is_another_cause(difference):
    assert cause_id(EDIT) != cause_id(replace(EDIT, **difference))


def test_a_claim_joins_changes_with_other_values_but_not_at_other_places():
    claim = Claim(Rule.FORMAT, "numbers", "1,234.50", "1.234,50", digest="total")
    claimed = replace(EDIT, claims=(claim,))
    assert cause_id(claimed) == cause_id(replace(claimed, old="7.25", new="7,25"))
    assert cause_id(claimed) != cause_id(replace(claimed, claims=(claim._replace(digest="price"),)))
