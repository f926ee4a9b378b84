"""One stage, from the latest checkpoint to the end of its budget."""

import logging
import math
import time
from collections import Counter

import numpy as np
import torch

from tsllm.model.loading import load_model
from tsllm.model.trained_steps import record_corpus
from tsllm.model.training.checkpoints import RunFolder
from tsllm.model.training.corpus import Corpus
from tsllm.model.training.loader import Loader, Step
from tsllm.model.training.monitor import Monitor
from tsllm.model.training.objectives import LanguageObjective, objective_of
from tsllm.model.training.preset import Preset
from tsllm.model.training.ranks import seed_generators
from tsllm.model.training.setup import set_up
from tsllm.model.training.trainer import learning_rate
from tsllm.schemas.checkpoint import STAGES, Losses, StageName, TrainedCorpus, TrainedStage
from tsllm.schemas.errors import UserError, listing

log = logging.getLogger(__name__)
_FAILURES_IN_A_ROW = 20


class StageRun:
    """Loads the latest checkpoint, and trains, validates and saves it until the stage's budget is used."""

    def __init__(self, name: StageName, preset: Preset, corpus: Corpus, folder: RunFolder) -> None:
        stage, ranks = preset.stage(name), folder.ranks
        self._stage, self._preset, self._folder, self._ranks = stage, preset, folder, ranks
        checkpoint, self._state, _ = folder.read()
        self._model = model = load_model(checkpoint, device="cpu", dtype=torch.float32)
        self._objective = objective = objective_of(name, model, preset.losses, stage.responses_only)
        self._loader = Loader(corpus, preset, name, objective, ranks)
        if isinstance(objective, LanguageObjective):
            self._require_room(name)
        self._trainer, self._micro_tokens = set_up(model, objective, preset, stage, ranks)
        if not self._state.taken:
            corpus_record = TrainedCorpus.of(corpus.manifest)
            model.history.stages.append(TrainedStage(name=name, settings=stage.model_dump(), corpus=corpus_record))
            if ranks.is_main:
                history = model.history
                history.trained_steps = record_corpus(history.trained_steps, corpus.folder, corpus.manifest)
        self._done = model.history.stages[-1]
        if self._state.taken:
            folder.restore(self._trainer.optimiser.state())
        self._validation = self._loader.validation(self._micro_tokens)
        self._failures = 0  # steps in a row that taught nothing

    def run(self, progress: bool) -> None:
        done, budget = self._done, self._loader.budget
        if not self._loader.pools:
            lacking = "response" if done.name == "finetune" else "series"
            self._log(f"{done.name}: skipped, since no training example of the corpus has a {lacking}.")
            done.finished = True
            self._folder.save(self._model, self._state, {})
            return
        self._announce()
        self._objective.precompute(self._loader.upcoming(self._state.taken, done.tokens))
        with Monitor(self._folder.logs if self._ranks.is_main else None, done, budget, progress) as monitor:
            if not done.steps:
                done.validation_before = self._validate(monitor)
            saved = began = time.monotonic()
            for step in self._loader.steps(self._micro_tokens, done.steps, self._state.taken):
                period = done.tokens * self._preset.validations // budget
                if result := self._train_step(step):
                    monitor.step(*result, speed=step.tokens / max(time.monotonic() - began, 1e-6))
                done.finished = done.tokens >= budget
                if done.finished or done.tokens * self._preset.validations // budget > period:
                    done.validation = self._validate(monitor)
                # One clock decides for all ranks.
                due = self._sum(self._ranks.is_main and time.monotonic() - saved >= 60 * self._preset.save_minutes)
                if done.finished or due:
                    monitor.flush()
                    self._state.taken = [] if done.finished else step.taken
                    self._folder.save(
                        self._model, self._state, {} if done.finished else self._trainer.optimiser.state()
                    )
                    saved = time.monotonic()
                if done.finished:
                    break
                began = time.monotonic()
        if done.skipped:
            self._log(f"{done.name}: skipped " + "; ".join(f"{n:,} {why}" for why, n in done.skipped.items()) + ".")

    def _require_room(self, name: StageName) -> None:
        """Examples past the context use up the budget unseen, so a part may have only a few."""
        context = self._model.context
        for pool in self._loader.pools:
            usual = pool.total.total_tokens // pool.total.examples
            if min(usual, self._stage.max_tokens or usual) > context:
                raise UserError(
                    f"the examples of {pool.part} have {usual:,} tokens on average, and the model holds {context:,}. "
                    f"Set stages.{name}.max_tokens={context} to skip the longer ones, or build shorter examples."
                )

    def _train_step(self, step: Step) -> tuple[dict[str, float], float] | None:
        """The losses and the learning rate, unless the step had to be skipped."""
        done, budget = self._done, self._loader.budget
        # Seeded by the step, so that a checkpoint needs no generator's state.
        seed = [self._preset.seed, STAGES.index(done.name), done.steps, self._ranks.rank]
        seed_generators(int(np.random.SeedSequence(seed).generate_state(1)[0]))
        rate = learning_rate(self._stage, done.tokens / budget, (done.tokens + step.tokens) / budget)
        losses = self._trainer.update(step.batches, rate, done.tokens / budget)
        skipped = {
            "examples over max_tokens": step.over_max_tokens,
            "examples longer than the model's context": self._sum(sum(batch.too_long for batch in step.batches)),
            "steps with a loss or gradient that is not finite": int(losses is None),
        }
        done.skipped = dict(Counter(done.skipped) + Counter(skipped))
        done.corpus.datasets = sorted(step.datasets.union(done.corpus.datasets))
        done.steps += 1
        done.tokens += step.tokens
        self._failures = 0 if losses and losses["gradient_norm"] else self._failures + 1
        if self._failures >= _FAILURES_IN_A_ROW or (done.tokens >= budget and self._failures == done.steps):
            if losses is None:
                raise UserError(f"{done.name} diverged: its losses are not finite. Lower learning_rate, in a new run.")
            raise UserError(
                f"{done.name} finds nothing to learn in examples that fit the model's {self._model.context:,} tokens. "
                "Build the corpus with a smaller max_tokens."
            )
        return (losses, rate) if losses else None

    def _validate(self, monitor: Monitor) -> Losses:
        losses = {part: self._trainer.evaluate(batches) for part, batches in self._validation.items()}
        # A part whose examples are all too long has no terms, and its total of 0 would read as perfect.
        losses = {part: terms for part, terms in losses.items() if set(terms) != {"loss"}}
        if not all(math.isfinite(terms["loss"]) for terms in losses.values()):
            raise UserError(f"{self._done.name} diverged: its validation loss is not finite. Lower learning_rate.")
        monitor.validated(losses)
        return losses

    def _announce(self) -> None:
        done, loader = self._done, self._loader
        shares = sorted(loader.shares().items(), key=lambda item: -item[1])
        parts = listing((f"{part} {share:.0%}" for part, share in shares), 12)
        line = f"{done.name}: {loader.budget:,} tokens from {parts}. Learning rate {self._stage.learning_rate:g}."
        self._log(line + (f" Resuming at {done.tokens:,}." if done.steps else ""))

    def _sum(self, number: int) -> int:
        if self._ranks.count == 1:  # reading a tensor back would wait for the GPU
            return int(number)
        return int(self._ranks.sum(torch.tensor(int(number), device=self._ranks.device)))

    def _log(self, line: str) -> None:
        if self._ranks.is_main:
            log.info(line)
