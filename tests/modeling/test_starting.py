"""Training from a model that is already a tagger."""

from pathlib import Path

import pytest
import tiny
import torch
from transformers import AutoModelForTokenClassification

import hf_tagger
from hf_tagger.modeling.folder import load_tagger

UNCHANGED = {"epochs": 1, "learning_rate": 0, "head_learning_rate": 0, "crf_learning_rate": 0}
DATA = [{"tokens": ["Mira", "left", "today"], "tags": ["B-PER", "O", "B-DATE"]}]


def by_name(folder):
    tagger = load_tagger(str(folder))
    tags, head, between = tagger.settings.tags, tagger.network.classifier, tagger.decoder.transitions().between
    rows = {tag: [*head.weight[index].tolist(), head.bias[index].item()] for index, tag in enumerate(tags)}
    return rows | {(a, b): between[i, j] for i, a in enumerate(tags) for j, b in enumerate(tags)}


def test_known_labels_keep_their_weights_and_transitions(model, tmp_path):
    hf_tagger.train(train=DATA, dev=DATA, model=model, output=tmp_path, **UNCHANGED)
    assert by_name(tmp_path).items() > by_name(model).items()
    assert hf_tagger.pipeline(tmp_path).labels == ["DATE", "LOC", "PER"]


def test_saved_rules_stay_behind_the_given_ones(tmp_path):
    earlier, rules = Path(__file__).parent / "saved/version-1/model", [{"label": "X", "phrases": "a"}]
    hf_tagger.train(train=DATA, dev=DATA, model=earlier, output=tmp_path, rules=rules, **UNCHANGED)
    assert [rule["label"] for rule in hf_tagger.pipeline(tmp_path).settings.rules] == ["X", "DATE"]


def test_another_scheme_starts_from_the_nearest_tags(model, tmp_path):
    hf_tagger.train(train=DATA, dev=DATA, model=model, output=tmp_path, model_scheme="BIOES", **UNCHANGED)
    old, new = by_name(model), by_name(tmp_path)
    assert (new["S-PER"], new["E-PER"], new["B-PER", "E-PER"]) == (old["B-PER"], old["I-PER"], old["B-PER", "I-PER"])


@pytest.mark.parametrize(
    ("names", "kept"), [("I-PER B_PER [PAD] O", {"B-PER": 1, "O": 3}), ("LABEL_0 LABEL_1", {}), ("NOUN VERB X Y Z", {})]
)
def test_a_stock_classifier(names, kept, tmp_path):
    network = AutoModelForTokenClassification.from_config(tiny.config(id2label=dict(enumerate(names.split()))))
    network.classifier.bias.data = torch.arange(len(names.split()), dtype=torch.float32)
    network.save_pretrained(tmp_path / "stock")
    tiny.tokenizer("wordpiece").save_pretrained(tmp_path / "stock")
    hf_tagger.train(train=DATA, dev=DATA, model=tmp_path / "stock", output=tmp_path / "run", **UNCHANGED)
    assert hf_tagger.pipeline(tmp_path / "run").labels == ["DATE", "PER"]
    for tag, index in kept.items():
        assert by_name(tmp_path / "run")[tag] == [*network.classifier.weight[index].tolist(), index]
