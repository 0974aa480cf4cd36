"""The model, the collator and the metric in a user's own loop. `tests/docs` also runs the manual's examples."""

import pytest
import tiny
import torch
from transformers import Trainer, TrainingArguments

import hf_tagger
from hf_tagger import TaggerError


def test_a_users_trainer(encoder, people, tmp_path):
    torch.manual_seed(0)
    corpus, model = hf_tagger.read_corpus(people), hf_tagger.Model.from_encoder(encoder, ["PER", "LOC"])

    def measure(found):
        predictions = model.decode(found.predictions, found.label_ids >= 0)
        return hf_tagger.Metric().compute(predictions=predictions, references=model.tag_names(found.label_ids))

    arguments = TrainingArguments(
        tmp_path,
        num_train_epochs=10,
        learning_rate=5e-3,
        remove_unused_columns=False,
        use_cpu=True,
        gradient_checkpointing=True,
    )
    trainer = Trainer(model, arguments, hf_tagger.Collator(model), corpus, corpus, compute_metrics=measure)
    trainer.train()
    scores = trainer.evaluate()
    model.save_pretrained(tmp_path / "model")
    saved = hf_tagger.evaluate(hf_tagger.pipeline(tmp_path / "model", precision="fp32"), people)
    assert scores["eval_f1"] == saved["f1"] > 0.9 and scores["eval_per_type"]["PER"]["support"] == 80


@pytest.mark.parametrize("family", ["bert", "deberta-v2"])
def test_long_and_empty_sentences_in_one_batch(family, tmp_path):
    model = hf_tagger.Model(tiny.tagger(tmp_path, family, window=16, pooling="mean"))
    words = [["Mira", "Zbrowski", "left"] * 12, [], ["Oslo"]]
    records = [{"tokens": own, "tags": ["B-PER"] * len(own)} for own in words]
    collate = hf_tagger.Collator(model)
    together, apart = model(**(batch := collate(records))), [model(**collate([record])) for record in records]
    assert together["loss"].item() == pytest.approx((36 * apart[0]["loss"] + apart[2]["loss"]).item() / 37, rel=1e-4)
    model.save_pretrained(tmp_path / "model")
    assert model.decode(together["logits"], batch["mask"]) == hf_tagger.pipeline(
        tmp_path / "model", precision="fp32"
    ).tag(words)
    assert list(model(**collate([{"tokens": ["Oslo"]}]))) == ["logits"]


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({}, "remove_unused_columns"),
        ({"tokens": ["a"], "ner_tags": [0]}, "read_corpus"),
        ({"tokens": ["a"], "tags": []}, "1 tokens and 0 tags"),
        ({"tokens": ["a"], "tags": [3]}, "not one of the model's tags"),
        ({"tokens": ["a"], "tags": ["I-PER"]}, "cannot follow"),
    ],
)
def test_bad_records(record, message, model):
    with pytest.raises(TaggerError, match=message):
        hf_tagger.Collator(hf_tagger.Model.from_pretrained(model))([record])


def test_the_metric():
    import evaluate

    metric = hf_tagger.Metric()
    for _ in range(2):
        metric.add_batch(predictions=[["I-PER", "O"]], references=[["B-PER", "B-LOC"]])
    assert isinstance(metric, evaluate.Metric) and metric.compute()["recall"] == 0.5
    assert metric.compute(predictions=[["I-PER"]], references=[["B-PER"]], mode="strict", scheme="BIO")["f1"] == 0
