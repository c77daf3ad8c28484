"""Groups matched words, marks and items by the two pages that must be drawn to compare them."""

from collections.abc import Iterator

from pytest_pdfcmp._compare.looks import CloseLook, LookRequest, LookResult
from pytest_pdfcmp._compare.match.blocks import was_stretched, was_turned
from pytest_pdfcmp._compare.match.document import Match
from pytest_pdfcmp._compare.match.items import ItemMatch
from pytest_pdfcmp._compare.match.marks import MarkMatch, PlacedMark, has_to_stretch
from pytest_pdfcmp._compare.measure.codes import Codes
from pytest_pdfcmp._compare.measure.style import Styles
from pytest_pdfcmp._compare.rules.decorations.attachments import Attachments
from pytest_pdfcmp._compare.rules.decorations.patterns import Stripes
from pytest_pdfcmp._document.anchors import Relation
from pytest_pdfcmp._document.structure import DocumentPage, Word
from pytest_pdfcmp._model.changes import Property
from pytest_pdfcmp._model.checks import Kind
from pytest_pdfcmp._model.marks import hex_colour


class Plan:
    def __init__(
        self, match: Match, styles: Styles, marks: MarkMatch, items: ItemMatch, codes: Codes
    ) -> None:
        self._match, self._styles, self._marks = match, styles, marks
        self._stripes = Stripes(Attachments(marks))
        self.looks: dict[tuple[DocumentPage, DocumentPage], LookRequest] = {}
        self._unmatched_marks: dict[int, tuple[list[PlacedMark], list[PlacedMark]]] = {}
        for pages in match.paired_pages:
            self._look(*pages)
        for old, new in match.words.pairs:
            self._add_words(old, new)
        for page in match.pages:
            if not match.is_inserted_or_removed(page):
                self._add_what_is_unmatched(page)
        for old_mark, new_mark in marks.twins:
            look = self._look(old_mark.page, new_mark.page)
            # Where an underline skips a descender depends on how the two were rounded to pixels.
            has_slid = old_mark.mark.box != new_mark.mark.box and old_mark.page not in match.calm_pages
            is_underline = has_slid and old_mark.lies(Relation.UNDERLINES)
            (look.stretched if is_underline else look.twins).append((old_mark.mark, new_mark.mark))
        for old_mark, new_mark in marks.stretched:
            self._look(old_mark.page, new_mark.page).stretched.append((old_mark.mark, new_mark.mark))
        for old_mark, new_mark in marks.resized:
            self._look(old_mark.page, new_mark.page).resized.append((old_mark.mark, new_mark.mark))
        for old_item, new_item in items.pairs:
            look = self._look(old_item.page, new_item.page)
            look.items.append((old_item.item, new_item.item))
            if old_item.item != new_item.item and new_item.item.check != Kind.LINKS:
                is_moved = old_item.box.distance(new_item.box) > match.tolerance
                if is_moved or old_item.content != new_item.content:
                    look.redrawn += [old_item.box, new_item.box]
        for unmatched in items.unmatched:
            if unmatched.item.check != Kind.LINKS and unmatched.page in match.page_partners:
                self._look_for_page(unmatched.page).redrawn.append(unmatched.box)
        for (old_page, _), look in self.looks.items():
            look.blanks = codes.blanks[old_page]

    def carry_out(self, close_look: CloseLook) -> LookResult:
        """Merges all results. An unmatched mark that changes no pixel and fits its words is settled."""
        merged, shown_paints, shown_colours = LookResult(), set(), set()
        looks = list(self.looks.values()) if Kind.GRAPHICS in self._match.options.checks else []
        for look, look_result in zip(looks, close_look(looks), strict=True):
            merged.changes += [
                change.on_pages(look.old.number, look.new.number) for change in look_result.changes
            ]
            for pair in self._marks.resized if look_result.resized else ():
                if self.looks[pair.old.page, pair.new.page] is look:
                    self._marks.resized[pair] = look_result.resized.get((pair.old.mark, pair.new.mark))
            merged.unseen_paints |= look_result.unseen_paints
            merged.alike_colours |= look_result.alike_colours
            paints = {(old.paint, new.paint) for old, new in look.twins + look.stretched}
            shown_paints |= paints - look_result.unseen_paints
            colours = {
                (hex_colour(old.style.color), hex_colour(new.style.color)) for old, new in look.recoloured
            }
            shown_colours |= colours - look_result.alike_colours
            self._settle_unseen_marks(look, look_result)
        merged.unseen_paints -= shown_paints
        merged.alike_colours -= shown_colours
        return merged

    def _settle_unseen_marks(self, look: LookRequest, look_result: LookResult) -> None:
        sides = self._unmatched_marks.get(id(look), ())
        for unmatched, shown in zip(sides, look_result.unmatched_marks, strict=False):
            for index, placed in enumerate(unmatched):
                if index in shown:
                    placed.look = shown[index]
                elif not (self._was_left_behind(placed) or has_to_stretch(placed, self._match)):
                    self._marks.settled.add(placed)

    def _was_left_behind(self, placed: PlacedMark) -> bool:
        """An underline or a highlight may be drawn as before, while its words have left."""
        anchor = placed.anchors[0] if placed.anchors else None
        if placed.is_white or not (anchor and anchor.binds and anchor.is_hugged_by(placed.mark.box)):
            return False
        if anchor.words[0].block is not anchor.words[-1].block and self._stripes.is_a_stripe(placed):
            return False
        partners, page = self._match.words.partners, self._match.page_partners.get(placed.page)
        kept = [partners[word] for word in anchor.words if word in partners]
        return bool(kept) and not any(word.page is page and word.box.overlaps(anchor.box) for word in kept)

    def _look(self, old: DocumentPage, new: DocumentPage) -> LookRequest:
        if (old, new) not in self.looks:
            are_partners = self._match.page_partners.get(old) is new
            has_edits = Kind.TEXT in self._match.options.checks and not self._match.options.text_tolerant
            has_edits = has_edits and not self._match.words.edited.isdisjoint([*old.words, *new.words])
            self.looks[old, new] = LookRequest(old.elements, new.elements, are_partners, has_edits=has_edits)
        return self.looks[old, new]

    def _look_for_page(self, page: DocumentPage) -> LookRequest:
        """The look at a page and its partner, or else the page that stands in for one."""
        other = self._match.page_partners[self._match.overflows.get(page, page)]
        return self._look(other, page) if page.is_new else self._look(page, other)

    def _add_words(self, old: Word, new: Word) -> None:
        look = self._look(old.page, new.page)
        differences = self._styles.differences(old, new)
        if len(old.spans) != len(new.spans) or old.key != new.key:
            look.other_words.append((old.spans, new.spans))
            return
        for before, after in zip(old.spans, new.spans, strict=True):
            has_same_shapes = before.text == after.text and not (
                before.masked or was_turned(before, after) or was_stretched(before, after)
            )
            if has_same_shapes and not differences:
                look.same_words.append((before, after))
            else:
                look.other_words.append(([before], [after]))
            if any(difference.what == Property.COLOUR for difference in differences):
                look.recoloured.append((before, after))

    def _add_what_is_unmatched(self, page: DocumentPage) -> None:
        words = list(self._unmatched_words(page)) if page.is_new else []
        unmatched = self._marks.left_on(page)
        if words or unmatched:
            look = self._look_for_page(page)
            look.other_words += [((), word.spans) for word in words]
            look.unmatched_marks[page.is_new].extend(placed.mark for placed in unmatched)
            self._unmatched_marks.setdefault(id(look), ([], []))[page.is_new].extend(unmatched)

    def _unmatched_words(self, page: DocumentPage) -> Iterator[Word]:
        return (word for word in page.words if word not in self._match.words.partners)
