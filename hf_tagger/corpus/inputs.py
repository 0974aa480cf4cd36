"""What a model may need of a sentence besides its words: another column, or a predicate."""

from collections.abc import Iterable, Sequence
from numbers import Integral

from hf_tagger.corpus.formats.conllu import column_cells
from hf_tagger.corpus.formats.names import plain_name
from hf_tagger.corpus.formats.record_shapes import is_list
from hf_tagger.corpus.sentence import Sentence
from hf_tagger.corpus.tags import parse_tag
from hf_tagger.errors import TaggerError, quote

PREDICATE, PREDICATE_LABEL = "predicate", "V"
_LEAST_REPEATS = 1.1
"""Predicates a sentence. Other data that has a label V does not repeat a sentence with its V elsewhere."""


def conllu_name(name: str) -> str:
    return "UPOS" if plain_name(name) == "pos" else name.upper()


def column_of(sentence: Sentence, name: str, number: int | None) -> Sequence[str]:
    """A value for each word. `number` counts from 1, and is for a file whose columns have no names."""
    plain = plain_name(name)
    named = {plain_name(key): value for key, value in sentence.fields.items()} if sentence.fields else {}
    for (place, title), cells in zip(sentence.column_names, sentence.columns, strict=False):
        if title or place == number:
            named[plain_name(title) if title else plain] = cells
    values = next((named[key] for key in (plain, f"{plain}tags", f"{plain}tag", f"u{plain}") if key in named), None)
    if values is None and sentence.conllu:
        values = column_cells(sentence.conllu, conllu_name(name))
    if values is None:
        numbered = f", or as column {number} of a file with no header" if number else ""
        raise TaggerError(
            f"{sentence.place()}: the model needs each word's {quote(name)}. Give it beside the words, in a field or "
            f"a column of that name{numbered}. It cannot be the column of the labels."
        )
    if not is_list(values) or len(values) != len(sentence.words):
        raise TaggerError(
            f"{sentence.place()}: {quote(name)} needs a value for each of {len(sentence.words)} words, "
            f"not {quote(values)}."
        )
    return list(map(str, values))


def predicate_of(sentence: Sentence) -> int:
    """The position of the predicate's first word. Labels may show it by a span V alone, even if they were not read."""
    given = sentence.fields.get(PREDICATE)
    if isinstance(given, str) and given.isdecimal() and len(given) < 10:  # As a comment line or a CSV file has it.
        given = int(given)
    if (given is None or isinstance(given, str)) and (shown := _shown_predicate(sentence)) is not None:
        given = shown
    if given is None or sentence.from_text:
        raise TaggerError(
            f"{sentence.place()}: the model needs words and the position of a predicate, as in "
            '{"tokens": ["Mira", "left"], "predicate": 1}.'
        )
    if isinstance(given, bool) or not isinstance(given, Integral) or not 0 <= int(given) < len(sentence.words):
        raise TaggerError(
            f"{sentence.place()}: the predicate is a word's position from 0 to {len(sentence.words) - 1}, "
            f"not {quote(given)}."
        )
    return int(given)


def _shown_predicate(sentence: Sentence) -> int | None:
    if sentence.spans:
        return next((span.start for span in sentence.spans if span.label == PREDICATE_LABEL), None)
    fields = (value.split() if isinstance(value, str) else value for value in sentence.fields.values())
    starts = {
        next((at for at, cell in enumerate(cells) if (tag := parse_tag(str(cell))) and tag[1] == PREDICATE_LABEL), None)
        for cells in (*sentence.columns, *fields)
        if is_list(cells) and len(cells) == len(sentence.words)
    } - {None}
    return starts.pop() if len(starts) == 1 else None


def is_by_predicate(sentences: Iterable[Sentence]) -> bool:
    """Whether labelled data repeats its sentences, each time with another predicate and other labels."""
    texts, predicates, labellings = set(), set(), set()
    for one in sentences:
        if one.spans and (predicate := one.fields.get(PREDICATE, _shown_predicate(one))) is not None:
            texts.add(text := hash(tuple(one.words)))
            predicates.add(hash((text, str(predicate))))
            labellings.add(hash((text, *one.spans)))
    return min(len(predicates), len(labellings)) > _LEAST_REPEATS * len(texts)


def with_predicate(sentence: Sentence) -> Sentence:
    return (
        sentence._replace(fields={**sentence.fields, PREDICATE: predicate_of(sentence)}) if sentence.words else sentence
    )
