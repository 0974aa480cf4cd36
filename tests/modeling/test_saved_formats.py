"""Folders as each format version wrote them. They are never rewritten: a new version gets a folder of its own."""

import json
from pathlib import Path

import pytest

import hf_tagger
from hf_tagger.modeling.settings import FORMAT_VERSION
from hf_tagger.training.recipe_files import load_recipe


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
@pytest.mark.parametrize("kind", ["model", "export"])
def test_it_still_tags_as_it_did(version, kind):
    folder = Path(__file__).parent / "saved" / f"version-{version}"
    expected = json.loads((folder / "expected.json").read_bytes())
    found = hf_tagger.pipeline(folder / kind, "cpu", "fp32" if kind == "model" else "auto")(expected["text"])
    assert found == [{**one, "score": pytest.approx(one["score"], abs=0.01)} for one in expected[kind]] != []
    assert load_recipe(folder / "model" / "recipe.yaml", {}).decoder == "crf"


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
@pytest.mark.parametrize("kind", ["composed", "composed-export", "views", "dilated"])
def test_a_composed_tagger_still_gives_its_layers(version, kind):
    folder = Path(__file__).parent / "saved" / f"version-{version}"
    model = kind.removesuffix("-export")
    expected = json.loads((folder / f"{model}-expected.json").read_bytes())
    found = hf_tagger.pipeline(folder / kind, "cpu", "fp32" if kind == model else "auto").layers(expected["text"])
    for name, entities in expected["layers"].items():
        assert found[name] == [{**one, "score": pytest.approx(one["score"], abs=0.01)} for one in entities] != []
    assert load_recipe(folder / model / "recipe.yaml", {}).by_task().keys() == found.keys()
