"""Semantic roles, whose data has a sentence once for each predicate, through every command."""

import json

import numpy as np
import pytest

import hf_tagger
from hf_tagger import TaggerError
from hf_tagger.corpus.sentence import Sentence
from hf_tagger.training.data import load_data
from hf_tagger.training.preparing import prepare
from hf_tagger.training.recipe_files import load_recipe

WORDS = ["Mira", "saw", "Omar", "leave"]
WANTED = {1: ["B-ARG0", "B-V", "B-ARG1", "I-ARG1"], 3: ["O", "O", "B-ARG0", "B-V"]}
RECORDS = [{"tokens": WORDS, "predicate": place, "tags": tags} for place, tags in WANTED.items()]
BY_V = [{"tokens": WORDS, "tags": tags} for tags in WANTED.values()]


@pytest.fixture(scope="module")
def roles(train):
    return train("srl", train=RECORDS * 40, dev=RECORDS, window=None)


def columns(head):
    """A column file, with the line `head` above each sentence."""
    lines = (
        [*filter(None, [head.format(place=place, word=WORDS[place])]), *map("\t".join, zip(WORDS, tags, strict=True))]
        for place, tags in WANTED.items()
    )
    return "".join("\n".join(own) + "\n\n" for own in lines)


def test_the_roles_follow_the_predicate(roles, train):
    for folder in (roles, train("srl-bilstm", train=RECORDS * 40, dev=RECORDS)):
        tagger = hf_tagger.pipeline(folder)
        assert tagger.tag({"tokens": WORDS, "predicate": place} for place in WANTED) == list(WANTED.values())
        assert [one["word"] for one in tagger(WORDS, predicate=np.int64(3))] == ["Omar", "leave"]
    for bad in (4, -1, "saw", "9" * 5000, True, None):
        with pytest.raises(TaggerError, match="predicate"):
            tagger(WORDS, predicate=bad)


def test_v_stays_unscored_when_training_goes_on(roles, train):
    more = train(model=roles, train=RECORDS, dev=RECORDS, epochs=1, learning_rate=0)
    scores = hf_tagger.evaluate(more, BY_V, rules=[{"label": "X", "phrases": ["x"]}])
    assert (scores["f1"], scores["support"]) == (1, 3)


def test_the_end_of_a_long_sentence_sees_the_predicate(roles):
    tagger, words = hf_tagger.pipeline(roles, precision="fp32"), WORDS + ["the"] * 300
    sentences = [Sentence(words, fields={"predicate": place}) for place in WANTED]
    first, second = (next(tagger.emissions([one]))[-1] for one in sentences)
    assert not np.array_equal(first, second)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.conll", columns("")),
        ("b.conll", columns("# predicate = {place}")),
        ("c.conll", columns("# predicate = {word}")),
        ("d.jsonl", "".join(json.dumps(one) + "\n" for one in BY_V)),
        ("e.csv", "tokens,tags\n" + "".join(f"{' '.join(WORDS)},{' '.join(tags)}\n" for tags in WANTED.values())),
    ],
    ids=["tags", "position", "word", "records", "sheet"],
)
def test_predict_finds_the_predicate_wherever_evaluate_does(roles, cli, write, name, content):
    file = write(name, content)
    assert [json.loads(line)["tags"] for line in cli("predict", roles, file).stdout.splitlines()] == [*WANTED.values()]
    assert hf_tagger.evaluate(roles, file)["f1"] == 1


def test_the_tags_of_several_predicates_name_none(roles):
    with pytest.raises(TaggerError, match="position of a predicate"):
        hf_tagger.pipeline(roles)({"tokens": WORDS, "first": WANTED[1], "second": WANTED[3]})


def test_score_and_compare_can_leave_v_out(cli, write):
    gold = write("gold.conll", columns(""))
    guess = write("guess.conll", columns("").replace("B-ARG0", "O"))
    counted = cli("score", gold, guess, "--json")
    assert (json.loads(counted.stdout)["recall"], "--unscored V" in counted.stderr) == (3 / 5, True)
    assert json.loads(cli("score", gold, guess, "--json", "--unscored", "V").stdout)["recall"] == 1 / 3
    assert hf_tagger.compare(gold, guess, gold, unscored=["V"])["a"]["recall"] == 1 / 3
    with pytest.raises(TaggerError, match="`unscored` does not go with bare lists"):
        hf_tagger.score([WANTED[1]], [WANTED[1]], unscored=["V"])


@pytest.mark.parametrize("name", ["next.jsonl", "next.json"])
def test_each_predicate_is_a_suggestion_that_can_be_trained_on(roles, tmp_path, name):
    assert len(hf_tagger.suggest(roles, BY_V * 2, output=tmp_path / name)) == 2
    assert hf_tagger.evaluate(roles, tmp_path / name)["f1"] == 1
    assert [one.fields["predicate"] for one in hf_tagger.suggest(roles, RECORDS, exclude=[BY_V[:1]])] == [3]
    with pytest.raises(TaggerError, match="no text that is not already labelled"):
        hf_tagger.suggest(roles, RECORDS, exclude=tmp_path / name)


def test_a_model_that_cannot_see_the_predicate_is_refused(roles, train, tmp_path):
    for recipe in (None, "id-cnn"):
        with pytest.raises(TaggerError, match="hf-tagger train srl"):
            train(recipe, train=BY_V * 9, dev=BY_V)
    with pytest.raises(TaggerError, match="--student srl"):
        hf_tagger.distill(roles, student="id-cnn", train=RECORDS, dev=RECORDS, output=tmp_path)


def test_role_data_is_known_by_its_field_and_when_only_a_sample_is_held(train, monkeypatch):
    monkeypatch.setattr("hf_tagger.training.data._SAMPLE_WORDS", 50)  # Every second record.
    no_v = [{**one, "tags": [tag.replace("B-V", "O") for tag in one["tags"]]} for one in RECORDS]
    with pytest.raises(TaggerError, match="hf-tagger train srl"):
        train(train=no_v * 9, dev=no_v)
    relations = [{"tokens": WORDS, "predicate": name, "tags": ["B-PER", "O", "B-PER", "O"]} for name in ("saw", "met")]
    assert hf_tagger.pipeline(train(train=relations, dev=relations, epochs=1)).labels == ["PER"]


def test_fixed_shapes_are_as_wide_as_the_data_and_not_the_window(encoder, monkeypatch, tmp_path):
    monkeypatch.setattr("hf_tagger.training.preparing.is_tpu", lambda device: True)
    recipe = load_recipe("srl", {"train": RECORDS * 9, "dev": RECORDS, "model": encoder, "output": tmp_path})
    trainer = prepare(recipe, load_data(recipe))
    assert {tuple(batch["input_ids"].shape) for batch in trainer.get_train_dataloader()} == {(8, 32)}


def test_a_column_may_mark_the_predicate_instead(train):
    marked = [{**one, "mark": [tag == "B-V" for tag in one["tags"]]} for one in BY_V]
    settings = {"embedders": ["words", {"type": "column", "name": "mark"}], "context_layer": "bilstm", "column": "tags"}
    assert hf_tagger.pipeline(train(train=marked * 40, dev=marked, **settings)).tag(marked) == [*WANTED.values()]


def test_an_audit_judges_each_predicate_by_itself(encoder):
    wrong = {"tokens": WORDS, "tags": ["B-ARG0", "O", "O", "B-V"]}
    settings = {"epochs": 8, "batch_pieces": 64, "learning_rate": 3e-3, "head_learning_rate": 1e-2}
    found = hf_tagger.audit([wrong, *BY_V * 40], model=encoder, folds=2, **settings)
    assert [one["index"] for one in found if one["given"] != one["proposed"]] == [0]
