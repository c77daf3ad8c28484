"""Compares two pictures by their own pixels, whatever their format and resolution."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from pytest_pdfcmp._compare.pixels.differences import Planes, Rule, differing, distance, extremes, softened
from pytest_pdfcmp._compare.pixels.recolouring import Palette, find_palette, recoloured
from pytest_pdfcmp._compare.pixels.views import SCALE, Views, shift_between
from pytest_pdfcmp._document.boxes import Flags, as_regions, flagged_boxes
from pytest_pdfcmp._model.changes import Change, Property
from pytest_pdfcmp._model.checks import Kind, Subject
from pytest_pdfcmp._model.drawing import GRAPHICS, Layer, only, pixel_size
from pytest_pdfcmp._model.geometry import Box, Zoom, region_of
from pytest_pdfcmp._model.marks import Mark, hex_colour

# A picture may keep this share of its resolution, or end at this many dpi, and still look sharp.
MIN_RESOLUTION_SHARE, SHARP_DPI = 2 / 3, 150
# Below this JPEG quality, blocks and ringing show.
MIN_JPEG_QUALITY = 35
# All in levels of 255. Converting between colour spaces rounds lossless pixels.
LOSSLESS_NOISE = 3
# JPEG noise averages out over a few pixels, and a changed digit does not.
JPEG_NOISE = 26
# Noise comes from detail, so there is little where either picture is plain. Pale print stands out there.
JPEG_BLOCK, PLAIN_JPEG_NOISE = 8, 9
# JPEG stores colour coarsely, so colour is judged over small blocks, and tints over large ones.
COLOUR_BLOCK, COLOUR_RULE = 4, Rule(floor=14, share=0.25, reach=0, softening=1)
TINT_BLOCK, TINT_NOISE = 24, 6
# At another resolution, edges fall on other pixels.
RESAMPLED = Rule(floor=16, share=0.25)
# What clips, masks and other marks do to a picture is seen on the page, in pixels of this many points.
PAGE_GRAIN, ON_PAGE = 2, Rule(floor=20, share=0.25, reach=1, softening=1)
MAX_PAGE_PIXELS = 4_000_000
# Two colours ring in their own ways at an edge, so the noise of one does not predict that of the other.
RECOLOURED_JPEG = Rule(floor=JPEG_NOISE, share=0.25)
WHITE = (255, 255, 255)


def picture_changes(views: Views, old: Mark, new: Mark, blanks: Sequence[Box] = ()) -> Iterator[Change]:
    """For two pictures of one size on the page. `blanks` are parts of the old page to leave out."""
    assert old.bitmap
    assert new.bitmap
    blank = Change(
        Kind.GRAPHICS,
        Subject.PICTURE,
        Property.CONTENT,
        regions=(region_of(new.box),),
        old_regions=(region_of(old.box),),
        digest=f"{old.bitmap.checksum:08x} {new.bitmap.checksum:08x}",
    )
    right, down = shift_between(old.box, new.box)
    blanks = [
        *blanks,
        *views.old.elements.regions,
        *(region.shifted(-right, -down) for region in views.new.elements.regions),
    ]
    qualities = views.old.canvas.jpeg_quality(old), views.new.canvas.jpeg_quality(new)
    if new.dpi < min(SHARP_DPI, MIN_RESOLUTION_SHARE * old.dpi) - 0.5:
        yield replace(blank, property=Property.RESOLUTION, old=f"{old.dpi:.0f} dpi", new=f"{new.dpi:.0f} dpi")
    elif qualities[1] is not None and qualities[1] < min(MIN_JPEG_QUALITY, (qualities[0] or 100) - 5):
        before = "lossless" if qualities[0] is None else f"JPEG quality {qualities[0]}"
        yield replace(blank, property=Property.QUALITY, old=before, new=f"JPEG quality {qualities[1]}")
    elif parts := _changed_parts(views, old, new, blanks):
        if colours := _new_colours(views, old, new, blanks):
            for before, after in colours:
                yield replace(blank, property=Property.COLOUR, old=before, new=after, digest=repr(colours))
        elif _is_mirrored(views, old, new):
            yield replace(blank, property=Property.MIRRORING)
        elif sum(part.area for part in parts) > old.box.area / 4:
            yield blank
        else:
            moved = as_regions([part.shifted(right, down) for part in parts])
            yield replace(blank, property=Property.LOOK, regions=moved, old_regions=as_regions(parts))
    elif _differs_on_the_page(views, old, new, blanks):
        yield replace(blank, property=Property.LOOK)


def resized_content(views: Views, old: Mark, new: Mark, blanks: Sequence[Box]) -> Property | None:
    """How a picture of another size differs besides."""
    across, down = old.box.width / new.box.width, old.box.height / new.box.height
    blanks = [*blanks, *views.old.elements.regions]
    for region in views.new.elements.regions:
        left, top, right, bottom = region.shifted(-new.box.left, -new.box.top)
        blanks.append(Box(left * across, top * down, right * across, bottom * down).shifted(*old.box[:2]))
    if _changed_parts(views, old, new, blanks):
        return Property.MIRRORING if _is_mirrored(views, old, new) else Property.CONTENT
    # Its clips and its transparency. Their edges fall on other pixels, as if it had been resampled.
    before, after = views.old.canvas.pixels_in_place(old), views.new.canvas.pixels_in_place(new)
    coarse = before.reduce(PAGE_GRAIN), after
    return Property.CONTENT if _changed_on("white", coarse, old, new, blanks) else None


def _pixels_of(views: Views, old: Mark, new: Mark) -> tuple[Image.Image, Image.Image]:
    before, after = views.old.canvas.own_pixels(old), views.new.canvas.own_pixels(new)
    if before and after:
        return before, after
    return views.old.canvas.pixels_in_place(old), views.new.canvas.pixels_in_place(new)


def _is_lossy(*pictures: Mark) -> bool:
    return any(picture.bitmap and picture.bitmap.is_lossy for picture in pictures)


def _new_colours(views: Views, old: Mark, new: Mark, blanks: Sequence[Box]) -> list[tuple[str, str]]:
    """Each colour that changed, if that predicts the picture as it is stored and as it shows."""
    images, is_lossy = _pixels_of(views, old, new), _is_lossy(old, new)
    alphas = [np.asarray(image.convert("RGBA").getchannel("A")) for image in images]
    if images[0].size != images[1].size or distance(alphas[0], alphas[1]).max() > LOSSLESS_NOISE:
        return []
    before, after = (_on_ground(image, "white") for image in images)
    for part in _pixel_parts(blanks, old.box, before.size):
        for image in (before, after):
            image.paste("white", part)
    palette = find_palette(before, after, is_lossy=is_lossy)
    if not palette or _differs_on_the_page(views, old, new, blanks, {WHITE: WHITE} | palette):
        return []
    if is_lossy and differing(_planes(recoloured(before, palette)), _planes(after), RECOLOURED_JPEG).any():
        return []
    return sorted((hex_colour((*a, 255)), hex_colour((*b, 255))) for a, b in palette.items() if a != b)


def _is_mirrored(views: Views, old: Mark, new: Mark) -> bool:
    before, after = _pixels_of(views, old, new)
    for flip in (Image.Transpose.FLIP_LEFT_RIGHT, Image.Transpose.FLIP_TOP_BOTTOM):
        flipped = before.transpose(flip)
        if not any(_changed_on(ground, (flipped, after), old, new, ()) for ground in ("white", "black")):
            return True
    return False


def _changed_parts(views: Views, old: Mark, new: Mark, blanks: Sequence[Box]) -> list[Box]:
    before, after = _pixels_of(views, old, new)
    parts = _changed_on("white", (before, after), old, new, blanks)
    # What is white in a transparent picture shows only on a dark ground.
    if not parts and all(
        image.has_transparency_data and image.getchannel("A").getextrema()[0] != 255
        for image in (before, after)
    ):
        return _changed_on("black", (before, after), old, new, blanks)
    return parts


def _on_ground(image: Image.Image, ground: str) -> Image.Image:
    paper = Image.new("RGB", image.size, ground)
    paper.paste(image, mask=image if image.mode == "RGBA" else None)
    return paper


def _changed_on(
    ground: str, images: tuple[Image.Image, Image.Image], old: Mark, new: Mark, blanks: Sequence[Box]
) -> list[Box]:
    before, after = (_on_ground(image, ground) for image in images)
    is_resampled = before.size != after.size
    is_lossy = _is_lossy(old, new)
    # Detail finer than the close look is not seen, and is mostly noise.
    shrink = min(1.0, 72 * SCALE / max(1, min(old.dpi, new.dpi))) if is_resampled or is_lossy else 1.0
    size = (
        max(1, round(min(before.width, after.width) * shrink)),
        max(1, round(min(before.height, after.height) * shrink)),
    )
    before, after = (image.resize(size, Image.Resampling.BICUBIC) for image in (before, after))
    to_pixels = _pixels_to_the_point(old.box, size)
    for part in _pixel_parts(blanks, old.box, size):
        after.paste(before.crop(part), part)
    flags = differing_pixels(before, after, is_lossy=is_lossy, is_resampled=is_resampled)
    parts = flagged_boxes(flags, max(8, max(size) // 20))
    return [
        Box(left / to_pixels[0], top / to_pixels[1], right / to_pixels[0], bottom / to_pixels[1]).shifted(
            *old.box[:2]
        )
        for left, top, right, bottom in parts
    ]


def _pixels_to_the_point(picture: Box, size: tuple[int, int]) -> tuple[float, float]:
    return size[0] / max(picture.width, 1e-6), size[1] / max(picture.height, 1e-6)


def _pixel_parts(
    boxes: Sequence[Box], picture: Box, size: tuple[int, int]
) -> Iterator[tuple[int, int, int, int]]:
    across, down = _pixels_to_the_point(picture, size)
    for box in boxes:
        left, top, right, bottom = box.grown(1).within(picture).shifted(-picture.left, -picture.top)
        yield (
            math.floor(left * across),
            math.floor(top * down),
            math.ceil(right * across),
            math.ceil(bottom * down),
        )


def differing_pixels(old: Image.Image, new: Image.Image, *, is_lossy: bool, is_resampled: bool) -> Flags:
    """For two RGB images of one size."""
    if not is_lossy and not is_resampled:
        flags: Flags = distance(_planes(old), _planes(new)).max(axis=0) > LOSSLESS_NOISE
        return flags
    greys = [_planes(image.convert("L")) for image in (old, new)]
    if is_resampled:
        flags = differing(greys[0], greys[1], RESAMPLED)
    else:
        smooth = softened(greys[0], 1), softened(greys[1], 1)
        detail = np.minimum(*(_detail_around(side[0]) for side in smooth))
        flags = distance(*smooth)[0] > np.minimum(JPEG_NOISE, PLAIN_JPEG_NOISE + detail)
    colours = differing(_planes(old.reduce(COLOUR_BLOCK)), _planes(new.reduce(COLOUR_BLOCK)), COLOUR_RULE)
    flags[::COLOUR_BLOCK, ::COLOUR_BLOCK] |= colours
    tint_rule = Rule(floor=TINT_NOISE, share=0.1 if is_resampled else 0.02, reach=0, softening=0)
    # The blocks at two edges may be a sliver, which averages nothing out.
    width, height = (side - side % TINT_BLOCK or side for side in old.size)
    whole = (0, 0, width, height)
    tints = differing(
        _planes(old.reduce(TINT_BLOCK, whole)), _planes(new.reduce(TINT_BLOCK, whole)), tint_rule
    )
    flags[:height:TINT_BLOCK, :width:TINT_BLOCK] |= tints
    return flags


def _detail_around(grey: Planes) -> NDArray[np.int16]:
    """For each pixel, the range of levels in its JPEG block and in those around it."""
    rows, columns = grey.shape
    padded = np.pad(grey, ((0, -rows % JPEG_BLOCK), (0, -columns % JPEG_BLOCK)), mode="edge")
    blocks = padded.reshape(len(padded) // JPEG_BLOCK, JPEG_BLOCK, -1, JPEG_BLOCK)
    low, high = extremes(blocks.min(axis=(1, 3))[None], blocks.max(axis=(1, 3))[None], 1)
    detail: NDArray[np.int16] = (high - low)[0].astype(np.int16).repeat(JPEG_BLOCK, 0).repeat(JPEG_BLOCK, 1)
    return detail[:rows, :columns]


def _planes(image: Image.Image) -> Planes:
    return np.stack([np.asarray(band) for band in image.split()])


def _differs_on_the_page(
    views: Views, old: Mark, new: Mark, blanks: Sequence[Box], palette: Palette | None = None
) -> bool:
    """Whether another clip or transparency shows: both on the picture alone, and among the other marks."""
    box = old.box.within(views.old.elements.page.box)
    if not box.area:
        return False
    scale = min(2.0, math.sqrt(MAX_PAGE_PIXELS / box.area))
    size, to_pixels = pixel_size(box, scale), Zoom(scale, -box.left * scale, -box.top * scale)
    new_corner = box.left + new.box.left - old.box.left, box.top + new.box.top - old.box.top

    def differs(old_layer: Layer, new_layer: Layer) -> bool:
        before = views.old.canvas.draw(box[:2], size, scale, old_layer)
        after = views.new.canvas.draw(new_corner, size, scale, new_layer)
        if palette:
            before[..., :3] = np.asarray(recoloured(Image.fromarray(before[..., :3]), palette))
        for blank in blanks:
            left, top, right, bottom = map(round, to_pixels.box(blank.grown(1).within(box)))
            after[top:bottom, left:right] = before[top:bottom, left:right]
        grain = max(1, round(PAGE_GRAIN * scale))
        coarse = [_planes(Image.fromarray(pixels[..., :3]).reduce(grain)) for pixels in (before, after)]
        return bool(differing(coarse[0], coarse[1], ON_PAGE).any())

    return differs(only([old]), only([new])) and (bool(palette) or differs(GRAPHICS, GRAPHICS))
