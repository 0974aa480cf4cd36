"""Writing sentences in the format that a file's name asks for."""

import os
from collections.abc import Callable, Iterable
from typing import Any

from hf_tagger.corpus.corpus import Corpus
from hf_tagger.corpus.files import split_suffix
from hf_tagger.corpus.formats.columns import write_columns
from hf_tagger.corpus.formats.conllu import write_conllu
from hf_tagger.corpus.formats.delimited import write_csv
from hf_tagger.corpus.formats.docbin import write_docbin
from hf_tagger.corpus.formats.json_records import write_doccano, write_json_lines
from hf_tagger.corpus.formats.label_studio import write_label_studio
from hf_tagger.corpus.formats.target import Target
from hf_tagger.corpus.formats.xlsx import write_xlsx
from hf_tagger.corpus.notes import Notes
from hf_tagger.corpus.options import ReadOptions
from hf_tagger.corpus.reader import CorpusReader
from hf_tagger.corpus.schemes import WORD_LABELS, Scheme, scheme_named
from hf_tagger.corpus.sentence import Sentence
from hf_tagger.errors import TaggerError, quote
from hf_tagger.log import log

_FORMATS: dict[str, tuple[Callable[[Iterable[Sentence], Target], None], tuple[str, ...]]] = {
    "jsonl": (write_json_lines, (".jsonl", ".ndjson")),
    "columns": (write_columns, (".conll", ".tsv", ".txt", ".bio", ".iob", ".iob2", ".bmes")),
    "conllu": (write_conllu, (".conllu", ".conllup")),
    "label-studio": (write_label_studio, (".json",)),
    "doccano": (write_doccano, (".jsonl",)),
    "docbin": (write_docbin, (".spacy",)),
    "csv": (write_csv, (".csv",)),
    "xlsx": (write_xlsx, (".xlsx",)),
}


class Writer:
    """Checks the output's format and scheme when it is made, before any slow work."""

    def __init__(
        self, file: str | os.PathLike[str], to: str | None, scheme: str, default: str | None = "jsonl"
    ) -> None:
        self.file, self.scheme, self.notes = os.fspath(file), scheme_named(scheme), Notes()
        suffix = split_suffix(self.file)[0]
        by_suffix = next((name for name, (_, suffixes) in _FORMATS.items() if suffix in suffixes), None)
        self.format = to or by_suffix or (default if suffix else "jsonl") or ""
        if self.format not in _FORMATS:
            choices = ", ".join(f"{name} ({suffixes[0]})" for name, (_, suffixes) in _FORMATS.items())
            raise TaggerError(f"{quote(to or suffix)} names no format that can be written. --to takes {choices}.")

    def write(self, sentences: Iterable[Sentence], source_scheme: Scheme, column: str | None) -> None:
        scheme = WORD_LABELS if source_scheme is WORD_LABELS else self.scheme
        _FORMATS[self.format][0](sentences, Target(self.file, scheme, self.notes, column, self.scheme))


def convert(
    data: Any,
    output: str | os.PathLike[str],
    *,
    scheme: str = "BIO",
    to: str | None = None,
    input_scheme: str | None = None,
    **options: Any,
) -> None:
    """Write data in the format that the output's extension or `to` names. The options are those of `read_corpus`."""
    writer = Writer(output, to, scheme, default=None)
    if isinstance(data, Corpus):
        writer.write(data, data.scheme, data.column)
    else:
        reader = CorpusReader(data, ReadOptions(scheme=input_scheme, **options))
        writer.write(reader, reader.scheme, reader.reading.column)
        reader.report()
    if writer.file != "-":
        log.info(f"Wrote {writer.file} ({writer.format})")
    writer.notes.show()
