"""The creases, blush and pallor as pictures in the skin's own UVs, for engines that blend such maps."""

from dataclasses import dataclass

import numpy as np

from autorig.anatomy.bake import covered_texels, uv_axes
from autorig.anatomy.parts.names import role_faces
from autorig.arrays import Floats, Pixels
from autorig.mesh.colour import interpolate
from autorig.mesh.easing import smoothstep
from autorig.mesh.normals import lengths, unit
from autorig.mesh.record import Mesh
from autorig.mpeg4.face import SIDES
from autorig.mpeg4.parts import Role
from autorig.mpeg4.points import Point
from autorig.mpeg4.shapes import SHAPES
from autorig.rig.build.muscles.creases import Folds, folds_of, nearest_row
from autorig.rig.build.muscles.tissue import Tissue, read_tissue
from autorig.rig.muscles.table import CREASES
from autorig.rig.record import Rig
from autorig.rig.rules import Factor
from autorig.rig.tints import TINTS, tint_masks

SIZE = 1024
_STEP = 0.01  # cm over which a slope is taken
_FAINT = 0.1  # of the strongest shape's compression
_FACE = 2.0  # times ES0 from the nose


@dataclass(frozen=True, eq=False)
class SkinMaps:
    normals: Pixels  # (SIZE, SIZE, 3) in tangent space, with every crease at full depth
    masks: dict[str, Pixels]  # (SIZE, SIZE) by region


def skin_maps(rig: Rig) -> tuple[dict[str, SkinMaps], dict[str, Factor]]:
    """By material of the face, and each region's driver. Skin without UVs has no maps."""
    tissue, mesh = read_tissue(rig), rig.mesh
    regions = {
        f"{crease.name}_{side.name}" if crease.paired else crease.name: folds_of(tissue, crease, side)
        for crease in CREASES
        for side in SIDES[: 1 + crease.paired]
    }
    near = lengths(rig.vertices[mesh.corners[mesh.starts]] - rig.position(Point.NOSE_TIP)) < _FACE * rig.fapu["ES0"]
    face = role_faces(mesh, rig.parts, Role.SKIN) & near & (mesh.corner_uvs[mesh.starts] >= 0)
    maps = {
        mesh.materials[index].name: _drawn(rig, mesh.with_faces(face & (mesh.face_materials == index)), regions)
        for index in np.unique(mesh.face_materials[face])
    }
    drivers = {name: _driver(rig, tissue, folds) for name, folds in regions.items()}
    return maps, drivers | {name: tint.driver for name, tint in TINTS.items()}


def _drawn(rig: Rig, mesh: Mesh, regions: dict[str, Folds]) -> SkinMaps:
    _, texels, triangles, weights = covered_texels(mesh, SIZE)
    places, axes = interpolate(mesh.vertices, mesh.triangles[triangles], weights), uv_axes(mesh, triangles)

    def heights(at: Floats) -> Floats:
        found = [(folds, *folds.at(at)) for folds in regions.values()]
        return np.asarray(
            np.add.reduce(
                [share * each.relief(phase, each.crease.spacing * each.scale) for each, share, phase, _ in found],
                axis=0,
            )
        )

    def picture(values: Floats, plain: float | tuple[float, ...]) -> Pixels:
        image = np.full((SIZE * SIZE, *values.shape[1:]), plain, np.float32)
        image[texels] = values
        return np.asarray(np.rint(255 * image.clip(0, 1)), np.uint8).reshape(SIZE, SIZE, *values.shape[1:])

    level = heights(places)
    falls = [(level - heights(places + _STEP * axes[:, axis])) / _STEP for axis in (0, 1)]
    masks = {name: smoothstep(folds.at(places)[0], 0, 0.3) for name, folds in regions.items()}
    masks |= tint_masks(rig, places)
    normals = picture(unit(np.column_stack([*falls, np.ones(len(level))])) / 2 + 0.5, (0.5, 0.5, 1))
    return SkinMaps(normals, {name: picture(values, 0) for name, values in masks.items() if values.any()})


def _driver(rig: Rig, tissue: Tissue, folds: Folds) -> Factor:
    """By how much each shape compresses the skin across the folds, against the one that does so most."""
    first, second = tissue.vertices[[nearest_row(tissue, end) for end in folds.ends]]
    poses = {name: rig.pose(shapes={name: 1}) - rig.vertices for name in SHAPES if name in rig.shapes}
    squeezes = {name: float((moves[first] - moves[second]) @ folds.axes[0]) for name, moves in poses.items()}
    most = max([*squeezes.values(), 1e-6])
    return Factor({name: round(each / most, 2) for name, each in squeezes.items() if each > _FAINT * most})
