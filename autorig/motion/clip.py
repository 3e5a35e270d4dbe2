"""The Clip record: a performance that belongs to no rig. Times are seconds. K counts frames."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np

from autorig.arrays import Floats
from autorig.errors import InputError
from autorig.mpeg4.faps import FAPS

COLUMNS = 69  # column n holds FAP n. Columns 0 to 2 stay zero: FAPs 1 and 2 travel as shapes
LONGEST = 3600.0  # seconds
FASTEST = 1000.0  # frames a second
SHUT_LIPS = "viseme_PP"  # the engine presses the lips together as this shape's weight nears 1, whatever else acts
_CLOSURE = 0.5  # a lower peak of that weight is a neighbour's trace, and no p, b or m


@dataclass(frozen=True, eq=False)
class Sound:
    samples: Floats  # (N,) mono, from -1 to 1. The first is heard at time 0
    rate: int  # samples a second

    @property
    def duration(self) -> float:
        return len(self.samples) / self.rate

    def piece(self, first: int, count: int) -> Floats:
        """(count,) samples in single precision, with silence after the end."""
        samples = self.samples[first : first + count].astype(np.float32)
        return np.pad(samples, (0, count - len(samples)))


class Audible(Protocol):
    """A `Sound`, or a mix that is made as it is heard."""

    @property
    def rate(self) -> int: ...

    def piece(self, first: int, count: int) -> Floats: ...


@dataclass(frozen=True)
class Segment:
    symbol: str  # IPA, SAMPA or ARPAbet; "_" is a pause, and so is any time that no segment covers
    start: float  # seconds
    end: float
    enunciation: float = 1.0  # from 0, a mumble, to 1. The lips close on p, b and m all the same

    def later(self, seconds: float) -> "Segment":
        return replace(self, start=self.start + seconds, end=self.end + seconds)


@dataclass(frozen=True, eq=False)
class Frame:
    """A face at one instant."""

    faps: Floats = field(default_factory=lambda: np.zeros(COLUMNS))  # (69,) by FAP number
    shapes: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True, eq=False)
class Clip:
    """Frames at an even rate. Frame k is the face at time k / rate. `Clip.of` is the easy way to make one.

    FAP values are the standard's: 1024 is one unit, angles are in 1e-5 rad, and each is absolute, so open_jaw does
    not part the lips. Lip and jaw FAPs that are not in `sent` are inferred from those that are when the clip is
    played. Shapes add to the FAPs, and go by the names in `autorig.mpeg4.shapes`: ARKit's, visemes and expressions.
    """

    rate: float  # frames a second
    faps: Floats  # (K, 69) by FAP number; K is at least 1
    sent: frozenset[int] = frozenset()  # the low-level FAPs that the source gave, be it only as zeros
    shapes: Mapping[str, Floats] = field(default_factory=dict)  # (K,) weights, 1 at full strength
    sound: Sound | None = None
    phones: tuple[Segment, ...] = ()  # of its speech
    words: tuple[Segment, ...] = ()  # where they are known
    warnings: tuple[str, ...] = ()  # whole sentences for the user
    is_stream: bool = False  # read from a .fap file, whose rate is kept if it is written as one again

    def __post_init__(self) -> None:
        count = len(self.faps)
        if not count or self.faps.shape != (count, COLUMNS):
            raise ValueError(f"faps must be (K, {COLUMNS}) with K > 0, not {self.faps.shape}")
        for name, weights in self.shapes.items():
            if weights.shape != (count,):
                raise ValueError(f"the weights of {name} must be ({count},), not {weights.shape}")
        if not self.rate > 0 or not all(np.isfinite(each).all() for each in (self.faps, *self.shapes.values())):
            raise ValueError("a clip needs a positive rate and finite values")

    @classmethod
    def of(
        cls,
        rate: float,
        faps: Mapping[int, Floats] | None = None,
        shapes: Mapping[str, Floats] | None = None,
        *,
        sound: Sound | None = None,
        warnings: Iterable[str] = (),
    ) -> "Clip":
        """A clip from (K,) tracks, by FAP number and by shape name. The FAPs given count as sent."""
        faps, shapes = faps or {}, shapes or {}
        table = np.zeros((max(map(len, (*faps.values(), *shapes.values())), default=1), COLUMNS))
        for number, values in faps.items():
            table[:, FAPS[number].number] = values
        weights = {name: np.asarray(values, float) for name, values in shapes.items()}
        return cls(rate=rate, faps=table, sent=frozenset(faps), shapes=weights, sound=sound, warnings=tuple(warnings))

    def __len__(self) -> int:
        return len(self.faps)

    @property
    def duration(self) -> float:
        """Each frame lasts 1 / rate, the last one too. The sound may be longer or shorter."""
        return len(self) / self.rate

    @property
    def times(self) -> Floats:
        """(K,) when each frame is shown."""
        return np.arange(len(self)) / self.rate

    def frame(self, time: float) -> Frame:
        """The face at any time: linear between frames, and still before the first and after the last."""
        place = min(max(time * self.rate, 0), len(self) - 1)
        before = int(place)
        after, share = min(before + 1, len(self) - 1), place - before

        def between(track: Floats) -> Any:
            return track[before] + share * (track[after] - track[before])

        return Frame(between(self.faps), {name: float(between(track)) for name, track in self.shapes.items()})

    def resampled(self, rate: float, duration: float | None = None) -> "Clip":
        """The same performance at another rate, and cut or held to another duration.

        A p, b or m can be shorter than a frame, so the frame nearest to each is taken at the moment of closure.
        """
        times, own = np.arange(frame_count(duration or self.duration, rate)) / rate, self.times
        if rate != self.rate and SHUT_LIPS in self.shapes:
            shut = np.pad(self.shapes[SHUT_LIPS], 1)
            peaks = own[(shut[1:-1] > _CLOSURE) & (shut[1:-1] > shut[:-2]) & (shut[1:-1] >= shut[2:])]
            nearest = np.rint(peaks * rate).astype(int)
            times[nearest[nearest < len(times)]] = peaks[nearest < len(times)]
        faps = np.stack([np.interp(times, own, track) for track in self.faps.T], axis=1)
        shapes = {name: np.interp(times, own, track) for name, track in self.shapes.items()}
        return replace(self, rate=rate, faps=faps, shapes=shapes)


def frame_count(duration: float, rate: float) -> int:
    """How many frames cover a duration."""
    return max(math.ceil(duration * rate - 1e-6), 1)


def check_duration(seconds: float, where: object) -> None:
    """Refuse a clip of over an hour, before it is built. `where` is the file, or the file and line, to blame."""
    if not seconds <= LONGEST:
        raise InputError(f"{where}: the clip is over the limit of one hour. Split it, or check its times and rate.")
