"""The template as a modelled head, with separate organs, lashes, brows and hair. In cm.

Its rings are known, so a test can spoil one lip or lid. `tests.sculpted` has a head that owes the template nothing.
"""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from autorig.anatomy.head import Head, furnish
from autorig.anatomy.parts.recognition import recognise
from autorig.fit.scan import prepare_scan
from autorig.formats.templates.folder import generic_template
from autorig.mesh.material import Material
from autorig.mesh.normals import vertex_normals
from autorig.mesh.record import Mesh, join
from autorig.mpeg4.points import FIVE_CLICKS
from autorig.pipeline import Options, fit_mesh
from autorig.rig.record import Tags

PLAIN = Material(name="plain")
FIT_ERROR = np.array([0.03, -0.12, 0.03])  # so the fitted lip line and lids are not where the model's are


@dataclass(frozen=True)
class Model:
    mesh: Mesh  # each group is named for what it is
    head: Head  # as a fit would find it

    def vertices_of(self, *groups):
        return np.flatnonzero(self.mesh.vertices_of(self.mesh.faces_of(*groups)))

    def without(self, *groups):
        return replace(self, mesh=self.mesh.with_faces(~self.mesh.faces_of(*groups)))


def _furnished(template, vertices):
    return furnish(template, vertices, np.zeros(2, bool), template.points, {})


def _strip(name, *rows):
    count = len(rows[0])
    first = (np.arange(count - 1) + count * np.arange(len(rows) - 1)[:, None]).ravel()
    return Mesh.from_faces(np.vstack(rows), first[:, None] + np.array([0, 1, count + 1, count]), group=name)


@cache
def modelled_head():
    template = generic_template()
    identity = next(iter(template.identities.values()))
    truth = _furnished(template, template.vertices + 0.5 * template.subdivision @ identity)
    vertices, normals = truth.neutral, vertex_normals(truth.neutral, template.skin.triangles)
    cavity = (template.mouth.levels[template.quads] <= -3).all(1)
    meshes = [replace(template.skin.moved(vertices), groups=("skin", "cavity"), face_groups=cavity.astype(int))]
    meshes += [organ.mesh for organ in truth.organs.values()]

    eye = template.eyes[0]
    for name, spokes, droop in (("upper_lashes", eye.upper, -0.6), ("lower_lashes", eye.lower, -0.3)):
        roots = vertices[eye.ring(2)[spokes]][4:-4] + np.array([0, 0, 0.01])
        meshes.append(_strip(name, *(roots + share * np.array([0, droop, 0.7]) for share in (0, 0.5, 1))))
    brow = np.linspace(truth.position("4.1"), truth.position("4.3"), 6) + np.array([0, 0, 0.2])
    meshes.append(_strip("brow", brow - (0, 0.2, 0), brow + np.array([0, 0.2, 0])))
    scalp = template.skin.moved(vertices + 0.3 * normals)
    scalp = scalp.with_faces((vertices[template.quads, 1] > truth.position("4.3")[1] + 1.5).all(1))
    meshes.append(replace(scalp, groups=("hair",)))
    ball = truth.organs[next(iter(truth.organs))].mesh
    shell = truth.eyes[0].ball.centre + 1.005 * (ball.vertices - truth.eyes[0].ball.centre)
    meshes = [replace(mesh, materials=(PLAIN,), face_materials=0 * mesh.face_materials) for mesh in meshes]
    meshes.append(replace(ball.moved(shell), groups=("cornea",), materials=(Material(name="clear", opacity=0.1),)))
    return Model(join(meshes), _furnished(template, vertices + FIT_ERROR))


def merged(mesh, name="tongue"):
    """One group, wrongly named."""
    return replace(mesh, groups=(name,), face_groups=0 * mesh.face_groups)


def recognised(model, mesh=None, overrides=None):
    mesh = model.mesh if mesh is None else mesh
    return recognise(model.head, mesh, prepare_scan(mesh, mesh.vertices), overrides or {})


def rigged(model, mesh=None, **corrections):
    """Through the pipeline, from one wrongly named group and five clicks. `corrections` are more fields of the tags."""
    tags = Tags(landmarks={name: tuple(model.head.position(name)) for name in FIVE_CLICKS}, **corrections)
    return fit_mesh(merged(model.mesh if mesh is None else mesh), tags, model.head.template, Options())
