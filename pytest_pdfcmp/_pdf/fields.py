"""Reads of a field what PDFium does not give: its defaults, and all of a field that is in no form."""

import re
from collections.abc import Iterator
from typing import Any

from pytest_pdfcmp._model.page_parts import Details
from pytest_pdfcmp._pdf.annotation_details import Detail, describe_colour
from pytest_pdfcmp._pdf.structure import MAX_DEPTH, entries, entry, inherited, listed, number_of, text_of

# Field flags, by the PDF standard.
READ_ONLY, REQUIRED, RADIO, PUSH_BUTTON, COMBO = 1 << 0, 1 << 1, 1 << 15, 1 << 16, 1 << 17
ALIGNMENTS = {1: "centre", 2: "right"}

_COLOUR_OPERANDS = {"g": 1, "rg": 3, "k": 4}
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)"
_TOKEN = re.compile(rf"/[^\s/]*|{_NUMBER}|[A-Za-z]+")


def formless_field(widget: Any) -> tuple[str, str, Details]:
    """The name, value and properties of a widget's field. Merging tools drop the form and keep these."""
    flags = int(number_of(inherited(widget, "/Ff")))
    value = inherited(widget, "/V")
    details = [("kind", _kind(widget, flags))]
    details += [
        (name, "yes") for flag, name in ((READ_ONLY, "read-only"), (REQUIRED, "required")) if flags & flag
    ]
    if text_of(inherited(widget, "/FT")) == "Ch":
        details.append(("choices", "; ".join(_choices(widget, value))))
    text = "\n".join(text_of(value).splitlines()) or text_of(entry(widget, "/AS"))
    return _full_name(widget), text, tuple(detail for detail in details if detail[1])


def _full_name(field: Any) -> str:
    parts = []
    for _ in range(MAX_DEPTH):
        if field is None:
            break
        parts.append(text_of(entry(field, "/T")))
        field = entry(field, "/Parent")
    return ".".join(filter(None, reversed(parts)))


def _kind(widget: Any, flags: int) -> str:
    kinds = {
        "Btn": "button" if flags & PUSH_BUTTON else "radio button" if flags & RADIO else "checkbox",
        "Ch": "combo box" if flags & COMBO else "list box",
        "Sig": "signature",
    }
    return kinds.get(text_of(inherited(widget, "/FT")), "")


def _choices(widget: Any, value: Any) -> Iterator[str]:
    chosen = [text_of(member) for member in listed(value)]
    for option in listed(inherited(widget, "/Opt")):
        if texts := [text_of(part) for part in listed(option)]:
            yield f"{'[x]' if texts[0] in chosen else '[ ]'} {texts[-1]}"


def field_defaults(widget: Any, form: Any) -> Iterator[Detail]:
    """What a reset puts into a field, and how a viewer draws what is typed. `form` is the /AcroForm."""
    default, kind = text_of(inherited(widget, "/DV")), text_of(inherited(widget, "/FT"))
    yield "default value", "" if (kind, default) == ("Btn", "Off") else default
    if kind in ("Btn", "Sig"):
        return
    style, alignment = inherited(widget, "/DA"), inherited(widget, "/Q")
    yield "typed in", _typing_style(text_of(entry(form, "/DA") if style is None else style), form)
    alignment = entry(form, "/Q") if alignment is None else alignment
    yield "alignment", ALIGNMENTS.get(int(number_of(alignment)), "")


def _typing_style(operators: str, form: Any) -> str:
    """The font, size and colour that a /DA string sets, in one form however it was written."""
    font, colour = "", "#000000"
    name, numbers = "", []
    for token in _TOKEN.findall(operators):
        if token.startswith("/"):
            name = token
        elif not token.isalpha():
            numbers.append(float(token))
        else:
            if token == "Tf" and numbers:
                size = f"{round(numbers[-1], 2):g} pt" if numbers[-1] else "sized to fit"
                font = f"{_font_name(name, form)} {size}"
            elif len(numbers) == _COLOUR_OPERANDS.get(token):
                colour = describe_colour(numbers)
            numbers = []
    return f"{font} {colour}".strip() if operators.strip() else ""


def _font_name(resource: str, form: Any) -> str:
    font = dict(entries(entry(form, "/DR", "/Font"))).get(resource)
    return text_of(entry(font, "/BaseFont")).split("+", 1)[-1] or resource[1:]
