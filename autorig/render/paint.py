"""A mesh's colours, laid out for fast sampling. Channels come first, as numpy is slow along short rows."""

import math

import numpy as np
from PIL import Image

from autorig.arrays import Flags, Floats, Integers, Pixels
from autorig.mesh.colour import FLAT_COLOUR
from autorig.mesh.material import Texture
from autorig.mesh.normals import seam_owners
from autorig.mesh.record import Mesh
from autorig.mesh.sampling import texels

_PROBES = np.array([(4, 1, 1), (1, 4, 1), (1, 1, 4), (2, 2, 2), (6, 0, 0), (0, 6, 0), (0, 0, 6)]) / 6
_OPAQUE = 250  # of 255; compression leaves solid alpha a little short


class Paint:
    """All that stays the same from one pose or view of a mesh to the next."""

    def __init__(self, mesh: Mesh) -> None:
        self.corners = np.ascontiguousarray(mesh.triangles.T)  # (3, T)
        self.owners = seam_owners(mesh.vertices, mesh.triangles)  # (V,) as at rest, so that no pose opens a seam
        self.materials = mesh.face_materials[mesh.triangle_faces]  # (T,)
        self.speculars = np.array([each.specular for each in mesh.materials], np.float32).reshape(-1, 3).T  # (3, M)
        self.shininess = np.array([max(each.shininess, 1) for each in mesh.materials], np.float32)  # (M,)
        # (M,) where the texture is clear, such a material has a hole; any other is glass, which still glints.
        self.cut_out = np.array([each.opacity >= 1 for each in mesh.materials])
        self._plain = np.array([(*each.colour, each.opacity) for each in mesh.materials], np.float32).reshape(-1, 4).T
        self._colours = None if mesh.colours is None else np.ascontiguousarray(mesh.colours.T, np.float32)
        self._uvs = np.ascontiguousarray(np.nan_to_num(mesh.uvs.T), np.float32)
        self._corner_uvs = mesh.corner_uvs[np.ascontiguousarray(mesh.triangle_corners.T)]
        self._textures = {index: each.texture for index, each in enumerate(mesh.materials) if each.texture}
        self._looks = mesh.materials
        self._levels: dict[tuple[Texture, int], Pixels] = {}
        mapped = np.isin(self.materials, list(self._textures)) & (self._corner_uvs.min(0) >= 0)
        self._texture_of = np.where(mapped, self.materials, -1)  # (T,)
        self.clear = self._see_through()  # (T,)
        self.painted = mapped | self._coloured_by_vertex()  # (T,) whether the colours may hold shading already

    def sample(self, triangles: Integers, weights: Floats, areas: Floats) -> Floats:
        """(4, N) sRGB and opacity in (N,) triangles at (3, N) weights. `areas` is (T,), in square pixels."""
        colours = self._plain.take(self.materials[triangles], 1)
        if self._colours is not None:
            colours[:3] = _interpolate(self._colours, self.corners.take(triangles, 1), weights)
        texture_of = self._texture_of[triangles]
        for index, texture in self._textures.items():
            if len(chosen := np.flatnonzero(texture_of == index)):
                inside = triangles[chosen]
                uvs = _interpolate(self._uvs, self._corner_uvs.take(inside, 1), weights.take(chosen, 1))
                folded = self._looks[index].folded(uvs.T).T
                found = texels(self._level(texture, inside[:: len(inside) // 200 + 1], areas), *folded).T
                if self._looks[index].tinted and self._colours is not None:
                    found[:3] *= colours[:3, chosen]
                found[3] *= self._plain[3, index]
                if (cutoff := self._looks[index].cutoff) is not None:
                    found[3] = found[3] >= cutoff
                for channel, values in zip(colours, found, strict=True):
                    channel[chosen] = values
        return colours

    def _level(self, texture: Texture, triangles: Integers, areas: Floats) -> Pixels:
        """(H, W, 4) RGBA, shrunk until a texel is about a pixel wide on these triangles."""
        u, v = self._uvs[:, self._corner_uvs[:, triangles]]
        height, width, _ = texture.pixels.shape
        covered = np.abs((u[1] - u[0]) * (v[2] - v[0]) - (u[2] - u[0]) * (v[1] - v[0])) * (height * width / 2)
        density = math.sqrt(np.median(covered / np.maximum(areas[triangles], 1e-9)))
        factor = 2 ** int(math.log2(min(max(density, 1), height, width)))
        if (texture, factor) not in self._levels:
            shrunk = Image.fromarray(texture.pixels).reduce(factor).convert("RGBA")
            self._levels[texture, factor] = np.asarray(shrunk)
        return self._levels[texture, factor]

    def _see_through(self) -> Flags:
        clear = (self._plain[3] < 1)[self.materials]
        for index, texture in self._textures.items():
            if (alpha := texture.alpha) is not None and alpha.min() < _OPAQUE:
                chosen = np.flatnonzero(self._texture_of == index)
                u, v = _PROBES @ self._uvs[:, self._corner_uvs[:, chosen]]
                rows, columns = ((1 - v) * len(alpha)).astype(int), (u * alpha.shape[1]).astype(int)
                clear[chosen] |= alpha[rows % len(alpha), columns % alpha.shape[1]].min(0) < _OPAQUE
        return np.asarray(clear)

    def _coloured_by_vertex(self) -> bool:
        """Whether vertex colours vary over the commonest material. Those that only tell parts apart do not count."""
        if self._colours is None or not len(self.materials):
            return False
        commonest = self.materials == np.bincount(self.materials).argmax()
        return bool(self._colours.take(self.corners[0, commonest], 1).std(1).max() > FLAT_COLOUR)


def _interpolate(values: Floats, corners: Integers, weights: Floats) -> Floats:
    """(K, N) means of (K, V) values at (3, N) corners, by (3, N) weights."""
    total = values.take(corners[0], 1) * weights[0]
    total += values.take(corners[1], 1) * weights[1]
    total += values.take(corners[2], 1) * weights[2]
    return np.asarray(total)
