"""A model on disk: safetensors and JSON, with no pickle and no path."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, Protocol

import torch
from pydantic import BaseModel
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from tokenizers import Tokenizer
from torch import Tensor
from transformers.initialization import no_init_weights

from tsllm.model.backbone import Backbone, new_backbone, settings_of
from tsllm.model.config import ModelConfig
from tsllm.model.extras import BUILT_IN_MODELS
from tsllm.model.map4ts_config import Map4tsConfig
from tsllm.model.vocabulary import Vocabulary
from tsllm.schemas.checkpoint import (
    CONFIG_NAME,
    HISTORY_NAME,
    MODEL_FILES,
    TOKENIZER_NAME,
    TRAINED_STEPS_NAME,
    WEIGHTS_NAME,
    History,
    require_checksums,
)
from tsllm.schemas.errors import UserError, file_errors
from tsllm.schemas.storage import PathLike, is_local, locate, sha256_of
from tsllm.templates.aspects import Guide

FORMAT = "tsllm-model"
FORMAT_VERSION = 1


class SavedConfig(BaseModel):
    """The content of a model's `config.json`: all that is needed to build the network before loading its weights."""

    format: Literal["tsllm-model"] = "tsllm-model"
    format_version: int = FORMAT_VERSION
    model: ModelConfig | Map4tsConfig
    start_tokens: list[int]
    end_token: int
    backbone: dict[str, Any]
    guides: list[Guide] = []  # from which MAP4TS writes its prompts
    sha256: dict[str, str] = {}  # by file name; the first release wrote none


class Model(Protocol):
    """The attributes of a TsLLM or MAP4TS model that are saved."""

    backbone: Backbone
    vocabulary: Vocabulary
    history: History

    @property
    def config(self) -> ModelConfig | Map4tsConfig: ...

    def state_dict(self, *, keep_vars: bool) -> dict[str, Any]: ...


def find_model(name: PathLike) -> Path:
    """A local folder, a built-in model, or a Hub repository, which is downloaded."""
    if "://" in str(name):
        raise UserError(f"{name}: a model is a local folder or a name on the Hub. Copy it to this machine first.")
    if (folder := Path(locate(name).path)).exists():
        return folder
    if name in BUILT_IN_MODELS:
        return Path(__file__).with_name(str(name))
    from huggingface_hub import snapshot_download

    try:
        # The small file first, so that a wrong name does not download another model's weights.
        read_config(Path(snapshot_download(str(name), allow_patterns=[CONFIG_NAME])), str(name))
        return Path(snapshot_download(str(name), allow_patterns=[*MODEL_FILES, TRAINED_STEPS_NAME]))
    except UserError:
        raise
    except Exception as error:  # the client's errors share no base
        raise UserError(
            f"{name} is not a folder, and fetching it from the Hub failed ({type(error).__name__}). Check the name."
        ) from error


def read_config(folder: Path, name: str) -> SavedConfig:
    """Reads a model's `config.json`."""
    path = folder / CONFIG_NAME
    try:
        with file_errors(f"read {path}"):
            content = json.loads(path.read_bytes()) if path.is_file() else {}
        if content.get("format") != FORMAT:
            raise UserError(f"{name} is not a tsllm model. Give the folder that `tsllm train --out` wrote.")
        if content["format_version"] > FORMAT_VERSION:
            raise UserError(f"{name} has format version {content['format_version']}, which is newer. Upgrade tsllm.")
        return SavedConfig.model_validate(content)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise UserError(f"{path} is damaged. Copy or download the model again.") from error


def open_model(name: PathLike) -> tuple[Path, SavedConfig]:
    """The folder and configuration of a model whose files match their checksums."""
    folder = find_model(name)
    config = read_config(folder, str(name))
    require_checksums(locate(folder), config.sha256, "Copy or download the model again.")
    return folder, config


def read_vocabulary(folder: Path, config: SavedConfig) -> Vocabulary:
    """Reads a model's tokenizer."""
    path = folder / TOKENIZER_NAME
    try:
        tokenizer = Tokenizer.from_file(str(path))
    except Exception as error:  # the library raises nothing narrower
        raise UserError(f"{path} is missing or damaged. Copy or download the model again.") from error
    return Vocabulary(tokenizer, config.start_tokens, config.end_token)


def empty_backbone(config: SavedConfig, dtype: torch.dtype) -> Backbone:
    """Makes the backbone without initialising its weights, for `read_weights` to fill."""
    with no_init_weights():
        backbone = new_backbone(config.backbone, dtype)
    backbone.tie_weights()
    return backbone


def weights_of(module: Model) -> dict[str, Tensor]:
    """The module's own tensors, tied ones under their first name."""
    first = {id(tensor): (name, tensor) for name, tensor in reversed(module.state_dict(keep_vars=True).items())}
    return dict(reversed(first.values()))


@torch.no_grad()
def read_weights(folder: Path, network: Model) -> None:
    """Reads a tensor at a time, so that loading needs no second copy of the model."""
    path = folder / WEIGHTS_NAME
    try:
        with safe_open(path, framework="pt") as file:
            for name, tensor in weights_of(network).items():
                if (saved := file.get_tensor(name)).shape != tensor.shape:
                    raise UserError(f"{folder}: {WEIGHTS_NAME} does not fit {CONFIG_NAME} at {name}.")
                tensor.copy_(saved)
    except (OSError, SafetensorError) as error:
        raise UserError(f"{path} is missing or damaged ({error}).") from error


def save_model(folder: PathLike, model: Model) -> None:
    if not is_local(location := locate(folder)):
        raise UserError(f"{folder}: a model is saved to a local folder. Copy it from there.")
    path = Path(location.path)
    if held := [name for name in (*MODEL_FILES, TRAINED_STEPS_NAME) if (path / name).exists()]:
        try:
            read_config(path, str(folder))
        except UserError as error:
            raise UserError(f"{folder} holds another program's {held[0]}. Save to a new folder.") from error
    write_model(path, model, weights_of(model))


def write_model(folder: Path, network: Model, weights: Mapping[str, Tensor]) -> None:
    vocabulary, history = network.vocabulary, network.history
    write_tensors(folder / WEIGHTS_NAME, weights)
    write_file(folder / TOKENIZER_NAME, vocabulary.tokenizer.to_str().encode())
    write_file(folder / HISTORY_NAME, history.model_dump_json(indent=1).encode())
    checked = [WEIGHTS_NAME, TOKENIZER_NAME]  # not the history, which publishing rewrites
    if history.trained_steps:
        write_file(folder / TRAINED_STEPS_NAME, history.trained_steps)
        checked.append(TRAINED_STEPS_NAME)
    else:
        (folder / TRAINED_STEPS_NAME).unlink(missing_ok=True)
    config = SavedConfig(
        model=network.config,
        start_tokens=vocabulary.start,
        end_token=vocabulary.end,
        backbone=settings_of(network.backbone),
        guides=getattr(network, "guides", []),
        sha256={name: sha256_of(locate(folder / name)) for name in checked},
    )
    write_file(folder / CONFIG_NAME, config.model_dump_json(indent=1).encode())


def write_file(path: Path, content: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content)


def write_tensors(path: Path, tensors: Mapping[str, Tensor]) -> None:
    with replacing(path) as scratch:
        scratch.touch()
        mode = scratch.stat().st_mode
        save_file({name: tensor.detach().contiguous() for name, tensor in tensors.items()}, scratch)
        scratch.chmod(mode)  # safetensors leaves the file readable by its owner alone


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a temporary path, whose file replaces `path` once it is whole and on the disk."""
    scratch = path.with_name(f".{path.name}.tmp")
    with file_errors(f"write {path}"):
        path.parent.mkdir(parents=True, exist_ok=True)
        scratch.unlink(missing_ok=True)
        try:
            yield scratch
            with scratch.open("r+b") as file:
                os.fsync(file.fileno())
            scratch.replace(path)
        except SafetensorError as error:
            raise OSError(str(error)) from error
        finally:
            scratch.unlink(missing_ok=True)
