"""What a hold-out costs: the memory of an index of 200M points, and the time that it adds to a build."""

import argparse
import shutil
import tempfile
from pathlib import Path

from build_forecasting import LENGTH, PER_SERIES, with_tsllm, write_input


def held_out(folder, points):
    """Series like the build's own, from another seed, so that every lookup has near misses."""
    return [{"kind": "gift_pretrain", "path": str(write_input(folder, points // LENGTH * PER_SERIES, seed=1))}]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--examples", type=int, default=500_000)
    parser.add_argument("--points", type=int, nargs="+", default=[20_000_000, 200_000_000], help="held out")
    options = parser.parse_args()
    print(f"{'held-out points':>16}{'seconds':>9}{'check':>7}{'peak MB':>9}")
    with tempfile.TemporaryDirectory() as scratch:
        folder = write_input(Path(scratch, "input"), options.examples)
        plain = with_tsllm(folder, options.examples)
        print(f"{0:16,}{plain.seconds:9.1f}{'':7}{plain.peak_mb:9.0f}")
        for points in options.points:
            seconds, peak, _ = with_tsllm(folder, options.examples, holdout=held_out(Path(scratch, "held"), points))
            print(f"{points:16,}{seconds:9.1f}{1 - plain.seconds / seconds:7.0%}{peak:9.0f}")
            shutil.rmtree(Path(scratch, "held"))


if __name__ == "__main__":
    main()
