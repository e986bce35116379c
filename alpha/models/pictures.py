"""A screenshot, or a part of one, as it is sent to a model."""

import asyncio
import functools
import io
import math
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import cast

from PIL import Image, ImageDraw, ImageFont

from alpha.actions import Size
from alpha.actions.frame import Frame, Region
from alpha.models.chat import Part, Picture
from alpha.models.marks import Marks
from alpha.models.rings import Rings, draw_rings
from alpha.models.tags import draw_marks
from alpha.search.records import Screenshot

# This size keeps the widest expansion and the longest conversation within the providers' request limits.
MAX_BYTES = 500_000
JPEG_QUALITIES = (85, 60, 30, 10)
# For tiled images, in pixels: the longest side, the space between two tiles, and the height of a label.
MAX_SHEET, GAP, LABEL = 2000, 16, 48


_ENCODERS = ThreadPoolExecutor(thread_name_prefix="picture")


async def picture(
    screenshot: Screenshot, frame: Frame, region: Region | None = None, marks: Marks = (), rings: Rings = ()
) -> Picture:
    """The whole screen at the frame's size, with any marks and rings on it, or a region of it magnified."""
    # Samples that show the same screen share one encoding, which none of them may cancel.
    return await asyncio.shield(asyncio.wrap_future(_encoding(screenshot, frame, region, marks, rings)))


@functools.lru_cache(maxsize=128)
def _encoding(
    screenshot: Screenshot, frame: Frame, region: Region | None, marks: Marks, rings: Rings
) -> Future[Picture]:
    return _ENCODERS.submit(_encode, screenshot, frame, region, marks, rings)


def _encode(
    screenshot: Screenshot, frame: Frame, region: Region | None, marks: Marks, rings: Rings
) -> Picture:
    image = Image.open(io.BytesIO(screenshot.png)).convert("RGB")
    size = frame.magnified(region) if region else frame.shown
    image = image.resize(size, Image.Resampling.LANCZOS, region)
    if marks:
        draw_marks(image, marks, frame.screen)
    if rings:
        draw_rings(image, rings, frame.screen)
    return _compressed(image)


def within(
    parts: Sequence[Part], most: int, fit: Callable[[Size, int], Frame], *, last_alone: bool
) -> list[Part]:
    """The parts with no more than `most` images. Neighbouring ones are numbered and tiled together."""
    places = [index for index, part in enumerate(parts) if isinstance(part, Picture)]
    tiled = places[:-1] if last_alone else places
    per_sheet, result = math.ceil(len(tiled) / (most - last_alone)), [[part] for part in parts]
    for start in range(0, len(tiled), per_sheet):
        if len(group := dict(enumerate(tiled[start : start + per_sheet], start + 1))) == 1:
            continue
        for number, place in group.items():
            result[place] = [f"(see the tile labelled 'Picture {number}')"]
        sheet = _sheet({number: cast(Picture, parts[place]) for number, place in group.items()})
        shown = fit(sheet.size, MAX_SHEET).shown
        result[tiled[start]].insert(0, _compressed(sheet.resize(shown, Image.Resampling.LANCZOS)))
    return [part for pieces in result for part in pieces]


def _sheet(pictures: dict[int, Picture]) -> Image.Image:
    images = {number: Image.open(io.BytesIO(each.data)) for number, each in pictures.items()}
    width = max(image.width for image in images.values()) + GAP
    height = max(image.height for image in images.values()) + LABEL
    columns = max(round(math.sqrt(len(images) * height / width)), 1)
    sheet = Image.new("RGB", (columns * width, math.ceil(len(images) / columns) * height))
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(LABEL * 3 // 4)
    for index, (number, image) in enumerate(images.items()):
        left, top = index % columns * width, index // columns * height
        draw.text((left + GAP, top), f"Picture {number}", "yellow", font)
        sheet.paste(image, (left, top + LABEL))
    return sheet


def _compressed(image: Image.Image) -> Picture:
    image.save(png := io.BytesIO(), "PNG", compress_level=3)
    if png.tell() <= MAX_BYTES:
        return Picture(png.getvalue(), "image/png")
    for quality in JPEG_QUALITIES:
        image.save(jpeg := io.BytesIO(), "JPEG", quality=quality)
        if jpeg.tell() <= MAX_BYTES:
            break
    return Picture(jpeg.getvalue(), "image/jpeg")
