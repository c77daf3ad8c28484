"""Names paper and lengths as a template would."""

from collections.abc import Sequence

from pytest_pdfcmp._model.escaping import dimensions

INCH, MILLIMETRE = 72, 72 / 25.4
# In points. A browser rounds a length to its pixels, of 0.75 pt, and any producer to two decimals.
PIXEL_ROUNDING, DECIMAL_ROUNDING = 0.5, 0.03
# In points. Browsers round paper up to whole pixels, and then again.
PAPER_ROUNDING = 1.2

_PAPERS = {
    "A3": (297 * MILLIMETRE, 420 * MILLIMETRE),
    "A4": (210 * MILLIMETRE, 297 * MILLIMETRE),
    "A5": (148 * MILLIMETRE, 210 * MILLIMETRE),
    "A6": (105 * MILLIMETRE, 148 * MILLIMETRE),
    "B4": (250 * MILLIMETRE, 353 * MILLIMETRE),
    "B5": (176 * MILLIMETRE, 250 * MILLIMETRE),
    "Executive": (7.25 * INCH, 10.5 * INCH),
    "Legal": (8.5 * INCH, 14 * INCH),
    "Letter": (8.5 * INCH, 11 * INCH),
    "Tabloid": (11 * INCH, 17 * INCH),
}
# Each unit with its length, its step and how near to a step a length must be. The surest come first.
_UNITS = [
    ("in", INCH, 0.25, DECIMAL_ROUNDING),
    ("mm", MILLIMETRE, 1, DECIMAL_ROUNDING),
    ("pt", 1, 1, DECIMAL_ROUNDING),
    ("mm", MILLIMETRE, 1, PIXEL_ROUNDING),
]


def paper_names(*sizes: tuple[float, float]) -> list[str]:
    """Sizes that share a name are told apart by their points."""
    names = [_paper_name(*size) for size in sizes]
    return names if len(set(names)) == len(names) else [dimensions(*size) for size in sizes]


def _paper_name(width: float, height: float) -> str:
    for name, (short, long) in _PAPERS.items():
        if max(abs(min(width, height) - short), abs(max(width, height) - long)) <= PAPER_ROUNDING:
            return f"{name} landscape" if width > height else name
    return dimensions(width, height)


def in_round_units(lengths: Sequence[float]) -> str:
    """Such as "18 -> 25 mm": in a unit in which all of them are round, or else in half points."""
    for name, unit, step, rounding in _UNITS:
        values = [round(length / unit / step) * step for length in lengths]
        if all(abs(value * unit - length) <= rounding for value, length in zip(values, lengths, strict=True)):
            return f"{' -> '.join(f'{value:g}' for value in values)} {name}"
    return f"{' -> '.join(f'{round(length * 2) / 2:g}' for length in lengths)} pt"
