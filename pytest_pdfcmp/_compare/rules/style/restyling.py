"""The Style rule for words: one family, one ratio of sizes or one value, everywhere or in named rows."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import chain

from pytest_pdfcmp._compare.match.blocks import WordPair
from pytest_pdfcmp._compare.match.document import Match
from pytest_pdfcmp._compare.match.whole import WholeText
from pytest_pdfcmp._compare.measure.diffs import about_words, first_words
from pytest_pdfcmp._compare.measure.style import SIZE_TOLERANCE, Difference, Styles, style_value
from pytest_pdfcmp._compare.measure.style_sites import by_row, parting_of_words, wordings_by_row
from pytest_pdfcmp._compare.rules.style.families import parted
from pytest_pdfcmp._document.structure import Word
from pytest_pdfcmp._model.changes import Change, Property
from pytest_pdfcmp._model.checks import Kind, Subject
from pytest_pdfcmp._model.claims import Claim, Place, Rule
from pytest_pdfcmp._model.escaping import counted, listed
from pytest_pdfcmp._model.files import digest_of

# A change of style to no more rows than this is told row by row, since it is likely about those rows.
MAX_NAMED_ROWS = 4
# A rule names so many of its columns and rows, and counts the rest.
MAX_NAMED_PLACES = 8
# People choose sizes in steps of no less than a twentieth of a point. Browsers write 11 pt as 10.99.
STEPS_IN_A_POINT = 20

FAMILY, RATIO, SCRIPTS = "font family", "sizes", "scripts"
"""The forms of the rule that hold for more than one old value. Any other is named after its property."""


class Restylings:
    """`alike_colours` are the old and new ones that differ only as they are written."""

    def __init__(
        self, match: Match, whole: WholeText, styles: Styles, alike_colours: Collection[tuple[str, str]]
    ) -> None:
        self._pairs, self._whole, self._styles = match.words.pairs, whole, styles
        self._changed: dict[Difference, list[WordPair]] = defaultdict(list)
        self._scripts: dict[tuple[Difference, str], list[WordPair]] = defaultdict(list)
        for pair in self._pairs:
            for difference in styles.differences(*pair):
                if difference.what == Property.SIZE and (share := _share_of_script(pair, difference)):
                    self._scripts[difference, share].append(pair)
                elif difference.what != Property.COLOUR or difference[1:] not in alike_colours:
                    self._changed[difference].append(pair)
        self._rules = _family_rules(self._changed) | _ratio_rules(self._changed)
        self._everywhere = {rule: self._widened(rule) for rule in set(self._rules.values())}

    def changes(self) -> Iterator[Change]:
        for difference, pairs in self._changed.items():
            yield from self._describe(difference, pairs)
        for (difference, share), pairs in self._scripts.items():
            rule = self.rule_of(pairs[0], Property.FONT) or Claim(Rule.STYLE, SCRIPTS)
            claim = rule._replace(digest=digest_of(SCRIPTS, share))
            yield from _by_pages(difference, pairs, claim)

    def rule_of(self, pair: WordPair, *whats: Property) -> Claim | None:
        """What the new font or size of a word claims, without a place."""
        for difference in self._styles.differences(*pair):
            if difference.what in whats and difference in self._changed:
                return self._rules.get(difference) or _own_rule(difference)
        return None

    def _with_passed_pages(self) -> Iterator[WordPair]:
        """All word pairs. Passed pages come last, so that a caller who stops early never reads them."""
        yield from self._pairs
        for page in filter(self._whole.has_passed, self._whole.old.values()):
            yield from ((word, word) for word in page.words)

    def _widened(self, rule: Claim) -> Claim | None:
        """The claim that a rule holds everywhere, if it does for most words. Its digest has the rest."""
        what = Property.FONT if rule.what == FAMILY else Property.SIZE
        own = [difference for difference in self._rules if self._rules[difference] == rule]
        kept: dict[str, list[Word]] = defaultdict(list)
        lead = sum(len(self._changed[difference]) for difference in own)
        for old, new in self._with_passed_pages():
            value = style_value(old.spans[0].style, what)
            is_in_reach = what == Property.SIZE or parted(value).family == rule.old
            if is_in_reach and all(found.what != what for found in self._styles.differences(old, new)):
                kept[value].append(new)
                lead -= 1
                if not lead:
                    return None
        changed_values = {difference.old for difference in own}
        for difference in self._changed:
            if what == difference.what == Property.SIZE and difference.old not in changed_values:
                kept.setdefault(difference.old, [])
        # A face or size that is spared throughout is known by its value, since its words may be data.
        parts: set[str] = set()
        names = []
        for value, words in kept.items():
            is_whole = value not in changed_values
            parts.update([value] if is_whole else wordings_by_row(words).values())
            names.append(value if is_whole else f'"{_names(words)}"')
        place = Place("everywhere", listed(names) if names else "")
        return rule._replace(place=place, digest=digest_of("everywhere", *sorted(parts)))

    def _describe(self, difference: Difference, pairs: Sequence[WordPair]) -> Iterator[Change]:
        """It is a rule if most words that had the old value have the new one, and else it is theirs."""
        rule = self._rules.get(difference) or _own_rule(difference)
        everywhere = self._everywhere.get(rule)
        olds = {old for old, _ in pairs}
        spared, kept = [], []
        for old, new in self._with_passed_pages():
            if old not in olds and style_value(old.spans[0].style, difference.what) == difference.old:
                spared.append(new)
                if all(found.what != difference.what for found in self._styles.differences(old, new)):
                    kept.append(new)
                if len(spared) >= len(pairs) and not everywhere:
                    break
        if everywhere:
            yield from _by_pages(difference, pairs, everywhere, part=_names(kept))
            return
        breaks = self._broken_rule(difference)
        is_rule = len(spared) < len(pairs)
        wider = self._at_places(rule, difference, pairs)
        wordings = wordings_by_row(spared if is_rule else [new for _, new in pairs])
        if is_rule or len(set(wordings.values())) > MAX_NAMED_ROWS:
            digest = digest_of(*difference, str(is_rule), *sorted(set(wordings.values())))
            claim = rule._replace(place=None if is_rule else Place("at", _names([new for _, new in pairs])))
            part = _names(spared) if is_rule else ""
            claim = claim._replace(digest=digest, site=style_site(*difference[:2], Subject.WORDS))
            yield from _by_pages(difference, pairs, claim, breaks, part, wider)
            return
        rows = defaultdict(list)
        for old, new in pairs:
            rows[new.row].append((old, new))
        for row, own in rows.items():
            place, digest = Place("row", first_words(row.words)), digest_of(*difference, wordings[row])
            site = style_site(*difference[:2], Subject.WORDS, wordings[row])
            claim = rule._replace(place=place, digest=digest, site=site)
            yield from _by_pages(difference, own, claim, breaks, wider=wider)

    def _at_places(self, rule: Claim, difference: Difference, pairs: Sequence[WordPair]) -> list[Claim]:
        """Claims of the form "only at" and "everywhere but at", where the words include a table's data."""
        olds = {old for old, _ in pairs}

        def is_spared(old: Word) -> bool:
            return old not in olds and style_value(old.spans[0].style, difference.what) == difference.old

        if not any(new.row.table for old, new in self._pairs if old in olds or is_spared(old)):
            return []
        spared = [new for old, new in self._pairs if is_spared(old)]
        for page in filter(self._whole.has_passed, self._whole.new.values()):
            spared += filter(is_spared, page.words)
        parting = parting_of_words([new for _, new in pairs], spared)
        if not parting:
            return []
        rule = rule._replace(site=style_site(*difference[:2], Subject.WORDS))
        only, but = (digest_of(*difference, *sorted(sites)) for sites in parting)
        return [
            rule._replace(place=Place("table", _listed(parting.changed)), digest=f"only {only}"),
            rule._replace(place=Place("everywhere", _listed(parting.spared)), digest=f"but {but}"),
        ]

    def _broken_rule(self, difference: Difference) -> Claim | None:
        """The rule that other words of the same old face or size follow, if any."""
        for other, rule in self._rules.items():
            if other[:2] == difference[:2] and self._everywhere[rule]:
                return self._everywhere[rule]
        return None


def _by_pages(
    difference: Difference,
    pairs: Sequence[WordPair],
    claim: Claim,
    breaks: Claim | None = None,
    part: str = "",
    wider: Sequence[Claim] = (),
) -> Iterator[Change]:
    groups = defaultdict(list)
    for old, new in pairs:
        groups[old.page, new.page].append((old, new))
    for group in groups.values():
        change = about_words(Kind.STYLE, difference.what, group)
        change = replace(change, old=difference.old, new=difference.new, part=part)
        if claim.place and claim.place.relation == "row" and claim.place.words != change.name:
            change = replace(change, place=claim.place)
        yield replace(change, digest=claim.digest, claims=(claim, *wider), breaks=breaks)


def style_site(what: Property, old: str, subject: Subject, place: str = "") -> str:
    """The site of all such things with an old value, or of those at one place."""
    return f"{what} {old} in {subject} {place}"


def _listed(places: dict[str, str]) -> str:
    names = list(dict.fromkeys(places.values()))
    if names[MAX_NAMED_PLACES + 1 :]:
        names[MAX_NAMED_PLACES:] = [counted(len(names) - MAX_NAMED_PLACES, "more place")]
    return listed(names) if names else ""


def _own_rule(difference: Difference) -> Claim:
    return Claim(Rule.STYLE, *difference)


def _family_rules(differences: Iterable[Difference]) -> dict[Difference, Claim]:
    """A new family predicts the same weight and slope."""
    rules = {}
    for difference in differences:
        if difference.what == Property.FONT:
            old, new = parted(difference.old), parted(difference.new)
            if old.family != new.family and old.has_face_of(new):
                rules[difference] = Claim(Rule.STYLE, FAMILY, old.family, new.family)
    return rules


def _ratio_rules(differences: Iterable[Difference]) -> dict[Difference, Claim]:
    """The simplest of the ratios that predict the most sizes, if that is more than one."""
    sizes: dict[Difference, tuple[float, float]] = {}
    for difference in differences:
        if difference.what == Property.SIZE:
            sizes[difference] = (
                float(difference.old.removesuffix(" pt")),
                float(difference.new.removesuffix(" pt")),
            )
    predicted: dict[Fraction, list[Difference]] = {}
    for pair in sizes.values():
        before, after = (max(1, round(size * STEPS_IN_A_POINT)) for size in pair)
        ratio = Fraction(after, before)
        predicted[ratio] = [
            key for key, (old, new) in sizes.items() if abs(old * ratio - new) <= SIZE_TOLERANCE
        ]
    best = max(predicted, key=lambda ratio: (len(predicted[ratio]), -ratio.denominator), default=None)
    if best is None or len({difference.old for difference in predicted[best]}) < 2:
        return {}
    return dict.fromkeys(predicted[best], Claim(Rule.STYLE, RATIO, new=f"{float(best):.4g}"))


def _share_of_script(pair: WordPair, difference: Difference) -> str:
    """Where one side has a script as a glyph of its font, the share of its line's size on the other side."""
    shares = []
    for word, size in zip(pair, difference[1:], strict=True):
        nearby = chain.from_iterable(other.spans for other in _with_neighbours(word))
        line_size = max(span.style.size for span in nearby)
        spans = [span for span in word.spans if style_value(span.style, Property.SIZE) == size]
        if not any("^" in span.text or "_" in span.text for span in spans):
            return ""
        shares.append(round(spans[0].style.size / line_size, 2))
        if shares[-1] < 1 and not all(span.text.startswith(("^", "_")) for span in spans):
            return ""
    return f"{shares[0]} {shares[1]}" if shares.count(1) == 1 else ""


def _with_neighbours(word: Word) -> list[Word]:
    at = word.index - word.block.words[0].index
    return word.block.words[max(0, at - 1) : at + 2]


def _names(words: Sequence[Word]) -> str:
    """The first words in each of the first rows."""
    rows = list(by_row(words).values())
    names = list(dict.fromkeys(map(first_words, rows)))
    if rest := names[MAX_NAMED_ROWS:]:
        names[MAX_NAMED_ROWS:] = [f"... ({counted(len(rest), 'more row')})"]
    return " / ".join(names)
