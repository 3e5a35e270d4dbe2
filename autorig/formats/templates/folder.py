"""The template folder: TOML files of tags beside the geometry. `docs/templates.md` describes it."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, get_args, get_type_hints
from zipfile import BadZipFile

import numpy as np

from autorig.arrays import Floats
from autorig.errors import InputError
from autorig.fit.detect.layout import POINT_COUNT
from autorig.formats.files.documents import check_format
from autorig.formats.files.journal import settle
from autorig.formats.files.text import read_text
from autorig.formats.templates.prepared import keep_prepared, read_prepared
from autorig.mesh.point import SurfacePoint
from autorig.mesh.quads import QuadWalker, subdivide
from autorig.mesh.record import Mesh
from autorig.mpeg4.faps import find_fap
from autorig.mpeg4.parts import MARKERS
from autorig.mpeg4.points import PIVOT, POINTS, Point, find_point
from autorig.template.lips import seal_lips
from autorig.template.opening import find_opening
from autorig.template.record import Calibration, JawRegion, Recipe, Template

FORMAT = 1
GEOMETRY, SETTINGS, POINTS_FILE, WEIGHTS = "geometry.npz", "template.toml", "points.toml", "weights.toml"
DETECTOR = "detector.toml"  # optional
_GENERATED = (
    Point.LEFT_PUPIL,
    Point.RIGHT_PUPIL,
    Point.TONGUE_TIP,
    Point.TONGUE_MIDDLE,
    Point.LEFT_TONGUE_EDGE,
    Point.RIGHT_TONGUE_EDGE,
    Point.UPPER_TEETH_GUM,
    Point.LOWER_TEETH_GUM,
    Point.UPPER_TEETH_EDGE,
    Point.LOWER_TEETH_EDGE,
)  # on eyeballs, teeth and tongue
SKIN_POINTS = tuple(point for point in POINTS if point not in (*_GENERATED, PIVOT))


def generic_folder() -> Path:
    """The built-in template: inside an installed package, or beside the package in a checkout."""
    package = Path(__file__).resolve().parents[2]
    installed = package / "_templates" / "generic_head"
    return installed if installed.is_dir() else package.parent / "templates" / "generic_head"


@cache
def generic_template() -> Template:
    return read_prepared(generic_folder()) or read_template(generic_folder())


def keep_generic_template() -> None:
    """For a command that has fitted it: later processes then start with what was derived from it."""
    keep_prepared(generic_template(), generic_folder())


def chosen_template(folder: Path | None) -> Template:
    return generic_template() if folder is None else read_template(folder)


def is_template(folder: Path) -> bool:
    return os.path.lexists(folder / SETTINGS)


def read_template(folder: Path) -> Template:
    settle(folder)
    if missing := [name for name in (SETTINGS, POINTS_FILE, WEIGHTS, GEOMETRY) if not (folder / name).is_file()]:
        raise InputError(f"{folder}: not a template, as it has no {missing[0]}. Make one with `autorig template`.")
    settings, points, weights = (_read_toml(folder / name) for name in (SETTINGS, POINTS_FILE, WEIGHTS))
    detector = _read_toml(folder / DETECTOR) if (folder / DETECTOR).exists() else {}
    try:
        with (folder / GEOMETRY).open("rb") as file, np.load(file, allow_pickle=False) as archive:
            geometry = dict(archive)
        template = _template(geometry, settings, points, weights)
        calibrations = {look: _calibration(detector[look], template) for look in ("clay", "colour") if detector}
        return replace(template, detector=calibrations)
    except InputError as error:
        raise InputError(f"{folder}: {error}") from error
    except KeyError as error:
        raise InputError(f"{folder}: the template lacks {error}. Compare it with the built-in one.") from error
    except (TypeError, ValueError, IndexError, AttributeError, EOFError, BadZipFile) as error:
        raise InputError(f"{folder}: the template is damaged ({error}). Compare it with the built-in one.") from error


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        table = tomllib.loads(read_text(path, "template"))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: {error}. Mend that line.") from error
    check_format(path, table.get("format"), FORMAT)
    return table


def _template(
    geometry: Mapping[str, np.ndarray],
    settings: Mapping[str, Any],
    points: Mapping[str, Any],
    weights: Mapping[str, Any],
) -> Template:
    if geometry["format"] != FORMAT:
        raise InputError(f"{GEOMETRY} has format {geometry['format']}, and this autorig reads {FORMAT}. Upgrade it.")
    scale = _length(settings["scale"])
    quads, subdivision = subdivide(geometry["quads"], len(geometry["vertices"]), smooth=True)
    quad_uvs, uv_subdivision = subdivide(geometry["quad_uvs"], len(geometry["uvs"]), smooth=False)
    vertices = scale * (geometry["shape"].astype(float) if "shape" in geometry else subdivision @ geometry["vertices"])
    corners, walker = settings["openings"], QuadWalker(quads)
    left, right = (find_opening(vertices, walker, corners[name], 6, 18) for name in ("left_eye", "right_eye"))
    mouth = find_opening(vertices, walker, corners["mouth"], 8, 16)

    def shapes(kind: str, key: str) -> dict[str, Floats]:
        offsets = np.multiply(geometry[key], np.float32(geometry["step"] * scale), dtype=np.float32)
        return dict(zip(geometry[f"{kind}_names"].tolist(), offsets, strict=True))

    tagged = {find_point(name): _point(name, tag, len(vertices)) for name, tag in points["points"].items()}
    return Template(
        skin=Mesh.from_faces(
            seal_lips(vertices, mouth), quads, uvs=uv_subdivision @ geometry["uvs"], face_uvs=quad_uvs, group="skin"
        ),
        control_quads=geometry["quads"].astype(np.int64),
        subdivision=subdivision,
        identities=shapes("identity", "identities"),
        expressions=shapes("expression", "expressions"),
        ears=subdivision @ geometry["ears"],
        lips=subdivision @ geometry["lips"],
        eyes=(left, right),
        mouth=mouth,
        points={name: tagged[name] for name in SKIN_POINTS},
        markers={name: np.asarray_chkfinite(settings["markers"][name], float).reshape(3) for name in (*MARKERS, PIVOT)},
        eye_radius=_length(settings["eye_radius"]),
        jaw=JawRegion(
            along=tuple(map(find_point, settings["jaw"]["along"])), within=_length(settings["jaw"]["within"])
        ),
        recipes=tuple(map(_recipe, weights["map"])),
        human=bool(settings["human"]),
        detector={},
    )


def _length(value: object) -> float:
    if not isinstance(value, int | float) or not 0 < value < np.inf:
        raise InputError(f"a length or scale is {value!r}. Make it a number above zero.")
    return float(value)


def _point(name: str, tag: Mapping[str, Any], vertex_count: int) -> SurfacePoint:
    vertices = np.array(tag["vertices"], int)
    weights = np.array(tag.get("weights", np.ones(len(vertices))), float)
    if not len(vertices) or vertices.min() < 0 or vertices.max() >= vertex_count:
        raise InputError(f"{POINTS_FILE}: {name} needs vertices from 0 to {vertex_count - 1}.")
    if weights.shape != vertices.shape or not (weights.min() >= 0 and 0 < weights.sum() < np.inf):
        raise InputError(f"{POINTS_FILE}: {name} needs one weight, not negative, for each of its vertices.")
    return SurfacePoint(tuple(vertices.tolist()), tuple((weights / weights.sum()).tolist()))


def _recipe(table: Mapping[str, Any]) -> Recipe:
    if table["shape"] not in (shapes := get_args(get_type_hints(Recipe)["shape"])):
        raise InputError(f"{WEIGHTS}: {table['shape']!r} is no shape. Use one of {', '.join(shapes)}.")
    faps = tuple(find_fap(name).number for name in table["faps"])
    return Recipe(faps=faps, shape=table["shape"], reach=_length(table["reach"]))


def _calibration(rows: list[list[float]], template: Template) -> Calibration:
    table = np.asarray_chkfinite(rows, float).reshape(len(rows), 8)
    if (
        (table[:, :2] < 0).any()
        or (table[:, :2] >= (POINT_COUNT, len(template.vertices))).any()
        or table[:, 5:].min() <= 0
    ):
        raise InputError(f"{DETECTOR}: a point, a vertex or an error is out of range. Restore the file, or delete it.")
    points, vertices = table[:, :2].astype(int).T
    return Calibration(points=points, vertices=vertices, offsets=table[:, 2:5] / 10, errors=table[:, 5:] / 10)
