"""The one way in and the one way out for clips."""

import re
from dataclasses import replace
from pathlib import Path

from autorig.errors import InputError
from autorig.formats.files import limits
from autorig.formats.files.text import plain_lines
from autorig.formats.rig_folder import DESCRIPTION, TAGS, check_output, writing_output
from autorig.motion.clip import Clip
from autorig.mpeg4.numbers import one_number
from autorig.rig.record import Rig

CLIP_ENDINGS = (".glb", ".mp4", ".gif", ".fap", ".csv")

_SNIFFED = 65_536  # bytes
_BY_ENDING = {
    ".fap": "stream",
    **dict.fromkeys((".trc", ".c3d", ".csv", ".tsv"), "capture"),
    **dict.fromkeys((".pho", ".textgrid", ".lab"), "phonemes"),
}
_NOT_CLIPS = (".glb", ".gltf", ".obj", ".ply", ".stl", ".mp4", ".gif", ".png", ".jpg", ".fdp", ".xml")
_SOUNDS = (".wav", ".mp3", ".ogg", ".flac", ".m4a")
_SOURCES = "a .fap stream, a script, a phoneme timing file, or motion capture as TRC, C3D or CSV"
_SLACK = 0.5  # seconds by which a sound and its clip may differ without remark


def read_clip(path: Path, audio: Path | None = None) -> Clip:
    """Read a FAP stream, a script, phoneme timings or motion capture. `audio` is a recording that starts with it.

    The kind is told from the content, and where that leaves doubt, from the ending. Show the user the clip's
    `warnings`. If the recording is the longer, the last frame is held in a video.
    """
    kind = _kind(path)
    if kind == "stream":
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
    if audio is None:
        return clip
    from autorig.formats.clips.sound import read_sound

    sound, warnings = read_sound(audio), clip.warnings
    if abs(sound.duration - clip.duration) > _SLACK:
        warnings += (f"{audio} lasts {sound.duration:.1f} s, but {path} lasts {clip.duration:.1f} s.",)
    return replace(clip, sound=sound, warnings=warnings)


def is_clip(path: Path) -> bool:
    """Whether the file's name suggests a source of motion."""
    return path.suffix.lower() in (*_BY_ENDING, *_SOUNDS, ".txt", ".json") and path.name not in (DESCRIPTION, TAGS)


def check_clip_path(path: Path) -> None:
    """Raise what `write_clip` would for this name or for a missing extra, before any work is done."""
    if path.suffix.lower() not in CLIP_ENDINGS:
        raise InputError(f"{path}: a clip is written as {', '.join(CLIP_ENDINGS)}. Give the file one of these endings.")
    check_output(path)
    if path.suffix.lower() == ".mp4":
        from autorig.extras import require

        require("av", "video")


def write_clip(rig: Rig, clip: Clip, path: Path, *, size: int = 512) -> None:
    """Write the clip as this rig plays it, whole or not at all. The ending says how; only .mp4 holds the sound.

    `size` is the side of a .mp4 or a .gif, in pixels.
    """
    check_clip_path(path)
    if not 16 <= one_number("size", size) <= 2048:
        raise InputError(f"{path}: a size of {size} pixels cannot be drawn. Give one from 16 to 2048.")
    ending = path.suffix.lower()
    with writing_output(rig, path) as partial:
        if ending == ".glb":
            from autorig.formats.clips.glb import write_clip_glb

            write_clip_glb(rig, clip, partial)
        elif ending == ".fap":
            from autorig.formats.clips.fap_stream import write_fap_stream
            from autorig.motion.low_level import low_level

            write_fap_stream(low_level(rig, clip), partial, path.stem)
        elif ending == ".csv":
            from autorig.formats.clips.point_paths import write_point_paths

            write_point_paths(rig, clip, partial)
        else:
            from autorig.formats.clips.video import write_gif, write_mp4

            (write_mp4 if ending == ".mp4" else write_gif)(rig, clip, partial, int(size))


def _kind(path: Path) -> str:
    from autorig.formats.clips.script.words import starts_a_statement

    ending = path.suffix.lower()
    if ending in _SOUNDS:
        raise InputError(f"{path}: this is a recording. Give it with --audio, and as the source give {_SOURCES}.")
    if ending in _NOT_CLIPS:
        raise InputError(f"{path}: this is not a source of motion. Give {_SOURCES}.")
    start = _start(path)
    if ending == ".c3d" or (start[1:2] == b"P" and b"\0" in start[:512] and start[0] < 32):
        return "capture"
    lines = [line for line in map(str.strip, plain_lines(start).split("\n")) if line]
    lines = [line for line in lines if not line.startswith(("#", ";", "//"))][:40]
    if any(re.fullmatch(r"([01] +){60,}[01]", line) for line in lines[:3]):
        return "stream"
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


def _start(path: Path) -> bytes:
    try:
        if path.is_file() and path.stat().st_size:
            with path.open("rb") as file:
                return file.read(_SNIFFED)
    except (OSError, ValueError):
        pass
    return limits.read_bytes(path, "motion", limits.MESH_BYTES)  # which says what is wrong
