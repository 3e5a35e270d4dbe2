"""Measures where the face detector puts its points on the generic template, and writes its detector.toml.

    python tools/calibrate_detector.py [FOLDER]...

Synthetic heads are always used. Each FOLDER adds the uncoloured human heads under it that have a
STEM.landmarks.json. Every head is fitted from its clicks and its surface alone, and then read by the detector.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from autorig.fit.anchors import anchor_clicks
from autorig.fit.detect import layout, read_face
from autorig.fit.frame import square_frame
from autorig.fit.landmarks import align
from autorig.fit.register import register
from autorig.fit.scan import prepare_scan
from autorig.formats.job import read_job
from autorig.formats.templates.folder import DETECTOR, generic_folder, generic_template
from autorig.mesh.closest import quick_tree
from autorig.mesh.colour import has_colour
from autorig.mesh.record import Mesh
from autorig.mesh.similarity import transform
from autorig.mpeg4.points import FIVE_CLICKS
from autorig.synthetic import scan_like_head

SYNTHETIC_HEADS = 8
NOSE_CHEEKS_AND_CHIN = (
    1,
    2,
    4,
    5,
    6,
    9,
    18,
    164,
    168,
    175,
    195,
    199,
    200,
    278,
    280,
    326,
    327,
    330,
    343,
    363,
    396,
    421,
    425,
)
LEAST_ERROR = 0.06  # cm
HEADER = """\
# Where the face detector's points lie on this template, on bare and on coloured heads. Made by
# tools/calibrate_detector.py. Without this file a template needs clicks.
# Each row: the detector's point; the nearest vertex; the offset from it (x, y, z) and its deviation (x, y, z), in mm.
format = 1
"""


def heads(folders: list[Path]) -> Iterator[tuple[Mesh, dict[str, np.ndarray]]]:
    for seed in range(SYNTHETIC_HEADS):
        for coloured in (True, False):
            head = scan_like_head(100 + seed, coloured=coloured, posed=False)
            yield head.mesh, {name: head.points[name] for name in FIVE_CLICKS}
    for path in sorted(path for folder in folders for path in folder.rglob("*") if path.suffix in (".obj", ".ply")):
        job = read_job(path, None, None)
        if job.tags.landmarks and not has_colour(job.mesh):
            yield job.mesh, {name: np.array(position) for name, position in job.tags.landmarks.items()}


def observe(mesh: Mesh, clicks: dict[str, np.ndarray]) -> tuple[bool, np.ndarray, np.ndarray] | None:
    """Whether colour was read, the detector's points and the fitted skin, both square to the axes."""
    template = generic_template()
    matrix = align(template, mesh, clicks)
    anchors = anchor_clicks(template, {name: transform(matrix, click) for name, click in clicks.items()}, 0.16)
    scan = prepare_scan(mesh, transform(matrix, mesh.vertices))
    fitted, detection = (
        register(template, scan, anchors, None, mesh if has_colour(mesh) else None),
        read_face(mesh, matrix),
    )
    if detection is None or fitted.shut.any():
        return None
    squaring = square_frame(template, fitted.vertices)
    return detection.coloured, transform(squaring @ matrix, detection.points), transform(squaring, fitted.vertices)


def rows(points: np.ndarray, skins: np.ndarray) -> Iterator[str]:
    """From (H, 468, 3) points and (H, V, 3) skins. Both sides of the face are pooled."""
    template = generic_template()
    eye, mouth = template.eyes[0], template.mouth
    twins = quick_tree(template.vertices).query(template.vertices * (-1, 1, 1))[1]
    points = np.concatenate([points, points[:, layout.MIRROR] * (-1, 1, 1)])
    skins = np.concatenate([skins, skins[:, twins] * (-1, 1, 1)])
    mean_skin, outside = skins.mean(0), np.flatnonzero(template.exposed)
    among = {
        NOSE_CHEEKS_AND_CHIN + layout.UPPER_LIP_OUTER[5:] + layout.LOWER_LIP_OUTER[5:-1]: outside,
        layout.LEFT_UPPER_LID: eye.ring(1)[eye.halves()[0]],
        layout.LEFT_LOWER_LID[1:-1]: eye.ring(1)[eye.lower],
        layout.UPPER_LIP_INNER[5::2]: mouth.ring(1)[mouth.upper],
        layout.LOWER_LIP_INNER[5::2]: mouth.ring(1)[mouth.lower],
    }
    for numbers, candidates in among.items():
        for number in numbers:
            vertex = candidates[np.linalg.norm(mean_skin[candidates] - points[:, number].mean(0), axis=1).argmin()]
            for point, place in dict.fromkeys([(number, vertex), (layout.MIRROR[number], twins[vertex])]):
                offsets = points[:, point] - skins[:, place]
                figures = 10 * np.r_[np.median(offsets, axis=0), np.hypot(offsets.std(0), LEAST_ERROR)]
                yield f"  [{point}, {place}, {', '.join(f'{figure:.1f}' for figure in figures.round(1) + 0)}],\n"


def main() -> None:
    seen = [each for head in heads([Path(name) for name in sys.argv[1:]]) if (each := observe(*head))]
    text = HEADER
    for look, coloured in (("clay", False), ("colour", True)):
        points, skins = (np.array([each[part] for each in seen if each[0] == coloured]) for part in (1, 2))
        text += f"\n# From {len(points)} heads\n{look} = [\n{''.join(rows(points, skins))}]\n"
    (generic_folder() / DETECTOR).write_text(text)


if __name__ == "__main__":
    main()
