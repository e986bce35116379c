"""What a driver saw, as an observation. A bar below the page stands in for the browser's own frame."""

import base64
import io
from typing import Any

from PIL import Image, ImageDraw, ImageFont

from alpha.envs.browser.addresses import Server
from alpha.envs.browser.definitions import BAR_HEIGHT
from alpha.search.records import Element, Observation, Screenshot

FONT_SIZE = 14


def observation(seen: dict[str, Any], server: Server) -> Observation:
    data, size = base64.b64decode(seen["picture"]), seen["raw_size"]
    page = Image.frombytes("RGB", size, data, "raw", "BGRX") if size else Image.open(io.BytesIO(data))
    status = " ".join(server.aliased("  ".join([*seen["notices"], seen["location"]])).split())
    # The bar goes below the page, so that a point on the screenshot is the same point on the page.
    bar_colour = "#ffe08a" if seen["notices"] else "#e4e4e4"
    image = Image.new("RGB", (page.width, page.height + BAR_HEIGHT), bar_colour)
    image.paste(page)
    font = ImageFont.load_default(FONT_SIZE)
    ImageDraw.Draw(image).text((8, page.height + BAR_HEIGHT // 2), status[:300], "black", font, anchor="lm")
    image.save(png := io.BytesIO(), "PNG", compress_level=3)

    elements = [
        Element(**{**each, **{key: server.aliased(each.get(key, "")) for key in ("name", "text")}})
        for each in seen["elements"]
    ]
    if status:
        box = 0, page.height, page.width, BAR_HEIGHT
        elements.append(Element(role="status bar", name=status, box=box, parent=0))
    return Observation(screenshot=Screenshot(png=png.getvalue(), size=image.size), elements=tuple(elements))
