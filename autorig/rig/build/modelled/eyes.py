"""Gaze for a model's own eyeballs, and blinks for its own lids. Lengths are cm."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from autorig.anatomy.parts.eyes import Globe, Rims, eye_view
from autorig.anatomy.parts.lips import rim_distance
from autorig.anatomy.parts.recognition import Anatomy
from autorig.arrays import Floats, Integers
from autorig.fit.scan import Scan
from autorig.mesh.easing import smoothstep
from autorig.mesh.normals import unit, vertex_normals
from autorig.mpeg4.face import SIDES, Side
from autorig.mpeg4.faps import FAPS
from autorig.mpeg4.parts import Role
from autorig.rig.build.assembly import Draft
from autorig.rig.build.maps.parts import columns_of, eyeball_maps, lid_map, map_of
from autorig.rig.build.modelled.edits import corrected, padded, point_on, role_triangles
from autorig.rig.build.modelled.lids import lid_motions, lid_stage, rooted_lashes

_PUPIL, _IRIS = 0.16, 0.44  # their radii, as shares of the eyeball's
_MOST_GROWTH = 1.25  # of a generated eyeball
_LARGEST = 1.4  # the radius beyond which an eyeball's iris is taken to grow no more
_HOLLOW = 0.5  # radii; a front that is nearer to the centre is seen through a hole at the pupil
_OVER_THE_BALL = 0.42  # diameters from the axis; farther out the ball falls away too steeply to rest a lid on
_SOCKET = 2.0  # around the ball; no skin beyond it belongs to the eye
_LEAST_GAP = 0.01  # lids whose points touch or cross are taken to be so far apart


def adopt_eyes(draft: Draft, anatomy: Anatomy, scan: Scan, overrides: Mapping[str, Floats]) -> Draft:
    for side, globe, rims in zip(SIDES, anatomy.globes, anatomy.lids, strict=True):
        if globe is not None:
            draft = corrected(_with_pupil(draft, side, globe), overrides, [side.pupil])
        elif rims is not None and not {side.eye_centre, side.pupil} & set(overrides):
            draft = _seated(draft, side, rims)
        if rims is not None:
            draft = corrected(_with_lid_points(draft, side, rims), overrides, [side.upper_lid, side.lower_lid])
        if rims is not None and anatomy.stylised:  # such an eye is far wider than the fitted one
            skin = role_triangles(draft, Role.SKIN)
            corners = {name: point_on(draft.mesh.vertices, skin, place) for name, place in rims.corners(side).items()}
            draft = corrected(replace(draft, points={**draft.points, **corners}), overrides, corners)
    draft = with_eye_maps(draft, anatomy, scan)
    return replace(draft, markers={name: overrides.get(name, centre) for name, centre in draft.markers.items()})


def with_eye_maps(draft: Draft, anatomy: Anatomy, scan: Scan) -> Draft:
    """Gaze and blinks for a draft whose points and markers are on its own eyes. No vertex or point moves."""
    for side, globe in zip(SIDES, anatomy.globes, strict=True):
        turning = np.unique(role_triangles(draft, side.eye))
        if globe is not None:
            welded = np.isin(scan.copies, scan.triangles[globe.triangles])
            turning = np.flatnonzero(welded & ~np.isin(scan.copies, scan.triangles[anatomy.triangles_of(Role.SKIN)]))
            normals = vertex_normals(scan.vertices, scan.triangles[globe.triangles])[scan.copies[turning]]
            dilation = _dilation(draft.mesh.vertices[turning] - globe.centre, normals, min(globe.radius, _LARGEST))
            carried = _thrust_along(draft, side, globe, anatomy.lids[side.index])
            gaze = eyeball_maps(side, turning, carried, dilation, _iris_unit(draft))
            draft = replace(draft, maps={**draft.maps, **gaze})
        draft = _with_blink(draft, anatomy, scan, side, turning)
    return draft


def _gap(draft: Draft, side: Side) -> float:
    upper, lower = (draft.points[lid].of(draft.mesh.vertices) for lid in (side.upper_lid, side.lower_lid))
    return max(float(upper[1] - lower[1]), _LEAST_GAP)


def _iris_unit(draft: Draft) -> float:
    return max(_gap(draft, side) for side in SIDES)


def _with_pupil(draft: Draft, side: Side, globe: Globe) -> Draft:
    """The marker at the ball's centre, and the pupil's point straight ahead of it."""
    ball = role_triangles(draft, side.eye)
    if not len(ball):
        return draft
    ahead = float(eye_view(draft.mesh.vertices, ball, globe.centre).behind(globe.centre[None])[0])
    front = globe.centre + np.array([0, 0, ahead if ahead > _HOLLOW * globe.radius else globe.radius])
    return replace(
        draft,
        points={**draft.points, side.pupil: point_on(draft.mesh.vertices, ball, front)},
        markers={**draft.markers, side.eye_centre: globe.centre},
    )


def _seated(draft: Draft, side: Side, rims: Rims) -> Draft:
    """A generated eyeball moved into the model's opening, until it touches the lids from behind.

    It grows if it would not reach into the corners.
    """
    vertices, centre = draft.mesh.vertices.copy(), draft.markers[side.eye_centre]
    ball = role_triangles(draft, side.eye)
    moved = np.unique(ball)
    level = rims.at(centre[:1])
    shift = np.array([0, level.lower[0, 1] + 0.56 * level.gap[0] - centre[1], 0])
    vertices[moved] += shift
    rim, middle = np.vstack([rims.upper, rims.lower]), centre + shift
    needed = np.linalg.norm((rim - middle)[:, :2], axis=1).max() / (np.ptp(vertices[moved, 0]) / 2)
    vertices[moved] = middle + (vertices[moved] - middle) * np.clip(1.05 * needed, 1, _MOST_GROWTH)
    sunk = eye_view(vertices, ball, middle).behind(rim)
    over = np.isfinite(sunk) & (
        np.linalg.norm((rim - middle)[:, :2], axis=1) < _OVER_THE_BALL * np.ptp(vertices[moved, 0])
    )
    if over.any():
        shift[2] = -np.quantile(sunk[over], 0.9) - 0.04
        vertices[moved, 2] += shift[2]
    return replace(draft, mesh=draft.mesh.moved(vertices), markers={**draft.markers, side.eye_centre: centre + shift})


def _with_lid_points(draft: Draft, side: Side, rims: Rims) -> Draft:
    """The lids' points face each other over the pupil."""
    start, skin = rims.upper[0, 0], role_triangles(draft, Role.SKIN)
    level = rims.at(draft.markers[side.eye_centre][:1].clip(start + 0.35 * rims.width, start + 0.65 * rims.width))
    view = eye_view(draft.mesh.vertices, skin, level.upper[0])
    points = dict(draft.points)
    for lid, place in ((side.upper_lid, level.upper), (side.lower_lid, level.lower)):
        seen = place[0] + (0, 0, view.behind(place)[0].clip(-0.3, 0.3))
        points[lid] = point_on(draft.mesh.vertices, skin, seen)
    return replace(draft, points=points)


def _thrust_along(draft: Draft, side: Side, globe: Globe, rims: Rims | None) -> Floats:
    """(V,) how far the lids and the socket come forward with the ball."""
    vertices = draft.mesh.vertices
    carried = columns_of(draft.maps[side.thrust_fap], len(vertices))[:, 0]
    if rims is not None:
        bound = carried > 0
        bound[role_triangles(draft, Role.SKIN)] = True
        near = np.flatnonzero(bound & (np.abs(vertices - globe.centre).max(1) < globe.radius + _SOCKET))
        carried[:] = 0
        carried[near] = 1 - smoothstep(rim_distance(rims, vertices[near]), 0.3, 1.5)
    return carried


def _dilation(offsets: Floats, normals: Floats, radius: float) -> Floats:
    """(N, 3) the motion along the iris that widens the pupil by 1 cm, at (N, 3) offsets from the ball's centre."""
    outward = unit(offsets * (1, 1, 0))
    slide = np.interp(np.linalg.norm(offsets[:, :2], axis=1) / radius, (0, _PUPIL, _IRIS), (0, 0.5, 0))
    slope = -(outward * normals).sum(1) * normals[:, 2] / np.maximum(normals[:, 2] ** 2, 0.5)
    return np.asarray((outward + np.outer(slope, (0, 0, 1))) * (slide * (offsets[:, 2] > 0))[:, None])


def _with_blink(draft: Draft, anatomy: Anatomy, scan: Scan, side: Side, turning: Integers) -> Draft:
    if (rims := anatomy.lids[side.index]) is None:
        return draft
    vertices, centre, gap = draft.mesh.vertices, draft.markers[side.eye_centre], _gap(draft, side)
    skin = role_triangles(draft, Role.SKIN)
    follows = padded(anatomy.follows, len(vertices))
    follows[turning] = False
    copies = np.r_[scan.copies, len(scan.copies) : len(vertices)]
    others = role_triangles(draft, Role.OTHER)
    whole_ball = draft.mesh.triangles[np.isin(draft.mesh.triangles[:, 0], turning)]
    riders = others[follows[others].all(1)]
    stage = lid_stage(vertices, copies, rims, skin=skin, riders=riders, ball=whole_ball, centre=centre)
    maps = dict(draft.maps)
    if stage.lashes.any():  # a lash's tip may be nearer to the brow or the cheek than to its own lid
        roots = rooted_lashes(stage)
        lashes = np.flatnonzero(roots != np.arange(len(roots)))
        for number, fap_map in draft.maps.items():
            if FAPS[number].kind == "translate" and fap_map.arc is None and np.isin(lashes, fap_map.vertices).any():
                maps[number] = map_of(columns_of(fap_map, len(vertices))[roots])
    for number in (side.lower_lid_fap, side.blink_fap):
        shut, half_shut = lid_motions(stage, draft.points[FAPS[number].point], gap, upper=number == side.blink_fap)
        maps[number] = lid_map(FAPS[number], shut, half_shut, gap, _iris_unit(draft))
    return replace(draft, maps=maps)
