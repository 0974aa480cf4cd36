import pytest
import torch

from hf_tagger.corpus.schemes import BIO, SCHEMES
from hf_tagger.modeling.decoders.stack_lstm import OUT, REDUCE, SHIFT, StackLstmDecoder


def all_actions(words):
    if not words:
        return [[]]
    chunks = [[SHIFT] * length + [REDUCE + label] for length in range(1, words + 1) for label in range(2)]
    return [[*first, *rest] for first in [[OUT], *chunks] for rest in all_actions(words - max(len(first) - 1, 1))]


def random_decoder(seed, scheme=BIO):
    torch.manual_seed(seed)
    decoder = StackLstmDecoder(scheme.tag_set("XY"), scheme, size=4).eval()
    for weight in decoder.parameters():
        torch.nn.init.normal_(weight, std=0.5)
    return decoder


@pytest.mark.parametrize("words", [1, 2, 4])
def test_the_probabilities_of_all_legal_actions_sum_to_one(words):
    decoder, actions = random_decoder(words), all_actions(words)
    vectors = torch.randn(1, words, decoder.inputs).expand(len(actions), -1, -1)
    assert decoder.log_likelihoods(vectors, actions).exp().sum().item() == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("name", ["BIO", "BIOES"])
def test_tagging_step_by_step_agrees_with_training_in_one_pass(seed, name):
    decoder, lengths = random_decoder(seed, SCHEMES[name]), torch.tensor([5, 1, 7, 3])
    vectors, mask = torch.randn(4, 7, decoder.inputs), torch.arange(7) < lengths[:, None]
    found = decoder.greedy(vectors, lengths)
    totals = [sum(score for _, score in steps) for steps in found]
    for row, steps in enumerate(found):
        alone = decoder.log_likelihoods(vectors[None, row, : lengths[row]], [[action for action, _ in steps]])
        assert alone.item() == pytest.approx(totals[row], abs=1e-4)
    labels = decoder.state_scores(vectors, mask).argmax(2)
    assert decoder(vectors, labels, mask).item() == pytest.approx(-sum(totals), abs=1e-3)
