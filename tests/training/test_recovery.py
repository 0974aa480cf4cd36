import errno
import json
import os
import random
import signal
import time

import pytest
import tiny
import torch
from launching import finish, start, weights
from torch.testing import assert_close

import hf_tagger
from hf_tagger import TaggerError
from hf_tagger.inference.pipeline import Pipeline
from hf_tagger.modeling.tagger import Tagger
from hf_tagger.training import checkpoints
from hf_tagger.training.output import claimed


def assert_same_run(one, other):
    assert_close(weights(one), weights(other), atol=0, rtol=0)
    metrics = [json.loads((folder / "metrics.json").read_text()) for folder in (one, other)]
    curves = [[entry for entry in own["train"]["history"] if "dev_f1" in entry] for own in metrics]
    assert curves[0] == curves[1] and metrics[0]["dev"] == metrics[1]["dev"]


def snapshot(folder):
    return {path: (path.stat().st_mtime_ns, path.read_bytes()) for path in folder.rglob("*") if path.is_file()}


def full_disk(descriptor):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)
    return time.monotonic()


@pytest.fixture
def on_call(monkeypatch):
    """Does something just before a method's nth call from now."""

    def arrange(owner, name, nth, action):
        original, calls = getattr(owner, name), iter(range(1, 10**6))

        def wrapped(*arguments, **options):
            if next(calls) == nth:
                action(*arguments)
            return original(*arguments, **options)

        monkeypatch.setattr(owner, name, wrapped)

    return arrange


@pytest.fixture
def stopped(train, on_call, tmp_path):
    """A run that Ctrl-C stopped, with the checkpoints of steps 25 and 28."""
    on_call(Tagger, "forward", 28, lambda *_: signal.raise_signal(signal.SIGINT))
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        train(epochs=3, trainer={"save_steps": 5})
    signal.signal(signal.SIGINT, before)
    return tmp_path / "run"


@pytest.mark.parametrize("processes", [1, 2])
def test_after_kills_at_random_moments_the_weights_are_the_same(processes, command, contrary, tmp_path, pytestconfig):
    settings = {"dev": contrary, "learning_rate": 1e-3, "head_learning_rate": 2e-3, "patience": 2}
    settings |= {"trainer__metric_for_best_model": "accuracy", "trainer__save_steps": 3}
    log, draws = tmp_path / "log", random.Random(processes)

    def begin(name):
        children = start([*command(name, **settings), "--resume"], log, processes)
        return children, wait_for((tmp_path / name / "checkpoints" / "run.json").exists)

    children, began = begin("whole")
    seconds = wait_for((tmp_path / "whole" / "config.json").exists) - began
    assert finish(children) == [0] * processes and "Stopping early" in log.read_text()
    for number in range(pytestconfig.getoption("kills")):
        children, _ = begin(f"run{number}")
        time.sleep(draws.uniform(0.3 if number == 1 else 0, 1.1) * seconds if number else 0)
        for child in children:
            child.kill()
        finish(children)
        again = start([*command(f"run{number}", **settings), "--resume"], log, processes)
        assert finish(again) == [0] * processes, log.read_text()
        assert_same_run(tmp_path / f"run{number}", tmp_path / "whole")
    print({text: log.read_text().count(text) for text in ("Resuming from", "is finished")})


@pytest.mark.parametrize(("number", "processes"), [(signal.SIGINT, 1), (signal.SIGTERM, 2)])
def test_a_signal_to_one_process_saves_and_says_how_to_go_on(number, processes, command, tmp_path):
    log = tmp_path / "log"
    children = start(command(epochs=6), log, processes)
    wait_for(lambda: log.exists() and "Epoch 1" in log.read_text())
    os.kill(children[-1].pid, number)
    assert finish(children) == [128 + number] * processes
    assert log.read_text().count("and saved. To go on") == 1
    assert (
        finish(start(["train", "--resume", "--output", tmp_path / "run"], log, processes)) == [0] * processes
        and "Resuming from" in log.read_text()
    )
    finish(start(command("whole", epochs=6), log, processes))
    assert_same_run(tmp_path / "run", tmp_path / "whole")
    assert not (tmp_path / "run" / "checkpoints").exists()


@pytest.mark.parametrize("evaluation", [1, 3])
@pytest.mark.parametrize(
    "settings", [{"trainer": {"eval_on_start": True}}, {"lora_rank": 2, "trainer": {"gradient_accumulation_steps": 2}}]
)
def test_a_stop_during_an_evaluation_does_not_skip_it(evaluation, settings, train, on_call, tmp_path):
    train("whole", epochs=2.5, **settings)
    on_call(Pipeline, "predict", evaluation, lambda *_: signal.raise_signal(signal.SIGTERM))
    with pytest.raises(SystemExit, match="143"):
        train(epochs=2.5, **settings)
    train(epochs=2.5, resume=True)
    assert_same_run(tmp_path / "run", tmp_path / "whole")


def test_resuming_a_finished_run_changes_nothing(train, tmp_path):
    metrics = train(epochs=1)
    before = snapshot(tmp_path)
    assert train(epochs=1, resume=True) == metrics
    with pytest.raises(TaggerError, match=r"its epochs was 1\.0, not 2\.0"):
        train(epochs=2, resume=True)
    assert snapshot(tmp_path) == before


def test_other_data_or_settings_are_refused_by_name(stopped, train, people, write):
    other, before = write("b.conll", people.read_text().replace("Mira", "Myra", 1)), snapshot(stopped)
    assert [path.name for path in checkpoints.Checkpoints(stopped).all()] == ["checkpoint-25", "checkpoint-28"]
    for change, message in (
        ({"seed": 1}, "its seed was 42, not 1"),
        ({"trainer": {"weight_decay": 0.5}}, "its trainer.weight_decay was not set, not 0.5"),
        ({"patience": 3}, "its patience was None, not 3"),
        ({"train": other}, "other train data"),
        ({"dev": other}, "other dev data"),
        ({"test": other}, "no test data"),
        ({"resume": False}, "holds an unfinished run"),
    ):
        with pytest.raises(TaggerError, match=message):
            train(**{"epochs": 3, "resume": True, **change})
    assert snapshot(stopped) == before
    assert train(epochs=3, resume=True, train=write("moved.conll", people.read_text()))["train"]["best_epoch"]


@pytest.mark.parametrize("name", ["optimizer.pt", "model.safetensors", "checksums.json"])
def test_a_damaged_checkpoint_gives_way_to_the_one_before(name, stopped, train, capsys, tmp_path):
    file = stopped / "checkpoints" / "checkpoint-28" / name
    file.write_bytes(file.read_bytes()[:-1] + b"?")
    train(epochs=3, resume=True)
    assert f"checkpoint-28 is damaged, and is passed over: {name}" in capsys.readouterr().err
    train("whole", epochs=3)
    assert_same_run(stopped, tmp_path / "whole")


def test_a_damaged_checkpoint_is_not_kept_in_place_of_a_sound_one(stopped, train, monkeypatch):
    (stopped / "checkpoints" / "checkpoint-28" / "optimizer.pt").unlink()
    with monkeypatch.context() as patched, pytest.raises(TaggerError, match="the disk is full"):
        patched.setattr(os, "fsync", full_disk)
        train(epochs=3, resume=True)
    assert train(epochs=3, resume=True)["dev"]["f1"] > 0.5


def test_an_encoder_that_has_changed_is_refused(train, on_call, tmp_path):
    settings = {"model": tiny.save_encoder(tmp_path / "encoder"), "patience": 5}
    on_call(Tagger, "forward", 3, lambda *_: signal.raise_signal(signal.SIGTERM))
    with pytest.raises(SystemExit):
        train(**settings)
    with pytest.raises(TaggerError, match="its patience was 5, not None"):
        train(resume=True, **settings | {"patience": None})
    tiny.save_encoder(tmp_path / "encoder", kind="unigram")
    with pytest.raises(TaggerError, match="the tokenizer or the layers"):
        train(resume=True, **settings)


def test_a_run_that_could_not_start_does_not_block_its_correction(train):
    with pytest.raises(TaggerError, match="cannot start"):
        train(resume=True, trainer={"lr_scheduler_type": "cosine_with_min_lr"})
    assert train(resume=True, epochs=1)["train"]["steps"]


def test_a_signal_while_the_model_is_saved_lets_it_finish_and_then_stops_the_caller(train, on_call, tmp_path):
    on_call(checkpoints.Checkpoints, "prune", 2, lambda *_: signal.raise_signal(signal.SIGTERM))
    with pytest.raises(SystemExit):
        train(epochs=1)
    assert (tmp_path / "run" / "config.json").exists()


def test_only_damaged_checkpoints_are_not_silently_dropped(stopped, train):
    for file in stopped.glob("checkpoints/*/optimizer.pt"):
        file.unlink()
    with pytest.raises(TaggerError, match=r"Each checkpoint .* is damaged"):
        train(epochs=3, resume=True)


def test_a_full_disk_loses_nothing(stopped, train, monkeypatch, capsys, tmp_path):
    with monkeypatch.context() as patched, pytest.raises(TaggerError, match=r"the disk is full.*--resume"):
        patched.setattr(os, "fsync", full_disk)
        train(epochs=3, resume=True)
    assert "the disk is full. Training goes on" in capsys.readouterr().err
    train(epochs=3, resume=True)
    assert "checkpoint-28" in capsys.readouterr().err
    train("whole", epochs=3)
    assert_same_run(stopped, tmp_path / "whole")


def test_the_best_model_outlives_a_nan_loss(train, on_call, people, tmp_path):
    on_call(Tagger, "forward", 50, lambda tagger: tagger.decoder.crf.transitions.data.fill_(torch.nan))
    with pytest.raises(TaggerError, match=r"Lower the learning_rate.*best-so-far"):
        train(trainer={"save_steps": 1})
    assert hf_tagger.evaluate(tmp_path / "run" / "best-so-far", people)["f1"] > 0.5
    assert train(resume=True)["dev"]["f1"] > 0.95


def test_a_second_run_in_a_folder_is_refused(train, tmp_path):
    with claimed(tmp_path / "run"), pytest.raises(TaggerError, match="Another run is training"):
        train(overwrite=True)


@pytest.mark.parametrize("fails_in", ["forward", "backward"])
def test_out_of_memory_gives_smaller_passes_and_the_same_weights(fails_in, train, monkeypatch, capsys, tmp_path):
    settings = {"model": tiny.save_encoder(tmp_path / "encoder", hidden_dropout_prob=0.0), "batch_pieces": 160}
    settings |= {"precision": "fp32", "trainer": {"max_steps": 3, "optim": "sgd", "gradient_accumulation_steps": 2}}
    train("whole", learning_rate=0.5, **settings)
    original, calls = Tagger.piece_scores, iter(range(1000))

    def fail(_=None):
        raise torch.OutOfMemoryError

    def piece_scores(self, input_ids, *inputs):
        result = original(self, input_ids, *inputs)
        if next(calls) >= 3 and len(input_ids) > 2:
            if fails_in == "forward" or not result.requires_grad:
                fail()
            result.register_hook(fail)
        return result

    monkeypatch.setattr(Tagger, "piece_scores", piece_scores)
    train(learning_rate=0.5, **settings)
    assert "2 rows at a time" in capsys.readouterr().err
    assert_close(weights(tmp_path / "run"), weights(tmp_path / "whole"))
    monkeypatch.setattr(Tagger, "piece_scores", lambda *_, **__: fail())
    with pytest.raises(TaggerError, match="Even one row"):
        train("never")
