"""Pretrained feature extractors. Only teaching fetches their weights; a model file carries its own copy."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import timm
import torch
from safetensors import SafetensorError
from torch import nn

from inspection.errors import InputError

MOBILENET = "mobilenetv3_large_100.ra_in1k"
DINO = "vit_small_patch14_dinov2.lvd142m"
RESNET18 = "resnet18.a1_in1k"
RESNET50 = "resnet50.a1_in1k"
LICENCES = {MOBILENET: "Apache-2.0", DINO: "Apache-2.0", RESNET18: "Apache-2.0", RESNET50: "Apache-2.0"}

FOLDER_VARIABLE = "WHEELTAPPER_BACKBONES"

logging.getLogger("timm").setLevel(logging.ERROR)  # it warns that the classifier, which we cut off, is unused


def create(name: str, pretrained: bool, **arguments: Any) -> Any:
    """`timm.create_model`, with weights from the depot's folder when it names one and else from the hub."""
    if name not in LICENCES:  # the name may come from a model file, and timm fetches names such as "hf-hub:..."
        raise InputError(f"{name!r} is not a known backbone.")
    if not pretrained:
        return timm.create_model(name, **arguments)
    advice = (
        f"save https://huggingface.co/timm/{name}/resolve/main/model.safetensors as {name}.safetensors "
        f"in the folder that {FOLDER_VARIABLE} names"
    )
    if folder := os.environ.get(FOLDER_VARIABLE):
        file = Path(folder).expanduser() / f"{name}.safetensors"
        if not file.is_file():
            raise InputError(f"{file} is missing: {advice}.")
        arguments["pretrained_cfg_overlay"] = {"file": str(file)}
    try:
        return timm.create_model(name, pretrained=True, **arguments)
    except (OSError, RuntimeError, SafetensorError) as error:
        raise InputError(f"The backbone {name} could not be loaded ({error}). To teach offline, {advice}.") from error


class Backbone(nn.Module):
    """A frozen network, cut off after the last layer that is asked for.

    Convolutional layers are named by stride (2, 4, 8, 16, 32) and DINOv2's by block (1 to 12, all at stride 14).
    """

    mean: torch.Tensor
    deviation: torch.Tensor

    def __init__(self, name: str, layers: Sequence[int], pretrained: bool) -> None:
        super().__init__()
        self.name = name
        self.channels: list[int]
        self.strides: list[int]
        if name == DINO:
            self.indices = [block - 1 for block in layers]
            self.network = create(name, pretrained)
            self.network.prune_intermediate_layers(self.indices)
            self.channels, self.strides = [self.network.embed_dim] * len(layers), [14] * len(layers)
        else:
            self.indices = [stride.bit_length() - 2 for stride in layers]
            self.network = create(name, pretrained, features_only=True, out_indices=self.indices)
            if name == MOBILENET:  # timm would go on to run the stages after the last one used
                self.network.blocks = self.network.blocks[: self.network.feature_info.get("stage")[-1]]
            self.channels, self.strides = self.network.feature_info.channels(), list(layers)
        self.register_buffer("mean", 255 * torch.tensor([0.485, 0.456, 0.406]).view(3, 1, 1), persistent=False)
        self.register_buffer("deviation", 255 * torch.tensor([0.229, 0.224, 0.225]).view(3, 1, 1), persistent=False)
        self.requires_grad_(False).eval()

    def train(self, mode: bool = True) -> Self:
        """Batch statistics stay frozen while a head around it trains."""
        return super().train(False)

    def forward(self, pixels: torch.Tensor) -> list[torch.Tensor]:
        """(n, 3, h, w) RGB from 0 to 255, of any dtype -> one (n, channels, h / stride, w / stride) map a layer."""
        normalised = (pixels.float() - self.mean) / self.deviation
        return self._transformer_maps(normalised) if self.name == DINO else self.network(normalised)

    def _transformer_maps(self, normalised: torch.Tensor) -> list[torch.Tensor]:
        """Spelt out because timm resamples the position codes with a filter that ONNX lacks."""
        network, side = self.network, self.network.patch_embed.grid_size[0]
        patches = network.patch_embed.proj(normalised)
        taught = network.pos_embed[:, 1:].transpose(1, 2).reshape(1, -1, side, side)
        patches = patches + nn.functional.interpolate(taught, patches.shape[2:], mode="bicubic")
        summary = (network.cls_token + network.pos_embed[:, :1]).expand(patches.shape[0], -1, -1)
        tokens, maps = torch.cat([summary, patches.flatten(2).transpose(1, 2)], 1), []
        for index, block in enumerate(network.blocks):
            tokens = block(tokens)
            if index in self.indices:
                maps.append(network.norm(tokens[:, 1:]).transpose(1, 2).reshape(patches.shape))
        return maps
