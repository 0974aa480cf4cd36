"""Running an export on ONNX Runtime, with neither torch nor transformers."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from hf_tagger.decoding.decoder import Transitions
from hf_tagger.encoding.encoder import Encoder
from hf_tagger.encoding.packing import Row
from hf_tagger.encoding.pieces import Vocabulary
from hf_tagger.errors import TaggerError, first_line
from hf_tagger.modeling.location import model_file
from hf_tagger.modeling.settings import Settings

GRAPH, WEIGHTS, TOKENIZER = "model.onnx", "model.onnx.data", "tokenizer.json"
"""The weights have a file of their own only if they are too large for the graph's."""

onnxruntime.disable_telemetry_events()  # For a program that imported it before hf_tagger set the variable.


def open_session(file: Path) -> Any:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    # Left alone, it takes every core of the machine, whichever ones this process may use.
    if (threads := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():
        options.intra_op_num_threads = int(threads)
    elif hasattr(os, "sched_getaffinity") and len(cores := os.sched_getaffinity(0)) != os.cpu_count():
        options.intra_op_num_threads = len(cores)
    # The fused kernel is slower than the two that it replaces.
    slow = ["SkipLayerNormFusion"]
    return onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"], disabled_optimizers=slow)


def run_session(session: Any, batch: dict[str, NDArray[Any]]) -> list[NDArray[Any]]:
    return session.run(None, {entry.name: batch[entry.name] for entry in session.get_inputs()})


class OnnxBackend:
    row_pieces = 64
    batch_pieces = 1024

    def __init__(self, name: str, config: dict[str, Any]) -> None:
        self._source = name, config
        try:
            self.settings, saved = Settings.from_config(config), config["hf_tagger"]["export"]
            vocabulary = saved["pieces"] and _vocabulary(model_file(name, TOKENIZER), saved["pieces"])
            if saved["separate_weights"]:
                model_file(name, WEIGHTS)
            self._session = open_session(model_file(name, GRAPH))
            scores = json.loads(self._session.get_modelmeta().custom_metadata_map["transitions"])
            start, between, end = (np.array(scores[key], np.float64) for key in Transitions._fields)
            self.transitions = Transitions(start, between.reshape(len(start), len(end)), end)
            self.encoder = _encoder(name, self.settings, vocabulary, saved)
        except TaggerError:
            raise
        except Exception as error:  # The runtime and the tokenizer raise kinds of their own.
            raise TaggerError(f"The export {name} is damaged: {first_line(error)}") from error
        if len(self.transitions.start) != sum(own.chain_states for own in self.settings.by_layer().values()):
            raise TaggerError(f"The export {name} is damaged: its {GRAPH} is another model's.")

    def __reduce__(self) -> tuple[Any, ...]:
        """A session cannot be sent to another process, so it is opened there."""
        return type(self), self._source

    def emissions(self, rows: Sequence[Row]) -> NDArray[Any]:
        batch = self.encoder.collate(rows)
        return run_session(self._session, batch)[0][batch["is_word"]]


def _encoder(name: str, settings: Settings, vocabulary: Any, saved: dict[str, Any]) -> Encoder:
    if settings.architecture is None:
        return Encoder(vocabulary, settings.window, settings.pooling, saved["packs"])
    from hf_tagger.encoding.word_encoder import FEATURES_FILE, Lexicon, WordEncoder

    lexicon = Lexicon.load(model_file(name, FEATURES_FILE))
    return WordEncoder(lexicon, vocabulary, settings.window, 0, saved["pads"])


def _vocabulary(file: Path, saved: dict[str, Any]) -> Vocabulary:
    tokenizer = Tokenizer.from_file(str(file))
    return Vocabulary(
        tokenize=lambda texts: [found.ids for found in tokenizer.encode_batch_fast(texts, add_special_tokens=False)],
        piece_of=lambda piece: tokenizer.id_to_token(piece) or "",
        id_of=tokenizer.token_to_id,
        prefix=tuple(saved["prefix"]),
        suffix=tuple(saved["suffix"]),
        pad=saved["pad"],
        unknown=saved["unknown"],
        control=frozenset(saved["control"]),
    )
