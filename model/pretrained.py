"""TsLLM as users call it: load, answer, choose, forecast, save."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch

from tsllm.model.asking import Answer, Question, Turn, items_of, joined, prompt_of
from tsllm.model.backbone import Backbone
from tsllm.model.config import MEDIAN, ModelConfig
from tsllm.model.files import empty_backbone, open_model, read_vocabulary, read_weights, save_model, write_file
from tsllm.model.forecasters.prompted import Prompted
from tsllm.model.forecasting import forecast
from tsllm.model.forecasts import Forecasts
from tsllm.model.generation import decode
from tsllm.model.inputs import records_of
from tsllm.model.layout import Layout, Style, lay_out
from tsllm.model.network import Network
from tsllm.model.prompts import expecting, option_labels, question_prompt, text_prompt
from tsllm.model.repertoire import REPERTOIRE_NAME, Repertoire
from tsllm.model.vocabulary import Vocabulary
from tsllm.model.writers import FreeWriter, Generated, LabelWriter, Reply, SeriesWriter
from tsllm.schemas.checkpoint import History
from tsllm.schemas.errors import UserError
from tsllm.schemas.example import Example, Series, blanked, response_series
from tsllm.schemas.storage import PathLike, locate
from tsllm.templates.wordings import Wording

log = logging.getLogger("tsllm")


class TsLLM(Network):
    """A language model that reads and writes text and time series.

    `ask` and `forecast` take a user's data. The other methods take many prompts and return a result for each, in
    order, none of which depends on the others. A prompt is an `Example`, so any row of a shard is one. Prompts run
    with a KV cache in batches of `batch_size`, or fewer past 16,384 tokens. One that exceeds the backbone's context is
    refused.
    """

    def __init__(self, config: ModelConfig, backbone: Backbone, vocabulary: Vocabulary, history: History) -> None:
        super().__init__(config, backbone, vocabulary)
        self.history = history
        self.repertoire: Repertoire | None = None  # the only questions that `ask` puts to a small model

    @classmethod
    def from_pretrained(cls, model: PathLike, *, device: str | None = None, dtype: torch.dtype | None = None) -> Self:
        """Loads `nano`, a run's folder or a model on the Hub.

        By default the model runs on a GPU if there is one, with the backbone in bfloat16 there.
        """
        folder, saved = open_model(model)
        if not isinstance(saved.model, ModelConfig):
            raise UserError(f"{model} is a MAP4TS model, which only forecasts. This needs a TsLLM model.")
        place, dtype = placement(device, dtype)
        backbone = empty_backbone(saved, dtype)
        with torch.random.fork_rng(devices=[]):
            loaded = cls(saved.model, backbone, read_vocabulary(folder, saved), History.read(locate(folder)))
        read_weights(folder, loaded)
        loaded.repertoire = Repertoire.read(folder)
        return loaded.to(place).eval()

    def save_pretrained(self, folder: PathLike) -> None:
        """Writes the model to a folder.

        A tsllm model that is already there is replaced. A folder that holds any other model is refused.
        """
        save_model(folder, self)
        questions = Path(locate(folder).path, REPERTOIRE_NAME)
        if self.repertoire:
            write_file(questions, self.repertoire.model_dump_json(indent=1).encode())  # JSON is YAML too
        else:
            questions.unlink(missing_ok=True)

    def generate(
        self,
        prompts: Sequence[Example],
        *,
        max_tokens: int = 256,
        temperature: float = 0.0,
        seed: int = 0,
        batch_size: int = 16,
        cache: bool = True,
    ) -> list[Reply]:
        """Returns a `Reply` for each prompt.

        If a prompt already ends with an answer, that answer is ignored. Tokens are sampled on the model's device, so a
        seed gives other replies on a GPU than on a CPU.
        """
        writers = [
            self._free_writer(prompt, max_tokens, temperature, [seed, number]) for number, prompt in enumerate(prompts)
        ]
        decode(self, writers, batch_size, cache)
        return [writer.reply() for writer in writers]

    def choose(
        self, prompts: Sequence[Example], labels: Sequence[Sequence[str]], *, batch_size: int = 16, cache: bool = True
    ) -> list[str]:
        """Picks one of each prompt's labels, by constrained greedy decoding."""
        writers = [self._label_writer(prompt, offered) for prompt, offered in zip(prompts, labels, strict=True)]
        decode(self, writers, batch_size, cache)
        return [writer.label() for writer in writers]

    def ask(
        self,
        data: Any,
        question: str = "",
        *,
        choices: Sequence[str] = (),
        earlier: Sequence[tuple[str, str]] = (),
        task: str | None = None,
        wording: Wording | None = None,
        last: int | None = None,
        max_tokens: int = 256,
        temperature: float = 0.0,
        seed: int = 0,
        source: str | None = None,
        **options: Any,
    ) -> str:
        """Answers a question about `data`, as `tsllm ask` does.

        Data with several items gets a line for each.

        `data` is a DataFrame, a Series, an array, records, or the path of a file, which `source` reads with `options`.
        The prompt is that of a `task` on which the model was trained, in its built-in or your own `wording`. A report
        or a description needs no question. `choices` limits the answer to those given, `last` the series to so many
        steps, and `earlier` holds the pairs of question and answer that this question follows.
        """
        if not (records := records_of(data, source, **options)):
            raise UserError("the data holds no series to ask about.")
        turns = [Turn(*pair) for pair in earlier]
        first = Question(records[0], question, choices, turns, task, last, wording, max_tokens, temperature, seed)
        answers = self.answer([replace(first, record=record) for record in records])
        for shown in dict.fromkeys(answer.shown for answer in answers if answer.shown):
            log.info(f"Showing {shown}.")
        if cut := sum(not answer.finished for answer in answers):
            log.warning(f"{cut} of {len(answers)} replies were cut off by --max-tokens or the context.")
        return joined(items_of(records), answers)

    def answer(self, questions: Sequence[Question], *, batch_size: int = 16) -> list[Answer]:
        """Answers many `tsllm.model.asking.Question` objects in batches.

        Each has its own record and settings. `ask`, `chat` and `serve` all call this. A model that has a
        `questions.yaml` declines the questions that are not in it.
        """
        known = self.repertoire.answers(self, questions) if self.repertoire else [None] * len(questions)
        started = {one: self._start(one) for one, answer in zip(questions, known, strict=True) if answer is None}
        decode(self, [writer for writer, _ in started.values()], batch_size)
        return [answer or _answer_of(one, *started[one]) for one, answer in zip(questions, known, strict=True)]

    def fill(self, examples: Sequence[Example], *, batch_size: int = 16, cache: bool = True) -> list[list[Generated]]:
        """Predicts the series of each example's last response.

        Only their lengths and `scale_from` are read, never their values, so a shard's forecasts and imputations can be
        passed as they are.

        The cycle head forecasts from the history alone. With the plain head, each patch is fed back. A median looks
        calmer than data, and a model that read it would narrow its intervals, so the quantiles keep their distance
        from the median from a second pass, in which it is shown as gaps.
        """
        layouts = [self._lay_out(_to_fill(example), "finetune") for example in examples]
        writers = [SeriesWriter(layout, self.config) for layout in layouts]
        second_pass = {
            number: SeriesWriter(layout, self.config, feed_back=False)
            for number, (layout, writer) in enumerate(zip(layouts, writers, strict=True))
            if self.series_output.quantiles and layout.patches.borrowed[len(writer.prompt.patches.values) : -1].any()
        }
        decode(self, [*writers, *second_pass.values()], batch_size, cache)
        results = [list(writer.series()) for writer in writers]
        for number, writer in second_pass.items():
            for series, wide in zip(results[number], writer.series(), strict=True):
                assert wide.quantiles is not None
                series.quantiles = series.values[:, None] + (wide.quantiles - wide.quantiles[:, MEDIAN, None])
        return results

    def forecast(
        self, records: Any, horizon: int, *, mode: str = "prompt", batch_size: int = 16, **options: Any
    ) -> Forecasts:
        """Calls `forecast` with this model, and covariates in the prompt.

        `records` may also be a DataFrame, a Series, an array or a table's path.
        """
        options.setdefault("progress", False)
        return forecast(records, Prompted("TsLLM", self, batch_size), horizon, mode=mode, **options)

    def generate_series(self, texts: Sequence[str], length: int, *, batch_size: int = 16) -> list[Generated]:
        """Writes a series for each text, at a predicted scale."""
        prompts = [expecting(text_prompt(text), Series("value", np.zeros(length))) for text in texts]
        return [series for (series,) in self.fill(prompts, batch_size=batch_size)]

    def _start(self, question: Question) -> tuple[FreeWriter | LabelWriter, Example]:
        """The oldest follow-ups make way when a conversation leaves no room for the reply."""
        if self.repertoire:  # its questions are trained in the plainest prompt
            prompt = question_prompt(question.record, question.text, question.choices, last=question.last)
        else:
            prompt = prompt_of(question, self.history)
        room = min(question.max_tokens, self.context // 4)
        while len(prompt.messages) > 3 and self._length(prompt) + room > self.context:
            del prompt.messages[2:4]
        if question.choices:
            return self._label_writer(prompt, _labels(question, prompt)), prompt
        seeds = [question.seed, 0]
        return self._free_writer(prompt, question.max_tokens, question.temperature, seeds, question.on_text), prompt

    def _free_writer(
        self,
        prompt: Example,
        max_tokens: int,
        temperature: float,
        seeds: Sequence[int],
        on_text: Callable[[str], None] | None = None,
    ) -> FreeWriter:
        if max_tokens < 1 or temperature < 0:
            raise UserError("max_tokens is at least 1, and the temperature at least 0.")
        layout = self._lay_out(_unanswered(prompt), "prompt", 1)
        most = min(max_tokens, self.context - len(layout.tokens))
        seed = int(np.random.SeedSequence(seeds).generate_state(1)[0])
        return FreeWriter(layout, self, most, temperature, torch.Generator(self.device).manual_seed(seed), on_text)

    def _label_writer(self, prompt: Example, labels: Sequence[str]) -> LabelWriter:
        if not labels or isinstance(labels, str):
            raise UserError("give each prompt a list of labels to choose from.")
        tokens = self.vocabulary.encode(labels)
        spelt = {(*tokens[label], self.vocabulary.end): label for label in labels}
        return LabelWriter(self._lay_out(_unanswered(prompt), "prompt", max(map(len, spelt))), spelt)

    def _length(self, prompt: Example) -> int:
        return len(lay_out([prompt], self.vocabulary, self.config.codec.patch, "prompt").tokens)

    def _lay_out(self, example: Example, style: Style, room: int = 0) -> Layout:
        layout = lay_out([example], self.vocabulary, self.config.codec.patch, style)
        if (needed := len(layout.tokens) + room) > self.context:
            raise UserError(
                f"a prompt and its answer need {needed:,} tokens, and this model holds {self.context:,}. "
                "Show it fewer or shorter series (`tsllm ask --last N`), or ask for fewer steps."
            )
        return layout


def placement(device: str | None, dtype: torch.dtype | None) -> tuple[torch.device, torch.dtype]:
    """Returns the device and the backbone's dtype, with defaults for those that are not given."""
    place = torch.device(device or ("cuda" if torch.cuda.is_available() else "cpu"))
    return place, dtype or (torch.bfloat16 if place.type == "cuda" and has_bf16(place) else torch.float32)


def has_bf16(device: torch.device) -> bool:
    """Tells whether the device has bfloat16 in hardware. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return any(torch.cpu.get_capabilities().get(feature) for feature in ("avx512_bf16", "amx_bf16"))


def _labels(question: Question, prompt: Example) -> Sequence[str]:
    """The choices as the model writes them: a class by its name, and any other with its letter."""
    return question.choices if prompt.task == "classification" else option_labels(question.choices)


def _answer_of(question: Question, writer: FreeWriter | LabelWriter, prompt: Example) -> Answer:
    if isinstance(writer, LabelWriter):
        text, finished, written = question.choices[_labels(question, prompt).index(writer.label())], True, 1
    else:
        reply = writer.reply()
        text, finished, written = str(reply), reply.finished, writer.written
    return Answer([("", text)], "", finished, prompt.meta.get("shown", ""), (len(writer.prompt.tokens), written))


def _unanswered(example: Example) -> Example:
    return replace(example, messages=example.messages[:-1]) if example.messages[-1].role == "assistant" else example


def _to_fill(example: Example) -> Example:
    wanted = response_series(example)
    if not wanted or not all(len(example.series[index].values) for index in wanted):
        raise UserError("`fill` needs examples whose last message is the assistant's, with series of 1 step or more.")
    return replace(blanked(example), id=example.id)
