"""One pose of a rig, as a mesh or a picture."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from autorig.arrays import Floats
from autorig.errors import InputError
from autorig.formats.files.limits import COORDINATE
from autorig.formats.rig_folder import writing_output
from autorig.rig.controls import checked_controls
from autorig.rig.record import Rig
from autorig.rig.tints import tint_of


def write_pose(rig: Rig, vertices: Floats, path: Path, shapes: Mapping[str, float] | None = None) -> None:
    """Write the rig at (V, 3) vertices: to .obj with its materials beside it, or to .png with the tint of `shapes`."""
    kind = path.suffix.lower()
    if kind not in (".obj", ".png"):
        raise InputError(f"{path}: a pose is written as .obj or .png. Give the file one of these endings.")
    vertices = _checked(vertices, rig, path)
    with writing_output(rig, path) as new:
        if kind == ".obj":
            from autorig.formats.meshes.obj.writer import write_obj

            write_obj(rig.mesh.moved(vertices), new, home=path.parent)
        else:
            from autorig.mesh.material import Texture
            from autorig.render.preview import portrait

            tint = tint_of(rig, checked_controls({}, shapes or {}, rig.shapes)[1])
            new.write_bytes(Texture.from_pixels(path.stem, portrait(rig, vertices, tint=tint)).data)


def _checked(vertices: Floats, rig: Rig, path: Path) -> Floats:
    remedy = "Pass what `rig.pose` returns."
    try:
        posed = np.asarray(vertices, float)
    except (OverflowError, TypeError, ValueError) as error:
        raise InputError(f"{path}: the pose is not an array of numbers. {remedy}") from error
    if posed.shape != rig.vertices.shape:
        raise InputError(f"{path}: the rig has {rig.vertices.shape} vertices, but the pose has {posed.shape}. {remedy}")
    if not (np.abs(posed) < COORDINATE).all():
        raise InputError(f"{path}: the pose holds NaN, or numbers that are too large. {remedy}")
    return posed
