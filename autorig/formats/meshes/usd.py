"""USD and USDZ, as a phone's scanner saves them. Needs the `usd` extra."""

from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from autorig.arrays import Floats, Integers
from autorig.errors import AutorigError, InputError
from autorig.extras import MissingExtraError, require
from autorig.formats.files import limits
from autorig.formats.files.text import safe_names
from autorig.formats.meshes import archives
from autorig.formats.meshes.arrays import (
    bare_mesh,
    check_corners,
    damage_reported,
    placed,
    scene_of,
    with_corner_colours,
    with_corner_uvs,
)
from autorig.formats.meshes.images import TextureShelf, cut_out, surface_map
from autorig.formats.meshes.mapping import split_by_tile
from autorig.mesh.material import Material, Texture, as_colour, to_srgb
from autorig.mesh.record import DEFAULT_MATERIAL, Mesh


def read_usd(path: Path, data: bytes, notes: list[str]) -> Mesh:
    """The meshes that the stage shows at its start, in its own coordinates, with a group for each."""
    try:
        require("pxr.Usd", "usd")
    except AutorigError as error:
        raise MissingExtraError(f"{path}: {error}") from error
    from pxr import Tf, Usd, UsdGeom

    if data.startswith(b"PK"):
        with archives.opened(path, data):
            pass
    try:
        with damage_reported(path, "a USD mesh"):
            stage, prims = Usd.Stage.Open(str(path)), []
            for count, prim in enumerate(stage.Traverse(Usd.TraverseInstanceProxies())):
                limits.check_scene(path, pieces=count)
                shape = UsdGeom.Mesh(prim)
                if (
                    shape
                    and shape.ComputeVisibility() != "invisible"
                    and shape.ComputePurpose() in ("default", "render")
                ):
                    prims.append(prim)
            looks, parts = _Looks(path, data, TextureShelf(notes)), []
            triangles = vertices = 0
            for prim, group in zip(prims, safe_names(prim.GetName() for prim in prims), strict=True):
                mesh = _polygons(path, UsdGeom.Mesh(prim))
                triangles, vertices = triangles + int((mesh.sizes - 2).sum()), vertices + len(mesh.vertices)
                limits.check_scene(path, triangles=triangles, vertices=vertices)
                if len(mesh.sizes):
                    mesh = replace(looks.dressed(mesh, prim), groups=(group,))
                    mesh = mesh.reversed(
                        np.full(len(mesh.sizes), _value(prim.GetAttribute("orientation")) == "leftHanded")
                    )
                    matrix = UsdGeom.Xformable(prim).ComputeLocalToWorldTransform(Usd.TimeCode.EarliestTime())
                    parts.append(placed(mesh, np.array(matrix).T))
            mesh = split_by_tile(scene_of(path, parts), looks.shelf)
            return mesh.with_faces(np.ones(len(mesh.sizes), bool))
    except Tf.ErrorException:
        raise InputError(
            f"{path}: this is not USD, or it is damaged, or its ending is wrong. Export it again."
        ) from None


def _value(attribute: Any, default: Any = None) -> Any:
    from pxr import Usd

    value = attribute.Get(Usd.TimeCode.EarliestTime()) if attribute else None
    return default if value is None else value


def _polygons(path: Path, shape: Any) -> Mesh:
    vertices = np.array(_value(shape.GetPointsAttr(), []), float).reshape(-1, 3)
    sizes = np.array(_value(shape.GetFaceVertexCountsAttr(), []), np.int64)
    corners = np.array(_value(shape.GetFaceVertexIndicesAttr(), []), np.int64).reshape(np.abs(sizes).sum())
    check_corners(path, corners, sizes, len(vertices))
    return bare_mesh(vertices, corners, sizes)


def _table(mesh: Mesh, primvar: Any) -> tuple[Floats, Integers]:
    """A primvar's values, and (C,) the row for each corner."""
    faces = np.repeat(np.arange(len(mesh.sizes)), mesh.sizes)
    by_kind = {"faceVarying": np.arange(len(faces)), "uniform": faces, "constant": faces * 0}
    rows = by_kind.get(primvar.GetInterpolation(), mesh.corners)
    indices = np.array(_value(primvar.GetIndicesAttr(), []), np.int64)
    return np.array(_value(primvar.GetAttr()), float), indices[rows] if len(indices) else rows


class _Looks:
    """The stage's UsdPreviewSurface materials, each read once."""

    def __init__(self, path: Path, data: bytes, shelf: TextureShelf) -> None:
        self.path, self.data, self.shelf = path, data, shelf
        self._read: dict[str, Material] = {"": DEFAULT_MATERIAL}

    def dressed(self, mesh: Mesh, prim: Any) -> Mesh:
        from pxr import UsdGeom, UsdShade

        primvars = [each for each in UsdGeom.PrimvarsAPI(prim).FindPrimvarsWithInheritance() if _value(each.GetAttr())]
        mapping = [each for each in primvars if str(each.GetTypeName()) in ("texCoord2f[]", "float2[]")]
        for primvar in sorted(mapping, key=lambda each: each.GetPrimvarName() != "st")[:1]:
            mesh = with_corner_uvs(mesh, *_table(mesh, primvar))
        for primvar in primvars:
            if primvar.GetPrimvarName() == "displayColor" and primvar.GetInterpolation() != "constant":
                colours, rows = _table(mesh, primvar)
                mesh = with_corner_colours(mesh, to_srgb(colours)[rows])
        subsets = UsdShade.MaterialBindingAPI(prim).GetMaterialBindSubsets()
        chosen = np.zeros(len(mesh.sizes), np.int64)
        for number, subset in enumerate(subsets, 1):
            chosen[np.array(_value(subset.GetIndicesAttr(), []), np.int64)] = number
        owners = (prim, *(subset.GetPrim() for subset in subsets))
        materials = tuple(
            self._material(UsdShade.MaterialBindingAPI(each).ComputeBoundMaterial()[0]) for each in owners
        )
        return replace(mesh, materials=materials, face_materials=chosen)

    def _material(self, look: Any) -> Material:
        surface = look.ComputeSurfaceSource()[0] if look else None
        key = str(look.GetPath()) if surface else ""
        if key not in self._read:
            name = safe_names([*(each.name for each in self._read.values()), look.GetPrim().GetName()])[-1]
            self._read[key] = self._shaded(surface, name)
        return self._read[key]

    def _shaded(self, surface: Any, name: str) -> Material:
        def plain(key: str, default: Any) -> Any:
            given = surface.GetInput(key)
            return _value(next(iter(given.GetValueProducingAttributes()), None), default) if given else default

        def share(key: str, default: float) -> float:
            return as_colour(np.full(3, plain(key, default)))[0]

        glow, (texture, _) = self._image(surface, "emissiveColor")[0], self._image(surface, "diffuseColor")
        colour = as_colour(to_srgb(np.array(plain("diffuseColor", (0.6, 0.6, 0.6)), float)))
        unlit, texture = bool(glow and not texture), texture or glow
        if (mask := self._image(surface, "opacity")[0]) and mask != texture:
            texture = self.shelf.add(cut_out(texture, colour, mask))
        rough, metal = self._image(surface, "roughness"), self._image(surface, "metallic")
        finish = surface_map(rough, metal)
        return Material(
            name=name,
            colour=colour,
            opacity=share("opacity", 1),
            cutoff=share("opacityThreshold", 0) or None,
            texture=texture,
            unlit=unlit,
            normal_map=self._image(surface, "normal")[0],
            occlusion_map=self._image(surface, "occlusion")[0],
            roughness=1.0 if rough[0] else share("roughness", 0.5),
            metal=1.0 if metal[0] else share("metallic", 0),
            surface_map=finish and self.shelf.add(finish),
        )

    def _image(self, surface: Any, key: str) -> tuple[Texture | None, int]:
        """The image that drives an input, and which channel of it."""
        from pxr import UsdShade

        given = surface.GetInput(key)
        for output in given.GetValueProducingAttributes() if given else ():
            file = UsdShade.Shader(output.GetPrim()).GetInput("file")
            if file and (asset := _value(next(iter(file.GetValueProducingAttributes()), None))):
                return self._loaded(asset.path), {"g": 1, "b": 2}.get(output.GetBaseName(), 0)
        return None, 0

    def _loaded(self, written: str) -> Texture | None:
        if self.data.startswith(b"PK"):
            wanted = PurePosixPath(written)
            with archives.opened(self.path, self.data) as archive:
                alike = [name for name in archive.namelist() if PurePosixPath(name).name == wanted.name]
                for name in sorted(alike, key=lambda name: not name.endswith(str(wanted)))[:1]:
                    return self.shelf.decode(archive.read(name), wanted.stem, f"{self.path}, {wanted.name}")
        return self.shelf.load(self.path, written)
