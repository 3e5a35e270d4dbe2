"""Lines a model's mouth with the template's cavity, where its lips lead nowhere. Lengths are cm."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from autorig.anatomy.doubts import MOUTH, flaw
from autorig.anatomy.graft.patches import is_plain
from autorig.anatomy.parts.lips import Lips
from autorig.anatomy.parts.names import unused_name
from autorig.anatomy.subject import Subject
from autorig.arrays import Flags, Floats, Integers
from autorig.mesh.closest import Surface, quick_tree
from autorig.mesh.easing import smoothstep
from autorig.mesh.material import Material
from autorig.mesh.record import Mesh, join
from autorig.mesh.topology import unique_edges
from autorig.mpeg4.faps import FLESH_FAPS
from autorig.mpeg4.parts import Role
from autorig.rig.build.assembly import Draft
from autorig.rig.build.maps.parts import columns_of, map_of
from autorig.rig.build.modelled.edits import role_triangles

_COLOUR = (0.36, 0.12, 0.13)
_BEHIND_TEETH = 2.5  # from the lips; a lining that ends sooner cannot hold teeth
_ROOM = 0.15  # behind and under the organs
_SQUEEZED = np.array([1, 0.6, 2.5])  # the last stretch along each axis, which takes up the rest of the throat
_TUCK = np.array([0, 0.02, 0.02])  # the lining's edge ends within the lip, so that no light passes between them


def with_cavity(draft: Draft, fitted: Draft, subject: Subject) -> Draft:
    """The draft with a cavity from the open edge of its lips, unless they lead to a lining well behind the teeth.

    `fitted` is the template's own draft.
    """
    head, lips, vertices = subject.head, subject.anatomy.lips, draft.mesh.vertices
    template, mouth = head.template, head.template.mouth
    if lips is None or subject.lips is None:
        return draft
    if (subject.scan.vertices[subject.lips.inside, 2] < lips.rims.upper[:, 2].max() - _BEHIND_TEETH).any():
        return draft
    hem = _hem(draft, lips)
    if not (lips.lower[hem].all(1).any() and (~lips.lower[hem]).all(1).any()):
        return replace(draft, doubts=(*draft.doubts, flaw(MOUTH, "its cavity is too shallow to hold teeth")))
    edge = quick_tree(vertices[np.unique(hem)])
    first = min(
        range(-1, -mouth.depth + 2, -1), key=lambda level: edge.query(head.neutral[mouth.ring(level)])[0].mean()
    )
    on_hem = _on_hem(vertices, hem, lips, head.neutral[mouth.ring(first)], mouth.lower)

    quads = template.quads[(mouth.levels[template.quads] <= first).all(1)]
    twins, faces = np.unique(quads, return_inverse=True)
    spokes = np.zeros(len(head.neutral), np.int64)
    spokes[mouth.rings] = np.arange(mouth.rings.shape[1])
    fade = 1 - smoothstep(-mouth.levels[twins], -first, mouth.depth + 1)
    bend = sparse.diags_array(fade) @ on_hem[spokes[twins]]
    straight = fitted.binding[twins] - sparse.diags_array(fade) @ fitted.binding[mouth.ring(first)[spokes[twins]]]

    def continued(model: Any, templates: Any) -> Any:
        """The template's (W, K) values, bent to agree with the model's (V, K) along the edge. Both may be sparse."""
        return bend @ model + straight @ templates

    tuck = np.where(mouth.lower[spokes[twins], None], _TUCK * (1, -1, 1), _TUCK) * fade[:, None]
    name = unused_name(Role.INNER_MOUTH.value, {*draft.mesh.groups, *(each.name for each in draft.mesh.materials)})
    material = draft.mesh.materials[0] if is_plain(draft.mesh) else Material(name=name, colour=_COLOUR)
    lining = _drawn_in(continued(vertices, fitted.mesh.vertices) + tuck, draft)
    cavity = Mesh.from_faces(lining, faces.reshape(-1, 4), group=name, material=material)
    maps = dict(draft.maps)
    for number in FLESH_FAPS:
        if len(maps[number].vertices):
            model, templates = (columns_of(each.maps[number], len(each.mesh.vertices)) for each in (draft, fitted))
            maps[number] = map_of(np.r_[model, continued(model, templates)])
    return replace(
        draft,
        mesh=join([draft.mesh, cavity]),
        binding=sparse.vstack([draft.binding, continued(draft.binding, fitted.binding)], format="csc"),
        parts={**draft.parts, name: Role.INNER_MOUTH},
        maps=maps,
        notes=(*draft.notes, "The model's lips lead to no cavity, so one was added."),
    )


def _drawn_in(lining: Floats, draft: Draft) -> Floats:
    """(N, 3) with the throat no deeper or lower than teeth and tongue need, or it would hang out of a mask."""
    organs = draft.mesh.vertices[np.unique(role_triangles(draft, Role.UPPER_TEETH, Role.LOWER_TEETH, Role.TONGUE))]
    limits = organs.min(0) - _ROOM
    starts = limits + _SQUEEZED
    scales = _SQUEEZED / np.maximum(starts - lining.min(0), _SQUEEZED)
    return np.where((lining < starts) & (False, True, True), starts + scales * (lining - starts), lining)


def _hem(draft: Draft, lips: Lips) -> Integers:
    """(E, 2) the open edges where the lips end."""
    triangles = role_triangles(draft, Role.SKIN, Role.INNER_MOUTH)
    edges, shared = unique_edges(lips.copies[triangles[(triangles < len(lips.copies)).all(1)]])
    return np.asarray(edges[(shared == 1) & (lips.distance[edges] < _BEHIND_TEETH).all(1)])


def _on_hem(vertices: Floats, hem: Integers, lips: Lips, ring: Floats, lower: Flags) -> sparse.csr_array:
    """(S, V) weights: the place on its own lip's edge for each of a ring's (S, 3) vertices."""
    x = vertices[hem, 0]
    aims = ring.copy()
    aims[:, 0] = x.min() + (ring[:, 0] - ring[:, 0].min()) * np.ptp(x) / np.ptp(ring[:, 0])
    corners, weights = np.zeros((len(ring), 3), np.int64), np.zeros((len(ring), 3))
    for is_lower in (False, True):
        edges = hem[(lips.lower[hem] == is_lower).any(1)][:, [0, 1, 1]]
        found = Surface(vertices, edges, 0.02).closest(aims[lower == is_lower])
        corners[lower == is_lower], weights[lower == is_lower] = edges[found.triangle], found.weights
    return sparse.csr_array(
        (weights.ravel(), (np.arange(len(ring)).repeat(3), corners.ravel())), (len(ring), len(vertices))
    )
