"""A rig as an Xface model: an .fdp file of feature points and regions, with its VRML mesh beside it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from lxml import etree

from autorig.arrays import Floats
from autorig.errors import InputError
from autorig.formats.exports.fdp.regions import Region, regions
from autorig.formats.exports.fdp.vrml import FaceSet, is_anothers, write_vrml
from autorig.formats.exports.shading import Primitive, primitives
from autorig.formats.files.identifiers import Identifiers
from autorig.formats.files.text import safe_stem
from autorig.formats.files.xml_files import Element, add, write_xml
from autorig.formats.landmarks.xface import VERSION
from autorig.mesh.similarity import scale_of
from autorig.mpeg4.face import SIDES
from autorig.mpeg4.faps import FapNumber
from autorig.mpeg4.parts import Role
from autorig.rig.record import Rig

_MOST_VERTICES = 65_000  # Xface counts in 16 bits, and a few vertices are added
_VIEW_DISTANCE = 10  # in ES0
_ITEMS = {
    Role.LEFT_EYE: "LeftEye",
    Role.RIGHT_EYE: "RightEye",
    Role.UPPER_TEETH: "UpperTeeth",
    Role.LOWER_TEETH: "LowerTeeth",
    Role.TONGUE: "Tongue",
}
_CENTRES = {side.eye: side.eye_centre for side in SIDES}


@dataclass(frozen=True, eq=False)
class _Submesh:
    """Xface takes a region's centre and radius from vertices of its submesh.

    Loose vertices give both exactly, and the same to submeshes that meet, so that no crack opens between them.
    """

    name: str
    role: Role
    part: Primitive
    loose: list[Floats] = field(default_factory=list)

    def add_vertex(self, place: Floats) -> int:
        self.loose.append(place)
        return len(self.part.vertices) + len(self.loose) - 1


def check_fdp_place(path: Path) -> None:
    """Scans come as VRML too, and the user did not name the mesh's file."""
    if is_anothers(mesh_file := _mesh_file(path)):
        raise InputError(f"{mesh_file}: the mesh of {path.name} would replace this file. Choose another name.")


def _mesh_file(path: Path) -> Path:
    return path.with_name(f"{safe_stem(path.stem)}.wrl")


def write_fdp(rig: Rig, path: Path, *, input_frame: bool) -> None:
    """The vertices stay in the rig's frame, whose axes the FAPs need; `input_frame` puts a transform around them."""
    mesh_file, submeshes = _mesh_file(path), list(_submeshes(rig))
    frame = np.linalg.inv(rig.to_rig) if input_frame else np.eye(4)
    root = etree.Element("xfdp")
    _add_header(root, rig, frame)
    entity = add(add(root, "source"), "entity", alias="Rest", category="Expression")
    add(entity, "mesh", file=mesh_file.name, format="wrl")
    for submesh in submeshes:
        if submesh.role in _ITEMS:
            centre = -rig.markers[_CENTRES[submesh.role]] if submesh.role in _CENTRES else ()
            pivot = {f"pivot{axis}": f"{value:.4f}" for axis, value in zip("XYZ", centre, strict=False)}
            add(entity, "bind", item=_ITEMS[submesh.role], submesh=submesh.name, **pivot)

    moved = set()
    for region in regions(rig):
        for submesh in submeshes:
            if np.isin(submesh.part.vertices, region.vertices, kind="table").any():
                _add_point(root, rig, region.point, submesh, region)
                moved.add(region.point)
    for name in (name for name in rig.points if name not in moved):
        home = max(submeshes, key=lambda submesh: rig.points[name].vertices[0] in submesh.part.vertices)
        _add_point(root, rig, name, home, None)
    write_vrml([_face_set(rig, submesh) for submesh in submeshes], frame, mesh_file)
    write_xml(root, path)


def _add_header(root: Element, rig: Rig, frame: Floats) -> None:
    head = add(root, "head")
    add(head, "file", version=VERSION)
    add(head, "fapu", **{name: f"{length:.4f}" for name, length in rig.fapu.items()})
    shift = -frame[:3, 3] - [0, 0, _VIEW_DISTANCE * rig.fapu["ES0"] * scale_of(frame)]
    add(head, "translation", **{axis: f"{value + 0:.6g}" for axis, value in zip("xyz", shift, strict=True)})
    add(head, "rotation", axis_x="0", axis_y="1", axis_z="0", axis_angle="0")
    add(head, "autorig", to_rig=" ".join(f"{value:.12g}" for value in rig.to_rig.ravel()))  # Xface passes over it


def _add_point(root: Element, rig: Rig, name: str, submesh: _Submesh, region: Region | None) -> None:
    place = rig.position(name)
    index = submesh.add_vertex(place)
    item = add(root, "fdp", name=name, index=str(index), affects=submesh.name, at=" ".join(f"{x:.4f}" for x in place))
    members = [index]
    if region:
        inside = np.flatnonzero(np.isin(submesh.part.vertices, region.vertices, kind="table"))
        members = [*inside.tolist(), index, submesh.add_vertex(region.rim)]
    add(item, "indices", " ".join(map(str, members)))
    if region:
        for number, weight in region.weights.items():
            if number == FapNumber.CLOSE_T_L_EYELID:  # Xface scales this one FAP by the wrong unit
                weight *= rig.fapu["IRISD0"] / rig.fapu["MNS0"]
            add(item, "influence", weight=f"{weight:.4f}", fap=str(number - 1), type=region.kind)


def _submeshes(rig: Rig) -> Iterator[_Submesh]:
    """One for each group and material, or more where that is too large. The ending keeps VRML's keywords out."""
    names = Identifiers()
    for group in rig.mesh.groups:
        for whole in primitives(rig.mesh.with_faces(rig.mesh.faces_of(group))):
            for part in _halved(whole):
                yield _Submesh(f"{names.new(group)}-FACES", rig.parts[group], part)


def _halved(part: Primitive) -> Iterator[Primitive]:
    if len(part.vertices) <= _MOST_VERTICES:
        yield part
        return
    for half in np.array_split(part.triangles, 2):
        used, corners = np.unique(half.ravel(), return_inverse=True)
        uvs = None if part.uvs is None else part.uvs[used]
        yield from _halved(Primitive(part.material, part.vertices[used], uvs, corners.reshape(-1, 3)))


def _face_set(rig: Rig, submesh: _Submesh) -> FaceSet:
    part, colours = submesh.part, rig.mesh.colours
    return FaceSet(
        name=submesh.name,
        material=part.material,
        points=np.vstack([rig.vertices[part.vertices], *submesh.loose]),
        triangles=part.triangles,
        uvs=part.uvs,
        colours=None if colours is None else colours[part.vertices].clip(0, 1),
    )
