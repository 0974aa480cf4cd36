"""JSON and JSON Lines files."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from hf_tagger.corpus.files import open_text_output
from hf_tagger.corpus.formats import names
from hf_tagger.corpus.formats.frames import read_items, rows_of_columns
from hf_tagger.corpus.formats.record_shapes import MAX_NESTING, holds_spans
from hf_tagger.corpus.formats.target import Target
from hf_tagger.corpus.options import Reading
from hf_tagger.corpus.sentence import Sentence
from hf_tagger.corpus.textfile import TextFile
from hf_tagger.errors import TaggerError, first_line

_DECODER = json.JSONDecoder()
_BETWEEN_RECORDS = re.compile(r"[\s,]*")


def read_json(file: TextFile, reading: Reading) -> Iterator[Sentence]:
    first, second, *_ = [line.strip() for line in file.head_lines() if line.strip()] + ["", ""]
    in_lines = first[:1] + first[-1:] in ("{}", "[]") and second[:1] == first[:1]
    reading.format = "JSON Lines" if in_lines else "JSON"
    if in_lines or (first[:1] + first[-1:] == "{}" and not _wrapped(_value(first, 0, file.name, 1)[0], reading)):
        return read_items(_lines(file), reading, f"{file.name}, line")
    # A whole array is often one line, so its records are named by number.
    return read_items(enumerate(_document(file, reading), 1), reading, f"{file.name}, record")


def _value(text: str, start: int, name: str, line: int) -> tuple[Any, int]:
    """The value at `start` and its end. The text begins on `line`."""
    try:
        return _DECODER.raw_decode(text, start)
    except json.JSONDecodeError as error:
        line, cause = line + error.lineno - 1, f"not valid JSON: {error.msg} (column {error.colno})"
    except RecursionError:
        line, cause = line + text.count("\n", 0, start), f"nested deeper than the limit of {MAX_NESTING} levels"
    except ValueError as error:
        line, cause = line + text.count("\n", 0, start), first_line(error).partition(";")[0]
    raise TaggerError(f"{name}, line {line}: {cause}.")


def _lines(file: TextFile) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(file.lines(), 1):
        line, position = line.lstrip("\ufeff"), 0
        while (position := _skip(line, position)) < len(line):
            value, position = _value(line, position, file.name, number)
            yield number, value


def _skip(text: str, position: int) -> int:
    match = _BETWEEN_RECORDS.match(text, position)
    return match.end() if match else position


def _document(file: TextFile, reading: Reading) -> Iterator[Any]:
    """The records of an array, of an object that wraps one, or of objects in a row. One is parsed at a time."""
    text = file.read()
    position = _skip(text, 0)
    in_array = text.startswith("[", position)
    position += in_array
    while (position := _skip(text, position)) < len(text):
        if in_array and text[position] == "]":
            in_array, position = False, position + 1
            continue
        value, position = _value(text, position, file.name, 1)
        yield from (not in_array and _wrapped(value, reading)) or [value]
    if in_array:
        raise TaggerError(f"{file.name}: the JSON array is never closed. Was the file cut short?")


def _wrapped(value: Any, reading: Reading) -> list[Any]:
    """The records inside an object such as {"data": [...]}, or in its columns, if it is not itself a record."""
    if not isinstance(value, dict):
        return []
    own = [item for key, item in value.items() if names.plain_name(key) in (*names.WORDS, *names.TEXTS)]
    rows = rows_of_columns(value)
    if rows and len(value) > 1 and any(isinstance(item, dict) or isinstance(item[0], list) for item in own):
        return rows
    lists = {
        key: item
        for key, item in value.items()
        if isinstance(item, list) and any(item) and holds_spans(list(filter(None, item)))
    }
    if any(item not in lists.values() for item in own):
        return []
    if len(lists) > 1 and reading.options.split not in lists:
        raise TaggerError(f"{reading.name} holds several lists of records. Choose with --split: {', '.join(lists)}.")
    return lists.get(reading.options.split) or next(iter(lists.values()), [])


def to_json(value: Any) -> str:
    # A data frame's fields may be dates and the like.
    text = json.dumps(value, ensure_ascii=False, default=str)
    # Many readers take these for line ends.
    return text.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029").replace("\x85", "\\u0085")


def _spans(sentence: Sentence) -> tuple[str, list[dict[str, Any]]]:
    text, found = sentence.character_spans()
    spans: list[dict[str, Any]] = [{"start": start, "end": end, "label": label} for start, end, label in found]
    for span, score in zip(spans, sentence.scores or (), strict=False):
        span["score"] = score
    return text, spans


def write_doccano(sentences: Iterable[Sentence], target: Target) -> None:
    """JSON Lines to import into a project for sequence labelling."""
    with open_text_output(target.file) as stream:
        for sentence in target.counting_losses(sentences, {"spacing", "fields", "record"}):
            text, spans = sentence.character_spans()
            if "label" in sentence.fields:
                target.notes.add("records whose own label field is replaced", sentence.place())
            stream.write(to_json({**sentence.fields, "text": text, "label": spans}) + "\n")


def write_json_lines(sentences: Iterable[Sentence], target: Target) -> None:
    holds = {"spacing", "words", "fields", "document", "scores", "layers", "record"}
    with open_text_output(target.file) as stream:
        for sentence in target.counting_losses(sentences, holds):
            text, spans = _spans(sentence)
            record: dict[str, Any] = {
                "text": text,
                "tokens": sentence.words,
                "tags": target.tags(sentence),
                "spans": spans,
            }
            if sentence.layers:
                record["layers"] = {
                    name: {"tags": tags, "spans": _spans(sentence.layer(name))[1]}
                    for name, tags in target.layer_tags(sentence).items()
                }
            if sentence.document is not None and {*map(names.plain_name, sentence.fields)}.isdisjoint(
                names.DOCUMENT_IDS
            ):
                record = {"document": sentence.document, **record}
            if not record.keys().isdisjoint(sentence.fields):
                target.notes.add("records whose own text, tokens, tags or spans field is replaced", sentence.place())
            stream.write(to_json({**sentence.fields, **record}) + "\n")
