"""summary.json and summary.csv: what became of each head of a batch, the worst first."""

import csv
import io
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

from autorig.errors import InputError
from autorig.formats.batch.state import (
    PICTURES,
    SUMMARY_CSV,
    SUMMARY_JSON,
    State,
    Status,
    digest,
    is_batch_output,
    write_for_people,
)
from autorig.formats.files.documents import as_number, as_text, check_format
from autorig.formats.files.journal import settle
from autorig.formats.files.text import text_in

__all__ = [
    "FIGURES",
    "SIZES",
    "Entry",
    "is_batch_output",
    "read_summary",
    "thumbnail_names",
    "worst_first",
    "write_summaries",
]

FORMAT = 1
# The mean and the lowest confidence are 0 to 1, and the five FAPUs are in cm.
FIGURES = (
    *("confidence", "lowest_confidence", "doubtful_points", "triangles", "seconds"),
    *("ES0", "ENS0", "MNS0", "MW0", "IRISD0"),
)
SIZES = ("glb_mb", "character_mb", "web_mb", "fbx_mb", "vrm_mb", "usdz_mb")  # more figures: those of files
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n", "'")


@dataclass(frozen=True, kw_only=True)
class Entry:
    name: str  # the head's path in the library, with forward slashes
    input: Path  # the mesh file
    rig: Path  # the rig folder; for a head that failed, where its rig belongs
    status: Status
    reasons: tuple[str, ...]
    notes: tuple[str, ...]
    figures: Mapping[str, float]  # those of FIGURES that are known
    thumbnails: tuple[Path, ...]  # at rest and posed; none for a head that failed
    accepted: bool  # a person has looked at this rig and passed it; `status` stays as it was
    rejected: bool = False  # or has turned it down

    @property
    def waiting(self) -> bool:
        """Whether a person should still look at it."""
        return self.status != "ok" and not (self.accepted or self.rejected)


def thumbnail_names(head: str) -> tuple[str, str]:
    """At rest and posed, relative to the output."""
    stem = f"{PICTURES}/{digest(head)}"
    return f"{stem}-rest.jpg", f"{stem}-posed.jpg"


def worst_first(entries: Iterable[Entry]) -> list[Entry]:
    """Failed, to review, ok, accepted. Within each, the most reasons and then the least confidence come first."""

    def rank(entry: Entry) -> tuple[bool, int, int, float, str]:
        status = ("failed", "review", "ok").index(entry.status)
        return (
            entry.accepted or entry.rejected,
            status,
            -len(entry.reasons),
            entry.figures.get("confidence", 1),
            entry.name,
        )

    return sorted(entries, key=rank)


def read_summary(out: Path) -> list[Entry]:
    """The heads of a batch's output, the worst first."""
    path = out / SUMMARY_JSON
    if not is_batch_output(out):
        raise InputError(f"{out}: not a batch's output. Give the folder that `autorig batch` wrote.")
    folder = Path(State(out).index().folder)
    settle(out)
    try:
        rows = json.loads(text_in(path.read_bytes()))
        for row in rows:
            check_format(path, row["format"], FORMAT)
        return worst_first(_entry(row, folder, out) for row in rows)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Run `autorig batch` again.") from error
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        raise InputError(f"{path}: the summary is damaged. Run `autorig batch` again.") from error


def _entry(row: Mapping[str, Any], folder: Path, out: Path) -> Entry:
    if row["status"] not in get_args(Status):
        raise ValueError(row["status"])
    return Entry(
        name=as_text(row["input"]),
        input=folder / row["input"],
        rig=out / (row["rig"] or row["destination"]),
        status=row["status"],
        reasons=tuple(map(as_text, row["reasons"])),
        notes=tuple(map(as_text, row["notes"])),
        figures={name: as_number(value) for name, value in row["figures"].items()},
        thumbnails=tuple(out / name for name in row["thumbnails"]),
        accepted=row["accepted"] is True,
        rejected=row.get("rejected") is True,
    )


def write_summaries(out: Path, entries: Sequence[Entry]) -> list[dict[str, Any]]:
    """Write both files, and return the rows of summary.json."""
    rows = [_row(entry, len(out.parts)) for entry in entries]
    lines = ",\n".join(json.dumps(row, ensure_ascii=False) for row in rows)
    write_for_people(out, SUMMARY_JSON, f"[\n{lines}\n]\n".encode("utf-8", "backslashreplace"))
    write_for_people(out, SUMMARY_CSV, _table(rows))
    return rows


def _row(entry: Entry, depth: int) -> dict[str, Any]:
    rig = "/".join(entry.rig.parts[depth:])
    return {
        "format": FORMAT,
        "input": entry.name,
        **({"rig": None, "destination": rig} if entry.status == "failed" else {"rig": rig}),
        "status": entry.status,
        "reasons": entry.reasons,
        "accepted": entry.accepted,
        **({"rejected": True} if entry.rejected else {}),
        "notes": entry.notes,
        "figures": entry.figures,
        "thumbnails": ["/".join(path.parts[depth:]) for path in entry.thumbnails],
    }


def _table(rows: Sequence[Mapping[str, Any]]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(["input", "rig", "status", "reasons", "accepted", "notes", *FIGURES, "format", *SIZES])
    for row in rows:
        words = [row["input"], row["rig"] or "", row["status"], " | ".join(row["reasons"])]
        words += ["yes" if row["accepted"] else "rejected" if "rejected" in row else "no", " | ".join(row["notes"])]
        figures, sizes = ([row["figures"].get(name, "") for name in names] for names in (FIGURES, SIZES))
        writer.writerow([*map(_as_cell, words), *figures, FORMAT, *sizes])
    return text.getvalue().encode("utf-8-sig", "backslashreplace")  # without the mark, Excel takes it for Latin-1


def _as_cell(text: str) -> str:
    """An apostrophe keeps a spreadsheet from running a cell as a formula."""
    return f"'{text}" if text.startswith(_FORMULA_STARTS) or text.lstrip().startswith(_FORMULA_STARTS) else text
