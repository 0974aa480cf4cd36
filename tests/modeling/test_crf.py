from itertools import pairwise, product

import pytest
import torch
import torchcrf
from torch.testing import assert_close

from hf_tagger import CRF
from hf_tagger.corpus.schemes import SCHEMES
from hf_tagger.modeling.decoders import partition


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def random_crf(tags, **options):
    crf = CRF(tags, **options)
    for parameter in crf.parameters():
        torch.nn.init.normal_(parameter)
    return crf


def every_path(crf, emissions, names, scheme, opens=True, closes=True):
    """The legal paths of one sequence, and their log probabilities."""
    paths, scores = [], []
    for path in product(range(crf.num_tags), repeat=len(emissions)):
        edged = [None] * opens + [names[tag] for tag in path] + [None] * closes
        if all(scheme.allows(*step) for step in pairwise(edged)):
            edges = opens * crf.start_transitions[path[0]] + closes * crf.end_transitions[path[-1]]
            paths.append(list(path))
            scores.append(
                edges + emissions[range(len(path)), path].sum() + sum(crf.transitions[s] for s in pairwise(path))
            )
    return paths, torch.stack(scores).log_softmax(0)


@pytest.mark.parametrize("scale", [1, 2000])
@pytest.mark.parametrize("name", ["BIO", "IOB1", "IOE1", "BIOES"])
def test_everything_equals_brute_force(name, scale):
    names = SCHEMES[name].tag_set(["A"] if name == "BIOES" else ["A", "B"])
    crf = random_crf(5, batch_first=True).constrain(names, name).double()
    emissions = (scale * torch.randn(1, 4, 5, dtype=torch.double)).requires_grad_()
    paths, expected = every_path(crf, emissions[0], names, SCHEMES[name])

    likelihood, inputs = crf(emissions, torch.tensor([paths[7]])), [emissions, *crf.parameters()]
    assert_close(likelihood, expected[7])
    assert_close(torch.autograd.grad(likelihood, inputs), torch.autograd.grad(expected[7], inputs))
    assert crf.decode(emissions) == [paths[expected.argmax()]]
    chosen = torch.nn.functional.one_hot(torch.tensor(paths), 5)
    assert_close(crf.marginals(emissions)[0], (expected.exp()[:, None, None] * chosen).sum(0).detach())
    for n in (3, 1000):
        (best,) = crf.nbest(emissions, n)
        order = expected.argsort(descending=True)[:n]
        assert [path for path, _ in best] == [paths[index] for index in order]
        assert [score for _, score in best] == pytest.approx(expected[order].tolist(), abs=1e-6)


@pytest.mark.parametrize(("opens", "closes"), list(product([True, False], repeat=2)))
def test_a_window_may_start_or_end_inside_a_span(opens, closes):
    names = SCHEMES["BIOES"].tag_set(["A"])
    crf, emissions = random_crf(5).constrain(names, "BIOES"), torch.randn(3, 5)
    paths, expected = every_path(crf, emissions, names, SCHEMES["BIOES"], opens, closes)
    assert ([2, 2, 2] in paths) == (not opens and not closes)
    flags = (
        torch.tensor([[1, 1, 1], [1, 0, 0], [opens, 0, 0], [0, 0, closes]]).bool()[:, None].expand(-1, len(paths), -1)
    )
    assert_close(crf.log_likelihoods(emissions.expand(len(paths), -1, -1), torch.tensor(paths), *flags), expected)


@pytest.mark.parametrize("batch_first", [True, False])
@pytest.mark.parametrize("reduction", ["none", "sum", "mean", "token_mean"])
def test_equals_pytorch_crf(batch_first, reduction):
    ours, theirs = random_crf(9, batch_first=batch_first), torchcrf.CRF(9, batch_first=batch_first)
    theirs.load_state_dict(ours.state_dict())
    emissions, tags = torch.randn(4, 30, 9), torch.randint(9, (4, 30))
    mask = torch.arange(30) < torch.tensor([30, 1, 17, 2])[:, None]
    emissions, tags, mask = (part if batch_first else part.transpose(0, 1) for part in (emissions, tags, mask))
    emissions.requires_grad_()
    results = []
    for crf in (ours, theirs):
        value = crf(emissions, tags, mask, reduction)
        results.append([value, *torch.autograd.grad(value.square().sum().sqrt(), [emissions, *crf.parameters()])])
    assert_close(*results, atol=1e-4, rtol=1e-4)
    assert ours.decode(emissions, mask) == theirs.decode(emissions, mask)


@pytest.mark.parametrize("most_tags", [150, 0], ids=["as a tree", "in turn"])
@pytest.mark.parametrize(
    ("places", "scale", "scheme"), [(1, 1, "BIO"), (13, 8, "BIO"), (512, 5, "BIO"), (9, 900, None)]
)
def test_the_device_path_equals_the_compiled_one(places, scale, scheme, most_tags, monkeypatch):
    monkeypatch.setattr(partition, "MOST_TAGS_IN_TREE", most_tags)
    steps = random_crf(5).constrain(SCHEMES["BIO"].tag_set(["A", "B"]), scheme).legal_scores()
    is_word = torch.rand(4, places) < torch.tensor([1, 0.7, 0.7, 0])[:, None]
    is_first = is_word & ((is_word.cumsum(1) == 1) | (torch.rand(4, places) < 0.1))
    flags = is_word, is_first, is_first, is_word & (torch.rand(4, places) < 0.1)
    inputs = [part.detach().requires_grad_() for part in (scale * torch.randn(4, places, 5), *steps)]
    for tags in (None, torch.tensor([0, 1, 3])[torch.randint(3, (4, places))]):
        with torch.autocast("cpu"):
            totals = [
                run(inputs[0], inputs[1:], flags, tags) for run in (partition.path_loss, partition.path_loss_on_device)
            ]
        weights = torch.tensor([1, -2, 0.5, 1])
        assert_close(*([total, *torch.autograd.grad(total, inputs, weights)] for total in totals), atol=2e-4, rtol=2e-4)


def test_sequences_in_one_row_are_independent():
    crf, emissions, tags = random_crf(3, batch_first=True), torch.randn(1, 7, 3), torch.randint(3, (1, 7))
    is_word, is_first, closes = torch.tensor([[1] * 6 + [0], [1, 0, 1, 1, 0, 0, 0], [0, 1, 1, 0, 0, 1, 0]]).bool()[
        :, None
    ]
    apart = sum(crf(emissions[:, start:end], tags[:, start:end]) for start, end in pairwise([0, 2, 3, 6]))
    assert_close(crf.log_likelihoods(emissions, tags, is_word, is_first, is_first, closes)[0], apart)


def test_ignored_labels_and_holes_are_skipped():
    crf, emissions = random_crf(3, batch_first=True), torch.randn(1, 5, 3, requires_grad=True)
    tags, kept = torch.tensor([[-100, 1, -100, 2, 0]]), [1, 3, 4]
    expected = crf(emissions[:, kept], tags[:, kept])
    assert expected < 0
    assert_close(crf(emissions, tags), expected)
    assert_close(crf(emissions, tags.clamp(min=0), tags >= 0), expected)
    assert crf.decode(emissions, tags >= 0) == crf.decode(emissions[:, kept])
    nothing = crf(emissions, torch.full((1, 5), -100), reduction="token_mean")
    nothing.backward()
    assert nothing == 0 and not emissions.grad.any()


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_precision_emissions_are_summed_in_fp32(dtype):
    crf, emissions, tags = random_crf(9), (9 * torch.randn(400, 2, 9)).to(dtype), torch.randint(9, (400, 2))
    with torch.autocast("cpu", dtype):
        found = crf(emissions, tags)
    assert_close(found, crf(emissions.float(), tags))


def test_steps_ruled_out_by_infinite_scores_and_a_cast_module():
    ours, theirs, emissions, tags = random_crf(3), torchcrf.CRF(3), torch.randn(4, 2, 3), torch.zeros(4, 2).int()
    ours.start_transitions.data[2] = ours.end_transitions.data[1] = ours.transitions.data[0, 2] = -torch.inf
    theirs.load_state_dict(ours.state_dict())
    assert_close(ours(emissions, tags), theirs(emissions, tags))
    ours.constrain(["O", "B-X", "I-X"]).type(torch.float64)
    assert_close(ours(emissions.double(), tags).float(), theirs(emissions, tags))


def test_a_wrong_shape_is_named():
    with pytest.raises(ValueError, match=r"expected tags of shape \(2, 3\), got \(3, 2\)"):
        CRF(4)(torch.zeros(2, 3, 4), torch.zeros(3, 2))
