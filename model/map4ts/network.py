"""A linear embedding, the prompts' alignment with it, the language model, and a linear head."""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from typing import Self

import torch
from torch import Tensor, nn

from tsllm.model.backbone import Backbone, add_lora, context_of
from tsllm.model.map4ts.alignment import Alignment
from tsllm.model.map4ts.encoding import embed_prompts, masked_states, shares_tokens
from tsllm.model.map4ts.windows import Windows
from tsllm.model.map4ts_config import Map4tsConfig
from tsllm.model.vocabulary import Vocabulary
from tsllm.schemas.errors import UserError

REMEMBERED_PROMPTS = 1 << 16  # by a frozen encoder
_CALIBRATION_WINDOWS = 128


class Map4tsNetwork(nn.Module):
    """Embeds a window as one token, adds its prompts, and forecasts from the language model's state."""

    centre: Tensor  # (width,) the mean of the head's input
    reach: Tensor  # (width,) its standard deviation

    def __init__(self, config: Map4tsConfig, backbone: Backbone, vocabulary: Vocabulary) -> None:
        super().__init__()
        assert config.aspects is not None and config.context and config.horizon
        self.config, self.vocabulary = config, vocabulary
        self.aspects, self.window, self.horizon = config.aspects, config.context, config.horizon
        self.backbone: Backbone = backbone
        self.bf16 = False  # autocast, for the language model alone
        self._remembered: dict[str, Tensor] = {}
        self.encoder: Backbone | None = None
        if self.aspects and config.encoder != "shared":
            # A second language model on the same frozen tensors, so it takes no memory and no room on disk.
            self.encoder = deepcopy(backbone, {id(weight): weight for weight in backbone.parameters()})
            if config.encoder == "separate":
                add_lora(self.encoder, config.lora)
        add_lora(backbone, config.lora)

        width, out = backbone.get_input_embeddings().embedding_dim, backbone.get_output_embeddings().in_features
        if width % config.heads:
            raise UserError(f"map4ts.heads: {config.heads} does not divide the backbone's width of {width}.")
        self.embedding = nn.Linear(self.window, width)
        self.head = nn.Linear(out, self.horizon)
        for weight in self.head.parameters():
            nn.init.zeros_(weight)
        self.register_buffer("centre", torch.zeros(out))
        self.register_buffer("reach", torch.ones(out))
        self.alignment = None
        if self.aspects:
            self.alignment = Alignment(config.alignment, len(self.aspects), out, width, config.heads)

    @property
    def device(self) -> torch.device:
        return self.centre.device

    @property
    def context(self) -> int:
        return context_of(self.backbone)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        if self.encoder is not None and self.config.encoder == "frozen":
            self.encoder.eval()
        return self

    @torch.no_grad()
    def calibrate(self) -> None:
        """Standardises the head's input, on random walks. A few of GPT-2's features are 100 times the rest."""
        walks = torch.randn(_CALIBRATION_WINDOWS, self.window).cumsum(dim=1)
        hidden = self.eval()._read(self.embedding(nn.functional.layer_norm(walks, [self.window])))
        self.centre, self.reach = hidden.mean(dim=0), hidden.std(dim=0).clamp(min=1e-3 * float(hidden.std()))

    def predict(self, windows: Windows) -> Tensor:
        """Returns forecasts (windows, horizon), as z-scores of each window's own history."""
        tokens = self.embedding(windows.values)
        if self.alignment is not None:
            tokens = tokens + self.alignment(self.embed(windows.prompts)[windows.prompt_of], tokens)
        predicted: Tensor = self.head((self._read(tokens) - self.centre) / self.reach)
        return predicted

    def forward(self, windows: Windows) -> dict[str, Tensor]:
        """Returns the squared error as a scalar sum, on the scale of the training split."""
        assert windows.gains is not None and windows.targets is not None
        errors = self.predict(windows) * windows.gains[:, None] - windows.targets.nan_to_num()
        return {"mse": (errors.square() * ~windows.targets.isnan()).sum()}

    def embed(self, prompts: Sequence[str]) -> Tensor:
        """Returns the embeddings (prompts, width) of the prompts."""
        if self.config.encoder != "frozen":
            with self._autocast():
                return embed_prompts(self.encoder or self.backbone, self.vocabulary, prompts)
        self.remember(prompts)
        return torch.stack([self._remembered[prompt] for prompt in prompts]).to(self.device)

    @torch.no_grad()
    def remember(self, prompts: Iterable[str]) -> None:
        """Has a frozen encoder read and cache these prompts. Those read together share their common beginnings."""
        wanted = set(prompts)
        if len(self._remembered) > REMEMBERED_PROMPTS:
            self._remembered = {text: self._remembered[text].clone() for text in wanted & self._remembered.keys()}
        if new := sorted(wanted.difference(self._remembered)):
            assert self.encoder is not None
            with self._autocast():
                embeddings = embed_prompts(self.encoder.eval(), self.vocabulary, new)
            self._remembered.update(zip(new, embeddings.cpu(), strict=True))

    def _read(self, tokens: Tensor) -> Tensor:
        """Maps tokens (windows, width) to the language model's states (windows, width).

        Each token follows a start token, since a language model gives its first position an outsized state.
        """
        first = torch.tensor((self.vocabulary.start or [self.vocabulary.end])[:1], device=self.device)
        start = self.backbone.get_input_embeddings()(first)
        tokens = tokens.to(start.dtype)
        with self._autocast():
            if not shares_tokens(self.backbone):
                rows = torch.stack([start.expand_as(tokens), tokens], dim=1)
                output = self.backbone.base_model(inputs_embeds=rows, use_cache=False)
                return torch.as_tensor(output.last_hidden_state[:, 1]).float()
            number = torch.arange(1 + len(tokens), device=self.device)
            sees = (number == number[:, None]) | (number == 0)
            return masked_states(self.backbone, torch.cat([start, tokens]), number.clamp(max=1), sees)[1:].float()

    def _autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.bf16)
