"""Training on the torch_xla runtime. `make test-xla` runs this with its CPU plug-in."""

import os
import signal

import pytest

import hf_tagger

if "PJRT_DEVICE" not in os.environ:
    pytest.skip("needs torch_xla: run `make test-xla`", allow_module_level=True)

from torch_xla.debug import metrics

from hf_tagger.training.trainer import TaggerTrainer

SETTINGS = {"epochs": 6, "batch_pieces": 96, "window": 32, "learning_rate": 3e-3, "head_learning_rate": 1e-2}


def count(name):
    return (metrics.metric_data(name) or [0])[0]


@pytest.fixture
def steps(monkeypatch):
    """For each step: the compilations so far, and the values read back so far."""
    seen, original = [], TaggerTrainer.training_step

    def training_step(self, *arguments):
        assert self.args.device.type == "xla"
        seen.append((count("CompileTime"), count("TransferFromDeviceTime")))
        return original(self, *arguments)

    monkeypatch.setattr(TaggerTrainer, "training_step", training_step)
    metrics.clear_all()
    return seen


@pytest.mark.parametrize("settings", [{"precision": "fp32"}, {"pooling": "mean"}], ids=["fp32", "default precision"])
def test_shapes_are_fixed_and_nothing_falls_back(settings, steps, encoder, people, tmp_path):
    trainer = {"logging_strategy": "no", "eval_strategy": "no"}
    found = hf_tagger.train(
        train=people, dev=people, model=encoder, output=tmp_path, trainer=trainer, **SETTINGS, **settings
    )
    assert found["dev"]["f1"] > 0.9
    assert [name for name in metrics.counter_names() if name.startswith("aten::") and "_local_scalar" not in name] == []
    print(steps[:8], steps[-1])
    compiles, reads = zip(*steps, strict=True)
    # A checkpoint, which falls due by the clock, is the only thing that reads values back or needs a graph of its own.
    assert len(set(reads)) <= 3 and len(set(compiles[5:])) <= 3 and len(steps) > 50


def test_a_run_is_evaluated_stopped_resumed_and_reloaded(steps, encoder, people, monkeypatch, tmp_path):
    original = TaggerTrainer.training_step

    def training_step(self, *arguments):
        if len(steps) == 20:
            signal.raise_signal(signal.SIGTERM)
        return original(self, *arguments)

    monkeypatch.setattr(TaggerTrainer, "training_step", training_step)
    with pytest.raises(SystemExit):
        hf_tagger.train(train=people, dev=people, model=encoder, output=tmp_path, **SETTINGS)
    found = hf_tagger.train(output=tmp_path, resume=True)
    assert found["train"]["steps"] == len(steps) and found["dev"]["f1"] > 0.9
    assert steps[-1][0] == steps[-15][0]
    for device in (None, "cpu"):
        scores = hf_tagger.evaluate(hf_tagger.pipeline(tmp_path, device), people)
        assert scores["f1"] == pytest.approx(found["dev"]["f1"], abs=0.02)
