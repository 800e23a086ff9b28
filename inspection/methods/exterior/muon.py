"""Muon (Jordan et al., 2024), which teaches a small network in a fraction of Adam's steps.

PyTorch's own takes no convolutions, and works in bfloat16, which most CPUs only emulate.
"""

from typing import Any

import torch
from torch import nn

RATE, DECAY = 0.03, 0.05
ADAM_RATE = 0.01
MOMENTUM, SQUARES = 0.9, 0.98


class Muon(torch.optim.Optimizer):
    """The inner kernels move along their orthogonalised momentum. Biases, scales and the last kernel follow Adam."""

    def __init__(self, network: nn.Module) -> None:
        *kernels, last = (weights for weights in network.parameters() if weights.ndim > 1)
        rest = [last, *(weights for weights in network.parameters() if weights.ndim == 1)]
        super().__init__([{"params": kernels, "lr": RATE}, {"params": rest, "lr": ADAM_RATE}], {})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        kernels, rest = self.param_groups
        for weights in kernels["params"]:
            ahead = weights.grad.lerp(self._mean(weights, "momentum", weights.grad, MOMENTUM), MOMENTUM)
            weights.mul_(1 - kernels["lr"] * DECAY)
            weights.sub_(orthogonalised(ahead.flatten(1)).view(weights.shape), alpha=kernels["lr"])
        for weights in rest["params"]:
            momentum = self._mean(weights, "momentum", weights.grad, MOMENTUM)
            squares = self._mean(weights, "squares", weights.grad**2, SQUARES)
            weights.addcdiv_(momentum, squares.sqrt() + 1e-8, value=-rest["lr"])

    def _mean(self, weights: torch.Tensor, name: str, value: torch.Tensor, kept: float) -> torch.Tensor:
        state = self.state[weights]
        state[name] = value.lerp(state.get(name, value), kept)
        return state[name]


def orthogonalised(matrix: torch.Tensor) -> torch.Tensor:
    """(m, n) -> the same with every singular value near 1, by Newton-Schulz steps. Quickest where m <= n."""
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), matrix, beta=3.4445)
    return matrix
