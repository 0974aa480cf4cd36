"""Choosing dev data from the training data."""

import numpy as np
from numpy.typing import NDArray

from hf_tagger.errors import TaggerError
from hf_tagger.training.spool import Spool

_SHARE, _MOST_WORDS, _ENOUGH_DOCUMENTS = 0.1, 30_000, 30


def held_out(spool: Spool, name: str) -> NDArray[np.bool_]:
    """Which sentences are dev data. Whole documents are, where there are enough, as their sentences share names."""
    sizes = np.asarray(spool.sizes)
    wanted = min(_SHARE * sizes.sum(), _MOST_WORDS)
    if len(spool.document_starts) >= _ENOUGH_DOCUMENTS:
        held = _drawn(spool, np.asarray(spool.document_starts), wanted)
        if wanted / 2 <= sizes[held].sum() <= 1.5 * wanted:
            return held
    held = _drawn(spool, np.arange(len(sizes)), wanted)
    if held.all():
        raise TaggerError(f"{name} has only one sentence or text, so none can be held out. Give --dev data.")
    return held


def _drawn(spool: Spool, starts: NDArray[np.int64], wanted: float) -> NDArray[np.bool_]:
    """About so many words, in whole units that begin at `starts`. The draw is fixed, so that seeds can be compared."""
    # Copies stay together, or the dev score would reward remembering them.
    _, group_of_unit = np.unique(np.add.reduceat(spool.checksums, starts), return_inverse=True)
    groups = group_of_unit.repeat(np.diff(starts, append=len(spool.sizes)))
    words = np.bincount(groups, spool.sizes)
    held, size = [], 0
    for group in np.random.default_rng(0).permutation(len(words)):
        if size >= wanted:
            break
        if size + words[group] <= 1.5 * wanted:
            held.append(group)
            size += words[group]
    return np.isin(groups, held or [words.argmin()])
