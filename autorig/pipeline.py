"""The way a head takes, from a file to a rig. The command line and the library both come through here."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
from threadpoolctl import threadpool_limits

from autorig.anatomy.complexion import complexion
from autorig.anatomy.head import furnish, honour_clicks
from autorig.anatomy.own_head import own_head
from autorig.anatomy.parts import recognise
from autorig.anatomy.template_mesh import template_mesh, whole_head
from autorig.arrays import Floats
from autorig.errors import InputError
from autorig.fit.anchors import anchor_clicks
from autorig.fit.frame import square_frame
from autorig.fit.landmarks import ENOUGH_CLICKS, align, click_places
from autorig.fit.register import register, warp_template
from autorig.fit.scan import prepare_scan
from autorig.formats.job import read_job
from autorig.formats.template_folder import generic_template, read_template
from autorig.mesh.record import Mesh
from autorig.mesh.similarity import transform
from autorig.rig.assembly import finish, template_draft
from autorig.rig.modelled import adopt
from autorig.rig.own_mesh import own_draft
from autorig.rig.record import Position, Rig, Tags
from autorig.template.record import Template

_CLICK_ERROR, _CORRECTION_ERROR = 0.16, 0.04  # cm
_CLICK_SLACK = 0.2  # cm that a feature point may be from its click


@dataclass(frozen=True, kw_only=True)
class Options:
    mesh: Literal["own", "template"] = "own"
    template: Path | None = None
    max_triangles: int = 300_000
    progress: Callable[[str], None] = lambda step: None


def fit_file(head: Path, landmarks: Path | Mapping[str, Any] | None, previous: Path | None, options: Options) -> Rig:
    options.progress(f"Reading {head.name}")
    template = generic_template() if options.template is None else read_template(options.template)
    job = read_job(head, landmarks, previous)
    try:
        with threadpool_limits(1):  # the matrices are small, and threads only wait for each other
            rig = fit_mesh(job.mesh, job.tags, template, options)
    except InputError as error:
        raise InputError(f"{job.blamed}: {error}") from error
    return replace(rig, notes=job.notes + rig.notes)


def fit_mesh(source: Mesh, tags: Tags, template: Template, options: Options) -> Rig:
    said = {**tags.landmarks, **tags.points, **tags.markers}
    clicks = {name: np.array(said[name]) for name in click_places(template) if name in said}
    if len(clicks) < ENOUGH_CLICKS:
        raise InputError("too few landmarks")
    to_template = align(template, source, clicks)

    options.progress("Fitting the template")
    scan = prepare_scan(source, transform(to_template, source.vertices))
    anchors = anchor_clicks(template, _moved(to_template, tags.landmarks), _CLICK_ERROR)
    anchors += anchor_clicks(template, _moved(to_template, tags.points), _CORRECTION_ERROR)
    registration = register(template, scan, warp_template(template, anchors), anchors)

    options.progress("Adding eyes and a mouth")
    squaring = square_frame(template, registration.vertices)
    to_head = squaring @ to_template
    scan = scan.moved(squaring)
    head = furnish(template, transform(squaring, registration.vertices), registration.shut, _moved(to_head, said))
    head = honour_clicks(head, _moved(to_head, tags.landmarks), _CLICK_SLACK)
    head = honour_clicks(head, _moved(to_head, tags.points), 0)
    source = source.moved(scan.vertices)
    colours = complexion(head, source, scan)

    options.progress("Making the weights")
    if options.mesh == "template":
        draft = template_draft(head, template_mesh(head, source, scan, colours))
    else:
        anatomy = recognise(head, source, scan, tags.parts)
        fitted = template_draft(head, whole_head(head, template.skin))
        draft = own_draft(fitted, head, own_head(head, source, scan, anatomy, colours), anatomy)
        draft = adopt(draft, anatomy, head, scan)
    rig = finish(draft, head, to_head)
    return replace(rig, tags=tags)


def _moved(matrix: Floats, positions: Mapping[str, Position]) -> dict[str, Floats]:
    return {name: transform(matrix, np.array(position)) for name, position in positions.items()}
