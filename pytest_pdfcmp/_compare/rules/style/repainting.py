"""The Style rule for marks: another paint, everywhere or at named places."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from pytest_pdfcmp._compare.match.document import Match
from pytest_pdfcmp._compare.match.marks import MarkMatch, MarkPair, PlacedMark
from pytest_pdfcmp._compare.match.whole import WholeText
from pytest_pdfcmp._compare.measure.marks import bar_of, identity_of, paint_differences
from pytest_pdfcmp._compare.measure.style import Difference
from pytest_pdfcmp._compare.measure.style_sites import site_of_mark
from pytest_pdfcmp._compare.rules.style.restyling import MAX_NAMED_ROWS, Restylings, style_site
from pytest_pdfcmp._document.anchors import Relation
from pytest_pdfcmp._document.boxes import as_regions
from pytest_pdfcmp._model.changes import Change, Property
from pytest_pdfcmp._model.checks import Kind, Subject
from pytest_pdfcmp._model.claims import Claim, Place, Rule
from pytest_pdfcmp._model.files import digest_of
from pytest_pdfcmp._model.geometry import region_of
from pytest_pdfcmp._model.marks import Mark, Paint, hex_colour


def repaintings(
    match: Match,
    marks: MarkMatch,
    whole: WholeText,
    restylings: Restylings,
    unseen: Collection[tuple[Paint, Paint]],
) -> Iterator[Change]:
    """The cause is a rule if most marks that had the old paint have the new one, and else it is theirs."""
    changed: dict[tuple[Subject, Difference, Claim], list[MarkPair]] = defaultdict(list)
    kept: dict[Paint, list[PlacedMark]] = defaultdict(list)
    for pair in (*marks.twins, *marks.stretched):
        paints = pair.old.mark.paint, pair.new.mark.paint
        differences = list(paint_differences(*paints))
        if not differences:
            kept[paints[0]].append(pair.new)
        for difference in differences if paints not in unseen else ():
            of_words = _rule_of_words(pair, match, restylings) if difference.what == Property.WIDTH else None
            changed[paints[1].subject, difference, of_words or Claim(Rule.STYLE, *difference)].append(pair)
    for placed in whole.passed_marks if changed else ():
        kept[placed.mark.paint].append(placed)
    for (subject, difference, rule), found in changed.items():
        change = Change(Kind.GRAPHICS, subject, difference.what, old=difference.old, new=difference.new)
        paints_before = {pair.old.mark.paint for pair in found}
        if rule.what == difference.what:
            paints_before.update(
                paint for paint in kept if paint.subject == subject and _has(paint, difference)
            )
        spared = list(chain.from_iterable(kept[paint] for paint in paints_before))
        site = style_site(*difference[:2], subject)
        wider = _at_places(rule._replace(site=site, digest=digest_of(subject, *difference)), found, spared)
        named = defaultdict(list)
        for pair in found:
            named[own_site(pair.new)].append(pair)
        if len(spared) < len(found):
            but = sorted({f"{name} {name in named}" for name in map(own_site, spared)})
            digest = digest_of(subject, *difference, "but", *but)
            claim = rule._replace(place=Place("everywhere", ""), digest=digest, site=site)
            change = replace(change, part=f"{len(spared)} more" if spared else "")
            yield from _by_pages(change, [claim, *wider], found)
            continue
        groups = [[name] for name in named] if len(named) <= MAX_NAMED_ROWS else [sorted(named)]
        for names in groups:
            claim = rule._replace(
                digest=digest_of(subject, *difference, "only", *names),
                site=site if names[1:] else style_site(*difference[:2], subject, names[0]),
            )
            own = list(chain.from_iterable(named[name] for name in names))
            bars = filter(None, dict.fromkeys(bar_of(pair.new) for pair in own))
            yield from _by_pages(replace(change, name=", ".join(bars)), [claim, *wider], own)


def _has(paint: Paint, difference: Difference) -> bool:
    """Whether it has the old colour or width."""
    colours = map(hex_colour, filter(None, [paint.fill, paint.stroke]))
    return difference.old in (*colours, f"{paint.width:g} pt")


def _at_places(rule: Claim, found: Sequence[MarkPair], spared: Sequence[PlacedMark]) -> list[Claim]:
    """Claims of the form "everywhere but at" and "only at", if no site has both changed and spared marks."""
    if not spared:
        return []
    only, but = {site_of_mark(pair.new) for pair in found}, set(map(site_of_mark, spared))
    if not only.isdisjoint(but):
        return []
    return [
        rule._replace(place=Place("everywhere", ""), digest=digest_of(rule.digest, "but at", *sorted(but))),
        rule._replace(place=Place("table", ""), digest=digest_of(rule.digest, "only at", *sorted(only))),
    ]


def with_recoloured_pictures(changes: Iterable[Change], marks: MarkMatch) -> Iterator[Change]:
    """The changes, with style claims added to those of a picture's colour."""
    pictures = pictures_in_order(marks)
    for change in changes:
        if (change.subject, change.property) != (Subject.PICTURE, Property.COLOUR):
            yield change
            continue
        own = next(p.mark for p in pictures if region_of(p.mark.box, p.page.number) in change.old_regions)
        rule = Claim(Rule.STYLE, Property.COLOUR, change.old, change.new)
        sites = picture_sites(own, pictures)
        claims = (rule._replace(digest=digest_of(site, change.digest), site=site) for site in sites)
        yield replace(change, claims=tuple(claims))


def pictures_in_order(marks: MarkMatch) -> list[PlacedMark]:
    """The old pictures that kept their size, in the order of reading."""
    pictures = [pair.old for pair in marks.twins if pair.old.mark.bitmap]
    return sorted(
        pictures, key=lambda placed: (placed.page.number, placed.mark.box.top, placed.mark.box.left)
    )


def picture_sites(own: Mark, pictures: Sequence[PlacedMark]) -> Iterator[str]:
    """Names a picture by its index among those of its width, since its pixels may be a test's data."""
    for at, width in enumerate(_widths(own)):
        peers = dict.fromkeys(p.mark.bitmap for p in pictures if _widths(p.mark)[at] == width)
        yield f"{Subject.PICTURE} {width} {list(peers).index(own.bitmap)}"


def own_site(placed: PlacedMark) -> str:
    bar = bar_of(placed)
    return f"{bar} {placed.mark.box.width:.0f}" if bar else identity_of(placed)


def _widths(picture: Mark) -> tuple[str, str]:
    """In points and in pixels. A template sets one of them; the other may go with the data, or be rounded."""
    assert picture.bitmap
    return f"{picture.box.width:.0f} pt", f"{picture.bitmap.columns} pixels"


def _rule_of_words(pair: MarkPair, match: Match, restylings: Restylings) -> Claim | None:
    """A font says how thick its underlines and strike-throughs are."""
    for anchor in pair.new.anchors:
        if anchor.relation in (Relation.UNDERLINES, Relation.THROUGH) and anchor.is_hugged_by(
            pair.new.mark.box
        ):
            word = anchor.words[0]
            if partner := match.words.partners.get(word):
                return restylings.rule_of((partner, word), Property.FONT, Property.SIZE)
    return None


def _by_pages(change: Change, claims: Sequence[Claim], pairs: Sequence[MarkPair]) -> Iterator[Change]:
    by_pages = defaultdict(list)
    for old, new in pairs:
        by_pages[old.page.number, new.page.number].append((old.mark.box, new.mark.box))
    for pages, boxes in by_pages.items():
        olds = list(dict.fromkeys(old for old, _ in boxes))
        news = list(dict.fromkeys(new for _, new in boxes))
        here = replace(change, regions=as_regions(news), old_regions=as_regions(olds), count=len(news))
        yield replace(here, digest=claims[0].digest, claims=tuple(claims)).on_pages(*pages)
