import json

import pytest
from comparing import same_scores

import hf_tagger
from hf_tagger import TaggerError

NAMED = {"tokens": ["Mira", "left", "Oslo"], "tags": ["B-PER", "O", "B-LOC"]}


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
        {"dev": [NAMED] * 99},
        {"dev": [NAMED] * 100 + [{"tokens": ["Oslo"], "tags": ["?"]}]},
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


def test_a_student_and_an_own_loop_start_from_the_bias(train, unsure, tmp_path):
    train(**unsure, span_bias=2)
    train("student", **unsure | {"dev": unsure["train"]}, teacher=tmp_path / "run")
    assert bias_of(tmp_path / "student") == 2

    model = hf_tagger.Model.from_pretrained(tmp_path / "run")
    batch = hf_tagger.Collator(model)([{"tokens": ["Mira", "left", "Oslo"]}])
    assert model.decode(model(**batch)["logits"], batch["mask"]) == [["B-PER", "O", "B-LOC"]]
    model.train()(**batch)
    model.save_pretrained(tmp_path / "further")
    settings = hf_tagger.pipeline(tmp_path / "further").settings
    assert (settings.span_bias, settings.calibration) == (0, None)


@pytest.mark.parametrize("settings", [{"decoder": "span"}, {"decoder": "stack-lstm"}, {"task": "words"}])
def test_a_bias_that_could_not_work_is_refused(train, settings):
    with pytest.raises(TaggerError, match="span_bias is for"):
        train(span_bias=1, **settings)
