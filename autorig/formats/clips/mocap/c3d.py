"""Marker paths in C3D, through the c3d library."""

import io
import warnings
from pathlib import Path

import c3d
import numpy as np

from autorig.errors import InputError
from autorig.formats.files import limits
from autorig.motion.clip import FASTEST, check_duration
from autorig.motion.mocap.solving import Take

_MARK = 0x50  # the second byte of every C3D file


def is_c3d(data: bytes) -> bool:
    return len(data) > 1 and data[1] == _MARK and data[0] < 32


def read_c3d(path: Path, data: bytes) -> Take:
    try:
        # The library warns of harmless things, such as a file without analog channels.
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            reader = c3d.Reader(io.BytesIO(data))
            rate, count, markers = float(reader.point_rate), int(reader.frame_count), int(reader.point_used)
            if not (markers and 0 < rate <= FASTEST):
                raise InputError(f"{path}: it has {markers} markers at {rate:g} frames a second. Export it again.")
            check_duration(count / rate, path)
            if int(reader.analog_used) * int(reader.analog_per_frame) > len(data):
                raise ValueError("more analog samples than bytes")
            labels = [str(label).strip() for label in reader.point_labels] if reader.get("POINT:LABELS") else []
            frames = np.array([points[:, :4] for _, points, _ in reader.read_frames()], float)
    except InputError:
        raise
    except Exception:  # the library raises errors of many types for a broken header
        raise InputError(f"{path}: the C3D header is damaged or cut short. Copy or export it again.") from None
    if len(frames) < max(count, 1):
        raise InputError(f"{path}: the file ends after {len(frames)} of {count} frames. Copy it again.")
    positions = frames[..., :3]
    positions[(frames[..., 3] < 0) | (positions == 0).all(2) | (np.abs(positions) > limits.COORDINATE).any(2)] = np.nan
    return Take(
        names=tuple(labels[index] if labels[index:] else f"marker {index + 1}" for index in range(markers)),
        times=np.arange(len(frames)) / rate,
        positions=positions,
        where=lambda index: f"{path}, frame {index + 1}",
    )
