"""The way a head takes, from a file to a rig. The command line and the library both come through here."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
from threadpoolctl import threadpool_limits

from autorig.anatomy.complexion import complexion
from autorig.anatomy.head import Head, furnish, honour_clicks
from autorig.anatomy.own_head import own_head
from autorig.anatomy.parts import recognise
from autorig.anatomy.template_mesh import template_mesh, whole_head
from autorig.errors import InputError
from autorig.fit.landmarks import click_places
from autorig.fit.placement import Placement, moved, place_template
from autorig.fit.start import find_start
from autorig.formats.job import read_job
from autorig.formats.template_folder import generic_template, read_template
from autorig.mesh.record import Mesh
from autorig.rig.assembly import Draft, finish, template_draft
from autorig.rig.modelled import adopt
from autorig.rig.own_mesh import own_draft
from autorig.rig.record import Rig, Tags
from autorig.rig.verdict import judged
from autorig.template.record import Template

_CLICK_SLACK, _BROW_SLACK = 0.2, 0.1  # cm that a feature point may be from its click, or from the painted brow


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
    options.progress("Finding the face")
    start = find_start(
        template, source, {name: np.array(said[name]) for name in click_places(template) if name in said}
    )

    options.progress("Fitting the template")
    placement = place_template(template, source, start, tags.landmarks, tags.points)

    options.progress("Adding eyes and a mouth")
    head = _tagged_head(template, placement, tags)
    draft = _draft(head, placement, tags, options)

    options.progress("Making and checking the rig")
    return judged(replace(finish(draft, head, placement.to_head), tags=tags), head, placement)


def _tagged_head(template: Template, placement: Placement, tags: Tags) -> Head:
    clicks, corrections, markers = (
        moved(placement.to_head, each) for each in (tags.landmarks, tags.points, tags.markers)
    )
    head = furnish(
        template, placement.registration.vertices, placement.registration.shut, clicks | corrections | markers
    )
    head = honour_clicks(head, placement.guides.brows if placement.guides else {}, _BROW_SLACK)
    return honour_clicks(honour_clicks(head, clicks, _CLICK_SLACK), corrections, 0)


def _draft(head: Head, placement: Placement, tags: Tags, options: Options) -> Draft:
    source, scan = placement.source, placement.scan
    colours = complexion(head, source, scan)
    if options.mesh == "template":
        return template_draft(head, template_mesh(head, source, scan, colours))
    anatomy = recognise(head, source, scan, tags.parts)
    fitted = template_draft(head, whole_head(head, head.template.skin))
    return adopt(own_draft(fitted, head, own_head(head, source, scan, anatomy, colours), anatomy), anatomy, head, scan)
