"""A Hugging Face decoder-only model, run on packed examples that do not attend to each other."""

from collections.abc import Mapping
from typing import Any

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from transformers import CONFIG_MAPPING, AttentionInterface, AutoModelForCausalLM, AutoTokenizer
from transformers.integrations.sdpa_attention import repeat_kv, sdpa_attention_forward
from transformers.masking_utils import AttentionMaskInterface, sdpa_mask
from transformers.utils.hub import cached_file

from tsllm.model.config import LoraConfig
from tsllm.model.layout import Batch
from tsllm.model.vocabulary import Vocabulary
from tsllm.schemas.errors import UserError, suggest
from tsllm.schemas.storage import locate

Backbone = Any  # a transformers model for causal language modelling
_PACKED = "tsllm_packed"
_UNSTATED_CONTEXT = 8192


def load_backbone(name: str) -> tuple[Backbone, Vocabulary]:
    """From a folder or the Hub."""
    where = locate(name).path if locate(name).is_dir() else name
    try:
        tokenizer = AutoTokenizer.from_pretrained(where, trust_remote_code=False)
        # The file as it is, which the build counts with: transformers rebuilds SmolLM's without its rule for digits.
        published = Tokenizer.from_file(cached_file(where, "tokenizer.json"))
        backbone = AutoModelForCausalLM.from_pretrained(where, dtype=torch.float32, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise UserError(f"backbone: cannot load {name}: {str(error).strip().splitlines()[0]}") from error
    if tokenizer.eos_token_id is None:
        raise UserError(f"backbone: the tokenizer of {name} has no end-of-sequence token, so no reply could end.")
    start = [token for token in tokenizer("a")["input_ids"][:1] if token == tokenizer.bos_token_id]
    return backbone, Vocabulary(published, start, tokenizer.eos_token_id)


def new_backbone(settings: Mapping[str, Any], dtype: torch.dtype = torch.float32) -> Backbone:
    """With random weights. `settings` are those of a `config.json`; none of them can name code to run."""
    kind = str(settings.get("model_type"))
    if kind not in CONFIG_MAPPING:
        raise UserError(f"backbone: unknown model_type {kind!r}. {suggest(kind, CONFIG_MAPPING.keys())}")
    try:
        config = CONFIG_MAPPING[kind](**{key: value for key, value in settings.items() if _is_setting(key)})
        return AutoModelForCausalLM.from_config(config, dtype=dtype, trust_remote_code=False)
    except Exception as error:  # each family raises its own
        raise UserError(
            f"backbone: these settings give no {kind} model: {' '.join(str(error).split()):.200}"
        ) from error


def settings_of(backbone: Backbone) -> dict[str, Any]:
    return {key: value for key, value in backbone.config.to_dict().items() if _is_setting(key)}


def _is_setting(key: str) -> bool:
    return not key.startswith("_") and not key.endswith("_implementation") and key != "auto_map"


def add_lora(backbone: Backbone, lora: LoraConfig) -> None:
    import peft
    from transformers.pytorch_utils import Conv1D

    config = peft.LoraConfig(
        r=lora.rank,
        lora_alpha=lora.alpha,
        lora_dropout=lora.dropout,
        target_modules=list(lora.modules) or "all-linear",
        fan_in_fan_out=any(isinstance(module, Conv1D) for module in backbone.modules()),
    )
    try:
        peft.inject_adapter_in_model(config, backbone)
    except ValueError as error:
        raise UserError(f"model.lora.modules: {str(error).splitlines()[0]}") from error


def decoder_layers(backbone: Backbone) -> list[nn.Module]:
    return [module for module in backbone.modules() if type(module).__name__ in (backbone._no_split_modules or ())]


def context_of(backbone: Backbone) -> int:
    return int(getattr(backbone.config, "max_position_embeddings", None) or _UNSTATED_CONTEXT)


def has_plain_attention(backbone: Backbone) -> bool:
    """Whether attention, under a mask that we may choose, is all that mixes tokens."""
    config = backbone.config
    layers = set(getattr(config, "layer_types", None) or ())
    plain = layers <= {"full_attention", "sliding_attention"}
    return bool(plain and backbone.is_backend_compatible() and config._attn_implementation == "sdpa")


def enable_packing(backbone: Backbone) -> None:
    """Any other backbone gets a padded row for each example."""
    if has_plain_attention(backbone):
        backbone.set_attn_implementation(_PACKED)


def hidden_states(backbone: Backbone, embeddings: Tensor, batch: Batch) -> Tensor:
    """(tokens, width) in and out."""
    if backbone.config._attn_implementation == _PACKED:
        output = backbone.base_model(
            inputs_embeds=embeddings[None],
            position_ids=batch.positions[None],
            attention_mask=embeddings.new_ones(1, 1, 1, 1),  # a ready mask, so that transformers builds none
            use_cache=False,
            packed=batch,
        )
        return torch.as_tensor(output.last_hidden_state[0])
    starts = batch.positions == 0
    rows = pad_sequence(list(embeddings.tensor_split(starts.nonzero()[1:, 0].tolist())), batch_first=True)
    output = backbone.base_model(inputs_embeds=rows, use_cache=False)
    return torch.as_tensor(output.last_hidden_state[starts.cumsum(0) - 1, batch.positions])


def word_logits(backbone: Backbone, hidden: Tensor) -> Tensor:
    """The output layer, with the scaling that Cohere, Granite and Gemma models apply after it."""
    config, head = backbone.config, backbone.get_output_embeddings()
    logits: Tensor = head(hidden.to(head.weight.dtype)).float()
    factor = (getattr(config, "logit_scale", None) or 1) / (getattr(config, "logits_scaling", None) or 1)
    if factor != 1:
        logits = logits * factor
    if cap := getattr(config, "final_logit_softcapping", None):
        logits = (logits / cap).tanh() * cap
    return logits


def _attention(
    module: nn.Module, query: Tensor, key: Tensor, value: Tensor, attention_mask: Tensor | None, **options: Any
) -> tuple[Tensor, None]:
    """Causal attention in each block of examples of like length. With no mask, a GPU runs its flash kernel."""
    batch: Batch | None = options.pop("packed", None)
    if batch is None:
        return _attend(module, query, key, value, attention_mask, **options), None
    dtype = torch.float32 if query.is_cpu else value.dtype  # a CPU's backward pass is three times slower in bfloat16
    sizes = [examples * length for examples, length in batch.blocks]
    spread = [
        torch.split(x.squeeze(0).transpose(0, 1).to(dtype).index_select(0, batch.spread_out), sizes)
        for x in (query, key, value)
    ]
    window, outputs = options.get("sliding_window"), []
    for shape, *block in zip(batch.blocks, *spread, strict=True):
        mask = None
        if window and shape[1] > window:
            mask = query.new_ones(1, 1, shape[1], shape[1], dtype=torch.bool).tril().triu(1 - window)
        queries, keys, values = (x.unflatten(0, shape).transpose(1, 2) for x in block)
        with torch.autocast("cpu", enabled=False):
            outputs.append(_attend(module, queries, keys, values, mask, **options).flatten(0, 1))
    return torch.cat(outputs).to(value.dtype).index_select(0, batch.gather_back)[None], None


def _attend(
    module: nn.Module, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, **options: Any
) -> Tensor:
    """From (examples, heads, length, head size)."""
    if mask is None and not query.is_cpu and value.dtype == torch.float32:
        # In float32, grouped heads would send a GPU to the kernel that keeps every score.
        key, value = (repeat_kv(x, query.shape[1] // x.shape[1]) for x in (key, value))
    output: Tensor = sdpa_attention_forward(module, query, key, value, mask, **options)[0]
    return output


AttentionInterface.register(_PACKED, _attention)
AttentionMaskInterface.register(_PACKED, sdpa_mask)
