"""An artist's edits of a rig, as tags.json holds them. Places and lengths are the input's own, unless they say mm."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

_Length = Annotated[float, Meta(gt=-1e12, lt=1e12)]
_Vector = tuple[_Length, _Length, _Length]
_Radius = Annotated[float, Meta(gt=0, lt=1e12)]
_Shift = Annotated[float, Meta(ge=-10, le=10)]
Part = Literal["teeth", "tongue", "lashes", "tear_line"]
OWN_NAME = r"^[A-Za-z][A-Za-z0-9_]{0,62}\Z"  # of a user's shape: what every format and engine takes


class _Record(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    pass


class Spot(_Record, frozen=True):
    """Acts fully at a place of the face at rest, and fades to nothing at `radius`."""

    at: _Vector
    radius: _Radius


class Dab(Spot, frozen=True):
    weight: Annotated[float, Meta(ge=0, le=4)]  # multiplies the shape


class Move(Spot, frozen=True):
    by: _Vector


class Sculpt(_Record, frozen=True):
    """Offsets of single vertices. Any vertex takes that of the nearest place, if one is within `spacing`."""

    places: tuple[_Vector, ...]
    offsets: tuple[_Vector, ...]
    spacing: _Radius

    def __post_init__(self) -> None:
        if not 0 < len(self.places) == len(self.offsets):
            raise ValueError("a sculpt needs places, and an offset for each")


class ShapeEdit(_Record, frozen=True):
    """The shape is multiplied by `strength` and `weights`. Then `moves` and `sculpts` add to it."""

    strength: Annotated[float, Meta(ge=0, le=3)] = 1.0
    weights: tuple[Dab, ...] = ()
    moves: tuple[Move, ...] = ()
    sculpts: tuple[Sculpt, ...] = ()


class Look(_Record, frozen=True):
    iris: Annotated[str, Meta(pattern=r"^#[0-9a-fA-F]{6}\Z")] | None = None
    iris_size: Annotated[float, Meta(ge=0.7, le=1.4)] = 1.0
    eye_size: Annotated[float, Meta(ge=0.85, le=1.3)] = 1.0
    teeth_size: Annotated[float, Meta(ge=0.7, le=1.3)] = 1.0
    teeth_shift: tuple[_Shift, _Shift, _Shift] = (0.0, 0.0, 0.0)  # mm to the left, up and forward
    teeth_shade: Annotated[float, Meta(ge=0.3, le=1.5)] = 1.0
    without: tuple[Part, ...] = ()
    still: tuple[Spot, ...] = ()  # what no shape or muscle moves

    @property
    def anatomy(self) -> "Look":
        """What the fit must know, as lids and lips are made to suit it."""
        return Look(eye_size=self.eye_size, teeth_size=self.teeth_size, teeth_shift=self.teeth_shift)
