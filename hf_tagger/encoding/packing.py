"""Arranging windows so that little of a batch is padding."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence

from hf_tagger.encoding.windows import Window

Row = list[Window]


def pack_rows(windows: Sequence[Window], width: int) -> list[Row]:
    """Rows of at most `width` pieces, each filled with the longest windows that still fit.

    A wider window gets a row of its own. Such rows come first, the widest of all leading.
    """
    waiting: dict[int, list[Window]] = {}
    for window in windows:
        waiting.setdefault(len(window.pieces), []).append(window)
    lengths = sorted(waiting)
    rows = []
    while lengths:
        row, room = [], max(width, lengths[-1])
        while fitting := bisect_right(lengths, room):
            length = lengths[fitting - 1]
            if 0 < room - length < lengths[0]:
                # The gap would be too small for any window, so look for two that fill the row exactly.
                length = next((n for n in reversed(lengths[:fitting]) if _can_pair(n, room - n, waiting)), length)
            row.append(waiting[length].pop())
            room -= length
            if not waiting[length]:
                lengths.remove(length)
        rows.append(row)
    return rows


def _can_pair(first: int, second: int, waiting: dict[int, list[Window]]) -> bool:
    return len(waiting.get(second, ())) > (first == second)


def single_rows(windows: Sequence[Window]) -> list[Row]:
    """One window a row, longest first, for encoders that cannot be packed."""
    return [[window] for window in sorted(windows, key=lambda window: -len(window.pieces))]


def row_length(row: Row) -> int:
    return sum(len(window.pieces) for window in row)


def plan_batches(lengths: Sequence[int], pieces: int, padding: bool = True) -> Iterator[list[int]]:
    """The rows of each batch: of like length, and about `pieces` with padding. Without `padding`, of equal length."""
    ordered = sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True)
    start = 0
    while start < len(ordered):
        width = lengths[ordered[start]]
        batch = [row for row in ordered[start : start + max(pieces // width, 1)] if padding or lengths[row] == width]
        yield batch
        start += len(batch)
