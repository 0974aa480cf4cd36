"""Whether a run's tagger is composed, and making it if so. The default path imports none of the components."""

from collections.abc import Iterable
from typing import Any

from hf_tagger.corpus.inputs import PREDICATE, PREDICATE_LABEL, conllu_name, is_by_predicate
from hf_tagger.encoding.word_encoder import WordEncoder
from hf_tagger.errors import TaggerError
from hf_tagger.log import log
from hf_tagger.modeling.architecture import TRANSFORMER, Architecture, has_transformer
from hf_tagger.modeling.base import AnyTagger
from hf_tagger.modeling.decoders import decoder_named
from hf_tagger.modeling.folder import load_tagger
from hf_tagger.modeling.location import is_composed, read_config
from hf_tagger.modeling.settings import Settings
from hf_tagger.training import slots
from hf_tagger.training.data import Data
from hf_tagger.training.recipe import Recipe

_OF_AN_ARCHITECTURE = ("embedders", "context_layer", "layers", "dropout", "view_agreement")
_OF_A_TRANSFORMER = ("layers", "frozen_layers", "lora_rank", "train_embeddings")


def wants_encoder(recipe: Recipe) -> bool:
    return recipe.embedders is None or has_transformer(recipe.embedders)


def earlier_tagger(name: str | None, recipe: Recipe) -> AnyTagger | None:
    """The composed tagger that the run goes on from, with its architecture and its vocabularies."""
    earlier = load_tagger(name) if name and is_composed(read_config(name)) else None
    if earlier and (given := [key for key in _OF_AN_ARCHITECTURE if getattr(recipe, key)]):
        raise TaggerError(f"{name} is a composed tagger, and brings its own architecture. Leave out {given[0]}.")
    if earlier.pretrained is None if earlier else not wants_encoder(recipe):
        given = [key for key in (*["model"] * (not earlier), *_OF_A_TRANSFORMER) if getattr(recipe, key)]
        given += [
            f"trainer.{key}" for key in ("gradient_checkpointing", "neftune_noise_alpha") if recipe.trainer.get(key)
        ]
        if given:
            raise TaggerError(f"{given[0]} is for a transformer, and the embedders include none.")
    if earlier and len(earlier.heads) > len(recipe.by_task()):
        log.warning(
            f"Note: {name} has {len(earlier.heads)} tasks. The new model keeps only those that it is trained on."
        )
    return earlier


def architecture_of(recipe: Recipe, tasks: Iterable[Settings]) -> Architecture | None:
    """None for the default tagger, which is a transformer right under one decoder."""
    plain = all(decoder_named(own.decoder).reads_scores for own in tasks)
    if plain and not (recipe.tasks or recipe.context_layer or recipe.embedders):
        if recipe.dropout is not None:
            raise TaggerError("dropout goes with embedders, a context_layer or tasks. An encoder keeps its own.")
        return None
    embedders = recipe.embedders or slots.embedders([TRANSFORMER])
    if recipe.view_agreement and len({spec["view"] for spec in embedders}) == 1:
        raise TaggerError("view_agreement needs embedders with two or more names under `view`.")
    dropout = (0.1 if has_transformer(embedders) else 0.4) if recipe.dropout is None else recipe.dropout
    return Architecture(
        embedders=embedders, context_layer=recipe.context_layer, dropout=dropout, view_agreement=recipe.view_agreement
    )


def compose(settings: Settings, network: Any, tokenizer: Any, data: Data, earlier: Any) -> AnyTagger:
    from hf_tagger.modeling.composed import ComposedTagger
    from hf_tagger.modeling.embedders.sources import Sources

    encoder = None if network is None else network.base_model
    sources = Sources(encoder, settings.pooling, data.train, earlier and earlier.encoder.lexicon)
    tagger = ComposedTagger(sources, tokenizer, settings)
    if earlier:
        tagger.views.load_state_dict(earlier.views.state_dict())
    for task in data.by_task().values():
        # Other formats keep the labels apart from the other columns.
        if task.sample[0].conllu and task.sample.column in [*map(conllu_name, tagger.settings.needs)]:
            raise TaggerError(f"{task.sample.column} holds the labels, so it cannot be an input too.")
        for sentence in (*task.dev, *(task.test or ())):  # A column that they lack is found now, not after an epoch.
            tagger.encoder.tokens(sentence)
    return tagger.train()


def check_sees_predicate(tagger: AnyTagger, data: Data, teacher: Settings | None) -> None:
    """Without it, the same words would have other labels each time."""
    if PREDICATE in tagger.settings.needs:
        return
    if teacher and PREDICATE in teacher.needs:
        raise TaggerError("The teacher reads a predicate, and this student cannot. Use --student srl or srl-bilstm.")
    # A column, or a feature of the user's own, may mark it.
    if isinstance(tagger.encoder, WordEncoder) and not tagger.encoder.lexicon.is_of_words:
        return
    for task in data.by_task().values():
        may_have_roles = PREDICATE_LABEL in task.labels or PREDICATE in task.sample[0].fields
        if may_have_roles and task.sample.task == "spans" and is_by_predicate(task.train):
            raise TaggerError(
                f"{task.sample.name} repeats its sentences for each predicate, which this model would not see. "
                "Use a recipe for semantic roles: hf-tagger train srl, or srl-bilstm."
            )
