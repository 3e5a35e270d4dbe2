"""What the parent asks of a worker, and what comes back. Both travel as JSON."""

import json
import secrets
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal, TypeVar

import msgspec

from autorig.defaults import Expression
from autorig.formats.batch.library import stamps_of
from autorig.formats.batch.rigs import tags_digest, written_stamps
from autorig.formats.batch.state import Family, Record

_Message = TypeVar("_Message")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """What is the same for every head. Paths are absolute."""

    folder: str
    out: str
    mesh: Literal["own", "template"]
    template: str | None
    max_triangles: int | float
    expression: Expression = "auto"
    look: str = "{}"  # as JSON: what every head's own look starts from
    exports: list[str]
    timeout: float  # seconds
    version: str
    key: str  # a digest of all that decides a fit: the options, the template's files and the version


@dataclass(frozen=True, kw_only=True)
class Task:
    settings: Settings
    head: str  # its path in the library
    name: str  # its rig's path in the output
    namesakes: str
    memory: int  # bytes that it may be expected to need
    earlier: Record | None
    family: Family | None = None  # if given, the head is rigged already and only takes these tags

    def blank_record(self) -> Record:
        """A failure without a reason, which lasts until the head's file, its landmarks or its tags change."""
        head, folder = Path(self.settings.folder, self.head), Path(self.settings.out, self.name)
        return Record(
            input=self.head,
            status="failed",
            fit=secrets.token_hex(8),
            settings=self.settings.key,
            sources=stamps_of(head.parent, [head.name]),
            namesakes=self.namesakes,
            written=written_stamps(folder),
            tags=tags_digest(folder),
            exports=self.settings.exports,
        )


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """One of the first three fields is set."""

    record: Record | None = None
    lost: str = ""  # why the worker gave no answer
    fatal: str = ""  # why no head can be done
    timed_out: bool = False
    wrong_call: bool = False  # what is fatal is the user's input
    memory: int = 0  # bytes that the worker holds afterwards


def to_line(message: Task | Outcome) -> str:
    return json.dumps(asdict(message))


def from_line(line: str | bytes, kind: type[_Message]) -> _Message:
    return msgspec.convert(json.loads(line), kind)
