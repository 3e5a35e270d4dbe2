"""The meshes that are added to a user's head, dressed to match it: grafted patches, eyeballs, teeth and a tongue."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from autorig.anatomy.bake import TEXTURE_SIZE, bake_maps, bake_texture
from autorig.anatomy.binding import Binder
from autorig.anatomy.complexion import Complexion
from autorig.anatomy.graft.stitching import Graft
from autorig.anatomy.head import Head, Organ
from autorig.anatomy.parts.names import unused_name
from autorig.anatomy.template_mesh import grouped_skin
from autorig.arrays import Floats, Integers
from autorig.fit.scan import Scan
from autorig.mesh.colour import colours_at, has_colour, interpolate
from autorig.mesh.easing import smoothstep
from autorig.mesh.material import Material, Texture
from autorig.mesh.normals import lengths
from autorig.mesh.record import Mesh
from autorig.mesh.topology import label_connected
from autorig.mpeg4.parts import Role
from autorig.template.eyeball import IRIS_RADIUS, PUPIL_RADIUS
from autorig.template.opening import Opening

_OFF_RIM = 4  # the level from which the skin is clear of the other lid or lip
_MARGIN = 0.008  # of the texture, around each island


@dataclass(frozen=True, eq=False)
class Patches:
    """The corners of `mesh` index the graft's vertices and then its own, which follow them in the finished mesh."""

    mesh: Mesh  # holds all those vertices
    template_vertices: Integers  # the template's vertex that each of its own is


def is_plain(source: Mesh) -> bool:
    """Whether the head is of one material throughout, like a bust."""
    return not has_colour(source) and len({material.colour for material in source.materials}) == 1


def make_patches(
    head: Head, source: Mesh, scan: Scan, graft: Graft, openings: Sequence[Opening], colours: Complexion
) -> Patches:
    """The template's quads and the strips around them. Their skin joins the group and takes the look beside it."""
    template, start = head.template, len(graft.mesh.vertices)
    skin = grouped_skin(template).with_faces(graft.quads)
    used, corners = np.unique(skin.corners, return_inverse=True)
    strip = np.where(graft.strip < 0, start + np.searchsorted(used, -1 - graft.strip), graft.strip)
    levels = np.array([opening.levels for opening in openings])
    owners = np.r_[levels[:, skin.corners[::4]].argmin(0), graft.strip_owners]
    beside = np.array(graft.faces)[owners]
    lining = np.r_[skin.face_groups, np.zeros(len(strip), int)]

    # A vertex of the cut takes its UV from the template under it.
    cut = np.unique(strip[strip < start])
    ties = Binder(head, (levels.min(0) >= _OFF_RIM) & template.exposed).ties(graft.mesh.vertices[cut])
    uv_triangles = template.skin.corner_uvs[template.skin.triangle_corners[ties.triangles]]
    vertex_uvs = np.zeros(start + len(used), np.int64)
    vertex_uvs[start + corners], vertex_uvs[cut] = skin.corner_uvs, len(skin.uvs) + np.arange(len(cut))
    mesh = Mesh(
        vertices=np.vstack([graft.mesh.vertices, head.scanned[used]]),
        corners=np.r_[start + corners, strip.ravel()],
        sizes=np.r_[skin.sizes, np.full(len(strip), 3)],
        uvs=np.vstack([skin.uvs, interpolate(skin.uvs, uv_triangles, ties.weights)]),
        corner_uvs=np.r_[skin.corner_uvs, vertex_uvs[strip].ravel()],
        face_groups=np.where(lining > 0, len(source.groups) + lining - 1, source.face_groups[beside]),
        groups=source.groups + skin.groups[1:],
        face_materials=source.face_materials[beside],
        materials=source.materials,
    )
    paint = np.zeros((len(mesh.vertices), 4))
    paint[start:] = colours.paint[used]
    mesh = _dressed(_packed(mesh), source, scan, paint, start)
    return Patches(mesh.moved(np.vstack([graft.mesh.vertices, head.neutral[used]])), used)


def _packed(mesh: Mesh) -> Mesh:
    """With each UV island stretched over a cell of one square: large cells for the skin, small for the linings."""
    rows, corner_uvs = np.unique(mesh.corner_uvs, return_inverse=True)
    uvs = mesh.uvs[rows]
    islands = label_connected(corner_uvs, np.repeat(corner_uvs[mesh.starts], mesh.sizes), len(rows))
    in_strip = np.unique(islands[corner_uvs[np.repeat(mesh.sizes == 3, mesh.sizes)]])
    small = iter([(0.8, step / 6, 0.2, 1 / 6) for step in range(3)])
    large = iter([(0, 0, 0.8, 0.5), (0, 0.5, 0.5, 0.5), (0.5, 0.5, 0.5, 0.5)])
    for island in np.argsort(-np.bincount(islands), kind="stable"):
        cells, spare = (large, small) if island in in_strip else (small, large)
        corner, size = np.reshape(next(cells, None) or next(spare), (2, 2))
        own = uvs[islands == island]
        square = (own - own.min(0)) / np.ptp(own, axis=0)
        uvs[islands == island] = corner + _MARGIN + square * (size - 2 * _MARGIN)
    return replace(mesh, uvs=uvs, corner_uvs=corner_uvs)


def _dressed(mesh: Mesh, source: Mesh, scan: Scan, paint: Floats, start: int) -> Mesh:
    """In a baked texture beside a texture, in vertex colours beside those, and else in the input's own material."""
    look = source.materials[np.bincount(mesh.face_materials).argmax()]
    if look.texture and len(source.uvs):
        texture = Texture.from_pixels("eyes_and_mouth", bake_texture(source, scan, mesh, paint, TEXTURE_SIZE), "jpg")
        maps: dict[str, Any] = {
            name: Texture.from_pixels(f"eyes_and_mouth_{name}", pixels, "jpg")
            for name, pixels in bake_maps(source, scan, mesh, paint, look).items()
        }
        material = replace(look, name="eyes_and_mouth", texture=texture, tinted=False, emission_map=None, **maps)
        material = _named_apart(replace(material, emission=(0.0, 0.0, 0.0)) if look.emission_map else material, source)
        colours = None if source.colours is None else np.ones((len(mesh.vertices), 3))
        return replace(mesh, materials=(material,), face_materials=np.zeros_like(mesh.sizes), colours=colours)
    if source.colours is None:
        return mesh
    places, colours = scan.places(mesh.vertices[start:]), np.zeros((len(mesh.vertices), 3))
    share = paint[start:, 3:] * has_colour(source)
    colours[start:] = (
        colours_at(source, places.triangles, places.weights)[:, :3] * (1 - share) + paint[start:, :3] * share
    )
    return replace(mesh, colours=colours)


def dressed_organ(head: Head, role: Role, source: Mesh, skin: Material, colours: Complexion) -> Mesh:
    """A generated organ to add to the input. On a bust it is of the bust's material, with the iris carved."""
    organ = head.organs[role]
    mesh = colours.dressed(organ.mesh)
    if organ.dilation is not None and (colours.stone or is_plain(source)):
        mesh = mesh.moved(_carved(head, organ, role))
    if not is_plain(source):
        return replace(mesh, materials=tuple(_named_apart(each, source) for each in mesh.materials))
    return replace(
        mesh,
        materials=(skin,),
        face_materials=np.zeros_like(mesh.sizes),
        colours=None if source.colours is None else np.tile(source.colours.mean(0), (len(mesh.vertices), 1)),
    )


def _carved(head: Head, organ: Organ, role: Role) -> Floats:
    """As sculptors do it: a shallow dish for the iris, and a hole for the pupil, whose shadows make the gaze."""
    ball = head.eyes[role == Role.RIGHT_EYE].ball
    offsets = (organ.mesh.vertices - ball.centre) / ball.radius
    forward = offsets @ ball.gaze
    aside = lengths(offsets - np.outer(forward, ball.gaze))
    depth = 0.07 * (1 - smoothstep(aside, 0.88 * IRIS_RADIUS, IRIS_RADIUS))
    depth += 0.2 * (1 - smoothstep(aside, 0.9 * PUPIL_RADIUS, 1.4 * PUPIL_RADIUS))
    return organ.mesh.vertices - np.outer(depth * (forward > 0) * ball.radius, ball.gaze)


def _named_apart(material: Material, source: Mesh) -> Material:
    return replace(material, name=unused_name(material.name, {each.name for each in source.materials}))
