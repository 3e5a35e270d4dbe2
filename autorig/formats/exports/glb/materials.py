"""Materials as glTF has them."""

from dataclasses import dataclass, field, replace

import numpy as np

from autorig.formats.exports.glb.container import Container, Json
from autorig.formats.exports.shading import Primitive, has_clear_texels, own_alpha, roughness
from autorig.formats.meshes.gltf.materials import WRAPS
from autorig.mesh.material import Material, Texture, to_linear

_WRAP_CODES = {wrap: code for code, wrap in WRAPS.items()}


@dataclass
class MaterialWriter:
    """Adds materials to a document, and each of their images once."""

    container: Container
    _images: dict[Texture, int] = field(default_factory=dict)
    _textures: dict[tuple[Texture, tuple[str, str]], int] = field(default_factory=dict)

    def add(self, part: Primitive, *, coloured: bool) -> int:
        """glTF multiplies the colour into textures and vertex colours, whereas ours replace it: then it is white."""
        material = part.material if part.uvs is not None else part.material.with_maps(lambda image: None)
        colour = [1.0, 1.0, 1.0] if coloured or material.texture else to_linear(np.array(material.colour)).tolist()
        surface: Json = {
            "baseColorFactor": [*colour, own_alpha(material)],
            "metallicFactor": material.metal,
            "roughnessFactor": roughness(material),
        }
        look: Json = {"name": material.name, "pbrMetallicRoughness": surface}
        for holder, key, image, more in (
            (surface, "baseColorTexture", material.texture, {}),
            (surface, "metallicRoughnessTexture", material.surface_map, {}),
            (look, "normalTexture", material.normal_map, {"scale": material.normal_scale}),
            (look, "occlusionTexture", material.occlusion_map, {"strength": material.occlusion}),
            (look, "emissiveTexture", material.emission_map, {}),
        ):
            if image:
                holder[key] = {"index": self._texture(image, material), **more}
        if any(material.emission):
            look["emissiveFactor"] = to_linear(np.array(material.emission)).tolist()
        if material.two_sided:
            look["doubleSided"] = True
        if material.cutoff is not None:
            look |= {"alphaMode": "MASK", "alphaCutoff": material.cutoff}
        elif own_alpha(material) < 1 - 1e-6 or has_clear_texels(replace(part, material=material)):
            # A format that does not tell sides, and so has no roughness either, means both by a clear card.
            look |= {"alphaMode": "BLEND", "doubleSided": material.two_sided or material.roughness is None}
        if extensions := _extensions(material):
            look["extensions"] = extensions
            self.container.use(*extensions)
        return self.container.add("materials", look)

    def _texture(self, image: Texture, material: Material) -> int:
        """Without a sampler, a texture repeats."""
        add = self.container.add
        if image not in self._images:
            kind = "image/png" if image.data.startswith(b"\x89PNG") else "image/jpeg"
            view = self.container.add_view(image.data)
            self._images[image] = add("images", {"name": image.name, "mimeType": kind, "bufferView": view})
        if (image, material.wrap) not in self._textures:
            entry = {"source": self._images[image]}
            if material.wrap != ("repeat", "repeat"):
                across, up = (_WRAP_CODES[wrap] for wrap in material.wrap)
                entry["sampler"] = add("samplers", {"wrapS": across, "wrapT": up})
            self._textures[image, material.wrap] = add("textures", entry)
        return self._textures[image, material.wrap]


def _extensions(material: Material) -> Json:
    if material.unlit:  # which excludes the others
        return {"KHR_materials_unlit": {}}
    found: Json = {}
    if material.transmission:
        found["KHR_materials_transmission"] = {"transmissionFactor": material.transmission}
    if material.emission_strength != 1 and any(material.emission):
        found["KHR_materials_emissive_strength"] = {"emissiveStrength": material.emission_strength}
    return found
