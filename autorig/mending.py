"""Builds a rig, poses it, and tries another way where that shows a fault."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from autorig.anatomy.complexion import Complexion, complexion
from autorig.anatomy.doubts import EYES, MOUTH, Doubt
from autorig.anatomy.graft.own_head import own_head
from autorig.anatomy.head import Head
from autorig.anatomy.parts.flat_eyes import Drawing
from autorig.anatomy.parts.recognition import Anatomy, Trust
from autorig.anatomy.subject import studied
from autorig.anatomy.template_mesh import template_mesh, whole_head
from autorig.arrays import Floats
from autorig.cores import Offer, has_partner
from autorig.fit.placement import Placement, moved
from autorig.mesh.similarity import scale_of
from autorig.render.preview import start_preview
from autorig.rig.build.assembly import Draft, bare_rig, finish, template_draft
from autorig.rig.build.modelled.adoption import adopt
from autorig.rig.build.own_mesh import own_draft
from autorig.rig.build.relaxing import carried_expression, with_way_back
from autorig.rig.build.trims.adding import with_trims
from autorig.rig.posing import with_strengths
from autorig.rig.record import Rig, Tags
from autorig.rig.trial_poses import TRIAL_SHAPES
from autorig.rig.verdict.poses import pose_doubts, tearing

_WORST = 3  # the level beyond which a fault counts no more
_GENTLER = (0.85, 0.7)  # of a shape's full strength


@dataclass(frozen=True, eq=False)
class Attempt:
    rig: Rig
    doubts: list[Doubt]  # from building it and from posing it

    def faults(self, *places: str) -> float:
        """0 if there is none, in these places or else anywhere."""
        levels = (doubt.level for doubt in self.doubts if not places or doubt.place in places)
        return sum(min(level, _WORST) for level in levels if level > 1)


def build_on_template(head: Head, placement: Placement) -> Attempt:
    source, scan = placement.source, placement.scan
    return _tried(
        template_draft(head, template_mesh(head, source, scan, complexion(head, source, scan))), head, placement
    )


def build_on_own_mesh(head: Head, placement: Placement, tags: Tags, drawing: Drawing) -> Attempt:
    """With as much of the model's own anatomy as works."""
    colours = complexion(head, placement.source, placement.scan)
    trust = Trust()
    best, anatomy = _on_own_mesh(head, placement, tags, drawing, colours, trust)
    for places, doubted, note in _other_ways(anatomy):
        if best.faults(*places):
            attempt = _on_own_mesh(head, placement, tags, drawing, colours, replace(trust, **{doubted: False}))[0]
            if attempt.faults() < best.faults():
                trust = replace(trust, **{doubted: False})
                best = replace(attempt, rig=replace(attempt.rig, notes=(*attempt.rig.notes, note)))
    return _gentler(best, placement) if best.faults() else best


def _other_ways(anatomy: Anatomy) -> Iterator[tuple[tuple[str, ...], str, str]]:
    """Where a fault must be, which field of Trust to give up for it, and what the user is then told."""
    if anatomy.lips is not None:
        yield (MOUTH,), "lips", "The model's own lips did not open well."
    if anatomy.has_teeth:
        yield (MOUTH,), "teeth", "The model's own teeth and tongue did not work, so they were replaced."
    if any(anatomy.lids) and not anatomy.stylised:
        yield EYES, "lids", "The model's own lids did not shut well, so they were made another way."


def _on_own_mesh(
    head: Head, placement: Placement, tags: Tags, drawing: Drawing, colours: Complexion, trust: Trust
) -> tuple[Attempt, Anatomy]:
    overrides = moved(placement.to_head, {**tags.points, **tags.markers})
    on_template = Offer(lambda: template_draft(head, whole_head(head, head.template.skin)))
    subject = studied(head, placement.source, placement.scan, tags.parts, overrides, trust, drawing)
    own, fitted = own_head(subject, colours), on_template.result()
    draft = adopt(own_draft(fitted, subject, own), fitted, subject)
    return _tried(draft, head, placement), subject.anatomy


def _to_head(rig: Rig, placement: Placement) -> Floats:
    return np.asarray(placement.to_head @ np.linalg.inv(rig.to_rig))


def _tried(draft: Draft, head: Head, placement: Placement) -> Attempt:
    bare = bare_rig(draft, head, placement.to_head)
    if has_partner():  # the rest is work for one core
        start_preview(with_trims(bare, head.template))
    rig = finish(bare, draft, head)
    to_head = _to_head(rig, placement)
    if head.expressed is not None:
        offsets = carried_expression(head, draft.binding) / scale_of(to_head)
        rig = with_way_back(rig, offsets, placement.registration.expression)
    return Attempt(rig, [*draft.doubts, *pose_doubts(rig, to_head)])


def _gentler(attempt: Attempt, placement: Placement) -> Attempt:
    """With those shapes weakened that fold the skin, if that mends it. Lids must still shut, so theirs stay."""
    rig, to_head = attempt.rig, _to_head(attempt.rig, placement)
    pairs = zip(TRIAL_SHAPES, tearing(rig, to_head), strict=True)
    names = [name for weights, level in pairs if level > 1 for name in weights if not name.startswith("eye")]
    for share in _GENTLER if names else ():
        undoing = ["mouthClose"] if "jawOpen" in names else []
        strengths = dict.fromkeys((*names, *undoing), share)
        note = f"{', '.join(strengths)}: weakened to {share:.0%}, as the skin folded."
        gentle = replace(rig, shapes=with_strengths(rig.shapes, strengths), notes=(*rig.notes, note))
        if max(tearing(gentle, to_head)) <= 1:
            built = [doubt for doubt in attempt.doubts if doubt.built]
            return Attempt(gentle, [*built, *pose_doubts(gentle, to_head)])
    return attempt
