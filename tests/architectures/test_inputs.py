"""What embedders read besides the words: columns, term lists and files of vectors."""

import gzip
import json

import dill
import numpy as np
import pytest

import hf_tagger
from hf_tagger import TaggerError
from hf_tagger.corpus.inputs import column_of
from hf_tagger.corpus.sentence import Sentence
from hf_tagger.encoding.features import gazetteer, shape
from hf_tagger.encoding.word_encoder import Lexicon
from hf_tagger.modeling.embedders.vector_files import read_vectors

GLOVE = "the 0.1 0.2\noslo 1 -2e-1\n. . . 3 4\nLima 5 6\nrare 7 8\n"


@pytest.fixture(scope="module")
def by_column(train):
    return train(embedders=["words", {"type": "column", "name": "pos", "number": 2}], epochs=10)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.conll", "Mira NAME B-PER\nleft WORD O\n"),
        ("a.csv", "word,tag,lemma,POS\nMira,B-PER,mira,NAME\nleft,O,leave,WORD\n"),
        ("a.jsonl", '{"tokens": ["Mira", "left"], "pos_tags": ["NAME", "WORD"], "ner_tags": ["B-PER", "O"]}\n'),
        ("a.conllu", "1\tMira\t_\tNAME\t_\t_\t0\t_\t_\tNER=B-PER\n2\tleft\t_\tWORD\t_\t_\t1\t_\t_\tNER=O\n\n"),
    ],
)
def test_a_column_is_found_in_each_format(by_column, cli, write, name, content):
    file = write(name, content)
    assert column_of(hf_tagger.read_corpus(file, task="spans")[0], "pos", 2) == ["NAME", "WORD"]
    assert json.loads(cli("predict", by_column, file).stdout)["tags"] == ["B-PER", "O"]
    assert hf_tagger.evaluate(by_column, file)["f1"] == 1


def test_a_missing_or_wrong_column_is_named(by_column, cli, people, train, write, tmp_path):
    tagger = hf_tagger.pipeline(by_column)
    assert tagger(["Mira", "left"], pos=["NAME", "WORD"])[0]["word"] == "Mira"
    for job in (
        lambda: tagger("Mira left."),
        lambda: tagger.tag([["Mira"]]),
        lambda: hf_tagger.evaluate(tagger, people),
    ):
        with pytest.raises(TaggerError, match="needs each word's 'pos'"):
            job()
    with pytest.raises(TaggerError, match="a value for each of 2 words"):
        tagger(["Mira", "left"], pos=["NAME"])
    with pytest.raises(TaggerError, match=r"people.conll, line 1: the model needs each word's 'pos'"):
        train(embedders=[{"type": "column", "name": "pos"}], dev=people)
    assert "Is it the right column?" in cli("predict", by_column, people, code=2).stderr
    assert "Give --data" in cli("export", by_column, tmp_path / "export", code=2).stderr


@pytest.mark.parametrize("to", ["doccano", "label-studio", "jsonl"])
def test_suggestions_keep_the_column(by_column, write, tmp_path, to):
    for pool in (write("a.conll", "Mira NAME\nleft WORD\n"), [{"tokens": ["Mira", "left"], "pos": ["NAME", "WORD"]}]):
        hf_tagger.suggest(by_column, pool, output=tmp_path / "next", to=to)
        assert hf_tagger.evaluate(by_column, tmp_path / "next")["f1"] == 1


def test_a_new_value_for_a_whole_sentence_is_no_wrong_column(by_column):
    assert len(hf_tagger.pipeline(by_column).tag([{"tokens": ["left"] * 9, "pos": ["NEW"] * 9}])[0]) == 9


def test_the_labels_are_never_an_input(train, write):
    file = write("a.conllu", "1\tMira\t_\tPROPN\t_\t_\t0\t_\t_\t_\n2\tleft\t_\tVERB\t_\t_\t1\t_\t_\t_\n\n")
    with pytest.raises(TaggerError, match="UPOS holds the labels"):
        train(train=file, dev=file, embedders=[{"type": "column", "name": "pos"}])


def test_a_teacher_may_need_a_column_that_its_student_does_not(by_column, data, tmp_path):
    found = hf_tagger.distill(by_column, student="id-cnn", train=data, dev=data, epochs=1, output=tmp_path)
    assert found["distillation"]["teacher"]["f1"] > 0.9
    assert hf_tagger.pipeline(tmp_path).settings.needs == []


def test_a_gazetteer_marks_the_longest_match_of_whole_words():
    tags = gazetteer({"new york": "city", "New York Times": "paper", "York": "city", "os": "x", "K-9": "dog"}, True)
    found = tags(Sentence(["NEW", "York", "Times", "in", "Oslo", "York", "K", "-", "9"]))
    assert found == ["B-paper", "I-paper", "E-paper", "O", "O", "S-city", "B-dog", "I-dog", "E-dog"]
    assert gazetteer({"York": "city"}, False)(Sentence(["york"])) == ["O"]
    assert shape("McLean-42") == "XxXxx-dd"


def test_a_phrase_keeps_all_its_kinds(train, write):
    terms = write("terms.txt", "Washington\tPER\nWashington\tLOC\nTurkey\tLOC\nturkey\tFOOD\nTurkey\tLOC\n")
    lexicon = Lexicon.load(train(embedders=[{"type": "gazetteer", "file": terms}], epochs=0.1) / "features.json")
    assert lexicon.features[0].extract(Sentence(["Washington", "turkey"])) == ["S-LOC|PER", "S-FOOD|LOC"]


def test_files_are_saved_in_the_model_and_their_paths_are_not(train, write, tmp_path):
    terms = write("private/terms.txt", "\ufeffOslo\r\nNew York\r\n\r\nLima\r\nCape Town\r\nQuito\r\n")
    vectors = write("private/glove.txt", GLOVE)
    recipe = write("private/r.yaml", "embedders: [{type: gazetteer, file: terms.txt}, {type: words, file: glove.txt}]")
    folder = train(recipe, epochs=20, learning_rate=0.02)
    terms.unlink()
    vectors.unlink()
    assert dill.loads(dill.dumps(hf_tagger.pipeline(folder))).tag([["Mira", "left", "Quito", "."]])[0][2] == "B-LOC"
    assert all("private" not in (folder / name).read_text() for name in ("config.json", "features.json", "README.md"))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("glove.txt", GLOVE),
        ("word2vec.txt", "5 2\n" + GLOVE),
        ("fasttext.vec", "\ufeff5 2\r\n" + GLOVE.replace("\n", " \r\n")),
        ("glove.txt.gz", gzip.compress(GLOVE.encode())),
    ],
)
def test_text_vectors_keep_the_frequent_words_and_ours(write, name, content):
    words, vectors = read_vectors(str(write(name, content)), 3, {"Oslo", "Lima"})
    assert words == ["the", "oslo", ". . .", "Lima"]
    np.testing.assert_allclose(vectors, [[0.1, 0.2], [1, -0.2], [3, 4], [5, 6]])


def test_binary_vectors_of_word2vec_and_fasttext(tmp_path):
    models = pytest.importorskip("gensim.models")
    trained = models.FastText([["Mira", "left", "Oslo"]] * 9, vector_size=4, bucket=50, workers=1)
    models.fasttext.save_facebook_model(trained, str(tmp_path / "fasttext.bin"))
    trained.wv.save_word2vec_format(str(tmp_path / "word2vec.bin"), binary=True)
    for name, extra in (("word2vec.bin", set()), ("fasttext.bin", {"Oslos"})):
        words, vectors = read_vectors(str(tmp_path / name), 9, {"Mira", "Oslos"})
        assert set(words) == {"Mira", "left", "Oslo"} | extra
        np.testing.assert_allclose(vectors, trained.wv[words], atol=1e-6)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a 1 2\nb 1\n", "line 2: 'b 1' is not a word and 2 numbers"),
        ("a 1 2\nb 1 x\n", "line 2: the vector of 'b' is not all numbers"),
        ("a 1 nan\n", "not all numbers"),
        ("", "none of the training data's words"),
        (b"a 1 2\n\xff 1 2\n", "line 2: not valid UTF-8"),
    ],
)
def test_a_bad_file_of_vectors_is_named(write, content, message):
    with pytest.raises(TaggerError, match=message):
        read_vectors(str(write("v.txt", content)), 9, {"a"})
