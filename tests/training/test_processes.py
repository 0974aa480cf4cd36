import json
import os
import subprocess
import sys

import pytest
import tiny
from comparing import same_scores
from launching import finish, free_port, start, weights
from torch.testing import assert_close


@pytest.fixture
def plain(tmp_path):
    """With no dropout and plain SGD, equal weights after an epoch mean equal gradients at each step, the last too."""
    settings = {"model": tiny.save_encoder(tmp_path / "encoder", hidden_dropout_prob=0.0), "precision": "fp32"}
    return settings | {"epochs": 1, "learning_rate": 0.3, "crf_learning_rate": 0.3, "trainer__optim": "sgd"}


def run_both(command, plain, tmp_path, launch, **settings):
    assert finish(start(command("one", **plain, batch_pieces=288), tmp_path / "log")) == [0]
    printed = launch(command("two", **plain, **settings))
    assert weights(tmp_path / "one")["crf.transitions"].abs().max() > 0.01
    assert_close(weights(tmp_path / "two"), weights(tmp_path / "one"))
    one, two = (json.loads((tmp_path / name / "metrics.json").read_text()) for name in ("one", "two"))
    same_scores(one["dev"], two["dev"], tolerance=1e-4)
    assert two["train"]["steps"] == one["train"]["steps"]
    assert printed.count("Saved the model") == printed.count("Scores on the dev data") == 1


@pytest.mark.parametrize("accumulation", [1, 3])
def test_two_processes_train_and_score_as_one(accumulation, command, plain, tmp_path):
    def launch(arguments):
        assert finish(start(arguments, tmp_path / "both", 2)) == [0, 0]
        return (tmp_path / "both").read_text()

    settings = {"batch_pieces": 288 // accumulation, "trainer__gradient_accumulation_steps": accumulation}
    run_both(command, plain, tmp_path, launch, **settings)


def test_under_torchrun(command, plain, tmp_path):
    def launch(arguments):
        launcher = [
            "torch.distributed.run",
            "--nproc_per_node=2",
            "--master_addr=127.0.0.1",
            f"--master_port={free_port()}",
        ]
        done = subprocess.run(
            [sys.executable, "-m", *launcher, "-m", "hf_tagger", *arguments],
            env={**os.environ, "GLOO_SOCKET_IFNAME": "lo"},
            capture_output=True,
            text=True,
            timeout=200,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout + done.stderr

    run_both(command, plain, tmp_path, launch, batch_pieces=288)


def test_two_processes_train_a_composed_tagger(command, tmp_path):
    own = {"model": "null", "embedders": "[words, char-cnn]", "decoder": "stack-lstm", "epochs": 5}
    assert finish(start(command(**own), tmp_path / "log", 2)) == [0, 0]
    assert json.loads((tmp_path / "run" / "metrics.json").read_text())["dev"]["f1"] > 0.9


def test_more_processes_than_dev_sentences(command, contrary, tmp_path):
    assert finish(start(command(epochs=1, dev=contrary), tmp_path / "log", 2)) == [0, 0]
    assert json.loads((tmp_path / "run" / "metrics.json").read_text())["dev"]["words"] == 4
