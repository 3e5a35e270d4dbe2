"""How a surface looks."""

import io
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from PIL import Image

from autorig.arrays import Floats, Pixels
from autorig.mesh.sampling import texels

Colour = tuple[float, float, float]  # sRGB, 0 to 1
Wrap = Literal["repeat", "clamp", "mirror"]
MAPS = ("texture", "normal_map", "surface_map", "occlusion_map", "emission_map")  # a material's fields for images
GLASS = 0.9  # the share of its opacity that a surface loses by full transmission; the rest stands for its glints
_LARGEST_SAMPLED = 8192  # pixels a side
HALF_CLEAR = 0.5  # the opacity that parts shells, such as a cornea, from what is seen through them


@dataclass(frozen=True)
class Texture:
    """An image, kept encoded so that a user's file passes through unchanged."""

    name: str  # a file name without a folder, ending in .png or .jpg
    data: bytes = field(repr=False)  # PNG or JPEG

    @classmethod
    def from_pixels(cls, stem: str, pixels: Pixels, kind: Literal["png", "jpg"] = "png") -> Self:
        """Encode (H, W, 3) or, as PNG, (H, W, 4) pixels whose first row is the top."""
        buffer = io.BytesIO()
        if kind == "png":
            Image.fromarray(pixels).save(buffer, "PNG", compress_level=3)
        else:
            Image.fromarray(pixels).save(buffer, "JPEG", quality=95, subsampling=0)
        return cls(f"{stem}.{kind}", buffer.getvalue())

    @cached_property
    def pixels(self) -> Pixels:
        """To look at and to sample: `decoded`, at half its size if it is huge."""
        return self.decoded(_LARGEST_SAMPLED)

    @property
    def alpha(self) -> Pixels | None:
        """(H, W) the opacity of `pixels`, or None if the image has no transparency, which takes no decoding."""
        with Image.open(io.BytesIO(self.data)) as image:
            return self.pixels[..., 3] if image.has_transparency_data else None

    def __getstate__(self) -> dict[str, object]:
        return {"name": self.name, "data": self.data}

    def decoded(self, largest: int | None = None) -> Pixels:
        """(H, W, 3) sRGB, or (H, W, 4) if the image has transparency. The first row is the top."""
        with Image.open(io.BytesIO(self.data)) as image:
            if largest and max(image.size) > largest:
                image.draft(None, (max(image.width // 2, 1), max(image.height // 2, 1)))  # a JPEG is decoded small
            mode = "RGBA" if image.has_transparency_data else "RGB"
            plain = image if image.mode == mode else image.convert(mode)
            if largest and max(plain.size) > largest:
                plain = plain.resize(((plain.width + 1) // 2, (plain.height + 1) // 2), Image.Resampling.NEAREST)
                image.close()
            return np.asarray(plain)


@dataclass(frozen=True, kw_only=True)
class Material:
    """A surface's look. A texture replaces `colour`; vertex colours replace it where there is no texture."""

    name: str
    colour: Colour = (0.8, 0.8, 0.8)
    specular: Colour = (0.05, 0.05, 0.05)
    shininess: float = 20.0  # the Phong exponent
    opacity: float = 1.0  # all told, with what `transmission` takes away
    texture: Texture | None = None
    normal_map: Texture | None = None
    wrap: tuple[Wrap, Wrap] = ("repeat", "repeat")  # along u and v
    tinted: bool = False  # vertex colours multiply the texture

    # What physically based formats add, with glTF's meanings.
    metal: float = 0.0
    roughness: float | None = None  # None: as `shininess` suggests
    surface_map: Texture | None = None  # roughness in green, metal in blue
    normal_scale: float = 1.0
    occlusion_map: Texture | None = None
    occlusion: float = 1.0  # the map's strength
    emission: Colour = (0.0, 0.0, 0.0)
    emission_strength: float = 1.0
    emission_map: Texture | None = None
    transmission: float = 0.0
    cutoff: float | None = None  # with one, a texel is either there or not, and none is blended
    two_sided: bool = False
    unlit: bool = False

    @property
    def maps(self) -> dict[str, Texture]:
        """The images that it has, by field."""
        return {name: image for name in MAPS if (image := getattr(self, name))}

    def with_maps(self, change: Callable[[Texture], Texture | None]) -> Self:
        changed: dict[str, Any] = {name: change(image) for name, image in self.maps.items()}
        return replace(self, **changed)

    def folded(self, uvs: Floats) -> Floats:
        """(N, 2) UVs that show in a repeating image what these show by the material's `wrap`."""
        if self.wrap == ("repeat", "repeat") or self.texture is None:
            return uvs
        columns = []
        for values, wrap, size in zip(uvs.T, self.wrap, self.texture.pixels.shape[1::-1], strict=True):
            values = 1 - np.abs(values % 2 - 1) if wrap == "mirror" else values
            columns.append(values if wrap == "repeat" else values.clip(0.5 / size, 1 - 0.5 / size))
        return np.stack(columns, axis=1)

    def sample(self, uvs: Floats) -> Floats:
        """Bilinear (N, 3 or 4) values of the texture, from 0 to 1, at (N, 2) UVs. v runs upward."""
        assert self.texture is not None
        return texels(self.texture.pixels, *self.folded(uvs).T)


def to_linear(srgb: Floats) -> Floats:
    srgb = srgb.clip(0, 1)
    return np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4).clip(0, 1)


def to_srgb(linear: Floats) -> Floats:
    linear = np.nan_to_num(linear).clip(0, 1)
    return np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)


def as_colour(values: Floats) -> Colour:
    """Of (3,) numbers, each brought between 0 and 1."""
    red, green, blue = np.nan_to_num(np.array(values, float)).clip(0, 1).tolist()
    return red, green, blue
