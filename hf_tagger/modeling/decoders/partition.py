"""The log partition of linear chains, with its gradient.

Scores are (R, K, T) for R rows of K places, with start and end scores already added. `is_word` (R, K) says which places
count, and `is_first` (R, K) which words begin a chain. A row's result is the sum over its chains.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from hf_tagger.decoding import compiled

MOST_TAGS_IN_TREE = 150
"""The tree's work grows with the cube of the tags, and its memory with the square."""
_FLOOR = 1e-30


def log_partition(scores: Tensor, transitions: Tensor, is_word: Tensor, is_first: Tensor) -> Tensor:
    """The log of the summed scores of all paths, (R,)."""
    if scores.device.type == "cpu" and not torch.compiler.is_compiling():
        return _Compiled.apply(scores, transitions, is_word, is_first)
    return log_partition_on_device(scores, transitions, is_word, is_first)


class _Compiled(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, scores: Tensor, transitions: Tensor, is_word: Tensor, is_first: Tensor) -> Tensor:
        ctx.kept, firsts, values = is_word.numpy(), is_first.numpy(), scores.detach().numpy()
        ctx.rows, ctx.shape, ctx.dtype = firsts.nonzero()[0], values.shape, values.dtype
        words = values[ctx.kept].astype(np.float64)
        bounds = np.append(firsts[ctx.kept].nonzero()[0], len(words))
        ctx.arrays = words, np.array(transitions.detach().numpy(), np.float64, order="C"), bounds
        ctx.passed = compiled.forward(*ctx.arrays)
        return torch.from_numpy(np.bincount(ctx.rows, ctx.passed.log_partition, len(values)).astype(ctx.dtype))

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, scales: Tensor) -> tuple[Tensor, Tensor, None, None]:
        found, ratios, exact = compiled.expectations(
            *ctx.arrays, ctx.passed, scales.numpy()[ctx.rows].astype(np.float64)
        )
        marginals, transitions = np.zeros(ctx.shape, ctx.dtype), ctx.arrays[1]
        marginals[ctx.kept] = found
        # torch multiplies, as the threads of numpy's matrix library would compete with its own.
        pairs = (torch.from_numpy(ctx.passed.before).T @ torch.from_numpy(ratios)).numpy()
        counts = exact + pairs * np.exp(transitions - transitions.max())
        return torch.from_numpy(marginals), torch.from_numpy(counts.astype(ctx.dtype)), None, None


def log_partition_on_device(scores: Tensor, transitions: Tensor, is_word: Tensor, is_first: Tensor) -> Tensor:
    """The same in torch operations of fixed shapes, with nothing read back to the host.

    Each place is a matrix of weights from the tag before to its own, and a row's partition is the product of these. The
    weights are rescaled as they are multiplied, and floored, so that no step, legal or not, costs over about 69 nats.
    """
    top, shift = scores.detach().amax(2), transitions.detach().max()
    totals = torch.where(is_word, torch.where(is_first, top, top + shift), 0).sum(1)
    odds = torch.where(is_word[..., None], scores - top[..., None], 0).exp()
    multiply = _as_tree if len(transitions) <= MOST_TAGS_IN_TREE else _in_turn
    with without_autocast(scores.device):
        last, logs = multiply(odds, (transitions - shift).exp(), is_word, is_first)
    return totals + logs + last.sum(1).log()


def without_autocast(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type if torch.amp.is_autocast_available(device.type) else "cpu", enabled=False)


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
