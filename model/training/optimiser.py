"""AdamW, alone or with Muon for the decoder layers' matrices, and their state as named tensors."""

import torch
from torch import Tensor, nn

from tsllm.model.backbone import decoder_layers
from tsllm.model.pretrained import has_bf16
from tsllm.model.training.preset import OptimiserName


class Float32Muon(torch.optim.Muon):
    """Muon in float32. PyTorch's own computes in bfloat16, which is very slow where it is emulated."""

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            a, b, c = group["ns_coefficients"]
            for weight in (weight for weight in group["params"] if weight.grad is not None):
                momentum = self.state[weight]["momentum_buffer"].lerp_(weight.grad, 1 - group["momentum"])
                update, is_tall = weight.grad.lerp(momentum, group["momentum"]), weight.shape[0] > weight.shape[1]
                update = (update.T if is_tall else update) / update.norm().clamp(min=group["eps"])
                for _ in range(group["ns_steps"]):  # Newton-Schulz, which brings every singular value near 1
                    gram = update @ update.T
                    update = a * update + (b * gram + c * gram @ gram) @ update
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.sub_(update.T if is_tall else update, alpha=group["lr"] * 0.2 * max(weight.shape) ** 0.5)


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
            muon_class = torch.optim.Muon if has_bf16(for_muon[0].device) else Float32Muon
            muon = muon_class(for_muon, weight_decay=weight_decay, adjust_lr_fn="match_rms_adamw")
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
