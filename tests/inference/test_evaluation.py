import json

import pytest
from comparing import same_scores

from hf_tagger import TaggerError, evaluate


def test_the_reloaded_model_scores_as_it_did_in_training(model, people):
    saved = json.loads((model / "metrics.json").read_text())
    same_scores(evaluate(model, people, train=people), saved["test"], saved["dev"])
    assert saved["test"]["f1"] == 1


def test_labels_are_matched_by_name_and_a_new_one_is_a_miss(tagger, write, capsys):
    scores = evaluate(tagger, write("a.conll", "Mira S-PER\nleft S-ACT\nOslo S-LOC\n. O\n"))
    assert {label: row["recall"] for label, row in scores["per_type"].items()} == {"ACT": 0, "LOC": 1, "PER": 1}
    assert "counts as a miss: 'ACT'" in capsys.readouterr().err


def test_gold_spans_do_not_help_the_model_cut_words(tagger):
    scores = evaluate(tagger, [{"text": "Mira left Oslox.", "spans": [[0, 4, "PER"], [10, 14, "LOC"]]}])
    assert [row["recall"] for row in scores["per_type"].values()] == [0, 1]


def test_raw_text(tagger, write, people):
    path = write("a.conll", "# text = Mira left Oslo.\nMi B-PER\nra I-PER\nleft O\nOslo B-LOC\n. O\n")
    assert evaluate(tagger, path, raw_text=True)["f1"] == 1
    with pytest.raises(TaggerError, match="no raw text"):
        evaluate(tagger, people, raw_text=True)


def test_another_task_is_refused(tagger, write):
    with pytest.raises(TaggerError, match="has one label a word, but the model gives spans"):
        evaluate(tagger, write("a.conll", "the DT\ncat NN\n"))
