"""A taught model, kept in one self-contained safetensors file."""

import os
import secrets
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import safetensors.torch
import torch

from inspection.card import Card, read_card
from inspection.devices import best_device
from inspection.errors import InputError
from inspection.methods.base import Method
from inspection.methods.registry import method_class
from inspection.quality import Profile


@dataclass
class Model:
    card: Card
    method: Method
    device: str = "cpu"

    @classmethod
    def load(cls, path: Path, device: str | None = None) -> Self:
        card, device = read_card(path), device or best_device()
        try:
            # Read, not mapped: a loaded model must outlive its file being replaced.
            weights = safetensors.torch.load(path.read_bytes())
            if not all(tensor.isfinite().all() for tensor in weights.values()):
                raise ValueError("some weights are not finite numbers")
            Profile.from_card(card.quality)
            method = method_class(card.task, card.method).restore(weights, card.labels, card.settings, device)
        except (torch.OutOfMemoryError, torch.AcceleratorError, MemoryError, OSError, ImportError):
            raise  # the machine's fault, not the file's
        except Exception as error:  # a method may trip in any way over settings that it did not write
            raise InputError(f"{path.name} is not a usable {card.task} model: {str(error)[:300]}") from error
        return cls(card, method, device)

    def save(self, path: Path) -> None:
        """Write the whole file or leave what was there."""
        weights = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in self.method.weights().items()}
        draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
        try:
            with draft.open("xb") as file:
                file.write(safetensors.torch.save(weights, self.card.metadata()))
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
