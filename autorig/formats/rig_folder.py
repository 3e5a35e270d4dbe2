"""The rig folder: saving it whole, and loading it quickly."""

import contextlib
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from autorig.errors import AutorigError, InputError
from autorig.formats.files.digests import has_digest
from autorig.formats.files.documents import check_format, json_bytes, read_json
from autorig.formats.files.staging import staged_folder, visible_entries
from autorig.formats.stored import rig_arrays, rig_json
from autorig.formats.stored.portable_names import portable_names, renamed
from autorig.formats.stored.rig_checks import check_rig, fault_of
from autorig.formats.stored.tags import read_tags, write_tags
from autorig.rig.record import Rig, Tags

DESCRIPTION, ARRAYS, TAGS, PREVIEW = "rig.json", "rig.npz", "tags.json", "preview.png"


def check_destination(folder: Path) -> None:
    """Raise InputError unless a rig may be saved here: the folder is new, empty, or holds our rig or tags."""
    try:
        place = Path(os.path.realpath(folder))
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            place.stat()  # finds a name that is too long, or a loop of links
        nearest = next(path for path in (place, *place.parents) if os.path.lexists(path))
        if not nearest.is_dir():
            raise InputError(
                f"{folder if nearest == place else nearest}: not a folder. Choose another place for the rig."
            )
        if nearest == place and visible_entries(place) and not (is_rig(place) or holds_only_tags(place)):
            raise InputError(f"{folder}: the folder holds other files and is not a rig. Choose a new or empty folder.")
        if description := _own_description(folder):
            check_format(folder / DESCRIPTION, description.get("format"), rig_json.FORMAT)
        if not os.access(nearest, os.W_OK | os.X_OK):
            raise InputError(f"{nearest}: no permission to write here. Choose another place for the rig.")
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}. Choose another place for the rig.") from error


def is_rig(folder: Path) -> bool:
    """Whether we wrote this folder. One whose rig.json is damaged still counts, so that it can be made again."""
    return bool(_own_description(folder)) or rig_arrays.is_ours(folder / ARRAYS)


def is_file_of_rig(path: Path) -> bool:
    """Whether a rig in the same folder lists a file of this name, in any letter case, as its own."""
    return path.name.lower() in map(str.lower, _listed_files(path.parent))


def check_not_input(rig: Rig, path: Path) -> None:
    """Raise InputError if this is the mesh file that the rig was made from, by its ending and its content."""
    if path.suffix.lower() == Path(rig.tags.input_name).suffix.lower() and has_digest(path, rig.tags.input_sha256):
        raise InputError(f"{path}: this would replace the rig's own input. Choose another name.")


def is_saved_tags(path: Path) -> bool:
    """Whether we wrote this file of tags: it names the hash of its head."""
    try:
        return bool(read_tags(path).input_sha256)
    except InputError:
        return False


def holds_only_tags(folder: Path) -> bool:
    """Whether this is work that the GUI saved before it gave a rig."""
    try:
        return visible_entries(folder) == [TAGS] and is_saved_tags(folder / TAGS)
    except OSError:
        return False


def stored_tags(folder: Path) -> Tags | None:
    """What the user said about the rig here, or None if the folder is not ours or has no tags.json."""
    ours = is_rig(folder) or holds_only_tags(folder)
    return read_tags(folder / TAGS) if ours and (folder / TAGS).exists() else None


def save_rig(rig: Rig, folder: Path, *, threads: int = 1) -> None:
    """Write the whole folder, or nothing. Files that the user added to an earlier rig there stay."""
    check_destination(folder)
    try:
        earlier = _listed_files(folder)
        users = [name for name in visible_entries(folder) if name not in earlier] if folder.is_dir() else []
        with staged_folder(folder, replaces=earlier, seal=DESCRIPTION) as new:
            _write_files(rig, new, taken=users, threads=threads)
    except OSError as error:
        raise AutorigError(
            f"{folder}: the rig could not be written: {error.strerror or error}. What was there is unchanged."
        ) from error


def load_rig(folder: Path) -> Rig:
    """The rig in a folder. The path of its rig.json, or of an output.xml, will do too."""
    if os.path.isfile(folder):  # noqa: PTH113 - Path.is_file raises on a name that is too long
        if folder.suffix.lower() == ".xml":
            from autorig.formats.kth.output_xml import load_output_xml  # only this way in needs lxml

            return load_output_xml(folder)
        if folder.name == DESCRIPTION:
            folder = folder.parent
    if not os.path.lexists(folder / DESCRIPTION):
        fault = f"not a rig folder: it has no {DESCRIPTION}" if os.path.lexists(folder) else "no such folder"
        raise InputError(f"{folder}: {fault}. Give a folder that `autorig fit` made.")
    description = read_json(folder / DESCRIPTION, "rig")
    if description.get("generator") != rig_json.GENERATOR:
        raise InputError(f"{folder}: its {DESCRIPTION} is not autorig's. Give a folder that `autorig fit` made.")
    check_format(folder / DESCRIPTION, description.get("format"), rig_json.FORMAT)
    arrays = rig_arrays.read_arrays(folder / ARRAYS)
    tags = read_tags(folder / TAGS) if (folder / TAGS).exists() else Tags()
    try:
        rig = rig_json.described_rig(description, arrays, tags, folder)
        check_rig(rig)
    except (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        raise InputError(f"{folder}: the rig is damaged ({fault_of(error)}). Make it again.") from error
    return rig


def _own_description(folder: Path) -> dict[str, Any]:
    """The content of a rig.json that we wrote. Empty if it is missing, damaged or another program's."""
    try:
        description = read_json(folder / DESCRIPTION, "rig")
    except InputError:
        return {}
    return description if description.get("generator") == rig_json.GENERATOR else {}


def _listed_files(folder: Path) -> list[str]:
    listed = _own_description(folder).get("files")
    return [name for name in listed if isinstance(name, str)] if isinstance(listed, list) else []


def _write_files(rig: Rig, folder: Path, taken: list[str], threads: int) -> None:
    # Imported here, so that loading a rig needs neither lxml nor the renderer.
    from PIL import Image

    from autorig.formats.exports.glb.writer import write_glb
    from autorig.formats.kth.model_dat import write_model_dat
    from autorig.formats.kth.output_xml import write_output_xml
    from autorig.formats.kth.scene_desc import write_scene_desc
    from autorig.formats.meshes.obj.writer import write_obj
    from autorig.render.preview import preview

    names = portable_names(rig, [*taken, PREVIEW])
    portable = renamed(rig, names)
    writers: list[Callable[[], object]] = [  # the slowest first
        lambda: Image.fromarray(preview(rig)).save(folder / PREVIEW, compress_level=3),
        lambda: write_glb(rig, folder / "head.glb"),
        lambda: write_output_xml(portable, folder / "output.xml"),
        lambda: write_obj(portable.mesh, folder / "head.obj"),
        lambda: write_model_dat(portable, folder / "model.dat"),
        lambda: write_scene_desc(portable.scene, folder / "scene_desc_exp.xml", geometry="head.obj", model="model.dat"),
        lambda: write_tags(rig.tags, folder / TAGS),
        lambda: rig_arrays.write_arrays(rig, folder / ARRAYS),
    ]
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(lambda write: write(), writers))
    files = sorted([DESCRIPTION, *(entry.name for entry in folder.iterdir())])
    (folder / DESCRIPTION).write_bytes(json_bytes(rig_json.describe_rig(rig, names, files)))
