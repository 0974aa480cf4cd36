"""Label Studio's tasks, which nest their text and spans inside other objects."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from hf_tagger.corpus.files import open_text_output
from hf_tagger.corpus.formats.target import Target
from hf_tagger.corpus.options import Reading
from hf_tagger.corpus.sentence import Sentence
from hf_tagger.errors import TaggerError, quote

_NESTED = ("data", "annotations", "completions", "predictions")


def is_task(record: Mapping[str, Any]) -> bool:
    return isinstance(record.get("data"), Mapping)


def flatten_task(task: Mapping[str, Any], reading: Reading, place: str) -> dict[str, Any] | None:
    """The task as a record with `text` and `spans`, or None if it is not training data."""
    results: list[Mapping[str, Any]] = []
    if reading.options.labelled:
        annotation = _chosen_annotation(task, reading, place)
        if annotation is None:
            return None
        results = _objects(annotation.get("result"))
    spans = []
    for result in results:
        value = result.get("value")
        if not (isinstance(value, Mapping) and "start" in value):
            reading.notes.add("results that are not spans (choices, relations) left out", place)
        elif "labels" not in value:
            reading.notes.add("regions with no label left out", place)
        elif reading.options.column in (None, result.get("from_name")):
            spans.append(value)
        else:
            reading.notes.add(f"spans of the control {quote(result.get('from_name'))} left out", place)

    data = dict(task["data"])
    texts = [key for key, value in data.items() if isinstance(value, str)]
    named = [reading.options.word_column, *(result.get("to_name") for result in results), "text"]
    key = next((name for name in named if name in texts), texts[0] if len(texts) == 1 else None)
    if key is None:
        raise TaggerError(f"{place}: which of {quote(texts)} in `data` is the text? Name it with --word-column.")
    text = data.pop(key)
    if re.fullmatch(r"(?:/data/(?:upload|local-files)|s3://|gs://|azure-blob://|https?://\S+\.txt)\S*", text):
        raise TaggerError(f"{place}: the task holds a link to its text, not the text. Put the text into {quote(key)}.")
    return {
        **data,
        **{name: value for name, value in task.items() if name not in _NESTED},
        "text": text,
        "spans": spans,
    }


def _objects(value: Any) -> list[Mapping[str, Any]]:
    return [item for item in value if isinstance(item, Mapping)] if isinstance(value, list) else []


def _chosen_annotation(task: Mapping[str, Any], reading: Reading, place: str) -> Mapping[str, Any] | None:
    # A file made for import has only predictions. In an export, they are guesses that nobody has checked.
    key = next((key for key in ("annotations", "completions") if key in task), "predictions")
    given = _objects(task.get(key))
    done = [entry for entry in given if not (entry.get("was_cancelled") or entry.get("skipped"))]
    if not done:
        reading.notes.add("skipped tasks left out" if given else "tasks with no annotation left out", place)
        return None
    if key == "predictions":
        reading.notes.add("tasks whose spans are pre-annotations", place)
    if len(done) > 1:
        reading.notes.add("tasks with several annotations (the ground truth is taken, else the latest)", place)
    return max(reversed(done), key=lambda entry: (bool(entry.get("ground_truth")), str(entry.get("updated_at", ""))))


def write_label_studio(sentences: Iterable[Sentence], target: Target) -> None:
    """Tasks to import, with the spans as pre-annotations for a `Labels` control "label" on a `Text` named "text"."""
    with open_text_output(target.file) as stream:
        stream.write("[")
        for number, sentence in enumerate(target.counting_losses(sentences, {"spacing", "fields", "scores", "record"})):
            text, spans = sentence.character_spans()
            results: list[dict[str, Any]] = [
                {
                    "id": f"span{index}",
                    "from_name": "label",
                    "to_name": "text",
                    "type": "labels",
                    "value": {"start": start, "end": end, "text": text[start:end], "labels": [label]},
                }
                for index, (start, end, label) in enumerate(spans)
            ]
            for result, score in zip(results, sentence.scores or (), strict=False):
                result["score"] = score
            task = {
                "data": {**sentence.fields, "text": text},
                "predictions": [{"model_version": "hf_tagger", "result": results}],
            }
            stream.write(("," if number else "") + "\n" + json.dumps(task, ensure_ascii=False, default=str))
        stream.write("\n]\n")
