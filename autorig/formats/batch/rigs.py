"""A batch's rig folders. Each is written with its exports as one step."""

import io
import json
import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from autorig.errors import AutorigError
from autorig.formats.batch.library import stamps_of
from autorig.formats.batch.state import SCRATCH, digest, read_stored, stored_bytes, write_whole
from autorig.formats.batch.summary import SIZES, thumbnail_names
from autorig.formats.files.digests import file_digest
from autorig.formats.files.journal import settle
from autorig.formats.files.keeping import kept_files, telling
from autorig.formats.files.staging import rename
from autorig.formats.files.writing import Earlier, writing_folder
from autorig.mpeg4.shapes import SHAPES

if TYPE_CHECKING:
    from autorig.arrays import Pixels
    from autorig.rig.record import Rig, Tags

EXPORTS = {kind: f"head.{kind}" for kind in ("usdz", "fdp", "fbx", "vrm")} | {"web": "head.web.glb"}  # their files
_ORIGIN, _TAGS, _DESCRIPTION = "batch.json", "tags.json", "rig.json"


class CorrectedMeanwhileError(AutorigError):
    """A person saved the rig's tags while the batch was working from the earlier ones."""


@dataclass(frozen=True, kw_only=True)
class Origin:
    """batch.json, in a rig folder: what in it came from the batch, and not from a person."""

    landmarks: Mapping[str, Sequence[float]] = field(default_factory=dict)  # those of the file beside the head
    exported: Sequence[str] = ()  # file names
    look: str = "{}"  # the shared one


def shared_look(path: Path) -> str:
    """Of a tags.json, as JSON: the look and the shapes' strengths, which suit any head."""
    from autorig.formats.stored.tags import read_tags

    tags = read_tags(path / _TAGS if path.is_dir() else path)
    strengths = {name: edit.strength for name, edit in tags.shapes.items() if name in SHAPES and edit.strength != 1}
    look = {key: value for key, value in msgspec.to_builtins(tags.look).items() if key != "still"}
    return json.dumps({"look": look, "strengths": strengths}, sort_keys=True)


def read_origin(folder: Path) -> Origin:
    return read_stored(folder / _ORIGIN, Origin) or Origin()


def tags_digest(folder: Path) -> str:
    return file_digest(folder / _TAGS)


def saved_tags(folder: Path) -> "Tags | None":
    """A head that failed may have tags and no rig."""
    from autorig.formats.stored.tags import read_tags

    return read_tags(folder / _TAGS) if os.path.lexists(folder / _TAGS) else None


def copy_tags(source: Path, out: Path, name: str) -> None:
    """Start the rig folder `out / name` with another's tags, unless it exists."""
    if os.path.lexists(out / name):
        return
    with writing_folder(
        out / name, seal=_TAGS, earlier=lambda: Earlier(personal=[_TAGS]), scratch=out / SCRATCH
    ) as new:
        shutil.copyfile(source / _TAGS, new / _TAGS)
        (new / _ORIGIN).write_bytes(stored_bytes(replace(read_origin(source), exported=())))


def kept_notes(folder: Path) -> list[str]:
    """For the report, as long as the files are there."""
    kept = ", ".join(kept_files(folder))
    return [f"Earlier files that may hold your work are kept in the rig folder: {kept}."] if kept else []


def saved_notes(folder: Path) -> list[str]:
    """The rig's notes, with those that it gained as it was written."""
    return list(json.loads((folder / _DESCRIPTION).read_bytes())["notes"])


def file_sizes(folder: Path) -> dict[str, float]:
    """In MB, by the names in `summary.SIZES`, of the files that are there."""
    patterns = zip(
        SIZES, ("head.glb", "character.*", *(EXPORTS[kind] for kind in ("web", "fbx", "vrm", "usdz"))), strict=True
    )
    return {name: path.stat().st_size / 1e6 for name, pattern in patterns for path in folder.glob(pattern)}


def written_stamps(folder: Path) -> dict[str, str]:
    """What shows that a rig folder is as it was left: its two descriptions, and its own list of names."""
    return stamps_of(folder, (".", _DESCRIPTION, _TAGS))


def is_whole(folder: Path, exports: Sequence[str] = ()) -> bool:
    try:
        files = [*json.loads((folder / _DESCRIPTION).read_bytes())["files"], *(EXPORTS[kind] for kind in exports)]
        return all((folder / name).is_file() for name in files)
    except (OSError, ValueError, LookupError, TypeError):
        return False


def has_thumbnails(out: Path, head: str) -> bool:
    return all(os.path.exists(f"{out}/{name}") for name in thumbnail_names(head))  # noqa: PTH110 - quicker


def write_thumbnails(out: Path, head: str, pictures: Sequence["Pixels"]) -> None:
    from PIL import Image

    for name, pixels in zip(thumbnail_names(head), pictures, strict=True):
        file = io.BytesIO()
        Image.fromarray(pixels).save(file, "JPEG", quality=85)
        write_whole(out, out / name, file.getvalue())


def store_rig(
    rig: "Rig",
    out: Path,
    name: str,
    *,
    exports: Sequence[str],
    landmarks: Mapping[str, Sequence[float]],
    tags: str,
    look: str | None = None,
) -> str:
    """Write the rig and its exports as `out / name`, and return the digest of its tags.json.

    `landmarks` are the landmark file's. `tags` is the digest of the tags.json that the rig was made from.
    `look` is the shared one, unless that has stayed the same.
    """
    from autorig.formats.export import ExportOptions, write_export
    from autorig.formats.rig_folder import check_destination, earlier_rig, write_rig_files

    folder = out / name
    if not any((folder / own).exists() for own in (_TAGS, _ORIGIN)):
        check_destination(folder)

    def earlier() -> Earlier:
        if tags_digest(folder) != tags:
            raise CorrectedMeanwhileError("its tags.json was saved during the fit. Run the batch again.")
        known = earlier_rig(folder, rig.tags, None)
        digests = {**known.digests, _TAGS: tags, _ORIGIN: file_digest(folder / _ORIGIN)}
        return replace(known, outdated=[*known.outdated, *read_origin(folder).exported], digests=digests)

    with (
        telling(lambda message: None),  # `kept_notes` does that
        writing_folder(folder, seal=_DESCRIPTION, earlier=earlier, scratch=out / SCRATCH) as new,
    ):
        write_rig_files(rig, new, folder)
        own = set(new.iterdir())
        for kind in exports:
            write_export(rig, new / EXPORTS[kind], folder, ExportOptions(web=kind == "web"))
        exported = sorted(path.name for path in set(new.iterdir()) - own)
        (new / _ORIGIN).write_bytes(
            stored_bytes(Origin(landmarks=landmarks, exported=exported, look=look or read_origin(folder).look))
        )
        return tags_digest(new)


def recover(out: Path, names: Sequence[str]) -> None:
    """Finish the saves of these rigs that a kill cut short, and clear away what else it left."""
    moved = {path.name: path for path in (out / SCRATCH).glob("*/old-*")}  # version 0.1 took a rig out to replace it
    for name in names:
        if moved and (old := moved.get(f"old-{digest(name)}")) and not os.path.lexists(out / name):
            try:
                (out / name).parent.mkdir(parents=True, exist_ok=True)
                rename(old, out / name)
            except OSError as error:
                raise AutorigError(f"{old}: cannot be put back ({error.strerror}). Move it to {name}.") from error
        settle(out / name)
    shutil.rmtree(out / SCRATCH, ignore_errors=True)
