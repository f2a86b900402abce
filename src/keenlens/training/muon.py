"""Muon (Jordan et al. 2024): momentum made orthogonal, so that every direction of a layer learns at one speed."""

from typing import Any

import torch
from torch import Tensor

# Three rounds learn as fast as the usual five, and float32 is quick on every processor.
_ROUNDS = 3
_POLYNOMIAL = (3.4445, -4.775, 2.0315)
# Twice the size of Adam's usual step, so that one rate suits both.
_STEP = 0.4


class Muon(torch.optim.AdamW):
    """Convolutions that mix channels take Muon's step, and all other weights AdamW's."""

    def __init__(self, groups: list[dict[str, Any]], **options: Any) -> None:
        parts = [
            group | {"params": weights, "mixing": mixing}
            for group in groups
            for mixing in (False, True)
            if (weights := [one for one in group["params"] if (one.ndim == 4 and min(one.shape[:2]) > 8) == mixing])
        ]
        super().__init__(parts, **options)
        # A gradient scaler must unscale for this step, which it does not do for fused AdamW's.
        self._step_supports_amp_scaling = False

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        groups = self.param_groups
        self.param_groups = [group for group in groups if not group["mixing"]]
        try:
            super().step()
        finally:
            self.param_groups = groups
        for group in groups:
            for weight in group["params"] if group["mixing"] else ():
                if weight.grad is not None:
                    self._move(weight, weight.grad, group)

    def _move(self, weight: Tensor, gradient: Tensor, group: dict[str, Any]) -> None:
        if not (state := self.state[weight]):
            state["momentum"] = torch.zeros_like(weight)
        ahead = gradient.lerp(state["momentum"].lerp_(gradient, 1 - group["betas"][0]), group["betas"][0])
        update = orthogonalise(ahead.permute(0, 2, 3, 1).flatten(1))
        rate = group["lr"] * _STEP * max(update.shape) ** 0.5
        weight.mul_(1 - group["lr"] * group["weight_decay"])
        weight.sub_(update.reshape(len(weight), *weight.shape[2:], -1).permute(0, 3, 1, 2), alpha=rate)


def orthogonalise(matrix: Tensor) -> Tensor:
    """Keep the singular vectors, and push the singular values towards 1 by Newton and Schulz's iteration."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalise(matrix.T).T
    linear, cubic, quintic = _POLYNOMIAL
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(_ROUNDS):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic), matrix, beta=linear)
    return matrix
