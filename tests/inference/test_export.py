import json
import re
import shutil
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import dill
import numpy as np
import onnx_ir as ir
import pytest
import tiny
import transformers

import hf_tagger
from hf_tagger import TaggerError
from hf_tagger.corpus.sentence import Sentence, Span
from hf_tagger.inference.exporting.checking import spread
from hf_tagger.modeling.folder import save_tagger

TEXTS = ["Tomas Berg left Oslo.", "", "Mira", "We met Anna in New York today, " * 40, "<s> 🦊 \u200b 他住在大连"]


def spans(entities):
    return [(one["start"], one["end"], one["entity_group"]) for one in entities]


@pytest.mark.parametrize(
    ("family", "kind", "settings"),
    [("roberta", "bpe", {"pooling": "mean"}), ("modernbert", "unigram", {}), ("deberta-v2", "wordpiece", {})],
)
def test_an_export_is_its_model_at_any_length(family, kind, settings, tmp_path):
    tagger = tiny.tagger(tmp_path / "encoder", family, kind, **settings)
    tagger.decoder.crf.transitions.data.normal_()
    save_tagger(tagger, tmp_path / "model")
    hf_tagger.export(tmp_path / "model", tmp_path / "export", rules=[{"label": "DATE", "phrases": "today"}])
    original = hf_tagger.pipeline(tmp_path / "model", precision="fp32", rules=[{"label": "DATE", "phrases": "today"}])
    export = hf_tagger.pipeline(tmp_path / "export")
    for text in TEXTS:
        assert export(text) == [{**one, "score": pytest.approx(one["score"], abs=1e-4)} for one in original(text)]


def test_int8_is_checked_on_the_data(exported, tagger):
    check = json.loads((exported / "metrics.json").read_text())["check"]
    assert check["original"]["f1"] == check["export"]["f1"] == 1 and 0 < check["drift"] < 0.05
    assert spans(hf_tagger.pipeline(exported)(TEXTS[0])) == spans(tagger(TEXTS[0]))


def test_pipelines_can_be_sent_to_the_workers_of_datasets(exported, tagger):
    for own in (tagger, hf_tagger.pipeline(exported, rules=[{"label": "X", "phrases": "left"}])):
        assert dill.loads(dill.dumps(own))(TEXTS) == own(TEXTS)


def test_one_long_text_is_sampled_too():
    found = spread([Sentence(["a"] * 100_000, [Span(start, start + 2, "X") for start in range(0, 100_000, 50)])], 2000)
    assert 1000 <= sum(len(one.words) for one in found) <= 2000 and found[-1].spans[1] == (50, 52, "X")


def test_int8_cannot_overflow_a_cpu_without_vnni(exported):
    products = [node for node in ir.load(exported / "model.onnx").graph if node.op_type == "MatMulIntegerToFloat"]
    assert len(products) == 12
    assert all(2 * 255 * np.abs(node.inputs[1].const_value.numpy().astype(int)).max() < 2**15 for node in products)


def test_int8_texts_do_not_affect_each_other(exported):
    tagger, short, long = hf_tagger.pipeline(exported), Sentence(["Mira", "left"]), Sentence(["!", "Qx"] * 9)
    assert next(tagger.emissions([short])) == pytest.approx(next(tagger.emissions([short, long])), abs=1e-4)


def test_an_export_that_loses_too_much_leaves_nothing(cli, model, monkeypatch, tmp_path):
    monkeypatch.setattr("hf_tagger.inference.exporting.quantizing._HEADROOM", 0.001)
    assert "fails its check" in cli("export", model, tmp_path / "a" / "b", "--int8", code=2).stderr
    assert not list(tmp_path.iterdir())


def test_nothing_is_replaced_unasked(cli, model, exported):
    assert "is not an export" in cli("export", model, model, "--overwrite", code=2).stderr
    assert "--overwrite" in cli("export", model, exported, code=2).stderr


def test_an_export_only_tags(cli, exported, people, tmp_path):
    assert "can only tag" in cli("train", "--train", people, "--model", exported, "--output", tmp_path, code=2).stderr
    with pytest.raises(TaggerError, match="runs on the CPU"):
        hf_tagger.pipeline(exported, precision="bf16")
    with pytest.raises((ValueError, OSError)):
        transformers.AutoModelForTokenClassification.from_pretrained(exported)


@pytest.mark.parametrize("file", ["model.onnx", "tokenizer.json", "config.json"])
def test_a_damaged_export_is_named(file, exported, tmp_path):
    folder = shutil.copytree(exported, tmp_path / "export")
    (folder / file).write_bytes((exported / file).read_bytes()[:200])
    with pytest.raises(TaggerError, match="damaged"):
        hf_tagger.pipeline(folder)


_DEPLOYED = """
import json, os, sys
sys.modules.update(dict.fromkeys(json.loads(sys.argv[2])))
import hf_tagger
tagger = hf_tagger.pipeline(sys.argv[1], rules=[{"label": "X", "phrases": "left"}])
first, loaded = tagger("Mira left Oslo."), "numba" in sys.modules
assert first == tagger("Mira left Oslo.") and len(first) == 3 and not loaded and os.environ["ORT_DISABLE_TELEMETRY"]
from hf_tagger.cli.main import main
main(["predict", sys.argv[1], "--text", "Mira left Oslo."])
"""


def test_the_documented_packages_are_enough(exported):
    page = (Path(__file__).parents[2] / "docs" / "deploying.md").read_text(encoding="utf-8")
    wanted, needed = re.search(r"^pip install (ahocorasick.*)", page, re.MULTILINE)[1].split(), set()
    while wanted:
        needed.add((found := metadata.distribution(wanted.pop())).name)
        wanted += [re.match(r"[\w.-]+", line)[0] for line in found.requires or () if ";" not in line]
    modules = metadata.packages_distributions()
    absent = [name for name in modules if needed.isdisjoint(modules[name]) and name != "hf_tagger"]
    assert {"torch", "transformers"} < set(absent)
    absent = [name for name in absent if name not in sys.stdlib_module_names and name != "typing_extensions"]
    done = subprocess.run(
        [sys.executable, "-c", _DEPLOYED, exported, json.dumps(absent)], capture_output=True, text=True
    )
    assert (done.stderr, json.loads(done.stdout)["tags"]) == ("", ["B-PER", "O", "B-LOC", "O"])
