"""One self-contained HTML page of scores and mistakes."""

import json
import os
from collections import Counter
from functools import lru_cache
from pathlib import Path
from typing import Any

from hf_tagger.corpus.files import open_text_output
from hf_tagger.corpus.sentence import Offsets, Span
from hf_tagger.log import log
from hf_tagger.scoring.curves import confidence_curves, learning_curves
from hf_tagger.scoring.mistakes import KINDS, find_mistakes
from hf_tagger.scoring.pairing import Paired
from hf_tagger.scoring.scores import Scores, leading_measure
from hf_tagger.scoring.tables import headline, remarks, score_rows

_CONTEXT_WORDS, _CONTEXT_CHARACTERS = 10, 200
_MATRIX_LABELS = 60


def write_report(file: str | os.PathLike[str], paired: Paired, scores: Scores, model: str | None = None) -> None:
    mistakes = []
    confusions: Counter[tuple[str | None, str | None]] = Counter()
    located = lru_cache(maxsize=1)(lambda offset: paired.locate(offset)[0].located())
    for kind, wanted, offered in sorted(
        find_mistakes(paired.gold, paired.predicted), key=lambda found: min(filter(None, found[1:]))
    ):
        spans = (wanted, offered)
        sentence, offset = paired.locate(min(span[0] for span in spans if span))
        gold, predicted = sides = [
            Span(span[0] - offset, span[1] - offset, span[2]) if span else None for span in spans
        ]
        start, end = min(span.start for span in sides if span), max(span.end for span in sides if span)
        mistakes.append(
            [kind, sentence.place(start), *(in_context(*located(offset), start, end, span) for span in sides)]
        )
        confusions[gold.label if gold else None, predicted.label if predicted else None] += 1

    write_page(
        file,
        "report.html",
        data=Path(paired.name).name,
        model=model,
        headline=headline(scores),
        remarks=remarks(scores),
        rows=score_rows(scores),
        matrix=_matrix(scores, confusions),
        plots=[
            ("confidence", "Confidence", confidence_curves(scores.get("confidence"))),
            ("curves", "Learning curves", learning_curves(_history(model), leading_measure(scores))),
        ],
        labels=list(scores["per_type"]),
        kinds=KINDS,
        mistakes=mistakes,
    )


def write_page(file: str | os.PathLike[str], template: str, **values: Any) -> None:
    import jinja2

    loader = jinja2.FileSystemLoader(Path(__file__).parent / "page")
    environment = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    with open_text_output(os.fspath(file)) as stream:
        stream.write(environment.get_template(template).render(values))
    log.info(f"Wrote {file}")


def in_context(text: str, offsets: Offsets, start: int, end: int, span: Span | None) -> list[str | None]:
    """The text before, in and after one side's span, and its label. `start` and `end` cover both sides' spans."""
    first, last = max(start - _CONTEXT_WORDS, 0), min(end + _CONTEXT_WORDS, len(offsets))
    left = max(offsets[first][0], offsets[start][0] - _CONTEXT_CHARACTERS)
    right = min(offsets[last - 1][1], offsets[end - 1][1] + _CONTEXT_CHARACTERS)
    begins, ends = offsets[span.start if span else start][0], offsets[(span.end if span else end) - 1][1]
    before = ("… " if left > offsets[0][0] else "") + text[left:begins]
    after = text[ends:right] + (" …" if right < offsets[-1][1] else "")
    return [before, text[begins:ends], after, span.label if span else None]


def _matrix(scores: Scores, confusions: Counter[tuple[str | None, str | None]]) -> dict[str, Any]:
    """Gold types by predicted types, with None for no span. Each cell is (right, wrong, shade from 0 to 1)."""
    types = scores["per_type"]
    commonest = sorted(types, key=lambda label: -types[label]["support"] - types[label]["predicted"])
    labels: list[str | None] = [*sorted(commonest[:_MATRIX_LABELS]), None]
    most = max(confusions.values(), default=1)
    cells = [
        [
            (
                types[gold]["correct"] if gold and gold == found else 0,
                confusions[gold, found],
                (confusions[gold, found] / most) ** 0.5,
            )
            for found in labels
        ]
        for gold in labels
    ]
    return {"labels": labels, "cells": cells, "left_out": len(commonest[_MATRIX_LABELS:])}


def _history(model: str | None) -> list[dict[str, float]]:
    """The training history in a model's folder. A folder from elsewhere may have none, or another `metrics.json`."""
    try:
        entries = (
            json.loads(Path(model or "", "metrics.json").expanduser().read_bytes())["train"]["history"] if model else []
        )
        return [{key: float(value) for key, value in entry.items()} for entry in entries if "epoch" in entry]
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return []
