import json

import pytest
from comparing import same_scores

import hf_tagger


@pytest.fixture
def unsure(write):
    """Mira is a name a third of the time in training, and always in the dev data."""
    rest = "left O\nOslo B-LOC\n\n"
    return {
        "train": write("train.conll", (f"Mira O\n{rest}" * 2 + f"Mira B-PER\n{rest}") * 30),
        "dev": write("dev.conll", f"Mira B-PER\n{rest}" * 100),
        "trainer": {"eval_strategy": "no"},
    }


def bias_of(folder):
    return json.loads((folder / "config.json").read_bytes())["hf_tagger"]["span_bias"]


def test_the_dev_data_sets_the_balance_and_the_model_keeps_it(train, unsure, cli, tmp_path):
    found = train(**unsure)
    assert (found["dev"]["f1"], found["plain_transformers"]["recall"]) == (1, 0.5)
    assert 0 < bias_of(tmp_path / "run") <= 2
    same_scores(hf_tagger.evaluate(tmp_path / "run", unsure["dev"], train=unsure["train"]), found["dev"])
    cli("export", tmp_path / "run", tmp_path / "export")
    assert hf_tagger.evaluate(tmp_path / "export", unsure["dev"])["f1"] == 1


@pytest.mark.parametrize(
    "settings",
    [
        {"span_bias": 0},
        {"class_weights": {"LOC": 1.1}},
        {"trainer": {"eval_strategy": "no", "metric_for_best_model": "precision"}},
        {"dev": [{"tokens": ["Mira", "left", "Oslo"], "tags": ["B-PER", "O", "B-LOC"]}] * 99},
    ],
)
def test_another_aim_or_little_dev_data_leaves_the_balance_alone(train, unsure, tmp_path, settings):
    assert train(**unsure | settings)["dev"]["recall"] == 0.5
    assert bias_of(tmp_path / "run") == 0


@pytest.mark.parametrize("decoder", ["crf", "softmax", "semi-crf"])
def test_a_given_bias_is_used(train, unsure, tmp_path, decoder):
    assert train(**unsure, decoder=decoder, span_bias=-20)["dev"]["predicted"] == 0
    assert hf_tagger.pipeline(tmp_path / "run")("Mira left Oslo") == []


def test_each_task_has_its_own_bias(train, unsure, tmp_path):
    found = train(**unsure, tasks={"fitted": 2, "fixed": {"column": 2, "span_bias": 0}})["dev"]["layers"]
    assert (found["fitted"]["recall"], found["fixed"]["recall"]) == (1, 0.5)
    layers = hf_tagger.pipeline(tmp_path / "run").layers("Mira left Oslo")
    assert (len(layers["fitted"]), len(layers["fixed"])) == (2, 1)
