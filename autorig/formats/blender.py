"""The Blender add-on: its ZIP, and the arrays from which it builds a face."""

import json
import sys
import zipfile
from importlib import metadata, resources
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from autorig.formats.characters.changes import changes_of
from autorig.formats.exports.morph_targets import CORRECTIVES, PLAYED_SETS
from autorig.formats.exports.shading import roughness
from autorig.formats.files.writing import writing_file
from autorig.formats.meshes.reading import read_mesh
from autorig.mesh.material import to_linear
from autorig.mesh.similarity import transform
from autorig.mpeg4.faps import FAPS
from autorig.mpeg4.parts import Role
from autorig.mpeg4.points import PIVOT, POINTS
from autorig.rig.record import Rig

_MANIFEST = """schema_version = "1.0.0"
id = "autorig"
version = "{}"
name = "autorig"
tagline = "Give a head a face that can blink, smile and speak"
maintainer = "The autorig authors"
type = "add-on"
blender_version_min = "4.2.0"
license = ["SPDX:MIT"]

[permissions]
files = "Writes the head and its rig beside the blend file"
"""


def write_add_on(path: Path) -> None:
    """It remembers the Python that packed it, in which autorig is installed."""
    with writing_file(path) as new, zipfile.ZipFile(new, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("blender_manifest.toml", _MANIFEST.format(metadata.version("autorig")))
        archive.writestr("python.json", json.dumps(sys.executable))
        for file in resources.files("autorig_blender").iterdir():
            if file.name.endswith(".py"):
                archive.writestr(file.name, file.read_bytes())


def write_face(rig: Rig, head: Path, path: Path) -> None:
    """In the coordinates of the input `head`, over the rig's vertices, of which the input's are the first.

    The file passes from one process to another, and is not kept.
    """
    changes = changes_of(rig, read_mesh(head).mesh)
    added, count = changes.added, len(changes.source.vertices)
    used, corners = np.unique(added.corners, return_inverse=True)
    arrays: dict[str, Any] = {
        **{"nudges": changes.nudges, "kept": changes.kept, "nose": changes.nose, "to_rig": rig.to_rig},
        **{"used": used, "places": changes.vertices[used], "normals": changes.normals[used], "corners": corners},
        **{"sizes": added.sizes, "face_materials": added.face_materials},
        "uvs": np.vstack([added.uvs, np.zeros((1, 2))])[added.corner_uvs],
        "beside": changes.tied(used, np.ones(count, bool)).nearest if len(used) else used,
    }
    if added.colours is not None:
        arrays["colours"] = to_linear(added.colours[used])
    for motion in changes.motions((*PLAYED_SETS, CORRECTIVES)):
        moved = np.flatnonzero(motion.offsets.any(1))
        arrays |= {f"vertices.{motion.name}": moved, f"offsets.{motion.name}": motion.offsets[moved]}
    groups = {"jaw": rig.jaw_shares(), **{role.value: rig.vertices_in(role) for role in Role if role != Role.OTHER}}
    groups |= {fap.name: rig.fap_weights(fap.number).clip(0, 1) for fap in FAPS.values() if fap.kind == "translate"}
    arrays |= {f"group.{name}": weights.astype(np.float16) for name, weights in groups.items() if weights.any()}
    looks = []
    for index, material in enumerate(added.materials):
        colour = to_linear(np.array(material.colour)).tolist()
        looks.append({"name": material.name, "colour": [*colour, material.opacity], "roughness": roughness(material)})
        if material.texture:
            arrays[f"image.{index}"] = np.frombuffer(material.texture.data, np.uint8)
    places = {POINTS[name].name: rig.position(name) for name in (*rig.points, PIVOT)} | dict(rig.markers)
    arrays["said"] = json.dumps(
        {
            "materials": looks,
            "points": {name: transform(changes.to_source, place).tolist() for name, place in places.items()},
            "rules": msgspec.to_builtins(rig.poser.rules),
            "reasons": rig.reasons,
        }
    )
    with path.open("wb") as file:
        np.savez(file, **arrays)
