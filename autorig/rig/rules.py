"""The rules by which a corrective shape takes its weight from other shapes."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import prod


@dataclass(frozen=True)
class Factor:
    """The bias plus each shape's weight times its gain, held between 0 and 1."""

    gains: dict[str, float]
    bias: float = 0.0

    def of(self, weights: Mapping[str, float]) -> float:
        total = self.bias
        for name, gain in self.gains.items():
            if name in weights:
                total += gain * weights[name]
        return min(max(total, 0), 1)


Rule = tuple[Factor, ...]  # the corrective's weight is their product


def with_correctives(weights: Mapping[str, float], rules: Mapping[str, Rule]) -> dict[str, float]:
    """The weights, and those of the correctives that they call for. A rule may name the correctives before it."""
    driven = {name: weight for name, weight in weights.items() if weight}
    for name, rule in rules.items() if driven else ():
        if name not in weights and (weight := prod(factor.of(driven) for factor in rule)):
            driven[name] = weight
    return driven
