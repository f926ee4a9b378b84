"""TimesFM 2.5, through Google's `timesfm` package."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tsllm.model.config import MEDIAN
from tsllm.model.extras import require_extra
from tsllm.model.forecasters.base import BACKCAST_STEPS, Backcast, Forecaster, Problem
from tsllm.model.forecasts import Estimate
from tsllm.schemas.checkpoint import WEIGHTS_NAME
from tsllm.schemas.errors import UserError
from tsllm.schemas.example import Floats

REPOSITORY = "google/timesfm-2.5-200m-pytorch"
_PATCH, _OUTPUT_PATCH = 32, 128
_MOST_STEPS = 16384  # of the context and the horizon together
_QUANTILE_HEAD_STEPS = 1024
_BATCH_PATCHES = 1024
_MOST_PASSES = 8
_SHORTEST_HISTORY = 16  # a backcast from fewer values is a guess


class TimesFm(Forecaster):
    """Google's TimesFM 2.5. The name is `timesfm`, or `timesfm:WEIGHTS` for another folder or repository."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        require_extra("timesfm")
        weights = _find_weights(name.partition(":")[2] or REPOSITORY)
        import timesfm
        import torch

        with torch.device("meta"):  # drawing 231 million numbers that are then replaced takes seconds
            self._model = timesfm.TimesFM_2p5_200M_torch(torch_compile=False)
        self._model.model.to_empty(device="cpu")
        try:
            self._model.load_checkpoint(str(weights))
        except Exception as error:  # safetensors' and torch's errors share no base
            raise UserError(f"{weights} does not hold the weights of TimesFM 2.5.") from error
        self._config = timesfm.ForecastConfig
        self.identity = f"{weights.resolve()} {weights.stat().st_mtime_ns}"

    def predict(self, problems: Sequence[Problem]) -> list[Estimate]:
        return [result.estimate for result in self._run(problems)]

    def backcast(self, problems: Sequence[Problem]) -> list[Backcast]:
        """One pass forecasts each patch from those before it, and the first `horizon` steps of each are kept.

        Where that leaves few steps, further passes end earlier, so that the patches begin elsewhere.
        """
        results = self._run(problems)
        shifted = [
            (result.fitted, problem.earlier(shift, problem.horizon))
            for problem, result in zip(problems, results, strict=True)
            for shift in _shifts(problem, int(np.isfinite(result.fitted).sum()))
        ]
        for (fitted, earlier), more in zip(shifted, self._run([earlier for _, earlier in shifted]), strict=True):
            found = np.concatenate([more.fitted, more.estimate.values])
            covered = fitted[: len(earlier.values) + earlier.horizon]
            np.copyto(covered, found, where=np.isnan(covered))
        return results

    def _run(self, problems: Sequence[Problem]) -> list[Backcast]:
        """A batch holds series of one padded length, so that none pays for another's."""
        inputs = list(map(_input_of, problems))
        alike = defaultdict(list)
        for number, (problem, values) in enumerate(zip(problems, inputs, strict=True)):
            alike[-(-len(values) // _PATCH), problem.horizon].append(number)
        results = {}
        for (patches, horizon), numbers in alike.items():
            size = max(_BATCH_PATCHES // patches, 1)
            for batch in (numbers[first : first + size] for first in range(0, len(numbers), size)):
                outputs = self._decode([inputs[number] for number in batch], patches, horizon)
                for number, output in zip(batch, outputs, strict=True):
                    results[number] = _result(problems[number], len(inputs[number]), output)
        return [results[number] for number in range(len(problems))]

    def _decode(self, inputs: Sequence[Floats], patches: int, horizon: int) -> list[Floats]:
        """(steps, 9) for all patches but the first, and the horizon.

        The package scales in float32, which loses small changes at a high level, so it gets standardised values.
        """
        scales = [(np.nanmean(values), np.nanstd(values)) for values in inputs]
        config = self._config(
            max_context=patches * _PATCH,
            max_horizon=_rounded(horizon),
            per_core_batch_size=len(inputs),
            use_continuous_quantile_head=horizon <= _QUANTILE_HEAD_STEPS,
            force_flip_invariance=True,
            infer_is_positive=False,
            fix_quantile_crossing=True,
            return_backcast=True,
        )
        self._model.compile(config)  # only keeps the settings
        scaled = [(values - mean) / (spread or 1) for values, (mean, spread) in zip(inputs, scales, strict=True)]
        _, outputs = self._model.forecast(horizon, scaled)
        return [
            mean + spread * output[:, 1:].astype(np.float64)  # the first column is the mean
            for output, (mean, spread) in zip(outputs, scales, strict=True)
        ]


def _find_weights(name: str) -> Path:
    if (folder := Path(name).expanduser()).exists():
        return folder / WEIGHTS_NAME if folder.is_dir() else folder
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(name, WEIGHTS_NAME))
    except Exception as error:  # the client's errors share no base
        raise UserError(
            f"{name} is not a folder, and fetching it from the Hub failed ({type(error).__name__}). "
            "Check the name and the connection, or name a downloaded copy as timesfm:FOLDER."
        ) from error


def _rounded(horizon: int) -> int:
    return -(-horizon // _OUTPUT_PATCH) * _OUTPUT_PATCH


def _input_of(problem: Problem) -> Floats:
    """From the first value on. The package bridges later gaps with straight lines."""
    if (room := _MOST_STEPS - _rounded(problem.horizon)) <= 0:
        raise UserError(f"TimesFM forecasts at most {_MOST_STEPS - _OUTPUT_PATCH:,} steps. Shorten the horizon.")
    values = problem.values[-room:]
    return values[np.isnan(values).argmin() :]


def _result(problem: Problem, steps: int, output: Floats) -> Backcast:
    """`steps` is the length of the input."""
    output = np.maximum(output, 0) if problem.non_negative else output
    backcast, quantiles = output[: -problem.horizon, MEDIAN], output[-problem.horizon :]
    place = np.arange(len(backcast))
    lead, seen = place % _PATCH, steps - len(backcast) + place // _PATCH * _PATCH
    fitted = np.full(len(problem.values), np.nan)
    fitted[len(fitted) - len(backcast) :] = np.where(
        (lead < problem.horizon) & (seen >= _SHORTEST_HISTORY), backcast, np.nan
    )
    return Backcast(Estimate(quantiles[:, MEDIAN], quantiles), fitted)


def _shifts(problem: Problem, covered: int) -> list[int]:
    """How many steps before the origin each further pass ends."""
    steps, values = len(_input_of(problem)), problem.values
    passes = min(-(-min(BACKCAST_STEPS, steps) // 2 // max(covered, 1)), _MOST_PASSES)
    shifts = range(problem.horizon, min(_PATCH, steps - _SHORTEST_HISTORY + 1), problem.horizon)
    return [shift for shift in shifts[: passes - 1] if not np.isnan(values[:-shift]).all()]
