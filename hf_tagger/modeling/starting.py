"""Where training starts: a pretrained encoder, and whatever it already knows as a tagger."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from hf_tagger.corpus.schemes import WORD_LABELS, Scheme
from hf_tagger.decoding.chain import ILLEGAL
from hf_tagger.decoding.decoder import Transitions
from hf_tagger.errors import TaggerError
from hf_tagger.modeling.decoders.crf_decoder import CrfDecoder
from hf_tagger.modeling.folder import load_tagger
from hf_tagger.modeling.location import read_config
from hf_tagger.modeling.pretrained import load_config, load_network, load_tokenizer
from hf_tagger.modeling.settings import Settings
from hf_tagger.modeling.tagger import Tagger

_ATTENTION_DROPOUTS = ("attention_probs_dropout_prob", "attention_dropout")
_NEAREST_PREFIXES = {"B": "BI", "I": "IM", "M": "MI", "E": "ELI", "L": "LEI", "S": "SUBI", "U": "USBI"}


def new_network(name: str, tags: Sequence[str], layers: float | None = None, eager: bool = False) -> tuple[Any, Any]:
    """The network and its tokenizer. `layers` keeps so many of the lowest, or below 1 that share."""
    config = load_config(name)
    config.id2label, config.label2id = dict(enumerate(tags)), {tag: index for index, tag in enumerate(tags)}
    if eager:
        config._attn_implementation = "eager"
    for key in _ATTENTION_DROPOUTS:
        # Drawing its masks is slow, and it rules out the fused attention kernel on a CPU.
        if hasattr(config, key):
            setattr(config, key, 0.0)
    if layers:
        depth = getattr(config, "num_hidden_layers", 0)
        if not 0 < (kept := max(int(layers * depth if layers < 1 else layers), 1)) <= depth:
            raise TaggerError(f"layers is {layers}, but {name} has {depth}.")
        config.num_hidden_layers = kept
        if isinstance(getattr(config, "layer_types", None), list):
            config.layer_types = config.layer_types[:kept]
    network = load_network(name, config, new_head=True)
    head_of(network).reset_parameters()
    nn.init.normal_(head_of(network).weight, std=0.02)
    return network, load_tokenizer(name, marks_first_word=True)


def head_of(network: nn.Module) -> nn.Linear:
    return [module for module in network.modules() if isinstance(module, nn.Linear)][-1]


@dataclass(frozen=True)
class Knowledge:
    """What a tagger has learned of each tag, besides its encoder."""

    settings: Settings
    transitions: Transitions
    head: dict[str, Tensor]

    @property
    def labels(self) -> set[str]:
        return set(filter(None, map(self.settings.scheme.label_of, self.settings.tags)))

    @torch.no_grad()
    def pass_to(self, tagger: Tagger) -> None:
        """Tags are matched by name. In another scheme, each takes after the tag of its label that is most like it."""
        pairs = [pair for pair in enumerate(map(self._nearest, tagger.settings.tags)) if pair[1] is not None]
        new, old = np.array(pairs, dtype=np.int64).reshape(-1, 2).T
        for key, weight in head_of(tagger.network).named_parameters():
            weight[new] = self.head[key][old] if key in self.head else 0
        take_transitions(tagger, self.transitions, new, old)

    def _nearest(self, tag: str) -> int | None:
        tags, prefixes = list(self.settings.tags), "" if self.settings.scheme is WORD_LABELS else tag[0]
        names = (tag, *(prefix + tag[1:] for prefix in _NEAREST_PREFIXES.get(prefixes, "")))
        # Of several outputs that are read as O, the real one is the most likely.
        found = next(([i for i, old in enumerate(tags) if old == name] for name in names if name in tags), [])
        return max(found, key=lambda index: float(self.head.get("bias", np.zeros(len(tags)))[index]), default=None)


def knowledge_of(name: str, scheme: Scheme) -> Knowledge | None:
    """None if the model is a bare encoder, has no names for its labels, or labels spans where these are words."""
    config = read_config(name)
    is_classifier = any(kind.endswith("ForTokenClassification") for kind in config.get("architectures") or ())
    if not (config["hf_tagger"] or is_classifier) or (config.get("id2label") or {}).get("0", "LABEL_0") == "LABEL_0":
        return None
    earlier = load_tagger(name)
    if earlier.settings.scheme.task != scheme.task:
        return None
    return Knowledge(earlier.settings, earlier.decoder.transitions(), head_of(earlier.network).state_dict())


@torch.no_grad()
def take_transitions(tagger: Tagger, transitions: Transitions, new: Any, old: Any) -> None:
    """The tags `new` get the scores that the tags `old` have there. The tagger keeps its own constraints."""
    if isinstance(tagger.decoder, CrfDecoder):
        crf = tagger.decoder.crf
        start, between, end = (torch.from_numpy(np.where(part > ILLEGAL, part, 0)).float() for part in transitions)
        crf.start_transitions[new], crf.end_transitions[new] = start[old], end[old]
        crf.transitions[np.ix_(new, new)] = between[np.ix_(old, old)]
