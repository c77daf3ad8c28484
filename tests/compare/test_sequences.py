"""Diffs of plain sequences."""

import random
from itertools import combinations, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_pdfcmp._compare.match import sequences
from pytest_pdfcmp._compare.match.sequences import Hunk, between, find_hunks, in_order, pair_by, unique_pairs

TEXTS = st.text("abc", max_size=20)


def patched(old, new, hunks):
    result = list(old)
    for hunk in reversed(hunks):
        result[hunk.old.start : hunk.old.stop] = new[hunk.new.start : hunk.new.stop]
    return result


@pytest.mark.parametrize(
    ("new", "hunks"),
    [
        ("abc", []),
        ("axc", [Hunk(range(1, 2), range(1, 2))]),
        ("ac", [Hunk(range(1, 2), range(0))]),
        ("xabcy", [Hunk(range(0), range(1)), Hunk(range(0), range(4, 5))]),
    ],
)
def test_a_hunk_holds_only_what_changed(new, hunks):
    assert find_hunks("abc", new) == hunks


@given(TEXTS, TEXTS)
def test_the_hunks_turn_the_old_into_the_new(old, new):
    assert patched(old, new, find_hunks(old, new)) == list(new)


@given(TEXTS, TEXTS)
def test_all_between_the_hunks_is_unchanged(old, new):
    hunks = find_hunks(old, new)
    stretches = list(between(hunks, len(old), len(new)))
    for stretch in stretches:
        assert [old[at] for at in stretch.old] == [new[at] for at in stretch.new]
    assert sum(len(part.old) for part in [*hunks, *stretches]) == len(old)


def test_a_diff_that_is_cut_into_parts_still_finds_single_edits():
    old = list(range(10_000))
    new = ["first", *old[:7000], *old[7001:]]
    assert len(old) * len(new) > sequences.MAX_EXACT_PRODUCT
    assert find_hunks(old, new) == [Hunk(range(0), range(1)), Hunk(range(7000, 7001), range(0))]


def test_long_sequences_without_an_anchor_lose_no_change():
    old, new = (random.Random(seed).choices("ab", k=5000) for seed in (1, 2))
    assert patched(old, new, find_hunks(old, new)) == new


def test_an_item_that_recurs_on_either_side_has_no_unique_pair():
    assert unique_pairs("aabcde", "ecbba") == [(3, 1), (5, 0)]


@given(st.permutations(range(7)))
def test_as_many_pairs_as_possible_are_kept_in_order(places):
    chosen = in_order(list(enumerate(places)))
    assert set(chosen) <= set(enumerate(places))
    assert all(a[0] < b[0] and a[1] < b[1] for a, b in pairwise(chosen))
    assert not any(list(longer) == sorted(longer) for longer in combinations(places, len(chosen) + 1))


def test_equal_keys_are_paired_in_their_order():
    pairs, removed, added = pair_by(lambda name: name[0], ["a1", "b1", "a2", "a3"], ["a4", "c1", "a5"])
    assert (pairs, sorted(removed), added) == ([("a1", "a4"), ("a2", "a5")], ["a3", "b1"], ["c1"])
