"""output.xml, the KTH output scene: with its textures, all that is needed to pose and draw the face.

The schema is ours: output_scene.dtd holds it, and docs/rig-folder.md explains it.
"""

from collections.abc import Iterable
from functools import cache, partial
from pathlib import Path

import numpy as np
from lxml import etree

from autorig.arrays import Floats, Integers
from autorig.errors import InputError
from autorig.formats.files import limits
from autorig.formats.files.documents import as_number, as_vector, check_format
from autorig.formats.files.numbers import as_integers, read_numbers
from autorig.formats.files.xml_files import (
    Element,
    Tables,
    add,
    attribute,
    child,
    read_xml,
    text_of,
    validate,
    write_xml,
)
from autorig.formats.kth.output_shapes import add_muscles, add_shapes, read_muscles, read_shapes, table_text
from autorig.formats.kth.scene_elements import add_cameras_and_lights, add_scene_graph, read_scene
from autorig.formats.stored.rig_arrays import map_owners
from autorig.formats.stored.rig_checks import check_rig, fault_of
from autorig.formats.stored.textures import read_texture_file
from autorig.mesh.material import Material, Texture
from autorig.mesh.point import SurfacePoint
from autorig.mesh.record import Mesh
from autorig.mpeg4.faps import FAPS, FULL_VALUE, RADIANS_A_VALUE
from autorig.mpeg4.parts import LEFT_EYE_CENTER, MARKERS, RIGHT_EYE_CENTER, Role
from autorig.mpeg4.points import PIVOT, POINTS, Point
from autorig.mpeg4.units import UNITS
from autorig.rig.posing import FapMap
from autorig.rig.record import Rig

FORMAT = 1
_DTD = "output_scene.dtd"
_DECIMALS = 6
_POLYGON_LISTS = ("sizes", "face_materials", "corners", "corner_uvs")


def write_output_xml(rig: Rig, path: Path) -> None:
    """Write the scene. Textures are named, not written: they belong beside it."""
    root, tables = etree.Element("scene", format=str(FORMAT)), Tables()
    add_cameras_and_lights(root, rig.scene)
    _add_measures(root, tables, rig)
    _add_geometry(root, tables, rig)
    _add_faps(root, tables, rig)
    add_shapes(root, tables, rig.shapes)
    add_muscles(root, tables, rig.muscles)
    write_xml(root, path, tables=tables)


def load_output_xml(path: Path) -> Rig:
    """The rig in an output.xml and the textures beside it. It has no tags, confidence or template shape."""
    root = read_xml(path, "output scene", limits.MESH_BYTES, long_texts=True)
    if root.tag != "scene":
        remedy = "Make a rig from it with `autorig scene`." if root.tag == "scene_desc" else "Give a rig's output.xml."
        raise InputError(f"{path}: not an output scene. {remedy}")
    check_format(path, attribute(root, "format"), FORMAT)
    validate(root, _DTD, path)
    try:
        rig = _read_rig(root, path.parent)
        check_rig(rig)
    except (KeyError, RecursionError, ValueError) as error:
        raise InputError(f"{path}: the scene is damaged ({fault_of(error)}). Make the rig again.") from error
    return rig


def _spelled(numbers: Iterable[float]) -> str:
    return " ".join(repr(float(number)).removesuffix(".0") for number in numbers)


def _add_table(tables: Tables, parent: Element, tag: str, table: Floats | Integers) -> None:
    tables.add(parent, tag, partial(table_text, table))


def _add_measures(root: Element, tables: Tables, rig: Rig) -> None:
    remarks = add(root, "remarks")
    for tag, texts in (("reason", rig.reasons), ("note", rig.notes)):
        for text in texts:
            add(remarks, tag, text)
    add(root, "to_rig", _spelled(rig.to_rig.ravel()))
    add(root, "fap_units", **{name: _spelled([rig.fapu[name]]) for name in UNITS})
    markers = add(root, "markers")
    for name in MARKERS:
        add(markers, "marker", name=name, position=_spelled(rig.markers[name]))
    points = add(root, "feature_points")
    for name in POINTS:
        if point := rig.points.get(name):
            place = {"vertices": _spelled(point.vertices), "weights": _spelled(point.weights)}
            add(points, "feature_point", id=name, position=_spelled(rig.position(name).round(_DECIMALS)), **place)
        elif name == PIVOT:
            add(points, "feature_point", id=name, position=_spelled(rig.pivot))
    _add_table(tables, root, "jaw_set", rig.jaw)


def _add_geometry(root: Element, tables: Tables, rig: Rig) -> None:
    mesh = rig.mesh
    materials = add(root, "materials")
    for material in mesh.materials:
        images = {"texture": material.texture, "normal_map": material.normal_map}
        add(
            materials,
            "material",
            name=material.name,
            color=_spelled(material.colour),
            specular=_spelled(material.specular),
            shininess=_spelled([material.shininess]),
            opacity=_spelled([material.opacity]),
            **{key: image.name for key, image in images.items() if image},
        )
    _add_table(tables, root, "positions", mesh.vertices)
    if mesh.colours is not None:
        _add_table(tables, root, "colors", mesh.colours)
    _add_table(tables, root, "uvs", mesh.uvs)
    nodes = list(add_scene_graph(root, rig.scene).iter("geometry_node"))
    for node, group in zip(nodes, rig.scene.group_order, strict=True):
        node.set("role", str(rig.parts[group]))
        faces = mesh.faces_of(group)
        corners = np.repeat(faces, mesh.sizes)
        for tag, chosen in zip(_POLYGON_LISTS, (faces, faces, corners, corners), strict=True):
            _add_table(tables, node, tag, getattr(mesh, tag)[chosen])


def _add_faps(root: Element, tables: Tables, rig: Rig) -> None:
    centres = {
        Point.LEFT_PUPIL: rig.markers[LEFT_EYE_CENTER],
        Point.RIGHT_PUPIL: rig.markers[RIGHT_EYE_CENTER],
        PIVOT: rig.pivot,
    }
    owners = map_owners(rig.maps)
    faps = add(root, "faps")
    for number, fap in FAPS.items():
        element = add(faps, "fap", number=str(number), name=fap.name, kind=fap.kind, point=fap.point, unit=fap.unit)
        element.set("axis", _spelled(fap.axis))
        element.set("step", _spelled([RADIANS_A_VALUE if fap.unit == "AU" else rig.fapu[fap.unit] / FULL_VALUE]))
        if fap.kind == "rotate":
            element.set("center", _spelled(centres[fap.point]))
        element.set("map", str(owners[number]))
    maps = add(root, "weight_maps")
    for owner in dict.fromkeys(owners.values()):
        element = add(maps, "weight_map", id=str(owner))
        for tag in ("vertices", "weights", "slide", "arc"):
            if (table := getattr(rig.maps[owner], tag)) is not None:
                _add_table(tables, element, tag, table)


def _read_rig(root: Element, folder: Path) -> Rig:
    nodes = list(root.iter("geometry_node"))
    points = {attribute(element, "id"): element for element in root.iter("feature_point")}
    maps = {
        attribute(element, "id"): FapMap(
            _indices(element, "vertices"), _numbers(element, "weights"), _rows(element, "slide"), _rows(element, "arc")
        )
        for element in root.iter("weight_map")
    }
    mesh = _read_mesh(root, nodes, folder)
    return Rig(
        mesh=mesh,
        parts={attribute(node, "object"): Role(attribute(node, "role")) for node in nodes},
        pivot=read_numbers(attribute(points.pop(PIVOT), "position")),
        points={
            name: SurfacePoint(
                tuple(as_integers(read_numbers(attribute(element, "vertices"))).tolist()),
                tuple(read_numbers(attribute(element, "weights")).tolist()),
            )
            for name, element in points.items()
        },
        markers={attribute(each, "name"): read_numbers(attribute(each, "position")) for each in root.iter("marker")},
        fapu={name: as_number(attribute(child(root, "fap_units"), name)) for name in UNITS},
        jaw=_indices(root, "jaw_set"),
        maps={int(attribute(fap, "number")): maps[attribute(fap, "map")] for fap in root.iter("fap")},
        shapes=read_shapes(root),
        muscles=read_muscles(root, len(mesh.vertices)),
        scene=read_scene(root),
        to_rig=_numbers(root, "to_rig").reshape(4, 4),
        reasons=tuple(map(text_of, root.iter("reason"))),
        notes=tuple(map(text_of, root.iter("note"))),
    )


def _read_mesh(root: Element, nodes: list[Element], folder: Path) -> Mesh:
    texture = cache(lambda name: None if name is None else Texture(name, read_texture_file(folder, name)))
    materials = tuple(
        Material(
            name=attribute(element, "name"),
            colour=as_vector(attribute(element, "color").split()),
            specular=as_vector(attribute(element, "specular").split()),
            shininess=as_number(attribute(element, "shininess")),
            opacity=as_number(attribute(element, "opacity")),
            texture=texture(element.get("texture")),
            normal_map=texture(element.get("normal_map")),
        )
        for element in root.iter("material")
    )
    lists = {tag: [_indices(node, tag) for node in nodes] for tag in _POLYGON_LISTS}
    return Mesh(
        vertices=_numbers(root, "positions").reshape(-1, 3),
        colours=_rows(root, "colors"),
        uvs=_numbers(root, "uvs").reshape(-1, 2),
        face_groups=np.repeat(np.arange(len(nodes)), [len(sizes) for sizes in lists["sizes"]]),
        groups=tuple(attribute(node, "object") for node in nodes),
        materials=materials,
        **{tag: np.concatenate(parts) for tag, parts in lists.items()},
    )


def _numbers(parent: Element, tag: str) -> Floats:
    return read_numbers(text_of(child(parent, tag)))


def _indices(parent: Element, tag: str) -> Integers:
    return as_integers(_numbers(parent, tag))


def _rows(parent: Element, tag: str) -> Floats | None:
    """(N, 3) the rows of an element that may be left out."""
    return None if parent.find(tag) is None else _numbers(parent, tag).reshape(-1, 3)
