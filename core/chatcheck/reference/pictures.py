"""The parrot's eyes: a picture costs tokens by its size, and has one main colour."""

import base64
import io
import math
from dataclasses import dataclass

from chatcheck.reference.call import ApiError

_PATCH_PIXELS = 32
_MOST_PATCHES = 16  # a side; a larger picture is scaled down
_MOST_PIXELS = 50_000_000
_COLOURS = {
    "red": (255, 0, 0),
    "green": (0, 160, 0),
    "blue": (0, 0, 255),
    "yellow": (255, 255, 0),
    "black": (0, 0, 0),
    "grey": (128, 128, 128),
    "white": (255, 255, 255),
}


@dataclass
class Picture:
    url: str
    format: str  # such as PNG
    mode: str  # such as RGBA
    tokens: int
    colour: str


def look_at(url: str) -> Picture:
    from PIL import Image  # most runs of most commands never need it

    head, _, data = url.partition(";base64,")
    if not head.startswith("data:image/"):
        raise _unreadable("expected a base64 data URL, since this server fetches nothing")
    try:
        file = io.BytesIO(base64.b64decode(data, validate=True))
        image = Image.open(file, formats=["PNG", "JPEG", "WEBP", "GIF"])
        if math.prod(image.size) > _MOST_PIXELS:
            raise Image.DecompressionBombError
        mean = image.convert("RGB").resize((1, 1), Image.Resampling.BOX).tobytes()
    except Image.DecompressionBombError:
        raise _unreadable(f"it has over {_MOST_PIXELS} pixels") from None
    except (ValueError, OSError, SyntaxError):
        raise _unreadable("it is no PNG, JPEG, WEBP or GIF file") from None
    tokens = math.prod(min(math.ceil(side / _PATCH_PIXELS), _MOST_PATCHES) for side in image.size)
    colour = min(_COLOURS, key=lambda name: math.dist(_COLOURS[name], mean))
    return Picture(url, image.format or "", image.mode, tokens, colour)


def _unreadable(why: str) -> ApiError:
    return ApiError(400, f"Invalid image: {why}.", "messages", "invalid_image")
