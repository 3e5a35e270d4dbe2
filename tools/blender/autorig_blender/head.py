"""The user's objects as one OBJ file, in world coordinates and with their vertices in order."""

from pathlib import Path
from typing import Any

import bpy
import numpy as np

ORIGINAL = "autorig_original"  # on an object: its mesh as it was before it got a face


def numbers(items: Any, name: str, width: int = 1, kind: type = np.float32) -> Any:
    """(N, width) one property of every item of a collection."""
    values: Any = np.zeros(len(items) * width, kind)
    items.foreach_get(name, values)
    return values.reshape(-1, width)


def original_of(thing: Any) -> Any:
    return thing.get(ORIGINAL) or thing.data


def write_head(things: list[Any], folder: Path) -> None:
    """Modifiers are left out: shape keys act before them."""
    lines, materials, start, uv_start = ["mtllib head.mtl"], list[Any](), 1, 1
    for thing in things:
        mesh, matrix = original_of(thing), np.array(thing.matrix_world)
        places = numbers(mesh.vertices, "co", 3) @ matrix[:3, :3].T + matrix[:3, 3]
        vertices = numbers(mesh.loops, "vertex_index", kind=np.int32).ravel()
        lines += [
            "v " + " ".join(f"{value:.7g}" for value in row) for row in np.hstack([places, _colours(mesh, vertices)])
        ]
        corners = list(map(str, (vertices + start).tolist()))
        if layer := next((each for each in mesh.uv_layers if each.active_render), None):
            lines += [f"vt {u:.6f} {v:.6f}" for u, v in numbers(layer.data, "uv", 2).tolist()]
            corners = [f"{vertex}/{uv}" for uv, vertex in enumerate(corners, uv_start)]
            uv_start += len(corners)
        lines.append(f"g {'_'.join(thing.name.split())}")
        own, current = [slot.material for slot in thing.material_slots] or [None], None
        materials += [each for each in dict.fromkeys(own) if each not in materials]
        for polygon in mesh.polygons:
            if polygon.material_index != current:
                current = polygon.material_index
                material = own[min(current, len(own) - 1)]
                lines.append(f"usemtl {_name(material, materials.index(material))}")
            lines.append("f " + " ".join(corners[polygon.loop_start : polygon.loop_start + polygon.loop_total]))
        start += len(places)
    (folder / "head.obj").write_text("\n".join(lines) + "\n", "utf-8")
    (folder / "head.mtl").write_text(
        "".join(_entry(each, index, folder) for index, each in enumerate(materials)), "utf-8"
    )


def _name(material: Any, index: int) -> str:
    return f"{'_'.join(material.name.split()) if material else 'plain'}_{index}"


def _colours(mesh: Any, vertices: Any) -> Any:
    """(V, 3) sRGB, or (V, 0)."""
    layer = next(iter(mesh.color_attributes), None)
    colours = np.zeros((len(mesh.vertices), 3 * (layer is not None)))
    if layer is not None:
        colours[vertices if layer.domain == "CORNER" else slice(None)] = numbers(layer.data, "color_srgb", 4)[:, :3]
    return colours


def _entry(material: Any, index: int, folder: Path) -> str:
    nodes = material.node_tree.nodes if material and material.node_tree else ()
    shader = next((node for node in nodes if node.type == "BSDF_PRINCIPLED"), None)
    text = f"newmtl {_name(material, index)}\n"
    if shader is None:
        return text
    colour, alpha = shader.inputs["Base Color"], shader.inputs["Alpha"]
    text += "Kd " + " ".join(f"{max(value, 0) ** (1 / 2.2):.4f}" for value in colour.default_value[:3]) + "\n"
    text += f"d {1 if alpha.is_linked else alpha.default_value:.3f}\n"
    if (image := _image_behind(colour)) and image.size[0]:
        copy = bpy.data.images.new("autorig", *image.size, alpha=alpha.is_linked)
        pixels = np.zeros(len(image.pixels), np.float32)
        image.pixels.foreach_get(pixels)
        copy.pixels.foreach_set(pixels.clip(0) ** (1 / 2.2) if image.is_float else pixels)
        copy.file_format = "PNG" if alpha.is_linked else "JPEG"
        name = f"texture_{index}.{'png' if alpha.is_linked else 'jpg'}"
        copy.save(filepath=str(folder / name))
        bpy.data.images.remove(copy)
        text += f"map_Kd {name}\n"
    return text


def _image_behind(socket: Any) -> Any:
    for link in socket.links:
        node = link.from_node
        if (
            image := node.image
            if node.type == "TEX_IMAGE"
            else next(filter(None, map(_image_behind, node.inputs)), None)
        ):
            return image
    return None
