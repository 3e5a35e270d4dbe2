"""Makes a model's own eyes and mouth work."""

from dataclasses import replace

from autorig.anatomy.subject import Subject
from autorig.mpeg4.parts import Role
from autorig.mpeg4.points import PIVOT, Point
from autorig.rig.build.assembly import Draft
from autorig.rig.build.maps.parts import head_maps
from autorig.rig.build.modelled.cavity import with_cavity
from autorig.rig.build.modelled.drawn_eyes import with_drawn_eyes
from autorig.rig.build.modelled.edits import corrected
from autorig.rig.build.modelled.eyes import adopt_eyes
from autorig.rig.build.modelled.lips import RIM_POINTS, adopt_lips
from autorig.rig.build.modelled.mouth import adopt_mouth


def adopt(draft: Draft, fitted: Draft, subject: Subject) -> Draft:
    """The draft with points, markers and maps on the input's own anatomy. The input's vertices come first in it.

    `fitted` is the template's draft. Corrected points and markers stay where the user put them.
    """
    anatomy, scan, overrides = subject.anatomy, subject.scan, subject.overrides
    if set(anatomy.parts.values()) <= {Role.SKIN, Role.OTHER} and not (anatomy.lips or any(anatomy.lids)):
        return draft
    if anatomy.drawn:
        draft = with_drawn_eyes(draft, list(filter(None, anatomy.lids)), list(filter(None, anatomy.globes)))
    else:
        draft = adopt_eyes(draft, anatomy, scan, overrides)
    if subject.lips is not None:
        draft = with_cavity(adopt_lips(draft, subject.lips, subject.head), fitted, subject)
        draft = corrected(draft, overrides, RIM_POINTS)
    draft = adopt_mouth(draft, subject)
    vertices = draft.mesh.vertices
    turns = head_maps(vertices, draft.markers[PIVOT], draft.points[Point.CHIN].of(vertices))
    return replace(draft, maps={**draft.maps, **turns})
