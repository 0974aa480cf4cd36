"""Balancing precision and recall. The likeliest labelling is not the one with the best F1."""

from collections.abc import Callable

import numpy as np

from hf_tagger.corpus.schemes import WORD_LABELS
from hf_tagger.errors import TaggerError
from hf_tagger.modeling.base import Head
from hf_tagger.scoring.pairing import Paired
from hf_tagger.scoring.scores import measures
from hf_tagger.training.recipe import Recipe

LEAST_SPANS = 200
"""With fewer in the dev data, the best bias would be chance."""
_TRIED = (-2.0, -1.0, 0.0, 1.0, 2.0)


def asked_bias(recipe: Recipe, head: Head, metric: str) -> float | None:
    """None if the dev data is to decide. Class weights, and any measure but F1, ask for another balance."""
    if head.settings.scheme is WORD_LABELS or not head.decoder.reads_scores:
        if recipe.span_bias:
            raise TaggerError("span_bias is for span labels under the crf, softmax or semi-crf decoder.")
        return 0.0
    if recipe.span_bias is None and (recipe.class_weights or metric != "f1"):
        return head.settings.span_bias
    return recipe.span_bias


def balanced(tagged_with: Callable[[float], Paired], usual: float) -> tuple[float, Paired]:
    """The span bias for the dev data, and the predictions under it. A parabola through the trials evens out chance."""
    plain = tagged_with(usual)
    # Where labels are unknown, a false span costs nothing.
    is_partial = plain.unknown_words or any(one.complete is not None for one in plain.sentences)
    if is_partial or len(plain.gold) < LEAST_SPANS:
        return usual, plain
    curve = np.polyfit(_TRIED, [_f1(plain if bias == usual else tagged_with(bias)) for bias in _TRIED], 2)
    between = np.linspace(_TRIED[0], _TRIED[-1], 41)
    bias = round(float(between[np.polyval(curve, between).argmax()]), 1)
    best = tagged_with(bias)
    return (bias, best) if _f1(best) > _f1(plain) else (usual, plain)


def _f1(paired: Paired) -> float:
    return measures(len(paired.gold), len(paired.predicted), len(paired.gold & paired.predicted))["f1"]
