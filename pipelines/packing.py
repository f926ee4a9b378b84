"""Tables of numbers inside the JSON that workers leave for the driver."""

import base64
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.void]


def pack(rows: Sequence[tuple[Any, ...]] | Rows, columns: np.dtype[np.void]) -> str:
    return base64.b64encode(np.array(rows, dtype=columns).tobytes()).decode()


def unpack(text: str, columns: np.dtype[np.void]) -> Rows:
    return np.frombuffer(base64.b64decode(text), dtype=columns)
