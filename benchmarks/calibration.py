"""How often the expression language's conditions are true, unclear and false on series whose truth is known.

python benchmarks/calibration.py [DRAWS]
"""

import sys
from collections import Counter
from collections.abc import Callable

import numpy as np

from tsllm.analysis import Scope
from tsllm.schemas.example import Floats, Series

STEPS = 240
TIME = np.arange(STEPS)
CYCLE = np.sin(2 * np.pi * TIME / 24)

# A name, the condition, and the series made from white noise with a standard deviation of 1.
CASES: list[tuple[str, str, Callable[[Floats], Floats]]] = [
    ("white noise", "cycle(x)", lambda noise: noise),
    ("random walk", "cycle(x)", np.cumsum),
    ("sine of amplitude 0.7", "cycle(x)", lambda noise: noise + 0.7 * CYCLE),
    ("sine of amplitude 1", "cycle(x)", lambda noise: noise + CYCLE),
    ("white noise", "spike(x)", lambda noise: noise),
    ("spike of 4, at a named step", "spike(x, 100)", lambda noise: noise + 4 * (TIME == 100)),
    ("spike of 6", "spike(x)", lambda noise: noise + 6 * (TIME == 100)),
    ("white noise", "shift(x)", lambda noise: noise),
    ("random walk", "shift(x)", np.cumsum),
    ("shift of 2", "shift(x)", lambda noise: noise + 2 * (TIME >= 100)),
    ("shift of 3, under a cycle", "shift(x)", lambda noise: noise + 3 * (TIME >= 100) + 3 * CYCLE),
    ("white noise", 'trend(x, "flat")', lambda noise: noise),
    ("rise of 1.5", 'trend(x, "up")', lambda noise: noise + 1.5 * TIME / STEPS),
    ("spread doubles", 'spread(x, "up")', lambda noise: noise * (1 + (TIME >= 120))),
]


def main(draws: int) -> None:
    print("| series | condition | true | unclear | false |\n|---|---|---|---|---|")
    for number, (name, condition, make) in enumerate(CASES):
        noises = np.random.default_rng([1, number]).normal(size=(draws, STEPS))
        verdicts = Counter(Scope([Series("x", make(noise))]).evaluate(condition) for noise in noises)
        shares = " | ".join(f"{verdicts[verdict] / draws:.1%}" for verdict in (True, None, False))
        print(f"| {name} | `{condition}` | {shares} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
