"""What a batch remembers between runs, in a hidden folder of its output. No import here brings numpy."""

import contextlib
import hashlib
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeVar

import msgspec

from autorig.defaults import MAX_TRIANGLES, Expression
from autorig.errors import InputError
from autorig.formats.files.documents import check_format
from autorig.formats.files.staging import locked, replacing
from autorig.formats.files.writing import visible_entries, writing_folder

FORMAT = 1
STATE, PICTURES = ".autorig-batch", "report_files"
SCRATCH = f"{STATE}/partial"  # where files are written first; each run empties it
REPORT, SUMMARY_JSON, SUMMARY_CSV = "report.html", "summary.json", "summary.csv"
Status = Literal["ok", "review", "failed"]
Stamps = Mapping[str, str]  # by path: text that changes whenever the file or folder does
_Stored = TypeVar("_Stored")


@dataclass(frozen=True, kw_only=True)
class Index:
    """The library and the options of the last run. A head is known by its path in the library, with forward slashes."""

    folder: str = ""  # absolute
    heads: Sequence[str] = ()
    names: Mapping[str, str] = field(default_factory=dict)  # the path in the output of every head and "folder/" seen
    mesh: Literal["own", "template"] = "own"
    template: str | None = None  # absolute
    max_triangles: int | float = MAX_TRIANGLES
    expression: Expression = "auto"


@dataclass(frozen=True, kw_only=True)
class Record:
    """What became of one head."""

    input: str
    status: Status
    reasons: Sequence[str] = ()
    notes: Sequence[str] = ()
    figures: Mapping[str, int | float] = field(default_factory=dict)
    proportions: Mapping[str, float] = field(default_factory=dict)  # what it is compared with its library by
    fit: str = ""  # new at every fit
    settings: str = ""  # a digest of the options, the template and the version; empty if it is to be tried again
    timeout: float | None = None  # the limit in seconds that it ran past
    content: str = ""  # a digest of the files that were read
    sources: Stamps = field(default_factory=dict)  # those files, relative to the head's folder
    namesakes: str = ""  # a digest of the files beside it that might hold its landmarks
    tags: str = ""  # a digest of its tags.json
    written: Stamps = field(default_factory=dict)  # the rig's files
    exports: Sequence[str] = ()
    topology: str = ""  # a digest of the input's polygons, if the rig has its vertices
    vertex_count: int = 0  # of the input
    family: str = ""  # the `identity` of the shared tags that it was last held against


@dataclass(frozen=True, kw_only=True)
class Family:
    """The tags of the heads that share one topology. They are settled once, so that later heads change nothing."""

    settings: str
    identity: str  # a digest of the heads that they were drawn from
    vertices: Mapping[str, Sequence[int]]  # by feature point id; empty if the heads' vertices do not correspond
    weights: Mapping[str, Sequence[float]]


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """The heads that stand out from the library."""

    compared: str = ""  # a digest of the proportions
    reasons: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Acceptance:
    fit: str


def digest(*values: object) -> str:
    """A short name for any values that JSON can hold."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:24]


def is_batch_output(path: Path) -> bool:
    return os.path.isdir(path / STATE)  # noqa: PTH112 - Path.is_dir raises on a name that is too long


@contextlib.contextmanager
def claimed(out: Path) -> Iterator[None]:
    """Make or open an output folder, for this run alone. The system frees the lock however the run ends."""
    try:
        if not is_batch_output(out) and out.exists() and set(visible_entries(out)) - {STATE}:
            raise InputError(f"{out}: the folder holds other files and is not a batch's. Choose a new or empty folder.")
        (out / STATE).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{out}: {error.strerror}. Choose another place for the output.") from error
    refusal = InputError(f"{out}: another `autorig batch` is writing here. Wait for it, or choose another folder.")
    with locked(out / STATE / "run.lock", 0, refusal):
        yield


def write_whole(out: Path, path: Path, data: bytes) -> None:
    """Replace one of the batch's own records or pictures in one step."""
    if not _holds(path, data):
        with replacing(path, scratch=out / SCRATCH) as new:
            new.write_bytes(data)


def write_for_people(out: Path, name: str, data: bytes) -> None:
    """Write a summary or the report, which a person may have edited."""
    if not _holds(out / name, data):
        with writing_folder(out, seal=name, scratch=out / SCRATCH) as new:
            (new / name).write_bytes(data)


def _holds(path: Path, data: bytes) -> bool:
    try:
        return path.stat().st_size == len(data) and path.read_bytes() == data
    except OSError:
        return False


def stored_bytes(value: object) -> bytes:
    """By the standard library, as msgspec's own JSON cannot hold a file name that is not valid Unicode."""
    return json.dumps({"format": FORMAT, **vars(value)}).encode()


def read_stored(path: Path, kind: type[_Stored]) -> _Stored | None:
    """None if the file is missing or damaged, as after a power cut: what it said is then worked out again."""
    try:
        fields: dict[str, Any] = json.loads(path.read_bytes())
        check_format(path, fields.pop("format"), FORMAT)
        return msgspec.convert(fields, kind)
    except (OSError, ValueError, TypeError, KeyError, AttributeError):
        return None


@dataclass(frozen=True)
class State:
    """The files of one output's memory. Each head has its own, so workers never write to the same one."""

    out: Path

    def index(self) -> Index:
        return read_stored(self._path("index"), Index) or Index()

    def save_index(self, index: Index) -> None:
        self._save("index", index)

    def record(self, head: str) -> Record | None:
        return read_stored(self._path(f"heads/{digest(head)}"), Record)

    def save_record(self, record: Record) -> None:
        self._save(f"heads/{digest(record.input)}", record)

    def family(self, topology: str) -> Family | None:
        return read_stored(self._path(f"families/{topology}"), Family)

    def save_family(self, topology: str, family: Family) -> None:
        self._save(f"families/{topology}", family)

    def comparison(self) -> Comparison:
        return read_stored(self._path("comparison"), Comparison) or Comparison()

    def save_comparison(self, comparison: Comparison) -> None:
        self._save("comparison", comparison)

    def is_accepted(self, record: Record) -> bool:
        return read_stored(self._path(f"accepted/{digest(record.input)}"), Acceptance) == Acceptance(fit=record.fit)

    def is_rejected(self, record: Record) -> bool:
        return read_stored(self._path(f"accepted/{digest(record.input)}"), Acceptance) == Acceptance(
            fit=f"not {record.fit}"
        )

    def save_rejection(self, record: Record) -> None:
        self._save(f"accepted/{digest(record.input)}", Acceptance(fit=f"not {record.fit}"))

    def save_acceptance(self, record: Record, accepted: bool) -> None:
        self._save(f"accepted/{digest(record.input)}", Acceptance(fit=record.fit if accepted else ""))

    def _path(self, name: str) -> Path:
        return self.out / f"{STATE}/{name}.json"

    def _save(self, name: str, value: object) -> None:
        write_whole(self.out, self._path(name), stored_bytes(value))
