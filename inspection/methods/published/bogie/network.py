"""The adversarial autoencoder: a generator, a second encoder and a discriminator."""

from itertools import pairwise

import torch
from timm.layers import SEModule
from timm.layers.cbam import CbamModule
from torch import nn
from torch.nn import functional

from inspection.methods.published.base import centred

CODE = 100
HALVINGS = 6
ATTENDED = (4, 5, 6)  # layers, counted from 1
MATCHING, RECONSTRUCTION, ENCODING = 1, 50, 50  # the losses' weights
_KEYS = 16  # a side; attending to every place of a 128 x 128 map would cost more than the rest of the network


class SelfAttention(nn.Module):
    """As in Zhang et al.'s self-attention GAN: it starts as the identity, and learns how much to add."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        inner = max(4, channels // 8)
        self.query, self.key, self.value = (nn.Conv2d(channels, inner, 1) for _ in range(3))
        self.output, self.gain = nn.Conv2d(inner, channels, 1), nn.Parameter(torch.zeros(1))

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        """(n, c, s, s) -> the same."""
        pooled = functional.max_pool2d(maps, max(1, int(maps.shape[2]) // _KEYS))
        queries = self.query(maps)
        tokens = (part.flatten(2).transpose(1, 2)[:, None] for part in (queries, self.key(pooled), self.value(pooled)))
        attended = functional.scaled_dot_product_attention(*tokens)[:, 0].transpose(1, 2)
        return maps + self.gain * self.output(attended.reshape(queries.shape))


def _attention(kind: str, layer: int, channels: int) -> nn.Module:
    if kind == "none" or layer not in ATTENDED:
        return nn.Identity()
    if kind == "self":
        return SelfAttention(channels)
    return (SEModule if kind == "se" else CbamModule)(channels, rd_channels=max(4, channels // 16))


def _initialise(module: nn.Module) -> None:
    """DCGAN's first weights, from which this family of networks is known to settle."""
    if isinstance(module, nn.Conv2d | nn.ConvTranspose2d):
        nn.init.normal_(module.weight, 0, 0.02)


def _widths(width: int) -> list[int]:
    return [width << min(layer, 3) for layer in range(HALVINGS)]


class Encoder(nn.Module):
    def __init__(self, side: int, width: int, attention: str, outputs: int) -> None:
        super().__init__()
        self.features = nn.Sequential()
        for layer, (channels, out) in enumerate(pairwise([3, *_widths(width)]), start=1):
            halving = nn.Conv2d(channels, out, 4, 2, 1, bias=False)
            self.features.extend([halving, nn.BatchNorm2d(out), nn.LeakyReLU(0.2), _attention(attention, layer, out)])
        self.last = nn.Conv2d(out, outputs, side >> HALVINGS)
        self.apply(_initialise)

    def forward(self, tiles: torch.Tensor) -> torch.Tensor:
        """(n, 3, side, side) -> (n, outputs, 1, 1)."""
        return self.last(self.features(tiles))


def _decoder(side: int, width: int, attention: str) -> nn.Sequential:
    decoder = nn.Sequential()
    for layer, (channels, out) in enumerate(pairwise([CODE, *reversed(_widths(width))]), start=1):
        kernel, stride, padding = (side >> HALVINGS, 1, 0) if layer == 1 else (4, 2, 1)
        doubling = nn.ConvTranspose2d(channels, out, kernel, stride, padding, bias=False)
        decoder.extend([doubling, nn.BatchNorm2d(out), nn.ReLU(), _attention(attention, layer, out)])
    return decoder.extend([nn.ConvTranspose2d(width, 3, 4, 2, 1), nn.Tanh()]).apply(_initialise)


class Generator(nn.Module):
    """With the second encoder, which learns along with it. This is all that inspection needs."""

    def __init__(self, side: int, width: int, attention: str) -> None:
        super().__init__()
        self.encoder, self.second_encoder = (Encoder(side, width, attention, CODE) for _ in range(2))
        self.decoder = _decoder(side, width, attention)

    def redraw(self, tiles: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """(n, 3, side, side) from -1 to 1 -> their reconstructions, and (n, CODE) from each one's code to theirs."""
        code = self.encoder(tiles)
        redrawn = self.decoder(code)
        return redrawn, (self.second_encoder(redrawn) - code).flatten(1)

    def forward(self, pixels: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """(n, side, side, 3) uint8 -> reconstructions of that shape from 0 to 255, and (n,) distances between codes."""
        redrawn, gap = self.redraw(centred(pixels))
        return 127.5 * (redrawn.permute(0, 2, 3, 1) + 1), gap.float().square().sum(1).sqrt()


def generator_loss(features: torch.Tensor, pixels: torch.Tensor, codes: torch.Tensor) -> torch.Tensor:
    """Each is a difference, of any shape, between what belongs to the tiles and to their reconstructions."""
    return MATCHING * features.square().mean() + RECONSTRUCTION * pixels.abs().mean() + ENCODING * codes.abs().mean()


def discriminator_loss(real: torch.Tensor, redrawn: torch.Tensor) -> torch.Tensor:
    """Binary cross-entropy, from the logits that the discriminator's sigmoid would be given."""
    return (functional.softplus(-real).mean() + functional.softplus(redrawn).mean()) / 2
