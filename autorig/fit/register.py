"""Lays the template on a scan: an RBF warp, then stiff modes of shape, then free refinement."""

from dataclasses import dataclass

import numpy as np

from autorig.arrays import Flags, Floats
from autorig.fit.anchors import Anchors
from autorig.fit.coarse import ShapeModel
from autorig.fit.matching import Matches, Probes, choose_probes
from autorig.fit.modes import shape_modes
from autorig.fit.refine import add_detail, refine
from autorig.fit.scan import Scan
from autorig.fit.warp import rbf_offsets
from autorig.template.record import Template

# Each step: the radius within which matches are trusted, in cm, and how much softer than at the end they pull.
_APPROACH = ((1.5, 16.0), (1.0, 8.0), (0.6, 4.0), (0.4, 2.0))
_SETTLE = ((0.3, 1.5), (0.2, 1.0), (0.15, 1.0))
_FINISH = ((0.12, 1.0), (0.1, 1.0))
_LID_SPREAD = 0.1  # of a blink: how much the openings of open eyes differ


@dataclass(frozen=True, kw_only=True, eq=False)
class Registration:
    vertices: Floats  # (V, 3) the template as the scan shows it, in the scan's frame
    shut: Flags  # (2,) whether the scan's left and right eye are shut
    strain: float  # the root mean square of the coefficients of shape: how unusual the head is


def warp_template(template: Template, clicks: Anchors) -> Floats:
    """(V, 3) the template, warped through the clicks to within their error."""
    centres = clicks.places @ template.vertices
    misses = clicks.targets - centres
    slack = float((clicks.errors**2).mean() / max((misses**2).mean(), 1e-9))
    return template.vertices + rbf_offsets(template.vertices, centres, misses, reach=3.0, slack=min(slack, 1e3))


def register(
    template: Template, scan: Scan, warped: Floats, anchors: Anchors, shut: Flags | None = None
) -> Registration:
    """Fit the (V, 3) warped template. Without (2,) `shut`, both states of the eyes are tried."""
    probes = choose_probes(template)
    lids = (_LID_SPREAD * template.blinks[:, : template.control_count]).astype(np.float32)
    modes = np.concatenate([shape_modes(template), lids])
    model = ShapeModel(template, modes, probes, scan, anchors)

    def base(state: Flags) -> Floats:
        return warped + template.blinks[state].sum(0)

    state = np.zeros(2, bool) if shut is None else shut
    near, _ = model.solve(base(state), np.zeros(len(modes)), _APPROACH)
    coefficients, matches = model.solve(base(state), near, _SETTLE)
    if shut is None:
        if_shut, shut_matches = model.solve(base(~state), near, _SETTLE)
        state = _looks_shut(_lid_costs(template, probes, matches), _lid_costs(template, probes, shut_matches))
        coefficients = if_shut if state.all() else coefficients
    coefficients, _ = model.solve(base(state), coefficients, _FINISH)
    vertices = refine(template, probes, scan, anchors, model.vertices(base(state), coefficients))
    return Registration(
        vertices=add_detail(template, scan, vertices), shut=state, strain=float(np.sqrt((coefficients**2).mean()))
    )


def _lid_costs(template: Template, probes: Probes, matches: Matches) -> Floats:
    """(2,) how badly the lids of each eye match."""
    costs = matches.costs.clip(0, 0.35)
    return np.array([costs[(eye.levels[probes.vertices] <= 16)].mean() for eye in template.eyes])


def _looks_shut(if_open: Floats, if_shut: Floats) -> Flags:
    """(2,) One eye alone is taken as shut only on much stronger evidence than both together."""
    ratios = if_shut / if_open
    if ratios.mean() < 1.12:
        return np.ones(2, bool)
    return np.asarray(ratios < 0.85)
