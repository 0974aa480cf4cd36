import json
import random
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqeval import scheme as seqeval_schemes
from seqeval.metrics import classification_report

from hf_tagger import TaggerError, score
from hf_tagger.corpus.schemes import SCHEMES


def tags(*sentences):
    return [sentence.split() for sentence in sentences]


def assert_equals_seqeval(scores, gold, predicted, **mode):
    with warnings.catch_warnings(action="ignore"):
        report = classification_report(gold, predicted, output_dict=True, zero_division=0, **mode)
    ours = {**scores["per_type"], "micro avg": scores, "macro avg": scores["macro"]}
    assert set(ours) == set(report) - {"weighted avg"}
    for name, row in ours.items():
        expected = [report[name][key] for key in ("precision", "recall", "f1-score")]
        assert [row[key] for key in ("precision", "recall", "f1")] == pytest.approx(expected)


def both_ways(*sides, **options):
    """The scores of bare tag lists, and those of the same tags with words."""
    with_words = ([{"tokens": ["a"] * len(tags), "tags": tags} for tags in side] for side in sides)
    return score(*sides, **options), score(*with_words, **options)


@given(
    st.sampled_from(list(SCHEMES)), st.sampled_from(list(SCHEMES)), st.sampled_from(["strict", "conlleval"]), st.data()
)
def test_tag_lists_score_as_sentences_do(gold_scheme, predicted_scheme, mode, data):
    gold, _ = noisy(gold_scheme, data)
    choices = st.sampled_from(SCHEMES[predicted_scheme].tag_set(["A", "B"]))
    first, second = both_ways(gold, [[data.draw(choices) for _ in tags] for tags in gold], mode=mode)
    assert first == second


def noisy(name, data):
    tag = st.sampled_from(SCHEMES[name].tag_set(["A", "B"]))
    pairs = data.draw(st.lists(st.lists(st.tuples(tag, tag), min_size=1, max_size=8), min_size=1, max_size=4))
    valid = [SCHEMES[name].encode([(0, 2, "A")], 2)]
    return ([[pair[side] for pair in sentence] for sentence in pairs] + valid for side in (0, 1))


@given(st.sampled_from(["BIO", "IOB1", "IOE2", "BIOES"]), st.data())
def test_default_mode_equals_seqeval(name, data):
    gold, predicted = noisy(name, data)
    for scores in both_ways(gold, predicted):
        assert_equals_seqeval(scores, gold, predicted)


@given(st.sampled_from([("BIO", "IOB2"), ("IOE2", "IOE2"), ("BIOES", "IOBES"), ("BILOU", "BILOU")]), st.data())
def test_strict_mode_equals_seqeval(names, data):
    gold, predicted = noisy(names[0], data)
    for scores in both_ways(gold, predicted, mode="strict", scheme=names[0]):
        assert_equals_seqeval(scores, gold, predicted, mode="strict", scheme=getattr(seqeval_schemes, names[1]))


def test_the_mode_decides_and_is_named(cli, write):
    path = write("a.txt", "Mira B-PER I-PER\nBerg I-PER I-PER\n")
    assert "F1 100.00 (95% interval 100.00 to 100.00), conlleval mode" in cli("score", path).stdout
    assert "F1 0.00 (95% interval 0.00 to 0.00), strict mode (BIO)" in cli("score", path, "--mode", "strict").stdout


def test_word_labels_are_scored_by_accuracy():
    scores = score(tags("VB NN"), tags("RB NN"))
    assert (scores["accuracy"], scores["f1"], scores["mode"]) == (0.5, 0.5, "word labels")


def test_tag_lists_of_any_kind():
    assert score(([1, 0], (1,)), [np.array([1, 0]), np.array([0])], labels=["O", "B-X"])["recall"] == 0.5
    with pytest.raises(TaggerError, match="sentence 2 has 1 gold and no predicted"):
        score(tags("O", "O"), tags("O"))


def test_odd_tags():
    assert score(tags("U-LOC U-LOC"), tags("U-LOC U-LOC"))["support"] == 2
    assert list(score(tags("B-first-name"), tags("O"))["per_type"]) == ["first-name"]
    nothing = score(tags("O O"), tags("O O"))
    assert [nothing[key] for key in ("precision", "recall", "f1", "accuracy")] == [0, 0, 0, 1]


def test_schemes_may_differ():
    for mode in ("conlleval", "strict"):
        scores = score(tags("B-A E-A O S-A"), tags("B-A I-A O B-A"), mode=mode)
        assert (scores["f1"], scores["accuracy"]) == (1, 1)


def test_partial_credit():
    gold = tags("B-A O B-A O B-A I-A O B-A I-A O B-A O")
    found = tags("B-A O B-B O B-A B-A O O B-B O O B-B")
    scores = score(gold, found)
    assert scores["mistakes"] == {"missed": 1, "spurious": 2, "wrong type": 2, "wrong boundary": 1}
    assert {name: row["recall"] for name, row in scores["partial"].items()} == {
        "boundary": 0.4,
        "type": 0.4,
        "overlap": 0.8,
    }


def test_unseen_recall(write):
    gold = write("gold.conll", "Mira B-PER\nand O\nLi B-PER\nand O\nOmar B-PER\n")
    found = write("found.conll", "Mira B-PER\nand O\nLi B-PER\nand O\nOmar O\n")
    assert score(gold, found, train=write("t.conll", "Mira B-LOC\nLi O\n"))["unseen"] == {"recall": 0.5, "support": 2}


def test_interval_agrees_with_the_binomial_one():
    draws = random.Random(1)
    scores = score([["NN"]] * 2500, [["NN" if draws.random() < 0.8 else "VB"] for _ in range(2500)])
    margin = 1.96 * (scores["f1"] * (1 - scores["f1"]) / 2500) ** 0.5
    expected = [scores["f1"] - margin, scores["f1"] + margin]
    assert [scores["interval"]["low"], scores["interval"]["high"]] == pytest.approx(expected, abs=0.003)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a O\nx O\n\nc B-X\n", r"gold\.conll, line 2 has 'b', but .*found\.conll, line 2 has 'x'"),
        ("a O\nb O\nc B-X\n", r"the sentence ends at .*gold\.conll, line 2, but .*line 3 has 'c'"),
        ("a O\nb O\n", r"found\.conll ends after 1 sentences.*gold\.conll, line 4"),
    ],
)
def test_words_that_do_not_line_up_are_refused(content, message, write):
    with pytest.raises(TaggerError, match=message):
        score(write("gold.conll", "a O\nb O\n\nc B-X\n"), write("found.conll", content))


def test_one_text_cut_in_two_ways_is_scored_by_offsets():
    gold = [{"text": "Oslo-based K-9", "spans": [[0, 4, "LOC"], [11, 14, "ORG"]]}]
    found = [{"text": "Oslo-based K-9", "tokens": ["Oslo-based", "K-9"], "tags": ["B-LOC", "B-ORG"]}]
    assert [row["f1"] for row in score(gold, found)["per_type"].values()] == [0, 1]


def test_gold_labels_that_predictions_carry_along_are_not_scored(write):
    record = {"text": "Mira", "label": [[0, 4, "PER"]]}
    found = write("found.jsonl", json.dumps({**record, "tokens": ["Mira"], "tags": ["O"], "spans": []}))
    assert score(write("gold.jsonl", json.dumps(record)), found, column="label")["f1"] == 0


def test_one_column_of_tags_is_not_enough(cli, write):
    assert "second file" in cli("score", write("a.conll", "Mira B-PER\nleft O\n"), code=2).stderr


def test_published_figures(corpora):
    scores = score(corpora / "conlleval" / "output.txt")
    assert [round(100 * scores[key], 2) for key in ("precision", "recall", "f1", "accuracy")] == [
        68.83,
        80.83,
        74.35,
        84.08,
    ]
    for name, f1 in (("uh_ritual", 41.86), ("spinningbytes.txt", 40.78), ("arcada", 39.98)):
        assert round(100 * score(corpora / "wnut17/test.conll", corpora / "wnut17/systems" / name)["f1"], 2) == f1


def test_unscored_labels_leave_strict_mode_strict_and_count_in_no_word_accuracy():
    def scored(gold, predicted, **options):
        return score(*([{"tokens": ["a", "b", "c"], "tags": tags.split()}] for tags in (gold, predicted)), **options)

    roles = "B-ARG0 B-V B-ARG1", "I-ARG0 B-V B-ARG1"
    assert scored(*roles, unscored=["V"])["recall"] == 1
    assert scored(*roles, unscored=["V"], mode="strict")["recall"] == 0.5
    assert scored("NOUN PUNCT SYM", "PUNCT PUNCT SYM", unscored="SYM, PUNCT", task="words")["accuracy"] == 0
    assert scored("NOUN VERB SYM", "NOUN NOUN X", unscored="SYM", task="words")["accuracy"] == 0.5
