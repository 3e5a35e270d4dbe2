"""The demo: a made-up scan goes through the same pipeline as a user's."""

import json
import os
from collections.abc import Callable
from pathlib import Path

from autorig import fit
from autorig.errors import InputError
from autorig.formats.files.journal import settle
from autorig.formats.files.writing import writing_folder
from autorig.formats.meshes.obj.writer import write_obj
from autorig.formats.rig_folder import check_destination, save_rig
from autorig.mesh.material import Texture
from autorig.render.picture import View, render
from autorig.rig.record import Rig
from autorig.rig.trial_poses import TRIAL_POSES
from autorig.synthetic import scan_like_head

SCAN, CLICKS, WINK, RIG = "scan.obj", "scan.landmarks.json", "wink.png", "rig"
_STAMP = ".autorig-demo"  # marks a folder whose demo files may be replaced
_FILES = (SCAN, "scan.mtl", "scan.jpg", CLICKS, WINK)
_SEED = 5
_CLICK_ERROR = 0.1  # cm
_WINKING = {
    **{fap: 0.7 * value for fap, value in TRIAL_POSES["smile"].items()},
    **{19: 700, 21: 324, 41: 150},  # the left lids meet, and the cheek lifts
    **{31: -25, 33: -40, 32: 30, 34: 45, 36: 30},  # that brow sinks and the other rises
    **{49: 14_000, 50: 5_000, 23: -14_000, 24: -14_000},  # the head turns, and the eyes stay on the viewer
}


def run_demo(folder: Path, progress: Callable[[str], None]) -> Rig:
    """Write a scan and its clicks, the rig made from those files, and a picture. Only a demo's files are replaced."""
    settle(folder)
    _check_free(folder)
    progress("Making a scan")
    head = scan_like_head(_SEED)
    with writing_folder(folder, seal=SCAN) as new:
        (new / _STAMP).write_text("`autorig demo` made this folder, and may replace its own files here.\n")
        write_obj(head.mesh, new / SCAN)
        (new / CLICKS).write_text(json.dumps(head.clicks(_CLICK_ERROR), indent=2) + "\n")
    rig = fit(folder / SCAN, folder / CLICKS, progress=progress)
    progress(f"Writing {folder / RIG}")
    save_rig(rig, folder / RIG)
    with writing_folder(folder, seal=WINK) as new:
        (new / WINK).write_bytes(_wink(rig))
    return rig


def _wink(rig: Rig) -> bytes:
    """A PNG of the whole head."""
    posed = rig.pose(_WINKING)
    low, high = posed.min(0), posed.max(0)
    view = View((low + high) / 2 + (0, 1.5, 0), float(high[1] - low[1]))  # the cut of the neck is out of the frame
    return Texture.from_pixels("wink", render(rig.mesh.moved(posed), view, 768)).data


def _check_free(folder: Path) -> None:
    check_destination(folder / RIG)
    if not (folder / _STAMP).is_file():
        for name in (*_FILES, RIG):
            if os.path.lexists(folder / name):
                raise InputError(f"{folder / name}: the demo would replace this. Choose another folder with -o.")
