"""A new tagger, ready to be trained."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from hf_tagger.corpus.schemes import WORD_LABELS, Scheme, scheme_named
from hf_tagger.corpus.sentence import Sentence
from hf_tagger.corpus.splitting.learning import learn_splitter
from hf_tagger.decoding.pairs import SPAN_DECODER
from hf_tagger.encoding.encoder import UNLABELLED
from hf_tagger.encoding.pieces import PieceEncoder
from hf_tagger.errors import TaggerError, quote
from hf_tagger.inference.loading import given_rules
from hf_tagger.log import log
from hf_tagger.modeling.architecture import reads_predicate
from hf_tagger.modeling.base import AnyTagger, Head
from hf_tagger.modeling.decoders.crf_decoder import CrfDecoder
from hf_tagger.modeling.decoders.spans import SpanPairDecoder
from hf_tagger.modeling.families import longest_input
from hf_tagger.modeling.pretrained import vocabulary_of
from hf_tagger.modeling.settings import Rule, Settings
from hf_tagger.modeling.starting import known_head, labels_of, new_network, pass_on
from hf_tagger.modeling.tagger import Tagger
from hf_tagger.training import composing, slots
from hf_tagger.training.data import Data
from hf_tagger.training.defaults import WIDEST_WINDOW, default_window
from hf_tagger.training.freezing import freeze_lower_layers
from hf_tagger.training.labels import Labeller
from hf_tagger.training.recipe import Recipe
from hf_tagger.training.teacher import Teacher


def new_tagger(name: str | None, recipe: Recipe, data: Data, teacher: Teacher | None, eager: bool) -> AnyTagger:
    """`name` is the encoder or the tagger to start from, if there is one."""
    earlier, recipes, tasks = composing.earlier_tagger(name, recipe), recipe.by_task(), data.by_task()
    known: dict[str, Head | None] = {}
    layers: dict[str, Settings] = {}
    for task, own in recipes.items():
        scheme = WORD_LABELS if tasks[task].sample.scheme is WORD_LABELS else scheme_named(recipe.model_scheme)
        known[task] = _known(name, earlier, scheme, tasks[task].labels, task)
        layers[task] = _task_settings(name, own, tasks[task], scheme, known[task], teacher)
    first, start = next(iter(layers.values())), next(iter(known.values()))
    saved = teacher.settings.rules if teacher else start.settings.rules if start else ()
    settings = replace(first, rules=_joined(given_rules(recipe.rules), saved), layers=layers if recipe.tasks else {})
    architecture = earlier.settings.architecture if earlier else composing.architecture_of(recipe, layers.values())

    network, tokenizer = (earlier.pretrained, earlier.tokenizer) if earlier else (None, None)
    if name and not earlier:
        network, tokenizer = new_network(name, settings.tags, recipe.layers, eager)
    if network is not None:
        _freeze(str(name), network, tokenizer, recipe)
    context = (data.train.has_documents and not architecture) if recipe.context is None else recipe.context
    # A name is often explained some sentences away. A part of speech is not.
    is_wide = context and settings.scheme is not WORD_LABELS
    # A window that does not hold the predicate cannot tell its roles.
    sample = None if architecture and reads_predicate(architecture["embedders"]) else data.sample
    settings = replace(
        settings,
        window=_window(str(name), network, tokenizer, recipe.window, sample, is_wide),
        pooling=earlier.settings.pooling if earlier else recipe.pooling,
        context=context,
        splitter=learn_splitter(data.sample),
        architecture=architecture,
    )
    if architecture:
        tagger: AnyTagger = composing.compose(settings, network, tokenizer, data, earlier)
    else:
        tagger = Tagger(network, tokenizer, settings)
    composing.check_sees_predicate(tagger, data, teacher.settings if teacher else None)
    for task, head in tagger.heads.items():
        _start(head, tasks[task], known[task], teacher, recipes[task].class_weights)
    return tagger


def _known(name: str | None, earlier: AnyTagger | None, scheme: Scheme, labels: list[str], task: str) -> Head | None:
    """The head that a task starts from: its namesake or, of those for its kind of labels, the one with most of them."""
    if earlier and task in earlier.heads:
        heads: list[Head | None] = [earlier.heads[task]]
    else:
        heads = list(earlier.heads.values()) if earlier else [known_head(name, scheme)] if name else []
    fitting = [head for head in heads if head and head.settings.scheme.task == scheme.task]
    best = max(fitting, key=lambda head: len(labels_of(head).intersection(labels)), default=None)
    return best if best and ((not task and len(heads) == 1) or labels_of(best).intersection(labels)) else None


def _task_settings(
    name: str | None, recipe: Recipe, data: Data, scheme: Scheme, known: Head | None, teacher: Teacher | None
) -> Settings:
    if teacher:  # The student's outputs are the teacher's, one for one.
        theirs = teacher.settings
        settings = replace(theirs, needs=(), unscored=recipe.unscored or theirs.unscored, column=data.sample.column)
        if not recipe.embedders:
            return settings
    else:
        tags = scheme.tag_set(_labels(str(name), data, known))
        unscored = recipe.unscored or (known.settings.unscored if known else ())
        settings = Settings(tags, scheme, 0, column=data.sample.column, unscored=unscored)
    asked, given = recipe.decoder, recipe.decoder_options
    earlier = known.settings if known and known.settings.decoder not in ("crf", "softmax") else None
    if earlier and asked is None and not teacher:
        asked, given = (
            earlier.decoder,
            given or ({} if earlier.decoder == SPAN_DECODER else {**earlier.decoder_options}),
        )
    decoder = data.nesting.decoder(asked, may_nest=not teacher)
    options = slots.decoder_options(decoder, given)
    if decoder == SPAN_DECODER:
        old = earlier.decoder_options if earlier and earlier.decoder == decoder else {}
        needed = {key: max(value, old.get(key, value)) for key, value in data.nesting.span_options().items()}
        options = needed | {key: value for key, value in options.items() if value is not None}
    return replace(settings, decoder=decoder, decoder_options=options)


def _window(
    name: str, network: Any, tokenizer: Any, asked: int | None, sample: Sequence[Sentence] | None, is_wide: bool
) -> int:
    """Without a sample to fit it to, the window is the widest."""
    if network is None:
        return asked or WIDEST_WINDOW
    limit = longest_input(network)
    if asked and asked > limit:
        raise TaggerError(f"window is {asked}, but {name} takes at most {limit} pieces.")
    if asked or sample is None:
        return asked or min(limit, WIDEST_WINDOW)
    words = [sentence.words for sentence in sample[:: len(sample) // 5000 + 1]]
    lengths = [sum(map(len, own)) + 2 for own in PieceEncoder(vocabulary_of(tokenizer), limit)(words)]
    return default_window(lengths, limit, is_wide)


def _start(head: Head, data: Data, known: Head | None, teacher: Teacher | None, weights: Mapping[str, float]) -> None:
    settings, _, decoder = head
    labeller = Labeller(settings, data.train.spool.completes)
    if decoder.reads_scores:
        _start_from_frequencies(head, labeller, data.sample)
        decoder.agreeing = torch.from_numpy(labeller.agreeing) if data.train.is_partial else None
    elif isinstance(decoder, SpanPairDecoder) and not (weights or teacher):
        decoder.expect(data.train.spool.completes)
    elif weights or data.train.is_partial or (teacher and decoder.slots):
        unfit = "class_weights" if weights else "a teacher" if teacher else "partly labelled data"
        raise TaggerError(f"The {settings.decoder} decoder cannot be trained with {unfit}. Use --decoder crf.")
    if known and not pass_on(known, head):
        log.warning("Note: the earlier model's last layer does not fit this one's, which starts afresh.")
    if teacher and isinstance(decoder, CrfDecoder) and teacher.settings.decoder == "crf":
        decoder.take_transitions(teacher.transitions, *[np.arange(len(settings.tags))] * 2)
        decoder.requires_grad_(False)
    if weights:
        decoder.tag_weights = torch.tensor(
            [weights.get(settings.scheme.label_of(tag) or tag, 1.0) for tag in settings.tags]
        )


def _joined(given: list[Rule], saved: Sequence[Rule]) -> list[Rule]:
    return [*given, *(rule for rule in saved if rule not in given)]


def _labels(name: str, data: Data, known: Head | None) -> set[str]:
    given = set(data.labels)
    if known is None:
        return given
    old = labels_of(known)
    log.info(f"{name} is a tagger. It has {len(old)} labels, and {len(given - old)} are new.")
    if (absent := sorted(old - given)) and None in data.train.spool.completes:
        shown = ", ".join(map(quote, absent[:10]))
        log.warning(f"Note: the data never has {shown}, which the model will unlearn. To keep them, see --merge.")
    return given | old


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
def _start_from_frequencies(head: Head, labeller: Labeller, sample: Iterable[Sentence]) -> None:
    """The first steps are then not spent on learning that O is common."""
    found = np.array([label for sentence in sample for label in labeller(sentence) if label != UNLABELLED], np.int64)
    # A label that allows several tags counts as the first of them, which is O wherever that is allowed.
    counts = np.bincount(labeller.agreeing.argmax(1)[found], minlength=head.linear.out_features)
    if head.linear.bias is not None:
        head.linear.bias.copy_(torch.from_numpy(np.log((counts + 1) / (counts + 1).sum())))
