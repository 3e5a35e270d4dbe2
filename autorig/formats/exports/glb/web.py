"""A rig as a small GLB: a mesh for each material with only the targets that move it, quantised and compressed."""

import io
from collections.abc import Collection
from dataclasses import replace
from functools import cache
from pathlib import Path

import meshopt
import numpy as np
from PIL import Image

from autorig.arrays import Floats, Integers
from autorig.formats.exports.bones import file_frame, skin_of, turn_of
from autorig.formats.exports.glb.container import Container, Json
from autorig.formats.exports.glb.materials import MaterialWriter
from autorig.formats.exports.glb.skeleton import add_nodes, skin_attributes
from autorig.formats.exports.morph_targets import PLAYED_SETS, Target, morph_targets, target_extras
from autorig.formats.exports.normals import Normals
from autorig.formats.exports.shading import Primitive, primitives, tangents
from autorig.mesh.material import Texture, to_linear
from autorig.mesh.similarity import compose, scale_of, transform
from autorig.rig.record import Rig

_STEP = 0.004  # cm between the places that a vertex can have, unless the mesh is too large for that
_SHORT, _BYTE = 32767, 127
_NORMAL_STEP = 4  # of 127: a target's change of a normal is told to about two degrees
_LARGEST_SIDE, _LARGEST_OTHER_SIDE, _QUALITY = 2048, 1024, 82  # of the skin's colour, and of the other images


def write_web(rig: Rig, path: Path, *, targets: Collection[str] = PLAYED_SETS, input_frame: bool = False) -> None:
    container = Container({"asset": {"version": "2.0", "generator": "autorig"}}, compressed=True)
    container.use("KHR_mesh_quantization", "EXT_meshopt_compression", required=True)
    frame, normals = file_frame(rig, input_frame), Normals(rig.mesh)
    skin, turn, places = skin_of(rig, frame), turn_of(frame), transform(frame, rig.vertices)
    middle = (places.min(0) + places.max(0)) / 2
    step = max(_STEP * scale_of(frame), float(np.abs(places - middle).max()) / _SHORT)
    chosen = list(morph_targets(rig, targets))
    morphs = [(target, *turned) for target, turned in zip(chosen, normals.turns(chosen), strict=True)]
    parts = [_in_order(part) for part in primitives(rig.mesh)]
    largest = max(parts, key=lambda part: len(part.triangles))
    smaller = cache(
        lambda image: _smaller(image, _LARGEST_SIDE if image == largest.material.texture else _LARGEST_OTHER_SIDE)
    )
    materials = MaterialWriter(container)
    for part in parts:
        attributes = {
            "POSITION": container.add_whole_attribute(
                np.rint((places[part.vertices] - middle) / step).astype("<i2"), bounded=True
            ),
            "NORMAL": container.add_whole_attribute(_bytes(normals.rest[part.vertices] @ turn.T), normalized=True),
            **skin_attributes(container, skin, part.vertices),
            **_paint(container, rig, part, normals.rest, turn),
        }
        look = replace(part, material=part.material.with_maps(smaller))
        entry = {"attributes": attributes, "indices": container.add_triangles(part.triangles)}
        entry["material"] = materials.add(look, coloured="COLOR_0" in attributes)
        moving = _targets(container, part, morphs, frame[:3, :3] / step, turn, every=part is largest)
        named = {"extras": target_extras(rig, list(moving))} if moving else {}
        primitive = entry | ({"targets": list(moving.values())} if moving else {})
        container.add("meshes", {"name": part.material.name, "primitives": [primitive], **named})
    add_nodes(container, rig, skin, frame, from_stored=compose(step * np.eye(3), middle))
    container.write(path)


def _bytes(directions: Floats) -> Integers:
    return np.asarray(np.rint(directions.clip(-1, 1) * _BYTE).astype("i1"))


def _in_order(part: Primitive) -> Primitive:
    """With neighbours next to each other, which is what makes the arrays compress."""
    indices, remap, _ = meshopt.reorder_mesh(part.triangles.astype(np.uint32).ravel(), True, False)
    order = np.argsort(remap)
    return Primitive(
        part.material,
        part.vertices[order],
        None if part.uvs is None else part.uvs[order],
        indices.reshape(-1, 3).astype(np.int64),
    )


def _paint(container: Container, rig: Rig, part: Primitive, normals: Floats, turn: Floats) -> Json:
    attributes = {}
    if part.uvs is not None and part.material.maps:
        uvs = part.uvs * [1, -1] + [0, 1]
        if np.abs(uvs - 0.5).max() <= 0.5:
            attributes["TEXCOORD_0"] = container.add_whole_attribute(
                np.rint(uvs * 0xFFFF).astype("<u2"), normalized=True
            )
        else:
            attributes["TEXCOORD_0"] = container.add_attribute(uvs)
        if part.material.normal_map:
            along = tangents(part, rig.vertices[part.vertices], normals[part.vertices])
            attributes["TANGENT"] = container.add_whole_attribute(
                _bytes(np.c_[along[:, :3] @ turn.T, along[:, 3]]), normalized=True
            )
    if rig.mesh.colours is not None and part.shows_colours:
        colours = np.rint(to_linear(rig.mesh.colours[part.vertices]) * 0xFFFF).astype("<u2")
        attributes["COLOR_0"] = container.add_whole_attribute(colours, normalized=True)
    return attributes


def _targets(
    container: Container,
    part: Primitive,
    morphs: list[tuple[Target, Integers, Floats]],
    to_steps: Floats,
    turn: Floats,
    *,
    every: bool,
) -> dict[str, Json]:
    """By name, those that move the part. Players look for each name, so one part has `every` one."""
    found = {}
    for target, turned, changes in morphs:
        moves = np.rint(part.pick(target.vertices, target.offsets) @ to_steps.T).clip(-_SHORT, _SHORT).astype("<i2")
        if moves.any() or every:
            bends = _bytes(
                np.rint(part.pick(turned, changes) @ turn.T * (_BYTE / _NORMAL_STEP)) * (_NORMAL_STEP / _BYTE)
            )
            found[target.name] = {
                "POSITION": container.add_whole_attribute(moves, bounded=True),
                "NORMAL": container.add_whole_attribute(bends, normalized=True),
            }
    return found


def _smaller(texture: Texture, side: int) -> Texture:
    """As JPEG unless it has clear texels. An image that would not shrink stays as it is."""
    image, buffer = Image.fromarray(texture.pixels), io.BytesIO()
    image.thumbnail((side, side), Image.Resampling.LANCZOS)
    clear = texture.pixels[..., 3:].min(initial=255) < 255
    (image if clear else image.convert("RGB")).save(buffer, "PNG" if clear else "JPEG", quality=_QUALITY, optimize=True)
    made = Texture(f"{Path(texture.name).stem}.{'png' if clear else 'jpg'}", buffer.getvalue())
    return min(texture, made, key=lambda each: len(each.data))
