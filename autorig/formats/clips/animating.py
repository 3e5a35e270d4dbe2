"""One source, or a folder of recordings, into clips."""

from dataclasses import replace
from pathlib import Path

from autorig.errors import InputError
from autorig.formats.clips.by_ending import (
    ClipOptions,
    Hearing,
    check_clip_path,
    checked_options,
    read_clip,
    write_clip,
)
from autorig.formats.clips.sound import SOUND_ENDINGS
from autorig.formats.files.text import read_text
from autorig.formats.rig_folder import check_not_source
from autorig.progress import counted, watching
from autorig.rig.record import Rig


def animate_file(
    rig: Rig, source: Path, path: Path, audio: Path | None, hearing: Hearing, options: ClipOptions
) -> tuple[str, ...]:
    """Returns warnings."""
    check_clip_path(path)
    checked_options(path, options)
    check_not_source(path, (source, audio))
    return write_clip(rig, read_clip(source, audio, hearing), path, options)


def animate_folder(rig: Rig, folder: Path, out: Path, hearing: Hearing, options: ClipOptions) -> tuple[str, ...]:
    """A clip for each recording, at the same place under `out`: JSON, or GLB if the options ask for one.

    `NAME.txt` beside a recording gives its words. One that cannot be read is a warning, and the rest go on.
    """
    recordings = sorted(
        each for each in folder.rglob("[!.]*") if each.suffix.lower() in SOUND_ENDINGS and each.is_file()
    )
    if not recordings or hearing.text is not None or out.is_file():
        remedy = (
            "Give a folder of recordings, each with its words in NAME.txt if you have them, and a folder to write to."
        )
        raise InputError(f"{folder}: no clips can be made so. {remedy}")
    ending, warnings = ".glb" if options.clip_only or options.character else ".json", list[str]()
    checked_options(out / f"clip{ending}", options)
    stems = [each.with_suffix("") for each in recordings]
    for source in counted("Animating", recordings, len(recordings)):
        stem = source.with_suffix("") if stems.count(source.with_suffix("")) == 1 else source
        path, words = out / f"{stem.relative_to(folder)}{ending}", source.with_suffix(".txt")
        try:
            own = replace(hearing, text=read_text(words, "text") if words.is_file() else None)
            with watching(None):
                clip = read_clip(source, None, own)
                path.parent.mkdir(parents=True, exist_ok=True)
                warnings += [
                    each if str(source) in each else f"{path}: {each}" for each in write_clip(rig, clip, path, options)
                ]
        except InputError as error:
            warnings.append(f"Left out: {error}")
    return tuple(warnings)
