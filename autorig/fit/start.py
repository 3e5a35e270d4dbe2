"""Where the face is: from the user's clicks, from the detector, or from both."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice

import numpy as np

from autorig.arrays import Floats
from autorig.errors import NoFaceError
from autorig.fit.detect import Detection, networks
from autorig.fit.detect.search import Search, search, within_reach
from autorig.fit.guides import align_detection
from autorig.fit.landmarks import ENOUGH_CLICKS, align, check_against_detection, click_places
from autorig.mesh.easing import smoothstep
from autorig.mesh.normals import lengths
from autorig.mesh.record import Mesh
from autorig.mesh.similarity import transform
from autorig.template.record import Template

Positions = Mapping[str, tuple[float, float, float]] | Mapping[str, Floats]


@dataclass(frozen=True, eq=False)
class Start:
    to_template: Floats  # (4, 4) a similarity from the input's coordinates
    detection: Detection | None  # if the detector had to find the face
    aims: Mapping[str, Floats]  # (3,) the user's positions that led here
    notes: tuple[str, ...] = ()

    def is_from(self, aims: Mapping[str, Floats]) -> bool:
        return list(aims) == list(self.aims) and all(np.array_equal(aims[name], self.aims[name]) for name in aims)


def uses_detector(template: Template) -> bool:
    """Whether the detector looks at heads of this template. Only then does it mean anything that it saw no face."""
    return bool(template.detector) and networks.available()


def find_start(
    template: Template,
    mesh: Mesh,
    clicks: Positions,
    corrections: Positions,
    earlier: Start | None = None,
    unaided: Search | None = None,
) -> Start:
    """Positions are in the input's coordinates. An `earlier` start on this mesh is given back if it is the same.

    `unaided` is this mesh's search without hints, if that is at hand.
    Corrections may all lie in one area, so they count only where the clicks leave the face in doubt.
    """
    places = click_places(template)
    overrides = {name: np.array(position) for name, position in {**clicks, **corrections}.items() if name in places}
    clicked = {name: position for name, position in overrides.items() if name in clicks}
    if len(clicked) < ENOUGH_CLICKS and uses_detector(template):
        hints = dict(islice(overrides.items(), ENOUGH_CLICKS - 1))
        for aims in (clicked, hints)[: 1 + (len(hints) > len(clicked))]:
            start = earlier
            if not (earlier and earlier.detection and earlier.is_from(aims)):
                start = _found(template, mesh, aims, unaided if unaided and not aims else search(mesh, aims))
            if start and start.detection and within_reach(hints, start.detection.to_face):
                check_against_detection(template, mesh, start.to_template, overrides)
                return start
    if len(aims := clicked if len(clicked) >= ENOUGH_CLICKS else overrides) >= ENOUGH_CLICKS:
        return earlier if earlier and earlier.is_from(aims) else Start(align(template, mesh, aims), None, aims)
    too_few = f"too few landmarks ({len(overrides)}, where {ENOUGH_CLICKS} are needed), and " if overrides else ""
    if not template.detector:
        raise NoFaceError(f"{too_few}this template cannot find a face by itself.")
    if not networks.available():
        lacking = "finding a face needs ai-edge-litert, which is not installed (Python 3.15 and Intel Macs lack it)"
        raise NoFaceError(f"{too_few}{lacking}.")
    raise NoFaceError(f"{too_few}no human face was found{' near them' if overrides else ''}.")


def _found(template: Template, mesh: Mesh, hints: Mapping[str, Floats], found: Search) -> Start | None:
    if not (detection := found.detection):
        return None
    notes = (_taken(mesh, detection),) if found.several else ()
    return Start(align_detection(template, detection), detection, hints, notes)


def _taken(mesh: Mesh, detection: Detection) -> str:
    middle = detection.points.mean(0)
    corner = lengths(mesh.vertices[mesh.corners] - middle).argmin()
    group, place = (
        mesh.groups[np.repeat(mesh.face_groups, mesh.sizes)[corner]],
        ", ".join(f"{each:.3g}" for each in middle),
    )
    return f"The file has several heads. That of the group {group!r} at ({place}) was rigged; a click picks another."


def on_face(template: Template, mesh: Mesh, start: Start) -> Floats:
    """(V,) 1 where the input's vertices are on its face, fading to 0 at the hair, the ears and the neck."""
    face = template.vertices[template.face > 0.5]
    low, high = face.min(0), face.max(0)
    offsets = (transform(start.to_template, mesh.vertices) - (low + high) / 2) / (high - low) * 2
    offsets[:, 2] = np.minimum(offsets[:, 2], 0) / 1.5  # a nose may be of any length
    return 1 - smoothstep(lengths(offsets), 0.8, 1.3)
