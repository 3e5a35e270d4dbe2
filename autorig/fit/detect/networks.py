"""MediaPipe's face detector (Bazarevsky et al. 2019) and landmark model (Kartynnik et al. 2019), run by LiteRT."""

import importlib.util
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from autorig.arrays import Floats, Pixels
from autorig.errors import AutorigError

DETECTOR_SIZE = 128  # pixels a side
LANDMARK_SIZE = 192

_MODELS = Path(__file__).parent.parent / "models"
_ANCHORS = np.concatenate(
    [
        np.repeat((np.indices((cells, cells))[::-1].reshape(2, -1).T + 0.5) / cells, each, axis=0)
        for cells, each in ((16, 2), (8, 6))
    ]
)
_ONE_AT_A_TIME = threading.Lock()
_MOST_LOADED = 16  # interpreters


def available() -> bool:
    """Whether LiteRT is installed. It has no wheel for Python 3.15 or for Intel Macs."""
    return importlib.util.find_spec("ai_edge_litert") is not None


def detect(image: Pixels) -> tuple[float, Floats]:
    """The likeliest face in a (128, 128, 3) image: its score, 0 to 1, and (4, 2) points as shares of the image.

    The points are the face's right eye, left eye, nose and mouth, with x right and y down.
    """
    offsets, logits = _run("face_detection_short_range", image * np.float32(2 / 255) - 1)
    best = int(logits.argmax())
    return _probability(logits.ravel()[best]), _ANCHORS[best] + offsets[best, 4:12].reshape(4, 2) / DETECTOR_SIZE


def landmarks(image: Pixels) -> tuple[float, Floats]:
    """How sure it is, 0 to 1, that a (192, 192, 3) image is an upright face, and its (468, 3) points.

    They are shares of the image: x right, y down, and z toward the viewer from an arbitrary plane.
    """
    points, logit = _run("face_landmark", image * np.float32(1 / 255))
    return _probability(logit.item()), points.reshape(-1, 3) * (1, 1, -1) / LANDMARK_SIZE


def _probability(logit: float) -> float:
    return float(0.5 + 0.5 * np.tanh(logit / 2))


def _run(name: str, values: Floats) -> list[Floats]:
    interpreter, source, results = _load(name, threading.get_ident())
    interpreter.set_tensor(source, np.ascontiguousarray(values[None]))
    interpreter.invoke()
    return [interpreter.get_tensor(result)[0] for result in results]


@lru_cache(_MOST_LOADED)
def _load(name: str, thread: int) -> tuple[Any, int, list[int]]:
    """One thread's own interpreter, and the indices of its input and outputs."""
    from ai_edge_litert.interpreter import Interpreter

    path = _MODELS / f"{name}.tflite"
    if not path.exists():
        raise AutorigError(f"{path}: the face model is missing. Install autorig again; its build brings the file.")
    with _ONE_AT_A_TIME, _without_native_messages():
        interpreter = Interpreter(model_content=path.read_bytes(), num_threads=1)
        interpreter.allocate_tensors()
    outputs = [each["index"] for each in interpreter.get_output_details()]
    return interpreter, interpreter.get_input_details()[0]["index"], outputs


@contextmanager
def _without_native_messages() -> Iterator[None]:
    """LiteRT announces its CPU back end on standard error, from C++, and has no setting that stops it."""
    try:
        saved = os.dup(2)
    except OSError:  # the program has no standard error
        yield
        return
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
