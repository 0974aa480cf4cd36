"""Document context: consecutive sentences share a window, and all of them are labelled."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

from hf_tagger.encoding.windows import Window


def neighbours(windows: Sequence[Window], size: int, prefix: int) -> Iterator[list[Window]]:
    """The windows of one document, in runs that fit `size` pieces once joined.

    Each window starts with `prefix` special pieces. A sentence that fills several windows is joined to none.
    """
    run: list[Window] = []
    room = 0
    for window in windows:
        is_whole = window.opens and window.closes
        if run and (not is_whole or len(window.pieces) - prefix > room):
            yield run
            run = []
        room = (room + prefix if run else size) - len(window.pieces) if is_whole else 0
        run.append(window)
    if run:
        yield run


def join(run: Sequence[Window], prefix: int) -> Window:
    """One window for the run. Each sentence keeps its closing special piece, which shows the model where it ends."""
    if len(run) == 1:
        return run[0]
    pieces = list(run[0].pieces[:prefix])
    starts: list[int] = []
    ends: list[int] = []
    for window in run:
        shift = len(pieces) - prefix
        starts += [start + shift for start in window.starts]
        ends += [end + shift for end in window.ends]
        pieces += window.pieces[prefix:]
    labels = None if run[0].labels is None else [label for window in run for label in window.labels or ()]
    breaks = list(accumulate(window.word_count for window in run[:-1]))
    return Window(pieces, starts, ends, run[0].first_word, labels=labels, breaks=breaks)
