"""Small pictures of one colour, as parts of a chat message."""

import base64
import io
import random
from typing import Any

Part = dict[str, Any]

SIDE = 256
FORMS = {
    "A JPEG image": ("JPEG", "RGB"),
    "A PNG image with an alpha channel": ("PNG", "RGBA"),
    "A grey PNG image": ("PNG", "L"),
    "A WEBP image": ("WEBP", "RGB"),
    "A GIF image": ("GIF", "P"),
}
"""The file formats that OpenAI and Anthropic take, and Pillow's pixel modes."""


def picture(
    colour: str, file_format: str = "PNG", mode: str = "RGB", *, side: int = SIDE, ballast: int = 0
) -> Part:
    """`ballast` is a count of bytes that make a PNG file longer, and change no pixel."""
    from PIL import Image, PngImagePlugin  # slow to import

    notes = PngImagePlugin.PngInfo()
    if ballast:
        notes.add_text("Comment", random.Random(0).randbytes(ballast // 2).hex())
    file = io.BytesIO()
    Image.new("RGB", (side, side), colour).convert(mode).save(file, file_format, pnginfo=notes)
    data = base64.b64encode(file.getvalue()).decode()
    return linked(f"data:image/{file_format.lower()};base64,{data}")


def linked(url: str) -> Part:
    return {"type": "image_url", "image_url": {"url": url}}


def message(*parts: Part | str) -> dict[str, Any]:
    content = [{"type": "text", "text": part} if isinstance(part, str) else part for part in parts]
    return {"role": "user", "content": content}
