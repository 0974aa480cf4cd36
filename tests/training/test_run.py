import json

import datasets
import pytest
import tiny
import torch
import yaml
from comparing import same_scores
from launching import weights
from safetensors.torch import load_file

import hf_tagger
from hf_tagger import TaggerError


def test_the_output_folder(model):
    assert sorted(path.name for path in model.iterdir()) == [
        "README.md",
        *("config.json", "metrics.json", "model.safetensors", "recipe.yaml", "tokenizer.json", "tokenizer_config.json"),
    ]
    metrics = json.loads((model / "metrics.json").read_text())["train"]
    assert metrics["words_per_second"] * metrics["seconds"] == pytest.approx(12 * 572)
    assert yaml.safe_load((model / "recipe.yaml").read_text())["precision"] != "auto"


def test_the_saved_recipe_trains_the_same_model(model, tmp_path):
    hf_tagger.train(model / "recipe.yaml", output=tmp_path)
    torch.testing.assert_close(weights(tmp_path), weights(model), atol=0, rtol=0)


@pytest.mark.parametrize(
    ("family", "kind", "settings"),
    [
        ("roberta", "bpe", {"decoder": "softmax", "pooling": "last", "model_scheme": "BIOES"}),
        ("xlm-roberta", "unigram", {"pooling": "mean", "precision": "bf16"}),
        ("deberta-v2", "wordpiece", {"model_scheme": "IOE2"}),
        (
            "bert",
            "wordpiece",
            {"window": 8, "trainer": {"label_smoothing_factor": 0.1, "gradient_checkpointing": True}},
        ),
    ],
)
def test_each_kind_of_model_learns_and_reloads(family, kind, settings, train, people, tmp_path):
    metrics = train(model=tiny.save_encoder(tmp_path / "encoder", family, kind), **settings)
    assert metrics["dev"]["f1"] > 0.95
    reloaded = hf_tagger.pipeline(tmp_path / "run", precision=settings.get("precision", "auto"))
    same_scores(hf_tagger.evaluate(reloaded, people, train=people), metrics["dev"])


def test_word_labels_keep_their_names(train, write, tmp_path):
    words = ["the", "a", "one", "two", "big", "red", "cat", "dog", "left", "met", "in", "on"]
    path = write("a.conll", "".join(f"{words[n % 12]} T{n % 12}\n" + "\n" * (n % 5 == 4) for n in range(300)))
    assert train(train=path, dev=path)["dev"]["accuracy"] == 1
    assert hf_tagger.pipeline(tmp_path / "run").tag([words[8:]]) == [["T8", "T9", "T10", "T11"]]
    assert hf_tagger.evaluate(tmp_path / "run", write("b.conll", "left T8 B-VP\nmet T9 B-VP\n"))["accuracy"] == 1


def test_a_model_of_chinese_words_tags_raw_text(train, tmp_path):
    data = [
        {"tokens": [who, *verb, place], "tags": ["O", "O", "O", "B-LOC"]}
        for who in "他她"
        for verb in ("住在", "去了")
        for place in ("大连", "北京")
    ] * 5
    train(train=data, dev=data, model=tiny.save_encoder(tmp_path / "encoder", "xlm-roberta", "unigram"))
    assert [(e["word"], e["start"]) for e in hf_tagger.pipeline(tmp_path / "run")("他住在大连")] == [("大连", 3)]


def test_accumulation_gives_the_same_gradient(train, tmp_path):
    still = tiny.save_encoder(tmp_path / "encoder", hidden_dropout_prob=0.0)
    plain = {"max_steps": 1, "optim": "sgd", "max_grad_norm": 0, "warmup_steps": 0}
    for name, rows, steps in (("whole", 8, 1), ("parts", 2, 4)):
        trainer = {**plain, "per_device_train_batch_size": rows, "gradient_accumulation_steps": steps}
        train(
            name,
            model=still,
            learning_rate=1,
            head_learning_rate=1,
            crf_learning_rate=1,
            precision="fp32",
            trainer=trainer,
        )
    assert weights(tmp_path / "whole")["crf.transitions"].abs().max() > 0.01
    torch.testing.assert_close(weights(tmp_path / "whole"), weights(tmp_path / "parts"))


def test_each_part_has_its_own_rate(train, encoder, tmp_path):
    train(learning_rate=0, crf_learning_rate=0.5, trainer={"max_steps": 1, "warmup_steps": 0})
    after, query = weights(tmp_path / "run"), "encoder.layer.0.attention.self.query.weight"
    assert after["crf.transitions"].abs().max() == pytest.approx(0.5, abs=0.01)
    assert torch.equal(after[f"bert.{query}"], load_file(f"{encoder}/model.safetensors")[query])


def test_rates_rise_with_the_layers(train, encoder, tmp_path):
    train(learning_rate=0.01, layer_decay=0.25, trainer={"max_steps": 1, "warmup_steps": 0, "weight_decay": 0})
    before, after = load_file(f"{encoder}/model.safetensors"), weights(tmp_path / "run")
    names = ["embeddings.LayerNorm.bias", *(f"encoder.layer.{n}.output.dense.weight" for n in (0, 1))]
    moved = [(after[f"bert.{name}"] - before[name]).abs().max().item() for name in names]
    assert moved == pytest.approx([0.005, 0.005, 0.02], rel=0.01)


@pytest.mark.parametrize("family", ["bert", "deberta-v2"])
def test_a_document_is_context_and_a_lone_sentence_is_still_tagged(family, train, write, tmp_path):
    # Only the sentence before says what Jordan is.
    documents = [
        f"-DOCSTART- O\n\n{cue} O\n\nJordan B-{label}\n\nOslo B-LOC\n\n"
        for cue, label in (("she", "PER"), ("in", "LOC"))
    ]
    path = write("a.conll", "".join(documents) * 60)
    metrics = train(train=path, dev=path, model=tiny.save_encoder(tmp_path / "encoder", family))
    tagger = hf_tagger.pipeline(tmp_path / "run")
    assert metrics["dev"]["f1"] == hf_tagger.evaluate(tagger, path)["f1"] == 1
    assert hf_tagger.evaluate(tagger, path, lone_sentences=True)["f1"] == 0.75
    for cue, tag in (("she", "B-PER"), ("in", "B-LOC")):
        assert tagger.tag([[cue], ["Jordan"]], document=True)[1] == [tag]
        assert tagger(f"{cue}\n\nJordan")[0]["entity_group"] == tag[2:]
    assert tagger.tag([["Oslo"]]) == [["B-LOC"]]
    assert train("without", train=path, dev=path, context=False)["dev"]["f1"] == 0.75


def test_prepared_rows_are_reused_only_for_the_same_data(train, people, write, monkeypatch, tmp_path):
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    train("a", epochs=1)
    (file,) = (tmp_path / "cache").rglob("*.arrow")
    made = file.stat()
    train("b", epochs=1, learning_rate=1e-4)
    assert file.stat().st_ino == made.st_ino and not made.st_mode & 0o077
    for size in (made.st_size // 2, made.st_size - 8, 0):
        file.write_bytes(file.read_bytes()[:size])
        train("c", epochs=1, overwrite=True)
        torch.testing.assert_close(weights(tmp_path / "c"), weights(tmp_path / "a"), atol=0, rtol=0)
    train("d", epochs=1, train=write("b.conll", people.read_text().replace("B-PER", "B-LOC", 1)))
    train("e", epochs=1, model=tiny.save_encoder(tmp_path / "encoder", kind="unigram"))
    assert len(list((tmp_path / "cache").rglob("*.arrow"))) == 3


def test_the_fast_recipe_gives_a_small_corpus_enough_steps(encoder, people, tmp_path):
    metrics = hf_tagger.train("fast", train=people, model=encoder, output=tmp_path, window=32, batch_pieces=64)
    assert 130 < metrics["train"]["steps"] < 170


def test_the_best_epoch_is_kept(train, contrary, tmp_path):
    metrics = train(
        dev=contrary, learning_rate=1e-3, head_learning_rate=2e-3, trainer={"metric_for_best_model": "accuracy"}
    )
    curve = [entry["dev_accuracy"] for entry in metrics["train"]["history"] if "dev_accuracy" in entry]
    assert hf_tagger.evaluate(tmp_path / "run", contrary)["accuracy"] == max(curve) > curve[-1]


def test_a_model_is_never_overwritten_unasked(train, write, tmp_path):
    notes = write("run/notes.txt", "mine")
    train(epochs=1)
    before = (tmp_path / "run" / "model.safetensors").read_bytes()
    with pytest.raises(TaggerError, match="--overwrite"):
        train(epochs=1, seed=1)
    with pytest.raises(TaggerError, match="Lower the learning_rate"):
        train(epochs=1, learning_rate=1e30, overwrite=True)
    assert (tmp_path / "run" / "model.safetensors").read_bytes() == before
    train(epochs=1, seed=1, overwrite=True)
    assert (tmp_path / "run" / "model.safetensors").read_bytes() != before and notes.read_text() == "mine"


def test_all_data_is_checked_before_the_encoder_is_loaded(train, write, tmp_path):
    with pytest.raises(TaggerError, match=r"test\.conll, line 3"):
        train(test=write("test.conll", "a O\nb B-PER\nc\n"), model=tmp_path / "missing")
    assert not (tmp_path / "run").exists()


def test_an_old_models_files_do_not_outlive_it(train, write, tmp_path):
    stale = write("run/special_tokens_map.json", '{"pad_token": "[PAD]"}')
    train(epochs=1, overwrite=True)
    assert not stale.exists()


@pytest.mark.parametrize(
    "trainer", [{"neftune_noise_alpha": 5}, {"save_strategy": "best"}, {"lr_scheduler_type": "reduce_lr_on_plateau"}]
)
def test_trainer_features_work(trainer, train):
    assert train(epochs=4, trainer=trainer)["dev"]["f1"] > 0.5


@pytest.mark.parametrize(
    "trainer",
    [
        {"resume_from_checkpoint": "nowhere"},
        {"report_to": "nothing"},
        {"lr_scheduler_type": "cosine_with_min_lr"},
        {"max_steps": 0},
        {"train_sampling_strategy": "group_by_length"},
    ],
)
def test_trainer_settings_that_cannot_work_get_our_error(trainer, train):
    with pytest.raises(TaggerError, match=r"Training cannot start|trainer\."):
        train(trainer=trainer)


@pytest.mark.parametrize("family", ["bert", "modernbert"])
def test_lora_is_merged_into_a_plain_model(family, train, people, tmp_path):
    encoder = tiny.save_encoder(tmp_path / "encoder", family)
    metrics = train(model=encoder, lora_rank=2)
    assert metrics["dev"]["f1"] > 0.9
    same_scores(hf_tagger.evaluate(tmp_path / "run", people, train=people), metrics["dev"])
    before = load_file(f"{encoder}/model.safetensors")
    after = {name.partition(".")[2]: value for name, value in weights(tmp_path / "run").items()}
    changes = [
        after[name] - value for name, value in before.items() if name in after and not torch.equal(after[name], value)
    ]
    assert changes and {torch.linalg.matrix_rank(change, atol=1e-5).item() for change in changes} == {2}


def test_frozen_layers_stay_as_they_were(train, encoder, tmp_path):
    train(epochs=1, frozen_layers=1)
    before, after = load_file(f"{encoder}/model.safetensors"), weights(tmp_path / "run")
    changed = {name for name, value in before.items() if not torch.equal(after.get(f"bert.{name}", value), value)}
    assert changed and all(name.startswith("encoder.layer.1.") for name in changed)
    with pytest.raises(TaggerError, match="has 2 separate layers"):
        train("deep", frozen_layers=3)


@pytest.mark.parametrize("decoder", ["crf", "softmax"])
def test_class_weights_decide_a_doubtful_word(decoder, train, write, tmp_path):
    path = write("a.conll", "".join(f"met O\nOslo {tag}\n\n" for tag in ("B-LOC", "O", "O") * 30))
    for name, class_weights, tag in (("plain", {}, "O"), ("weighted", {"LOC": 6}, "B-LOC")):
        train(name, train=path, dev=path, decoder=decoder, class_weights=class_weights, trainer={"eval_strategy": "no"})
        assert hf_tagger.pipeline(tmp_path / name).tag([["met", "Oslo"]]) == [["O", tag]]
    with pytest.raises(TaggerError, match="Did you mean 'LOC'"):
        train(train=path, class_weights={"LOCC": 2})


def test_early_stopping(train):
    history = train(epochs=40, patience=2)["train"]["history"]
    curve = [entry["dev_f1"] for entry in history if "dev_f1" in entry]
    assert len(curve) < 40 and curve.index(max(curve)) == len(curve) - 3


def test_trackers_are_off_unless_asked_for(train, model, tmp_path):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    assert not list(model.rglob("events.*"))
    found = train(epochs=2, trainer={"report_to": "tensorboard"})
    (events,) = (tmp_path / "run" / "checkpoints" / "runs").rglob("events.*")
    scores = [event.value for event in EventAccumulator(str(events)).Reload().Scalars("eval/f1")]
    assert len(scores) == 2 and max(scores) == pytest.approx(found["dev"]["f1"])
