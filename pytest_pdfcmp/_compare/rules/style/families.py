"""Parts a font's name into its family and its face."""

import re
from functools import lru_cache
from typing import NamedTuple

_WEIGHTS = "(?:(?:semi|demi|extra|ultra)-?)?(?:bold|light)|medium|black|heavy|thin|demi"
# "Roman" is a face in Times-Roman, and a part of the family in Times-New-Roman.
_PLAIN = "regular|book|normal|(?<=-)(?<!new-)roman|(?-i:PS|MT)|identity-[hv]"
_ENDING = re.compile(
    rf"(?<=.)[-, _]*(?:(?P<weight>{_WEIGHTS})|(?P<slope>italic|oblique|(?-i:It))|{_PLAIN})$", re.IGNORECASE
)


class FontName(NamedTuple):
    family: str
    weight: str = ""
    is_italic: bool = False

    def has_face_of(self, other: "FontName") -> bool:
        return (self.weight, self.is_italic) == (other.weight, other.is_italic)


@lru_cache(maxsize=1024)
def parted(font: str) -> FontName:
    name = FontName(font)
    while ending := _ENDING.search(name.family):
        weight = (ending["weight"] or name.weight).lower().replace("-", "")
        name = FontName(name.family[: ending.start()], weight, name.is_italic or bool(ending["slope"]))
    return name
