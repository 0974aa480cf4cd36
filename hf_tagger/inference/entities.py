"""What the pipeline returns: plain lists and dicts, which a notebook shows highlighted."""

import zlib
from html import escape
from typing import TypedDict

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
        parts, end = [], 0
        for entity in sorted(self, key=lambda entity: entity["start"]):
            if entity["start"] >= _MOST_SHOWN:
                break
            hue = zlib.crc32(entity["entity_group"].encode(errors="replace")) % 360
            parts.append(
                f'{_text(self.text[end : entity["start"]])}<mark title="{entity["score"]:.2f}" style="color: inherit; '
                f'background: hsl({hue} 80% 55% / 0.3); border-radius: 3px; padding: 0 0.2em">{_text(entity["word"])} '
                f"<small><b>{_text(entity['entity_group'])}</b></small></mark>"
            )
            end = entity["end"]
        rest = _text(self.text[end:_MOST_SHOWN]) + "…" * (len(self.text) > max(end, _MOST_SHOWN))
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
