"""Blinks and gaze for eyes that are drawn on shut skin. Lengths are cm.

There are no lids to draw across, so the skin above comes down and the eye narrows to a line, as in a cartoon.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse

from autorig.anatomy.parts.eyes import Globe, Rims
from autorig.anatomy.parts.flat_eyes import outside_outline
from autorig.arrays import Flags, Floats
from autorig.mesh.easing import smoothstep
from autorig.mesh.visibility import depth_map
from autorig.mpeg4.face import SIDES, Side
from autorig.mpeg4.faps import FAPS
from autorig.mpeg4.parts import Role
from autorig.rig.build.assembly import Draft, scaled_map
from autorig.rig.build.maps.parts import lid_map, sparse_map
from autorig.rig.build.modelled.edits import point_on, role_triangles

_CARRIED, _STRETCHED = 0.2, 0.55  # beyond the outline: its ink goes with the lid, and the skin behind that stretches
_CALM = 1.2  # from the outline, within which brows and cheeks fade out
_DEEPEST = 2.5  # from the outline's depth; farther is the back of the head


def with_drawn_eyes(draft: Draft, outlines: list[Rims], globes: list[Globe]) -> Draft:
    """The draft with the points and maps of both eyes, of which the left comes first."""
    for side, rims, globe in zip(SIDES, outlines, globes, strict=True):
        draft = _with_points(_calmed(draft, rims), side, rims, globe)
    heights = [
        [draft.points[lid].of(draft.mesh.vertices)[1] for lid in (side.upper_lid, side.lower_lid)] for side in SIDES
    ]
    gaps = [float(upper - lower) for upper, lower in heights]
    vertices, maps = draft.mesh.vertices, dict(draft.maps)
    skin = np.zeros(len(vertices), bool)
    skin[role_triangles(draft, Role.SKIN)] = True
    for side, rims, gap in zip(SIDES, outlines, gaps, strict=True):
        eye = np.zeros(len(vertices), bool)
        eye[role_triangles(draft, side.eye)] = True
        painted = bool((eye & skin).any())
        for number in (side.blink_fap, side.lower_lid_fap):
            travel = _travel(vertices, rims, upper=number == side.blink_fap) * (skin | eye) * _near(vertices, rims)
            shut, half_shut = (_over_skin(draft, side, rims, share * travel, painted) for share in (1, 0.5))
            maps[number] = lid_map(FAPS[number], shut, half_shut, gap, max(gaps))
        inward = -outside_outline(rims, vertices) / (min(gap, rims.width) / 2)
        free = eye * (smoothstep(inward, 0.1, 0.9) if painted else 1.0)
        free = (free / max(float(draft.points[side.pupil].of(free)), 0.1)).clip(0, 1)
        maps |= dict.fromkeys((side.yaw_fap, side.pitch_fap, side.thrust_fap), sparse_map(free))
        maps[side.dilate_fap] = sparse_map(np.zeros(0))
    return replace(draft, maps=maps)


def _near(vertices: Floats, rims: Rims) -> Flags:
    return np.asarray(np.abs(vertices[:, 2] - rims.upper[:, 2].mean()) < _DEEPEST + np.ptp(rims.upper[:, 2]))


def _calmed(draft: Draft, rims: Rims) -> Draft:
    """With the template's motions kept off the eye, which shares its vertices with the skin."""
    vertices = draft.mesh.vertices
    free = np.where(_near(vertices, rims), smoothstep(outside_outline(rims, vertices), 0, _CALM), 1)
    free[role_triangles(draft, Role.OTHER)] = 1
    maps = dict(draft.maps)
    for number, each in draft.maps.items():
        if FAPS[number].kind == "translate":
            shares = free[each.vertices].clip(0.02)  # a point that lies on the eye must still move
            maps[number] = replace(scaled_map(each, shares[:, None]), weights=each.weights * shares)
    return replace(draft, maps=maps, binding=sparse.csc_array(sparse.diags_array(free) @ draft.binding))


def _with_points(draft: Draft, side: Side, rims: Rims, globe: Globe) -> Draft:
    vertices, eye = draft.mesh.vertices, role_triangles(draft, side.eye)
    skin, level = role_triangles(draft, Role.SKIN), rims.at(globe.centre[:1])
    places = {side.upper_lid: level.upper[0], side.lower_lid: level.lower[0], **rims.corners(side)}
    points = {name: point_on(vertices, skin, place) for name, place in places.items()}
    middle = (level.upper + level.lower)[0] / 2
    ahead = depth_map(vertices, eye, centre=middle, half=0.1, pixel=0.05).behind(middle[None])[0]
    points[side.pupil] = point_on(vertices, eye, middle + np.array([0, 0, ahead if np.isfinite(ahead) else 0]))
    centre = points[side.pupil].of(vertices) - (0, 0, globe.radius)
    return replace(draft, points={**draft.points, **points}, markers={**draft.markers, side.eye_centre: centre})


def _travel(vertices: Floats, rims: Rims, *, upper: bool) -> Floats:
    """(V,) the rise of each vertex when one lid crosses the eye: all that is between goes to the other rim."""
    level, way = rims.at(vertices[:, 0]), 1 if upper else -1
    other = (level.lower if upper else level.upper)[:, 1]
    beyond = outside_outline(rims, vertices)
    crossed = (way * (vertices[:, 1] - other)).clip(0, level.gap)
    return np.asarray(-way * crossed * (1 - smoothstep(beyond, _CARRIED, _CARRIED + _STRETCHED)))


def _over_skin(draft: Draft, side: Side, rims: Rims, rises: Floats, painted: bool) -> Floats:
    """(V, 3) offsets that follow the shape of the face."""
    vertices, moving = draft.mesh.vertices, np.flatnonzero(rises)
    surface = role_triangles(draft, Role.SKIN, *[side.eye] * painted)
    view = depth_map(vertices, surface, centre=rims.upper.mean(0), half=5, pixel=0.02)
    offsets = np.outer(rises, (0.0, 1.0, 0.0))
    before, after = (view.behind(places[moving]) for places in (vertices, vertices + offsets))
    known = np.isfinite(before) & np.isfinite(after)
    offsets[moving[known], 2] = (after[known] - before[known]).clip(-1, 1)
    return offsets
