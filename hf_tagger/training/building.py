"""A new tagger, ready to be trained."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from hf_tagger.corpus.schemes import WORD_LABELS, scheme_named
from hf_tagger.corpus.sentence import Sentence, without_overlaps
from hf_tagger.corpus.splitting.learning import learn_splitter
from hf_tagger.encoding.encoder import UNLABELLED
from hf_tagger.encoding.pieces import PieceEncoder
from hf_tagger.errors import TaggerError, quote
from hf_tagger.inference.loading import given_rules
from hf_tagger.log import log
from hf_tagger.modeling.families import longest_input
from hf_tagger.modeling.pretrained import vocabulary_of
from hf_tagger.modeling.settings import Rule, Settings
from hf_tagger.modeling.starting import Knowledge, head_of, knowledge_of, new_network, take_transitions
from hf_tagger.modeling.tagger import Tagger
from hf_tagger.training.data import Data
from hf_tagger.training.defaults import default_window
from hf_tagger.training.freezing import freeze_lower_layers
from hf_tagger.training.recipe import Recipe
from hf_tagger.training.teacher import Teacher


def new_tagger(name: str, recipe: Recipe, data: Data, teacher: Teacher | None, eager: bool) -> Tagger:
    rules = given_rules(recipe.rules)
    scheme = WORD_LABELS if data.sample.scheme is WORD_LABELS else scheme_named(recipe.model_scheme)
    known = knowledge_of(name, scheme)
    if teacher:  # The student's outputs are the teacher's, one for one.
        settings = replace(teacher.settings, rules=_joined(rules, teacher.settings.rules))
    else:
        tags = scheme.tag_set(_labels(name, data, known))
        settings = Settings(
            tags, scheme, 0, recipe.decoder, rules=_joined(rules, known.settings.rules if known else ())
        )
    network, tokenizer = new_network(name, settings.tags, recipe.layers, eager)
    _freeze(name, network, tokenizer, recipe)

    limit = longest_input(network)
    if recipe.window and recipe.window > limit:
        raise TaggerError(f"window is {recipe.window}, but {name} takes at most {limit} pieces.")
    sample = [sentence.words for sentence in data.sample[:: len(data.sample) // 5000 + 1]]
    lengths = [sum(map(len, words)) + 2 for words in PieceEncoder(vocabulary_of(tokenizer), limit)(sample)]
    context = data.train.has_documents if recipe.context is None else recipe.context
    # A name is often explained some sentences away. A part of speech is not.
    settings = replace(
        settings,
        window=recipe.window or default_window(lengths, limit, is_wide=context and scheme is not WORD_LABELS),
        pooling=recipe.pooling,
        context=context,
        splitter=learn_splitter(data.sample),
        column=data.sample.column,
    )
    tagger = Tagger(network, tokenizer, settings)
    _start_from_frequencies(tagger, data.sample)
    if known:
        known.pass_to(tagger)
    if teacher:
        take_transitions(tagger, teacher.transitions, *[np.arange(len(settings.tags))] * 2)
        tagger.decoder.requires_grad_(False)
    if recipe.class_weights:
        tagger.decoder.tag_weights = torch.tensor(
            [recipe.class_weights.get(scheme.label_of(tag) or tag, 1.0) for tag in settings.tags]
        )
    return tagger


def tag_ids(settings: Settings, sentences: Iterable[Sentence]) -> Iterator[list[int]]:
    """A student has only its teacher's tags. Spans of other labels are left out, and other tags unlabel a sentence."""
    labels = set(map(settings.scheme.label_of, settings.tags))
    ids = {tag: index for index, tag in enumerate(settings.tags)}
    for sentence in sentences:
        spans = without_overlaps([span for span in sentence.spans if span.label in labels])
        tags = settings.scheme.encode(spans, len(sentence.words))
        yield [ids[tag] for tag in tags] if ids.keys() >= set(tags) else [UNLABELLED] * len(tags)


def _joined(given: list[Rule], saved: Sequence[Rule]) -> list[Rule]:
    return [*given, *(rule for rule in saved if rule not in given)]


def _labels(name: str, data: Data, known: Knowledge | None) -> set[str]:
    given = set(data.labels)
    if known is None:
        return given
    log.info(
        f"{name} is a tagger. Its {len(known.labels)} labels keep their weights; {len(given - known.labels)} are new."
    )
    if absent := sorted(known.labels - given):
        log.warning(f"Note: the data never has {', '.join(map(quote, absent[:10]))}, which the model will unlearn.")
    return given | known.labels


def _freeze(name: str, network: Any, tokenizer: Any, recipe: Recipe) -> None:
    with suppress(NotImplementedError):  # An encoder of characters has no such table.
        table = network.base_model.get_input_embeddings()
        table.requires_grad_(recipe.train_embeddings)
        if len(tokenizer) > len(table.weight):
            raise TaggerError(
                f"The tokenizer of {name} has {len(tokenizer)} pieces, and its encoder only {len(table.weight)}."
            )
    if recipe.frozen_layers:
        freeze_lower_layers(network.base_model, recipe.frozen_layers)


@torch.no_grad()
def _start_from_frequencies(tagger: Tagger, sample: Iterable[Sentence]) -> None:
    """The first steps are then not spent on learning that O is common."""
    head = head_of(tagger.network)
    found = [tag for tags in tag_ids(tagger.settings, sample) for tag in tags if tag != UNLABELLED]
    counts = np.bincount(np.array(found, dtype=np.int64), minlength=head.out_features)
    if head.bias is not None:
        head.bias.copy_(torch.from_numpy(np.log((counts + 1) / (counts + 1).sum())))
