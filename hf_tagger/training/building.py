"""A new tagger, ready to be trained."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

import numpy as np
import torch
from torch import nn

from hf_tagger.corpus.schemes import WORD_LABELS, scheme_named
from hf_tagger.corpus.sentence import Sentence, without_overlaps
from hf_tagger.corpus.splitting.learning import learn_splitter
from hf_tagger.encoding.pieces import PieceEncoder
from hf_tagger.errors import TaggerError
from hf_tagger.modeling.families import longest_input
from hf_tagger.modeling.pretrained import load_config, load_network, load_tokenizer, vocabulary_of
from hf_tagger.modeling.settings import Settings
from hf_tagger.modeling.tagger import Tagger
from hf_tagger.training.data import Data
from hf_tagger.training.defaults import default_window
from hf_tagger.training.freezing import freeze_lower_layers
from hf_tagger.training.recipe import Recipe

_ATTENTION_DROPOUTS = ("attention_probs_dropout_prob", "attention_dropout")


def new_tagger(name: str, recipe: Recipe, data: Data, eager: bool) -> Tagger:
    scheme = WORD_LABELS if data.sample.scheme is WORD_LABELS else scheme_named(recipe.model_scheme)
    tags = scheme.tag_set(data.labels)
    config = load_config(name)
    config.id2label, config.label2id = dict(enumerate(tags)), {tag: index for index, tag in enumerate(tags)}
    if eager:
        config._attn_implementation = "eager"
    for key in _ATTENTION_DROPOUTS:
        # Drawing its masks is slow, and it rules out the fused attention kernel on a CPU.
        if hasattr(config, key):
            setattr(config, key, 0.0)
    tokenizer, network = load_tokenizer(name), load_network(name, config, new_head=True)
    with suppress(NotImplementedError):  # An encoder of characters has no such table.
        table = network.base_model.get_input_embeddings()
        table.requires_grad_(recipe.train_embeddings)
        if len(tokenizer) > len(table.weight):
            raise TaggerError(
                f"The tokenizer of {name} has {len(tokenizer)} pieces, and its encoder only {len(table.weight)}."
            )
    if recipe.frozen_layers:
        freeze_lower_layers(network.base_model, recipe.frozen_layers)

    limit = longest_input(network)
    if recipe.window and recipe.window > limit:
        raise TaggerError(f"window is {recipe.window}, but {name} takes at most {limit} pieces.")
    sample = [sentence.words for sentence in data.sample[:: len(data.sample) // 5000 + 1]]
    lengths = [sum(map(len, words)) + 2 for words in PieceEncoder(vocabulary_of(tokenizer), limit)(sample)]
    context = data.train.has_documents if recipe.context is None else recipe.context
    # A name is often explained some sentences away. A part of speech is not.
    settings = Settings(
        tags=tags,
        scheme=scheme,
        window=recipe.window or default_window(lengths, limit, is_wide=context and scheme is not WORD_LABELS),
        decoder=recipe.decoder,
        pooling=recipe.pooling,
        context=context,
        splitter=learn_splitter(data.sample),
        column=data.sample.column,
    )
    tagger = Tagger(network, tokenizer, settings)
    _reset_head(tagger, data.sample)
    if recipe.class_weights:
        tagger.decoder.tag_weights = torch.tensor(
            [recipe.class_weights.get(scheme.label_of(tag) or tag, 1.0) for tag in tags]
        )
    return tagger


def tag_ids(settings: Settings, sentences: Iterable[Sentence]) -> Iterator[list[int]]:
    ids = {tag: index for index, tag in enumerate(settings.tags)}
    for sentence in sentences:
        yield [ids[tag] for tag in settings.scheme.encode(without_overlaps(sentence.spans), len(sentence.words))]


def head_of(tagger: Tagger) -> nn.Linear:
    return [module for module in tagger.network.modules() if isinstance(module, nn.Linear)][-1]


@torch.no_grad()
def _reset_head(tagger: Tagger, sample: Iterable[Sentence]) -> None:
    """Start from the tags' frequencies, so that the first steps are not spent on learning that O is common."""
    head = head_of(tagger)
    counts = np.bincount(
        [tag for tags in tag_ids(tagger.settings, sample) for tag in tags], minlength=head.out_features
    )
    head.weight.normal_(std=0.02)
    if head.bias is not None:
        head.bias.copy_(torch.from_numpy(np.log((counts + 1) / (counts + 1).sum())))
