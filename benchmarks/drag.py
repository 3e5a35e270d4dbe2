"""How soon the window answers a dragged point, and how soon the fresh fit follows. It needs a display, or xvfb-run."""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication

from autorig.cores import tune_process
from autorig.mesh.similarity import scale_of
from autorig.mpeg4.parts import LEFT_EYE_CENTER
from autorig.mpeg4.points import Point
from autorig_gui.widgets.window import Window

DRAGGED = (
    Point.LEFT_BROW_MIDDLE,
    Point.LEFT_MOUTH_CORNER,
    Point.LEFT_UPPER_LID,
    Point.CHIN_FRONT,
    Point.UPPER_TEETH_EDGE,
    LEFT_EYE_CENTER,
)
STEP = 0.15  # cm, upward


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("head", type=Path)
    head = parser.parse_args().head
    tune_process()
    application = QApplication([])
    with tempfile.TemporaryDirectory() as scratch:
        window = Window(QSettings(f"{scratch}/gui.ini", QSettings.Format.IniFormat), Path(scratch, "recovery"))
        window.show()

        def drawn() -> float:
            application.processEvents()
            window.editor.viewport.grab()
            return time.perf_counter()

        window.session.open(head)
        window.session.worker.finish()
        drawn()
        document, answers, fits = window.session.document, [], []
        for handle in DRAGGED:
            to_rig = document.rig.to_rig
            place = document.positions()[handle] + STEP * np.asarray(to_rig[1, :3]) / scale_of(to_rig) ** 2
            start = time.perf_counter()
            document.pin(handle, place)
            answers.append(drawn() - start)
            window.session.worker.finish()
            fits.append(drawn() - start)
        print(f"{len(document.rig.triangles):,} triangles")
        for label, times in {"answered": answers, "fitted afresh": fits}.items():
            print(f"{label}: {statistics.median(times):.2f} s, at most {max(times):.2f} s")
        window.hide()
        window.session.close()


if __name__ == "__main__":
    main()
