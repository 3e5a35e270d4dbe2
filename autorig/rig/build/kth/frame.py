"""Brings a KTH model into the rig's frame, and takes left and right from its geometry instead of its names."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from autorig.arrays import Floats, Integers
from autorig.errors import InputError
from autorig.fit.frame import true_scale
from autorig.mesh.normals import unit
from autorig.mesh.similarity import compose, scale_of, transform
from autorig.mpeg4.parts import LEFT_EYE_CENTER, RIGHT_EYE_CENTER
from autorig.mpeg4.points import CORE_POINTS, POINTS, Point
from autorig.rig.build.kth.model import KthModel
from autorig.rig.scene import GeometryNode, Scene, TransformGroup, Vector

_SQUARE_WITHIN = np.cos(np.radians([4, 6]))  # sideways and forward: so near to the file's axes, a head lies on them
_GAZE_WITHIN = np.cos(np.radians(20))


def find_frame(model: KthModel) -> Floats:
    """The (4, 4) similarity into the rig's frame.

    Pairs of points give the sideways axis. Up is from the mouth to the eyes, and forward is where the nose
    points; together they decide which side is the left. The gaze then sets the pitch.
    """
    at = model.positions
    pupils, mouth = (
        (at[Point.LEFT_PUPIL] + at[Point.RIGHT_PUPIL]) / 2,
        (at[Point.LEFT_MOUTH_CORNER] + at[Point.RIGHT_MOUTH_CORNER]) / 2,
    )
    centre = (model.markers[LEFT_EYE_CENTER] + model.markers[RIGHT_EYE_CENTER]) / 2
    across = np.array([at[name] - at[POINTS[name].mirror] for name in CORE_POINTS if name in at])
    left = np.linalg.svd(across)[2][0]
    up = unit(_without(pupils - mouth, left))
    forward = unit(_without(_without(at[Point.NOSE_TIP] - mouth, left), up))
    separation = abs(float((at[Point.LEFT_PUPIL] - at[Point.RIGHT_PUPIL]) @ left))
    if not (up.any() and forward.any() and separation > 1e-6 * np.abs(across).max()):
        raise InputError(f"{model.source}: the pupils, mouth corners and nose tip make no face. Check their clusters.")
    if np.linalg.norm(centre - pupils) > separation:
        raise InputError(f"{model.source}: the eye markers are far from the pupils. Put them at the eyeballs' centres.")
    left = np.cross(up, forward)
    gaze = unit(_without(pupils - centre, left))
    if not (_pupils_on_eyeballs(model) and gaze @ forward > _GAZE_WITHIN):
        gaze = forward
    square = [way for way in (gaze, forward) if (np.abs([left, way]).max(1) > _SQUARE_WITHIN).all()]
    left, forward = np.rint([left, square[0]]) + 0.0 if square else (left, gaze)
    scale = true_scale(abs(float((at[Point.LEFT_PUPIL] - at[Point.RIGHT_PUPIL]) @ left)))
    linear = scale * np.array([left, np.cross(forward, left), forward])
    return compose(linear, -linear @ centre)


def in_frame(model: KthModel, to_rig: Floats) -> KthModel:
    """The model moved by this similarity, with every pair of points, markers and eye groups on its true side."""
    mesh = model.mesh.moved(transform(to_rig, model.mesh.vertices))
    markers = {name: transform(to_rig, position) for name, position in model.markers.items()}
    if markers[LEFT_EYE_CENTER][0] < 0:
        markers[LEFT_EYE_CENTER], markers[RIGHT_EYE_CENTER] = markers[RIGHT_EYE_CENTER], markers[LEFT_EYE_CENTER]
    across = {name: float(mesh.vertices[cluster, 0].mean()) for name, cluster in model.clusters.items()}

    def sided(branch: TransformGroup) -> TransformGroup:
        kind = branch.kind
        held = mesh.vertices_of(mesh.faces_of(*(node.group for node, _ in branch.leaves())))
        if kind in ("left_eye", "right_eye") and held.any():
            kind = "left_eye" if mesh.vertices[held, 0].mean() > 0 else "right_eye"
        children = tuple(node if isinstance(node, GeometryNode) else sided(node) for node in branch.children)
        return TransformGroup(branch.name, kind, children)

    return replace(
        model,
        mesh=mesh,
        scene=replace(_moved_scene(model.scene, to_rig), root=sided(model.scene.root)),
        clusters=_on_true_sides(model.clusters, across),
        markers=markers,
        units={name: length * scale_of(to_rig) for name, length in model.units.items()},
    )


def _pupils_on_eyeballs(model: KthModel) -> bool:
    groups = [node.group for node, kind in model.scene.root.leaves() if kind in ("left_eye", "right_eye")]
    on_eyes = model.mesh.vertices_of(model.mesh.faces_of(*groups))
    return bool(on_eyes[model.clusters[Point.LEFT_PUPIL]].all() and on_eyes[model.clusters[Point.RIGHT_PUPIL]].all())


def _without(vector: Floats, axis: Floats) -> Floats:
    return np.asarray(vector - (vector @ axis) * axis)


def _on_true_sides(by_point: Mapping[str, Integers], across: Mapping[str, float]) -> dict[str, Integers]:
    """Of a pair, the one at the greater x is the left. A point without its twin goes by its own x."""
    sided = {}
    for name, value in by_point.items():
        point = POINTS[name]
        beyond_twin = across[name] - across.get(point.mirror, 0)
        wrong = beyond_twin < 0 if point.name.startswith("left") else beyond_twin > 0
        sided[point.mirror if wrong else name] = value
    return sided


def _moved_scene(scene: Scene, to_rig: Floats) -> Scene:
    scale = scale_of(to_rig)

    def vector(values: Floats) -> Vector:
        x, y, z = values.round(9).tolist()
        return x + 0.0, y + 0.0, z + 0.0

    def turned(direction: Vector) -> Vector:
        return vector(to_rig[:3, :3] @ direction / scale)

    cameras = tuple(
        replace(
            camera,
            position=vector(transform(to_rig, np.array(camera.position))),
            direction=turned(camera.direction),
            up=turned(camera.up),
            near=round(camera.near * scale, 9),
            far=round(camera.far * scale, 9),
        )
        for camera in scene.cameras
    )
    lights = tuple(replace(light, direction=light.direction and turned(light.direction)) for light in scene.lights)
    standard = Scene(root=scene.root)
    return replace(scene, cameras=cameras or standard.cameras, lights=lights or standard.lights)
