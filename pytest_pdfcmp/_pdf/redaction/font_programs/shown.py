"""What font dictionaries ask of a font program."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple


class Program(NamedTuple):
    data: bytes
    lengths: dict[str, int]
    """The /Length1 to /Length3 of its stream."""


class SimpleCode(NamedTuple):
    """A code of a simple font."""

    code: int
    name: str | None
    """The glyph name that the font dictionary's encoding gives it."""
    text: str
    """As /ToUnicode has it."""
    is_symbolic: bool

    def name_or_standard(self) -> str | None:
        from fontTools.encodings.StandardEncoding import StandardEncoding

        return self.name or (None if self.is_symbolic else StandardEncoding[self.code])


@dataclass
class Shown:
    codes: list[SimpleCode] = field(default_factory=list)
    glyph_ids: set[int] = field(default_factory=set)
    """The glyph ids that composite fonts use. To a CID-keyed program they are CIDs."""

    def glyph_names(self, available: Collection[str], built_in: Mapping[int, str]) -> set[str]:
        """The glyphs that the codes select in a program that names its glyphs and has its own encoding."""
        names = set()
        for code in self.codes:
            name = code.name_or_standard()
            if name and name in available:
                names.add(name)
            elif name:
                names.update(_synonyms(name, available))
            if code.name not in available and built_in.get(code.code) in available:
                names.add(built_in[code.code])
        return names


def _synonyms(name: str, available: Collection[str]) -> list[str]:
    """Such as `uni20AC` for `Euro`."""
    from fontTools.agl import toUnicode

    text = toUnicode(name)
    return [other for other in available if text and toUnicode(other) == text]
