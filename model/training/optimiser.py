"""AdamW, alone or with Muon for the decoder layers' matrices, and their state as named tensors."""

import torch
from torch import Tensor, nn

from tsllm.model.backbone import decoder_layers
from tsllm.model.training.preset import OptimiserName


class Optimiser:
    """Updates the weights of a module that require a gradient. Only matrices decay.

    The state is allocated at once, so that a checkpoint can be read into it and free memory can be measured.
    """

    def __init__(self, module: nn.Module, kind: OptimiserName, weight_decay: float) -> None:
        self.weights = {name: weight for name, weight in module.named_parameters() if weight.requires_grad}
        layers = decoder_layers(module.backbone) if kind == "muon" and hasattr(module, "backbone") else []
        in_layers = {weight for layer in layers for weight in layer.parameters() if weight.ndim == 2}
        for_muon = [weight for weight in self.weights.values() if weight in in_layers]
        for_adamw = [weight for weight in self.weights.values() if weight not in in_layers]

        groups = [
            {"params": [weight for weight in for_adamw if weight.ndim > 1], "weight_decay": weight_decay},
            {"params": [weight for weight in for_adamw if weight.ndim <= 1], "weight_decay": 0.0},
        ]
        adamw = torch.optim.AdamW(groups, betas=(0.9, 0.95), fused=True)
        for weight in for_adamw:
            adamw.state[weight] = {
                "step": torch.zeros((), device=weight.device),
                "exp_avg": torch.zeros_like(weight),
                "exp_avg_sq": torch.zeros_like(weight),
            }
        self._optimisers: list[torch.optim.Optimizer] = [adamw]

        if for_muon:
            # Scaled to the size of AdamW's updates, so that one learning rate serves both.
            muon = torch.optim.Muon(for_muon, weight_decay=weight_decay, adjust_lr_fn="match_rms_adamw")
            for weight in for_muon:
                muon.state[weight] = {"momentum_buffer": torch.zeros_like(weight)}
            self._optimisers.append(muon)

    def step(self, rate: float) -> None:
        for optimiser in self._optimisers:
            for group in optimiser.param_groups:
                group["lr"] = rate
            optimiser.step()

    def zero_grad(self) -> None:
        for weight in self.weights.values():
            weight.grad = None

    def state(self) -> dict[str, Tensor]:
        """The live tensors, sharded as their weights are, under names such as `<weight>.exp_avg`."""
        tensors = {}
        for name, weight in self.weights.items():
            for optimiser in self._optimisers:
                tensors.update({f"{name}.{key}": tensor for key, tensor in optimiser.state.get(weight, {}).items()})
        return tensors
