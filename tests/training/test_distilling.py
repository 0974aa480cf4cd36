import json
from itertools import product

import pytest
import tiny
import torch

import hf_tagger
from hf_tagger import TaggerError
from hf_tagger.corpus.schemes import BIO
from hf_tagger.modeling.decoders import crf_decoder
from hf_tagger.modeling.decoders.softmax import TEMPERATURE

QUICK = {"epochs": 12, "batch_pieces": 64, "window": 32, "learning_rate": 3e-3, "head_learning_rate": 1e-2}


def test_the_gradient_is_that_of_the_cross_entropy_over_all_paths(monkeypatch):
    monkeypatch.setattr(crf_decoder, "WORD_LOSS_WEIGHT", 0)
    torch.manual_seed(0)
    decoder = crf_decoder.CrfDecoder(BIO.tag_set(["X"]), BIO)
    for weight in decoder.parameters():
        torch.nn.init.normal_(weight)
    start, between, end = decoder.crf.legal_scores()
    paths = torch.tensor(list(product(range(3), repeat=4)))

    def log_odds(emissions):
        steps = start[paths[:, 0]] + between[paths[:, :-1], paths[:, 1:]].sum(1) + end[paths[:, -1]]
        return ((emissions[torch.arange(4), paths].sum(1) + steps) / TEMPERATURE).log_softmax(0)

    student, wanted = torch.randn(4, 3, requires_grad=True), log_odds(torch.randn(4, 3)).exp().detach()
    marginals = (torch.nn.functional.one_hot(paths) * wanted[:, None, None]).sum(0)
    place = torch.arange(4)[None]
    ours = decoder.imitation_loss(student[None], marginals[None], place >= 0, place == 0, place == 0, place == 3)
    exact = -(TEMPERATURE**2) * (wanted * log_odds(student)).sum()
    torch.testing.assert_close(*(torch.autograd.grad(loss, student)[0] for loss in (ours, exact)))


def test_the_default_student_is_the_teachers_lower_half(cli, model, people, tmp_path):
    command = ["distill", model, "--train", people, "--output", tmp_path, *(f"--set={k}={v}" for k, v in QUICK.items())]
    found = json.loads(cli(*command, "--json").stdout)
    assert found["teacher"]["f1"] == 1 and found["student"]["f1"] > 0.9 and found["student"]["words_per_second"] > 0
    own, theirs = (json.loads((folder / "config.json").read_text()) for folder in (tmp_path, model))
    assert own["num_hidden_layers"] == 1
    assert own["hf_tagger"]["decoder_weights"] == theirs["hf_tagger"]["decoder_weights"]
    assert "words a second" in cli(*command, "--resume").stdout


def test_a_student_with_another_tokenizer_learns_from_unlabelled_text(exported, people, write, monkeypatch, tmp_path):
    monkeypatch.setattr("hf_tagger.training.storage.CHUNK_WORDS", 200)
    corpus = hf_tagger.read_corpus(people)
    text = write(
        "texts.txt", "".join(" ".join(one.words) + "\n" for one in corpus[::-1]) + "\n" + "Omar left Lima. " * 30
    )
    student = tiny.save_encoder(tmp_path / "encoder", "roberta", "bpe")
    labelled = [{"tokens": ["Mira", "left", "Oslo", "."], "tags": ["B-PER", "O", "B-LOC", "O"]}]
    options = {"train": labelled, "dev": people, "student": student, "output": tmp_path / "run", **QUICK}
    assert hf_tagger.distill(exported, unlabelled=text, **options)["dev"]["f1"] > 0.95


def test_a_stock_teacher(model, people, tmp_path):
    from transformers import AutoModelForTokenClassification

    network = AutoModelForTokenClassification.from_pretrained(model)
    network.config.id2label |= {5: "[SEP]"}
    for weight, filler in ((network.classifier.weight, 0), (network.classifier.bias, -9)):
        weight.data = torch.cat([weight.data, torch.full_like(weight[:1], filler)])
    del network.config.hf_tagger
    network.save_pretrained(tmp_path / "stock")
    tiny.tokenizer("wordpiece").save_pretrained(tmp_path / "stock")
    found = hf_tagger.distill(tmp_path / "stock", train=people, dev=people, output=tmp_path / "run", **QUICK)
    assert found["distillation"]["student"]["f1"] == found["dev"]["f1"] > 0.9
    assert len(hf_tagger.pipeline(tmp_path / "run").settings.tags) == 5


def test_mistakes(model, exported, people, write, tmp_path):
    other = write("other.conll", "aspirin B-DRUG\n")
    for teacher, options, message in (
        (model, {"output": model, "overwrite": True}, "would be lost"),
        (exported, {}, "--student"),
        (model, {"decoder": "softmax"}, "follows from the teacher"),
        (model, {"train": other, "dev": other}, "knows none of the labels"),
        (model, {"unlabelled": write("empty.txt", "\n")}, "no text"),
    ):
        with pytest.raises(TaggerError, match=message):
            hf_tagger.distill(teacher, **{"train": people, "output": tmp_path / "run", **options})
