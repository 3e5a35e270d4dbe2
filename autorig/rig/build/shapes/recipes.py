"""The visemes and expressions, as blends of ARKit shapes. Lengths are cm on a head of average size."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from autorig.mpeg4.shapes import ARKIT_SHAPES


@dataclass(frozen=True, kw_only=True)
class Tongue:
    tip: tuple[float, float] | None = None  # up and forward from the edge of the upper front teeth
    level: float = 0.0  # the share of the tip's rise that the body takes too
    hump: float = 0.0  # the further rise of the body


@dataclass(frozen=True)
class Blend:
    parts: Mapping[str, float]  # weights of ARKit shapes. A name without its side stands for both.
    lips: Literal["free", "sealed", "lower on teeth"] = "free"
    tongue: Tongue | None = None
    gather: tuple[float, float] = (0.0, 0.0)  # as in a Skin

    @property
    def weights(self) -> dict[str, float]:
        """By the shapes' full names."""
        return {
            full: weight
            for name, weight in self.parts.items()
            for full in ((name,) if name in ARKIT_SHAPES else (name + "Left", name + "Right"))
        }


BLENDS = {
    "tongueOut": Blend({"jawOpen": 0.5, "mouthLowerDown": 0.35}, tongue=Tongue(tip=(-0.9, 2.2), level=0.8)),
    "viseme_sil": Blend({}),
    "viseme_PP": Blend({"mouthPress": 0.35, "mouthRollLower": 0.2, "mouthRollUpper": 0.2}, "sealed"),
    "viseme_FF": Blend({"jawOpen": 0.1, "mouthUpperUp": 0.2, "mouthRollLower": 0.25}, "lower on teeth"),
    "viseme_TH": Blend(
        {"jawOpen": 0.24, "mouthUpperUp": 0.15, "mouthLowerDown": 0.15}, tongue=Tongue(tip=(-0.25, 0.6), level=0.9)
    ),
    "viseme_DD": Blend(
        {"jawOpen": 0.16, "mouthUpperUp": 0.15, "mouthLowerDown": 0.35, "mouthDimple": 0.1},
        tongue=Tongue(tip=(0.3, -0.6), level=0.3),
    ),
    "viseme_kk": Blend(
        {"jawOpen": 0.27, "mouthUpperUp": 0.1, "mouthLowerDown": 0.2, "mouthStretch": 0.15},
        tongue=Tongue(tip=(-0.8, -1.5), hump=0.7),
    ),
    "viseme_CH": Blend(
        {"jawOpen": 0.05, "mouthFunnel": 0.35, "mouthUpperUp": 0.2, "mouthLowerDown": 0.5},
        tongue=Tongue(tip=(0.2, -1.1), level=0.6),
    ),
    "viseme_SS": Blend(
        {"jawOpen": 0.02, "mouthUpperUp": 0.15, "mouthLowerDown": 0.7, "mouthSmile": 0.1, "mouthStretch": 0.25}
    ),
    "viseme_nn": Blend(
        {"jawOpen": 0.3, "mouthUpperUp": 0.1, "mouthLowerDown": 0.1}, tongue=Tongue(tip=(0.35, -0.3), level=0.05)
    ),
    "viseme_RR": Blend(
        {"jawOpen": 0.12, "mouthFunnel": 0.2, "mouthPucker": 0.3, "mouthUpperUp": 0.05},
        tongue=Tongue(tip=(0.3, -1.6), level=0.3),
    ),
    "viseme_aa": Blend({"jawOpen": 0.6, "mouthUpperUp": 0.1, "mouthLowerDown": 0.15}),
    "viseme_E": Blend(
        {"jawOpen": 0.3, "mouthUpperUp": 0.15, "mouthLowerDown": 0.4, "mouthSmile": 0.1, "mouthStretch": 0.3}
    ),
    "viseme_I": Blend(
        {"jawOpen": 0.13, "mouthUpperUp": 0.15, "mouthLowerDown": 0.45, "mouthSmile": 0.25, "mouthStretch": 0.3},
        tongue=Tongue(hump=0.3),
    ),
    "viseme_O": Blend(
        {"jawOpen": 0.34, "mouthShrugUpper": 0.4, "mouthFunnel": 0.15, "mouthPucker": 0.3}, gather=(0.24, 0.35)
    ),
    "viseme_U": Blend(
        {"jawOpen": 0.17, "mouthShrugUpper": 0.2, "mouthFunnel": 0.08, "mouthPucker": 0.45}, gather=(0.32, 0.5)
    ),
    "expression_joy": Blend(
        {
            **{"mouthSmile": 0.85, "jawOpen": 0.2, "mouthUpperUp": 0.3, "mouthLowerDown": 0.3},
            **{"cheekSquint": 0.35, "eyeSquint": 0.4, "browOuterUp": 0.1, "browInnerUp": 0.2},
        }
    ),
    "expression_sadness": Blend(
        {
            **{"browInnerUp": 1.2, "browDown": 0.3, "browOuterUp": -0.3, "eyeBlink": 0.15, "eyeLookDown": 0.25},
            **{"mouthFrown": 1.1, "mouthShrugLower": 0.15},
        },
        "sealed",
    ),
    "expression_anger": Blend(
        {
            **{"browDown": 1.4, "browOuterUp": 0.3, "eyeWide": 0.25, "eyeSquint": 0.45, "noseSneer": 0.1},
            **{"jawOpen": 0.03, "mouthUpperUp": 0.25, "mouthLowerDown": 1.1, "mouthStretch": 0.3, "mouthFrown": 0.25},
        }
    ),
    "expression_fear": Blend(
        {
            **{"browInnerUp": 1.3, "browDown": 0.25, "browOuterUp": 0.1, "eyeWide": 1.0},
            **{"jawOpen": 0.25, "mouthStretch": 1.0, "mouthFrown": 0.4, "mouthLowerDown": 0.65, "mouthUpperUp": 0.05},
        }
    ),
    "expression_disgust": Blend(
        {
            **{"noseSneer": 0.55, "eyeSquint": 0.65, "eyeBlink": 0.15, "cheekSquint": 0.4},
            **{"mouthUpperUpLeft": 0.55, "mouthUpperUpRight": 0.3, "mouthFrown": 1, "mouthShrugLower": 0.1},
        }
    ),
    "expression_surprise": Blend(
        {"browInnerUp": 1.1, "browOuterUp": 0.8, "eyeWide": 1.0, "jawOpen": 0.6, "mouthFunnel": 0.15}
    ),
}
