"""The KTH model description: clusters, markers, FAP units, and a copy of the geometry that the clusters index."""

import itertools
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from autorig.arrays import Floats, Integers
from autorig.errors import InputError
from autorig.formats.files import limits
from autorig.formats.files.numbers import as_integers, read_numbers
from autorig.formats.files.spelling import rows_text
from autorig.formats.files.text import read_text
from autorig.mesh.normals import vertex_normals
from autorig.mesh.point import SurfacePoint
from autorig.mpeg4.parts import MARKERS
from autorig.mpeg4.points import CORE_POINTS, find_point
from autorig.mpeg4.units import UNITS
from autorig.rig.record import Rig

JAW = "JAW"
_HEADING = re.compile(r"\n *(clusters|markers|fap[_ ]units|weights|vertices|triangles)\b:?", re.IGNORECASE)
_MOST_IN_A_CLUSTER = 6
_LARGEST_COORDINATE = 1e15


@dataclass(frozen=True, kw_only=True, eq=False)
class ModelDescription:
    """Indices count from 0 in `vertices`, or in the geometry file if that section is missing."""

    clusters: Mapping[str, Integers]  # by feature point id, and JAW
    markers: Mapping[str, Floats]  # (3,)
    units: Mapping[str, float]
    vertices: Floats  # (N, 3); N may be 0
    triangles: Integers  # (T, 3); T may be 0
    notes: tuple[str, ...]


@dataclass(frozen=True)
class _Section:
    line: int  # of its heading
    text: str  # from the end of its heading


def cluster_name(point: str) -> str:
    return point if point == JAW else "FP" + point.replace(".", "_")


def write_model_dat(rig: Rig, path: Path) -> None:
    """Write the 38 core points and the JAW set. Indices are those of the rig's vertices."""
    clusters: dict[str, tuple[int, ...]] = {}
    for name in CORE_POINTS:
        clusters[name] = nearest_cluster(rig.points[name], rig.vertices, taken=clusters.values())
    clusters[JAW] = tuple(rig.jaw.tolist())
    lines = [
        "Clusters",
        *(f"{cluster_name(name)} {', '.join(map(str, vertices))}" for name, vertices in clusters.items()),
        "\nMarkers",
        *(f"{name} {' '.join(f'{value:.6f}' for value in rig.markers[name])}" for name in MARKERS),
        "\nFAP_units",
        *(f"{name} {rig.fapu[name]:.6f}" for name in UNITS),
        "\nWeights",
        f"\nVertices\n{len(rig.vertices)}\n",
    ]
    with path.open("wb") as file:
        file.write("\n".join(lines).encode())
        file.write(rows_text(np.c_[rig.vertices, vertex_normals(rig.vertices, rig.triangles).round(4)], 6))
        file.write(f"\nTriangles\n{len(rig.triangles)}\n".encode())
        file.write(rows_text(rig.triangles))


def nearest_cluster(point: SurfacePoint, vertices: Floats, taken: Collection[tuple[int, ...]] = ()) -> tuple[int, ...]:
    """Those of a point's vertices whose plain mean is nearest to it. A set in `taken` is the last resort."""
    heaviest = np.argsort(point.weights)[::-1][:_MOST_IN_A_CLUSTER]
    own = sorted({int(point.vertices[index]) for index in heaviest})
    subsets = [subset for size in range(1, len(own) + 1) for subset in itertools.combinations(own, size)]
    if len(set(point.weights)) == 1:
        subsets.append(tuple(sorted(set(map(int, point.vertices)))))
    target = point.of(vertices)
    return min(subsets, key=lambda subset: (subset in taken, np.linalg.norm(vertices[list(subset)].mean(0) - target)))


def read_model_dat(path: Path) -> ModelDescription:
    """Read a description as the thesis shows it. Which clusters a rig needs is not checked here."""
    sections = _sections(read_text(path, "model description", limits.MESH_BYTES), path)
    if "clusters" not in sections:
        raise InputError(f"{path}: not a model description: it has no Clusters section. Check the scene's model_desc.")
    empty = _Section(0, "")
    clusters, unknown = _clusters(sections["clusters"], path)
    markers = _named_numbers(sections.get("markers", empty), MARKERS, 3, path)
    if missing := [name for name in MARKERS if name not in markers]:
        raise InputError(f"{path}: the Markers section lacks {', '.join(missing)}. Add each as its name and x y z.")
    units = _named_numbers(sections.get("fap_units", empty), UNITS, 1, path)
    vertices = _table(sections.get("vertices", empty), "Vertices", (6, 3), path)[:, :3]
    triangles = _table(sections.get("triangles", empty), "Triangles", (3,), path)
    if len(vertices) and ((triangles < 0) | (triangles >= len(vertices)) | (triangles % 1 != 0)).any():
        raise InputError(
            f"{path}: a triangle names a vertex that is not among 0 to {len(vertices) - 1}. Export it again."
        )
    return ModelDescription(
        clusters=clusters,
        markers=markers,
        units={name: float(length[0]) for name, length in units.items()},
        vertices=vertices,
        triangles=triangles.astype(np.int64) if len(vertices) else np.zeros((0, 3), np.int64),
        notes=(f"Passed over clusters that are no feature point: {', '.join(unknown[:12])}.",) if unknown else (),
    )


def _sections(text: str, path: Path) -> dict[str, _Section]:
    text = "\n" + text.replace("\u2212", "-").replace("\xa0", " ")
    if "#" in text or "//" in text:
        text = re.sub(r"(#|//).*", "", text)
    sections: dict[str, _Section] = {}
    headings = list(_HEADING.finditer(text))
    for heading, end in zip(headings, [*(later.start() for later in headings[1:]), len(text)], strict=False):
        name, line = heading[1].lower().replace(" ", "_"), text.count("\n", 0, heading.end())
        if name in sections:
            raise InputError(f"{path}, line {line}: a second {heading[1]} section. Keep one.")
        sections[name] = _Section(line, text[heading.end() : end])
    return sections


def _entries(section: _Section) -> Iterator[tuple[int, str, str]]:
    """The line number, first word and rest of each line that is not blank."""
    for number, line in enumerate(section.text.split("\n"), section.line):
        if found := re.match(r"[\s,;]*([^\s,;:=]+)\s*[:=]?(.*)", line):
            yield number, found[1], found[2]


def _clusters(section: _Section, path: Path) -> tuple[dict[str, Integers], list[str]]:
    """The clusters that we know, and the names of the others. A long list may run over several lines."""
    lists: list[tuple[int, str, list[str]]] = []
    for line, word, rest in _entries(section):
        if word.isdecimal() and lists:
            lists[-1][2].append(f"{word} {rest}")
        else:
            lists.append((line, word, [rest]))
    clusters: dict[str, Integers] = {}
    unknown: list[str] = []
    for line, word, parts in lists:
        try:
            name = JAW if word.upper() == JAW else find_point(word)
        except InputError:
            unknown.append(repr(word[:30]))
            continue
        try:
            vertices = np.unique(as_integers(read_numbers(re.sub("[,;]", " ", " ".join(parts)))))
        except ValueError as error:
            raise InputError(
                f"{path}, line {line}: {word} must be followed by vertex numbers, as in 12, 13."
            ) from error
        if len(vertices) and not np.array_equal(clusters.setdefault(name, vertices), vertices):
            raise InputError(f"{path}, line {line}: the cluster {word} is given twice. Keep one.")
    return clusters, unknown


def _named_numbers(section: _Section, names: tuple[str, ...], count: int, path: Path) -> dict[str, Floats]:
    found: dict[str, Floats] = {}
    for line, word, rest in _entries(section):
        if (name := word.upper()) in names:
            numbers = next((reading for reading in _readings(rest) if len(reading) == count), None)
            if numbers is None:
                wanted = "one number" if count == 1 else "three numbers, x y z"
                raise InputError(f"{path}, line {line}: {word} must be followed by {wanted}. Correct the line.")
            if not np.array_equal(found.setdefault(name, numbers), numbers):
                raise InputError(f"{path}, line {line}: {word} is given twice. Keep one.")
    return found


def _table(section: _Section, heading: str, widths: tuple[int, ...], path: Path) -> Floats:
    """The rows that follow their count. A section may be empty."""
    if not section.text.strip():
        return np.zeros((0, 3))
    for numbers in _readings(section.text):
        for width in widths:
            if len(numbers) and len(numbers) - 1 == numbers[0] * width and numbers[0] % 1 == 0:
                return numbers[1:].reshape(-1, width)
    raise InputError(
        f"{path}, line {section.line}: {heading} must be followed by a count, then that many rows of "
        f"{' or '.join(map(str, widths))} numbers. The file may be cut short: export it again."
    )


def _readings(text: str) -> Iterator[Floats]:
    """The numbers in a text: with commas as decimal marks where they can be, then with commas between numbers."""
    spellings = [re.sub(r"(?<=\d),(?=\d)", ".", text), text] if "," in text and "." not in text else [text]
    for spelling in spellings:
        try:
            numbers = read_numbers(spelling.replace(",", " ").replace(";", " "))
        except ValueError:
            continue
        if (np.abs(numbers) < _LARGEST_COORDINATE).all():
            yield numbers
