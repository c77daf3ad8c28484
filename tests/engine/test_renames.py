"""Which removed snapshot an added one was before."""

from pathlib import PurePosixPath

from pytest_pdfcmp._engine.renames import Sketch, renamings
from pytest_pdfcmp._snapshot.hashes import LOOK_BYTES, minhash

INVOICE, LETTER = ([f"{stem}{number}" for number in range(100)] for stem in ("item", "word"))


def sketch(*pages, look=b"\0"):
    return Sketch(repr((pages, look)), [(look * LOOK_BYTES, minhash(words)) for words in pages])


def old_names(removed, added):
    sides = ({PurePosixPath(name): found for name, found in side.items()} for side in (removed, added))
    return {str(new): str(old) for new, old in renamings(*sides).items()}


def test_a_renamed_test_is_known_by_its_words_though_some_changed():
    removed = {"m/a": sketch(LETTER), "m/b": sketch(INVOICE)}
    assert old_names(removed, {"m/c": sketch([*INVOICE[:95], "paid"])}) == {"m/c": "m/b"}


def test_a_document_that_only_shares_a_template_is_another():
    assert old_names({"m/a": sketch(INVOICE)}, {"m/b": sketch(INVOICE[:50] + LETTER[:50])}) == {}


def test_one_shared_page_of_two_is_not_enough():
    assert old_names({"m/a": sketch(INVOICE)}, {"m/b": sketch(INVOICE, LETTER)}) == {}


def test_pages_without_words_are_known_by_their_look():
    added = {"m/b": sketch([], look=b"\x0f"), "m/c": sketch([])}
    assert old_names({"m/a": sketch([])}, added) == {"m/c": "m/a"}


def test_a_moved_test_that_now_gives_its_neighbours_pdf_keeps_its_own_history():
    removed = {"old/m/a": sketch(INVOICE), "old/m/b": sketch(LETTER)}
    assert old_names(removed, {"new/m/a": sketch(LETTER)}) == {"new/m/a": "old/m/a"}


def test_equal_documents_are_paired_by_their_parameter():
    removed = dict.fromkeys(["m/a[de]", "m/a[en]"], sketch(INVOICE))
    assert old_names(removed, {"m/b[en]": sketch(INVOICE)}) == {"m/b[en]": "m/a[en]"}


def test_an_old_snapshot_goes_only_to_the_likest_of_two():
    added = {"m/b": sketch(INVOICE[:95]), "m/c": sketch(INVOICE)}
    assert old_names({"m/a": sketch(INVOICE)}, added) == {"m/c": "m/a"}


def test_an_unchanged_document_is_found_among_many():
    removed = {f"m/a{number}": sketch(LETTER) for number in range(200)} | {"m/z": sketch(INVOICE)}
    assert old_names(removed, {"m/b": sketch(INVOICE)}) == {"m/b": "m/z"}
