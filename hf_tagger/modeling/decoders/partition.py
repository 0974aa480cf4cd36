"""The log partition of linear chains, less the score of a given path, with its gradient.

Emissions are (R, K, T) for R rows of K places. `steps` are the start (T,), transition (T, T) and end (T,) scores, and
`flags` are the four (R, K) of `Encoder.collate`. A row's result is the sum over its chains.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from hf_tagger.decoding import compiled
from hf_tagger.modeling.hardware import has_autocast

MOST_TAGS_IN_TREE = 150
"""The tree's work grows with the cube of the tags, and its memory with the square."""
_FLOOR = 1e-30
_DISAGREEING = -40.0
"""Leaves nothing of a wrong tag in fp32, and is not so low that the programs must fall back on logs."""


def path_loss(emissions: Tensor, steps: Sequence[Tensor], flags: Sequence[Tensor], tags: Tensor | None) -> Tensor:
    """Minus the log probability (R,) of the tags (R, K). With no tags, the log of the summed scores of all paths."""
    if emissions.device.type == "cpu" and not torch.compiler.is_compiling():
        return _Compiled.apply(emissions, *steps, flags, tags)
    return path_loss_on_device(emissions, steps, flags, tags)


def agreeing_loss(emissions: Tensor, steps: Sequence[Tensor], flags: Sequence[Tensor], allowed: Tensor) -> Tensor:
    """Minus the log of the summed probability (R,) of the paths that keep to the allowed tags (R, K, T)."""
    return path_loss(emissions, steps, flags, None) - path_loss(emissions + _DISAGREEING * ~allowed, steps, flags, None)


class _Compiled(torch.autograd.Function):
    """All in one node, as for short sentences torch's bookkeeping would take longer than the sums."""

    @staticmethod
    def forward(ctx: Any, emissions: Tensor, start: Tensor, between: Tensor, end: Tensor, flags: Any, tags: Any) -> Any:
        kept, values = flags[0].numpy(), emissions.detach().numpy()
        firsts, opens, closes = (flag.numpy()[kept] for flag in flags[1:])
        words, rows = values[kept].astype(np.float64), kept.nonzero()[0]
        words[opens] += start.detach().numpy()
        words[closes] += end.detach().numpy()
        transitions = np.array(between.detach().numpy(), np.float64, order="C")
        ctx.arrays = words, transitions, np.append(firsts.nonzero()[0], len(words))
        ctx.passed, ctx.path = compiled.forward(*ctx.arrays), None if tags is None else tags.numpy()[kept]
        ctx.places, ctx.dtype = (kept, rows, firsts, opens, closes), values.dtype
        losses = np.zeros(len(words))
        losses[firsts] = ctx.passed.log_partition
        if (path := ctx.path) is not None:
            if len(path) and not 0 <= path.min() <= path.max() < len(transitions):
                raise ValueError(f"expected tags from 0 to {len(transitions) - 1}, got {path.min()} to {path.max()}")
            ctx.pairs = np.roll(path, 1) * len(transitions) + path
            losses -= words[np.arange(len(path)), path] + np.where(firsts, 0, transitions.ravel()[ctx.pairs])
        return torch.from_numpy(np.bincount(rows, losses, len(values)).astype(ctx.dtype))

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, row_scales: Tensor) -> tuple[Tensor | None, ...]:
        (kept, rows, firsts, opens, closes), transitions = ctx.places, ctx.arrays[1]
        scales = row_scales.numpy()[rows].astype(np.float64)
        found, ratios, exact = compiled.expectations(*ctx.arrays, ctx.passed, scales[firsts])
        # torch multiplies, as the threads of numpy's matrix library would compete with its own.
        pairs = (torch.from_numpy(ctx.passed.before).T @ torch.from_numpy(ratios)).numpy()
        counts = exact + pairs * np.exp(transitions - transitions.max())
        if ctx.path is not None:
            found[np.arange(len(found)), ctx.path] -= scales
            counts -= np.bincount(ctx.pairs, scales * ~firsts, counts.size).reshape(counts.shape)
        spread = np.zeros((*kept.shape, len(counts)), ctx.dtype)
        spread[kept] = found
        return *map(torch.from_numpy, (spread, found[opens].sum(0), counts, found[closes].sum(0))), None, None


def path_loss_on_device(
    emissions: Tensor, steps: Sequence[Tensor], flags: Sequence[Tensor], tags: Tensor | None
) -> Tensor:
    """The same in torch operations of fixed shapes, with nothing read back to the host."""
    (start, between, end), (is_word, is_first, opens, closes) = (part.to(emissions.dtype) for part in steps), flags
    scores = emissions.addcmul(opens[..., None], start).addcmul_(closes[..., None], end)
    total = _log_partition(scores, between, is_word, is_first)
    if tags is None:
        return total
    tags, rank = tags * is_word, is_word.long().cumsum(1) * is_word
    # Each word's tag is filed under its rank, so that the one before it is found across any holes.
    ranked = tags.new_zeros(len(tags), tags.shape[1] + 1).scatter_(1, rank, tags)
    pairs = ranked.gather(1, (rank - 1).clamp_(min=0)) * len(between) + tags
    moves = between.flatten().gather(0, pairs.flatten()).view_as(tags).masked_fill(is_first, 0)
    return total - torch.where(is_word, scores.gather(2, tags[..., None]).squeeze(2) + moves, 0).sum(1)


def _log_partition(scores: Tensor, transitions: Tensor, is_word: Tensor, is_first: Tensor) -> Tensor:
    """Each place is a matrix of weights from the tag before to its own, and a row's partition is their product.

    The weights are rescaled as they are multiplied, and floored, so that no step costs over about 69 nats.
    """
    top, shift = scores.detach().amax(2), transitions.detach().max()
    totals = torch.where(is_word, torch.where(is_first, top, top + shift), 0).sum(1)
    odds = torch.where(is_word[..., None], scores - top[..., None], 0).exp()
    multiply = _as_tree if len(transitions) <= MOST_TAGS_IN_TREE else _in_turn
    with without_autocast(scores.device):
        last, logs = multiply(odds, (transitions - shift).exp(), is_word, is_first)
    return totals + logs + last.sum(1).log()


def without_autocast(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type if has_autocast(device) else "cpu", enabled=False)


def _rescaled(weights: Tensor, dims: tuple[int, ...]) -> tuple[Tensor, Tensor]:
    top = weights.detach().amax(dims, keepdim=True).clamp(min=_FLOOR)
    return weights / top + _FLOOR, top.log().flatten(1).sum(1)


def _as_tree(odds: Tensor, weights: Tensor, is_word: Tensor, is_first: Tensor) -> tuple[Tensor, Tensor]:
    """The scaled weights (R, T) of the last word's tags, and the log of their scale (R,), in log2(K) rounds."""
    identity = torch.eye(len(weights), dtype=odds.dtype, device=odds.device)
    steps = torch.where(is_first[..., None, None], 1, weights) * odds[:, :, None, :]
    steps = torch.where(is_word[..., None, None], steps, identity)  # (R, K, T, T)
    logs = odds.new_zeros(len(odds))
    while steps.shape[1] > 1:
        if steps.shape[1] % 2:
            steps = torch.cat([steps, identity.expand(len(steps), 1, -1, -1)], dim=1)
        left, right = steps.unflatten(1, (-1, 2)).unbind(2)
        steps, scale = _rescaled(left @ right, (2, 3))
        logs = logs + scale
    return steps[:, 0, 0], logs


def _in_turn(odds: Tensor, weights: Tensor, is_word: Tensor, is_first: Tensor) -> tuple[Tensor, Tensor]:
    """The same in K rounds, of a vector by a matrix."""
    last, logs = torch.ones_like(odds[:, 0]) / len(weights), odds.new_zeros(len(odds))
    for own, counts, begins in zip(*(part.unbind(1) for part in (odds, is_word, is_first)), strict=True):
        reached = torch.where(begins[:, None], last.sum(1, keepdim=True), last @ weights)
        last, scale = _rescaled(torch.where(counts[:, None], reached * own, last), (1,))
        logs = logs + scale
    return last, logs
