"""Another column of the data, such as parts of speech."""

from pydantic import PositiveInt

from hf_tagger.modeling.embedders.sources import Sources, Table


class Column(Table):
    def __init__(
        self, sources: Sources, *, name: str, number: PositiveInt | None = None, size: PositiveInt = 50
    ) -> None:
        super().__init__(sources, "column", size, name=name, number=number)
        sources.needs[name] = None
