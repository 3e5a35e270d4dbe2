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
    knit: tuple[float, float] = (0.0, 0.0)  # FAP values that raise the brows' inner ends, and draw them together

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
        {"jawOpen": 0.05, "mouthFunnel": 0.35, "mouthShrugUpper": 0.3, "mouthUpperUp": 0.15, "mouthLowerDown": 0.45},
        tongue=Tongue(tip=(0.2, -1.1), level=0.6),
        gather=(0.12, 0.15),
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
        gather=(0.13, 0.1),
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
        {"jawOpen": 0.36, "mouthShrugUpper": 0.55, "mouthFunnel": 0.15, "mouthPucker": 0.3}, gather=(0.3, 0.35)
    ),
    "viseme_U": Blend(
        {"jawOpen": 0.17, "mouthShrugUpper": 0.35, "mouthFunnel": 0.08, "mouthPucker": 0.45}, gather=(0.42, 0.5)
    ),
    "expression_joy": Blend(
        {
            **{"mouthSmile": 1.05, "jawOpen": 0.2, "mouthUpperUp": 0.25, "mouthLowerDown": 0.3},
            **{"cheekSquint": 0.35, "eyeSquint": 0.3, "browOuterUp": 0.15, "browInnerUp": 0.2},
        }
    ),
    "expression_sadness": Blend(
        {
            **{"browInnerUp": 1.1, "browDown": 0.3, "browOuterUp": -0.45, "eyeBlink": 0.08, "eyeLookDown": 0.22},
            **{"mouthFrown": 1.3, "mouthShrugLower": 0.35},
        },
        "sealed",
        knit=(65, 35),
    ),
    "expression_anger": Blend(
        {
            **{"browDown": 1.3, "browOuterUp": 0.35, "eyeWide": 0.45, "eyeSquint": 0.4, "noseSneer": 0.25},
            **{"jawOpen": 0.03, "mouthUpperUp": 0.25, "mouthLowerDown": 1.2, "mouthStretch": 0.4, "mouthFrown": 0.8},
        },
        knit=(-55, 35),
    ),
    "expression_fear": Blend(
        {
            **{"browInnerUp": 1.3, "browDown": 0.25, "eyeWide": 1.15},
            **{"jawOpen": 0.25, "mouthStretch": 1.0, "mouthFrown": 0.75, "mouthLowerDown": 0.65, "mouthUpperUp": 0.1},
        },
        knit=(55, 40),
    ),
    "expression_disgust": Blend(
        {
            **{"noseSneer": 0.85, "eyeSquint": 0.45, "eyeBlink": 0.1, "cheekSquint": 0.3, "browDown": 0.3},
            **{"mouthUpperUpLeft": 0.7, "mouthUpperUpRight": 0.4, "mouthFrown": 1.35, "mouthLowerDown": 0.55},
        },
        knit=(-40, 20),
    ),
    "expression_surprise": Blend(
        {"browInnerUp": 1.3, "browOuterUp": 0.9, "eyeWide": 1.15, "jawOpen": 0.65, "mouthFunnel": 0.15}
    ),
}
