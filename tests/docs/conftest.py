import os
from pathlib import Path

import pytest
from hub import Hub


@pytest.fixture(scope="module")
def hub(encoder, model):
    """It has tiny models under the names that the manual uses."""

    with Hub() as hub:
        for name in (
            "FacebookAI/roberta-base",
            "FacebookAI/xlm-roberta-base",
            "google-bert/bert-base-cased",
            "sentence-transformers/all-MiniLM-L6-v2",
        ):
            hub.add(name, Path(encoder))
        hub.add("dslim/bert-base-NER", model)
        yield hub
        hub.shutdown()


@pytest.fixture
def environment(hub, tmp_path):
    return os.environ | hub.environment(tmp_path / "home")
