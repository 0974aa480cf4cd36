"""What the pipeline returns: plain lists and dicts, which a notebook shows highlighted."""

import zlib
from html import escape
from typing import Any, TypedDict

from hf_tagger.corpus.sentence import Sentence

_MOST_SHOWN = 20_000


class Entity(TypedDict):
    entity_group: str
    word: str
    start: int
    end: int
    score: float


class Entities(list[Entity]):
    """The entities of one text."""

    text = ""

    def _repr_html_(self) -> str:
        parts, place = [], 0
        ends: list[tuple[int, str]] = []  # of the marks that are open, the innermost last

        def close(until: int) -> None:
            nonlocal place
            while ends and ends[-1][0] <= until:
                end, label = ends.pop()
                parts.append(f"{_text(self.text[place:end])} <small><b>{_text(label)}</b></small></mark>")
                place = end

        for entity in sorted(self, key=lambda entity: (entity["start"], -entity["end"])):
            if entity["start"] >= _MOST_SHOWN:
                break
            close(entity["start"])
            hue = zlib.crc32(entity["entity_group"].encode(errors="replace")) % 360
            parts.append(
                f'{_text(self.text[place : entity["start"]])}<mark title="{entity["score"]:.2f}" style="'
                f'color: inherit; background: hsl({hue} 80% 55% / 0.3); border-radius: 3px; padding: 0 0.2em">'
            )
            # A span that crosses the end of another is shown up to there.
            place, is_cut = entity["start"], bool(ends) and ends[-1][0] < entity["end"]
            ends.append((ends[-1][0] if is_cut else entity["end"], entity["entity_group"] + "…" * is_cut))
        close(len(self.text))
        rest = _text(self.text[place:_MOST_SHOWN]) + "…" * (len(self.text) > max(place, _MOST_SHOWN))
        return f'<div dir="auto" style="white-space: pre-wrap; line-height: 1.8">{"".join(parts)}{rest}</div>'


def _text(text: str) -> str:
    # A notebook typesets whatever stands between two dollar signs, unless an element parts them.
    return escape(text).replace("$", "<span>$</span>").replace("\\", "<span>\\</span>")


def entities_of(sentence: Sentence) -> Entities:
    text, spans = sentence.character_spans()
    found = Entities(
        Entity(entity_group=label, word=text[start:end], start=start, end=end, score=score)
        for (start, end, label), score in zip(spans, sentence.scores or (), strict=True)
    )
    found.text = text
    return found


def labellings_of(sentence: Sentence) -> list[dict[str, Any]]:
    text = sentence.located()[0]

    def entity(start: int, end: int, label: str) -> dict[str, Any]:
        return {"entity_group": label, "word": text[start:end], "start": start, "end": end}

    return [
        {"probability": one["probability"], "entities": [entity(**span) for span in one["spans"]]}
        for one in sentence.fields["nbest"]
    ]
