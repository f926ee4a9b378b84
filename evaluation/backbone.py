"""A trained model's language model on its own, for tools that load Hugging Face models."""

from pathlib import Path

from tsllm.schemas.errors import UserError, file_errors
from tsllm.schemas.storage import PathLike, is_local, locate

_CHATML = (
    "{% for m in messages %}{{ '<|im_start|>' + m.role + '\\n' + m.content + '<|im_end|>\\n' }}{% endfor %}"
    "{% if add_generation_prompt %}{{ '<|im_start|>assistant\\n' }}{% endif %}"
)
_HEADINGS = (
    "{% for m in messages %}{{ m.role | capitalize + ':\\n' + m.content }}"
    "{{ (eos_token if m.role == 'assistant' else '') + '\\n' }}{% endfor %}"
    "{% if add_generation_prompt %}{{ 'Assistant:\\n' }}{% endif %}"
)


def export_backbone(model: PathLike, out: PathLike) -> None:
    """Writes a model's language model alone, for `transformers`.

    Any LoRA layers are merged in, and the tokenizer gets the chat template that the model was trained with.
    """
    from tsllm.model import TsLLM  # first, since it names the extra that the other imports need

    # isort: split
    import torch
    from peft.tuners.lora import LoraLayer
    from transformers import PreTrainedTokenizerFast

    if not is_local(location := locate(out)):
        raise UserError(f"{out}: a backbone is exported to a local folder.")
    folder = Path(location.path)
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise UserError(f"{out} is not empty. Choose a new folder for --out.")
    trained = TsLLM.from_pretrained(model, device="cpu", dtype=torch.float32)
    if trained.config.word_vectors:
        raise UserError(f"{model} embeds its tokens through `word_vectors`, for which transformers has no layout.")
    backbone, vocabulary = trained.backbone, trained.vocabulary
    for name, layer in list(backbone.named_modules()):
        if isinstance(layer, LoraLayer):
            layer.merge()
            backbone.set_submodule(name, layer.get_base_layer())
    end, *start = map(vocabulary.tokenizer.id_to_token, (vocabulary.end, *vocabulary.start))
    turns = _CHATML if vocabulary.frame("user")[1] else _HEADINGS  # only ChatML closes a user's turn
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=vocabulary.tokenizer,
        eos_token=end,
        bos_token=next(iter(start), None),
        chat_template="{{ bos_token }}" * len(start) + turns,
    )
    with file_errors(f"write to {out}"):
        backbone.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
