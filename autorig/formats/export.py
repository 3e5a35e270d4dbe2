"""A rig as one file for other programs."""

from collections.abc import Iterable
from pathlib import Path

from autorig.errors import AutorigError, InputError
from autorig.formats.exports.morph_targets import ALL_SETS, checked_sets
from autorig.formats.files.staging import staged_folder
from autorig.formats.rig_folder import check_not_input, is_rig
from autorig.rig.record import Rig

ENDINGS = (".glb", ".usdz", ".fdp")


def export_rig(rig: Rig, path: Path, *, targets: str | Iterable[str] = ALL_SETS, input_frame: bool = False) -> None:
    """Write the format that the file's ending names, whole or not at all. An .fdp's mesh and textures go beside it.

    `targets` are the sets of morph targets; an .fdp has FAPs alone. `input_frame` undoes `rig.to_rig`.
    """
    kind, sets = path.suffix.lower(), checked_sets(targets)
    if kind not in ENDINGS:
        raise InputError(f"{path}: a rig is exported as .glb, .usdz or .fdp. Give the file one of these endings.")
    if path.name.lower() == "head.glb" and is_rig(path.parent):
        raise InputError(f"{path}: this would replace a file of the rig. Choose another name.")
    check_not_input(rig, path)
    try:
        with staged_folder(path.parent, replaces=(), seal=path.name) as folder:
            _write(rig, path, folder, sets, input_frame)
    except OSError as error:
        raise AutorigError(f"{path}: cannot be written ({error.strerror}). Choose another place.") from error


def _write(rig: Rig, path: Path, folder: Path, sets: tuple[str, ...], input_frame: bool) -> None:
    """Write into `folder` what is meant for `path`."""
    if path.suffix.lower() == ".glb":
        from autorig.formats.exports.glb.writer import write_glb

        write_glb(rig, folder / path.name, targets=sets, input_frame=input_frame)
    elif path.suffix.lower() == ".usdz":
        from autorig.formats.exports.usdz.writer import write_usdz

        write_usdz(rig, folder / path.name, targets=sets, input_frame=input_frame)
    else:
        from autorig.formats.exports.fdp.writer import check_fdp_place, write_fdp

        check_fdp_place(path)
        write_fdp(rig, folder / path.name, input_frame=input_frame)
