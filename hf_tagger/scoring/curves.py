"""The report's plots, as coordinates for its SVG."""

from collections.abc import Sequence
from typing import Any

_LEFT, _RIGHT, _TOP, _BOTTOM = 50, 390, 12, 170
_SHARES = (0, 0.25, 0.5, 0.75, 1)

Point = tuple[float, float, str]


def learning_curves(history: Sequence[dict[str, float]], measure: str) -> list[dict[str, Any]]:
    last_epoch = max((entry["epoch"] for entry in history), default=0) or 1
    curves = []
    for title, key, scale in (
        ("Training loss", "loss", 1),
        (f"Dev {measure.replace('f1', 'F1')}", f"dev_{measure}", 100),
    ):
        points = [
            (entry["epoch"], scale * entry[key], f"{scale * entry[key]:.4g}") for entry in history if key in entry
        ]
        if points:
            low, high = min(point[1] for point in points), max(point[1] for point in points)
            heights = (0, high or 1) if key == "loss" else (max(low - 1, 0), min(high + 1, 100))
            curves.append(_plot(f"{title} by epoch", points, last_epoch, *heights))
    return curves


def confidence_curves(found: dict[str, Any] | None) -> list[dict[str, Any]]:
    if not found:
        return []
    bins = [(100 * one["score"], 100 * one["precision"], f"{one['spans']:,} spans") for one in found["bins"]]
    rows = [row for row in found["thresholds"] if row["predicted"]]
    trade = [(100 * row["recall"], 100 * row["precision"], f"threshold {row['threshold']}") for row in rows]
    lowest = min(min(point[1] for point in trade) // 20 * 20, 80)
    reliability = _plot("Reliability: precision by score. The diagonal is ideal", bins, 100, 0, 100, diagonal=True)
    return [reliability, _plot("Precision by recall, as the threshold rises", trade, 100, lowest, 100)]


def _plot(
    title: str, points: Sequence[Point], width: float, low: float, high: float, diagonal: bool = False
) -> dict[str, Any]:
    return {
        "title": title,
        "diagonal": diagonal,
        "points": [
            (_between(_LEFT, _RIGHT, x / width), _between(_BOTTOM, _TOP, (y - low) / (high - low)), text)
            for x, y, text in points
        ],
        "x_ticks": [(_between(_LEFT, _RIGHT, share), f"{share * width:.3g}") for share in _SHARES],
        "y_ticks": [(_between(_BOTTOM, _TOP, share), f"{low + share * (high - low):.3g}") for share in _SHARES],
    }


def _between(start: float, end: float, share: float) -> float:
    return round(start + share * (end - start), 1)
