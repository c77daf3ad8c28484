"""A user's regex, over lines that wrap."""

import re

import pytest

from pytest_pdfcmp._snapshot.patterns import find_matches, has_dot


def matches(pattern, *lines):
    return ["".join(lines)[start:end] for start, end in find_matches(re.compile(pattern), lines)]


@pytest.mark.parametrize(
    "pattern", ["1 May", r"1\ May", r"1\x20May", "1[ ,]May", r"(?x) 1 \  May  # [a date"]
)
def test_each_way_to_write_a_space_matches_a_line_end(pattern):
    assert matches(pattern, "due on 1\n", "May at six") == ["1\nMay"]


@pytest.mark.parametrize("lines", [["a 12 b 3"], ["a 12\n", "b 3"]])
def test_empty_matches_are_left_out(lines):
    assert matches(r"\d*", *lines) == ["12", "3"]


def test_a_value_may_run_on_into_the_next_line():
    assert matches(r"ID\d+", "ID12", "34 due") == ["ID1234"]


def test_a_dot_stops_where_a_line_runs_on_if_it_can():
    assert matches("ID.*", "ID12", "34 due") == ["ID12"]
    assert matches("ID.{4}", "ID12", "34 due") == ["ID1234"]


@pytest.mark.parametrize(
    ("pattern", "found"), [("a.b", True), (r"a\.b", False), ("[.]", False), ("(?#.)", False)]
)
def test_only_a_dot_that_stands_for_any_character_counts(pattern, found):
    assert has_dot(re.compile(pattern)) == found
