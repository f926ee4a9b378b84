"""MAP4TS as users call it: load, forecast, save."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np
import torch

from tsllm.model.backbone import Backbone
from tsllm.model.files import empty_backbone, open_model, read_vocabulary, read_weights, save_model
from tsllm.model.map4ts.network import Map4tsNetwork
from tsllm.model.map4ts.windows import Windows
from tsllm.model.map4ts_config import Map4tsConfig
from tsllm.model.pretrained import placement
from tsllm.model.problems import Problem
from tsllm.model.vocabulary import Vocabulary
from tsllm.schemas.checkpoint import History
from tsllm.schemas.errors import UserError
from tsllm.schemas.example import Floats
from tsllm.schemas.manifest import Manifest
from tsllm.schemas.storage import PathLike, locate
from tsllm.templates.aspects import ASPECTS, TASK, Guide
from tsllm.templates.fields import record_fields


class Map4ts(Map4tsNetwork):
    """The MAP4TS model. To use one, pass its folder to `forecast`.

    It forecasts each series from its own past, and writes its own prompts from the guides of its corpus. On a dataset
    of another name it borrows the clusters and lengths of one with the same step, or else of the first, and fits
    nothing. Gaps and the steps before a short history count as the window's mean.
    """

    def __init__(
        self, config: Map4tsConfig, backbone: Backbone, vocabulary: Vocabulary, guides: list[Guide], history: History
    ) -> None:
        super().__init__(config, backbone, vocabulary)
        self.guides, self.history = guides, history

    @classmethod
    def from_pretrained(cls, model: PathLike, *, device: str | None = None, dtype: torch.dtype | None = None) -> Self:
        """Loads a folder or a model on the Hub.

        By default the model runs on a GPU if there is one, with the backbone in bfloat16 there.
        """
        folder, saved = open_model(model)
        if not isinstance(saved.model, Map4tsConfig):
            raise UserError(f"{model} is a TsLLM model, not a MAP4TS one.")
        place, dtype = placement(device, dtype)
        backbone, vocabulary = empty_backbone(saved, dtype), read_vocabulary(folder, saved)
        with torch.random.fork_rng(devices=[]):
            loaded = cls(saved.model, backbone, vocabulary, saved.guides, History.read(locate(folder)))
        read_weights(folder, loaded)
        return loaded.to(place).eval()

    def save_pretrained(self, folder: PathLike) -> None:
        """Writes the model to a folder.

        A tsllm model that is already there is replaced. A folder that holds any other model is refused.
        """
        save_model(folder, self)

    def prompts(self, problem: Problem) -> list[str]:
        """Returns a series' prompts."""
        record, guide = problem.record, self._guide(problem)
        about = record_fields(record, [record.window(problem.history, 0, 0)])
        return list(guide.prompts(about, problem.values, guide.context, self.aspects).values())

    def steps_read(self, problem: Problem) -> Floats:
        """Returns the values that the model reads.

        They are no more than the dataset's examples had, since the network has not learnt what to do with more.
        """
        return problem.values[-min(self._guide(problem).context, self.window) :]

    @torch.no_grad()
    def forecast(self, problems: Sequence[Problem], *, batch_size: int = 256) -> list[Floats]:
        """Returns each series' expected values.

        Beyond the horizon that it was trained for, the model continues from its own forecasts.
        """
        for problem in problems:
            if np.isnan(recent := self.steps_read(problem)).all():
                name = f"{problem.record.id}: {problem.history.name!r}"
                raise UserError(f"{name} has no value in its last {len(recent)} steps. Leave it out.")
        self.eval()
        made = [np.empty(0) for _ in problems]
        while unfinished := [i for i, problem in enumerate(problems) if len(made[i]) < problem.horizon]:
            for first in range(0, len(unfinished), batch_size):
                batch = unfinished[first : first + batch_size]
                for i, values in zip(batch, self._next([_after(problems[i], made[i]) for i in batch]), strict=True):
                    made[i] = np.append(made[i], values)
        return [values[: problem.horizon] for problem, values in zip(problems, made, strict=True)]

    def _next(self, problems: Sequence[Problem]) -> list[Floats]:
        windows = Windows.of(list(map(self.steps_read, problems)), list(map(self.prompts, problems)), self.window)
        predicted = self.predict(windows.to(self.device)).double().cpu().numpy()
        rows = windows.levels[:, None] + windows.spreads[:, None] * predicted
        return [row[: self._guide(problem).horizon] for problem, row in zip(problems, rows, strict=True)]

    def _guide(self, problem: Problem) -> Guide:
        """An unknown dataset borrows the guide of one with the same step, or else the first guide."""
        record = problem.record
        every = record.freq.words if record.freq else None
        return max(self.guides, key=lambda guide: (guide.dataset == record.dataset, guide.every == every))


def _after(problem: Problem, values: Floats) -> Problem:
    return replace(problem, history=replace(problem.history, values=np.append(problem.values, values)))


def guides_of(manifest: Manifest) -> list[Guide]:
    """Returns the guides of the corpus's datasets that have a training split."""
    studies = (study for part in manifest.parts if part.task == TASK for study in part.studies.values())
    if not (guides := [guide for guide in map(Guide.model_validate_json, studies) if guide.context]):
        raise UserError(f"MAP4TS trains on the task {TASK}, and the corpus has no such part. Add one to its recipe.")
    return guides


def settled(config: Map4tsConfig, guides: Sequence[Guide]) -> Map4tsConfig:
    """Fills in the aspects, context and horizon that the preset leaves to the corpus."""
    offered = [aspect for aspect in ASPECTS if all(aspect in guide.wordings for guide in guides)]
    wanted = offered if config.aspects is None else config.aspects
    if lacking := [aspect for aspect in wanted if aspect not in offered]:
        raise UserError(f"the model needs the {lacking[0]} prompt, which the corpus lacks. Build it with that aspect.")
    lengths = {key: max(getattr(guide, key) for guide in guides) for key in ("context", "horizon")}
    own = {key: getattr(config, key) or length for key, length in lengths.items()}
    return config.model_copy(update=own | {"aspects": tuple(aspect for aspect in ASPECTS if aspect in wanted)})
