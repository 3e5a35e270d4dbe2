"""glTF's materials and their images."""

from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from autorig.arrays import Floats
from autorig.formats.files.text import quoted
from autorig.formats.meshes.gltf.buffers import Gltf, embedded
from autorig.formats.meshes.images import TextureShelf, tinted
from autorig.mesh.material import GLASS, Material, Texture, Wrap, as_colour, to_srgb

Entry = dict[str, Any]
WRAPS: dict[int, Wrap] = {10497: "repeat", 33071: "clamp", 33648: "mirror"}


def colour_map(entry: Entry) -> Entry:
    """The reference to the texture that gives a material its colour. A scan may have it as emission alone."""
    return _base_map(entry) or dict(entry.get("emissiveTexture", {}) if _only_glows(entry) else {})


def mapping_of(entry: Entry) -> tuple[int, Entry]:
    """The set of UVs that a material's images use, and their KHR_texture_transform."""
    return _mapping(colour_map(entry) or entry.get("normalTexture", {}))


def base_factor(entry: Entry) -> Floats | None:
    """(4,) linear colour and alpha, if the material states them."""
    factor = _shading(entry).get("baseColorFactor") or _shading(entry).get("diffuseFactor")
    return np.nan_to_num(np.array(factor, float).reshape(4)).clip(0, 1) if factor else None


def read_material(file: Gltf, entry: Entry, name: str, shelf: TextureShelf) -> Material:
    def image(reference: Entry | None) -> Texture | None:
        if reference and _mapping(reference) != mapping_of(entry):
            shelf.notes.append(f"{file.path.name}: a map of {quoted(name)} has UVs of its own, and was left out.")
            return None
        return _texture(file, reference, shelf) if reference else None

    shading, extensions, mode = _shading(entry), entry.get("extensions", {}), entry.get("alphaMode", "OPAQUE")
    factor, texture, glows = base_factor(entry), image(colour_map(entry)), _only_glows(entry)
    emission = as_colour(to_srgb(np.array(entry.get("emissiveFactor", (0, 0, 0)), float)))
    colour = emission if glows else (1.0, 1.0, 1.0) if factor is None else as_colour(to_srgb(factor[:3]))
    if texture:
        texture = shelf.add(tinted(texture, colour, opaque=mode == "OPAQUE"))
    transmission = _share(extensions.get("KHR_materials_transmission", {}), "transmissionFactor", 0)
    alpha = 1.0 if factor is None or mode == "OPAQUE" else float(factor[3])
    metallic = "pbrMetallicRoughness" in entry
    material = Material(
        name=name,
        opacity=alpha * (1 - GLASS * transmission),
        texture=texture,
        wrap=_wrap(file, colour_map(entry)),
        # glTF's default is bare metal, which nobody means by a head that says nothing.
        metal=_share(shading, "metallicFactor", "metallicRoughnessTexture" in shading),
        roughness=_share(shading, "roughnessFactor", 1) if metallic else 1 - _share(shading, "glossinessFactor", 0.45),
        surface_map=image(shading.get("metallicRoughnessTexture")),
        normal_map=image(entry.get("normalTexture")),
        normal_scale=_number(entry.get("normalTexture", {}), "scale", 1),
        occlusion_map=image(entry.get("occlusionTexture")),
        occlusion=_share(entry.get("occlusionTexture", {}), "strength", 1),
        transmission=transmission,
        cutoff=_share(entry, "alphaCutoff", 0.5) if mode == "MASK" else None,
        two_sided=bool(entry.get("doubleSided")),
        unlit=glows or "KHR_materials_unlit" in extensions,
    )
    if factor is not None:
        material = replace(material, colour=colour)
    glow = None if glows else image(entry.get("emissiveTexture"))
    if glows or ("emissiveTexture" in entry and glow is None):
        return material
    strength = abs(_number(extensions.get("KHR_materials_emissive_strength", {}), "emissiveStrength", 1))
    return replace(material, emission=emission, emission_map=glow, emission_strength=strength)


def _number(holder: Entry, key: str, default: float) -> float:
    return float(np.clip(np.nan_to_num(float(holder.get(key, default))), -1e6, 1e6))


def _share(holder: Entry, key: str, default: float) -> float:
    return min(max(_number(holder, key, default), 0.0), 1.0)


def _shading(entry: Entry) -> Entry:
    older = entry.get("extensions", {}).get("KHR_materials_pbrSpecularGlossiness", {})
    return {**older, **entry.get("pbrMetallicRoughness", {})}


def _base_map(entry: Entry) -> Entry:
    return dict(_shading(entry).get("baseColorTexture") or _shading(entry).get("diffuseTexture", {}))


def _only_glows(entry: Entry) -> bool:
    """Whether it has a map of emission, and no colour that says more than black or white."""
    factor = base_factor(entry)
    blank = factor is None or not factor[:3].any() or factor[:3].min() == 1
    return "emissiveTexture" in entry and any(entry.get("emissiveFactor", ())) and blank and not _base_map(entry)


def _mapping(reference: Entry) -> tuple[int, Entry]:
    change = dict(reference.get("extensions", {}).get("KHR_texture_transform", {}))
    return change.pop("texCoord", reference.get("texCoord", 0)), change


def _wrap(file: Gltf, reference: Entry) -> tuple[Wrap, Wrap]:
    texture = file.item("textures", reference["index"]) if reference else {}
    sampler = file.item("samplers", texture["sampler"]) if "sampler" in texture else {}
    return WRAPS.get(sampler.get("wrapS", 0), "repeat"), WRAPS.get(sampler.get("wrapT", 0), "repeat")


def _texture(file: Gltf, reference: Entry, shelf: TextureShelf) -> Texture | None:
    texture = file.item("textures", reference["index"])
    sources = [each["source"] for each in (texture, *texture.get("extensions", {}).values()) if "source" in each]
    if not sources:
        return None
    image = file.item("images", sources[0])
    if "bufferView" not in image and not image["uri"].startswith("data:"):
        return shelf.load(file.path, unquote(image["uri"]))
    data = bytes(file.view(image["bufferView"])) if "bufferView" in image else embedded(image["uri"])
    stem = Path(str(image.get("name") or f"texture_{sources[0]}")).stem
    return shelf.decode(data, stem, f"{file.path}, image {sources[0]}")
