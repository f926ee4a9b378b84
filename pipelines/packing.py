"""Tables of numbers inside the JSON that workers leave for the driver."""

import base64
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray


def pack(rows: Sequence[tuple[Any, ...]], columns: np.dtype[np.void]) -> str:
    return base64.b64encode(np.array(rows, dtype=columns).tobytes()).decode()


def unpack(text: str, columns: np.dtype[np.void]) -> NDArray[np.void]:
    return np.frombuffer(base64.b64decode(text), dtype=columns)
