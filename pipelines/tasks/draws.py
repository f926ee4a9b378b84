"""Fractional draws from an example's dice."""

from tsllm.pipelines.tasks.dice import Dice


def uniform(dice: Dice, low: float, high: float) -> float:
    """Draws a number from `low` up to, but not including, `high`."""
    return low + (high - low) * dice.below(1 << 20) / (1 << 20)


def chance(dice: Dice, probability: float) -> bool:
    """Returns True with this probability."""
    return uniform(dice, 0, 1) < probability
