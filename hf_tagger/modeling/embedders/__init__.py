"""Embedders give each word a vector. Each is made from `Sources`, has a `size`, and takes a batch of `WordEncoder`."""

from torch import nn

from hf_tagger.modeling.architecture import TRANSFORMER
from hf_tagger.modeling.embedders.characters import CharacterCnn, CharacterLstm
from hf_tagger.modeling.embedders.column import Column
from hf_tagger.modeling.embedders.gazetteer import Gazetteer
from hf_tagger.modeling.embedders.predicate import Predicate
from hf_tagger.modeling.embedders.shape import Shape
from hf_tagger.modeling.embedders.transformer import Transformer
from hf_tagger.modeling.embedders.words import Words

EMBEDDERS: dict[str, type[nn.Module]] = {
    TRANSFORMER: Transformer,
    "words": Words,
    "char-cnn": CharacterCnn,
    "char-bilstm": CharacterLstm,
    "shape": Shape,
    "column": Column,
    "gazetteer": Gazetteer,
    "predicate": Predicate,
}
