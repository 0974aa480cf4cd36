"""The model folder: a stock token classifier's files, with our settings as one more key in its config."""

from pathlib import Path
from typing import Any

import torch

from hf_tagger.errors import TaggerError, first_line
from hf_tagger.modeling.base import AnyTagger
from hf_tagger.modeling.families import longest_input
from hf_tagger.modeling.location import OWN_VARIANT, export_refused, is_composed, is_export, read_config
from hf_tagger.modeling.pretrained import load_config, load_network, load_tokenizer, quiet_transformers
from hf_tagger.modeling.settings import Settings
from hf_tagger.modeling.tagger import Tagger

_STOCK_WINDOW = 512


def save_tagger(tagger: Any, folder: Path) -> None:
    if not isinstance(tagger, Tagger):
        from hf_tagger.modeling.composed_folder import save_composed

        save_composed(tagger, folder)
        return
    variant = None if tagger.is_stock else OWN_VARIANT
    own = {"tags": list(tagger.settings.tags), "variant": variant, "decoder_weights": tagger.decoder.to_json()}
    tagger.config.hf_tagger = tagger.settings.to_json() | own
    with quiet_transformers():
        tagger.network.save_pretrained(folder, variant=variant)
        tagger.tokenizer.save_pretrained(folder)


def load_tagger(name: str) -> AnyTagger:
    """One of our models, or any stock token classifier, from a folder or a Hub id."""
    if is_export(plain := read_config(name)):
        raise export_refused(name)
    if is_composed(plain):
        from hf_tagger.modeling.composed_folder import load_composed

        return load_composed(name, plain)
    config = load_config(name)
    tags = [config.id2label[index] for index in range(config.num_labels)]
    saved = getattr(config, "hf_tagger", None)
    if other := [kind for kind in config.architectures or () if kind.endswith(("SequenceClassification", "Choice"))]:
        raise TaggerError(f"{name} labels whole texts, not words: it is a {other[0]}.")
    try:
        settings = saved and Settings.from_json(saved, tags)
        network, tokenizer = load_network(name, config, new_head=False), load_tokenizer(name)
        window = min(longest_input(network), _STOCK_WINDOW)
        tagger = Tagger(network, tokenizer, settings or Settings.of_stock_model(tags, window))
        if saved:
            tagger.decoder.load_state_dict(
                {key: torch.tensor(value) for key, value in saved["decoder_weights"].items()}
            )
    except (KeyError, TypeError, RuntimeError) as error:
        raise TaggerError(f"{name}: the hf_tagger section of config.json is damaged ({first_line(error)}).") from error
    return tagger.eval()
