"""How far each fitted feature point is from its true place on the neutral face, with five clicks and with none.

FOLDER holds NAME.ply, NAME.landmarks.json, NAME.truth.npz (`face`, the true vertices in mm, and `to_mm`, the scan's
transform to them) and one mean_face.npz (`names` of feature points, and the `index` of each in `face`).
"""

import argparse
import shutil
import tempfile
from pathlib import Path

import numpy as np

import autorig
from autorig.mesh.similarity import transform
from autorig.mpeg4.points import FIVE_CLICKS


def errors(scan: Path, *, clicked: bool) -> list[float]:
    """Millimetres, for each point that is scored. Clicked points are not."""
    with tempfile.TemporaryDirectory() as scratch:  # away from its landmark file
        rig = autorig.fit(shutil.copy(scan, scratch), scan.with_suffix(".landmarks.json") if clicked else None)
    with np.load(scan.with_name("mean_face.npz")) as mean, np.load(scan.with_suffix(".truth.npz")) as truth:
        to_mm = truth["to_mm"] @ np.linalg.inv(rig.to_rig)
        return [
            float(np.linalg.norm(transform(to_mm, rig.position(str(point))) - truth["face"][vertex]))
            for point, vertex in zip(mean["names"], mean["index"], strict=True)
            if not (clicked and point in FIVE_CLICKS)
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    scans = sorted(parser.parse_args().folder.glob("*.ply"))
    if not scans:
        parser.error("the folder holds no .ply file")
    print("| Landmarks | Mean | 95% within |\n|---|---|---|")
    for label, clicked in (("Five clicks", True), ("None", False)):
        found = np.concatenate([errors(scan, clicked=clicked) for scan in scans])
        print(f"| {label} | {found.mean():.2f} mm | {np.percentile(found, 95):.1f} mm |")


if __name__ == "__main__":
    main()
