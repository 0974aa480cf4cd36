"""How far span probabilities can be trusted, and the correction that makes them right on average."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hf_tagger.scoring.pairing import Paired

BINS = 10
THRESHOLDS = (0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
_EDGE = 1e-7
"""A model's score stays this far from 1, which only a rule's match has."""
_PRIOR = np.array([4.0, 1.0])
"""How firmly the slope is held to 1 and the shift to 0, which matters only on very little data."""

Floats = NDArray[np.float64]


def calibrated(scores: Floats, calibration: Sequence[float] | None) -> list[float]:
    """A slope and a shift of the log odds, so the order stays. Only the digits that a network supports are kept."""
    scores = scores.clip(0, 1 - _EDGE).astype(np.float32).astype(np.float64)
    if calibration:
        scores = _sigmoid(calibration[0] * _log_odds(scores) + calibration[1])
    return scores.clip(0, 1 - _EDGE).astype(np.float32).tolist()


def calibrate(paired: Paired) -> tuple[list[float], Paired]:
    """Platt's method: the calibration that fits these uncalibrated predictions, and the predictions under it."""
    scores, right = _outcomes(paired)
    own = scores < 1
    inputs, right = np.stack([_log_odds(scores[own]), np.ones(own.sum())], 1), right[own]
    wanted = np.where(right, (right.sum() + 1) / (right.sum() + 2), 1 / ((~right).sum() + 2))
    weights = start = np.array([1.0, 0.0])
    # The curvature is never above this, so each step lowers the loss.
    inverse = np.linalg.inv(inputs.T @ inputs / 4 + np.diag(_PRIOR))
    for _ in range(1000):
        step = inverse @ (inputs.T @ (_sigmoid(inputs @ weights) - wanted) + _PRIOR * (weights - start))
        weights = weights - step
        if abs(step).max() < 1e-6:
            break
    calibration = [round(max(float(weights[0]), 0.01), 4), round(float(weights[1]), 4)]
    scores[own] = calibrated(scores[own], calibration)
    return calibration, replace(paired, confidences=dict(zip(paired.confidences, scores.tolist(), strict=True)))


def confidence(paired: Paired) -> dict[str, Any]:
    """The expected calibration error, its bins, and the counts that each threshold leaves."""
    scores, right = _outcomes(paired)
    places = np.minimum(scores * BINS, BINS - 1).astype(int)
    counts, sums, hits = (np.bincount(places, weights, BINS) for weights in (None, scores, right))
    bins = [
        {"spans": int(count), "score": float(total / count), "precision": float(found / count)}
        for count, total, found in zip(counts, sums, hits, strict=True)
        if count
    ]
    kept = [
        {"threshold": least, "predicted": int((scores >= least).sum()), "correct": int(right[scores >= least].sum())}
        for least in THRESHOLDS
    ]
    return {"calibration_error": float(abs(sums - hits).sum() / len(scores)), "bins": bins, "thresholds": kept}


def _outcomes(paired: Paired) -> tuple[Floats, NDArray[np.bool_]]:
    right = np.fromiter(map(paired.gold.__contains__, paired.confidences), bool)
    return np.fromiter(paired.confidences.values(), np.float64), right


def _log_odds(scores: Floats) -> Floats:
    scores = scores.clip(_EDGE, 1 - _EDGE)
    return np.log(scores / (1 - scores))


def _sigmoid(values: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(values / 2)
