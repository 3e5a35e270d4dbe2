"""What a batch keeps of a rig: its verdict, figures and thumbnails."""

from dataclasses import replace
from pathlib import Path

from autorig.batch.outliers import LENGTHS, SIZE
from autorig.formats.batch.rigs import file_sizes, kept_notes, saved_notes, write_thumbnails, written_stamps
from autorig.formats.batch.state import Record
from autorig.render.preview import portrait
from autorig.rig.record import DOUBTFUL_BELOW, Rig
from autorig.rig.trial_poses import TRIAL_POSES

_THUMBNAIL = 192  # pixels


def described(record: Record, rig: Rig, out: Path, name: str) -> Record:
    """The record of a rig that is saved as `out / name`. Its thumbnails are written."""
    written = written_stamps(out / name)
    posed = rig.pose(TRIAL_POSES["open"] | TRIAL_POSES["blink"])
    write_thumbnails(out, record.input, [portrait(rig, vertices, _THUMBNAIL) for vertices in (rig.vertices, posed)])
    figures = {**_confidence(rig), "triangles": len(rig.triangles), **rig.fapu, **file_sizes(out / name)}
    if "seconds" in record.figures:
        figures["seconds"] = record.figures["seconds"]
    return replace(
        record,
        status=rig.status,
        reasons=rig.reasons,
        notes=[*saved_notes(out / name), *kept_notes(out / name)],
        figures={key: round(value, 3) for key, value in figures.items()},
        proportions=proportions(rig),
        written=written,
    )


def proportions(rig: Rig) -> dict[str, float]:
    """The lengths by which heads are compared: SIZE in cm, and the others as shares of it."""
    lengths = {
        name: float((rig.position(first) - rig.position(second))[axis])
        for name, (first, second, axis, _) in LENGTHS.items()
        if first in rig.points and second in rig.points
    }
    return {name: round(length / (1 if name == SIZE else lengths[SIZE]), 4) for name, length in lengths.items()}


def _confidence(rig: Rig) -> dict[str, float]:
    shares = list(map(float, rig.confidence.values()))
    if not shares:
        return {}
    return {
        "confidence": sum(shares) / len(shares),
        "lowest_confidence": min(shares),
        "doubtful_points": sum(share < DOUBTFUL_BELOW for share in shares),
    }
