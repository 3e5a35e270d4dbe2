"""A mesh's materials as UsdPreviewSurface networks. Needs the `usd` extra."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from pxr import Sdf, UsdGeom, UsdShade, Vt

from autorig.formats.exports.shading import has_clear_texels, linear, roughness
from autorig.formats.files.identifiers import Identifiers
from autorig.formats.files.xml_files import xml_text
from autorig.mesh.material import Material, Texture
from autorig.mesh.record import Mesh

_TYPES = Sdf.ValueTypeNames


def bind_materials(face: Any, mesh: Mesh, folder: Path) -> None:
    """Give the mesh prim a subset for each material, and write the textures into `folder`.

    Polygons without UVs get a material of their own, without textures. A user's name is the display name.
    """
    prim_names, file_names = Identifiers(), Identifiers()

    @cache
    def stored(texture: Texture) -> str:
        name = file_names.new(Path(texture.name).stem) + (".png" if texture.data.startswith(b"\x89PNG") else ".jpg")
        (folder / name).write_bytes(texture.data)
        return f"./{name}"

    looks = UsdGeom.Scope.Define(face.GetStage(), "/Rig/Materials")
    binding = UsdShade.MaterialBindingAPI.Apply(face)
    kinds = 2 * mesh.face_materials + np.logical_and.reduceat(mesh.corner_uvs >= 0, mesh.starts)
    for kind in np.unique(kinds):
        index, mapped = divmod(int(kind), 2)
        material = mesh.materials[index]
        name = prim_names.new(material.name)
        look = UsdShade.Material.Define(face.GetStage(), looks.GetPath().AppendChild(name))
        look.GetPrim().SetDisplayName(xml_text(material.name))
        _shade(look, material, mesh.colours is not None, stored if mapped else None)
        # The ending keeps a subset apart from a blend shape of the same name.
        subset = binding.CreateMaterialBindSubset(f"{name}_faces", Vt.IntArray.FromNumpy(np.flatnonzero(kinds == kind)))
        UsdShade.MaterialBindingAPI.Apply(subset.GetPrim()).Bind(look)
    binding.SetMaterialBindSubsetsFamilyType(UsdGeom.Tokens.partition)


def _shade(look: Any, material: Material, coloured: bool, stored: Callable[[Texture], str] | None) -> None:
    surface = _shader(look, "Surface", "UsdPreviewSurface")
    look.CreateSurfaceOutput().ConnectToSource(surface.CreateOutput("surface", _TYPES.Token))
    surface.CreateInput("roughness", _TYPES.Float).Set(roughness(material))
    colour, opacity = surface.CreateInput("diffuseColor", _TYPES.Color3f), surface.CreateInput("opacity", _TYPES.Float)
    colour.Set(tuple(linear(np.array(material.colour)).tolist()))
    opacity.Set(float(np.clip(material.opacity, 0, 1)))
    if stored and material.texture:
        image = _image(look, "Colour", stored(material.texture), "sRGB")
        colour.ConnectToSource(image.CreateOutput("rgb", _TYPES.Float3))
        if has_clear_texels(material):
            image.CreateInput("scale", _TYPES.Float4).Set((1, 1, 1, opacity.Get()))
            opacity.ConnectToSource(image.CreateOutput("a", _TYPES.Float))
    elif coloured:
        colour.ConnectToSource(_primvar(look, "displayColor", "float3", _TYPES.Float3))
    if stored and material.normal_map:
        image = _image(look, "Normal", stored(material.normal_map), "raw")
        image.CreateInput("scale", _TYPES.Float4).Set((2, 2, 2, 1))
        image.CreateInput("bias", _TYPES.Float4).Set((-1, -1, -1, 0))
        surface.CreateInput("normal", _TYPES.Normal3f).ConnectToSource(image.CreateOutput("rgb", _TYPES.Float3))


def _image(look: Any, name: str, file: str, colour_space: str) -> Any:
    image = _shader(look, name, "UsdUVTexture")
    image.CreateInput("file", _TYPES.Asset).Set(file)
    image.CreateInput("st", _TYPES.Float2).ConnectToSource(_primvar(look, "st", "float2", _TYPES.Float2))
    for key, value in (("sourceColorSpace", colour_space), ("wrapS", "repeat"), ("wrapT", "repeat")):
        image.CreateInput(key, _TYPES.Token).Set(value)
    return image


def _primvar(look: Any, name: str, reader: str, result: Any) -> Any:
    """The output of a shader that reads this primvar."""
    shader = _shader(look, name, f"UsdPrimvarReader_{reader}")
    shader.CreateInput("varname", _TYPES.String).Set(name)
    return shader.CreateOutput("result", result)


def _shader(look: Any, name: str, kind: str) -> Any:
    shader = UsdShade.Shader.Define(look.GetPrim().GetStage(), look.GetPath().AppendChild(name))
    shader.CreateIdAttr(kind)
    return shader
