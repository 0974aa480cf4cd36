import os
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from hf_tagger.cli.main import main

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.register_profile("long", max_examples=3000, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--kills", type=int, default=2, help="how many runs the recovery test kills")


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Prepared data stays out of the user's cache, in child processes too."""
    import datasets

    os.environ["HF_DATASETS_CACHE"] = datasets.config.HF_DATASETS_CACHE = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def corpora():
    if not os.environ.get("HF_TAGGER_CORPORA"):
        pytest.skip("HF_TAGGER_CORPORA does not name the folder of public corpora")
    return Path(os.environ["HF_TAGGER_CORPORA"])


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def cli():
    def run(*arguments, code=0, input=None):
        result = CliRunner().invoke(main, list(map(str, arguments)), input=input, catch_exceptions=False)
        assert result.exit_code == code, result.stderr
        return result

    return run


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    import tiny

    return tiny.save_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="session")
def people(tmp_path_factory):
    """A corpus so regular that a tiny random encoder learns it."""
    names = ["Mira", "Tomas Berg", "Anna", "Li Wei", "Omar"]
    places = ["Oslo", "New York", "Lima", "Cape Town"]
    frames = ["{} left {} .", "We met {} in {} today .", "( {} ) , then , went to {}", "Did {} see {} ?"]

    def rows(frame, name, place):
        fillers = iter([(name, "PER"), (place, "LOC")])
        for word in frame.split():
            phrase, label = next(fillers) if word == "{}" else (word, None)
            for index, part in enumerate(phrase.split()):
                yield f"{part}\t{'BI'[index > 0]}-{label}\n" if label else f"{part}\tO\n"

    path = tmp_path_factory.mktemp("data") / "people.conll"
    path.write_text("".join("".join(rows(f, n, p)) + "\n" for f in frames for n in names for p in places))
    return path


@pytest.fixture(scope="session")
def model(tmp_path_factory, encoder, people):
    """The folder of a tiny tagger that has learned `people`."""
    import hf_tagger

    folder = tmp_path_factory.mktemp("model")
    settings = {"epochs": 12, "batch_pieces": 64, "window": 32, "learning_rate": 3e-3, "head_learning_rate": 1e-2}
    hf_tagger.train(train=people, dev=people, test=people, model=encoder, output=folder, **settings)
    return folder


@pytest.fixture(scope="session")
def tagger(model):
    import hf_tagger

    return hf_tagger.pipeline(model)


@pytest.fixture(scope="session")
def exported(tmp_path_factory, model, people):
    """The same tagger, exported in int8."""
    import hf_tagger

    folder = tmp_path_factory.mktemp("export")
    hf_tagger.export(model, folder, int8=True, data=people)
    return folder


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)
