"""Finds the heads whose proportions stand out from their library's."""

from collections.abc import Mapping

from autorig.mpeg4.points import Point

FEWEST_HEADS = 12  # fewer say too little about what is usual
SIZE = "distance between the eyes"
# Each length is along one axis between two feature points, and all but SIZE are divided by SIZE. The last number is
# the least spread that its logarithm is credited with, so that a library of near twins raises no alarm over a trifle.
LENGTHS = {
    SIZE: (Point.LEFT_PUPIL, Point.RIGHT_PUPIL, 0, 0.06),
    "distance from eyes to nose": (Point.LEFT_PUPIL, Point.NOSE_BASE, 1, 0.06),
    "distance from nose to mouth": (Point.NOSE_BASE, Point.UPPER_LIP_INNER, 1, 0.09),
    "distance from mouth to chin": (Point.LOWER_LIP_INNER, Point.CHIN, 1, 0.08),
    "distance from brows to eyes": (Point.LEFT_BROW_MIDDLE, Point.LEFT_PUPIL, 1, 0.12),
    "width of the mouth": (Point.LEFT_MOUTH_CORNER, Point.RIGHT_MOUTH_CORNER, 0, 0.06),
    "width of the nose": (Point.LEFT_NOSTRIL_WING, Point.RIGHT_NOSTRIL_WING, 0, 0.07),
    "width of the cheeks": (Point.LEFT_CHEEK, Point.RIGHT_CHEEK, 0, 0.05),
    "width of the left eye": (Point.LEFT_EYE_OUTER, Point.LEFT_EYE_INNER, 0, 0.07),
    "width of the right eye": (Point.RIGHT_EYE_INNER, Point.RIGHT_EYE_OUTER, 0, 0.07),
    "height of the lips": (Point.UPPER_LIP, Point.LOWER_LIP, 1, 0.2),
    "depth of the nose": (Point.NOSE_TIP, Point.LEFT_PUPIL, 2, 0.12),
}
_FAR = 4.5  # spreads from the median
_LONELY = 1.5  # the local outlier factor, which is about 1 for a head among its like
_FEWEST_OF_A_KIND, _MOST_NEIGHBOURS = 4, 20


def standing_out(proportions: Mapping[str, Mapping[str, float]]) -> dict[str, str]:
    """A reason for each head that is far from the median in some length, and is not one of a group of such heads."""
    if len(proportions) < FEWEST_HEADS:
        return {}
    import warnings

    import numpy as np
    from sklearn.neighbors import LocalOutlierFactor
    from sklearn.preprocessing import RobustScaler

    heads = sorted(proportions)
    names = [name for name in LENGTHS if any(name in proportions[head] for head in heads)]
    lengths = np.log(np.maximum([[proportions[head].get(name, np.nan) for name in names] for head in heads], 0.01))
    scaler = RobustScaler(unit_variance=True).fit(lengths)
    spreads = np.maximum(np.where(scaler.scale_ < 0.7, scaler.scale_, 0), [LENGTHS[name][3] for name in names])
    offsets = np.nan_to_num(lengths - scaler.center_)
    scores = offsets / spreads
    neighbours = int(np.clip(len(heads) // 10, _FEWEST_OF_A_KIND, _MOST_NEIGHBOURS))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about copies of one head, which do no harm here
        factors = -LocalOutlierFactor(n_neighbors=neighbours).fit(scores).negative_outlier_factor_

    reasons = {}
    for row in np.flatnonzero((factors > _LONELY) & (np.abs(scores).max(1) > _FAR)):
        column = np.abs(scores[row]).argmax()
        change = float(np.expm1(offsets[row, column]))
        reasons[heads[row]] = (
            f"stands out from its library: the {names[column]} is {abs(change):.0%} "
            f"{'more' if change > 0 else 'less'} than is usual there; check its points"
        )
    return reasons
