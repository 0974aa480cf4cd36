"""The folder of a composed tagger, whose weights have a name that plain transformers does not look for."""

import json
from pathlib import Path
from typing import Any

import safetensors.torch
from safetensors import SafetensorError

from hf_tagger.encoding.word_encoder import FEATURES_FILE, Lexicon
from hf_tagger.errors import TaggerError, first_line
from hf_tagger.modeling.architecture import has_transformer
from hf_tagger.modeling.composed import ComposedTagger
from hf_tagger.modeling.embedders.sources import Sources
from hf_tagger.modeling.location import CONFIG, OWN_VARIANT, OWN_WEIGHTS, model_file
from hf_tagger.modeling.plain_head import save_weights
from hf_tagger.modeling.pretrained import load_config, load_tokenizer, quiet_transformers, untrained_encoder
from hf_tagger.modeling.settings import Settings


def save_composed(tagger: ComposedTagger, folder: Path) -> None:
    config = {} if tagger.config is None else json.loads(tagger.config.to_json_string())
    tags = tagger.settings.tags
    config |= {"id2label": dict(enumerate(tags)), "label2id": {tag: index for index, tag in enumerate(tags)}}
    config |= {
        "architectures": [type(tagger).__name__],
        "hf_tagger": {**tagger.settings.to_json(), "variant": OWN_VARIANT},
    }
    (folder / CONFIG).write_text(json.dumps(config, indent=2) + "\n", encoding="utf-8")
    (folder / FEATURES_FILE).write_text(tagger.encoder.lexicon.to_json(), encoding="utf-8")
    save_weights(tagger, folder / OWN_WEIGHTS)
    if tagger.tokenizer is not None:
        with quiet_transformers():
            tagger.tokenizer.save_pretrained(folder)


def load_composed(name: str, config: dict[str, Any]) -> ComposedTagger:
    try:
        settings, encoder, tokenizer = Settings.from_config(config), None, None
        if has_transformer(config["hf_tagger"]["architecture"]["embedders"]):
            encoder, tokenizer = untrained_encoder(load_config(name)), load_tokenizer(name)
        sources = Sources(encoder, settings.pooling, saved=Lexicon.load(model_file(name, FEATURES_FILE)))
        tagger = ComposedTagger(sources, tokenizer, settings)
        tagger.load_state_dict(safetensors.torch.load_file(model_file(name, OWN_WEIGHTS)))
    except TaggerError:
        raise
    except (LookupError, TypeError, ValueError, RuntimeError, SafetensorError) as error:
        raise TaggerError(f"The model {name} is damaged: {first_line(error)}") from error
    return tagger.eval()
