"""A mesh's materials as UsdPreviewSurface networks. Needs the `usd` extra."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from pxr import Sdf, UsdGeom, UsdShade, Vt

from autorig.formats.exports.shading import has_clear_texels, primitives, roughness
from autorig.formats.files.identifiers import Identifiers
from autorig.formats.files.xml_files import xml_text
from autorig.mesh.material import Material, Texture, to_linear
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
    clear = {part.material.name for part in primitives(mesh) if has_clear_texels(part)}
    for kind in np.unique(kinds):
        index, mapped = divmod(int(kind), 2)
        material = mesh.materials[index]
        name = prim_names.new(material.name)
        look = UsdShade.Material.Define(face.GetStage(), looks.GetPath().AppendChild(name))
        look.GetPrim().SetDisplayName(xml_text(material.name))
        shown = material if mapped else material.with_maps(lambda image: None)
        _shade(look, shown, stored, coloured=mesh.colours is not None, clear=material.name in clear)
        # The ending keeps a subset apart from a blend shape of the same name.
        subset = binding.CreateMaterialBindSubset(f"{name}_faces", Vt.IntArray.FromNumpy(np.flatnonzero(kinds == kind)))
        UsdShade.MaterialBindingAPI.Apply(subset.GetPrim()).Bind(look)
    binding.SetMaterialBindSubsetsFamilyType(UsdGeom.Tokens.partition)


def _shade(look: Any, material: Material, stored: Callable[[Texture], str], *, coloured: bool, clear: bool) -> None:
    """The preview surface has no unlit mode, so such a material glows in its colour and reflects nothing."""
    surface = _shader(look, "Surface", "UsdPreviewSurface")
    look.CreateSurfaceOutput().ConnectToSource(surface.CreateOutput("surface", _TYPES.Token))

    def plain(name: str, kind: Any, value: Any) -> Any:
        made = surface.CreateInput(name, kind)
        made.Set(tuple(to_linear(np.array(value)).tolist()) if kind == _TYPES.Color3f else float(value))
        return made

    def mapped(texture: Texture, name: str, space: str, scale: tuple[float, ...], **channels: Any) -> Any:
        image = _shader(look, name, "UsdUVTexture")
        image.CreateInput("file", _TYPES.Asset).Set(stored(texture))
        image.CreateInput("st", _TYPES.Float2).ConnectToSource(_primvar(look, "st", "float2", _TYPES.Float2))
        for key, value in zip(("sourceColorSpace", "wrapS", "wrapT"), (space, *material.wrap), strict=True):
            image.CreateInput(key, _TYPES.Token).Set(value)
        image.CreateInput("scale", _TYPES.Float4).Set(scale)
        for channel, target in channels.items():
            target.ConnectToSource(image.CreateOutput(channel, _TYPES.Float3 if channel == "rgb" else _TYPES.Float))
        return image

    rough, metal = (
        plain("roughness", _TYPES.Float, roughness(material)),
        plain("metallic", _TYPES.Float, material.metal),
    )
    colour = plain("emissiveColor" if material.unlit else "diffuseColor", _TYPES.Color3f, material.colour)
    opacity = plain("opacity", _TYPES.Float, np.clip(material.opacity, 0, 1))
    if material.cutoff is not None:
        plain("opacityThreshold", _TYPES.Float, material.cutoff)
    if material.texture:
        mapped(
            material.texture, "Colour", "sRGB", (1, 1, 1, opacity.Get()), rgb=colour, **{"a": opacity} if clear else {}
        )
    elif coloured:
        colour.ConnectToSource(_primvar(look, "displayColor", "float3", _TYPES.Float3))
    if material.unlit:
        plain("diffuseColor", _TYPES.Color3f, (0, 0, 0))
    elif any(material.emission):
        glow = plain("emissiveColor", _TYPES.Color3f, material.emission)
        if material.emission_map:
            mapped(material.emission_map, "Emission", "sRGB", (*glow.Get(), 1), rgb=glow)
    if material.surface_map:
        mapped(material.surface_map, "Finish", "raw", (1, rough.Get(), metal.Get(), 1), g=rough, b=metal)
    if material.occlusion_map:
        share, shade = material.occlusion, surface.CreateInput("occlusion", _TYPES.Float)
        image = mapped(material.occlusion_map, "Occlusion", "raw", (share, 1, 1, 1), r=shade)
        image.CreateInput("bias", _TYPES.Float4).Set((1 - share, 0, 0, 0))
    if material.normal_map:  # USD's checker refuses any other scale for an 8-bit map
        image = mapped(
            material.normal_map, "Normal", "raw", (2, 2, 2, 1), rgb=surface.CreateInput("normal", _TYPES.Normal3f)
        )
        image.CreateInput("bias", _TYPES.Float4).Set((-1, -1, -1, 0))


def _primvar(look: Any, name: str, reader: str, result: Any) -> Any:
    """The output of a shader that reads this primvar."""
    shader = _shader(look, name, f"UsdPrimvarReader_{reader}")
    shader.CreateInput("varname", _TYPES.String).Set(name)
    return shader.CreateOutput("result", result)


def _shader(look: Any, name: str, kind: str) -> Any:
    shader = UsdShade.Shader.Define(look.GetPrim().GetStage(), look.GetPath().AppendChild(name))
    shader.CreateIdAttr(kind)
    return shader
