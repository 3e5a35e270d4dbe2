"""A rig of random numbers that uses every field, for testing the formats."""

from dataclasses import replace

import numpy as np
from hypothesis import strategies as st

from autorig.mesh.material import Material, Texture
from autorig.mesh.point import SurfacePoint
from autorig.mesh.record import Mesh, join
from autorig.mpeg4.faps import FAPS
from autorig.mpeg4.parts import MARKERS, Role
from autorig.mpeg4.points import CORE_POINTS
from autorig.rig.posing import FapMap
from autorig.rig.record import Rig, Tags
from autorig.rig.scene import Camera, standard_scene

ABSENT = (65, 66, 67, 68)


def sheet(side, depth, **options):
    """A wavy square of quads, 16 cm wide, with UVs that run beyond 0 to 1."""
    x, y = np.meshgrid(np.linspace(-8, 8, side), np.linspace(-8, 8, side))
    vertices = np.c_[x.ravel(), y.ravel(), depth + np.sin(x.ravel() / 3)]
    first = np.arange(side * side).reshape(side, side)[:-1, :-1].ravel()
    faces = np.stack([first, first + 1, first + side + 1, first + side], axis=1)
    return Mesh.from_faces(vertices, faces, **{"uvs": vertices[:, :2] / 6} | options)


def image(stem, channels=3, kind="png", seed=0):
    return Texture.from_pixels(stem, np.random.default_rng(seed).integers(0, 256, (8, 8, channels), np.uint8), kind)


def sample_rig(side=9, groups=("skin", "lashes", "eye"), materials=("skin", "lashes", "eye"), reach=30):
    random = np.random.default_rng(0)
    looks = (
        Material(name=materials[0], texture=image("skin", kind="jpg"), normal_map=image("bumps", seed=1)),
        Material(name=materials[1], texture=image("lashes", channels=4), shininess=3.5),
        Material(name=materials[2], colour=(0.2, 0.5, 0.9), opacity=0.5),
    )
    mesh = join(
        [
            sheet(side, 0, group=groups[0], material=looks[0]),
            sheet(3, -1, group=groups[1], material=looks[1]),
            sheet(4, -2, group=groups[2], material=looks[2], uvs=None, colours=random.random((16, 3))),
        ]
    )
    count = len(mesh.vertices)
    maps = {
        number: FapMap(
            np.sort(random.choice(count, reach, replace=False)),
            random.random(reach),
            random.normal(size=(reach, 3)) if number % 4 else None,
            random.normal(size=(reach, 3)) if number % 3 == 1 else None,
        )
        for number in FAPS
    }
    maps |= dict.fromkeys((48, 49, 50), FapMap(np.arange(count), np.ones(count)))
    maps |= {number: FapMap(np.zeros(0, np.int64), np.zeros(0)) for number in ABSENT}
    points = {
        name: SurfacePoint(tuple(mesh.triangles[2 * index].tolist()), tuple(random.dirichlet([1, 1, 1]).tolist()))
        for index, name in enumerate((*CORE_POINTS, "11.4"))
    }
    points["3.1"], points["3.2"] = SurfacePoint((side * side - 1,), (1.0,)), SurfacePoint((side * side - 2,), (1.0,))
    parts = dict(zip(groups, (Role.SKIN, Role.OTHER, Role.LEFT_EYE), strict=True))
    to_rig = np.diag([0.1, 0.1, 0.1, 1])
    to_rig[:3, 3] = random.normal(size=3)
    return Rig(
        mesh=mesh,
        parts=parts,
        points=points,
        pivot=random.normal(size=3),
        markers={name: random.normal(size=3) for name in MARKERS},
        fapu={"ES0": 6.3, "ENS0": 4.8, "MNS0": 2.2, "MW0": 5.1, "IRISD0": 1 / 3},
        jaw=np.arange(3, 12),
        maps=maps,
        scene=replace(standard_scene(parts), cameras=(Camera(), Camera(name="Close <up>", near=0.1))),
        to_rig=to_rig,
        tags=Tags(
            input_name="머리 scan.obj",
            input_sha256="ab" * 32,
            landmarks={"9.3": (0.1, 1e-7, 3.0), "2.10": (1.0, 2.0, 3.0)},
            points={"2.1": (4.0, 5.0, -6.0)},
            markers={"JAW_CENTER": (7.0, 8.0, 9.0)},
            parts={"Öga <b>": Role.RIGHT_EYE},
        ),
        reasons=("Look at the <left> eye & lid.",),
        notes=("The eyes were opened.",),
        confidence={"2.1": 0.25, "2.10": 1.0},
        template_shape=random.normal(size=(20, 3)),
    )


def damaged(data, start=0, end=None):
    """A strategy for any bytes, and for this file with a few stretches between `start` and `end` overwritten."""
    words = st.sampled_from([b"", b"-", b"0", b"9" * 30, b"nan", b"1e999", b".5", b",", b"\n", b"\0", b"&x;", b"<a/>"])
    edit = st.tuples(st.integers(start, end or len(data)), st.integers(0, 6), words | st.binary(max_size=3))

    def apply(edits):
        result = data
        for place, length, insert in edits:
            result = result[:place] + insert + result[place + length :]
        return result

    return st.lists(edit, min_size=1, max_size=2).map(apply) | st.binary()
