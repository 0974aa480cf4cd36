import torch
from torch import nn

from hf_tagger.training.cpu import _quick_dropout


def test_quick_dropout_is_dropout():
    layer, ones = nn.Dropout(0.2), torch.ones(64, 500)
    with _quick_dropout(layer):
        first, second = layer(ones), layer(ones)
        assert torch.equal(layer.eval()(ones), ones)
    assert type(layer) is nn.Dropout and first.unique().tolist() == [0, 1.25]
    assert abs((first == 0).float().mean() - 0.2) < 0.01
    assert abs(((first == 0) & (second == 0)).float().mean() - 0.04) < 0.01
