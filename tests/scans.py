"""Writing made-up scans, and measuring the rigs that come of them. Lengths are cm."""

import json

import numpy as np

from autorig.formats.meshes.obj.writer import write_obj
from autorig.mesh.similarity import transform
from autorig.mesh.visibility import depth_map
from autorig.mpeg4.parts import TRIMS
from autorig.mpeg4.points import CORE_POINTS, FIVE_CLICKS

TRIANGLES = 30_000
# Points that the shape of a face shows, and that nobody clicked.
SCORED = tuple(point for point in (*CORE_POINTS, "3.8", "3.11") if point[0] not in "45" and point not in FIVE_CLICKS)


def write_scan(folder, mesh, clicks=None):
    folder.mkdir(parents=True, exist_ok=True)
    write_obj(mesh, folder / "scan.obj")
    if clicks is not None:
        (folder / "scan.landmarks.json").write_text(json.dumps({name: list(xyz) for name, xyz in clicks.items()}))
    return folder / "scan.obj"


def in_input(rig, positions):
    return transform(np.linalg.inv(rig.to_rig), positions)


def misses(rig, truth, points=SCORED):
    """How far each point of the rig is from its true place in the input."""
    return np.array([np.linalg.norm(rig.position(name) - transform(rig.to_rig, truth[name])) for name in points])


def faces_with_role(rig, *roles):
    return rig.mesh.faces_of(*(group for group, role in rig.parts.items() if role in roles))


def vertices_with_role(rig, *roles):
    return np.flatnonzero(rig.mesh.vertices_of(faces_with_role(rig, *roles)))


def area_in_view(rig, vertices, around, *roles):
    """The square cm of these parts that show from the front, near a feature point."""
    solid = ~rig.mesh.faces_of(*TRIMS)[rig.mesh.triangle_faces]
    view = depth_map(vertices, rig.triangles[solid], centre=rig.position(around), half=3, pixel=0.02)
    wanted = np.append(faces_with_role(rig, *roles)[rig.mesh.triangle_faces][solid], False)
    return wanted[view.raster.triangle].sum() * view.pixel**2
