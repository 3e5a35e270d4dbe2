"""A recorded take: played again, as a video, or as each actor's clip."""

from collections import deque
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from autorig.arrays import Floats
from autorig.errors import InputError
from autorig.formats.clips.by_ending import write_clip
from autorig.formats.clips.video import encode_mp4
from autorig.formats.files.writing import writing_file
from autorig.formats.takes import read_take
from autorig.motion.clip import Clip, Sound, check_duration
from autorig.progress import counted
from autorig.render.frames import Shot, pictures
from autorig.rig.record import Rig
from autorig.stage import actions
from autorig.stage.preparing import Sources
from autorig.stage.scene import TICKS, Scene

_AFTER, _VIDEO_RATE = 0.8, 30  # seconds shown after the end; frames a second


class Take:
    """All its speech is made at once, so that nothing is late."""

    def __init__(self, path: Path, sources: Sources) -> None:
        self.path, lines = path, read_take(path)
        self.entries = [entry for _, entry in lines]
        self._actions = []
        for line, (time, said) in counted("Reading the take", lines, len(lines)):
            try:
                if not isinstance(action := actions.request_of(said), actions.Action):
                    raise InputError(f"`{said['do']}` does nothing in a take. Remove the line.")
                self._actions.append((round(time * TICKS), line, action, sources.clip(action)))
            except InputError as error:
                raise InputError(f"{path}, line {line}: {error}") from None
        self.rewind()

    def rewind(self) -> None:
        self.left = deque(self._actions)

    def catch_up(self, scene: Scene) -> None:
        while self.left and self.left[0][0] <= scene.tick:
            _, line, action, clip = self.left.popleft()
            try:
                scene.direct(action, clip)
            except InputError as error:
                raise InputError(f"{self.path}, line {line}: {error}") from None

    def ticks(self, scene: Scene) -> Iterator[int]:
        """Takes a new scene through it, to a little after its end."""
        self.rewind()
        last = 0
        while scene.tick < last + _AFTER * TICKS:
            self.catch_up(scene)
            check_duration(scene.time, self.path)
            last = scene.tick if self.left or scene.busy else last
            yield scene.tick
            scene.events.clear()
            scene.step()


def write_video(rigs: Mapping[str, Rig], take: Take, path: Path, size: int) -> None:
    heard, scene = Scene(rigs), Scene(rigs)
    pieces: list[Floats] = [heard.piece(tick * heard.rate // TICKS, heard.rate // TICKS) for tick in take.ticks(heard)]
    ticks = counted("Drawing", take.ticks(scene), len(pieces))
    shown = (tick for tick in ticks if not tick % (TICKS // _VIDEO_RATE))
    shots = (Shot(scene.vertices(), scene.cameras.view(scene.time), scene.tint()) for _ in shown)
    with writing_file(path) as new:
        size += size % 2
        encode_mp4(
            pictures(scene.mesh, shots, size),
            Sound(np.concatenate(pieces), heard.rate),
            new,
            rate=_VIDEO_RATE,
            size=size,
        )


def write_parts(rigs: Mapping[str, Rig], take: Take, folder: Path) -> list[str]:
    """Each actor's face as `NAME.json`. Returns warnings."""
    scene, warnings = Scene(rigs), list[str]()
    played = [[actor.frame(scene.time) for actor in scene.actors.values()] for _ in take.ticks(scene)]
    folder.mkdir(parents=True, exist_ok=True)
    for (name, rig), frames in zip(rigs.items(), zip(*played, strict=True), strict=True):
        names = dict.fromkeys(shape for frame in frames for shape in frame.shapes)
        shapes = {shape: np.array([frame.shapes.get(shape, 0.0) for frame in frames]) for shape in names}
        faps = np.array([frame.faps for frame in frames])
        clip = Clip(rate=TICKS, faps=faps, sent=frozenset(range(3, faps.shape[1])), shapes=shapes)
        warnings += [f"{name}: {each}" for each in write_clip(rig, clip, folder / f"{name}.json")]
    return warnings
