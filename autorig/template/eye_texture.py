"""The picture on an eyeball, as seen from the front: pupil, iris and sclera in rings about its middle."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter

from autorig.arrays import Floats, Integers, Pixels
from autorig.mesh.easing import smoothstep
from autorig.mesh.material import Colour

IRIS_SHARE = 0.5  # of the picture's width
PUPIL_SHARE = 1 / 3  # of the iris's width

_SIZE = 384
_SEED = 7
_PUPIL = np.array((0.015, 0.015, 0.02), np.float32)


@dataclass(frozen=True, eq=False)
class _Pattern:
    """What all eyes share. N texels lie within the iris's soft rim."""

    sclera: Floats  # (3, size * size) factors on its colour
    texels: Integers  # (N,) flat indices
    iris: Floats  # (3, N) factors on its colour
    iris_share: Floats  # (N,) against the sclera
    pupil_share: Floats  # (N,)
    proper: Integers  # the rows of `texels` between the pupil and the rim


def paint_eye(iris: Colour, sclera: Colour) -> Pixels:
    """(size, size, 3) sRGB."""
    pattern = _pattern()
    image = pattern.sclera * np.array(sclera, np.float32)[:, None]
    wanted = np.array(iris, np.float32)[:, None]
    cover = pattern.iris_share * (1 - pattern.pupil_share)
    rest = image[:, pattern.texels] * (1 - pattern.iris_share) + _PUPIL[:, None] * pattern.pupil_share
    fibres = pattern.iris * cover
    gain = wanted
    for _ in range(4):  # a pale iris clips, which the next round makes up for
        mean = (rest + fibres * gain).take(pattern.proper, 1).clip(0, 1).mean(1, keepdims=True)
        gain = np.maximum(gain + wanted - mean, 0)
    image[:, pattern.texels] = rest + fibres * gain
    return np.stack(list((image.clip(0, 1) * 255 + 0.5).astype(np.uint8)), axis=1).reshape(_SIZE, _SIZE, 3)


@cache
def _pattern() -> _Pattern:
    random = np.random.default_rng(_SEED)
    steps = (np.arange(_SIZE, dtype=np.float32) + 0.5 - _SIZE / 2) / (_SIZE / 2 * IRIS_SHARE)
    x, y = np.tile(steps, _SIZE), np.repeat(steps, _SIZE)
    radius = np.sqrt(x * x + y * y)  # 1 at the iris's rim
    texels = np.flatnonzero(radius < 1.07)
    inner, turn = radius[texels], np.arctan2(y[texels], x[texels]) / (2 * np.pi) + 0.5
    proper = np.flatnonzero((inner > PUPIL_SHARE) & (inner < 1))
    iris = _iris(inner, turn, random)
    return _Pattern(
        sclera=_sclera(x, radius, random),
        texels=texels,
        iris=iris / iris[:, proper].mean(1, keepdims=True),
        iris_share=smoothstep(inner, 1.055, 0.97),
        pupil_share=smoothstep(inner, PUPIL_SHARE + 0.03, PUPIL_SHARE - 0.03),
        proper=proper,
    )


def _iris(radius: Floats, turn: Floats, random: np.random.Generator) -> Floats:
    """(3, N) factors at radii from 0 to 1 and turns from 0 to 1."""

    def noise(around: int, outward: float, turns: Floats = turn) -> Floats:
        return _noise(random, turns, radius * outward, around)

    wavy = turn + 0.003 * noise(14, 6)
    fibres = 0.15 * noise(170, 3, wavy) + 0.13 * noise(75, 4, wavy) + 0.08 * noise(17, 2.5)
    from_collarette = radius - 0.56 - 0.025 * noise(19, 0) - 0.012 * noise(47, 0)
    collarette = np.exp(-np.square(from_collarette / 0.045))
    crypts = smoothstep(noise(38, 8, wavy), 0.7, 1.6) * np.exp(-np.square((from_collarette - 0.11) / 0.11))
    limbus = 1 - 0.6 * smoothstep(radius, 0.82, 0.99)
    ruff = 1 - 0.4 * smoothstep(radius, PUPIL_SHARE + 0.12, PUPIL_SHARE)
    brightness = (1 + fibres).clip(0.3) * (1 + 0.22 * collarette) * (1 - 0.42 * crypts) * limbus * ruff
    amber = smoothstep(from_collarette, 0.12, -0.04)
    return np.asarray(brightness * (1 + np.array([[0.1], [0.0], [-0.16]]) * amber), np.float32)


def _noise(random: np.random.Generator, turn: Floats, outward: Floats, around: int) -> Floats:
    """(N,) smooth noise of about unit spread, with `around` cells in a turn and one in each unit of `outward`."""
    table = random.standard_normal((int(outward.max()) + 2, around)).astype(np.float32)
    table = np.hstack([table, table[:, :2]])
    along = (turn - np.floor(turn)) * around
    column, row = along.astype(np.int64), outward.astype(np.int64)
    across, out = smoothstep(along - np.floor(along), 0, 1), smoothstep(outward - np.floor(outward), 0, 1)
    first = row * (around + 2) + column
    near, far = (table.take(at) * (1 - across) + table.take(at + 1) * across for at in (first, first + around + 2))
    return np.asarray(near * (1 - out) + far * out)


def _sclera(x: Floats, radius: Floats, random: np.random.Generator) -> Floats:
    """(3, N) factors: grey at the limbus, pink toward the corners of the eye, and veined."""
    pink = 0.65 * smoothstep(np.abs(x), 1.1, 1.75) + 0.35 * smoothstep(radius, 1.2, 2)
    veins = _veins(random) * smoothstep(radius, 1.05, 1.6)
    grey = smoothstep(radius, 1.2, 0.98)
    losses = np.array([(0.03, 0.08, 0.17), (0.15, 0.42, 0.15), (0.15, 0.42, 0.11)], np.float32)
    return np.asarray(1 - losses @ np.stack([pink, veins, grey]))


def _veins(random: np.random.Generator) -> Floats:
    """(size * size,) how much of each texel is vein. They wander in from the back, most of them at the sides."""
    image = Image.new("L", (2 * _SIZE, 2 * _SIZE))
    pen = ImageDraw.Draw(image)

    def wander(start: complex, heading: float, steps: int, strength: int) -> NDArray[np.complex128]:
        headings = heading + 0.16 * np.cumsum(random.standard_normal(steps)) + 0.4 * random.standard_normal(steps)
        path = start + np.cumsum(0.016 * _SIZE * np.exp(1j * headings))
        pen.line(np.column_stack([path.real, path.imag]).ravel().tolist(), fill=strength, width=1 + (strength > 150))
        return np.asarray(path)

    for index in range(26):
        bearing = np.pi * (index % 2) + random.normal(0, 0.65)
        start = _SIZE * (1 + 1j + 0.97 * np.exp(1j * bearing))
        trunk = wander(start, bearing + np.pi, int(random.integers(20, 32)), int(random.integers(120, 220)))
        for fork in random.integers(6, len(trunk), 2):
            wander(trunk[fork], bearing + np.pi + random.normal(0, 0.8), 11, 140)
    return np.asarray(image.reduce(2).filter(ImageFilter.BoxBlur(0.4)), np.float32).ravel() / 255
