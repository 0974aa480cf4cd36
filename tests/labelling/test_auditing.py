import json
from itertools import product

import numpy as np
import pytest

import hf_tagger
from hf_tagger.decoding.decoder import Transitions
from hf_tagger.labelling.suspicion import margins

QUICK = ["--set", "batch_pieces=64", "--set", "learning_rate=3e-3", "--set", "head_learning_rate=1e-2", "--epochs", 8]


@pytest.mark.parametrize("seed", range(10))
def test_the_margins_add_up_to_what_the_best_path_gains(seed):
    draws = np.random.default_rng(seed)
    steps = Transitions(draws.normal(size=3), draws.normal(size=(3, 3)), draws.normal(size=3))
    emissions, paths = draws.normal(size=(5, 3)), np.array(list(product(range(3), repeat=5)))
    scores = emissions[range(5), paths].sum(1) + steps.between[paths[:, :-1], paths[:, 1:]].sum(1)
    scores += steps.start[paths[:, 0]] + steps.end[paths[:, -1]]
    given = np.argsort(scores)[seed * 20]
    runs = margins(emissions, steps, np.eye(3, dtype=bool)[paths[given]])
    assert sum(margin for *_, margin in runs) == pytest.approx(scores.max() - scores[given])
    differs = [word for start, end, _ in runs for word in range(start, end)]
    assert differs == np.flatnonzero(paths[given] != paths[scores.argmax()]).tolist()


def test_planted_errors_come_first(people, encoder, cli, write, browser, tmp_path):
    blocks = people.read_text().split("\n\n")
    blocks[1] = blocks[1].replace("B-PER", "O")
    blocks[22] = blocks[22].replace("B-LOC", "B-PER")
    blocks[45] = blocks[45].replace("I-PER", "O")
    blocks[62] = blocks[62].replace("B-LOC", "B-<img/src=x>")
    data, output, report = write("a.conll", "\n\n".join(blocks)), tmp_path / "found.jsonl", tmp_path / "found.html"
    cli("audit", data, "--model", encoder, "--output", output, "--report", report, "--folds", 2, *QUICK)
    records = [json.loads(line) for line in output.read_text().splitlines()]
    assert sorted(one["index"] for one in records) == list(range(80))
    assert {one["index"] for one in records[:4]} == {1, 22, 45, 62}
    scores = [one["score"] for one in records]
    assert scores == sorted(scores, reverse=True) and 0 <= scores[-1] < 0.5 < scores[3] <= 1
    missing = next(one for one in records if one["index"] == 1)
    assert (missing["file"], missing["line"], missing["text"]) == (str(data), 6, "Mira left New York .")
    assert missing["proposed"] == [{"start": 0, "end": 4, "label": "PER", "text": "Mira"}, *missing["given"]]
    page = browser.new_page()
    page.goto(report.as_uri())
    assert "<img/src=x>" in page.locator("#list .gold bdi").all_inner_texts()
    assert page.locator("img").count() == 0


def test_a_mistake_is_named_before_any_training(people, cli, tmp_path):
    assert "would be lost" in cli("audit", people, "--output", people, code=2).stderr
    assert "cannot be written" in cli("audit", people, "--output", tmp_path, code=2).stderr
    assert "from 2 to" in cli("audit", people, "--folds", 1, code=2).stderr
    with pytest.raises(hf_tagger.TaggerError, match="cannot be set"):
        hf_tagger.audit(people, dev=people)
