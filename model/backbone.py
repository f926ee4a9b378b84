"""A Hugging Face decoder-only model, run on packed examples that do not attend to each other."""

from collections.abc import Mapping
from typing import Any

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from transformers import CONFIG_MAPPING, AutoModelForCausalLM, AutoTokenizer
from transformers.utils.hub import cached_file

from tsllm.model.attention import PACKED, Blocks, Segments
from tsllm.model.config import LoraConfig
from tsllm.model.layout import Batch
from tsllm.model.vocabulary import Vocabulary
from tsllm.schemas.errors import UserError, suggest
from tsllm.schemas.storage import locate

Backbone = Any  # a transformers model for causal language modelling
_UNSTATED_CONTEXT = 8192


def load_backbone(name: str) -> tuple[Backbone, Vocabulary]:
    """Loads a pretrained language model and its tokenizer from a folder or the Hub."""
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
    """Makes a language model with random weights from `config.json` settings, which cannot name code to run."""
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
    """Returns the settings from which `new_backbone` makes the same architecture."""
    return {key: value for key, value in backbone.config.to_dict().items() if _is_setting(key)}


def _is_setting(key: str) -> bool:
    return not key.startswith("_") and not key.endswith("_implementation") and key != "auto_map"


def add_lora(backbone: Backbone, lora: LoraConfig) -> None:
    """Adds LoRA layers to the backbone in place, and freezes its own weights."""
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
    """Returns the backbone's decoder layers, also after FSDP has given them classes of its own."""
    names = set(backbone._no_split_modules or ())
    return [module for module in backbone.modules() if names & {cls.__name__ for cls in type(module).__mro__}]


def context_of(backbone: Backbone) -> int:
    """Returns the most tokens that the backbone can read at once."""
    return int(getattr(backbone.config, "max_position_embeddings", None) or _UNSTATED_CONTEXT)


def has_plain_attention(backbone: Backbone) -> bool:
    """Whether attention, under a mask that we may choose, is all that mixes tokens."""
    config = backbone.config
    layers = set(getattr(config, "layer_types", None) or ())
    plain = layers <= {"full_attention", "sliding_attention"}
    return bool(plain and backbone.is_backend_compatible() and config._attn_implementation == "sdpa")


def enable_packing(backbone: Backbone) -> None:
    """Switches a backbone with plain attention to packed rows. Any other gets a padded row for each example."""
    if has_plain_attention(backbone):
        backbone.set_attn_implementation(PACKED)


def is_packed(backbone: Backbone) -> bool:
    """Tells whether `enable_packing` has switched this backbone to packed rows."""
    return bool(backbone.config._attn_implementation == PACKED)


def hidden_states(backbone: Backbone, embeddings: Tensor, batch: Batch, varlen: bool = False) -> Tensor:
    """Maps embeddings (tokens, width) to the last hidden states (tokens, width).

    With `varlen`, attention and the residual stream are in bfloat16.
    """
    if is_packed(backbone):
        packing: Blocks | Segments = Blocks(batch.block_gather, batch.block_scatter, batch.block_shapes)
        row = embeddings[None]
        if varlen:
            packing = Segments(batch.offsets, max(length for _, length in batch.block_shapes))
            row = row.to(torch.bfloat16, copy=True)  # given a view, the first layer would be compiled on its own
        output = backbone.base_model(
            inputs_embeds=row,
            position_ids=batch.positions[None],
            attention_mask=embeddings.new_ones(1, 1, 1, 1),  # a ready mask, so that transformers builds none
            use_cache=False,
            packing=packing,
        )
        return torch.as_tensor(output.last_hidden_state[0])
    starts = batch.positions == 0
    rows = pad_sequence(list(embeddings.tensor_split(starts.nonzero()[1:, 0].tolist())), batch_first=True)
    output = backbone.base_model(inputs_embeds=rows, use_cache=False)
    return torch.as_tensor(output.last_hidden_state[starts.cumsum(0) - 1, batch.positions])


def token_logits(backbone: Backbone, hidden: Tensor) -> Tensor:
    """From (n, width) to (n, vocabulary) in float32, with the scaling that Cohere, Granite and Gemma apply last."""
    config, head = backbone.config, backbone.get_output_embeddings()
    logits: Tensor = head(hidden.to(head.weight.dtype)).float()
    factor = (getattr(config, "logit_scale", None) or 1) / (getattr(config, "logits_scaling", None) or 1)
    if factor != 1:
        logits = logits * factor
    if cap := getattr(config, "final_logit_softcapping", None):
        logits = (logits / cap).tanh() * cap
    return logits
