"""Inputs for memory.py: one large file of MONSTER, of a joined anomaly benchmark and of the sleep recordings."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.lib import format as npy

_DAY = 17_280  # steps of the sleep recordings


def _write_array(path: Path, dtype: str, blocks: int, block_shape: tuple[int, ...]) -> int:
    """A block at a time. Returns the number of rows."""
    rng, rows = np.random.default_rng(0), blocks * block_shape[0]
    with path.open("wb") as file:
        npy.write_array_header_1_0(file, {"descr": dtype, "fortran_order": False, "shape": (rows, *block_shape[1:])})
        for _ in range(blocks):
            file.write(rng.random(block_shape).astype(dtype).tobytes())
    return rows


def monster(folder: Path, scale: int) -> dict[str, Any]:
    cases = _write_array(folder / "Large_X.npy", "<f4", 10 * scale, (1200, 4, 256))
    np.save(folder / "Large_y.npy", np.arange(cases) % 7)
    np.savetxt(folder / "test_indices_fold_0.txt", np.arange(0, cases, 5), fmt="%d")
    return {"source": {"kind": "monster", "path": str(folder)}, "task": {"kind": "classification"}, "examples": 2000}


def smap(folder: Path, scale: int) -> dict[str, Any]:
    _write_array(folder / "SMAP_train.npy", "<f8", 10 * scale, (25_000, 25))
    steps = _write_array(folder / "SMAP_test.npy", "<f8", 1, (25_000, 25))
    np.save(folder / "SMAP_test_label.npy", np.arange(steps) % 1000 < 50)
    return {"source": {"kind": "smap", "path": str(folder)}, "task": {"kind": "anomaly"}, "examples": 2000}


def sleep(folder: Path, scale: int) -> dict[str, Any]:
    nights, rng = 25, np.random.default_rng(0)
    steps = np.arange(nights * _DAY, dtype=np.uint32)
    times = np.datetime64("2018-08-14T15:30:00") + steps * np.timedelta64(5, "s")
    shared = pa.table(
        {"step": steps, "timestamp": pa.array(np.char.add(times.astype(str), "-0400"), pa.large_string())}
    )
    events, writer = ["series_id,night,event,step,timestamp"], None
    for name in (f"{number:011x}f" for number in range(10 * scale)):
        table = shared.add_column(0, "series_id", pa.repeat(pa.scalar(name, pa.large_string()), len(steps)))
        for column in ("anglez", "enmo"):
            table = table.append_column(column, [rng.random(len(steps), dtype=np.float32)])
        writer = writer or pq.ParquetWriter(folder / "train_series.parquet", table.schema, compression="zstd")
        writer.write_table(table, row_group_size=1 << 18)
        for night in range(nights):
            for event, step in (("onset", 5040), ("wakeup", 10_800)):
                events.append(f"{name},{night + 1},{event},{night * _DAY + step},")
    assert writer
    writer.close()
    (folder / "train_events.csv").write_text("\n".join(events))
    return {"source": {"kind": "sleep", "path": str(folder)}, "task": {"kind": "segmentation"}, "examples": 2000}


CASES: dict[str, Callable[[Path, int], dict[str, Any]]] = {"monster": monster, "smap": smap, "sleep": sleep}
