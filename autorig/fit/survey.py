"""What is learnt about an input before the template is laid on it. Every further fit of it starts from here."""

from dataclasses import dataclass

import numpy as np

from autorig.cores import Offer
from autorig.fit.detect import Detection, read_face
from autorig.fit.modes import general_modes
from autorig.fit.scan import Scan, prepare_scan
from autorig.fit.start import Start, uses_detector
from autorig.mesh.record import Mesh
from autorig.mesh.similarity import transform
from autorig.template.record import Template


@dataclass(frozen=True, kw_only=True, eq=False)
class Survey:
    template: Template
    source: Mesh  # in the input's coordinates
    start: Start
    scan: Scan  # in the template's frame
    detection: Detection | None


def surveyed(template: Template, source: Mesh, start: Start) -> Survey:
    Offer(lambda: general_modes(template))  # it is kept, as are the scan's properties below
    scan = prepare_scan(source, transform(start.to_template, source.vertices))
    Offer(lambda: (scan.samples, scan.surface))
    detection = _detection(template, source, scan, start)
    return Survey(template=template, source=source, start=start, scan=scan, detection=detection)


def _detection(template: Template, source: Mesh, scan: Scan, start: Start) -> Detection | None:
    """The detector's reading of the face, without the scraps that float before it."""
    if not uses_detector(template) or (start.detection and not scan.scraps.any()):
        return start.detection
    clear = source.with_faces(np.bincount(source.triangle_faces, scan.scraps) == 0) if scan.scraps.any() else source
    return read_face(clear, start.to_template) or start.detection
