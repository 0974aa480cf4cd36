import json
import os
import shlex
import shutil
import subprocess
import sys

import pytest
from hub import READER, TOKEN, Stored
from huggingface_hub import constants

import hf_tagger
from hf_tagger import TaggerError

FILES = {"README.md", "config.json", "metrics.json", "model.safetensors", "recipe.yaml"}
FILES |= {"tokenizer.json", "tokenizer_config.json"}


def uploads(hub):
    return [path for method, path, _ in hub.requests if method == "PUT" or "/commit/" in path]


@pytest.fixture
def training(encoder, people, tmp_path):
    output = tmp_path / "my run; ls"
    return output, ["train", "--train", people, "--model", encoder, "--epochs", 1, "--output", output]


def test_only_the_model_goes_up_privately_in_one_commit(hub, cli, model, people, tmp_path):
    folder = shutil.copytree(model, tmp_path / "model")
    (folder / "checkpoints").mkdir()
    for name in (
        ".env",
        "train.conll",
        "predictions.jsonl",
        "training_args.bin",
        "checkpoints/config.json",
        "README.md",
    ):
        (folder / name).write_text("SECRET")
    with (folder / "recipe.yaml").open("a") as stream:
        stream.write("dev: https://host/SECRET.conll\ntrainer: {run_name: SECRET, warmup_steps: 3}\n")
    assert cli("push", folder, "me/people").stdout == f"{hub.url}/me/people\n"
    repo = hub.repos["me/people"]
    assert repo.private and len(repo.commits) == 1 and set(repo.files()) == FILES
    for content in repo.files().values():
        assert not any(secret.encode() in content for secret in ("SECRET", str(tmp_path.parent), people.name, TOKEN))
    assert b"warmup_steps: 3" in repo.files()["recipe.yaml"]


def test_visibility(hub, cli, model):
    cli("push", model, "open", "--public")
    assert not hub.repos["me/open"].private
    hub.requests.clear()
    assert "is public, so nothing is uploaded" in cli("push", model, "me/open", "--private", code=2).stderr
    assert not uploads(hub)
    assert "which is public" in cli("push", model, "me/open").stderr


def test_another_models_files_go_and_the_owners_stay(hub, model):
    hub.repos["me/old"] = Stored(private=True)
    hub.repos["me/old"].commit(
        {"model.onnx": b"old", "vocab.txt": b"old", "LICENSE": b"mine", "README.md": b"---\nlicense: mit\n---\n"}
    )
    hf_tagger.push(model, "me/old")
    assert set(hub.repos["me/old"].files()) == FILES | {"LICENSE"}
    assert hub.repos["me/old"].files()["README.md"].startswith(b"---\nlicense: mit\npipeline_tag")


def test_a_file_that_goes_during_training_is_still_not_named(hub, encoder, people, write, monkeypatch, tmp_path):
    from hf_tagger.training.trainer import TaggerTrainer

    monkeypatch.chdir(tmp_path)
    data, fit = write("data/patients", people.read_text()), TaggerTrainer.fit
    monkeypatch.setattr(TaggerTrainer, "fit", lambda *arguments: data.unlink() or fit(*arguments))
    hf_tagger.train(train="data/patients", model=encoder, epochs=1, push_to_hub="me/people")
    assert b"patients" not in b"".join(hub.repos["me/people"].files().values())


@pytest.mark.parametrize(("name", "message"), [("me/none", "hf auth login"), ("me/people@v9", "no such revision")])
def test_what_cannot_be_downloaded_is_explained(name, message, hub, model, monkeypatch, tmp_path):
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", hub.url + "/{repo_id}/resolve/{revision}/{filename}")
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    hub.add("me/people", model)
    with pytest.raises(TaggerError, match=message):
        hf_tagger.pipeline(name)


@pytest.mark.parametrize("part", ["/create", "/validate-yaml", "/preupload", "/lfs/", "/commit/"])
@pytest.mark.parametrize("status", [429, 500, 503, None])
def test_passing_trouble_is_tried_again(part, status, hub, model):
    hub.faults[part] = [status, status]
    hf_tagger.push(model, "me/people")
    assert len(hub.repos["me/people"].commits) == 1 and not hub.faults[part]


@pytest.mark.parametrize(
    ("token", "message"), [("hf_wrong", "not valid"), (READER, "may not write"), ("", "needs a token")]
)
def test_train_checks_the_token_first(token, message, hub, cli, training, monkeypatch):
    monkeypatch.setattr("hf_tagger.publishing.hub.get_token", lambda: token)
    hub.repos["me/people"] = Stored(private=True)
    errors = cli(*training[1], "--push-to-hub", "me/people", code=2).stderr
    assert message in errors and "Training" not in errors and not training[0].exists()


@pytest.mark.parametrize(
    ("status", "message"), [(403, "may not write"), (429, "limiting"), (502, "502"), (None, "isconnected")]
)
def test_a_failed_upload_leaves_the_model_and_the_command(status, message, hub, cli, training):
    hub.faults["/commit/"] = [status] * 50
    errors = cli(*training[1], "--push-to-hub", "me/people", "--public", code=2).stderr
    assert message in errors and TOKEN not in errors and not hub.repos["me/people"].commits
    hub.faults.clear()
    cli(*shlex.split(errors.splitlines()[-1])[1:])
    assert set(hub.repos["me/people"].files()) == FILES and not hub.repos["me/people"].private


def test_mistakes_make_no_repo(hub, model, encoder, tmp_path):
    for folder, name, message in (
        (tmp_path, "me/x", "no config"),
        (encoder, "me/x", "not made by"),
        (model, "a b/c/d", "name"),
    ):
        with pytest.raises(TaggerError, match=message):
            hf_tagger.push(folder, name)
    assert not hub.requests


_USER = """
import json, re, sys, hf_tagger
from huggingface_hub import hf_hub_download
first, people, output = sys.argv[1:]
card = open(hf_hub_download("me/people", "README.md", revision=first)).read()
for code in re.findall("```python(.*?)```", card, re.S):
    exec(code)
taggers = [hf_tagger.pipeline("me/people", revision=first), *map(hf_tagger.pipeline, ["me/people", "me/fast"])]
print(json.dumps([[entity["word"] for entity in tagger("Mira left Oslo.")] for tagger in taggers]))
hf_tagger.train(train=people, model=f"me/people@{first}", output=output, epochs=0.2, overwrite=True)
"""


def test_a_composed_tagger_goes_up_whole_and_without_its_paths(hub, people, write, tmp_path):
    embedders = ["words", {"type": "gazetteer", "file": write("SECRET/places.txt", "Oslo\n")}]
    hf_tagger.train(train=people, embedders=embedders, epochs=1, output=tmp_path / "model", push_to_hub="me/small")
    files = hub.repos["me/small"].files()
    assert b"SECRET" not in b"".join(files.values()) and b"gazetteer" in files["recipe.yaml"]
    for name, content in files.items():
        write(f"copy/{name}", content)
    found = [hf_tagger.pipeline(tmp_path / name).nbest("Mira left Oslo.") for name in ("model", "copy")]
    assert found[0] == found[1]


def test_round_trip_by_revision_and_then_offline(hub, cli, model, exported, people, write, tmp_path):
    hf_tagger.push(model, "me/people")
    first = hub.repos["me/people"].sha("main")
    later = shutil.copytree(model, tmp_path / "later")
    cli("rules", later, write("rules.yaml", "- {label: VERB, phrases: left}"))
    hf_tagger.push(later, "me/people")
    hf_tagger.push(exported, "me/fast")
    assert str(model.parent).encode() not in b"".join(hub.repos["me/fast"].files().values())
    for offline in "01":
        hub.requests.clear()
        environment = os.environ | hub.environment(tmp_path / "home") | {"HF_HUB_OFFLINE": offline}
        command = [sys.executable, "-c", _USER, first, people, tmp_path / "tuned"]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        *printed, last = done.stdout.splitlines()
        assert json.loads(last) == [["Mira", "Oslo"], ["Mira", "left", "Oslo"], ["Mira", "Oslo"]]
        assert len(printed) == 2 and all("'PER'" in line and "'LOC'" in line for line in printed)
    assert not hub.requests
    assert "base_model: me/people\n" in (tmp_path / "tuned" / "README.md").read_text()
