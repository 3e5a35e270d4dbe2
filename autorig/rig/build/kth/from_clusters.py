"""A rig from a model that is already tagged: the KTH system's model-creation step.

It takes the path of any modelled head, with two differences: the user's clusters, markers and groups stand in for
the fit and for recognition, and no vertex is moved or added.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from autorig.anatomy.binding import bind_mesh
from autorig.anatomy.parts.lips import LIP_BAND, edge_graph
from autorig.anatomy.subject import Subject
from autorig.anatomy.template_mesh import whole_head
from autorig.errors import InputError
from autorig.mesh.fields import edge_distance, harmonic_fill
from autorig.mesh.point import SurfacePoint
from autorig.mpeg4.face import SIDES
from autorig.mpeg4.faps import FAPS, FULL_VALUE, HEAD_TURNS, FapNumber
from autorig.mpeg4.parts import IN_MOUTH, JAW_CENTER, Role
from autorig.mpeg4.points import CORE_POINTS, PIVOT, POINTS, Point
from autorig.mpeg4.units import measure_units
from autorig.rig.build.assembly import Draft, template_draft
from autorig.rig.build.kth.frame import find_frame, in_frame
from autorig.rig.build.kth.model import KthModel
from autorig.rig.build.kth.parts import Parts, find_parts
from autorig.rig.build.kth.subject import told_subject
from autorig.rig.build.maps.exact import make_exact
from autorig.rig.build.maps.parts import columns_of, jaw_maps, sparse_map
from autorig.rig.build.modelled.edits import point_on
from autorig.rig.build.modelled.eyes import with_eye_maps
from autorig.rig.build.modelled.mouth import tongue_points, with_mouth_maps
from autorig.rig.build.muscles.making import make_muscles
from autorig.rig.build.own_mesh import carried_maps, moving_vertices
from autorig.rig.build.shapes.making import make_shapes
from autorig.rig.build.shapes.transfer import Transfer
from autorig.rig.record import Rig
from autorig.template.record import Template

_PIVOT_FROM_EYES = (0.0, -0.75, -1.4)  # eye separations
_JAW_REACH = 3.0  # cm along the skin, in which the user's JAW set corrects the template's jaw
_SHORTEST_JAW = 4.0  # cm from the chin back to the hinge; a marker that is nearer would leave no lever
_SMALLEST_UNIT = 0.05  # cm
_EXACT_WITHIN = 0.01  # of a FAP's unit
_UNIT_POINTS = {
    "ES0": "FP3_5 and FP3_6",
    "ENS0": "FP3_5 and FP9_15",
    "MNS0": "FP9_15 and FP2_2",
    "MW0": "FP8_3 and FP8_4",
    "IRISD0": "FP3_1 to FP3_4, on open eyes",
}


def rig_from_clusters(model: KthModel, template: Template) -> Rig:
    """The rig of a model in any unit and pose. Its vertices keep their order."""
    if missing := [name for name in CORE_POINTS if name not in model.clusters and name != Point.NOSE_BASE]:
        names = ", ".join(f"FP{name.replace('.', '_')} ({POINTS[name].name})" for name in missing[:4])
        more = f" and {len(missing) - 4} more" if len(missing) > 4 else ""
        raise InputError(f"{model.source}: no cluster is given for {names}{more}. Add each with its vertices.")
    to_rig = find_frame(model)
    model = in_frame(model, to_rig)
    parts = find_parts(model)
    model = _completed(model, parts)
    fapu = measure_units(model.positions)
    for unit, length in fapu.items():
        if length < _SMALLEST_UNIT:
            raise InputError(f"{model.source}: {unit} comes out as {length:.2f} cm. Check {_UNIT_POINTS[unit]}.")
    subject = told_subject(model, parts, template)
    points = _points(model, subject)
    draft = _draft(model, parts, subject, points)
    rig = Rig(
        mesh=model.mesh,
        parts=parts.roles,
        points=points,
        pivot=np.array(_PIVOT_FROM_EYES) * fapu["ES0"],
        markers=model.markers,
        fapu=fapu,
        jaw=model.jaw,
        maps=make_exact(draft.maps, points, subject.vertices_of(*IN_MOUTH)),
        scene=model.scene,
        to_rig=to_rig,
        tags=model.tags,
        notes=model.notes,
    )
    rig = replace(rig, muscles=make_muscles(rig))
    return replace(rig, shapes=make_shapes(rig, Transfer(template, draft.binding)), reasons=tuple(_reasons(rig)))


def _completed(model: KthModel, parts: Parts) -> KthModel:
    """The model with the points that its geometry gives away: the nose's base, and pupils on eyeballs."""
    vertices, at, notes = model.mesh.vertices, model.positions, list(model.notes)
    clusters = dict(model.clusters)
    clusters.pop(PIVOT, None)
    if Point.NOSE_BASE not in clusters:
        rise = at[Point.NOSE_TIP][1] - at[Point.UPPER_LIP_INNER][1]
        height = at[Point.UPPER_LIP_INNER][1] + np.clip(model.units.get("MNS0", 0.65 * rise), 0.4 * rise, 0.9 * rise)
        skin = np.flatnonzero(parts.skin & ~parts.in_mouth)
        offsets = (vertices[skin] - [at[Point.UPPER_LIP][0], height, at[Point.UPPER_LIP][2]]) * [1, 1, 0.3]
        clusters[Point.NOSE_BASE] = skin[[np.linalg.norm(offsets, axis=1).argmin()]]
        notes.append("FP9_15, the base of the nose, has no cluster. It was placed between the lip and the nose tip.")
    for side in SIDES:
        ball = np.flatnonzero(parts.eyes & (side.sign * vertices[:, 0] > 0))
        if len(ball) and not parts.eyes[clusters[side.pupil]].all():
            x, y, z = (vertices[ball] - model.markers[side.eye_centre]).T
            clusters[side.pupil] = ball[[np.arctan2(np.hypot(x, y), z).argmin()]]
            notes.append(
                f"The cluster of {POINTS[side.pupil].name} was not on the eyeball, and was moved to its front."
            )
    if not len(model.jaw):
        notes.append("There is no JAW cluster, so the jaw is taken to be where the template's is.")
    return replace(model, clusters=clusters, notes=tuple(notes))


def _points(model: KthModel, subject: Subject) -> dict[str, SurfacePoint]:
    """The clusters, and where there is none the corners of the eyes and the points of the tongue."""
    vertices, triangles, anatomy = model.mesh.vertices, model.mesh.triangles, subject.anatomy
    tongue, skin = (triangles[anatomy.triangles_of(role)] for role in (Role.TONGUE, Role.SKIN))
    points = tongue_points(vertices, tongue) if len(tongue) else {}
    for side, rims in zip(SIDES, anatomy.lids, strict=True):
        assert rims is not None
        for name, end in zip((side.eye_inner, side.eye_outer)[:: side.sign], (0, -1), strict=True):
            points[name] = point_on(vertices, skin, (rims.upper[end] + rims.lower[end]) / 2)
    return points | {
        name: SurfacePoint(tuple(cluster.tolist()), (1 / len(cluster),) * len(cluster))
        for name, cluster in model.clusters.items()
    }


def _draft(model: KthModel, parts: Parts, subject: Subject, points: Mapping[str, SurfacePoint]) -> Draft:
    """With all 66 maps, not yet exact."""
    head, anatomy, count = subject.head, subject.anatomy, len(model.mesh.vertices)
    fitted = template_draft(head, whole_head(head, head.template.skin))
    flesh = subject.vertices_of(Role.SKIN, Role.INNER_MOUTH) | anatomy.follows
    binding = bind_mesh(subject, model.mesh.vertices, np.full(count, -1), flesh, moving_vertices(fitted)).tocsc()
    maps = carried_maps(fitted, binding, points)
    for side, globe in zip(SIDES, anatomy.globes, strict=True):
        if globe is None:
            maps[side.thrust_fap] = sparse_map(np.zeros(0))
    hinge = model.markers[JAW_CENTER].copy()
    hinge[2] = min(hinge[2], model.positions[Point.CHIN][2] - _SHORTEST_JAW)
    draft = Draft(
        mesh=model.mesh,
        binding=binding,
        parts=parts.roles,
        on_jaw=(),
        points=points,
        markers={**model.markers, JAW_CENTER: hinge},
        jaw=model.jaw,
        maps=maps,
    )
    draft = with_mouth_maps(with_eye_maps(_with_told_jaw(draft, parts, subject), anatomy, subject.scan), subject)
    return replace(draft, maps={**draft.maps, **dict.fromkeys(HEAD_TURNS, sparse_map(np.ones(count)))})


def _with_told_jaw(draft: Draft, parts: Parts, subject: Subject) -> Draft:
    """The jaw turns about the user's marker, and wholly carries the JAW set, the chin and a beard in its group."""
    assert subject.lips is not None
    vertices, copies, chin = draft.mesh.vertices, parts.copies, draft.points[Point.CHIN]
    shares = columns_of(draft.maps[FapNumber.THRUST_JAW], len(vertices))[:, 0]
    carried = np.zeros(len(vertices), bool)
    carried[copies[np.r_[draft.jaw, chin.vertices, np.flatnonzero(parts.on_jaw & subject.anatomy.follows)]]] = True
    graph = edge_graph(vertices, subject.scan.triangles)
    kept = np.isinf(edge_distance(graph, np.flatnonzero(carried), _JAW_REACH)) | (subject.lips.distance < LIP_BAND / 2)
    graph.data = 1 / graph.data
    shares = (shares + harmonic_fill(graph, carried | kept, carried * (1 - shares))[copies]).clip(0, 1)
    return replace(
        draft, maps={**draft.maps, **jaw_maps(vertices, shares, draft.markers[JAW_CENTER], chin.of(vertices))}
    )


def _reasons(rig: Rig) -> Iterator[str]:
    """Points that their FAPs cannot move as the standard says, found by trying."""
    stuck: dict[str, None] = {}
    for number, fap in FAPS.items():
        if fap.kind == "translate" and fap.point in rig.points and (len(rig.maps[number].vertices) or fap.group != 3):
            moved = rig.position(fap.point, rig.pose({number: -FULL_VALUE})) - rig.position(fap.point)
            if abs(moved @ fap.axis / rig.fapu[fap.unit] + 1) > _EXACT_WITHIN:
                stuck["FP" + fap.point.replace(".", "_")] = None
    if stuck:
        yield (
            f"{', '.join(stuck)} cannot move as their FAPs say. "
            "Give each point vertices of its own on the skin, and part the lips' vertices if they are joined."
        )
    if not all(len(rig.maps[side.yaw_fap].vertices) for side in SIDES):
        yield "An eye cannot turn. Put each eyeball in a transform group of type left_eye or right_eye."
