"""Where the phrases of a term list match."""

from pathlib import Path

from pydantic import PositiveInt

from hf_tagger.corpus.files import open_input
from hf_tagger.corpus.textfile import TextFile
from hf_tagger.errors import TaggerError
from hf_tagger.modeling.embedders.sources import Sources, Table


class Gazetteer(Table):
    """The file has a phrase on each line, and perhaps a tab and its kind. The phrases are saved with the model."""

    def __init__(self, sources: Sources, *, file: str, ignore_case: bool = True, size: PositiveInt = 20) -> None:
        phrases = _read(file) if sources.is_new else {}
        super().__init__(sources, "gazetteer", size, phrases=phrases, ignore_case=ignore_case)


def _read(file: str) -> dict[str, str]:
    with open_input(Path(file).expanduser(), file) as stream:
        lines = [line.strip().partition("\t") for line in TextFile(stream, file, None).lines()]
    kinds: dict[str, set[str]] = {}
    for phrase, _, kind in lines:
        if phrase:
            kinds.setdefault(phrase, set()).add(kind.strip() or "term")
    if not kinds:
        raise TaggerError(f"{file} has no phrases. Write one on each line.")
    return {phrase: "\t".join(sorted(own)) for phrase, own in kinds.items()}
