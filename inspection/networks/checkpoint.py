"""Training's progress on disk, as tensors only, so that a killed run carries on where it was."""

import os
import time
import zlib
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import nn

from inspection.lesson import Lesson

SAVE_EVERY_SECONDS = 20


class Checkpoint:
    """One stage's part of the lesson's checkpoint file."""

    def __init__(
        self,
        lesson: Lesson,
        stage: str,
        steps: int,
        network: nn.Module,
        optimisers: Sequence[torch.optim.Optimizer],
        first_batch: Any,
    ) -> None:
        self.path, self.steps, self.network, self.optimisers = lesson.checkpoint, steps, network, optimisers
        shapes = [(name, tuple(tensor.shape)) for name, tensor in network.state_dict().items()]
        # What another network, schedule or set of pictures left in the file is never taken for this one's.
        plan = zlib.crc32(
            repr((lesson.seed, sorted(lesson.options.items()), steps, shapes, _digest(first_batch))).encode()
        )
        self.prefix = f"{stage} {plan:08x}/"
        self.saved_at = time.monotonic()

    def resume(self) -> list[float]:
        """Restores the network and its optimisers, and returns the loss of each step already taken."""
        own = _under(self.prefix, self._read())
        if not own:
            return []
        self.network.load_state_dict(_under("network/", own))
        for number, optimiser in enumerate(self.optimisers):
            state: dict[int, dict[str, torch.Tensor]] = defaultdict(dict)
            for key, tensor in _under(f"optimiser {number}/", own).items():
                parameter, name = key.split("/")
                state[int(parameter)][name] = tensor.clone()
            optimiser.load_state_dict({**optimiser.state_dict(), "state": dict(state)})
        return own["losses"].tolist()

    def save_if_due(self, losses: list[float]) -> None:
        finished = len(losses) == self.steps
        if self.path is None or not (finished or time.monotonic() - self.saved_at >= SAVE_EVERY_SECONDS):
            return
        own = {f"network/{name}": tensor for name, tensor in self.network.state_dict().items()}
        for number, optimiser in enumerate([] if finished else self.optimisers):
            for parameter, state in optimiser.state_dict()["state"].items():
                own |= {f"optimiser {number}/{parameter}/{name}": v for name, v in state.items() if v is not None}
        own["losses"] = torch.tensor(losses, dtype=torch.float64)
        tensors = {key: tensor for key, tensor in self._read().items() if not key.startswith(self.prefix)}
        tensors |= {self.prefix + key: tensor.to("cpu", copy=True).contiguous() for key, tensor in own.items()}
        self.path.parent.mkdir(parents=True, exist_ok=True)
        partial = self.path.with_name(self.path.name + ".partial")
        with partial.open("wb") as file:
            file.write(save(tensors))
            file.flush()
            os.fsync(file.fileno())
        partial.replace(self.path)
        self.saved_at = time.monotonic()

    def _read(self) -> dict[str, torch.Tensor]:
        try:
            return load(self.path.read_bytes()) if self.path else {}
        except (FileNotFoundError, SafetensorError):  # a damaged checkpoint costs only the time to train again
            return {}


def _digest(batch: Any) -> Any:
    """The batch's arrays, each as a checksum."""
    if isinstance(batch, torch.Tensor):
        batch = batch.detach().float().cpu().numpy()
    if isinstance(batch, np.ndarray):
        return zlib.crc32(batch.tobytes())
    if isinstance(batch, dict):
        batch = list(batch.values())
    return [_digest(part) for part in batch] if isinstance(batch, list | tuple) else None


def _under(prefix: str, tensors: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
    return {key.removeprefix(prefix): tensor for key, tensor in tensors.items() if key.startswith(prefix)}
