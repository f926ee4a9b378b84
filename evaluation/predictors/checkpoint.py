"""A model that `tsllm train` wrote."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import torch
from torch.nn import functional

from tsllm.evaluation.answers import spelt
from tsllm.evaluation.predictors.base import Predictor
from tsllm.evaluation.queries import Choice, Estimate, Passage, Prediction, Question, SeriesQuery, Surprise
from tsllm.model import TsLLM, with_shots
from tsllm.model.backbone import load_backbone, token_logits
from tsllm.model.layout import Batch, Style, lay_out
from tsllm.model.loading import weights_checksum
from tsllm.schemas.checkpoint import History
from tsllm.schemas.errors import UserError
from tsllm.schemas.example import Example, Message

log = logging.getLogger("tsllm")

_SHORT_REPLY, _REASONED_REPLY = 128, 384  # tokens
_LOGIT_ROWS = 512
_WEIGHED_AT_ONCE = 8  # questions, each with all its options


class Checkpoint(Predictor):
    """Answers a benchmark's queries with a trained TsLLM."""

    takes = (Question, SeriesQuery, Passage)

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._model = TsLLM.from_pretrained(name)
        self.identity, self.history = weights_checksum(name), self._model.history
        self._warned = False

    def predict(self, queries: Sequence[Any]) -> Sequence[Prediction]:
        """A prompt that is too long for the model gets no answer, and costs the others nothing."""
        if isinstance(queries[0], Passage):
            return [self._surprise(query.prompt) for query in queries]
        try:
            return self._answer(queries) if isinstance(queries[0], Question) else self._fill(queries)
        except UserError as error:
            if len(queries) > 1:
                return [self.predict([query])[0] for query in queries]
            if not self._warned:
                log.info(f"Counted as unparsable, as are others like it: {error}")
            self._warned = True
            return [None]

    def _answer(self, questions: Sequence[Question]) -> list[str | Choice]:
        """Where the answer is one of some options and stands alone, decoding is held to those."""
        replies: list[str | Choice] = [""] * len(questions)
        prompts = [with_shots(question.prompt, question.shots) for question in questions]
        closed = [i for i, question in enumerate(questions) if question.options and not question.reasoned]
        chosen = self._model.choose([prompts[i] for i in closed], [spelt(questions[i]) for i in closed])
        for i, option in zip(closed, chosen, strict=True):
            replies[i] = option
        weighed = [i for i in closed if questions[i].weighed]
        for first in range(0, len(weighed), _WEIGHED_AT_ONCE):
            some = weighed[first : first + _WEIGHED_AT_ONCE]
            found = _weigh(self._model, [prompts[i] for i in some], [spelt(questions[i]) for i in some])
            for i, log_probabilities in zip(some, found, strict=True):
                replies[i] = Choice(str(replies[i]), log_probabilities)
        for reasoned, most in ((False, _SHORT_REPLY), (True, _REASONED_REPLY)):
            free = [i for i, question in enumerate(questions) if i not in closed and question.reasoned == reasoned]
            for i, reply in zip(free, self._model.generate([prompts[i] for i in free], max_tokens=most), strict=True):
                replies[i] = reply.text if reply.finished else ""
        return replies

    def _fill(self, queries: Sequence[SeriesQuery]) -> list[list[Estimate]]:
        written = self._model.fill([with_shots(query.prompt, query.shots) for query in queries], batch_size=64)
        return [[Estimate(series.values, series.quantiles) for series in own] for own in written]

    @cached_property
    def _backbone(self) -> TsLLM | None:
        """As it was before training, if the model's history names it."""
        if not (name := self._model.history.backbone):
            return None
        try:
            backbone, vocabulary = load_backbone(name)
        except UserError as error:
            log.info(f"No backbone_perplexity: {error}")
            return None
        config = self._model.config.model_copy(update={"lora": None})
        return TsLLM(config, backbone, vocabulary, History()).to(self._model.device).eval()

    def _surprise(self, example: Example) -> Surprise | None:
        if (own := _nats(self._model, example)) is None:
            return None
        before = None if example.series or self._backbone is None else _nats(self._backbone, example)
        return Surprise(*own, before[0] if before else None)


def _weigh(model: TsLLM, prompts: Sequence[Example], labels: Sequence[Sequence[str]]) -> list[list[float]]:
    """For each prompt, the log-probability of each of its labels as the whole reply, normalised over those labels."""
    answered = [
        replace(prompt, messages=[*prompt.messages, Message("assistant", [label])])
        for prompt, offered in zip(prompts, labels, strict=True)
        for label in offered
    ]
    batch = Batch.of(lay_out(answered, model.vocabulary, model.config.codec.patch, "finetune"))
    # A prompt's own shots are learnt too. They add the same to each of its labels, which normalising removes.
    owners = torch.bucketize(batch.tokens_from, batch.offsets[1:].long(), right=True)
    nats = torch.zeros(len(answered), dtype=torch.float64).index_add_(0, owners, _token_nats(model, batch))
    return [own.neg().log_softmax(0).tolist() for own in torch.split(nats, [len(offered) for offered in labels])]


def _nats(model: TsLLM, example: Example) -> tuple[float, int] | None:
    """Over the text tokens of the responses, or of all of a document."""
    style: Style = "finetune" if any(role == "assistant" for role, _ in example.messages) else "pretrain"
    layout = lay_out([example], model.vocabulary, model.config.codec.patch, style, model.context)
    if not len(layout.tokens):
        return None
    nats = _token_nats(model, Batch.of(layout))
    return float(nats.sum()), len(nats)


@torch.no_grad()
def _token_nats(model: TsLLM, batch: Batch) -> torch.Tensor:
    """Returns the loss (text targets,) of each learnt text token. Only text tokens compete, as in the backbone."""
    batch = batch.to(model.device)
    hidden = model.hidden(batch)[batch.tokens_from]
    slices = zip(torch.split(hidden, _LOGIT_ROWS), torch.split(batch.next_tokens, _LOGIT_ROWS), strict=True)
    losses = [functional.cross_entropy(token_logits(model.backbone, h), t, reduction="none") for h, t in slices]
    return torch.cat(losses).cpu().double()
