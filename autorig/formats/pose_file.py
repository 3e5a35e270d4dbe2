"""One pose of a rig, as a mesh or a picture."""

from pathlib import Path

import numpy as np

from autorig.arrays import Floats
from autorig.errors import InputError
from autorig.formats.files.staging import replacing
from autorig.formats.rig_folder import check_not_input, is_file_of_rig
from autorig.rig.record import Rig


def write_pose(rig: Rig, vertices: Floats, path: Path) -> None:
    """Write the rig at (V, 3) vertices: to .obj with its materials beside it, or to .png."""
    kind = path.suffix.lower()
    if kind not in (".obj", ".png"):
        raise InputError(f"{path}: a pose is written as .obj or .png. Give the file one of these endings.")
    if np.shape(vertices) != rig.vertices.shape:
        raise InputError(f"{path}: the rig has {rig.vertices.shape} vertices, but the pose has {np.shape(vertices)}.")
    if path.is_dir():
        raise InputError(f"{path}: this is a folder. Give a file name.")
    if is_file_of_rig(path) or (path.stem.lower() in ("head", "preview") and (path.parent / "rig.json").exists()):
        raise InputError(f"{path}: this would replace a file of the rig. Choose another name.")
    check_not_input(rig, path)
    with replacing(path) as partial:
        if kind == ".obj":
            from autorig.formats.meshes.obj.writer import write_obj

            write_obj(rig.mesh.moved(vertices), path, partial=partial)
        else:
            from autorig.mesh.material import Texture
            from autorig.render.preview import portrait

            partial.write_bytes(Texture.from_pixels(path.stem, portrait(rig, vertices)).data)
