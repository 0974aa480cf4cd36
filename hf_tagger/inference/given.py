"""Sentences from what a caller gives the pipeline."""

from collections.abc import Iterable, Mapping
from typing import Any

from hf_tagger.corpus.sentence import Sentence
from hf_tagger.errors import TaggerError, quote


def given_sentence(text: Any, number: int) -> Sentence:
    if isinstance(text, str):
        return Sentence((), text=text, from_text=True, origin="text", lines=(number,))
    if isinstance(text, Mapping) and "tokens" in text:
        return split_sentence(text, number, None)
    raise TaggerError(f"Expected a text, not {quote(text)}. For lists of words, use .tag().")


def split_sentence(given: Any, number: int, document: int | None) -> Sentence:
    """From words, or a record that has them as `tokens`."""
    fields = dict(given) if isinstance(given, Mapping) else {"tokens": given}
    words = fields.pop("tokens", None)
    listed: list[Any] = list(words) if isinstance(words, Iterable) and not isinstance(words, str | Mapping) else [None]
    if not all(isinstance(word, str) for word in listed):
        raise TaggerError(f'Expected lists of words, such as [["Mira", "left"]], not {quote(given)}.')
    fields = {key: value.tolist() if hasattr(value, "tolist") else value for key, value in fields.items()}
    return Sentence(listed, document=document, lines=(number,), fields=fields)
