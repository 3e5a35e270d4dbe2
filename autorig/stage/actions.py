"""The verbs of the stage's protocol. Times are seconds, lengths cm, and angles degrees."""

from typing import Annotated, Any, Literal, Union

import msgspec
from msgspec import Meta

from autorig.errors import InputError

_Seconds = Annotated[float, Meta(ge=0, le=3600)]
_Weight = Annotated[float, Meta(ge=0, le=1)]
_Degrees = Annotated[float, Meta(ge=-360, le=360)]
_Length = Annotated[float, Meta(ge=-1e5, le=1e5)]
_Name = Annotated[str, Meta(max_length=200)]
Place = tuple[_Length, _Length, _Length]


class Request(
    msgspec.Struct, tag_field="do", tag=str.lower, forbid_unknown_fields=True, omit_defaults=True, kw_only=True
):
    actor: _Name | None = None  # by default the client's own, or else the first


class Action(Request, kw_only=True):
    """What changes the scene, and is recorded."""

    delay: _Seconds = 0
    repeat: Annotated[int, Meta(ge=1, le=1000)] = 1
    every: _Seconds = 1
    word: _Name | None = None  # wait for it in what is being said
    speaker: _Name | None = None  # whose word that is; by default the actor's own


class Speech(Action, kw_only=True):
    interrupt: bool = False  # else it waits its turn


class Timing(msgspec.Struct):
    """How a text was spoken, for its replay: a voice never says it quite the same way twice."""

    text: str
    seconds: _Seconds
    phones: list[tuple[str, _Seconds, _Seconds]]
    words: list[tuple[str, _Seconds, _Seconds]]


class Say(Speech, kw_only=True):
    text: Annotated[str, Meta(max_length=2000)] | None = None
    file: Annotated[str, Meta(max_length=1000)] | None = None  # a recording, of which `text` is then the words
    voice: Annotated[str, Meta(pattern=r"^[A-Za-z0-9_+ -]{1,40}\Z")] | None = None
    timing: Timing | None = None  # passed over if the text has been changed


class Stream(Speech, kw_only=True):
    samples: bytes  # mono, 16 bits, little-endian; base64 in JSON
    rate: Annotated[int, Meta(ge=8000, le=96_000)] = 16_000


class Hush(Action):
    pass


class Emotion(Action, kw_only=True):
    name: _Name | None = None  # none for the neutral face
    strength: _Weight = 1


class Play(Action, kw_only=True):
    file: Annotated[str, Meta(max_length=1000)]
    weight: _Weight = 1


class Set(Action, kw_only=True):
    shapes: dict[_Name, float] = {}
    faps: dict[_Name, Annotated[float, Meta(ge=-1e6, le=1e6)]] = {}
    clear: bool = False  # what was set before goes


class Tracked(Set):
    """A tracker's frame, which replaces the one before and leaves `set` alone."""


class Look(Action, kw_only=True):
    # A place or an actor; none for straight ahead. msgspec crashes on a limited string in a union with a tuple.
    at: Place | str | None = None


class Turn(Action, kw_only=True):
    pitch: _Degrees = 0
    yaw: _Degrees = 0
    roll: _Degrees = 0
    body: _Degrees | None = None  # the way that the whole actor faces
    seconds: _Seconds = 0.5


class Move(Action, kw_only=True):
    to: Place
    speed: Annotated[float, Meta(ge=1, le=1e6)] = 120  # cm a second


class Gesture(Action, kw_only=True):
    name: _Name
    weight: _Weight = 1
    loop: bool = False


class Automate(Action, kw_only=True):
    blinks: bool = True
    idle: bool = True
    seed: int = 0


class Camera(Action, kw_only=True):
    name: _Name
    follow: _Name | None = None
    at: Place = (0, 0, 0)  # from the eyes of the actor that it follows
    height: Annotated[float, Meta(ge=1, le=1e5)] = 36  # of what it shows
    yaw: _Degrees = 0
    pitch: _Degrees = 0


class Cut(Action, kw_only=True):
    camera: _Name
    seconds: _Seconds = 0  # of travel


class Hello(Request, kw_only=True):
    token: _Name = ""


class Get(Request):
    pass


class Describe(Request):
    pass


class Subscribe(Request, kw_only=True):
    to: list[Literal["frames", "events"]] = msgspec.field(default_factory=lambda: ["frames", "events"])


class Track(Request, kw_only=True):
    calibrate: bool = False
    smoothing: Annotated[float, Meta(ge=0, le=2)] | None = None
    mirror: bool | None = None


class Quit(Request):
    pass


_VERBS = (Say, Stream, Hush, Emotion, Play, Set, Tracked, Look, Turn, Move, Gesture, Automate, Camera, Cut)
_ANY: Any = Union[(*_VERBS, Hello, Get, Describe, Subscribe, Track, Quit)]


def request_of(said: object) -> Request:
    """Of a line of JSON, or of what one held."""
    try:
        request: Request = (
            msgspec.json.decode(said, type=_ANY) if isinstance(said, bytes) else msgspec.convert(said, _ANY)
        )
    except (ValueError, RecursionError) as error:
        raise InputError(f'{str(error)[:200]}. Send one JSON object a line, such as {{"do": "describe"}}.') from None
    return request
