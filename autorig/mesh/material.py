"""How a surface looks."""

import io
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, Self

import numpy as np
from PIL import Image

from autorig.arrays import Floats, Pixels
from autorig.mesh.sampling import texels

Colour = tuple[float, float, float]  # sRGB, 0 to 1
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
        """(H, W, 3) sRGB, or (H, W, 4) if the image has transparency. The first row is the top."""
        with Image.open(io.BytesIO(self.data)) as image:
            return np.asarray(image.convert("RGBA" if image.has_transparency_data else "RGB"))

    def sample(self, uvs: Floats) -> Floats:
        """Bilinear (N, 3 or 4) values from 0 to 1 at (N, 2) UVs. v runs upward, and the image repeats."""
        return texels(self.pixels, *uvs.T)


@dataclass(frozen=True, kw_only=True)
class Material:
    """A surface's look. A texture replaces `colour`; vertex colours replace it where there is no texture."""

    name: str
    colour: Colour = (0.8, 0.8, 0.8)
    specular: Colour = (0.05, 0.05, 0.05)
    shininess: float = 20.0  # the Phong exponent
    opacity: float = 1.0
    texture: Texture | None = None
    normal_map: Texture | None = None
