import json

import pytest

import hf_tagger
from hf_tagger.corpus.schemes import BIO
from hf_tagger.training.composing import wants_encoder
from hf_tagger.training.recipe_files import load_recipe


@pytest.fixture(scope="session")
def records(people):
    """`people`, with something like parts of speech, and the first word outside a name as the predicate."""
    found = []
    for one in hf_tagger.read_corpus(people):
        tags = BIO.encode(one.spans, len(one.words))
        parts = ["NAME" if word.istitle() else "WORD" if word.isalpha() else "MARK" for word in one.words]
        found.append({"tokens": list(one.words), "pos": parts, "predicate": tags.index("O"), "tags": tags})
    return found


@pytest.fixture(scope="session")
def data(records, tmp_path_factory):
    path = tmp_path_factory.mktemp("records") / "people.jsonl"
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


@pytest.fixture(scope="session")
def train(data, encoder, tmp_path_factory):
    """Trains a recipe briefly, and gives its folder."""

    def run(recipe=None, **settings):
        usual = {
            "train": data,
            "dev": data,
            "epochs": 5,
            "batch_pieces": 64,
            "window": 32,
            "trainer.eval_strategy": "no",
        }
        if wants_encoder(load_recipe(recipe, settings)):
            usual |= {"model": encoder, "epochs": 8, "learning_rate": 3e-3, "head_learning_rate": 1e-2}
        settings = usual | {"output": tmp_path_factory.mktemp("run")} | settings
        hf_tagger.train(recipe, **settings)
        return settings["output"]

    return run
