"""A rig as one file for other programs."""

from collections.abc import Collection, Iterable
from pathlib import Path

from autorig.errors import InputError
from autorig.formats.exports.morph_targets import ALL_SETS, checked_sets
from autorig.formats.rig_folder import writing_output
from autorig.rig.record import Rig

ENDINGS = (".glb", ".usdz", ".fdp")


def export_rig(rig: Rig, path: Path, *, targets: str | Iterable[str] = ALL_SETS, input_frame: bool = False) -> None:
    """Write the format that the file's ending names, whole or not at all. An .fdp's mesh and textures go beside it.

    `targets` are the sets of morph targets; an .fdp has FAPs alone. `input_frame` undoes `rig.to_rig`.
    """
    kind, sets = path.suffix.lower(), checked_sets(targets)
    if kind not in ENDINGS:
        raise InputError(f"{path}: a rig is exported as .glb, .usdz or .fdp. Give the file one of these endings.")
    with writing_output(rig, path) as new:
        write_export(rig, new, path.parent, sets=sets, input_frame=input_frame)


def write_export(
    rig: Rig, path: Path, home: Path, *, sets: Collection[str] = ALL_SETS, input_frame: bool = False
) -> None:
    """Write at `path` what is meant for the folder `home`."""
    if path.suffix.lower() == ".glb":
        from autorig.formats.exports.glb.writer import write_glb

        write_glb(rig, path, targets=sets, input_frame=input_frame)
    elif path.suffix.lower() == ".usdz":
        from autorig.formats.exports.usdz.writer import write_usdz

        write_usdz(rig, path, targets=sets, input_frame=input_frame)
    else:
        from autorig.formats.exports.fdp.writer import check_fdp_place, write_fdp

        check_fdp_place(home / path.name)
        write_fdp(rig, path, input_frame=input_frame)
