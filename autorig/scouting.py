"""Has another process seek the face, while this one loads the rest of the program and the template.

So neither this module nor what it imports may load scipy, which takes about as long as the search.
"""

from concurrent.futures import Future

from threadpoolctl import threadpool_limits

from autorig.cores import may_start_partner, start_partner
from autorig.fit.detect.search import Search, search
from autorig.formats.job import Job

Scout = Future[Search | None]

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


def await_scout(scout: Scout) -> Search | None:
    """What it found. None if it failed, so that the search is made again here, where an error can be told."""
    return None if scout.exception() else scout.result()
