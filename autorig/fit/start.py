"""Where the face is: from the user's clicks, from the detector, or from both."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice

import numpy as np

from autorig.arrays import Floats
from autorig.errors import NoFaceError
from autorig.fit.detect import Detection, find_face, networks
from autorig.fit.detect.search import has_another_face
from autorig.fit.guides import align_detection
from autorig.fit.landmarks import ENOUGH_CLICKS, align, check_against_detection, click_places
from autorig.mesh.fields import smoothstep
from autorig.mesh.record import Mesh
from autorig.mesh.similarity import transform
from autorig.template.record import Template

Positions = Mapping[str, tuple[float, float, float]] | Mapping[str, Floats]


@dataclass(frozen=True, eq=False)
class Start:
    to_template: Floats  # (4, 4) a similarity from the input's coordinates
    detection: Detection | None  # if the detector had to find the face
    notes: tuple[str, ...] = ()


def uses_detector(template: Template) -> bool:
    """Whether the detector looks at heads of this template. Only then does it mean anything that it saw no face."""
    return bool(template.detector) and networks.available()


def find_start(template: Template, mesh: Mesh, clicks: Positions, corrections: Positions) -> Start:
    """Positions are in the input's coordinates. Corrections may all lie in one area, so they align last."""
    places = click_places(template)
    overrides = {name: np.array(position) for name, position in {**clicks, **corrections}.items() if name in places}
    if len(places.keys() & clicks.keys()) < ENOUGH_CLICKS and uses_detector(template):
        detection = find_face(mesh, dict(islice(overrides.items(), ENOUGH_CLICKS - 1)))
        if detection:
            to_template = align_detection(template, detection)
            check_against_detection(template, mesh, to_template, overrides)
            several = not overrides and has_another_face(mesh, detection)
            return Start(to_template, detection, (_taken(mesh, detection),) if several else ())
    if len(overrides) >= ENOUGH_CLICKS:
        return Start(align(template, mesh, overrides), None)
    too_few = f"too few landmarks ({len(overrides)}, where {ENOUGH_CLICKS} are needed), and " if overrides else ""
    if not template.detector:
        raise NoFaceError(f"{too_few}this template cannot find a face by itself.")
    if not networks.available():
        lacking = "finding a face needs ai-edge-litert, which is not installed (Python 3.15 and Intel Macs lack it)"
        raise NoFaceError(f"{too_few}{lacking}.")
    raise NoFaceError(f"{too_few}no human face was found{' near them' if overrides else ''}.")


def _taken(mesh: Mesh, detection: Detection) -> str:
    middle = detection.points.mean(0)
    corner = np.linalg.norm(mesh.vertices[mesh.corners] - middle, axis=1).argmin()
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
    return 1 - smoothstep(np.linalg.norm(offsets, axis=1), 0.8, 1.3)
