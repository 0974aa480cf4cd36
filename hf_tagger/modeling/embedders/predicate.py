"""The predicate, the words around it and a region mark, as in Zhou and Xu 2015."""

from pydantic import NonNegativeInt, PositiveInt

from hf_tagger.corpus.inputs import PREDICATE
from hf_tagger.modeling.embedders.sources import Sources, Table, Tables


class Predicate(Tables):
    def __init__(self, sources: Sources, *, size: PositiveInt = 32, width: NonNegativeInt = 1) -> None:
        super().__init__([Table(sources, "region", size, width=width)])
        self.extend(Table(sources, "beside-predicate", size, offset=offset) for offset in range(-width, width + 1))
        sources.needs[PREDICATE] = None
