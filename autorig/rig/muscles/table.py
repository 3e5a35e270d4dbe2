"""The muscles of expression and the creases that they raise, as tables.

Only the left side and the midline are written; the right is their mirror. Places hang on the 38 core feature points,
so the tags carry them to each head. Lengths are cm on an average head, and are scaled to the eyes or the mouth.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from autorig.mpeg4.points import Point

Region = Literal["eyes", "mouth"]


@dataclass(frozen=True)
class At:
    """A place that is so far from a feature point."""

    point: str
    out: float = 0.0  # away from the midline
    up: float = 0.0
    forward: float = 0.0


@dataclass(frozen=True)
class Fibre:
    origin: At  # on the bone
    insertion: At  # in the skin
    travel: float  # of the insertion toward the origin, at full activation


@dataclass(frozen=True)
class Ring:
    """Draws the skin inside an ellipse toward its centre."""

    between: tuple[At, At]  # the ends of its long axis
    height: float  # half of its short axis
    squeeze: tuple[float, float]  # the share of the way to the centre: across, and up and down


@dataclass(frozen=True, kw_only=True)
class Muscle:
    """One fibre makes a linear muscle, and several side by side make a sheet."""

    name: str
    region: Region
    paired: bool = True
    fibres: tuple[Fibre, ...] = ()
    ring: Ring | None = None
    width: float = 2.5  # how far the pull is felt on each side of a fibre, or outside a ring
    drag: float = 2.5  # how far it is felt past the insertion
    lip: Literal["upper", "lower", "both"] = "both"
    bulge: float = 0.0  # of the flesh that gathers between the two ends; a hollow if negative
    pout: float = 0.0  # of the skin at the insertion, away from the bone
    upper_lid: float = 0.0  # the share of the eye's opening that this lid crosses; negative opens
    lower_lid: float = 0.0
    jaw: float = 0.0  # how far the chin drops


@dataclass(frozen=True, kw_only=True)
class Crease:
    """A patch of folds that lie across the line from `start` to `end`, and deepen as that line shortens."""

    name: str
    region: Region
    paired: bool = True
    start: At
    end: At
    length: float  # of the folds, on each side of the line
    spacing: float  # from one fold to the next, where the mesh is fine enough
    depth: float
    bend: float = 0.0  # 1/cm: curves the folds' ends toward `end`
    fan: float = 0.0  # 1/cm: spreads the folds apart, away from the midline
    strips: int = 1  # parts, side by side along the folds, that each answer to their own skin


MUSCLES = (
    Muscle(
        name="frontalis_inner",
        region="eyes",
        fibres=(Fibre(At(Point.LEFT_BROW_INNER, 0.2, 6.5, -1.2), At(Point.LEFT_BROW_INNER, 0, 0.2), 0.95),),
        width=3.6,
        drag=2.8,
    ),
    Muscle(
        name="frontalis_outer",
        region="eyes",
        fibres=(
            Fibre(At(Point.LEFT_BROW_MIDDLE, -0.2, 6, -1.6), At(Point.LEFT_BROW_MIDDLE, 0.2, 0.1), 0.85),
            Fibre(At(Point.LEFT_BROW_OUTER, -0.6, 5.5, -1), At(Point.LEFT_BROW_OUTER, -0.2, 0.2), 0.85),
        ),
        width=2.9,
        drag=2.6,
    ),
    Muscle(
        name="corrugator",
        region="eyes",
        fibres=(
            Fibre(At(Point.LEFT_BROW_INNER, -2.2, -1.8), At(Point.LEFT_BROW_INNER, 0.4, 0.1), 0.7),
            Fibre(At(Point.LEFT_BROW_INNER, -0.6, -1.8), At(Point.LEFT_BROW_MIDDLE, -0.3, 0.1), 0.5),
        ),
        width=3,
        drag=3.2,
    ),
    Muscle(
        name="procerus",
        region="eyes",
        paired=False,
        fibres=(
            Fibre(At(Point.LEFT_BROW_INNER, -0.8, -3), At(Point.LEFT_BROW_INNER, -0.4, 0.3), 0.55),
            Fibre(At(Point.RIGHT_BROW_INNER, 0.8, -3), At(Point.RIGHT_BROW_INNER, 0.4, 0.3), 0.55),
        ),
        width=3.2,
        drag=4.5,
        bulge=0.06,
    ),
    Muscle(
        name="orbicularis_oculi",
        region="eyes",
        ring=Ring((At(Point.LEFT_LOWER_LID, -1.5, 0.2), At(Point.LEFT_LOWER_LID, 1.5, 0.2, -0.4)), 1.4, (0.12, 0.17)),
        width=3.2,
        upper_lid=0.85,
        lower_lid=0.15,
    ),
    Muscle(
        name="orbicularis_oculi_orbital",
        region="eyes",
        fibres=(
            Fibre(At(Point.LEFT_LOWER_LID, 0, 0.8), At(Point.LEFT_LOWER_LID, 0.4, -2), 0.45),
            Fibre(At(Point.LEFT_LOWER_LID, 1.8, 1.2, -1), At(Point.LEFT_LOWER_LID, 2.3, -1.4, -1.1), 0.5),
        ),
        drag=3.5,
        pout=0.12,
        upper_lid=0.1,
        lower_lid=0.3,
    ),
    Muscle(name="levator_palpebrae", region="eyes", upper_lid=-0.3),
    Muscle(
        name="levator_labii_superioris",
        region="mouth",
        fibres=(Fibre(At(Point.LEFT_LOWER_LID, -0.3, -1), At(Point.LEFT_UPPER_LIP, 0, -0.1), 0.62),),
        width=2.6,
        drag=3,
        lip="upper",
        bulge=0.14,
        pout=0.08,
    ),
    Muscle(
        name="levator_labii_superioris_alaeque_nasi",
        region="mouth",
        fibres=(Fibre(At(Point.LEFT_BROW_INNER, -0.9, -0.8), At(Point.LEFT_NOSTRIL_WING, -0.1, 0), 0.6),),
        width=2.5,
        drag=4.2,
        lip="upper",
        bulge=0.1,
    ),
    Muscle(
        name="nasalis",
        region="mouth",
        fibres=(Fibre(At(Point.LEFT_NOSTRIL_WING, 2, 0.5), At(Point.LEFT_NOSTRIL_WING, -0.1, 0, 0.2), 0.25),),
        width=1.5,
        drag=1.6,
        lip="upper",
        pout=0.1,
    ),
    Muscle(
        name="zygomaticus_major",
        region="mouth",
        fibres=(Fibre(At(Point.LEFT_MOUTH_CORNER, 2.8, 5.2, -2.8), At(Point.LEFT_MOUTH_CORNER, 0.2), 1.3),),
        width=3.7,
        drag=3.8,
        bulge=0.45,
        pout=-0.15,
    ),
    Muscle(
        name="zygomaticus_minor",
        region="mouth",
        fibres=(Fibre(At(Point.LEFT_CHEEKBONE, -0.2, 0.8), At(Point.LEFT_UPPER_LIP, 0.5), 0.6),),
        width=2.6,
        lip="upper",
        bulge=0.2,
    ),
    Muscle(
        name="levator_anguli_oris",
        region="mouth",
        fibres=(Fibre(At(Point.LEFT_MOUTH_CORNER, 0.3, 4.5, -0.5), At(Point.LEFT_MOUTH_CORNER, 0.2), 0.6),),
        width=3.2,
        drag=3,
        bulge=0.2,
    ),
    Muscle(
        name="risorius",
        region="mouth",
        fibres=(Fibre(At(Point.LEFT_MOUTH_CORNER, 3.8, -0.3, -3.6), At(Point.LEFT_MOUTH_CORNER), 1.05),),
        width=3.4,
        drag=3.8,
        bulge=0.15,
    ),
    Muscle(
        name="buccinator",
        region="mouth",
        fibres=(Fibre(At(Point.LEFT_MOUTH_CORNER, 2.4, 0.3, -3.6), At(Point.LEFT_MOUTH_CORNER), 0.6),),
        width=2.6,
        drag=3,
        bulge=-0.35,
        pout=-0.2,
    ),
    Muscle(
        name="depressor_anguli_oris",
        region="mouth",
        fibres=(Fibre(At(Point.LEFT_MOUTH_CORNER, 1, -4, -1.2), At(Point.LEFT_MOUTH_CORNER, 0.1), 0.7),),
        width=3.2,
        drag=3.4,
        bulge=0.15,
    ),
    Muscle(
        name="depressor_labii_inferioris",
        region="mouth",
        fibres=(Fibre(At(Point.LEFT_LOWER_LIP, 0.9, -3.8, -0.6), At(Point.LEFT_LOWER_LIP, -0.2, 0.2), 0.6),),
        width=2.7,
        drag=3,
        lip="lower",
        pout=0.15,
    ),
    Muscle(
        name="mentalis",
        region="mouth",
        paired=False,
        fibres=(Fibre(At(Point.UPPER_LIP, 0, 1.5), At(Point.CHIN_FRONT, 0, 0.4), 0.5),),
        width=3.2,
        drag=2.8,
        pout=0.25,
        bulge=0.2,
    ),
    Muscle(
        name="orbicularis_oris",
        region="mouth",
        paired=False,
        ring=Ring((At(Point.RIGHT_MOUTH_CORNER), At(Point.LEFT_MOUTH_CORNER)), 1.0, (0.36, 0.0)),
        width=3.4,
        pout=0.7,
    ),
    Muscle(
        name="platysma",
        region="mouth",
        fibres=(
            Fibre(At(Point.LEFT_MOUTH_CORNER, 3.5, -7, -5), At(Point.LEFT_MOUTH_CORNER, 0, -0.7), 0.6),
            Fibre(At(Point.LEFT_MOUTH_CORNER, 4, -9, -7), At(Point.LEFT_MOUTH_CORNER, 2, -3, -3), 0.5),
        ),
        width=3.4,
        drag=3,
        bulge=0.3,
    ),
    Muscle(name="digastric", region="mouth", paired=False, jaw=2.0),
)

CREASES = (
    Crease(
        name="forehead",
        region="eyes",
        paired=False,
        start=At(Point.LEFT_BROW_INNER, -1.3, 0.3),
        end=At(Point.LEFT_BROW_INNER, -1.3, 5.5, -0.9),
        length=6,
        spacing=1.15,
        depth=0.13,
        bend=-0.012,
        strips=4,
    ),
    Crease(
        name="between_brows",
        region="eyes",
        paired=False,
        start=At(Point.RIGHT_BROW_INNER, -0.2, 0.4),
        end=At(Point.LEFT_BROW_INNER, 0.2, 0.4),
        length=2,
        spacing=1.1,
        depth=0.14,
    ),
    Crease(
        name="crows_feet",
        region="eyes",
        start=At(Point.LEFT_LOWER_LID, 2.5, -1.4, -1.3),
        end=At(Point.LEFT_LOWER_LID, 2.5, 1.8, -1.3),
        length=1.6,
        spacing=0.6,
        depth=0.09,
        fan=0.35,
    ),
    Crease(
        name="nose",
        region="eyes",
        start=At(Point.LEFT_BROW_INNER, -0.1, -3.7, -0.1),
        end=At(Point.LEFT_BROW_INNER, -0.9, -1.4, -0.2),
        length=0.9,
        spacing=0.5,
        depth=0.04,
    ),
)

# Plain names, each with the share of every muscle that it calls on.
PAIRS: Mapping[str, Mapping[str, float]] = {
    "smile": {"zygomaticus_major": 1, "orbicularis_oculi_orbital": 0.5},
    "frown": {"depressor_anguli_oris": 1, "corrugator": 0.7, "mentalis": 0.4},
    "scowl": {"corrugator": 1, "procerus": 0.7},
    "raise_brows": {"frontalis_inner": 1, "frontalis_outer": 1},
    "worry": {"frontalis_inner": 1, "corrugator": 0.45},
    "squint": {"orbicularis_oculi_orbital": 1},
    "shut_eyes": {"orbicularis_oculi": 1},
    "stare": {"levator_palpebrae": 1},
    "sneer": {"levator_labii_superioris_alaeque_nasi": 1, "levator_labii_superioris": 0.7, "procerus": 0.5},
    "flare": {"nasalis": 1},
    "dimple": {"buccinator": 1},
    "stretch": {"risorius": 1},
    "grimace": {"platysma": 1, "risorius": 0.6, "depressor_labii_inferioris": 1},
    "pout": {"mentalis": 1, "orbicularis_oris": 0.3},
    "pucker": {"orbicularis_oris": 1},
    "open_mouth": {"digastric": 1},
}
