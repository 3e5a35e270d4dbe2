"""A rig from a model that is already tagged: the KTH system's model-creation step.

Weights fall off with the distance along edges, so that lips and lids, which are close in space and far apart on
the surface, do not take each other's motion. `make_exact` then makes the FAPs independent.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from autorig.arrays import Floats
from autorig.errors import InputError
from autorig.mesh.fields import smoothstep
from autorig.mesh.point import SurfacePoint
from autorig.mpeg4.faps import FAPS, FULL_VALUE
from autorig.mpeg4.points import CORE_POINTS, PIVOT, POINTS, Point
from autorig.mpeg4.units import measure_units
from autorig.rig.build.kth.eyes import SIDES, Eye, ball_maps, lid_motions, measure_eye
from autorig.rig.build.kth.frame import find_frame, in_frame
from autorig.rig.build.kth.model import KthModel
from autorig.rig.build.kth.mouth import falloff, jaw_maps, jaw_share, lip_weights, off_chin, tongue_points
from autorig.rig.build.kth.parts import Parts, find_parts, tie_to_skin
from autorig.rig.build.kth.skin import Following
from autorig.rig.build.maps.exact import make_exact
from autorig.rig.build.maps.parts import sparse_map, tongue_maps
from autorig.rig.build.muscles.making import make_muscles
from autorig.rig.build.shapes.making import make_shapes
from autorig.rig.posing import FapMap
from autorig.rig.record import Rig

_NOSE_BASE = Point.NOSE_BASE
_REACH_BY_GROUP = {2: 0.55, 4: 0.8, 5: 0.87, 9: 0.5, 10: 0.63}  # eye separations: chin, brows, cheeks, nose, ears
_PUSHES = {
    16: Point.LOWER_LIP,
    17: Point.UPPER_LIP,
}  # the outer lip has no FAP of its own along z, so it goes with the inner
_PIVOT_FROM_EYES = (0.0, -0.75, -1.4)  # eye separations
_LID_MARGIN = 1.2  # cm from a lid's edge in which other FAPs die away, so that they do not open a shut eye
_SMALLEST_UNIT = 0.05  # cm
_UNIT_POINTS = {
    "ES0": "FP3_5 and FP3_6",
    "ENS0": "FP3_5 and FP9_15",
    "MNS0": "FP9_15 and FP2_2",
    "MW0": "FP8_3 and FP8_4",
    "IRISD0": "FP3_1 to FP3_4, on open eyes",
}


def rig_from_clusters(model: KthModel) -> Rig:
    """The rig of a model in any unit and pose. Its vertices keep their order."""
    if missing := [name for name in CORE_POINTS if name not in model.clusters and name != _NOSE_BASE]:
        names = ", ".join(f"FP{name.replace('.', '_')} ({POINTS[name].name})" for name in missing[:4])
        more = f" and {len(missing) - 4} more" if len(missing) > 4 else ""
        raise InputError(f"{model.source}: no cluster is given for {names}{more}. Add each with its vertices.")
    to_rig = find_frame(model)
    model = in_frame(model, to_rig)
    parts = find_parts(model, _positions(model))
    model = _completed(model, parts)
    at = _positions(model)
    fapu = measure_units(at)
    for unit, length in fapu.items():
        if length < _SMALLEST_UNIT:
            raise InputError(f"{model.source}: {unit} comes out as {length:.2f} cm. Check {_UNIT_POINTS[unit]}.")
    following = tie_to_skin(model, parts)
    leaders = {name: following.leader[cluster] for name, cluster in model.clusters.items()}
    eyes = [measure_eye(model, parts, side, at, np.r_[leaders[side.upper], leaders[side.lower]]) for side in SIDES]
    points = {
        name: SurfacePoint(tuple(cluster.tolist()), (1 / len(cluster),) * len(cluster))
        for name, cluster in {**eyes[0].corners, **eyes[1].corners, **model.clusters}.items()
    }
    rig = Rig(
        mesh=model.mesh,
        parts=parts.roles,
        points=points,
        pivot=np.array(_PIVOT_FROM_EYES) * fapu["ES0"],
        markers=model.markers,
        fapu=fapu,
        jaw=model.jaw,
        maps=make_exact(_maps(model, parts, following, eyes, fapu), points, len(model.mesh.vertices)),
        scene=model.scene,
        to_rig=to_rig,
        tags=model.tags,
        notes=model.notes,
    )
    return replace(rig, shapes=make_shapes(rig), muscles=make_muscles(rig), reasons=tuple(_reasons(rig)))


def _positions(model: KthModel) -> dict[str, Floats]:
    return {name: model.mesh.vertices[cluster].mean(0) for name, cluster in model.clusters.items()}


def _completed(model: KthModel, parts: Parts) -> KthModel:
    """The model with the points that its geometry gives away: the tongue's, the nose's base, pupils on eyeballs."""
    vertices, at, notes = model.mesh.vertices, _positions(model), list(model.notes)
    clusters = tongue_points(vertices, parts.tongue) | dict(model.clusters)
    clusters.pop(PIVOT, None)
    if _NOSE_BASE not in clusters:
        rise = at[Point.NOSE_TIP][1] - at[Point.UPPER_LIP_INNER][1]
        height = at[Point.UPPER_LIP_INNER][1] + np.clip(model.units.get("MNS0", 0.65 * rise), 0.4 * rise, 0.9 * rise)
        skin = np.flatnonzero(parts.skin & ~parts.in_mouth)
        offsets = (vertices[skin] - [at[Point.UPPER_LIP][0], height, at[Point.UPPER_LIP][2]]) * [1, 1, 0.3]
        clusters[_NOSE_BASE] = skin[[np.linalg.norm(offsets, axis=1).argmin()]]
        notes.append("FP9_15, the base of the nose, has no cluster. It was placed between the lip and the nose tip.")
    for side in SIDES:
        ball = np.flatnonzero(parts.eyes & (side.sign * vertices[:, 0] > 0))
        if len(ball) and not parts.eyes[clusters[side.pupil]].all():
            x, y, z = (vertices[ball] - model.markers[side.marker]).T
            clusters[side.pupil] = ball[[np.arctan2(np.hypot(x, y), z).argmin()]]
            notes.append(
                f"The cluster of {POINTS[side.pupil].name} was not on the eyeball, and was moved to its front."
            )
    if not len(model.jaw):
        notes.append("There is no JAW cluster, so the jaw is taken to be the chin and the lower lip.")
    return replace(model, clusters=clusters, notes=tuple(notes))


def _maps(
    model: KthModel, parts: Parts, following: Following, eyes: list[Eye], fapu: Mapping[str, float]
) -> dict[int, FapMap]:
    """All 66 maps. Most are made on the skin, for every vertex, and then passed on to the parts that follow it."""
    vertices, surface, at = model.mesh.vertices, parts.surface, _positions(model)
    everything = np.arange(len(vertices))
    held = {name: following.leader[cluster] for name, cluster in model.clusters.items()}
    from_lids = surface.distance(np.concatenate([eye.margins(vertices) for eye in eyes]), _LID_MARGIN)
    free = smoothstep(from_lids, 0, _LID_MARGIN) * off_chin(surface, held)

    on_skin: dict[int, FapMap] = {}
    lips = lip_weights(surface, held, fapu["MW0"])
    for number, fap in FAPS.items():
        if fap.point in lips:
            weights = lips[fap.point] + lips[_PUSHES[number]] if number in _PUSHES else lips[fap.point]
            on_skin[number] = FapMap(everything, weights * free)
        elif fap.group in _REACH_BY_GROUP and fap.point in held:
            reach = _REACH_BY_GROUP[fap.group] * fapu["ES0"]
            on_skin[number] = FapMap(everything, falloff(surface.distance(held[fap.point], reach), reach) * free)
    for eye in eyes:
        on_skin |= lid_motions(model, eye, fapu["IRISD0"], held)

    maps = dict.fromkeys(FAPS, sparse_map(np.zeros(0)))
    for number, reach_of in on_skin.items():
        slide, arc = (None if motion is None else following.of(motion) for motion in (reach_of.slide, reach_of.arc))
        maps[number] = sparse_map(following.of(reach_of.weights), slide, arc)
    maps |= jaw_maps(model, parts, following, jaw_share(model, parts, held, at), at[Point.CHIN], fapu["MNS0"])
    if parts.tongue.any():
        maps |= tongue_maps(vertices, np.flatnonzero(parts.tongue), at)
    for eye in eyes:
        maps |= ball_maps(vertices, eye, at[eye.side.pupil], fapu["IRISD0"])
    return maps | dict.fromkeys((48, 49, 50), FapMap(everything, np.ones(len(vertices))))


def _reasons(rig: Rig) -> Iterator[str]:
    """Points that their FAPs cannot move as the standard says, found by trying."""
    stuck: dict[str, None] = {}
    for number, fap in FAPS.items():
        if fap.kind == "translate" and fap.point in rig.points and (len(rig.maps[number].vertices) or fap.group != 3):
            moved = rig.position(fap.point, rig.pose({number: -FULL_VALUE})) - rig.position(fap.point)
            if abs(moved @ fap.axis / rig.fapu[fap.unit] + 1) > 0.01:
                stuck["FP" + fap.point.replace(".", "_")] = None
    if stuck:
        yield (
            f"{', '.join(stuck)} cannot move as their FAPs say. "
            "Give each point vertices of its own on the skin, and part the lips' vertices if they are joined."
        )
    if not all(len(rig.maps[number].vertices) for number in (23, 24)):
        yield "An eye cannot turn. Put each eyeball in a transform group of type left_eye or right_eye."
