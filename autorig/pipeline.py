"""The way a head takes, from a file to a rig. Commands, the library, batches and the GUI all come through here."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from autorig.anatomy.head import Head, furnish
from autorig.anatomy.parts.flat_eyes import is_drawing
from autorig.anatomy.parts.pieces import UNSAID, find_pieces, skin_pieces
from autorig.anatomy.parts.recognition import recognise
from autorig.arrays import Floats
from autorig.errors import InputError, NoFaceError
from autorig.fit.derive import derive_template
from autorig.fit.expression import read_expression
from autorig.fit.landmarks import click_places
from autorig.fit.placement import WEAK_FACE, Placement, expressive_points, moved, place_template
from autorig.fit.start import Start, find_start, on_face, uses_detector
from autorig.formats.job import Job, read_job
from autorig.formats.templates.folder import chosen_template, generic_template
from autorig.mending import build_on_own_mesh, build_on_template
from autorig.mesh.decimate import decimate
from autorig.mesh.point import SurfacePoint
from autorig.mesh.record import Mesh
from autorig.mesh.similarity import transform
from autorig.mpeg4.parts import IN_MOUTH
from autorig.mpeg4.points import PIVOT
from autorig.rig.build.assembly import checked_units
from autorig.rig.build.maps.exact import make_exact
from autorig.rig.build.muscles.making import make_muscles
from autorig.rig.record import FitOptions, Rig, Tags
from autorig.rig.verdict.judging import judged, poses_judged_again
from autorig.template.record import Template

_FAINT = 0.4  # of a clear expression
_CLEARLY_NEARER = 0.3  # cm: corrections that lie so much nearer to the expression than to the neutral face keep it
_CARICATURE = 0.95  # the strain of a fit; people have less


@dataclass(frozen=True, kw_only=True)
class Options(FitOptions):
    progress: Callable[[str], None] = lambda step: None


def fit_file(head: Path, landmarks: Path | Mapping[str, Any] | None, previous: Path | None, options: Options) -> Rig:
    options.progress(f"Reading {head.name}")
    template = chosen_template(options.template)
    return fit_job(read_job(head, landmarks, previous), template, options)


def fit_job(job: Job, template: Template, options: Options) -> Rig:
    """The rig, with the notes from reading its files. An error names the file to blame."""
    try:
        with threadpool_limits(1):  # the matrices are small, and threads only wait for each other
            rig = fit_mesh(job.mesh, job.tags, template, options)
    except InputError as error:
        if job.blamed is None:
            raise
        raise error.about(job.blamed) from error
    return replace(rig, notes=job.notes + rig.notes)


def fit_mesh(source: Mesh, tags: Tags, template: Template, options: Options) -> Rig:
    options.progress("Finding the face")
    start = find_start(template, source, tags.landmarks, tags.points)

    notes: tuple[str, ...] = ()
    if options.mesh == "own" and (count := len(source.triangles)) > options.max_triangles:
        options.progress("Decimating")
        source = decimate(source, int(options.max_triangles), on_face(template, source, start))
        notes = (
            f"Decimated from {count:,} to {len(source.triangles):,} triangles, sparing the face (--max-triangles).",
        )

    options.progress("Fitting the template")
    placement = place_template(template, source, start, tags.landmarks, tags.points)
    if start.detection and start.detection.score < WEAK_FACE and _is_cartoon(template, placement):
        raise NoFaceError("this is a cartoon, whose eyes and mouth cannot be found for certain.")
    if options.expression != "keep":
        placement = _relaxed(template, source, start, tags, placement, forced=options.expression == "remove")

    options.progress("Adding eyes and a mouth")
    head = _furnished(template, placement, tags)
    options.progress("Making and checking the rig")
    built = (
        build_on_template(head, placement) if options.mesh == "template" else build_on_own_mesh(head, placement, tags)
    )
    folder = options.template and options.template.resolve()
    used = FitOptions(
        mesh=options.mesh, template=folder, max_triangles=options.max_triangles, expression=options.expression
    )
    if template.detector and not uses_detector(template):
        notes += ("The face detector did not check the clicks, as ai-edge-litert is not installed.",)
    rig = replace(built.rig, tags=tags, options=used, notes=start.notes + notes + built.rig.notes)
    return judged(rig, head, placement, built.doubts)


def _furnished(template: Template, placement: Placement, tags: Tags) -> Head:
    fitted, overrides = placement.registration, moved(placement.to_head, tags.positions)
    expressed = placement.expressed if fitted.expression else None
    return furnish(template, fitted.vertices, fitted.shut, placement.points, overrides, expressed)


def _is_cartoon(template: Template, placement: Placement) -> bool:
    head = _furnished(template, placement, Tags())
    pieces = find_pieces(placement.source, placement.scan, np.full(len(placement.source.triangles), UNSAID))
    return is_drawing(head, placement.source, pieces, skin_pieces(head, pieces))


def _relaxed(
    template: Template, source: Mesh, start: Start, tags: Tags, placement: Placement, *, forced: bool
) -> Placement:
    """Fitted again with the expression, if there is one. Unless `forced`, only on a scan that clearly has one."""
    corrected = [name for name in expressive_points(template) if name in tags.points]
    plain = place_template(template, source, start, tags.landmarks, {}) if corrected else placement
    seen_gap = plain.guides.lip_gap if plain.guides else 0
    guesses = read_expression(template, plain.registration.vertices, seen_gap, clarity=_FAINT if forced else 1)
    if not guesses or not (forced or _is_scanned_person(template, plain)):
        return placement
    relaxed = place_template(template, source, start, tags.landmarks, tags.points, guesses)

    def miss(vertices: Floats) -> float:
        told = moved(plain.to_head, tags.points)
        return sum(float(np.linalg.norm(told[name] - template.position(name, vertices))) for name in corrected)

    shown = plain.registration.vertices
    made_on_expression = not forced and miss(shown - relaxed.expressed) > miss(shown) + _CLEARLY_NEARER
    return placement if made_on_expression or not any(relaxed.registration.expression.values()) else relaxed


def _is_scanned_person(template: Template, placement: Placement) -> bool:
    """A modelled head, a caricature and a creature rest as their artist made them."""
    if (placement.detection is None and uses_detector(template)) or placement.registration.strain > _CARICATURE:
        return False
    return recognise(_furnished(template, placement, Tags()), placement.source, placement.scan, {}).is_scan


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
