import json
from pathlib import Path
from statistics import fmean, stdev

from hf_tagger.training.recipe_files import load_recipe
from hf_tagger.training.shipped import shipped_recipes


def test_sweep_resumes_and_notices_changes(cli, encoder, people, write, tmp_path):
    data = write("a.conll", people.read_text())
    command = ["sweep", "--train", data, "--model", encoder, "--epochs", 2, "--output", tmp_path / "sweep"]
    command += ["--set", "batch_pieces=64", "--set", "window=32", "--vary", "decoder=crf,softmax"]
    cli(*command, "--seeds", "1")
    more = cli(*command, "--seeds", "1,2", "--json")
    assert more.stderr.count("already done") == more.stderr.count("Saved the model") == 2
    results = json.loads(more.stdout)["results"]
    assert [result["settings"] for result in results] == [{"decoder": "crf"}, {"decoder": "softmax"}]
    dev = [json.loads(Path(folder, "metrics.json").read_text())["dev"] for folder in results[0]["folders"]]
    values = [scores["f1"] for scores in dev]
    assert results[0]["dev"] == {"mean": fmean(values), "stdev": stdev(values), "values": values}
    assert dev[0]["words"] == dev[1]["words"]

    again = cli(*command, "--seeds", "1,2")
    assert "Saved" not in again.stderr and f"{100 * fmean(values):.2f} ± {100 * stdev(values):.2f}" in again.stdout
    data.write_text(people.read_text().replace("Mira", "Myra"))
    assert "already done" not in cli(*command, "--seeds", "1").stderr


def test_sweep_checks_every_value_first(cli, people, tmp_path):
    result = cli("sweep", "--train", people, "--vary", "decoder=crf,nope", "--output", tmp_path, code=2)
    assert "decoder is 'nope'" in result.stderr and not list(tmp_path.iterdir())


def test_recipes_are_listed_and_their_copies_mean_the_same(cli, tmp_path):
    assert [line.split()[0] for line in cli("recipes").stdout.splitlines()] == list(shipped_recipes())
    for name in shipped_recipes():
        copy = tmp_path / f"{name}.yaml"
        cli("recipes", name, "--output", copy)
        assert load_recipe(copy, {}) == load_recipe(name, {})
        assert copy.read_text() == cli("recipes", name).stdout
    assert "already exists" in cli("recipes", "wnut17", "--output", copy, code=2).stderr
