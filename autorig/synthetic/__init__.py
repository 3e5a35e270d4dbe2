"""A made-up person as a scanner would capture them, with known feature points. For the demo and the tests."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from autorig.arrays import Flags, Floats
from autorig.formats.templates.folder import generic_template
from autorig.mesh.material import Material, Texture
from autorig.mesh.record import Mesh, subset
from autorig.mesh.similarity import compose, scale_of, transform
from autorig.mpeg4.points import FIVE_CLICKS, POINTS
from autorig.synthetic.painting import paint
from autorig.synthetic.person import make_person
from autorig.synthetic.scanner import remesh, sweep

__all__ = ["SyntheticHead", "scan_like_head"]

_UNITS_A_CENTIMETRE = (10.0, 1.0, 1 / 2.54, 0.01)


@dataclass(frozen=True, kw_only=True, eq=False)
class SyntheticHead:
    mesh: Mesh
    points: Mapping[str, Floats]  # (3,) by id, in the mesh's coordinates: the skin's and the pupils, with open eyes
    to_cm: Floats  # (4, 4) from the mesh's coordinates to an upright head in cm that looks along +z

    def clicks(self, error: float = 0.0, seed: int = 0) -> dict[str, list[float]]:
        """The five usual landmarks by name, each `error` cm off in a random direction."""
        misses = np.random.default_rng(seed).normal(size=(len(FIVE_CLICKS), 3))
        misses *= error / scale_of(self.to_cm) / np.linalg.norm(misses, axis=1, keepdims=True)
        return {
            POINTS[point].name: (self.points[point] + miss).tolist()
            for point, miss in zip(FIVE_CLICKS, misses, strict=True)
        }


def scan_like_head(
    seed: int = 0,
    *,
    triangles: int = 80_000,
    shut_eyes: bool = False,
    face_only: bool = False,
    coloured: bool = True,
    posed: bool = True,
) -> SyntheticHead:
    """One surface of about so many triangles, with eyes and lips fused. The seed alone decides who it is.

    `face_only` keeps the part in front of the ears. `posed` gives a random turn, origin and unit.
    """
    shape, look, pose = np.random.default_rng(seed).spawn(3)
    person = make_person(generic_template(), shape, shut_eyes=shut_eyes)
    seen = sweep(person)
    mesh = remesh(person, seen, triangles)
    if coloured:
        texture = Texture.from_pixels("scan", paint(person, seen, look), "jpg")
        mesh = replace(mesh, materials=(Material(name="scan", colour=(1, 1, 1), texture=texture),))
    else:
        mesh = Mesh.from_faces(mesh.vertices, mesh.triangles, group="scan")
    points = dict(person.points)
    if face_only:
        mesh = subset(mesh, np.flatnonzero(_in_front(mesh.vertices)[mesh.triangles].all(1)))
        points = {name: position for name, position in points.items() if _in_front(position)}
    matrix: Floats = np.eye(4)
    if posed:
        turn = Rotation.from_quat(pose.normal(size=4)).as_matrix()
        unit = pose.choice(_UNITS_A_CENTIMETRE)
        matrix = compose(unit * turn, unit * pose.uniform(-40, 40, 3))
    return SyntheticHead(
        mesh=mesh.moved(transform(matrix, mesh.vertices)),
        points={name: transform(matrix, position) for name, position in points.items()},
        to_cm=np.linalg.inv(matrix),
    )


def _in_front(positions: Floats) -> Flags:
    return np.asarray((positions[..., 2] > -4) & (np.abs(positions[..., 1] + 2.8) < 10.5))
