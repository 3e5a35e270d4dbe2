"""The one way in and the one way out for clips."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from autorig.errors import InputError
from autorig.formats.clips.sound import SOUND_ENDINGS, read_sound
from autorig.formats.exports.morph_targets import TARGET_SETS
from autorig.formats.files import limits
from autorig.formats.files.text import plain_lines
from autorig.formats.rig_folder import DESCRIPTION, TAGS, check_output, writing_output
from autorig.motion.clip import Clip
from autorig.motion.mixer import enlivened
from autorig.motion.retargeting import solved
from autorig.mpeg4.numbers import one_number
from autorig.rig.record import Rig

CLIP_ENDINGS = (".glb", ".mp4", ".gif", ".fap", ".csv", ".json", ".textgrid", ".vrm")

_SNIFFED = 65_536  # bytes
_BY_ENDING = {
    ".fap": "stream",
    **dict.fromkeys((".trc", ".c3d", ".csv", ".tsv"), "capture"),
    **dict.fromkeys((".pho", ".textgrid", ".lab"), "phonemes"),
}
_NOT_CLIPS = (".glb", ".gltf", ".obj", ".ply", ".stl", ".gif", ".png", ".jpg", ".fdp", ".xml")
_SOURCES = "a recording, a .fap stream, a script, a phoneme timing file, or motion capture as TRC, C3D or CSV"
_SLACK = 0.5  # seconds by which a sound and its clip may differ without remark


@dataclass(frozen=True, kw_only=True)
class Hearing:
    """How a recording becomes a clip."""

    text: str | None = None
    language: str = "en"
    model: str | None = None
    emotion: str | None = None
    seed: int = 0


@dataclass(frozen=True, kw_only=True)
class ClipOptions:
    size: int = 512  # the side of a .mp4 or a .gif, in pixels
    sets: tuple[str, ...] | None = None  # of targets, into which the clip is solved
    clip_only: bool = False
    character: bool = False


def read_clip(path: Path, audio: Path | None = None, hearing: Hearing | None = None) -> Clip:
    """Read a recording, a FAP stream, a script, phoneme timings, motion capture or one of our JSON clips.

    `audio` is a recording that starts with it.
    The kind is told from the content, and where that leaves doubt, from the ending. Show the user the clip's
    `warnings`. If the recording is the longer, the last frame is held in a video.
    """
    kind, hearing = _kind(path), hearing or Hearing()
    if kind != "recording" and hearing.text is not None:
        raise InputError(f"{path}: only a recording has words to be given. Leave out --text.")
    if kind == "recording":
        from autorig.motion.speech.performance import heard_clip

        clip = heard_clip(read_sound(path), **vars(hearing))
        clip = replace(clip, warnings=tuple(f"{path}: {each}" for each in clip.warnings))
    elif kind == "weights":
        from autorig.formats.clips.weights import read_json_clip

        clip = read_json_clip(path)
    elif kind == "stream":
        from autorig.formats.clips.fap_stream import read_fap_stream

        clip = read_fap_stream(path)
    elif kind == "script":
        from autorig.formats.clips.script.reading import read_script

        clip = read_script(path)
    elif kind == "phonemes":
        from autorig.formats.clips.phonemes import read_phoneme_clip

        clip = read_phoneme_clip(path)
    else:
        from autorig.formats.clips.mocap.reading import read_mocap_clip

        clip = read_mocap_clip(path)
    if kind != "recording" and hearing.emotion is not None:
        clip = enlivened(clip, hearing.emotion, seed=hearing.seed)
    if audio is None:
        return clip
    sound, warnings = read_sound(audio), clip.warnings
    if abs(sound.duration - clip.duration) > _SLACK:
        warnings += (f"{audio} lasts {sound.duration:.1f} s, but {path} lasts {clip.duration:.1f} s.",)
    return replace(clip, sound=sound, warnings=warnings)


def is_clip(path: Path) -> bool:
    """Whether the file's name suggests a source of motion."""
    return path.suffix.lower() in (*_BY_ENDING, *SOUND_ENDINGS, ".txt", ".json") and path.name not in (
        DESCRIPTION,
        TAGS,
    )


def check_clip_path(path: Path) -> None:
    """Raise what `write_clip` would for this name or for a missing extra, before any work is done."""
    if path.suffix.lower() not in CLIP_ENDINGS:
        raise InputError(f"{path}: a clip is written as {', '.join(CLIP_ENDINGS)}. Give the file one of these endings.")
    check_output(path)
    if path.suffix.lower() == ".mp4":
        from autorig.extras import require

        require("av", "video")


def write_clip(rig: Rig, clip: Clip, path: Path, options: ClipOptions | None = None) -> tuple[str, ...]:
    """Write the clip as this rig plays it, whole or not at all. The ending says how; only .mp4 holds the sound.

    Returns the clip's warnings, and those of writing it.
    """
    options, ending = options or ClipOptions(), path.suffix.lower()
    check_clip_path(path)
    sets = checked_options(path, options)
    if sets:
        clip = solved(rig, clip, [name for key in sets for name in TARGET_SETS[key]])
    notes: list[str] = []
    with writing_output(rig, path) as partial:
        if sets and ending in (".glb", ".vrm"):
            from autorig.formats.clips.weights_glb import write_alone, write_on_character, write_on_export

            if options.character:
                notes = write_on_character(rig, clip, partial, sets, path.stem)
            elif options.clip_only:
                write_alone(rig, clip, partial, path.stem)
            else:
                write_on_export(rig, clip, partial, sets, path.stem)
        elif sets and ending in (".json", ".csv"):
            from autorig.formats.clips.weights import write_json_clip, write_live_link

            (write_json_clip if ending == ".json" else write_live_link)(clip, partial)
        elif ending == ".glb":
            from autorig.formats.clips.glb import write_clip_glb

            write_clip_glb(rig, clip, partial)
        elif ending == ".fap":
            from autorig.formats.clips.fap_stream import write_fap_stream
            from autorig.motion.low_level import low_level

            write_fap_stream(low_level(rig, clip), partial, path.stem)
        elif ending == ".csv":
            from autorig.formats.clips.point_paths import write_point_paths

            write_point_paths(rig, clip, partial)
        elif ending == ".textgrid":
            from autorig.formats.clips.textgrid import write_textgrid

            write_textgrid(clip, partial)
        else:
            from autorig.formats.clips.video import write_gif, write_mp4

            (write_mp4 if ending == ".mp4" else write_gif)(rig, clip, partial, int(options.size))
    return (*clip.warnings, *notes)


def checked_options(path: Path, options: ClipOptions) -> tuple[str, ...]:
    """The sets that the clip is to be solved into; none if it is played as it is."""
    ending, sets = path.suffix.lower(), options.sets
    if not 16 <= one_number("size", options.size) <= 2048:
        raise InputError(f"{path}: a size of {options.size} pixels cannot be drawn. Give one from 16 to 2048.")
    if options.clip_only and (options.character or ending not in (".glb", ".json")):
        raise InputError(f"{path}: --clip-only writes a .glb of the animation alone. Name one, without --character.")
    if (options.character and ending not in (".glb", ".vrm")) or (ending == ".vrm" and not options.character):
        raise InputError(f"{path}: a clip goes onto a character with --character, as a .glb or a .vrm.")
    if sets is None:
        return ("arkit",) if options.clip_only or options.character or ending == ".json" else ()
    if not sets or not {"arkit", "visemes", "expressions"} >= set(sets):
        raise InputError("a clip is solved into arkit, visemes or expressions. For FAPs, write a .fap file.")
    if ending == ".csv" and sets != ("arkit",):
        raise InputError(f"{path}: Live Link's CSV holds ARKit's shapes. Give --targets arkit.")
    return sets


def _kind(path: Path) -> str:
    from autorig.formats.clips.script.words import starts_a_statement

    ending = path.suffix.lower()
    if ending in SOUND_ENDINGS:
        return "recording"
    if ending in _NOT_CLIPS:
        raise InputError(f"{path}: this is not a source of motion. Give {_SOURCES}.")
    start = limits.first_bytes(path, "motion", _SNIFFED)
    if ending == ".c3d" or (start[1:2] == b"P" and b"\0" in start[:512] and start[0] < 32):
        return "capture"
    lines = [line for line in map(str.strip, plain_lines(start).split("\n")) if line]
    lines = [line for line in lines if not line.startswith(("#", ";", "//"))][:40]
    if any(re.fullmatch(r"([01] +){60,}[01]", line) for line in lines[:3]):
        return "stream"
    if lines and lines[0].startswith("{") and re.search(r'"(frames|names)"\s*:', "".join(lines)):
        return "weights"
    if any("PathFileType" in line for line in lines[:3]):
        return "capture"
    if any("ooTextFile" in line for line in lines[:1]):
        return "phonemes"
    if ending in _BY_ENDING:
        return _BY_ENDING[ending]
    if not lines or any(map(starts_a_statement, lines)):
        return "script"
    if any(len(re.split(r"[,;]", line)) > 8 for line in lines) and ending != ".json":
        return "capture"
    timed = sum(bool(re.match(r"\S+ +[-+.]?\d|[\d.]+ +[\d.]+ +\S", line)) for line in lines)
    return "phonemes" if 2 * timed > len(lines) or lines[0].startswith(("{", "[")) else "script"
