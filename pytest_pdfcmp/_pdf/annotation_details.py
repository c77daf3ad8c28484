"""The properties of links, fields and annotations that PDFium does not give."""

from collections.abc import Iterator, Sequence
from typing import Any

from pytest_pdfcmp._model.files import digest_of
from pytest_pdfcmp._pdf.actions import describe_action, describe_triggers
from pytest_pdfcmp._pdf.structure import entries, entry, inherited, listed, number_of, text_of

Detail = tuple[str, str]

PRINT_FLAG = 1 << 2
# By bit, counted from 1 as in the PDF standard.
ANNOTATION_FLAGS = {
    1: "invisible",
    4: "no zoom",
    5: "no rotation",
    7: "inert",
    8: "locked",
    10: "locked contents",
}
FIELD_FLAGS = {
    3: "not exported",
    13: "multi-line",
    14: "password",
    15: "one always chosen",
    19: "editable",
    20: "sorted",
    21: "file name",
    22: "multiple choice",
    23: "no spell check",
    24: "no scrolling",
    25: "comb",
    27: "commits at once",
}
BORDER_STYLES = {"S": "solid", "D": "dashed", "B": "bevelled", "I": "inset", "U": "underline"}
GEOMETRY = ("/QuadPoints", "/Vertices", "/L", "/CL", "/InkList")


def link_details(link: Any) -> Iterator[Detail]:
    """A link's border, and what it does beyond going to a page or an address."""
    action = entry(link, "/A")
    if text_of(entry(action, "/S")) not in ("", "GoTo", "URI") or entry(action, "/Next") is not None:
        yield "action", describe_action(action)
    yield from describe_triggers(link)
    yield "border", _border(link)


def field_details(widget: Any) -> Iterator[Detail]:
    yield from _common_details(widget)
    flags = int(number_of(inherited(widget, "/Ff")))
    yield from ((name, "yes") for bit, name in FIELD_FLAGS.items() if flags >> bit - 1 & 1)
    yield "maximum length", text_of(inherited(widget, "/MaxLen"))
    yield "tooltip", text_of(inherited(widget, "/TU"))
    yield "export name", text_of(inherited(widget, "/TM"))
    options = listed(inherited(widget, "/Opt"))
    if text_of(inherited(widget, "/FT")) == "Btn":
        states = [state[1:] for state, _ in entries(entry(widget, "/AP", "/N")) if state != "/Off"]
        yield "export value", ", ".join([*states, *map(text_of, options)])
    else:
        pairs = [list(map(text_of, listed(option))) for option in options]
        yield "export values", ", ".join(f"{pair[1]} = {pair[0]}" for pair in pairs if len(set(pair)) == 2)
    if entry(widget, "/T") is None:
        yield from describe_triggers(entry(widget, "/Parent"))


def annotation_details(annotation: Any) -> Iterator[Detail]:
    yield from _common_details(annotation)
    yield "colour", describe_colour(listed(entry(annotation, "/C")))
    yield "icon", text_of(entry(annotation, "/Name"))
    # Measured from its corner, so that a move is not also a change of shape.
    corner = [min(map(number_of, listed(entry(annotation, "/Rect"))[axis::2]), default=0) for axis in (0, 1)]
    numbers = []
    for key in GEOMETRY:
        for part in listed(entry(annotation, key)):
            numbers += listed(part)
    outline = [str(round(number_of(number) - corner[at % 2])) for at, number in enumerate(numbers)]
    yield (
        "outline",
        " ".join(outline) if len(outline) <= 16 else f"{len(outline) // 2} points, {digest_of(*outline)[:8]}",
    )


def _common_details(annotation: Any) -> Iterator[Detail]:
    flags = int(number_of(entry(annotation, "/F")))
    if not flags & PRINT_FLAG:
        yield "left off printouts", "yes"
    yield from ((name, "yes") for bit, name in ANNOTATION_FLAGS.items() if flags >> bit - 1 & 1)
    yield "action", describe_action(entry(annotation, "/A"))
    yield from describe_triggers(annotation)


def _border(link: Any) -> str:
    """PDFium draws none, so it cannot be left to the pixels."""
    border, style, colour = listed(entry(link, "/Border")), entry(link, "/BS"), entry(link, "/C")
    if style is not None:
        width, line = number_of(entry(style, "/W"), 1), text_of(entry(style, "/S"))
    else:
        width, line = (
            number_of(border[2]) if len(border) > 2 else 1,
            "D" if border[3:] and listed(border[3]) else "S",
        )
    if width <= 0 or (colour is not None and not listed(colour)):
        return ""
    ink = describe_colour(listed(colour)) or "#000000"
    return f"{round(width, 2):g} pt {BORDER_STYLES.get(line, 'solid')} {ink}"


def describe_colour(components: Sequence[Any]) -> str:
    levels = [min(255, max(0, round(255 * number_of(level)))) for level in components]
    if len(levels) == 4:
        return "CMYK " + " ".join(map(text_of, components))
    return "#" + bytes(levels * 3 if len(levels) == 1 else levels).hex() if levels else ""
