"""The way a head takes, from a file to a rig. Commands, the library, batches and the GUI all come through here."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from autorig.errors import InputError
from autorig.fit.derive import derive_template
from autorig.fit.landmarks import click_places
from autorig.fit.start import find_start, on_face, uses_detector
from autorig.fit.survey import Survey, surveyed
from autorig.formats.job import Job
from autorig.formats.templates.folder import generic_template
from autorig.mending import build_on_own_mesh, build_on_template
from autorig.mesh.decimate import decimate
from autorig.mesh.point import SurfacePoint
from autorig.mesh.record import Mesh
from autorig.mesh.similarity import transform
from autorig.mpeg4.parts import IN_MOUTH
from autorig.mpeg4.points import PIVOT
from autorig.refitting import fit_template
from autorig.rig.build.assembly import checked_units
from autorig.rig.build.editing.applying import edited
from autorig.rig.build.maps.exact import make_exact
from autorig.rig.build.muscles.making import make_muscles
from autorig.rig.build.trims.adding import with_trims
from autorig.rig.record import FitOptions, Rig, Tags
from autorig.rig.verdict.judging import judged, poses_judged_again
from autorig.scouting import Scout, await_scout
from autorig.template.record import Template


@dataclass(frozen=True, kw_only=True)
class Options(FitOptions):
    progress: Callable[[str], None] = lambda step: None
    surveys: dict[Hashable, Survey] | None = None  # keeps the last, for whoever fits one mesh again and again
    scout: Scout | None = None  # at work on this mesh


def fit_job(job: Job, template: Template, options: Options) -> Rig:
    """The rig, with the notes from reading its files. An error names the file to blame."""
    try:
        with threadpool_limits(1):  # the matrices are small, and threads only wait for each other
            rig = fit_mesh(job.mesh, job.tags, template, options)
    except InputError as error:
        if job.blamed is None:
            raise
        raise error.about(job.blamed) from error
    character, notes = job.character, job.notes + rig.notes
    if character and (options.mesh != "own" or len(job.mesh.triangles) > options.max_triangles):
        remedy = "with --mesh own" if options.mesh != "own" else f"with --max-triangles {len(job.mesh.triangles)}"
        character, notes = (
            None,
            (*notes, f"The skeleton and the animations are not kept. To get them back, fit {remedy}."),
        )
    return replace(rig, notes=notes, character=character, input_triangles=len(job.mesh.triangles))


def fit_mesh(source: Mesh, tags: Tags, template: Template, options: Options) -> Rig:
    survey = _survey(source, tags, template, options)

    options.progress("Fitting the template")
    fitted = fit_template(survey, tags, options.expression)
    head, placement = fitted.head, fitted.placement

    options.progress("Adding eyes and a mouth")
    if options.mesh == "template":
        built = build_on_template(head, placement)
    else:
        built = build_on_own_mesh(head, placement, tags, fitted.drawing)

    options.progress("Making and checking the rig")
    folder = options.template and options.template.resolve()
    used = FitOptions(
        mesh=options.mesh, template=folder, max_triangles=options.max_triangles, expression=options.expression
    )
    notes = survey.start.notes
    if survey.source is not source:
        counts = f"from {len(source.triangles):,} to {len(survey.source.triangles):,} triangles"
        notes += (f"Decimated {counts}, sparing the face (--max-triangles).",)
    if template.detector and not uses_detector(template):
        notes += ("The face detector did not check the clicks, as ai-edge-litert is not installed.",)
    rig = replace(built.rig, tags=tags, options=used, notes=notes + built.rig.notes)
    return edited(with_trims(judged(rig, head, placement, built.doubts), template), tags)


def _survey(source: Mesh, tags: Tags, template: Template, options: Options) -> Survey:
    options.progress("Finding the face")
    key = (source, template, options.mesh, options.max_triangles)
    earlier = (options.surveys or {}).get(key)
    unaided = await_scout(options.scout) if options.scout else None
    start = find_start(template, source, tags.landmarks, tags.points, earlier.start if earlier else None, unaided)
    if earlier and start is earlier.start:
        return earlier
    if options.mesh == "own" and len(source.triangles) > options.max_triangles:
        options.progress("Decimating")
        source = decimate(source, int(options.max_triangles), on_face(template, source, start))
    survey = surveyed(template, source, start)
    if options.surveys is not None:
        options.surveys.clear()
        options.surveys[key] = survey
    return survey


def retag(rig: Rig, points: Mapping[str, SurfacePoint], template: Template) -> Rig:
    """The rig with its points a little way off, its FAPs, units and muscles to suit, and its poses checked again."""
    units, maps = checked_units(points, rig.vertices), make_exact(rig.maps, points, rig.vertices_in(*IN_MOUTH))
    tagged = replace(rig, points=points, fapu=units, maps=maps)
    return poses_judged_again(replace(tagged, muscles=make_muscles(tagged)), rig, template)


def template_from_rig(rig: Rig) -> Template:
    """A template in the shape of this rig. One that holds no fitted template, as from a KTH scene, is fitted first."""
    base, shape = generic_template(), rig.template_shape
    positions = {name: rig.position(name) for name in (*rig.points, PIVOT)} | dict(rig.markers)
    if shape is None or shape.shape != base.vertices.shape:
        clicks = {name: (x, y, z) for name, (x, y, z) in positions.items() if name in click_places(base)}
        fitted = fit_mesh(rig.mesh, Tags(landmarks=clicks), base, Options(mesh="template"))
        shape = transform(np.linalg.inv(fitted.to_rig), fitted.vertices[: len(base.vertices)])
    return derive_template(base, shape, positions)
