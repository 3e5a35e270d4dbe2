"""The fitted template made whole: lips sealed, eyes open, with eyeballs, teeth and a tongue."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from autorig.anatomy.eyes import FittedEye, fit_eye
from autorig.anatomy.mouth import OuterSkin, place_bite, tuck_cavity
from autorig.arrays import Flags, Floats
from autorig.mesh.point import SurfacePoint
from autorig.mesh.record import Mesh
from autorig.mesh.similarity import compose, fit_affine, transform
from autorig.mpeg4.face import LEFT, RIGHT
from autorig.mpeg4.parts import JAW_CENTER, Role
from autorig.mpeg4.points import PIVOT, Point
from autorig.template.eyeball import EyeballMesh, eyeball
from autorig.template.lips import seal_lips
from autorig.template.record import Template, derived
from autorig.template.teeth import Arches, dental_arches
from autorig.template.tongue import Tongue, tongue

TEETH_POINTS = {
    Role.UPPER_TEETH: (Point.UPPER_TEETH_EDGE, Point.UPPER_TEETH_GUM),
    Role.LOWER_TEETH: (Point.LOWER_TEETH_EDGE, Point.LOWER_TEETH_GUM),
}
_FITTED = 0.05  # of the template's `face` and `ears`: where there is less, the skull may have been guessed under hair


@dataclass(frozen=True, eq=False)
class Organ:
    """An eyeball, a row of teeth or the tongue."""

    mesh: Mesh
    points: Mapping[str, SurfacePoint]  # the feature points on it
    dilation: Floats | None = None  # (V, 3) the motion that widens a pupil by 1 cm


@dataclass(frozen=True)
class OrganSizes:
    """What an artist wants of the generated organs, against what the fit would give."""

    eyes: float = 1.0
    teeth: float = 1.0
    teeth_shift: tuple[float, ...] = (0.0, 0.0, 0.0)  # cm


_AS_FITTED = OrganSizes()


@dataclass(frozen=True, kw_only=True, eq=False)
class Head:
    """Lengths are cm at the template's size, square to the axes."""

    template: Template
    scanned: Floats  # (V, 3) the skin as the input shows it
    neutral: Floats  # (V, 3) the skin at rest
    expressed: Floats | None = None  # (V, 3) the offsets that give it back an expression that was taken off
    shut: Flags  # (2,) whether the input's left and right eye are shut
    eyes: tuple[FittedEye, FittedEye]
    organs: Mapping[Role, Organ]
    points: Mapping[str, SurfacePoint]  # the feature points on the skin
    markers: Mapping[str, Floats]  # the three centres and feature point 7.1

    @cached_property
    def outer_skin(self) -> OuterSkin:
        """As the input shows it."""
        return OuterSkin(self.template, self.scanned)

    def position(self, point: str) -> Floats:
        """(3,) a feature point of the neutral skin."""
        return self.points[point].of(self.neutral)


def furnish(
    template: Template,
    scanned: Floats,
    shut: Flags,
    points: Mapping[str, SurfacePoint],
    overrides: Mapping[str, Floats],
    expressed: Floats | None = None,
    sizes: OrganSizes = _AS_FITTED,
) -> Head:
    """Complete the (V, 3) fitted skin. Markers, pupils, teeth and tongue go to the (3,) positions in `overrides`.

    The (V, 3) offsets `expressed` are taken off.
    """
    relaxed = scanned if expressed is None else scanned - expressed
    neutral = sealed = seal_lips(relaxed, template.mouth)
    neutral, left = fit_eye(template, LEFT, neutral, bool(shut[0]), overrides, sizes.eyes)
    neutral, right = fit_eye(template, RIGHT, neutral, bool(shut[1]), overrides, sizes.eyes)
    skin = OuterSkin(template, neutral)
    ball, arches, new_tongue = _standard_organs(template)
    bite = place_bite(template, neutral, skin, np.vstack([arches.upper.vertices, arches.lower.vertices]))
    bite = compose(sizes.teeth * bite[:3, :3], bite[:3, 3] + sizes.teeth_shift)

    def placed(mesh: Mesh, matrix: Floats, role: Role) -> Mesh:
        return replace(mesh, vertices=transform(matrix, mesh.vertices), groups=(role.value,))

    organs = {
        side.eye: Organ(
            placed(ball.mesh, eye.placement, side.eye),
            {side.pupil: ball.pupil},
            ball.dilation @ eye.placement[:3, :3].T / eye.ball.radius,
        )
        for side, eye in ((LEFT, left), (RIGHT, right))
    }
    for role, mesh in (
        (Role.UPPER_TEETH, arches.upper),
        (Role.LOWER_TEETH, arches.lower),
        (Role.TONGUE, new_tongue.mesh),
    ):
        own = new_tongue.points if role == Role.TONGUE else {name: arches.points[name] for name in TEETH_POINTS[role]}
        organs[role] = _shifted(Organ(placed(mesh, bite, role), own), overrides)

    sides = np.flatnonzero(template.exposed & (template.face + template.ears > _FITTED))[::5]
    skull = fit_affine(template.vertices[sides], neutral[sides])
    carried = {name: overrides.get(name, transform(skull, template.markers[name])) for name in (JAW_CENTER, PIVOT)}
    return Head(
        template=template,
        scanned=scanned,
        neutral=tuck_cavity(template, neutral, skin),
        expressed=None if expressed is None else scanned - sealed,
        shut=shut,
        eyes=(left, right),
        organs=organs,
        points=points,
        markers={**carried, LEFT.eye_centre: left.ball.centre, RIGHT.eye_centre: right.ball.centre},
    )


@derived
def _standard_organs(template: Template) -> tuple[EyeballMesh, Arches, Tongue]:
    """They are the same for every template, and are kept with it."""
    return eyeball(), dental_arches(), tongue()


def _shifted(organ: Organ, overrides: Mapping[str, Floats]) -> Organ:
    """The organ, moved whole so that its points come nearest to where they were said to be."""
    misses = [
        overrides[name] - point.of(organ.mesh.vertices) for name, point in organ.points.items() if name in overrides
    ]
    return replace(organ, mesh=organ.mesh.moved(organ.mesh.vertices + np.mean(misses, axis=0))) if misses else organ
