"""Puts changes and problems into words. No logic depends on the words."""

from dataclasses import replace

from pytest_pdfcmp._model.changes import Change, Comparison, Problem, Property
from pytest_pdfcmp._model.checks import Kind, Subject
from pytest_pdfcmp._model.escaping import counted, points
from pytest_pdfcmp._model.geometry import Point, Region
from pytest_pdfcmp._report.order_wording import describe_order, is_about_order
from pytest_pdfcmp._report.value_wording import VALUE_RULES, describe_exception, text_summary

_VERBS = {
    Property.ADDED: "added",
    Property.REMOVED: "removed",
    Property.NAME: "renamed",
    Property.POSITION: "moved",
    Property.SIZE: "resized",
    Property.LOOK: "looks different",
    Property.MIRRORING: "is mirrored",
    Property.UNREADABLE: "no longer scans",
    Property.TARGET: "leads elsewhere",
    Property.FAINTER: "is hidden",
    Property.HEAVIER: "is uncovered",
    Property.CLIPPED: "is clipped",
    Property.OFF_PAGE: "runs off the page",
    Property.OVERLAP: "overlaps something else",
}
_WORD_MOVES = {
    Property.WRAPPING: "re-wrapped",
    Property.LETTER_SPACING: "changed in width or letter spacing",
    Property.LINE_SPACING: "changed in line spacing",
    Property.WORD_SPACING: "changed in the spaces between them",
}
_WORD_LOOKS = {
    Property.FAINTER: "covered, clipped or lighter",
    Property.HEAVIER: "uncovered or heavier",
    Property.LOOK: "drawn in other shapes",
    Property.CLIPPED: "clipped",
    Property.OFF_PAGE: "off the page",
    Property.OVERLAP: "printed over other words",
}
_STYLE_LABELS = {Property.SIZE: "size ", Property.COLOUR: "colour ", Property.SLANT: "slant "}
_PAGE_SUMMARIES = {
    Property.ROTATION: "rotation changed",
    Property.SIZE: "page size changed",
    Property.CROP: "crop changed",
    Property.SCALE: "scale changed",
    Property.COUNT: "page count changed",
}
_PROBLEMS = {
    "overlap": "{} overlap",
    "clipped": "{} is clipped",
    "off-page": "{} runs off the page",
    "missing-glyph": "{} has a missing glyph",
    "unembedded-font": "font {} is not embedded",
    "low-resolution": "a picture has only {}",
    "invisible": "{} cannot be seen",
    "placeholder": "{} looks like a value that was never filled in",
    "dead-link": "{} leads nowhere",
    "blank-page": "the page is blank",
    "page-count": "{} does not agree with the number of pages",
    "contents-page": "the contents entry {} gives the wrong page",
    "leftover-page": "the file still holds {} that it no longer shows",
}

NEITHER_PARENT = "from neither parent: "


def worded(comparison: Comparison) -> Comparison:
    """With the summary and detail of each change filled in."""
    done: dict[int, Change] = {}

    def with_words(change: Change) -> Change:
        if id(change) not in done:
            summary, detail = describe(change)
            summary = NEITHER_PARENT + summary if change.is_from_neither_parent else summary
            cause = change.cause and with_words(change.cause)
            done[id(change)] = replace(change, summary=summary, detail=detail, cause=cause)
        return done[id(change)]

    return replace(comparison, changes=tuple(map(with_words, comparison.changes)))


def describe(change: Change) -> tuple[str, str]:
    """A change's summary and detail. Its diff, if it has one, follows the detail."""
    if change.subject == Subject.SNAPSHOT:
        return change.name, ""
    if change.subject == Subject.PROBLEM:
        summary = "forbidden problem" if change.property == Property.FORBIDDEN else "new problem"
        return f"{summary} ({change.name})", _PROBLEMS[change.name].format(change.new)
    if is_about_order(change):
        return describe_order(change)
    if change.breaks and change.breaks.rule in VALUE_RULES:
        return describe_exception(change)
    if change.subject == Subject.OPTION:
        return "options differ from those the snapshot was made with", f"{change.name}: {_arrow(change)}"
    if change.property == Property.PADDING:
        return "spacing changed", change.new
    if change.subject == Subject.PAGE:
        return _about_page(change)
    if change.subject == Subject.WORDS:
        return _about_words(change)
    if change.subject == Subject.COLUMN:
        return f"column {_VERBS[change.property]}", f'"{change.name}"' if change.name else ""
    if change.subject == Subject.FACT:
        return "document changed", _about_fact(change)
    if change.kind == Kind.GRAPHICS:
        return _about_graphics(change)
    return _about_item(change)


def describe_problem(problem: Problem) -> str:
    return _PROBLEMS[problem.kind].format(problem.text)


def describe_values(old: str, new: str) -> str:
    """Of a style. Two colours that differ only in their last two digits would be misread."""
    if not old.startswith("#") or old[:7] != new[:7]:
        return f"{old} -> {new}"
    before, after = (int(colour[7:] or "ff", 16) / 255 for colour in (old, new))
    return f"{old[:7]}, opacity {before:.0%} -> {after:.0%}"


def _arrow(change: Change, nothing: str = "(empty)") -> str:
    if change.property == Property.COLOUR:
        return describe_values(change.old, change.new)
    return f"{change.old or nothing} -> {change.new or nothing}"


def _about_page(change: Change) -> tuple[str, str]:
    opening = ", ".join(filter(None, [change.part, f'"{change.name}"' if change.name else ""]))
    if change.property == Property.FLOW:
        return "reflowed", ""
    if change.property == Property.ORDER:
        # After a removal, a page that swapped with its neighbour may have kept its number.
        is_renumbered = change.page != change.old_page
        return (
            f"moved from page {change.old_page}"
            if is_renumbered
            else "changed places with the pages around it",
            "",
        )
    if change.property == Property.ADDED:
        return "added by the reflow" if change.follows or change.is_by_mask else "inserted", opening
    if change.property == Property.REMOVED:
        return "emptied by the reflow" if change.follows or change.is_by_mask else "removed", opening
    if change.property == Property.BREAK:
        return "page ends early", f"{change.part}, by a page break or a wider bottom margin"
    if change.property == Property.MARGINS:
        return "margins changed", change.new
    label = "paper " if change.property == Property.SIZE else ""
    return _PAGE_SUMMARIES[change.property], label + _arrow(change)


def _about_words(change: Change) -> tuple[str, str]:
    if change.kind == Kind.TEXT:
        return text_summary(change), f"in {change.part}:" if change.part else ""
    if not change.name:
        return "text looks different", describe_where(change, with_region=True)
    rest = change.count - len(change.name.replace(" | ", " ").replace(" / ", " ").split())
    words = f'"{change.name}"' + (f" and {counted(rest, 'more word')}" if rest > 0 else "")
    if change.kind == Kind.STYLE:
        spared = f', but not "{change.part}"' if change.part else ""
        spared += f', in "{change.place.words}"' if change.place else ""
        return "style changed", f"{words} {_STYLE_LABELS.get(change.property, '')}{_arrow(change)}{spared}"
    if change.kind == Kind.GRAPHICS:
        return "text looks different", f"{words} {_WORD_LOOKS[change.property]}"
    return "layout changed", f"{words} {_word_move(change)}"


def _word_move(change: Change) -> str:
    if change.property == Property.WRAPPING and change.old == change.new:
        return f"re-wrapped within the same width, {change.new}"
    if change.property in _WORD_MOVES:
        values = _arrow(change) if change.old else change.new
        return ", ".join(filter(None, [_WORD_MOVES[change.property], values]))
    if change.property == Property.MIRRORING:
        return "is mirrored" if change.new else "is no longer mirrored"
    if change.property == Property.ANGLE:
        return f"turned, {_arrow(change)}"
    way = _way(change.shift)
    if change.property == Property.ALIGNMENT and change.shift and not way:
        return "stayed, while what it was aligned with moved"
    if change.property == Property.ALIGNMENT:
        return f"re-aligned, by up to {way}" if way else "re-aligned"
    if change.follows:
        return f"moved by up to {way}"
    return f"moved {way}" if way else f"moved from page {change.old_page}"


def _way(shift: Point | None) -> str:
    ways = zip(shift or (), ("left", "up"), ("right", "down"), strict=False)
    return " and ".join(
        f"{points(length)} {forth if length > 0 else back}" for length, back, forth in ways if length
    )


def _about_fact(change: Change) -> str:
    if change.property == Property.POSITION:
        return f"{change.name} moved from page {change.old_page}"
    return f"{change.name}:" if change.diff else f"{change.name}: {_arrow(change, 'none')}"


def _about_graphics(change: Change) -> tuple[str, str]:
    noun = change.name if change.subject == Subject.CODE else str(change.subject)
    named = f'"{change.name}"' if change.name and change.subject != Subject.CODE else ""
    what = change.property
    if named and what in (Property.COLOUR, Property.WIDTH, Property.DASH):
        named = change.name  # Which bars of a chart.
    if change.subject == Subject.CODE and change.diff:
        return f"{noun} changed", ""
    values = _arrow(change) if change.old and change.new else change.old or change.new
    if what == Property.CONTENT and change.old and change.old == change.new:
        values = f"still {change.new}, but of another size, place or outline"
    if what == Property.COLOUR and change.subject == Subject.PICTURE:
        return "picture is only recoloured", f"{values}, {describe_where(change)}"
    if what == Property.SIZE and change.subject == Subject.PICTURE and change.part:
        return "picture resized", f"{values}, {change.part}, {describe_where(change)}"
    if what == Property.CONTENT:
        summary = f"{noun} {'replaced' if change.subject == Subject.PICTURE else 'changed'}"
    else:
        summary = f"{noun} {_VERBS.get(what, f'{what} changed')}"
    if what == Property.POSITION:
        values = _way(change.shift) or f"from page {change.old_page}"
    is_vague = what in (Property.LOOK, Property.CONTENT)
    times = f"{change.count} times" if change.count > 1 else ""
    times += f" but not {change.part}" if change.part else ""
    return summary, ", ".join(
        filter(None, [named, values, times.strip(), describe_where(change, with_region=is_vague)])
    )


def describe_where(change: Change, *, with_region: bool = False) -> str:
    """A region is given where words cannot say what changed, since it can be pasted into `ignore_regions`."""
    parts = [f'{change.place.relation} "{change.place.words}"'] if change.place else []
    regions = change.regions or change.old_regions
    if regions and (with_region or not parts):
        more = f" and {counted(len(regions) - 1, 'more region')}" if regions[1:] else ""
        parts.append(f"in {_region(regions[0])}{more}")
    return ", ".join(parts)


def _region(region: Region) -> str:
    return f"Region(x={region.x:g}, y={region.y:g}, width={region.width:g}, height={region.height:g})"


def _about_item(change: Change) -> tuple[str, str]:
    what, label = change.property, f'"{change.name}" ' if change.name else ""
    summary = f"{change.subject} {_VERBS.get(what, 'changed')}"
    if what == Property.NAME:
        return summary, f'"{change.old}" -> "{change.new}"'
    if what in (Property.ADDED, Property.REMOVED):
        return summary, f"{label}{change.old or change.new}".rstrip()
    if what == Property.POSITION:
        return summary, label + (_way(change.shift) or f"from page {change.old_page}")
    if what == Property.TARGET and change.old == change.new and change.shift:
        return (
            summary,
            f"{label}{points(change.shift[1])} {'lower' if change.shift[1] > 0 else 'higher'}"
            f" on {change.new}",
        )
    if what == Property.DETAIL:
        nothing = "no" if "yes" in (change.old, change.new) else "1" if change.part == "level" else "none"
        return summary, f"{label}{change.part}:" + ("" if change.diff else f" {_arrow(change, nothing)}")
    return summary, label.rstrip() if change.diff else f"{label}{_arrow(change)}"
