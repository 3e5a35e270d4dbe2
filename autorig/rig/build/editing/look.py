"""The colours of eyes and teeth, and parts that are left out."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from PIL import ImageColor

from autorig.anatomy.bake import covered_texels
from autorig.anatomy.parts.names import role_faces, unused_name
from autorig.arrays import Flags, Floats
from autorig.mesh.colour import interpolate
from autorig.mesh.easing import smoothstep
from autorig.mesh.material import Material, Texture, as_colour
from autorig.mesh.normals import lengths, unit
from autorig.mpeg4.face import SIDES
from autorig.mpeg4.parts import LASHES, TEAR_LINE, Role
from autorig.rig.edits import Look
from autorig.rig.record import Rig
from autorig.rig.scene import GeometryNode, TransformGroup
from autorig.template.eye_texture import IRIS_SHARE
from autorig.template.eyeball import SCLERA, eye_material, eyeball

_TEETH, _EYES = (Role.UPPER_TEETH, Role.LOWER_TEETH), (Role.LEFT_EYE, Role.RIGHT_EYE)
_WIDEST_IRIS, _IRIS_BELOW = 0.75, (0.85, 0.65)  # of the ball's radius; and the share of the white's brightness
_OWN_ANATOMY = "This model has its own {0}, so the look's {1} is not used. Change them in your 3D program."


def with_look(rig: Rig, look: Look) -> Rig:
    if look == Look():
        return rig
    eyes, teeth, notes = role_faces(rig.mesh, rig.parts, *_EYES), role_faces(rig.mesh, rig.parts, *_TEETH), []
    our_eyes = eyes.sum() == 2 * len(eyeball().mesh.sizes)
    if look.iris:
        colour = np.array(ImageColor.getrgb(look.iris)) / 255
        before, rig = (
            rig,
            _repainted(rig, eyes, lambda material, faces: _with_iris(rig, material, faces, colour, our_eyes)),
        )
        if rig.mesh.materials == before.mesh.materials:
            notes.append("The eyes have no painted iris, so the look's iris is not used.")
    if our_eyes and look.iris_size != 1:
        rig = _with_iris_size(rig, eyes, look.iris_size)
    if not our_eyes and (look.iris_size, look.eye_size) != (1, 1):
        notes.append(_OWN_ANATOMY.format("eyes", "size for them"))
    if look.teeth_shade != 1:
        rig = _repainted(rig, teeth, lambda material, _: _shaded(material, look.teeth_shade))
    if (look.teeth_size, *look.teeth_shift) != (1, 0, 0, 0) and not any(role in rig.parts for role in _TEETH):
        notes.append(_OWN_ANATOMY.format("teeth", "size and shift for them"))
    return _without(replace(rig, notes=(*rig.notes, *notes)), look)


def _repainted(rig: Rig, faces: Flags, change: Callable[[Material, Flags], Material]) -> Rig:
    """A material that other polygons have too is copied first."""
    mesh = rig.mesh
    materials, chosen = list(mesh.materials), mesh.face_materials.copy()
    for index in np.unique(chosen[faces]):
        own = faces & (mesh.face_materials == index)
        if (changed := change(materials[index], own)) == materials[index]:
            continue
        if (own == (mesh.face_materials == index)).all():
            materials[index] = changed
        else:
            chosen[own] = len(materials)
            materials.append(replace(changed, name=unused_name(changed.name, {each.name for each in materials})))
    return replace(rig, mesh=replace(mesh, materials=tuple(materials), face_materials=chosen))


def _with_iris(rig: Rig, material: Material, faces: Flags, colour: Floats, ours: bool) -> Material:
    """A model's own iris is what is darker than the white, round the pupil. It keeps its pattern."""
    if material.texture is None:
        return material
    if ours:
        lit = colour * sum(material.colour) / sum(SCLERA)  # as dim as the scan's light has made the white
        return replace(eye_material(as_colour(lit), material.colour), name=material.name)
    mesh, pixels = rig.mesh.with_faces(faces), material.texture.decoded() / np.float32(255)
    side = min(pixels.shape[:2])
    uvs = mesh.uvs - np.floor(mesh.uvs[mesh.corner_uvs].mean(0))
    _, texels, triangles, weights = covered_texels(replace(mesh, uvs=uvs), side)
    places, near = interpolate(mesh.vertices, mesh.triangles[triangles], weights), np.zeros(side * side)
    for each in SIDES:
        centre = rig.markers[each.eye_centre]
        gaze, outward = rig.position(each.pupil) - centre, places - centre
        ahead = unit(outward) @ unit(gaze)
        near[texels] += (ahead > np.sqrt(1 - _WIDEST_IRIS**2)) & (lengths(outward) < 1.5 * lengths(gaze))
    rows, columns = (np.arange(count) * side // count for count in pixels.shape[:2])
    inside, light = near.reshape(side, side)[np.ix_(rows, columns)] > 0, pixels[..., :3].mean(2)
    if not inside.any():
        return material
    share = inside * smoothstep(light / max(np.percentile(light[inside], 95), 1e-3), *_IRIS_BELOW)
    if not share.any():
        return material
    painted = colour * (light / max(np.median(light[share > share.max() / 2]), 0.05))[..., None]
    pixels[..., :3] += share[..., None] * (painted - pixels[..., :3])
    return replace(material, texture=_texture("iris", pixels))


def _with_iris_size(rig: Rig, eyes: Flags, size: float) -> Rig:
    mesh, uvs = rig.mesh, rig.mesh.uvs.copy()
    rows = np.unique(mesh.corner_uvs[np.repeat(eyes, mesh.sizes)])
    outward = 2 * uvs[rows] - 1
    radii = np.maximum(np.linalg.norm(outward, axis=1), 1e-9)
    uvs[rows] = 0.5 + outward / 2 * (np.interp(radii, (0, IRIS_SHARE * size, 1), (0, IRIS_SHARE, 1)) / radii)[:, None]
    return replace(rig, mesh=replace(mesh, uvs=uvs))


def _shaded(material: Material, shade: float) -> Material:
    if material.name.startswith("gums"):
        return material
    if material.texture is None:
        return replace(material, colour=as_colour(np.multiply(material.colour, shade)))
    pixels = material.texture.decoded() / np.float32(255)
    pixels[..., :3] *= shade
    return replace(material, texture=_texture("teeth", pixels))


def _texture(stem: str, pixels: Floats) -> Texture:
    return Texture.from_pixels(stem, np.rint(255 * pixels.clip(0, 1)).astype(np.uint8))


def _without(rig: Rig, look: Look) -> Rig:
    """The vertices stay, unused, and so do the feature points on them."""
    if not look.without:
        return rig

    def kind(group: str) -> str:
        role = rig.parts[group]
        named = {"teeth": role in _TEETH, "tongue": role == Role.TONGUE, "lashes": group.startswith(LASHES)}
        return next((name for name, is_it in (named | {"tear_line": group.startswith(TEAR_LINE)}).items() if is_it), "")

    def pruned(branch: TransformGroup) -> TransformGroup:
        children = [each if isinstance(each, GeometryNode) else pruned(each) for each in branch.children]
        left = (each for each in children if (each.group in parts if isinstance(each, GeometryNode) else each.children))
        return replace(branch, children=tuple(left))

    parts = {group: role for group, role in rig.parts.items() if kind(group) not in look.without}
    scene = replace(rig.scene, root=pruned(rig.scene.root))
    return replace(rig, mesh=rig.mesh.with_faces(rig.mesh.faces_of(*parts)), parts=parts, scene=scene)
