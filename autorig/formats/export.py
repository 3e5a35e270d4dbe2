"""A rig as one file for other programs."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from autorig.errors import InputError
from autorig.formats.exports.morph_targets import ALL_SETS, PLAYED_SETS, checked_sets
from autorig.formats.files.keeping import tell
from autorig.formats.rig_folder import writing_output
from autorig.mpeg4.numbers import one_number
from autorig.rig.record import Rig

ENDINGS = (".glb", ".usdz", ".fdp", ".fbx", ".vrm", ".zip")
_WEB_TRIANGLES, _FEWEST_TRIANGLES = 15_000, 2000
_WEB_GROWTH, _LEAST_WEB = 3, 5000  # times the input's triangles, which a coarse head gets for the web, and at least


@dataclass(frozen=True, kw_only=True)
class ExportOptions:
    sets: tuple[str, ...] | None = None  # of morph targets; None for those that suit the format
    input_frame: bool = False  # undo `rig.to_rig`
    character: bool = False  # the user's own document, with the face added
    replace_shapes: bool = False  # ours win over the character's own of the same names
    web: bool = False
    max_triangles: float | None = None


def export_rig(
    rig: Rig,
    path: Path,
    *,
    targets: str | Iterable[str] | None = None,
    input_frame: bool = False,
    character: bool = False,
    replace_shapes: bool = False,
    web: bool = False,
    max_triangles: float | None = None,
) -> None:
    """Write the format that the file's ending names, whole or not at all. An .fdp's mesh and textures go beside it."""
    options = ExportOptions(
        sets=None if targets is None else checked_sets(targets),
        input_frame=input_frame,
        character=character,
        replace_shapes=replace_shapes,
        web=web,
        max_triangles=None if max_triangles is None else one_number("max_triangles", max_triangles),
    )
    _check(rig, path, options)
    with writing_output(rig, path) as new:
        notes = write_export(rig, new, path.parent, options)
    tell(notes)


def _is_character(rig: Rig, path: Path, options: ExportOptions) -> bool:
    """A VRM is only ever given back as itself, since a new one would lose its licence."""
    return options.character or (rig.character is not None and rig.character.ending == path.suffix.lower() == ".vrm")


def _check(rig: Rig, path: Path, options: ExportOptions) -> None:
    kind = path.suffix.lower()
    if kind not in ENDINGS:
        raise InputError(f"{path}: a rig is exported as {', '.join(ENDINGS)}. Give the file one of these endings.")
    if options.web and kind != ".glb":
        raise InputError(f"{path}: --web writes a GLB. Give the file the ending .glb.")
    if options.max_triangles is not None and not options.max_triangles >= _FEWEST_TRIANGLES:
        raise InputError(
            f"{options.max_triangles:g} triangles are too few for a face. Give {_FEWEST_TRIANGLES} or more."
        )
    if _is_character(rig, path, options):
        if options.web or options.max_triangles is not None:
            raise InputError(f"{path}: a character keeps its own mesh. Leave out --web and --max-triangles.")
        if rig.character and kind != rig.character.ending:
            raise InputError(f"{path}: the character came as {rig.character.ending}. Give the file that ending.")
    elif options.replace_shapes:
        raise InputError(f"{path}: only a character has shapes of its own. Add --character.")


def write_export(rig: Rig, path: Path, home: Path, options: ExportOptions | None = None) -> list[str]:
    """Write at `path` what is meant for the folder `home`. Returns what the user should know."""
    options, kind = options or ExportOptions(), path.suffix.lower()
    is_character = _is_character(rig, path, options)
    usual = PLAYED_SETS if is_character or options.web or kind == ".vrm" else ALL_SETS
    sets, input_frame = usual if options.sets is None else options.sets, options.input_frame
    if is_character:
        from autorig.formats.characters.writing import write_character

        return write_character(rig, path, targets=sets, replace_shapes=options.replace_shapes)
    if kind == ".vrm":
        from autorig.formats.characters.humanoid import write_vrm

        write_vrm(rig, path, targets=sets, limit=options.max_triangles)
        return []
    if kind == ".zip":
        from autorig.formats.exports.wrinkle_maps import write_wrinkle_maps

        write_wrinkle_maps(rig, path)
        return []
    rig = _within(rig, options)
    if options.web:
        from autorig.formats.exports.glb.web import write_web

        write_web(rig, path, targets=sets, input_frame=input_frame)
    elif kind == ".glb":
        from autorig.formats.exports.glb.writer import write_glb

        write_glb(rig, path, targets=sets, input_frame=input_frame)
    elif kind == ".fbx":
        from autorig.formats.exports.fbx.writer import write_fbx

        write_fbx(rig, path, targets=sets, input_frame=input_frame)
    elif kind == ".usdz":
        from autorig.formats.exports.usdz.writer import write_usdz

        write_usdz(rig, path, targets=sets, input_frame=input_frame)
    else:
        from autorig.formats.exports.fdp.writer import check_fdp_place, write_fdp

        check_fdp_place(home / path.name)
        write_fdp(rig, path, input_frame=input_frame)
    return []


def _within(rig: Rig, options: ExportOptions) -> Rig:
    limit = options.max_triangles
    if limit is None and options.web:
        limit = min(_WEB_TRIANGLES, max(_WEB_GROWTH * rig.input_triangles or _WEB_TRIANGLES, _LEAST_WEB))
    if limit is None or limit >= len(rig.triangles):
        return rig
    from autorig.rig.reduction import reduced

    return reduced(rig, int(limit))
