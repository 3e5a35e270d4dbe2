"""Lays the template on a scan: an RBF warp, then stiff modes of shape, then free refinement."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from autorig.arrays import Flags, Floats
from autorig.cores import shared
from autorig.fit.anchors import Anchors, anchor_neck, anchor_seam
from autorig.fit.coarse import ShapeModel
from autorig.fit.colour_cues import anchor_eye_ends, anchor_lip_line, eye_contrasts, has_red_lips
from autorig.fit.expression import Guess, Weights, offsets_of
from autorig.fit.guides import Guides
from autorig.fit.landmarks import ENOUGH_CLICKS
from autorig.fit.matching import Matches, Probes, choose_probes
from autorig.fit.refine import add_detail, mend_ears, refine
from autorig.fit.scan import Scan
from autorig.fit.warp import rbf_offsets
from autorig.mesh.record import Mesh
from autorig.mpeg4.face import SIDES
from autorig.template.lips import lip_gap
from autorig.template.record import Template

# Each step: the radius within which matches are trusted, in cm, and how much softer than at the end they pull.
_APPROACH = ((1.5, 16.0), (1.0, 8.0), (0.6, 4.0), (0.4, 2.0))
_SETTLE = ((0.3, 1.5), (0.2, 1.0), (0.15, 1.0))
_FINISH = ((0.12, 1.0), (0.1, 1.0))
_LID_SPREAD = 0.1  # of a blink: how much the openings of open eyes differ
_EVEN_RATIO = 1.15  # of shut to open costs; above 1, as the shut trial starts from the open one
_SURE = 0.15  # of openness. One eye is taken to differ from the other only on evidence as strong as this
_LID_RINGS, _SOCKET_RINGS = 8, 16  # from an eye's rim: the lids, and the skin round them too
_SQUINT = 0.5  # cm between the detector's lids; it misplaces an eye that it reads as narrower
_PARTED = 0.38  # cm between the detector's lip edges; shut lips read up to 0.25
_PARTING = {"jawOpen": 0.3} | {lip + side.suffix: 0.4 for lip in ("mouthUpperUp", "mouthLowerDown") for side in SIDES}


@dataclass(frozen=True, kw_only=True, eq=False)
class Registration:
    vertices: Floats  # (V, 3) the template as the scan shows it, in the scan's frame
    shut: Flags  # (2,) whether the scan's left and right eye are shut
    openness: Floats  # (2,) the evidence for that: about -0.15 for a shut eye, 0.2 for an open one, 0 in doubt
    strain: float  # the root mean square of the coefficients of shape: how unusual the head is
    expression: Weights = field(default_factory=dict)  # what `vertices` hold of one, if it was asked for


def warp_template(template: Template, anchors: Anchors) -> Floats:
    """(V, 3) the template, warped through the anchors to within their error."""
    centres = anchors.places @ template.vertices
    misses = anchors.targets - centres
    slack = min(float(np.median(anchors.errors) ** 2 / max((misses**2).mean(), 1e-9)), 1e3)
    offsets = rbf_offsets(template.vertices[: template.control_count], centres, misses, reach=3.0, slack=slack)
    return np.asarray(template.vertices + template.subdivision @ offsets)


def register(
    template: Template,
    scan: Scan,
    clicks: Anchors,
    guides: Guides | None = None,
    painted: Mesh | None = None,
    open_hint: Floats | float = 0,
    guesses: Sequence[Guess] = (),
) -> Registration:
    """Fit the template by the clicks, the guides and the surface. `painted` is the input, if it has colour.

    `open_hint` is added to the evidence that each eye is open. The strengths of the `guesses` are fitted too.
    """
    probes, count = choose_probes(template), template.control_count
    opened = any("jawOpen" in guess.shapes for guess in guesses)
    parted = opened or (guides is not None and guides.lip_gap > _PARTED)
    moving = [*(_LID_SPREAD * template.blinks[:, :count])]
    moving += [spread * template.expressions[name] for name, spread in _PARTING.items() if parted and not opened]
    moving += [guess.spread * offsets_of(template, guess.shapes) for guess in guesses]
    model = ShapeModel(template, moving, probes, scan)
    expected = template.subdivision @ offsets_of(template, _weights(guesses, np.zeros(len(guesses))))
    warped = expected + template.vertices
    if len(clicks.targets) >= ENOUGH_CLICKS:
        warped = expected + warp_template(template, replace(clicks, targets=clicks.targets - clicks.places @ expected))
    anchors = clicks + anchor_neck(template)
    if not parted:
        anchors += anchor_seam(template, template.mouth)
    on_lids = []
    if guides is not None:  # the detector reads shut eyes as open, so its lids wait until their state is known
        near_eye = [guides.anchors.places @ (eye.levels <= _LID_RINGS) > 0 for eye in template.eyes]
        anchors += guides.anchors.only(~(near_eye[0] | near_eye[1]))
        on_lids = [guides.anchors.only(chosen) for chosen in near_eye]

    near, _ = model.solve(warped, anchors, np.zeros(model.count), _APPROACH)
    seams = [anchor_seam(template, eye) for eye in template.eyes]
    (if_open, open_matches), (if_shut, shut_matches) = shared(
        lambda base: model.solve(base, anchors, near, _SETTLE), (warped, warped + template.blinks.sum(0))
    )
    ratios = _lid_costs(template, probes, shut_matches) / _lid_costs(template, probes, open_matches)
    openness = ratios - _EVEN_RATIO + open_hint
    if painted is not None:
        openness += _openness_by_colour(template, painted, scan, model.vertices(warped, if_open))
    shut = np.ones(2, bool) if openness.mean() < 0 and openness.max() < _SURE else openness < -_SURE
    narrow = shut | (False if guides is None else guides.lid_gaps < _SQUINT)
    for side in range(2):
        if shut[side] or (on_lids and not narrow[side]):
            anchors += seams[side] if shut[side] else on_lids[side]

    base, coefficients = warped + template.blinks[shut].sum(0), if_shut if shut.all() else if_open
    clicked = np.array([(clicks.places @ (eye.levels <= _LID_RINGS) > 0).any() for eye in template.eyes])
    if painted is not None and (narrow & ~clicked).any():
        anchors += anchor_eye_ends(template, painted, scan, model.vertices(base, coefficients), narrow & ~clicked)
    coefficients, _ = model.solve(base, anchors, coefficients, _FINISH)
    vertices = model.vertices(base, coefficients)
    if painted is not None and not parted:
        anchors += anchor_lip_line(template, painted, scan, vertices)
    vertices = mend_ears(template, add_detail(template, scan, refine(template, probes, scan, anchors, vertices)))
    return Registration(
        vertices=vertices,
        shut=shut,
        openness=openness,
        strain=float(np.sqrt((coefficients**2).mean())),
        expression=_lips_met(template, vertices, _weights(guesses, coefficients[len(coefficients) - len(guesses) :])),
    )


def _weights(guesses: Sequence[Guess], coefficients: Floats) -> dict[str, float]:
    """Of each shape, where each guess's strength is off by so many of its spreads."""
    weights: dict[str, float] = defaultdict(float)
    for guess, coefficient in zip(guesses, coefficients.tolist(), strict=True):
        for name, weight in guess.shapes.items():
            weights[name] += weight * max(guess.strength + guess.spread * coefficient, 0)
    return {name: weight for name, weight in weights.items() if weight or name == "jawOpen"}


def _lips_met(template: Template, vertices: Floats, weights: dict[str, float]) -> Weights:
    """With as much more jaw as it takes to shut the lips, if they were parted."""
    if "jawOpen" not in weights:
        return weights

    def gap(more: float) -> float:
        offsets = template.subdivision @ offsets_of(template, weights | {"jawOpen": weights["jawOpen"] + more})
        return float(np.quantile(lip_gap(vertices - offsets, template.mouth), 0.75))

    return weights | {"jawOpen": max(weights["jawOpen"] + 0.1 * gap(0) / max(gap(0) - gap(0.1), 0.1), 0)}


def _lid_costs(template: Template, probes: Probes, matches: Matches) -> Floats:
    """(2,) how badly the lids of each eye match."""
    costs = matches.costs.clip(0, 0.35)
    return np.array([costs[eye.levels[probes.vertices] <= _SOCKET_RINGS].mean() for eye in template.eyes])


def _openness_by_colour(template: Template, painted: Mesh, scan: Scan, vertices: Floats) -> Floats:
    """(2,) at the (V, 3) open fit. An evenly coloured eye is shut on a person, but on a statue it says nothing."""
    if_even = -0.3 if has_red_lips(template, painted, scan, vertices) else 0
    contrasts = eye_contrasts(template, painted, scan, vertices)
    return np.asarray(np.interp(contrasts, (0.1, 0.2, 0.3, 0.5), (if_even, 0, 0, 0.3)))
