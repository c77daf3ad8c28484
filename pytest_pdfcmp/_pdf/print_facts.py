"""Facts about a page that matter on a printing press: its boxes, inks and overprint."""

import hashlib
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import pikepdf

from pytest_pdfcmp._pdf.actions import describe_triggers
from pytest_pdfcmp._pdf.structure import entries, entry, inherited, listed, number_of, stream_bytes, text_of

# A page with more, as a blend has, gets one line for them all.
MAX_CMYK_COLOURS = 24

_FILLING = {"f", "F", "f*", "B", "B*", "b", "b*", "Tj", "TJ", "'", '"'}
_STROKING = {"S", "s", "B", "B*", "b", "b*"}
_COLOURING = {"g", "rg", "k", "cs", "sc", "scn"}
_OPERATORS = " ".join(
    {"q", "Q", "gs", "Do", "sh", *_FILLING, *_STROKING, *_COLOURING, *map(str.upper, _COLOURING)}
)
_CMYK_OPERATOR = re.compile(rb"[\d.]\s+[kK](?![A-Za-z])|/DeviceCMYK")
_INLINE_CMYK = re.compile(rb"/CMYK(?![A-Za-z])")
# An inline picture may shorten the names of colour spaces.
_ABBREVIATIONS = {"CMYK": pikepdf.Name.DeviceCMYK, "I": pikepdf.Name.Indexed}
_IN_A_PICTURE = "in a picture or blend"

Fact = tuple[str, str]


class _Ink(NamedTuple):
    space: Any = None
    facts: tuple[Fact, ...] = ()
    name: str = "black"
    overprints: bool = False


def page_facts(page: Any, memo: dict[object, Any], *, as_revision_1: bool) -> Iterator[Fact]:
    """`memo` holds what is known of the resources and forms that pages share.

    Snapshots of revision 1 have no inks of inline pictures.
    """
    shown = [number_of(edge) for edge in listed(inherited(page, "/CropBox") or inherited(page, "/MediaBox"))]
    for key, name in (("/TrimBox", "trim box"), ("/BleedBox", "bleed box")):
        edges = [number_of(edge) for edge in listed(entry(page, key))]
        # Left out, each is the whole page.
        if any(abs(edge - outer) > 0.75 for edge, outer in zip(edges, shown, strict=False)):
            yield name, " ".join(f"{round(edge, 1) + 0:g}" for edge in edges)
    yield from describe_triggers(page)
    inks = _InkReader(memo, reads_inline=not as_revision_1).read(page, inherited(page, "/Resources"))
    process = {fact for fact in inks if fact[0] == "CMYK colour"}
    if len(process) > MAX_CMYK_COLOURS:
        inks = inks - process | {("CMYK colour", "many")}
    yield from sorted(inks)


class _InkReader:
    def __init__(self, memo: dict[object, Any], *, reads_inline: bool) -> None:
        self._memo: dict[object, Any] = memo.setdefault(("inks", reads_inline), {})
        self._reads_inline = reads_inline
        self._operators = f"{_OPERATORS} BI ID EI" if reads_inline else _OPERATORS

    def read(self, owner: Any, resources: Any) -> set[Fact]:
        """The inks that a page or form paints with."""
        streams = [owner] if isinstance(owner, pikepdf.Stream) else listed(entry(owner, "/Contents"))
        streams = [stream for stream in streams if isinstance(stream, pikepdf.Stream)]
        try:
            if not self._has_inks(resources) and not any(map(self._names_cmyk, streams)):
                return set()
            instructions = pikepdf.parse_content_stream(owner, self._operators)
            found = _inline_inks(instructions, resources)
        except (pikepdf.PdfError, TypeError, ValueError, NotImplementedError):
            # PDFium draws as much of it as it can, so it may well hold inks.
            digest = hashlib.sha256(b"".join(map(stream_bytes, streams))).hexdigest()[:32]
            return {("inks", f"cannot be read, so the content must not change: {digest}")}
        fill, stroke = _Ink(), _Ink()
        saved = []
        for instruction in instructions:
            if isinstance(instruction, pikepdf.ContentStreamInlineImage):
                continue
            operator, operands = str(instruction.operator), list(instruction.operands)
            if operator == "q":
                saved.append((fill, stroke))
            elif operator == "Q" and saved:
                fill, stroke = saved.pop()
            elif operator in _COLOURING:
                fill = self._coloured(fill, operator, operands, resources)
            elif operator.lower() in _COLOURING:
                stroke = self._coloured(stroke, operator.lower(), operands, resources)
            elif operator == "gs":
                fill, stroke = _with_state(fill, stroke, _resource(resources, "/ExtGState", operands))
            elif operator in ("Do", "sh"):
                found |= self._of_object(
                    _resource(resources, "/XObject" if operator == "Do" else "/Shading", operands), resources
                )
            for ink, operators in ((fill, _FILLING), (stroke, _STROKING)):
                if operator in operators:
                    found.update(ink.facts, [("overprint", ink.name)] if ink.overprints else [])
        return found

    def _names_cmyk(self, stream: pikepdf.Stream) -> bool:
        content = stream.read_bytes()
        return bool(_CMYK_OPERATOR.search(content) or (self._reads_inline and _INLINE_CMYK.search(content)))

    def _has_inks(self, resources: Any) -> bool:
        """A quick way to pass over the many pages that have only screen colours."""
        key = ("has inks", resources.objgen) if getattr(resources, "is_indirect", False) else object()
        if key in self._memo:
            return bool(self._memo[key])
        self._memo[key] = False  # A form may share these resources.
        states = _resources_of(resources, "/ExtGState")
        spaces = _resources_of(resources, "/ColorSpace")
        drawables = _resources_of(resources, "/Shading", "/XObject", "/Pattern")
        self._memo[key] = found = (
            any(True in (entry(state, "/OP"), entry(state, "/op")) for state in states)
            or any(_space_facts(space, "") for space in spaces)
            or any(self._of_object(drawn, resources) for drawn in drawables)
        )
        return found

    def _coloured(self, ink: _Ink, operator: str, operands: list[Any], resources: Any) -> _Ink:
        if operator == "cs":
            space = _resource(resources, "/ColorSpace", operands)
            return ink._replace(space=operands[0] if space is None and operands else space)
        space = {"g": None, "rg": None, "k": pikepdf.Name.DeviceCMYK}.get(operator, ink.space)
        amounts = " ".join(f"{100 * number_of(amount):.0f}" for amount in operands)
        facts = _space_facts(space, amounts)
        if operands and isinstance(operands[-1], pikepdf.Name):
            facts = tuple(self._of_object(_resource(resources, "/Pattern", operands[-1:]), resources))
        name = " and ".join(f"{kind.removesuffix(' colour')} {value}" for kind, value in facts)
        return ink._replace(space=space, facts=facts, name=name or f"screen colour {amounts}")

    def _of_object(self, drawn: Any, resources: Any) -> set[Fact]:
        """The inks of a picture, shading, pattern or form."""
        space = entry(drawn, "/ColorSpace") or entry(drawn, "/Shading", "/ColorSpace")
        if space is not None or entry(drawn, "/BBox") is None or not isinstance(drawn, pikepdf.Stream):
            return set(_space_facts(space, _IN_A_PICTURE))
        # A form with no resources of its own has other inks wherever it borrows others.
        is_borrowing = "/Resources" not in drawn and isinstance(resources, pikepdf.Dictionary)
        key = ("inks", drawn.objgen, resources.unparse() if is_borrowing else None)
        if key not in self._memo:
            self._memo[key] = set()  # A form may draw itself.
            self._memo[key] = self.read(drawn, drawn.get("/Resources", resources))
        return set(self._memo[key])


def _resources_of(resources: Any, *kinds: str) -> list[Any]:
    found = []
    for kind in kinds:
        found += [value for _, value in entries(entry(resources, kind))]
    return found


def _resource(resources: Any, kind: str, operands: list[Any]) -> Any:
    names = entry(resources, kind)
    is_named = operands and isinstance(operands[0], pikepdf.Name) and isinstance(names, pikepdf.Dictionary)
    return names.get(operands[0]) if is_named else None


def _inline_inks(instructions: list[Any], resources: Any) -> set[Fact]:
    found: set[Fact] = set()
    for instruction in instructions:
        if isinstance(instruction, pikepdf.ContentStreamInlineImage):
            space = _inline_space(entry(instruction.iimage.obj, "/ColorSpace"), resources)
            found.update(_space_facts(space, _IN_A_PICTURE))
    return found


def _inline_space(space: Any, resources: Any) -> Any:
    """An inline picture's colour space, as any other picture would give it."""
    named = _resource(resources, "/ColorSpace", [space])
    if named is not None:
        return named
    parts = listed(space)
    for index, part in enumerate(parts):
        if isinstance(part, pikepdf.Name):
            parts[index] = _ABBREVIATIONS.get(text_of(part), part)
    return pikepdf.Array(parts)


def _with_state(fill: _Ink, stroke: _Ink, state: Any) -> tuple[_Ink, _Ink]:
    strokes, fills = entry(state, "/OP"), entry(state, "/op")
    fills = strokes if fills is None else fills
    return (
        fill if fills is None else fill._replace(overprints=fills is True),
        stroke if strokes is None else stroke._replace(overprints=strokes is True),
    )


def _space_facts(space: Any, amounts: str) -> tuple[Fact, ...]:
    family, *rest = listed(space) or [None]
    name = text_of(family)
    if name == "DeviceCMYK" or (name == "ICCBased" and rest and entry(rest[0], "/N") == 4):
        return (("CMYK colour", amounts),)
    if name in ("Separation", "DeviceN") and rest:
        return tuple(("spot colour", text_of(ink)) for ink in listed(rest[0]))
    if name == "Indexed" and rest and text_of((listed(rest[0]) or [None])[0]) != "Indexed":
        return _space_facts(rest[0], amounts)
    return ()
