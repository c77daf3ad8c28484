"""Says what happened to marks that have no partner: they were added, removed, resized or replaced."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

from pytest_pdfcmp._compare.marks import likeness
from pytest_pdfcmp._document.boxes import as_regions, box_clusters
from pytest_pdfcmp._model.changes import Change, Property
from pytest_pdfcmp._model.checks import Kind, Subject
from pytest_pdfcmp._model.escaping import dimensions
from pytest_pdfcmp._model.files import digest_of
from pytest_pdfcmp._model.geometry import Box, Region
from pytest_pdfcmp._model.marks import Mark, hex_colour, on_white

# In points. Marks this close are parts of one drawing.
FIGURE_GAP = 6
# A cluster with this many paints is called a drawing, and not listed paint by paint.
MIN_DRAWING_PAINTS = 3
# Pairs of marks are tried one by one for a change of size only among this many.
MAX_RESIZED = 200
_WHITE = (255, 255, 255)


def name_marks(removed: list[Mark], added: list[Mark]) -> Iterator[Change]:
    """Changes for the marks of one page that have no partner anywhere."""
    # White fills come and go unseen, so they are named only when nothing else can be.
    if not all(map(is_white, removed + added)):
        removed, added = ([mark for mark in side if not is_white(mark)] for side in (removed, added))
    resized = _pair_resized(removed, added)
    groups: dict[Hashable, list[tuple[Mark, Mark]]] = defaultdict(list)
    for old, new in resized:
        groups[_size(old), _size(new), new.paint].append((old, new))
    if len(groups) <= MIN_DRAWING_PAINTS:
        for pairs in groups.values():
            olds, news = zip(*pairs, strict=True)
            sizes = _size(olds[0]), _size(news[0])
            if sizes[0] == sizes[1]:
                yield about_marks(olds, news, Property.LOOK)
            else:
                yield replace(about_marks(olds, news, Property.SIZE), old=sizes[0], new=sizes[1])
        paired = {id(mark) for pair in resized for mark in pair}
        removed, added = ([mark for mark in side if id(mark) not in paired] for side in (removed, added))

    plain: dict[Hashable, tuple[list[Mark], list[Mark]]] = defaultdict(lambda: ([], []))
    marks = removed + added
    for cluster in box_clusters([mark.box for mark in marks], FIGURE_GAP):
        sides = (
            [marks[i] for i in cluster if i < len(removed)],
            [marks[i] for i in cluster if i >= len(removed)],
        )
        is_drawing = any(marks[i].paint.subject == Subject.SHAPE for i in cluster) and len(cluster) > 1
        is_figure = is_drawing or len({marks[i].paint for i in cluster}) >= MIN_DRAWING_PAINTS or all(sides)
        for side, found in enumerate(sides):
            for mark in found:
                plain[cluster[0] if is_figure else (side, mark.paint)][side].append(mark)
    for olds_left, news_left in plain.values():
        what = (
            Property.CONTENT if olds_left and news_left else Property.ADDED if news_left else Property.REMOVED
        )
        change = about_marks(olds_left, news_left, what)
        yield replace(change, old=_values(olds_left), new=_values(news_left))


def _pair_resized(removed: Sequence[Mark], added: Sequence[Mark]) -> list[tuple[Mark, Mark]]:
    """Marks of one paint that keep an edge or their middle, or else are the only ones of that paint."""
    pairs = []
    free = list(added[:MAX_RESIZED])
    counts = Counter(mark.paint for mark in (*removed, *added))
    for old in removed[:MAX_RESIZED]:
        alike = [
            new
            for new in free
            if new.paint == old.paint and (counts[old.paint] == 2 or _stays_anchored(old.box, new.box))
        ]
        if alike:
            partner = min(alike, key=lambda new: new.box.distance(old.box))
            if partner.box.grown(max(partner.box.width, partner.box.height)).overlaps(old.box):
                free.remove(partner)
                pairs.append((old, partner))
    return pairs


def _stays_anchored(old: Box, new: Box) -> bool:
    return old.overlaps(new) or max(abs(old.left - new.left), abs(old.right - new.right)) <= 1


def is_white(mark: Mark) -> bool:
    colours = [colour for colour in (mark.paint.fill, mark.paint.stroke) if colour]
    return bool(colours) and all(on_white(colour) == _WHITE for colour in colours)


def _size(mark: Mark) -> str:
    return dimensions(mark.box.width, mark.box.height)


def _values(marks: Sequence[Mark]) -> str:
    """The colours of some marks, and their size if they are one thing."""
    colours = dict.fromkeys(
        hex_colour(c) for mark in marks for c in (mark.paint.fill, mark.paint.stroke) if c
    )
    is_one = len(marks) == 1 or (marks and _subject(marks) == Subject.DRAWING)
    whole = Box.union(mark.box for mark in marks) if is_one else None
    return ", ".join([*list(colours)[:4], *([dimensions(whole.width, whole.height)] if whole else [])])


def _subject(marks: Sequence[Mark]) -> Subject:
    kinds = {mark.paint.subject for mark in marks}
    is_plain = len(kinds) == 1 and len({mark.paint for mark in marks}) < MIN_DRAWING_PAINTS
    return kinds.pop() if is_plain else Subject.DRAWING


def about_marks(olds: Sequence[Mark], news: Sequence[Mark], what: Property) -> Change:
    subject = _subject([*olds, *news])
    kinds = [
        sorted({repr((likeness(mark), mark.segments, mark.bitmap)) for mark in side}) for side in (olds, news)
    ]
    is_furniture = subject in (Subject.FILL, Subject.RULE) and what in (Property.ADDED, Property.REMOVED)
    return Change(
        Kind.GRAPHICS,
        subject,
        what,
        count=1 if subject == Subject.DRAWING else max(len(olds), len(news)),
        regions=_regions(news, subject),
        old_regions=_regions(olds, subject),
        digest="" if is_furniture else digest_of(*kinds[0], "", *kinds[1]),
    )


def _regions(marks: Sequence[Mark], subject: Subject) -> tuple[Region, ...]:
    boxes = [mark.box for mark in marks]
    return as_regions([Box.union(boxes)] if boxes and subject == Subject.DRAWING else boxes)
