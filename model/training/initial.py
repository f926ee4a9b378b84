"""The model that a run starts with: a new one, or a trained one to fine-tune."""

from collections.abc import Iterator
from typing import Any

import torch

from tsllm.model.backbone import Backbone, add_lora, load_backbone, new_backbone
from tsllm.model.map4ts.pretrained import Map4ts, guides_of, settled
from tsllm.model.map4ts_config import Map4tsConfig
from tsllm.model.pretrained import TsLLM
from tsllm.model.training.corpus import Corpus
from tsllm.model.training.preset import Preset
from tsllm.model.training.probe import require_sound_backbone
from tsllm.model.training.ranks import seed_generators
from tsllm.model.training.stream import Stream, find_pools
from tsllm.model.vocabulary import Vocabulary
from tsllm.model.words import pretrained_words
from tsllm.schemas.checkpoint import History
from tsllm.schemas.errors import UserError
from tsllm.schemas.storage import PathLike, locate

_VOCABULARY_EXAMPLES = 20_000
_VOCABULARY_SIZE = 4096


def initial_model(preset: Preset, corpus: Corpus, start_from: PathLike | None) -> TsLLM | Map4ts:
    """Makes the seeded model that a run starts with, or loads the one in `start_from`."""
    seed_generators(preset.seed)
    if preset.map4ts:
        return _initial_map4ts(preset, preset.map4ts, corpus, start_from)
    if start_from:
        model = TsLLM.from_pretrained(start_from, device="cpu", dtype=torch.float32)
        if (lora := preset.model.lora) and lora != model.config.lora:
            if model.config.lora:
                raise UserError(f"{start_from} already has LoRA layers, with other settings. Leave out model.lora.")
            add_lora(model.backbone, lora)
            model.config = model.config.model_copy(update={"lora": lora})
        return model
    if config := preset.model.word_vectors:
        assert not isinstance(preset.backbone, str)
        vocabulary, vectors = pretrained_words(config, preset.backbone.get("vocab_size", _VOCABULARY_SIZE))
        seed_generators(preset.seed)  # loading the source has drawn random numbers
        model = TsLLM(preset.model, _new_backbone(preset.backbone, vocabulary), vocabulary, History())
        model.backbone.get_input_embeddings().fill(vectors, vocabulary, _sample_texts(corpus, preset.seed))
    else:
        model = TsLLM(preset.model, *_initial_backbone(preset, corpus))
    require_sound_backbone(model)
    return model


def _initial_map4ts(preset: Preset, config: Map4tsConfig, corpus: Corpus, start_from: PathLike | None) -> Map4ts:
    guides = guides_of(corpus.manifest)
    if start_from:
        model = Map4ts.from_pretrained(start_from, device="cpu", dtype=torch.float32)
        settled(model.config, guides)
        datasets = {guide.dataset for guide in guides}
        model.guides = guides + [guide for guide in model.guides if guide.dataset not in datasets]
        return model
    config = settled(config, guides)
    backbone, vocabulary, history = _initial_backbone(preset, corpus)
    model = Map4ts(config, backbone, vocabulary, guides, history)
    model.calibrate()
    return model


def _initial_backbone(preset: Preset, corpus: Corpus) -> tuple[Backbone, Vocabulary, History]:
    if isinstance(preset.backbone, str):
        history = History(backbone=None if locate(preset.backbone).is_dir() else preset.backbone)
        return *load_backbone(preset.backbone), history
    size = preset.backbone.get("vocab_size", _VOCABULARY_SIZE)
    vocabulary = Vocabulary.learn(_sample_texts(corpus, preset.seed), size)
    return _new_backbone(preset.backbone, vocabulary), vocabulary, History()


def _sample_texts(corpus: Corpus, seed: int) -> Iterator[str]:
    pools = find_pools(corpus.manifest.parts, "train", lambda part, task, counts: 1.0)
    count = min(_VOCABULARY_EXAMPLES, sum(pool.total.examples for pool in pools))
    examples = Stream(corpus.folder, pools, [seed]).examples(count)
    messages = (message for example in examples for message in example.messages)
    return (text for role, parts in messages for text in (role, *parts) if isinstance(text, str))


def _new_backbone(settings: dict[str, Any], vocabulary: Vocabulary) -> Backbone:
    sizes = {"vocab_size": vocabulary.tokenizer.get_vocab_size(), "bos_token_id": None, "eos_token_id": vocabulary.end}
    return new_backbone(settings | sizes)
