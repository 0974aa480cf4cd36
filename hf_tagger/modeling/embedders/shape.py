"""A word's shape, prefix and suffixes."""

from pydantic import PositiveInt

from hf_tagger.modeling.embedders.sources import Sources, Table, Tables


class Shape(Tables):
    def __init__(
        self,
        sources: Sources,
        *,
        size: PositiveInt = 20,
        prefixes: tuple[PositiveInt, ...] = (3,),
        suffixes: tuple[PositiveInt, ...] = (2, 3),
    ) -> None:
        super().__init__([Table(sources, "shape", size)])
        self.extend(Table(sources, "prefix", size, length=length) for length in prefixes)
        self.extend(Table(sources, "suffix", size, length=length) for length in suffixes)
