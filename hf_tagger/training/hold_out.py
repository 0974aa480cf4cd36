"""Choosing dev data from the training data."""

import numpy as np
from numpy.typing import NDArray

from hf_tagger.errors import TaggerError
from hf_tagger.training.spool import Spool

_SHARE, _MOST_WORDS, _ENOUGH_DOCUMENTS = 0.1, 30_000, 30


def held_out(spool: Spool, name: str, seed: int) -> NDArray[np.bool_]:
    """Which sentences are dev data. Whole documents are, where there are enough, as their sentences share names."""
    sizes, starts = np.asarray(spool.sizes), np.asarray(spool.document_starts)
    if len(starts) < _ENOUGH_DOCUMENTS:
        starts = np.arange(len(sizes))
    # Copies stay together, or the dev score would reward remembering them.
    _, group_of_unit = np.unique(np.add.reduceat(spool.checksums, starts), return_inverse=True)
    groups = group_of_unit.repeat(np.diff(starts, append=len(sizes)))
    words = np.bincount(groups, sizes)
    if len(words) < 2:
        raise TaggerError(f"{name} has only one sentence or text, so none can be held out. Give --dev data.")
    wanted, size = min(_SHARE * sizes.sum(), _MOST_WORDS), 0
    held = []
    for group in np.random.default_rng(seed).permutation(len(words)):
        if size >= wanted:
            break
        if size + words[group] <= 1.5 * wanted:
            held.append(group)
            size += words[group]
    return np.isin(groups, held or [words.argmin()])
