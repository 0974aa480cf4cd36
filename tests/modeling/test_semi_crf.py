from itertools import product

import pytest
import torch

from hf_tagger.corpus.schemes import BIO, SCHEMES, WORD_LABELS
from hf_tagger.corpus.sentence import Span
from hf_tagger.decoding.decoder import SpanDecoder
from hf_tagger.errors import TaggerError
from hf_tagger.modeling.decoders import partition, semi_crf
from hf_tagger.modeling.decoders.partition import path_loss_on_device


def segmentations(length, start=0):
    if start == length:
        yield []
        return
    for first in [
        Span(start, start + 1, "O"),
        *(Span(start, end + 1, y) for end, y in product(range(start, length), "XY")),
    ]:
        yield from ([first, *rest] for rest in segmentations(length, first.end))


def brute_force(decoder, scheme, emissions):
    """Each set of spans with its log probability, from the definition of a segment's score."""
    found, scores = [], []
    for segments in segmentations(len(emissions)):
        spans = [span for span in segments if span.label != "O"]
        tags = map(decoder.tags.index, scheme.encode(spans, len(emissions)))
        labels = [decoder.labels.index(span.label) for span in segments]
        score = sum(emissions[word, tag] for word, tag in enumerate(tags))
        score = score + decoder.moves[[-1, *labels], [*labels, -1]].sum()
        depths = [min(end - start, decoder.lengths.shape[1]) - 1 for start, end, _ in segments]
        found.append(spans)
        scores.append(score + decoder.lengths[labels, depths].sum())
    return found, torch.stack(scores).log_softmax(0)


def random_decoder(scheme, seed, length):
    torch.manual_seed(seed)
    decoder = semi_crf.SemiCrfDecoder(scheme.tag_set("XY"), scheme, limit=2 + seed % 2)
    for weight in decoder.parameters():
        torch.nn.init.normal_(weight)
    return decoder, torch.randn(length, len(decoder.tags), requires_grad=True)


@pytest.mark.parametrize("on_device", [False, True])
@pytest.mark.parametrize("name", ["BIO", "BIOES", "IOE2"])
@pytest.mark.parametrize("length", [1, 2, 5])
def test_the_loss_and_its_gradient_are_those_of_all_segmentations(monkeypatch, name, length, on_device):
    monkeypatch.setattr(semi_crf, "WORD_LOSS_WEIGHT", 0)
    if on_device:
        monkeypatch.setattr(partition, "path_loss", path_loss_on_device)
    decoder, emissions = random_decoder(scheme := SCHEMES[name], length, length)
    found, logs = brute_force(decoder, scheme, emissions)
    place, weights = torch.arange(length)[None], [emissions, *decoder.parameters()]
    for number in (0, len(found) // 2, len(found) - 1):  # The last is one span, which at 5 words is over the limit.
        labels = torch.tensor([[decoder.tags.index(tag) for tag in scheme.encode(found[number], length)]])
        loss = decoder.loss(emissions[None], labels, None, place >= 0, place == 0, place == 0, place == length - 1)
        torch.testing.assert_close(loss, -logs[number], atol=1e-4, rtol=0)
        wanted = torch.autograd.grad(-logs[number], weights, retain_graph=True)
        torch.testing.assert_close(torch.autograd.grad(loss, weights), wanted, atol=1e-4, rtol=0)


@pytest.mark.parametrize("seed", range(6))
def test_the_best_spans_and_their_probabilities_are_exact(seed):
    decoder, emissions = random_decoder(BIO, seed, 5)
    found, logs = brute_force(decoder, BIO, emissions)
    states = decoder.state_scores(emissions[None], None)[0].detach().numpy()
    [(spans, scores)] = SpanDecoder(decoder.states, BIO, decoder.transitions())(states, [5])
    assert spans == found[logs.argmax()]
    odds = logs.exp().tolist()
    wanted = [sum(p for own, p in zip(found, odds, strict=True) if span in own) for span in spans]
    assert scores == pytest.approx(wanted, abs=1e-5)


def test_a_span_far_longer_than_the_limit_is_found_whole():
    decoder = semi_crf.SemiCrfDecoder(tags := BIO.tag_set("X"), BIO, limit=2)
    emissions = 9.0 * torch.eye(3)[[tags.index(tag) for tag in BIO.encode([(1, 40, "X")], 41)]]
    states = decoder.state_scores(emissions[None], None)[0].numpy()
    assert SpanDecoder(decoder.states, BIO, decoder.transitions())(states, [41])[0][0] == [Span(1, 40, "X")]


def test_what_it_cannot_model_is_refused():
    with pytest.raises(TaggerError, match="needs spans"):
        semi_crf.SemiCrfDecoder(["NOUN"], WORD_LABELS)
    with pytest.raises(TaggerError, match="over the limit"):
        semi_crf.SemiCrfDecoder(BIO.tag_set(map(str, range(200))), BIO)
