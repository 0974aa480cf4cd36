"""Writing an export, which appears only once it has passed its check."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import onnx_ir as ir
from tokenizers import Tokenizer

from hf_tagger.corpus.files import checksum_of
from hf_tagger.corpus.options import ReadOptions
from hf_tagger.corpus.sentence import Sentence
from hf_tagger.encoding.word_encoder import FEATURES_FILE, WordEncoder
from hf_tagger.errors import TaggerError, first_line
from hf_tagger.inference.exporting import checking
from hf_tagger.inference.exporting.graph import trace
from hf_tagger.inference.exporting.quantizing import Ranges, products, quantize
from hf_tagger.inference.loading import given_rules, pipeline
from hf_tagger.inference.onnx_backend import GRAPH, TOKENIZER, WEIGHTS, open_session, run_session
from hf_tagger.inference.pipeline import Pipeline
from hf_tagger.inference.torch_backend import TorchBackend
from hf_tagger.log import log
from hf_tagger.modeling.base import AnyTagger
from hf_tagger.modeling.folder import load_tagger
from hf_tagger.modeling.location import CONFIG, is_export, model_name, read_config
from hf_tagger.publishing.placing import put_in_place
from hf_tagger.publishing.public import public_name

_LARGEST_FILE = 2_000_000_000


def export(
    model: str | os.PathLike[str],
    output: str | os.PathLike[str],
    *,
    int8: bool = False,
    data: Any = None,
    rules: Any = None,
    max_loss: float = 1.0,
    overwrite: bool = False,
    **options: Any,
) -> dict[str, Any]:
    """Write a folder that `pipeline()` runs without torch, and return what its check measured.

    `data` is labelled or plain text like the model's own, and the options are those of `read_corpus`. The export fails
    if it loses more than `max_loss` points of F1.
    """
    name, folder, precision = model_name(model), Path(output).expanduser(), "int8" if int8 else "fp32"
    _check_free(folder, overwrite)
    added = given_rules(rules)
    given = None if data is None else checking.read_data(data, ReadOptions(**options))
    tagger = load_tagger(name)
    tagger.settings = replace(tagger.settings, rules=[*added, *tagger.settings.rules])
    original = Pipeline(TorchBackend(tagger, "fp32"))
    for head in tagger.heads.values():
        if not head.decoder.can_be_exported:
            raise TaggerError(f"A model with the {head.settings.decoder} decoder cannot be exported.")
    given, calibration = checking.samples(original, given)

    with _drafting(folder, Path(name)) as draft:
        log.info(f"Exporting {name} in {precision}")
        _write_vocabularies(tagger, draft)
        graph = trace(tagger, tagger.encoder.tokens(calibration[0]))
        if int8:
            quantize(graph, _ranges(graph, tagger, calibration, draft))
        scores = tagger.transitions()._asdict()
        graph.metadata_props["transitions"] = json.dumps({key: value.tolist() for key, value in scores.items()})
        _write_graph(graph, draft)
        _write_config(tagger, precision, draft)
        report = checking.check(original, pipeline(draft), given, precision, max_loss)
        metrics = {"check": report, "base_model": public_name(name)}
        (draft / "metrics.json").write_text(json.dumps(metrics, indent=2) + "\n", encoding="utf-8")
    log.info(f"Saved the export in {folder}")
    return report


def _check_free(folder: Path, overwrite: bool) -> None:
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    if not ((folder / CONFIG).is_file() and is_export(read_config(str(folder)))):
        raise TaggerError(f"{folder} already exists, and is not an export. Choose another folder.")
    if not overwrite:
        raise TaggerError(f"{folder} already holds an export. Choose another folder, or add --overwrite.")


@contextmanager
def _drafting(folder: Path, source: Path) -> Iterator[Path]:
    nearest = next(parent for parent in (folder, *folder.absolute().parents) if parent.exists())
    try:
        with tempfile.TemporaryDirectory(dir=nearest, prefix=".export-") as scratch:
            (draft := Path(scratch, "draft")).mkdir()
            yield draft
            put_in_place(draft, folder, source)
    except OSError as error:
        raise TaggerError(f"{folder} cannot be written: {error.strerror or first_line(error)}.") from None


def _ranges(graph: ir.Model, tagger: AnyTagger, sentences: Sequence[Sentence], draft: Path) -> Ranges:
    """The values that reach each product on these sentences."""
    sources, scratch = list(products(graph)), draft / "calibration"
    scratch.mkdir()
    graph.graph.outputs.extend(sources)
    _write_graph(graph, scratch)
    for _ in sources:
        graph.graph.outputs.pop()
    session, encoder = open_session(scratch / GRAPH), tagger.encoder
    ranges: dict[str, Any] = {}
    for row in encoder.rows(encoder.windows([[encoder.tokens(one)] for one in sentences]), 128):
        for source, values in zip(sources, run_session(session, encoder.collate([row]))[1:], strict=True):
            channels = values.reshape(-1, values.shape[-1])
            lowest, highest = ranges.get(str(source.name), (0, 0))
            ranges[str(source.name)] = np.minimum(lowest, channels.min(0)), np.maximum(highest, channels.max(0))
    del session
    shutil.rmtree(scratch)
    return ranges


def _write_graph(graph: ir.Model, folder: Path) -> None:
    size = sum(value.const_value.nbytes for value in graph.graph.initializers.values() if value.const_value is not None)
    ir.save(graph, folder / GRAPH, external_data=WEIGHTS if size > _LARGEST_FILE else None)


def _write_vocabularies(tagger: AnyTagger, folder: Path) -> None:
    if isinstance(tagger.encoder, WordEncoder):
        (folder / FEATURES_FILE).write_text(tagger.encoder.lexicon.to_json(), encoding="utf-8")
    if tagger.tokenizer is None:
        return
    if not hasattr(tagger.tokenizer, "backend_tokenizer"):
        raise TaggerError("This model's tokenizer is written in Python, and runs only with transformers.")
    tokenizer = Tokenizer.from_str(tagger.tokenizer.backend_tokenizer.to_str())
    tokenizer.no_padding()
    tokenizer.no_truncation()
    (folder / TOKENIZER).write_text(tokenizer.to_str(), encoding="utf-8")


def _write_config(tagger: AnyTagger, precision: str, folder: Path) -> None:
    vocabulary = tagger.encoder.vocabulary
    pieces = {key: getattr(vocabulary, key) for key in ("prefix", "suffix", "pad", "unknown")}
    own = {
        "precision": precision,
        "checksum": checksum_of(folder / GRAPH),  # `datasets` tells two pipelines apart by their configs.
        "packs": tagger.encoder.packs,
        "pads": tagger.encoder.pads,
        "separate_weights": (folder / WEIGHTS).exists(),
        "pieces": None if tagger.tokenizer is None else {**pieces, "control": sorted(vocabulary.control)},
    }
    config = {
        "id2label": dict(enumerate(tagger.decoding.tags)),
        "hf_tagger": {**tagger.decoding.to_json(), "export": own},
    }
    (folder / CONFIG).write_text(json.dumps(config, indent=2) + "\n", encoding="utf-8")
