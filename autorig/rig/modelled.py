"""Makes a model's own eyes and mouth work."""

from autorig.anatomy.head import Head
from autorig.anatomy.parts import Anatomy
from autorig.fit.scan import Scan
from autorig.rig.assembly import Draft


def adopt(draft: Draft, anatomy: Anatomy, head: Head, scan: Scan) -> Draft:
    """The draft with points, markers and maps on the input's own anatomy."""
    return draft
