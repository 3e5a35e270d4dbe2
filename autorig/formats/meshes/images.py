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
from autorig.mesh.material import Colour, Texture

# Pillow knows more, but some of those run other programs to decode a file.
_FORMATS = ("PNG", "JPEG", "BMP", "TIFF", "WEBP", "GIF", "PPM", "SGI", "DDS", "TGA")
UNCUT_OPACITY = 0.35  # for a card of lashes or hair whose cut-out map was left behind
FIRST_TILE, _TILES_TRIED = 1001, 30
_TILE_MARK = re.compile(r"(?i)<udim>|%\(udim\)d|<uvtile>|(?<=[._])1001(?=\.\w+$)")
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


def image_file(owner: Path, written: str) -> bytes | None:
    """The bytes of the image that the file `owner` names, as they are. None unless it is found and is an image."""
    with suppress(InputError):
        if path := find_file(owner.parent, written, _TEXTURE_FOLDERS):
            data = limits.read_bytes(path, "texture", limits.MESH_BYTES)
            with _decoding(str(path)), Image.open(io.BytesIO(data), formats=_FORMATS):
                return data
    return None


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
    if data.startswith(b"\xabKTX"):
        raise NotAnImageError(f"{source}: KTX2 textures are not read. Export the model with PNG, JPEG or WebP ones.")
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
    _decoded: dict[bytes, Texture] = field(default_factory=dict)
    _tiled: dict[Texture, tuple[Path, str]] = field(default_factory=dict)  # by one tile: who names the set, and how

    def load(self, owner: Path, written: str) -> Texture | None:
        """The image that the file `owner` names. One that is missing or no image gives a note and None."""
        if (owner, written) not in self._loaded:
            tiles = (_tile_name(written, FIRST_TILE + step) for step in range(_TILES_TRIED))
            present = (name for name in tiles if find_file(owner.parent, name, _TEXTURE_FOLDERS))
            first = next(present, written) if _TILE_MARK.search(written) else written
            texture = self._loaded[owner, written] = self._load(owner, first)
            if texture and _TILE_MARK.search(written):
                self._tiled[texture] = owner, written
        return self._loaded[owner, written]

    def is_tiled(self, texture: Texture) -> bool:
        return texture in self._tiled

    def tile(self, texture: Texture, number: int) -> Texture:
        """That UDIM tile of the texture's set. A texture without one repeats."""
        if texture not in self._tiled:
            return texture
        owner, written = self._tiled[texture]
        name = _tile_name(written, number)
        if "1001" in written and not find_file(owner.parent, name, _TEXTURE_FOLDERS):  # a plain name, by chance
            return texture
        return self._load(owner, name) or texture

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
            if data not in self._decoded:
                self._decoded[data] = self.add(as_texture(data, stem, source))
            return self._decoded[data]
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


def _tile_name(written: str, number: int) -> str:
    row, column = divmod(number - FIRST_TILE, 10)
    return _TILE_MARK.sub(lambda mark: f"u{column + 1}_v{row + 1}" if "uv" in mark[0].lower() else str(number), written)


def cut_out(texture: Texture | None, colour: Colour, mask: Texture) -> Texture:
    """The texture, or else the plain colour, with the opacity map as its alpha."""
    own = mask.alpha
    alpha = Image.fromarray(own if own is not None and own.min() < 255 else mask.pixels[..., 0])
    if texture:
        image = Image.fromarray(texture.decoded()[..., :3])
    else:
        image = Image.new("RGB", alpha.size, tuple(round(255 * value) for value in colour))
    image.putalpha(alpha.resize(image.size))
    return Texture.from_pixels(Path((texture or mask).name).stem + "_alpha", np.asarray(image))


def tinted(texture: Texture, colour: Colour, *, opaque: bool = False) -> Texture:
    """The texture times a colour, and without its alpha if `opaque`. Where that changes nothing, the same file."""
    clear = opaque and texture.name.endswith(".png") and texture.pixels[..., 3:].min(initial=255) < 255
    if min(colour) > 254.5 / 255 and not clear:
        return texture
    pixels = texture.decoded()[..., : 3 if opaque else 4]
    table = (np.arange(256) * np.array([*colour, 1])[: pixels.shape[2], None]).round().astype(int).ravel().tolist()
    stem, ending = texture.name.rsplit(".", 1)
    changed = np.asarray(Image.fromarray(pixels).point(table))
    return Texture.from_pixels(
        f"{stem}_{'opaque' if clear else 'tinted'}", changed, "png" if ending == "png" else "jpg"
    )


def surface_map(roughness: tuple[Texture | None, int], metal: tuple[Texture | None, int]) -> Texture | None:
    """One image with roughness in green and metal in blue, from a channel each of images that may be missing."""
    if roughness[0] == metal[0] and (roughness[1], metal[1]) == (1, 2):
        return roughness[0]
    if not (first := roughness[0] or metal[0]):
        return None
    white = Image.new("L", first.pixels.shape[1::-1], 255)
    bands = [
        Image.fromarray(each.pixels[..., band]).resize(white.size) if each else white
        for each, band in (roughness, metal)
    ]
    return Texture.from_pixels(
        f"{Path(first.name).stem}_finish", np.asarray(Image.merge("RGB", [white, *bands])), "jpg"
    )


def holds_normals(bump: Texture) -> bool:
    """Blender writes normal maps as bump maps. Those are mostly blue, and maps of height are grey."""
    red, green, blue = bump.pixels[::8, ::8, :3].mean((0, 1))
    return bool(blue > max(red, green) + 30)


def texture_names(texture: Texture) -> Iterator[str]:
    """Safe file names for a texture, without end: its own, then with `_2`, `_3`..."""
    stem = safe_stem(texture.name.rpartition(".")[0])
    ending = "png" if texture.data.startswith(b"\x89PNG") else "jpg"
    yield f"{stem}.{ending}"
    number = 1
    while True:
        number += 1
        yield f"{stem[:44]}_{number}.{ending}"
