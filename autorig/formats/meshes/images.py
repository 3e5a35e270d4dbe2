"""The images that a mesh file brings in."""

import io
import re
import unicodedata
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

import numpy as np
from PIL import Image

from autorig.errors import InputError
from autorig.formats.files import limits
from autorig.formats.files.text import quoted, safe_stem, same_in_ascii
from autorig.mesh.material import Texture

# Pillow knows more, but some of those run other programs to decode a file.
_FORMATS = ("PNG", "JPEG", "BMP", "TIFF", "WEBP", "GIF", "PPM", "SGI", "DDS", "TGA")
_TEXTURE_FOLDERS = ("", "textures/", "texture/", "tex/", "maps/", "images/", "../textures/")

# Pillow's own limit, which also holds when a texture is decoded later, is below ours.
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, limits.IMAGE_SIDE**2)


class NotAnImageError(InputError):
    """The bytes are no image, or a damaged one."""


def find_file(folder: Path, written: str, places: tuple[str, ...] = ("",)) -> Path | None:
    """The one file that can be meant by a path written on another computer."""
    found = _files_meant(folder, written, places)
    return found[0] if len(found) == 1 else None


def _files_meant(folder: Path, written: str, places: tuple[str, ...]) -> list[Path]:
    """The file as written, else by its name in `places`, else all there whose names have the same ASCII part."""
    written = written.strip().strip('"')
    whole_name = re.split(r"/|(?<![^\0-\x7f])\\", written)[-1]  # a backslash may be half of a character in Shift JIS
    written = written.replace("\\", "/")
    name = written.rpartition("/")[2]
    remote = written.startswith("//") or "://" in written  # Windows would connect to //host/share
    places = places if remote else (written.removesuffix(name), *places)
    for place in places:
        with suppress(OSError, ValueError):
            if (found := _follow(folder, place + name)) and found.is_file():
                return [found]
    patterns = [same_in_ascii(_folded(each)) for each in (name, whole_name) if not each.isascii()]
    for place in places if patterns else ():
        with suppress(OSError, ValueError):
            entries = sorted(inside.iterdir()) if (inside := _follow(folder, place)) else []
            if alike := [path for path in entries if any(each.fullmatch(_folded(path.name)) for each in patterns)]:
                return alike
    return []


def _follow(folder: Path, written: str) -> Path | None:
    """Walk a path, forgiving letter case and the two ways to compose accents and Hangul."""
    for part in PurePosixPath(written).parts:
        if (folder / part).exists():
            folder /= part
        elif matches := sorted(entry for entry in folder.iterdir() if _folded(entry.name) == _folded(part)):
            folder = matches[0]
        else:
            return None
    return folder


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).lower().replace(" ", "_")


@contextmanager
def _decoding(source: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    except Image.DecompressionBombError:
        raise _too_large(source) from None
    except InputError:
        raise
    except Exception:  # Pillow's decoders raise many kinds of error on damaged data
        raise NotAnImageError(f"{source}: this is not an image, or it is damaged. Save it as PNG or JPEG.") from None


def _too_large(source: str) -> InputError:
    return InputError(f"{source}: the image is over the limit of {limits.IMAGE_SIDE:,} pixels a side. Scale it down.")


def as_texture(data: bytes, stem: str, source: str) -> Texture:
    """PNG and JPEG as they are; any other image as PNG. `source` names the image in errors."""
    with _decoding(source), Image.open(io.BytesIO(data), formats=_FORMATS) as image:
        if max(image.size) > limits.IMAGE_SIDE:
            raise _too_large(source)
        if image.format in ("JPEG", "MPO"):
            image.draft(None, (1, 1))  # decoding at an eighth of the size finds damage quickly
            image.load()
            return Texture(f"{stem}.jpg", data)
        image.load()
        if image.mode.startswith("I"):  # 16-bit grey, which Pillow would clip to white
            return Texture.from_pixels(stem, np.dstack([(np.asarray(image) >> 8).astype(np.uint8)] * 3))
        if image.format == "PNG":
            return Texture(f"{stem}.png", data)
        return Texture.from_pixels(stem, np.asarray(image.convert("RGBA" if image.has_transparency_data else "RGB")))


@dataclass
class TextureShelf:
    """The textures of one mesh. Each is loaded once and gets a safe name of its own."""

    notes: list[str]
    _loaded: dict[tuple[Path, str], Texture | None] = field(default_factory=dict)
    _named: dict[str, Texture] = field(default_factory=dict)

    def load(self, owner: Path, written: str) -> Texture | None:
        """The image that the file `owner` names. One that is missing or no image gives a note and None."""
        if (owner, written) not in self._loaded:
            self._loaded[owner, written] = self._load(owner, written)
        return self._loaded[owner, written]

    def _load(self, owner: Path, written: str) -> Texture | None:
        found = _files_meant(owner.parent, written, _TEXTURE_FOLDERS)
        if len(found) != 1:
            name = quoted(written.replace("\\", "/").rpartition("/")[2])
            choices = " or ".join(quoted(path.name) for path in found[:3])
            remedy = f"It may be {choices}: the likely cause is this file's encoding. Save it as UTF-8."
            remedy = remedy if found else "Put it beside this file."
            self.notes.append(f"{owner.name}: the texture {name} was not found. {remedy}")
            return None
        path = found[0]
        try:
            data = limits.read_bytes(path, "texture", limits.MESH_BYTES)
        except InputError as error:
            self.notes.append(str(error))
            return None
        return self.decode(data, path.stem, str(path))

    def decode(self, data: bytes, stem: str, source: str) -> Texture | None:
        """The image in `data`. If there is none, a note and None."""
        try:
            return self.add(as_texture(data, stem, source))
        except NotAnImageError as error:
            self.notes.append(str(error))
            return None

    def add(self, texture: Texture) -> Texture:
        """The texture under a name that no other one has."""
        for name in texture_names(texture):
            kept = self._named.setdefault(name.casefold(), Texture(name, texture.data))
            if kept.data == texture.data:
                break
        return kept


def texture_names(texture: Texture) -> Iterator[str]:
    """Safe file names for a texture, without end: its own, then with `_2`, `_3`..."""
    stem = safe_stem(texture.name.rpartition(".")[0])
    ending = "png" if texture.data.startswith(b"\x89PNG") else "jpg"
    yield f"{stem}.{ending}"
    number = 1
    while True:
        number += 1
        yield f"{stem[:44]}_{number}.{ending}"
