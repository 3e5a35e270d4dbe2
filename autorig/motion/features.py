"""The parts of the face that a script moves, and the verbs that move them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from autorig.motion.layers import EMOTIONS, VALUES_A_DEGREE
from autorig.mpeg4.faps import FapNumber
from autorig.mpeg4.shapes import ARKIT_SHAPES, EXPRESSIONS, VISEMES

SIDES = ("Left", "Right")

# Weights by shape name, and values by FAP number. In a name, {} stands for the side.
Effect = Mapping[str | int, float]


@dataclass(frozen=True, eq=False)
class Feature:
    """One parameter of the face. It has the effect `up` at 1 and the effect `down` at `lowest`."""

    name: str
    up: Effect
    down: Effect = field(default_factory=dict)
    rest: float = 0.0
    lowest: float = -1.0

    @property
    def sides(self) -> tuple[str, ...]:
        return SIDES if any("{}" in str(key) for key in self.up) else ("",)


@dataclass(frozen=True)
class Action:
    feature: Feature
    direction: int  # 1 or -1: which way the verb pulls
    sign: int  # the parameter is the value written times this


def _turn(number: int, degrees: float) -> tuple[Effect, Effect]:
    return {number: degrees * VALUES_A_DEGREE}, {number: -degrees * VALUES_A_DEGREE}


MOUTH = Feature("the mouth", {"jawOpen": 1}, lowest=0)
_EYES = Feature("the eyelids", {"eyeWide{}": 0.7}, {"eyeBlink{}": 1}, rest=0.9, lowest=0)
_BROWS = Feature("the eyebrows", {"browOuterUp{}": 1, "inner{}": 1}, {"browDown{}": 1})
_CORNERS = Feature("the mouth's corners", {"mouthSmile{}": 1}, {"mouthFrown{}": 1})
_WIDTH = Feature("the mouth's width", {"mouthStretchLeft": 1, "mouthStretchRight": 1}, {"mouthPucker": 1})
_CHEEKS = Feature("the cheeks' fullness", {"cheekPuff": 1}, {FapNumber.PUFF_L_CHEEK: -70, FapNumber.PUFF_R_CHEEK: -70})
_JAW = Feature("the jaw's side", {"jawLeft": 1}, {"jawRight": 1})
_GAZE_ACROSS = Feature(
    "the gaze", {"eyeLookOutLeft": 1, "eyeLookInRight": 1}, {"eyeLookInLeft": 1, "eyeLookOutRight": 1}
)
_GAZE_UP = Feature("the gaze", {"eyeLookUpLeft": 1, "eyeLookUpRight": 1}, {"eyeLookDownLeft": 1, "eyeLookDownRight": 1})
_PITCH = Feature("the head", *_turn(FapNumber.HEAD_PITCH, -25))
_YAW = Feature("the head", *_turn(FapNumber.HEAD_YAW, 40))
_ROLL = Feature("the head", *_turn(FapNumber.HEAD_ROLL, -20))

# ARKit lifts both inner brows with one shape, so each side's is moved by FAP.
SIDED_FAPS = {
    "innerLeft": {FapNumber.RAISE_L_I_EYEBROW: 160, FapNumber.RAISE_L_M_EYEBROW: 70},
    "innerRight": {FapNumber.RAISE_R_I_EYEBROW: 160, FapNumber.RAISE_R_M_EYEBROW: 70},
}


def _opposed(feature: Feature, up: str, down: str) -> dict[str, Action]:
    return {up: Action(feature, 1, 1), down: Action(feature, -1, -1)}


def _alone(phrase: str, name: str, effect: Effect) -> dict[str, Action]:
    return {phrase: Action(Feature(name, effect, lowest=0), 1, 1)}


# `open` and `close` both take how open the part ends up, as in Pearce et al. Other verbs take how far they go.
ACTIONS: dict[str, Action] = {
    "open mouth": Action(MOUTH, 1, 1),
    "close mouth": Action(MOUTH, -1, 1),
    "open eyes": Action(_EYES, 1, 1),
    "close eyes": Action(_EYES, -1, 1),
    **_opposed(_BROWS, "raise eyebrows", "lower eyebrows"),
    **_opposed(_CORNERS, "raise corners", "lower corners"),
    **_opposed(_WIDTH, "stretch mouth", "pucker mouth"),
    **_opposed(_CHEEKS, "puff cheeks", "hollow cheeks"),
    **_opposed(_JAW, "shift jaw left", "shift jaw right"),
    **_opposed(_GAZE_ACROSS, "look left", "look right"),
    **_opposed(_GAZE_UP, "look up", "look down"),
    **_opposed(_PITCH, "raise head", "lower head"),
    **_opposed(_YAW, "turn head left", "turn head right"),
    **_opposed(_ROLL, "tilt head left", "tilt head right"),
    **_alone("arch eyebrows", "the eyebrows' arch", {"browOuterUp{}": 1}),
    **_alone("squint eyes", "the lower lids", {"eyeSquint{}": 1}),
    **_alone("raise cheeks", "the cheeks", {"cheekSquint{}": 1}),
    **_alone("wrinkle nose", "the nose", {"noseSneer{}": 1}),
    **_alone("raise lip", "the upper lip", {"mouthUpperUp{}": 1}),
    **_alone("lower lip", "the lower lip", {"mouthLowerDown{}": 1}),
    **_alone("press mouth", "the lips' pressure", {"mouthPress{}": 1}),
    **_alone("thrust jaw", "the jaw's thrust", {"jawForward": 1}),
    **_alone("thrust tongue", "the tongue", {"tongueOut": 1}),
}
for _name, _shape in (*zip(EMOTIONS, EXPRESSIONS, strict=True), *((each, each) for each in ARKIT_SHAPES + VISEMES)):
    ACTIONS |= _alone(f"show {_name.lower()}", _name, {_shape: 1})

_EXPRESSION_PULLS = {
    "joy": ((_CORNERS, 1),),
    "sadness": ((_CORNERS, -1),),
    "anger": ((_BROWS, -1),),
    "fear": ((_EYES, 1), (_WIDTH, 1)),
    "disgust": ((_CORNERS, -1),),
    "surprise": ((_BROWS, 1), (_EYES, 1), (MOUTH, 1)),
}


def pulled_by_showing(shown: Feature) -> tuple[tuple[Feature, str, int], ...]:
    """The other features that a `show` moves, each with its side and the way. Nothing for any other move's feature."""
    if f"show {shown.name.lower()}" not in ACTIONS:
        return ()
    features = dict.fromkeys(action.feature for phrase, action in ACTIONS.items() if not phrase.startswith("show"))
    named = _EXPRESSION_PULLS.get(shown.name, ())
    return tuple(
        (feature, side, way)
        for feature in features
        for side in feature.sides
        for way, effect in ((1, feature.up), (-1, feature.down))
        if shown.name in (str(key).format(side) for key in effect) or (feature, way) in named
    )
