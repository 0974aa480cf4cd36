"""Every architecture goes through the same life: training, saving, loading, tagging, exporting and pushing."""

import json
import subprocess
import sys

import numpy as np
import pytest
import transformers
import yaml

import hf_tagger
from hf_tagger import TaggerError
from hf_tagger.inference.given import split_sentence
from hf_tagger.training.recipe_files import load_recipe
from hf_tagger.training.shipped import shipped_recipes

CLASSIC = ("bilstm-crf", "bilstm-cnn-crf", "stack-lstm", "id-cnn")
SYSTEMS = {name: (name, {}) for name in (*CLASSIC, "mvcrf", "srl", "srl-bilstm")}
SYSTEMS["semi-crf"] = None, {"decoder": "semi-crf"}
SYSTEMS["frozen mix"] = (
    None,
    {
        "embedders": [{"type": "transformer", "frozen": True, "mix": True}, "words"],
        "context_layer": {"type": "bigru", "size": 16},
        "decoder": "softmax",
        "pooling": "mean",
    },
)


@pytest.fixture(scope="module", params=SYSTEMS)
def folder(request, train):
    recipe, settings = SYSTEMS[request.param]
    return train(recipe, **settings)


@pytest.fixture(scope="module")
def mixed(records):
    """Sentences of many lengths, with odd words, and one that fills several windows."""
    long = {key: [item for one in records[::5] for item in one[key]] for key in ("tokens", "pos")} | {"predicate": 40}
    odd = {"tokens": ["\u200b", "Zoë🦊", "x" * 300, "\ud800", "\0"], "pos": ["NAME"] * 5, "predicate": 0}
    return [*records[::9], long, odd, {"tokens": ["Mira"], "pos": ["NAME"], "predicate": 0}]


def emissions(tagger, records):
    return np.concatenate(list(tagger.emissions(split_sentence(one, 1, None) for one in records)))


def test_each_shipped_architecture_is_covered():
    assert {name for name in shipped_recipes() if load_recipe(name, {}).embedders} == set(SYSTEMS) & {
        *shipped_recipes()
    }


def test_it_learns_and_the_saved_model_scores_the_same(folder, data):
    trained, loaded = json.loads((folder / "metrics.json").read_bytes())["dev"], hf_tagger.evaluate(folder, data)
    assert trained["f1"] > 0.9
    assert loaded["f1"] == trained["f1"]


def test_a_batch_gives_what_each_sentence_gives_alone(folder, mixed):
    tagger = hf_tagger.pipeline(folder, precision="fp32")
    alone = np.concatenate([emissions(tagger, [one]) for one in mixed])
    assert len(alone) == sum(len(one["tokens"]) for one in mixed)
    np.testing.assert_allclose(
        np.exp(emissions(tagger, mixed) - alone), 1, atol=0.05 if "stack" in tagger.settings.decoder else 1e-3
    )
    assert tagger.tag([*mixed, []]) == [*(tagger.tag([one])[0] for one in mixed), []]


def test_its_export_gives_the_same_scores(folder, data, mixed, tmp_path):
    tagger = hf_tagger.pipeline(folder, precision="fp32")
    if tagger.settings.decoder == "stack-lstm":
        with pytest.raises(TaggerError, match="cannot be exported"):
            hf_tagger.export(folder, tmp_path)
        return
    hf_tagger.export(folder, tmp_path, data=data)
    export = hf_tagger.pipeline(tmp_path)
    np.testing.assert_allclose(emissions(export, mixed), emissions(tagger, mixed), atol=1e-3)
    assert export.tag(mixed) == tagger.tag(mixed)
    assert export.tag(mixed[-1:]) == tagger.tag(mixed[-1:])


def test_the_usage_on_its_card_runs(folder, monkeypatch, capsys):
    monkeypatch.chdir(folder)
    exec((folder / "README.md").read_text().split("```python\n")[1].partition("```")[0], {})
    assert capsys.readouterr().out.startswith("[")


def test_plain_transformers_loads_only_what_it_can_represent(folder):
    if hf_tagger.pipeline(folder).settings.architecture is None:
        assert transformers.AutoModelForTokenClassification.from_pretrained(folder).num_labels == 5
        return
    with pytest.raises((OSError, ValueError)):
        transformers.AutoModelForTokenClassification.from_pretrained(folder)


def test_training_goes_on_from_it_with_a_new_label(folder, records, tmp_path):
    more = [
        {**one, "tags": ["B-DAY" if w == "today" else t for w, t in zip(one["tokens"], one["tags"], strict=True)]}
        for one in records
    ]
    earlier = hf_tagger.pipeline(folder, precision="fp32")
    still = dict.fromkeys(("learning_rate", "head_learning_rate", "crf_learning_rate"), 0)
    own = {"decoder": earlier.settings.decoder, "model_scheme": earlier.settings.scheme.name, "window": 32}
    own["pooling"] = earlier.settings.pooling
    for name, given in {"same": records, "more": more}.items():
        hf_tagger.train(model=folder, train=given, dev=given, output=tmp_path / name, epochs=0.1, **own, **still)
    same = hf_tagger.pipeline(tmp_path / "same", precision="fp32")
    np.testing.assert_array_equal(emissions(same, records[:9]), emissions(earlier, records[:9]))
    np.testing.assert_array_equal(same.transitions.between, earlier.transitions.between)
    assert hf_tagger.pipeline(tmp_path / "more").labels == ["DAY", "LOC", "PER"]


@pytest.mark.parametrize("student", CLASSIC)
def test_a_classic_recipe_can_be_a_student(model, people, student, write, tmp_path):
    # The labelled part has no place at all, so the student knows of them only from the teacher.
    corpus = hf_tagger.read_corpus(people)
    labelled = [{"tokens": [name, "left"], "tags": ["B-PER", "O"]} for name in ("Mira", "Anna")]
    text = write("more.txt", "".join(" ".join(one.words) + "\n" for one in corpus))
    settings = {"train": labelled, "dev": people, "unlabelled": text, "epochs": 5, "batch_pieces": 64}
    metrics = hf_tagger.distill(model, student=student, output=tmp_path / "student", **settings)
    assert metrics["distillation"]["student"]["f1"] > 0.9
    assert hf_tagger.pipeline(tmp_path / "student").settings.decoder == (load_recipe(student, {}).decoder or "crf")


def test_a_classic_model_needs_no_network_and_its_int8_export_no_torch(people, tmp_path):
    offline = "import os; os.environ['HF_HUB_OFFLINE'] = '1'; os.environ['HF_HOME'] = 'home'; import sys, hf_tagger; "
    making = "hf_tagger.train('id-cnn', train=sys.argv[1], output='a', epochs=5, batch_pieces=64)"
    making += "; hf_tagger.export('a', 'b', int8=True, data=sys.argv[1])"
    tagging = "print([one['word'] for one in hf_tagger.pipeline('b')('Mira left Oslo.')], 'torch' in sys.modules)"
    for code in (making, tagging):
        done = subprocess.run(
            [sys.executable, "-c", offline + code, people], cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
    assert done.stdout == "['Mira', 'Oslo'] False\n"


def test_the_saved_recipe_repeats_the_run(train, tmp_path):
    first = train("bilstm-cnn-crf", epochs=1)
    assert yaml.safe_load((first / "recipe.yaml").read_bytes())["context_layer"]["size"] == 200
    hf_tagger.train(first / "recipe.yaml", output=tmp_path)
    assert len({(one / "model.hf_tagger.safetensors").read_bytes() for one in (first, tmp_path)}) == 1
    assert hf_tagger.train(first / "recipe.yaml", output=tmp_path, resume=True)["dev"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"embedders": ["wrods"]}, "Did you mean 'words'"),
        ({"embedders": []}, "at least 1"),
        ({"embedders": [{"type": "words", "sise": 3}]}, "words has no option 'sise'. It has size"),
        ({"embedders": [{"type": "words", "size": 0}]}, "greater than 0"),
        ({"embedders": [{"size": 3}]}, "a component is a name"),
        ({"embedders": ["column"]}, "column needs the option name"),
        ({"embedders": ["transformer", "transformer"]}, "at most one"),
        ({"embedders": ["words"], "lora_rank": 2}, "lora_rank is for a transformer"),
        ({"embedders": ["words"], "view_agreement": 1}, "two or more"),
        ({"dropout": 0.2}, "dropout goes with embedders"),
        ({"context_layer": "lstm"}, "Did you mean 'bilstm'"),
        ({"decoder": "semi-crf", "decoder_options": {"limit": 1}}, "greater than or equal to 2"),
        ({"decoder_options": {"limit": 4}}, "crf has no option 'limit'"),
    ],
)
def test_a_mistake_in_the_slots_is_named(train, settings, message):
    with pytest.raises(TaggerError, match=message):
        train(**settings)
