"""What the pipeline needs of a runtime."""

from collections.abc import Sequence
from typing import Any, Protocol

from numpy.typing import NDArray

from hf_tagger.decoding.decoder import Transitions
from hf_tagger.encoding.encoder import Encoder
from hf_tagger.encoding.packing import Row
from hf_tagger.modeling.settings import Settings


class Backend(Protocol):
    settings: Settings
    encoder: Encoder
    transitions: Transitions
    """Over the states of all the tasks, side by side."""
    row_pieces: int
    batch_pieces: int

    def emissions(self, rows: Sequence[Row]) -> NDArray[Any]:
        """The scores (W, T) of the rows' words, in their order there."""
