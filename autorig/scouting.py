"""Has another process seek the face, while this one does the work that depends on the template alone."""

from concurrent.futures import Future
from importlib import import_module

from threadpoolctl import threadpool_limits

from autorig.cores import may_start_partner, start_partner
from autorig.fit.modes import general_modes
from autorig.fit.start import Search, search
from autorig.formats.job import Job
from autorig.rig.build.shapes.making import template_motions
from autorig.template.record import Template

Scout = Future[Search | None]

_WRITERS = ("exports.glb.writer", "kth.output_xml", "stored.preview_png")  # a command that has a scout will save
_DENSE, _MOST_TEXELS = 400_000, 64 << 20  # triangles and bytes, beyond which copies cost more than a fork gains


def send_scout(job: Job, *, seek: bool) -> Scout | None:
    """None where no process may be forked, or the head is large. Without `seek`, it only draws the preview."""
    if not may_start_partner() or len(job.mesh.triangles) > _DENSE:
        return None
    textures = {material.texture for material in job.mesh.materials if material.texture}
    if sum(texture.pixels.nbytes for texture in textures) > _MOST_TEXELS:  # this decodes them, once for both
        return None

    def scout() -> Search | None:
        with threadpool_limits(1):  # as in any fit, so that the result is the same
            return search(job.mesh, {}) if seek else None

    return start_partner(scout)


def await_scout(scout: Scout, template: Template) -> Search | None:
    """What it found. None if it failed, so that the search is made again here, where an error can be told."""
    _ = general_modes(template), template_motions(template), template.blinks, template.graph, template.lengths  # kept
    for name in _WRITERS:
        import_module(f"autorig.formats.{name}")
    return None if scout.exception() else scout.result()
