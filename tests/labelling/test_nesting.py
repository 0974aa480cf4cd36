import json
import re
from itertools import product

import numpy as np
import pytest
import torch

import hf_tagger
from hf_tagger.corpus.corpus import Corpus
from hf_tagger.corpus.schemes import BIO
from hf_tagger.corpus.sentence import Sentence, Span, without_overlaps
from hf_tagger.corpus.tags import UNKNOWN
from hf_tagger.decoding import pairs
from hf_tagger.inference.entities import entities_of
from hf_tagger.modeling.decoders import spans


def brute_force(values, start, end, label):
    own = values.reshape(len(values), -1, pairs.WIDTH)[:, label]
    score = own[start, pairs.FIRST] + own[start, pairs.GAIN] + own[end - 1, pairs.LAST]
    return score + own[start + 1 : end, pairs.LINK].sum() + own[start, pairs.QUERY] @ own[end - 1, pairs.KEY]


@pytest.mark.parametrize("seed", range(5))
def test_decoding_and_the_loss_agree_with_trying_every_span(monkeypatch, seed):
    monkeypatch.setattr(spans, "WORD_LOSS_WEIGHT", 0)
    torch.manual_seed(seed)
    decoder = spans.SpanPairDecoder(BIO.tag_set("XY"), BIO, limit=4, depth=2)
    emissions = torch.randn(1, 9, decoder.inputs) + 2.5 * (torch.arange(decoder.inputs) % pairs.WIDTH < pairs.GAIN)
    values, place = decoder.state_scores(emissions, None)[0].numpy(), torch.arange(9)[None]
    odds = {
        Span(start, end, "XY"[label]): float(brute_force(values, start, end, label))
        for start, end, label in product(range(9), range(10), range(2))
        if 0 < end - start <= 4 and not start < 3 < end
    }
    found = pairs.PairDecoder(decoder.states, None, 4, True)(values, [3, 0, 6])
    scores = {
        Span(a + at, b + at, y): p
        for own, at in zip(found, (0, 3, 3), strict=True)
        for (a, b, y), p in zip(*own, strict=True)
    }
    assert scores == pytest.approx({span: 1 / (1 + np.exp(-own)) for span, own in odds.items() if own > 0}, abs=1e-4)
    assert len(scores) > 3
    flat = pairs.PairDecoder(decoder.states, None, 4, False)(values, [3, 0, 6])
    assert all(without_overlaps(own) is own for own, _ in flat)

    gold = [Span(0, 1, "X"), Span(0, 3, "X"), Span(4, 6, "Y"), Span(5, 9, "X")]
    labels, firsts = torch.tensor([decoder.span_ids(Sentence("abcdefghi", gold))]), (place == 0) | (place == 3)
    wanted = sum(np.logaddexp(0, -own if span in gold else own) for span, own in odds.items())
    assert decoder.loss(emissions, labels, None, place >= 0, firsts).item() == pytest.approx(wanted, rel=1e-4)

    decoder.expect([("X",)])
    labels = torch.tensor([decoder.span_ids(Sentence("abcdefghi", [*gold, Span(7, 8, UNKNOWN)], complete=("X",)))])
    judged = [span for span in odds if span in gold or (span.label == "X" and not span.start <= 7 < span.end)]
    wanted = sum(np.logaddexp(0, -odds[span] if span in gold else odds[span]) for span in judged)
    assert decoder.loss(emissions, labels, None, place >= 0, firsts).item() == pytest.approx(wanted, rel=1e-4)


def test_data_that_nests_is_learned_predicted_scored_and_exported(people, encoder, cli, tmp_path):
    def with_trip(one):
        return one._replace(spans=sorted([*one.spans, Span(one.spans[0].start, one.spans[1].end, "TRIP")]), tags=None)

    hf_tagger.convert(Corpus(list(map(with_trip, hf_tagger.read_corpus(people)))), data := tmp_path / "a.jsonl")
    settings = {"batch_pieces": 64, "window": 32, "learning_rate": 3e-3, "head_learning_rate": 1e-2, "epochs": 12}
    flags = [part for key, value in settings.items() for part in ("--set", f"{key}={value}")]
    done = cli("train", "--train", data, "--model", encoder, "--output", model := tmp_path / "model", *flags)
    assert "the decoder is span" in done.stderr and "left out" not in done.stderr
    cli("export", model, tmp_path / "export", "--data", data)
    for folder in (model, tmp_path / "export"):
        scores = json.loads(cli("evaluate", folder, data, "--json").stdout)
        assert scores["support"] == 240 and scores["f1"] > 0.95
        tagger = hf_tagger.pipeline(folder)
        assert [one["word"] for one in tagger("Mira left Oslo.")] == ["Mira", "Mira left Oslo", "Oslo"]
        assert tagger.tag([["Mira", "left", "Oslo", "."], []]) == [["B-TRIP", "I-TRIP", "I-TRIP", "O"], []]
    ruled = hf_tagger.pipeline(model, rules=[{"label": "CITY", "phrases": ["Oslo"]}])
    assert [one["entity_group"] for one in ruled("Mira left Oslo.")] == ["PER", "TRIP", "CITY"]
    hf_tagger.train(
        model=model, train=people, output=tmp_path / "more", epochs=0.1, learning_rate=0, head_learning_rate=0
    )
    assert len(hf_tagger.pipeline(tmp_path / "more")("Mira left Oslo.")) == 3
    assert "no best labellings" in cli("predict", model, "--text", "a", "--nbest", 2, code=2).stderr


def test_a_notebook_shows_one_span_inside_another():
    nested = [Span(0, 1, "A"), Span(0, 3, "B"), Span(2, 4, "C")]
    page = entities_of(Sentence(["a", "b", "c", "d"], nested, [1, 1, 1]))._repr_html_()
    marked = re.sub(r"<[^>]*>", "", re.sub(r"<mark[^>]*>", "[", page).replace("</mark>", "]"))
    assert marked == "[[a A] b [c C…] B] d"
