"""Where training starts: a pretrained encoder, and whatever it already knows as a tagger."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import nn

from hf_tagger.corpus.schemes import WORD_LABELS, Scheme
from hf_tagger.errors import TaggerError
from hf_tagger.modeling.base import Head
from hf_tagger.modeling.folder import load_tagger
from hf_tagger.modeling.location import read_config
from hf_tagger.modeling.plain_head import head_of
from hf_tagger.modeling.pretrained import load_config, load_network, load_tokenizer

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


@torch.no_grad()
def pass_on(earlier: Head, head: Head) -> bool:
    """Tags are matched by name. In another scheme, each takes after the tag of its label that is most like it.

    False if nothing fits.
    """
    if head.linear.in_features != earlier.linear.in_features:
        return False
    if not (earlier.decoder.reads_scores and head.decoder.reads_scores):
        return head.decoder.take_head(head.linear, earlier.decoder, earlier.linear)
    pairs = [(index, _nearest(earlier, tag)) for index, tag in enumerate(head.settings.tags)]
    new, old = np.array([pair for pair in pairs if pair[1] is not None], dtype=np.int64).reshape(-1, 2).T
    known = earlier.linear.state_dict()
    for key, weight in head.linear.named_parameters():
        weight[new] = known[key][old] if key in known else 0
    head.decoder.take_after(earlier.decoder, new, old)
    return True


def labels_of(head: Head) -> set[str]:
    return set(filter(None, map(head.settings.scheme.label_of, head.settings.tags)))


def _nearest(earlier: Head, tag: str) -> int | None:
    tags, prefixes = list(earlier.settings.tags), "" if earlier.settings.scheme is WORD_LABELS else tag[0]
    names = (tag, *(prefix + tag[1:] for prefix in _NEAREST_PREFIXES.get(prefixes, "")))
    # Of several outputs that are read as O, the real one is the most likely.
    found = next(([i for i, old in enumerate(tags) if old == name] for name in names if name in tags), [])
    bias = earlier.linear.bias
    return max(found, key=lambda index: 0 if bias is None else float(bias[index]), default=None)


def known_head(name: str, scheme: Scheme) -> Head | None:
    """None if the model is a bare encoder, has no names for its labels, or labels spans where these are words."""
    config = read_config(name)
    is_classifier = any(kind.endswith("ForTokenClassification") for kind in config.get("architectures") or ())
    if not (config["hf_tagger"] or is_classifier) or (config.get("id2label") or {}).get("0", "LABEL_0") == "LABEL_0":
        return None
    head = load_tagger(name).heads[""]
    return head if head.settings.scheme.task == scheme.task else None
