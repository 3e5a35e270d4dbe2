"""The feature points of an Xface .fdp file. Each is a vertex of a submesh, such as the skin or an eye."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from autorig.arrays import Floats
from autorig.formats.files import limits
from autorig.formats.files.numbers import read_numbers
from autorig.formats.files.text import quoted
from autorig.formats.files.xml_files import Element, attribute, line_of, read_xml
from autorig.formats.landmarks.on_mesh import distance_to_mesh
from autorig.formats.landmarks.record import FileFault, Mark, MarkList, as_position, check_count
from autorig.formats.meshes.images import find_file
from autorig.formats.meshes.reading import read_mesh
from autorig.formats.meshes.vrml.points import PlacedPoints, read_vrml_points
from autorig.mesh.record import Mesh
from autorig.mesh.similarity import transform

VERSION = "0.2"

_OFF_THE_MESH = 0.1  # the points' median distance from it, as a share of their extent


@dataclass(frozen=True)
class _Tag:
    name: str
    submesh: str
    index: int
    element: Element


def read_fdp(path: Path, mesh: Mesh, notes: list[str]) -> MarkList:
    """The vertices are looked up in the mesh that the file names, if that lies beside it, and else in `mesh`."""
    root = read_xml(path, "landmark", limits.TEXT_BYTES)
    if root.tag != "xfdp":
        raise FileFault("this is not an Xface .fdp file: it has no <xfdp>. Save it again from XfaceEd.")
    for entry in root.iterfind("head/file"):
        if (version := attribute(entry, "version").strip()) not in ("0.1", VERSION):
            raise FileFault(f"version {quoted(version)} is not known. Update autorig, or save it as {VERSION}.")
    tags, own = _tags(root), root.find("head/autorig")
    named = [re.split(r"[/\\]", attribute(each, "file").strip())[-1] for each in _rest_meshes(root)]
    if files := [file for name in named if (file := find_file(path.parent, name))]:
        submeshes = {name: each for file in files for name, each in _read_submeshes(file, tags).items()}
        source = files[0].name
    elif own is not None:  # our export's indices count seams twice, so each point also says where it is
        tags = [_Tag(tag.name, tag.name, 0, tag.element) for tag in tags]
        submeshes = {tag.name: PlacedPoints(_numbers(tag.element, "at", (1, 3)), np.eye(4)) for tag in tags}
        source = "the exported rig"
    else:
        submeshes, source = _groups(mesh, tags), "the head"
        absent = f", as {quoted(named[0])} is not beside it" if named else ""
        notes.append(f"its vertex numbers were looked up in the head itself{absent}.")

    tags = _resolvable(tags, submeshes, source, notes)
    written = np.array([submeshes[tag.submesh].points[tag.index] for tag in tags])
    with np.errstate(all="ignore"):
        placed = np.array(
            [transform(submeshes[tag.submesh].matrix, row) for tag, row in zip(tags, written, strict=True)]
        )
        choices = [placed, written]
        if own is not None:
            choices.append(transform(np.linalg.pinv(_numbers(own, "to_rig", (4, 4))), written))
    points = _on_mesh(choices, mesh, source)
    return MarkList(
        [Mark(tag.name, as_position(row), line_of(tag.element)) for tag, row in zip(tags, points, strict=True)]
    )


def _tags(root: Element) -> list[_Tag]:
    """A point may be repeated, to move teeth or lashes too. The one on the submesh with most points is the skin's."""
    elements = root.findall(".//fdp")
    check_count(len(elements))
    tags = []
    for element in elements:
        name, index = attribute(element, "name").strip(), attribute(element, "index").strip()
        if not re.fullmatch(r"[0-9]{1,9}", index):
            raise FileFault(
                f"point {quoted(name)} has the index {quoted(index)}. Give a vertex number.", line_of(element)
            )
        tags.append(_Tag(name, attribute(element, "affects").strip(), int(index), element))
    if not tags:
        raise FileFault("it has no <fdp> points. Place the points and save the file again.")
    counts = Counter(tag.submesh for tag in tags)
    chosen: dict[str, _Tag] = {}
    for tag in sorted(tags, key=lambda tag: -counts[tag.submesh]):
        chosen.setdefault(tag.name, tag)
    return list(chosen.values())


def _rest_meshes(root: Element) -> list[Element]:
    return root.findall("source/entity[@alias='Rest']/mesh") or root.findall(".//mesh")[:1]


def _read_submeshes(file: Path, tags: list[_Tag]) -> Mapping[str, PlacedPoints]:
    if file.suffix.lower() != ".wrl":
        return _groups(read_mesh(file).mesh, tags)
    found = read_vrml_points(file)
    by_folded = {name.casefold(): each for name, each in found.items()}
    return {
        tag.submesh: each for tag in tags if (each := found.get(tag.submesh, by_folded.get(tag.submesh.casefold())))
    }


def _groups(mesh: Mesh, tags: list[_Tag]) -> dict[str, PlacedPoints]:
    """A submesh is the group of its name, or of its number as in FILE.wrl_3. A mesh of one group is the skin."""
    names = list(dict.fromkeys(tag.submesh for tag in tags))
    if len(mesh.groups) == 1:
        return {names[0]: PlacedPoints(mesh.vertices, np.eye(4))}
    found = {}
    for name in names:
        groups = [group for group in mesh.groups if name in (group, f"{group}-FACES")]
        if not groups and (number := re.search(r"\.\w+_([0-9]{1,9})$", name)):
            groups = list(mesh.groups[int(number[1]) :][:1])
        if groups:
            found[name] = PlacedPoints(mesh.vertices[mesh.vertices_of(mesh.faces_of(*groups))], np.eye(4))
    return found or ({names[0]: PlacedPoints(mesh.vertices, np.eye(4))} if len(names) == 1 else {})


def _resolvable(tags: list[_Tag], submeshes: Mapping[str, PlacedPoints], source: str, notes: list[str]) -> list[_Tag]:
    """The tags whose submesh there is. The first one's, which is the skin, must be there."""
    remedy = "Put the mesh on which the points were placed beside this file."
    if tags[0].submesh not in submeshes:
        raise FileFault(f"its points are on {quoted(tags[0].submesh)}, but {source} has no such part. {remedy}")
    if lost := [tag.name for tag in tags if tag.submesh not in submeshes]:
        notes.append(f"points on parts that {source} lacks were not used: {', '.join(map(quoted, lost))[:200]}.")
    kept = [tag for tag in tags if tag.submesh in submeshes]
    for tag in kept:
        if tag.index >= (count := len(submeshes[tag.submesh].points)):
            raise FileFault(
                f"point {quoted(tag.name)} is vertex {tag.index}, but that part of {source} has {count:,}. {remedy}",
                line_of(tag.element),
            )
    return kept


def _on_mesh(choices: list[Floats], mesh: Mesh, source: str) -> Floats:
    """Those of the (N, 3) positions that lie nearest the mesh: a converter may or may not apply a file's transforms."""
    usable = [points for points in choices if (np.abs(points) < limits.COORDINATE).all()]
    gaps = [distance_to_mesh(points, mesh) / max(np.ptp(points, axis=0).max(), 1e-30) for points in usable]
    if min(gaps) > _OFF_THE_MESH:
        raise FileFault(
            f"its points on {source} do not lie on the head. Give the same head, in the same place and unit."
        )
    return usable[int(np.argmin(gaps))]


def _numbers(element: Element, name: str, shape: tuple[int, int]) -> Floats:
    try:
        return read_numbers(attribute(element, name)).reshape(shape)
    except ValueError:
        raise FileFault(f"`{name}` is not {np.prod(shape)} numbers. Export the rig again.", line_of(element)) from None
