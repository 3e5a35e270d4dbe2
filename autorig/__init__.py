"""Turn a 3D head into a face that can blink, smile and speak.

    rig = autorig.fit("head.obj", landmarks="clicks.json")
    autorig.save(rig, "out")
    wink = autorig.load("out").pose({"close_t_l_eyelid": 1024})

No function destroys a file that a person made or changed: it is kept as `kept-NAME`, with a `UserWarning`.
The names in `__all__` are the public interface. Every submodule is private, and may change in any release.
"""

from __future__ import annotations

import importlib
import os
from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from autorig.defaults import MAX_TRIANGLES, TIMEOUT, Expression
from autorig.errors import AutorigError, InputError
from autorig.stage.client import StageClient

if TYPE_CHECKING:
    from autorig.arrays import Floats
    from autorig.rig.record import Rig

__all__ = [
    "AutorigError",
    "InputError",
    "Rig",
    "StageClient",
    "animate",
    "export",
    "fit",
    "fit_folder",
    "from_scene",
    "load",
    "save",
    "save_pose",
    "save_template",
    "say",
]

# The first import of a subpackage binds its name here. Doing that now lets the function `fit` keep the name.
importlib.import_module("autorig.fit")

_Path = str | PathLike[str]
_USUAL_SETS = ("faps", "arkit", "visemes", "expressions")  # the default itself lets each format choose


def fit(
    head: _Path,
    landmarks: _Path | Mapping[str, Sequence[float] | Floats] | None = None,
    *,
    mesh: Literal["own", "template"] = "own",
    template: _Path | None = None,
    max_triangles: int = MAX_TRIANGLES,
    expression: Expression = "auto",
    previous: _Path | None = None,
    progress: Callable[[str], None] | None = None,
) -> Rig:
    """Rig the head in a mesh file. Nothing is written.

    `landmarks` is a file, or positions in the mesh's coordinates by name or id. Without it, a landmark file beside
    the head is used, or else the face is found. `mesh` says whether to rig the head's own mesh or the fitted template.
    `expression` is taken off a scan that clearly has one, or else always kept or removed.
    `previous` is a rig folder whose tags.json is kept. `progress` is called with the name of each step.
    """
    from autorig.formats.files.limits import check_mesh_options
    from autorig.formats.job import read_job
    from autorig.scouting import send_scout

    check_mesh_options(mesh, max_triangles, expression)
    progress = progress or (lambda step: None)
    progress(f"Reading {Path(head).name}")
    clicks = Path(landmarks) if isinstance(landmarks, str | PathLike) else landmarks
    job = read_job(Path(head), clicks, None if previous is None else Path(previous))
    scout = send_scout(job, seek=not job.tags.landmarks and template is None)

    from autorig.formats.templates.folder import chosen_template  # these load while the scout is at work
    from autorig.pipeline import Options, fit_job

    options = Options(
        mesh=mesh,
        template=None if template is None else Path(template),
        max_triangles=max_triangles,
        expression=expression,
        progress=progress,
        scout=scout,
    )
    return fit_job(job, chosen_template(options.template), options)


def from_scene(scene_description: _Path) -> Rig:
    """Build a rig from a KTH scene description, and the model description and the OBJ that it names."""
    from autorig.formats.kth.scene_desc import read_scene_files
    from autorig.formats.templates.folder import generic_template
    from autorig.rig.build.kth.from_clusters import rig_from_clusters

    return rig_from_clusters(read_scene_files(Path(scene_description)), generic_template())


def save(rig: Rig, folder: _Path) -> None:
    """Write a rig folder, whole or not at all. It may replace a rig, but never another folder."""
    from autorig.formats.rig_folder import save_rig

    save_rig(rig, Path(folder))


def load(folder: _Path) -> Rig:
    """Read a rig folder, or an output.xml with its textures."""
    from autorig.formats.rig_folder import load_rig

    return load_rig(Path(folder))


def save_pose(rig: Rig, vertices: Floats, path: _Path, *, shapes: Mapping[str, float] | None = None) -> None:
    """Write the (V, 3) vertices that `rig.pose` gave, as an .obj mesh or a .png picture.

    With the pose's `shapes`, a picture shows their blush and pallor.
    """
    from autorig.formats.pose_file import write_pose

    write_pose(rig, vertices, Path(path), shapes)


def save_template(rig: Rig, folder: _Path) -> None:
    """Write a template in the shape of this rig, for `fit` to use on other heads of its kind."""
    from autorig.formats.templates.writer import check_new_folder, write_template
    from autorig.pipeline import template_from_rig

    check_new_folder(Path(folder))
    write_template(template_from_rig(rig), Path(folder))


def export(
    rig: Rig,
    path: _Path,
    *,
    targets: str | Sequence[str] | None = _USUAL_SETS,
    input_frame: bool = False,
    character: bool = False,
    replace_shapes: bool = False,
    web: bool = False,
    max_triangles: int | None = None,
) -> None:
    """Write a .glb, .fbx, .vrm, .usdz or Xface .fdp file, whole or not at all.

    `targets` are the sets of morph targets: by default all, or the ARKit shapes and visemes for a character, a VRM and
    the web. `input_frame` uses the coordinates and the unit of the input mesh. `character` gives the input's own file
    with the face added, where its own shapes win over ours of the same names unless `replace_shapes`. `web` gives a
    small, compressed GLB. What cannot be kept is named in a `UserWarning`.
    """
    from autorig.formats.export import export_rig

    export_rig(
        rig,
        Path(path),
        targets=None if targets is _USUAL_SETS else targets,
        input_frame=input_frame,
        character=character,
        replace_shapes=replace_shapes,
        web=web,
        max_triangles=max_triangles,
    )


def animate(
    rig: Rig,
    source: _Path,
    path: _Path,
    *,
    audio: _Path | None = None,
    size: int = 512,
    text: str | None = None,
    language: str = "en",
    model: str | None = None,
    emotion: str | None = None,
    seed: int = 0,
    targets: str | Sequence[str] | None = None,
    clip_only: bool = False,
    character: bool = False,
) -> tuple[str, ...]:
    """Play a recording, a FAP stream, a script, phoneme timings or motion capture. Returns warnings.

    The ending of `path` is .glb, .mp4, .gif, .fap, .csv, .json or .TextGrid; for a folder of recordings it is a folder.
    `audio` is a recording for an .mp4, and `size` the side of a video in pixels. `text` is a recording's words, and
    `model` a wav2vec2 model that hears them in noise.
    `seed` decides its blinks and nods. `targets` solves the clip into those sets of shapes. `clip_only` leaves the
    head out of a GLB, and `character` adds the clip to the input's own file.
    """
    from autorig.formats.clips.animating import animate_file, animate_folder
    from autorig.formats.clips.by_ending import ClipOptions, Hearing
    from autorig.formats.exports.morph_targets import checked_sets

    hearing = Hearing(text=text, language=language, model=model, emotion=emotion, seed=abs(seed))
    sets = None if targets is None else checked_sets(targets)
    options = ClipOptions(size=size, sets=sets, clip_only=clip_only, character=character)
    if os.path.isdir(source):  # noqa: PTH112 - Path.is_dir raises on a name that is too long
        return animate_folder(rig, Path(source), Path(path), hearing, options)
    return animate_file(rig, Path(source), Path(path), None if audio is None else Path(audio), hearing, options)


def say(
    rig: Rig, text: str, path: _Path, *, voice: str = "en-us", emotion: str | None = None, size: int = 512
) -> Path | None:
    """Make the rig speak, and write that as `animate` does. Returns the .wav beside a file that holds no sound."""
    from autorig.formats.clips.by_ending import check_clip_path
    from autorig.formats.clips.speech_output import write_speech
    from autorig.motion.speech.voice import spoken_clip

    check_clip_path(Path(path))
    return write_speech(rig, spoken_clip(text, voice, emotion), Path(path), size=size)


def fit_folder(
    folder: _Path,
    out: _Path,
    *,
    mesh: Literal["own", "template"] = "own",
    template: _Path | None = None,
    max_triangles: int = MAX_TRIANGLES,
    expression: Expression = "auto",
    look: _Path | None = None,
    exports: Sequence[str] = (),
    jobs: int | None = None,
    timeout: float = TIMEOUT,
    scheduler: str | None = None,
) -> dict[str, str]:
    """Rig every head under a folder, doing only what is left, and write the report and the summaries in `out`.

    Returns "ok", "review" or "failed" by each head's path in the folder, the worst first.
    `look` is a rig folder or a tags.json, whose look and shapes' strengths every head gets.
    """
    from autorig.batch.run import run_batch

    result = run_batch(
        Path(folder),
        Path(out),
        mesh=mesh,
        template=None if template is None else Path(template),
        max_triangles=max_triangles,
        expression=expression,
        look=None if look is None else Path(look),
        exports=exports,
        jobs=jobs,
        timeout=timeout,
        scheduler=scheduler,
    )
    return {entry.name: entry.status for entry in result.entries}


def __getattr__(name: str) -> object:
    if name == "Rig":  # brings numpy, which `autorig --help` should not wait for
        from autorig.rig.record import Rig

        return Rig
    raise AttributeError(f"module 'autorig' has no attribute {name!r}")
