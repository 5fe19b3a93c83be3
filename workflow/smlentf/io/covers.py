"""Make a small picture of a track's cover."""

import io
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from PIL import Image

from smlentf.core.errors import AudioError
from smlentf.io.audio.decode import Decoder

_PIXELS = 128
_NAMES = {f"{a}.{b}" for a in ("cover", "folder", "front") for b in ("jpg", "jpeg", "png")}


def _pictures(path: Path) -> Iterator[io.BytesIO | Path]:
    """Yield the picture inside a file, and then the usual ones beside it."""
    with suppress(AudioError):
        yield io.BytesIO(Decoder(path).picture())
    with suppress(OSError):
        beside = (each for each in path.parent.iterdir() if each.name.lower() in _NAMES)
        yield from sorted(filter(Path.is_file, beside))


def thumbnail(path: str) -> bytes:
    """Return the cover as a JPEG, or nothing if there is none that can be read."""
    for picture in _pictures(Path(path)):
        with (
            suppress(OSError, ValueError, SyntaxError, Image.DecompressionBombError),
            Image.open(picture, formats=["JPEG", "PNG", "GIF", "BMP", "WEBP"]) as image,
        ):
            image.thumbnail((_PIXELS, _PIXELS))
            image.convert("RGB").save(made := io.BytesIO(), "JPEG", quality=85)
            return made.getvalue()
    return b""
