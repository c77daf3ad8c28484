"""Packs what a redacted PDF has lost, and puts it back when that PDF is read."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from pytest_pdfcmp._model.checks import Kind
from pytest_pdfcmp._model.geometry import Box, turn, turned_on_page
from pytest_pdfcmp._model.page_parts import Font, Glyph, Item, LetterSpacing, Style
from pytest_pdfcmp._model.redaction import Blank, ItemGroup, Lost, MaskedLines, MaskMatch
from pytest_pdfcmp._snapshot.entries import (
    as_box,
    as_item,
    as_number,
    as_style,
    pack_record,
    reading,
    unpack_record,
)
from pytest_pdfcmp._text.characters import UNSPACED

# Longer than any line of text.
MAX_SHAPE_LENGTH = 10_000


def pack_lost(lost: Lost) -> str:
    """Empty if nothing was lost."""
    if lost.fonts is None and not any(vars(lost).values()):
        return ""
    styles: dict[Style, int] = {}

    def packed(blanks: Sequence[Blank]) -> list[Any]:
        return [[*blank[:4], styles.setdefault(blank.style, len(styles)), *blank[5:]] for blank in blanks]

    blanks = {"blanks": packed(lost.blanks), "appearance_blanks": packed(lost.appearance_blanks)}
    return pack_record(vars(lost) | blanks | {"styles": list(styles)})


def unpack_lost(packed: str, page: int | None) -> Lost:
    if not packed:
        return Lost()
    with reading(page):
        record = unpack_record(packed)
        styles = list(map(as_style, record["styles"]))

        def blank(fields: Any) -> Blank:
            angle, x, y, end = map(as_number, fields[:4])
            return Blank(angle, x, y, end, styles[fields[4]], int(fields[5]), fields[6][:MAX_SHAPE_LENGTH])

        fonts, lines = record["fonts"], record.get("lines")
        return Lost(
            blanks=list(map(blank, record["blanks"])),
            appearance_blanks=list(map(blank, record["appearance_blanks"])),
            items=[
                ItemGroup(check, name, list(map(as_item, items))) for check, name, items in record["items"]
            ],
            fonts=None if fonts is None else [Font(str(name), bool(embedded)) for name, embedded in fonts],
            matches=[MaskMatch(str(pattern), box and as_box(box)) for pattern, box in record["matches"]],
            lines=MaskedLines(str(lines[0]), list(map(str, lines[1]))) if lines else None,
            letter_spacings=[
                LetterSpacing(gap and as_number(gap), as_number(stretch))
                for gap, stretch in record.get("letter_spacings", ())
            ],
        )


def shape_of(text: str) -> str:
    """A number keeps its separators. Of a word, only its length, its capitals and how it ends are kept."""
    return " ".join(map(_word_shape, text.split(" ")))


def _word_shape(word: str) -> str:
    letters = [char for char in word if char.isalpha()]
    if not letters:
        return "".join(map(_number_char_shape, word))
    core = word.rstrip(".,:;!?-)")
    if unicodedata.bidirectional(letters[0]) in ("R", "AL"):
        shape = "\N{HEBREW LETTER ALEF}" * len(core)
    elif UNSPACED.match(letters[0]):
        shape = "\N{CJK UNIFIED IDEOGRAPH-4E00}" * len(core)
    elif core.isupper():
        shape = "X" * len(core)
    else:
        shape = ("X" if core[0].isupper() else "x") + "x" * (len(core) - 1)
    return shape + word[len(core) :]


def _number_char_shape(char: str) -> str:
    if char.isalnum():
        return "0"
    return char if char in ".,:;/-+%()'" else "*"


def blank_glyphs(blank: Blank) -> Iterator[Glyph]:
    """Glyphs that fill it evenly."""
    width = (blank.end - blank.x) / max(1, len(blank.shape))
    for at, char in enumerate(blank.shape):
        x = blank.x + at * width
        yield Glyph(x, blank.y, x + width, char, blank.style.size, blank.style)


def turned(lost: Lost, size: tuple[float, float], degrees: int) -> Lost:
    """For its page, of this size as displayed, when that is turned clockwise."""
    if not degrees:
        return lost

    def turned_item(item: Item) -> Item:
        return item._replace(box=turned_on_page(item.box, size, degrees).rounded(2)) if item.box else item

    return replace(
        lost,
        blanks=[_turned_blank(blank, size, degrees) for blank in lost.blanks],
        appearance_blanks=[_turned_blank(blank, size, degrees) for blank in lost.appearance_blanks],
        items=[group._replace(items=list(map(turned_item, group.items))) for group in lost.items],
    )


def _turned_blank(blank: Blank, size: tuple[float, float], degrees: int) -> Blank:
    origin, angle = turn(blank.x, blank.y, blank.angle), (blank.angle + degrees) % 360
    x, y = turn(*turned_on_page(Box(*origin, *origin), size, degrees)[:2], -angle)
    return blank._replace(angle=angle, x=x, y=y, end=x + blank.end - blank.x)


def lost_items(original: Iterable[Item], redacted: Iterable[Item]) -> list[ItemGroup]:
    """The groups that the two files give differently, as the original gives them."""
    before, after = _grouped(original), _grouped(redacted)
    keys = sorted(key for key in before.keys() | after.keys() if before.get(key) != after.get(key))
    return [ItemGroup(*key, before.get(key, [])) for key in keys]


def restored_items(items: Iterable[Item], lost: Lost) -> list[Item]:
    keys = {group[:2] for group in lost.items}
    restored = [item for item in items if _group_of(item) not in keys]
    for group in lost.items:
        restored += group.items
    return restored


def _grouped(items: Iterable[Item]) -> Mapping[tuple[str, str], list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[_group_of(item)].append(item)
    return groups


def _group_of(item: Item) -> tuple[str, str]:
    return item.check, item.name if item.check == Kind.DOCUMENT else ""
