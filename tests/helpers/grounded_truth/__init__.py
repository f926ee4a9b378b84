"""A second opinion on every family of grounded questions, which imports nothing from tsllm.

Each function gets the series and the numbers that the question states. It answers with SciPy, statsmodels or brute
force, and has no margin: where the product calls an answer clear, any sound method must find it. A verdict is given by
its name, or as a tuple where a hedge is right too. A number comes with the error that its digits or its method allow.
"""

from grounded_truth.events import *  # noqa: F403
from grounded_truth.limits import *  # noqa: F403
from grounded_truth.pairs import *  # noqa: F403
from grounded_truth.shapes import *  # noqa: F403
from grounded_truth.values import *  # noqa: F403
