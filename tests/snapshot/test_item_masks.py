"""What masks and checks leave of links, fields and other items."""

import re

import pytest

from pytest_pdfcmp._model.checks import Kind
from pytest_pdfcmp._model.geometry import Box
from pytest_pdfcmp._model.options import Options
from pytest_pdfcmp._model.page_parts import Item
from pytest_pdfcmp._snapshot.item_masks import MAX_VALUE_LENGTH, masked_item, masked_string


def masked(item, **options):
    return masked_item(item, Options().updated(options))


@pytest.mark.parametrize(
    ("text", "patterns", "left"),
    [
        ("a 12 b 3", [r"\d*"], "a <ignored> b <ignored>"),
        ("abcde", ["abc", "bcd"], "<ignored>e"),
        ("abcde", ["abcd", "b"], "<ignored>e"),
        ("abcde", ["ab", "cd"], "<ignored><ignored>e"),
        ("REF-<ignored> due", [r"REF-\d+"], "<ignored> due"),
    ],
    ids=["two matches", "overlapping", "nested", "touching", "across a redacted value"],
)
def test_each_match_leaves_one_placeholder(text, patterns, left):
    assert masked_string(text, list(map(re.compile, patterns))) == left


def test_only_what_people_wrote_in_a_field_is_masked():
    field = Item(Kind.FIELDS, "code7", "A7", details=(("tooltip", "Up to 7"), ("max length", "7")))
    assert masked(field, ignore_text=r"\d") == Item(
        Kind.FIELDS,
        "code<ignored>",
        "A<ignored>",
        details=(("tooltip", "Up to <ignored>"), ("max length", "7")),
    )


@pytest.mark.parametrize(("name", "value"), [("version", "7"), ("page labels", "<ignored>")])
def test_a_fact_is_masked_only_where_it_holds_words(name, value):
    assert masked(Item(Kind.DOCUMENT, name, "7"), ignore_text=r"\d").value == value


def test_an_item_whose_check_is_off_keeps_only_its_place():
    box = Box(1, 2, 3, 4)
    assert masked(Item(Kind.FIELDS, "code", "A7", box), checks=["text"]) == Item(Kind.FIELDS, "", "", box)


def test_long_values_are_stored_short_and_still_differ():
    old, new = (masked(Item(Kind.FIELDS, "notes", "a" * MAX_VALUE_LENGTH + end)).value for end in "xy")
    assert old != new
    assert len(old) < 100


@pytest.mark.parametrize(
    ("name", "stored"),
    [("Timestamp-0a1b2c3d-0a1b-4c2d-8e3f-0a1b2c3d4e5f", "Timestamp"), ("Timestamp-2", "Timestamp-2")],
)
def test_only_a_random_name_of_a_timestamp_field_is_dropped(name, stored):
    assert masked(Item(Kind.FIELDS, name, "")).name == stored
