"""The binding and the signed distance, on a model whose lip line the fit has missed."""

import numpy as np
import pytest

from autorig.anatomy.binding import bind_mesh
from autorig.anatomy.parts.pieces import under_skin
from autorig.anatomy.parts.recognition import recognise
from autorig.anatomy.subject import Subject
from autorig.fit.scan import prepare_scan
from tests.modelled_head import modelled_head


@pytest.fixture(scope="module")
def model():
    return modelled_head()


@pytest.fixture(scope="module")
def binding(model):
    head, mesh = model.head, model.mesh
    scan = prepare_scan(mesh, mesh.vertices)
    subject = Subject(head=head, source=mesh, scan=scan, anatomy=recognise(head, mesh, scan, {}), overrides={})
    twins = np.full(len(mesh.vertices), -1)
    twins[-1] = 5
    flesh = mesh.vertices_of(mesh.faces_of("skin", "cavity"))
    return bind_mesh(subject, mesh.vertices, twins, flesh, np.ones(len(head.scanned), bool))


def test_each_lip_is_bound_to_the_same_lip_even_where_the_other_is_nearer(model, binding):
    mouth, fitted = model.head.template.mouth, model.head.scanned
    middle = np.abs(model.mesh.vertices[mouth.ring(0), 0]) < 1.2
    upper, lower = mouth.ring(0)[middle & mouth.upper], mouth.ring(0)[middle & mouth.lower]
    on_lower = np.zeros(len(fitted))
    on_lower[mouth.rings[:, mouth.lower]] = 1
    nearest = np.linalg.norm(model.mesh.vertices[lower, None] - fitted, axis=2).argmin(1)
    assert not on_lower[nearest].all()
    assert (binding @ on_lower)[lower] == pytest.approx(1)
    assert (binding @ on_lower)[upper] == pytest.approx(0)


def test_an_offset_reaches_the_face_whole_and_leaves_the_rest(model, binding):
    template = model.head.template
    shares = binding @ np.ones(len(template.vertices))
    assert shares[np.flatnonzero(template.exposed & (template.face > 0.5))] == pytest.approx(1)
    assert not shares[model.vertices_of("hair", "upper_teeth", "left_eye")].any()
    assert (binding @ np.arange(len(template.vertices)))[-1] == 5


def test_teeth_lie_under_the_skin_and_what_is_worn_does_not(model):
    for group, under in (("upper_teeth", True), ("tongue", True), ("brow", False), ("upper_lashes", False)):
        centre = model.mesh.vertices[model.vertices_of(group)].mean(0, keepdims=True)
        assert under_skin(model.head, centre)[0] == under, group
