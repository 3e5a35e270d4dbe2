"""The rig folder: saving it whole, and loading it quickly."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
from PIL import Image

from autorig.cores import both, shared
from autorig.errors import InputError
from autorig.formats.files.digests import file_digest, has_digest, shortened
from autorig.formats.files.documents import check_format, json_bytes, read_json
from autorig.formats.files.journal import settle
from autorig.formats.files.keeping import tell
from autorig.formats.files.ledger import DIGESTS, folder_digests
from autorig.formats.files.writing import Earlier, visible_entries, writing_file, writing_folder
from autorig.formats.stored import rig_arrays, rig_json
from autorig.formats.stored.portable_names import Names, portable_names, renamed
from autorig.formats.stored.rig_checks import check_rig, fault_of
from autorig.formats.stored.tags import read_tags, write_tags
from autorig.rig.record import Rig, Tags

DESCRIPTION, ARRAYS, TAGS, PREVIEW = "rig.json", "rig.npz", "tags.json", "preview.png"
_GLB, _OUTPUT_SCENE = "head.glb", "output.xml"


def check_destination(folder: Path) -> None:
    """Raise InputError unless a rig may be saved here: the folder is new, empty, or holds our rig or tags."""
    settle(folder)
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


def check_output(path: Path) -> None:
    """Raise InputError if this is a folder or a file of a rig, in any letter case or through a link."""
    if os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises on a name that is too long
        raise InputError(f"{path}: this is a folder. Give a file name.")
    for place in (path, Path(os.path.realpath(path))):
        own = (*_listed_files(place.parent), "head.obj", _GLB, PREVIEW) if is_rig(place.parent) else ()
        if place.name.lower() in map(str.lower, own):
            raise InputError(f"{path}: this would replace a file of the rig. Choose another name.")


def check_not_source(path: Path, sources: Iterable[Path | None]) -> None:
    """Raise InputError if the output `path` is, under any name, one of the files that it is to be made from."""
    for source in filter(None, sources):
        with contextlib.suppress(OSError):
            if path.samefile(source):
                raise InputError(f"{path}: this would replace the source. Choose another name.")


def writing_output(rig: Rig, path: Path) -> contextlib.AbstractContextManager[Path]:
    """`writing_file` for whatever is made from a rig. It refuses to replace a file of a rig, or this rig's input."""
    check_output(path)
    if has_digest(path, rig.tags.input_sha256):
        raise InputError(f"{path}: this would replace the rig's own input. Choose another name.")
    return writing_file(path)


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


def save_rig(rig: Rig, folder: Path, *, edited: Tags | None = None) -> None:
    """Write the whole folder, or nothing. `edited` are saved tags that a person has knowingly changed to the rig's."""
    check_destination(folder)
    with writing_folder(folder, seal=DESCRIPTION, earlier=lambda: earlier_rig(folder, rig.tags, edited)) as new:
        notes = write_rig_files(rig, new, folder)
    tell(notes)


def earlier_rig(folder: Path, tags: Tags, edited: Tags | None) -> Earlier:
    """What may go from a folder to make way for a rig with these tags."""
    digests = folder_digests(folder)
    if DESCRIPTION not in digests:
        digests = _presumed_digests(folder) | digests
    own_input = {name: "" for name, digest in digests.items() if digest == shortened(tags.input_sha256)}
    of_tags = earlier_tags(folder, tags, edited)
    return replace(of_tags, outdated=_listed_files(folder), digests={**digests, **own_input, **of_tags.digests})


def earlier_tags(folder: Path, tags: Tags, edited: Tags | None) -> Earlier:
    """tags.json holds a person's word even when we wrote it, so it goes only if `tags` lose nothing of it.

    They may move clicks that came from elsewhere, such as a landmark file, and are as we wrote them.
    """
    digest, saved = file_digest(folder / TAGS), _readable_tags(folder)
    from_elsewhere = digest == folder_digests(folder).get(TAGS, "")
    expendable = saved is not None and (
        saved == edited
        or (from_elsewhere and saved.input_name == tags.input_name and saved.landmarks.keys() <= tags.landmarks.keys())
        or all(old.items() <= new.items() for old, new in zip(_sections(saved), _sections(tags), strict=True))
    )
    personal = not from_elsewhere or edited is not None or any(_sections(tags)[1:])
    return Earlier(digests={TAGS: digest if expendable else ""}, personal=[TAGS] if personal else [])


def load_rig(folder: Path) -> Rig:
    """The rig in a folder. The path of its rig.json, or of an output.xml, will do too."""
    settle(folder.parent if folder.name in (DESCRIPTION, _OUTPUT_SCENE) else folder)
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
    settle(folder)
    try:
        description = read_json(folder / DESCRIPTION, "rig")
    except InputError:
        return {}
    return description if description.get("generator") == rig_json.GENERATOR else {}


def _listed_files(folder: Path) -> list[str]:
    listed = _own_description(folder).get("files")
    return [name for name in listed if isinstance(name, str)] if isinstance(listed, list) else []


def _readable_tags(folder: Path) -> Tags | None:
    try:
        return read_tags(folder / TAGS)
    except InputError:
        return None


def _sections(tags: Tags) -> tuple[Mapping[str, object], ...]:
    return tags.landmarks, tags.points, tags.markers, tags.parts, tags.shapes, msgspec.to_builtins(tags.look)


def _presumed_digests(folder: Path) -> dict[str, str]:
    """For a rig that was stored without digests: those of the files that writing the same rig again gives.

    An edit of a file that is loaded would come back with it. But head.glb has the textures as they were written,
    and output.xml what rig.json said.
    """
    try:
        rig, glb = load_rig(folder), (folder / _GLB).read_bytes()
    except (InputError, OSError):
        return {}
    with tempfile.TemporaryDirectory() as scratch:
        write_rig_files(rig, Path(scratch), folder)
        digests = {path.name: file_digest(path) for path in Path(scratch).iterdir() if path.name != TAGS}
    for texture, name in _names(rig, folder).textures.items():
        if texture.data not in glb:
            del digests[name]
    unedited = digests[_OUTPUT_SCENE] == file_digest(folder / _OUTPUT_SCENE)
    return digests | {ARRAYS: file_digest(folder / ARRAYS), DESCRIPTION: file_digest(folder / DESCRIPTION) * unedited}


def _names(rig: Rig, home: Path) -> Names:
    """No texture takes the name of a file that a person has added."""
    added = set(visible_entries(home)) - set(_listed_files(home)) if home.is_dir() else ()
    return portable_names(rig, [*added, PREVIEW])


def write_rig_files(rig: Rig, folder: Path, home: Path) -> list[str]:
    """Write into the empty `folder` the files that are meant for `home`. Returns the notes that the rig gains by it."""
    # Imported here, so that loading a rig needs neither lxml nor scipy.
    from autorig.formats.exports.glb.writer import write_glb
    from autorig.formats.kth.model_dat import write_model_dat
    from autorig.formats.kth.output_xml import write_output_xml
    from autorig.formats.kth.scene_desc import write_scene_desc
    from autorig.formats.meshes.obj.writer import write_obj

    names = _names(rig, home)
    portable = renamed(rig, names)
    writers: list[Callable[[], object]] = [  # the slowest first
        lambda: write_glb(rig, folder / _GLB),
        lambda: write_output_xml(portable, folder / _OUTPUT_SCENE),
        lambda: _write_preview(rig, folder / PREVIEW),
        lambda: rig_arrays.write_arrays(rig, folder / ARRAYS),
        lambda: write_obj(portable.mesh, folder / "head.obj"),
        lambda: write_model_dat(portable, folder / "model.dat"),
        lambda: write_scene_desc(portable.scene, folder / "scene_desc_exp.xml", geometry="head.obj", model="model.dat"),
        lambda: write_tags(rig.tags, folder / TAGS),
    ]
    _, about_character = both(lambda: shared(lambda write: write(), writers), lambda: _write_character(rig, folder))
    notes = [note for note in about_character if note not in rig.notes]
    rig = replace(rig, notes=(*rig.notes, *notes))
    if _readable_tags(home) == rig.tags:
        shutil.copyfile(home / TAGS, folder / TAGS)  # as its owner laid it out
    files = sorted([DESCRIPTION, DIGESTS, *(entry.name for entry in folder.iterdir())])
    (folder / DESCRIPTION).write_bytes(json_bytes(rig_json.describe_rig(rig, names, files)))
    return notes


def _write_preview(rig: Rig, path: Path) -> None:
    from autorig.render.preview import preview

    Image.fromarray(preview(rig)).save(path, compress_level=1)


def _write_character(rig: Rig, folder: Path) -> list[str]:
    """A character that cannot take the face does not cost the user their rig."""
    if rig.character is None:
        return []
    from autorig.formats.characters.writing import write_character

    try:
        return write_character(rig, folder / f"character{rig.character.ending}")
    except InputError as error:
        return [f"There is no character{rig.character.ending}: {error}"]
