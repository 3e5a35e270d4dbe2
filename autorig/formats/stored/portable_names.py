"""Names for a rig's groups, materials and texture files that OBJ, MTL, XML and every file system hold unchanged."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from autorig.formats.files.text import safe_name, safe_names
from autorig.formats.meshes.images import texture_names
from autorig.mesh.material import Texture
from autorig.rig.record import Rig
from autorig.rig.scene import GeometryNode, TransformGroup


@dataclass(frozen=True, kw_only=True)
class Names:
    """What each thing is called in the files. Most keep their own names."""

    groups: Mapping[str, str]
    materials: Mapping[str, str]
    textures: Mapping[Texture, str]


def portable_names(rig: Rig, taken_files: Iterable[str] = ()) -> Names:
    """Distinct names. No texture gets one of `taken_files`, in any letter case."""
    taken = {name.casefold() for name in taken_files}
    textures: dict[Texture, str] = {}
    for material in rig.mesh.materials:
        for texture in material.maps.values():
            if texture not in textures:
                textures[texture] = next(name for name in texture_names(texture) if name.casefold() not in taken)
                taken.add(textures[texture].casefold())
    return Names(
        groups=_distinct([*rig.mesh.groups, *rig.parts, *rig.scene.group_order]),
        materials=_distinct([material.name for material in rig.mesh.materials]),
        textures=textures,
    )


def renamed(rig: Rig, names: Names) -> Rig:
    """The same rig under these names."""
    materials = tuple(
        replace(
            each.with_maps(lambda image: Texture(names.textures[image], image.data)), name=names.materials[each.name]
        )
        for each in rig.mesh.materials
    )
    return replace(
        rig,
        mesh=replace(rig.mesh, groups=tuple(names.groups[name] for name in rig.mesh.groups), materials=materials),
        parts={names.groups[name]: role for name, role in rig.parts.items()},
        scene=replace(rig.scene, root=regrouped(rig.scene.root, names.groups)),
    )


def regrouped(branch: TransformGroup, groups: Mapping[str, str]) -> TransformGroup:
    """The same hierarchy, with each geometry node's group renamed."""
    children = (
        replace(node, group=groups[node.group]) if isinstance(node, GeometryNode) else regrouped(node, groups)
        for node in branch.children
    )
    return replace(branch, children=tuple(children))


def _distinct(names: list[str]) -> dict[str, str]:
    """A name that is usable as it is stays, and the others make way for it."""
    usable_first = sorted(dict.fromkeys(names), key=lambda name: safe_name(name) != name)
    return dict(zip(usable_first, safe_names(usable_first), strict=True))
