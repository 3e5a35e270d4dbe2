"""The KTH scene description, and with it the model description and the geometry file that it names."""

import re
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from lxml import etree

from autorig.errors import InputError
from autorig.formats.files import limits
from autorig.formats.files.documents import check_format
from autorig.formats.files.xml_files import Element, add, attribute, child, own_dtd, read_xml, validate, write_xml
from autorig.formats.kth.scene_elements import add_cameras_and_lights, add_scene_graph, read_scene
from autorig.formats.meshes.images import find_file
from autorig.formats.stored.portable_names import regrouped
from autorig.mesh.record import Mesh
from autorig.rig.build.kth.model import KthModel
from autorig.rig.record import Tags
from autorig.rig.scene import Scene

FORMAT = 1
DTD = "scene_description.dtd"


def write_scene_desc(scene: Scene, path: Path, *, geometry: str, model: str) -> None:
    """Write the description, and its DTD beside it. The version is an instruction, which other readers pass over."""
    root = etree.Element("scene_desc")
    root.addprevious(etree.ProcessingInstruction("autorig", f'format="{FORMAT}"'))
    add(root, "geometry_file", location=geometry)
    add(root, "model_desc", location=model)
    add_scene_graph(root, scene)
    add_cameras_and_lights(root, scene)
    write_xml(root, path, doctype=f'<!DOCTYPE scene_desc SYSTEM "{DTD}">\n')
    path.with_name(DTD).write_bytes(own_dtd(DTD))


def read_scene_files(path: Path) -> KthModel:
    """The model in a scene description and the two files that it names."""
    # Imported here, so that writing a rig needs none of the readers.
    from autorig.formats.kth.model_dat import read_model_dat
    from autorig.formats.kth.vertex_matching import on_mesh
    from autorig.formats.meshes.reading import read_mesh

    root = read_xml(path, "scene description", limits.TEXT_BYTES)
    _check_kind(root, path)
    validate(root, DTD, path)
    geometry_path, model_path = (_locate(child(root, tag), path) for tag in ("geometry_file", "model_desc"))
    description = read_model_dat(model_path)
    geometry = read_mesh(geometry_path)
    groups = _resolve_objects(root, geometry.mesh, path, geometry_path)
    shown = list(groups.values())
    try:
        scene = read_scene(root)
    except ValueError as error:
        raise InputError(f"{path}, {error}") from error
    notes = [*geometry.notes, *description.notes]
    if left_out := [group for group in geometry.mesh.groups if group not in shown]:
        notes.append(f"Left out, because the scene has no geometry node for them: {_listed(left_out)}.")
    mesh = geometry.mesh.with_faces(geometry.mesh.faces_of(*shown)).sorted_by_group(shown)
    clusters, jaw = on_mesh(description, mesh, model_path, geometry_path)
    return KthModel(
        source=str(model_path),
        mesh=mesh,
        scene=replace(scene, root=regrouped(scene.root, groups)),
        clusters=clusters,
        jaw=jaw,
        markers=description.markers,
        units=description.units,
        tags=Tags(input_name=geometry_path.name, input_sha256=geometry.sha256),
        notes=tuple(notes),
    )


def _check_kind(root: Element, path: Path) -> None:
    if root.tag != "scene_desc":
        raise InputError(
            f"{path}: not a scene description: it starts with <{root.tag[:60]}>, not <scene_desc>. "
            "Give a file such as a rig's scene_desc_exp.xml."
        )
    for instruction in root.itersiblings(preceding=True):
        if getattr(instruction, "target", None) == "autorig":
            check_format(path, attribute(instruction, "format"), FORMAT)


def _locate(element: Element, scene_path: Path) -> Path:
    """The file at this location, or else the file of that name beside the scene description, in any letter case."""
    location = attribute(element, "location").strip().replace("\\", "/")
    if location.lower().startswith("file:"):
        location = re.sub(r"^file:(//(?=/))?(/(?=\w:))?", "", unquote(location), flags=re.IGNORECASE)
    name = location.rpartition("/")[2]
    if found := find_file(scene_path.parent, location):
        return found
    raise InputError(
        f"{scene_path}, line {element.sourceline}: no file is at {location[:120]!r}. "
        f"Correct the location, or put {name[:60]!r} beside the scene description."
    )


def _resolve_objects(root: Element, mesh: Mesh, path: Path, geometry_path: Path) -> dict[str, str]:
    """The mesh's group for each geometry node's object, in the scene's order."""

    def loosely(name: str) -> str:
        return re.sub(r"[\s_]+", "_", name.strip().casefold())

    shown: dict[str, str] = {}
    for node in root.iter("geometry_node"):
        name = attribute(node, "object")
        matches = [name] if name in mesh.groups else [group for group in mesh.groups if loosely(group) == loosely(name)]
        if len(matches) != 1:
            raise InputError(
                f"{path}, line {node.sourceline}: {geometry_path.name} has no group {name[:60]!r}. "
                f"Use one of {_listed(list(mesh.groups))}."
            )
        if matches[0] in shown.values():
            raise InputError(
                f"{path}, line {node.sourceline}: the object {name[:60]!r} is in the scene twice. Keep one."
            )
        shown[name] = matches[0]
    if not shown:
        raise InputError(f"{path}: the scene has no geometry node. Add one for each group of {geometry_path.name}.")
    return shown


def _listed(names: list[str]) -> str:
    return ", ".join(repr(name[:40]) for name in names[:12]) + (" and more" if len(names) > 12 else "")
