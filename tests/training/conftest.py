import pytest

import hf_tagger

QUICK = {"epochs": 12, "batch_pieces": 64, "window": 32, "learning_rate": 3e-3, "head_learning_rate": 1e-2}


@pytest.fixture
def train(encoder, people, tmp_path):
    def run(name="run", **settings):
        usual = {"train": people, "dev": people, "model": encoder, "output": tmp_path / name}
        return hf_tagger.train(**{**QUICK, **usual, **settings})

    return run


@pytest.fixture
def command(encoder, people, tmp_path):
    def arguments(name="run", **settings):
        values = {**QUICK, "train": people, "model": encoder, "output": tmp_path / name, **settings}
        return ["train", *(f"--set={key.replace('__', '.')}={value}" for key, value in values.items())]

    return arguments


@pytest.fixture
def contrary(write):
    """Dev labels that contradict the training data, so the score falls as the model learns."""
    return write("dev.conll", "Mira O\nleft O\nOslo O\n. O\n")
