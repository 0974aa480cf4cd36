import pytest

from hf_tagger import TaggerError, read_corpus
from hf_tagger.corpus.sentence import Sentence
from hf_tagger.training.data import load_data
from hf_tagger.training.defaults import ENGLISH_ENCODER, MULTILINGUAL_ENCODER, default_encoder
from hf_tagger.training.recipe import Recipe


def test_whole_documents_are_held_out(write, capsys):
    path = write("a.conll", "".join(f"-DOCSTART- O\n\na{n} B-X\n\nb{n} O\n\n" for n in range(50)))
    data = load_data(Recipe(train=path))
    assert (len(list(data.train)), len(data.dev)) == (90, 10)
    assert {s.document for s in data.train}.isdisjoint(s.document for s in data.dev)
    assert "10 of the 100 training sentences are held out" in capsys.readouterr().err


@pytest.mark.parametrize("marker", ["", "-DOCSTART- O\n\n"])
def test_copies_are_held_out_together(marker, write):
    data = load_data(Recipe(train=write("a.conll", "".join(f"{marker}a{n} B-X\n\n" for n in range(20)) * 3)))
    assert len(data.dev) == 6 and {s.words for s in data.train}.isdisjoint(s.words for s in data.dev)


def test_a_few_long_documents_among_short_ones_still_give_a_tenth(write):
    text = "".join(
        "-DOCSTART- O\n\n" + "".join(f"a{d}_{n} B-X\n\n" for n in range(400 if d < 5 else 1)) for d in range(30)
    )
    assert len(load_data(Recipe(train=write("a.conll", text))).dev) == 203


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("{}.conll", "a B-X\n\nb O\n", [0, 0, 1, 1]),
        ("train-{}-of-2.conll", "a B-X\n\nb O\n", [None] * 4),
        ("{}.jsonl", '{"tokens": ["a"], "tags": ["B-X"]}\n' * 2, [None] * 4),
        ("{}.jsonl", '{"tokens": ["a"], "tags": ["B-X"], "document": 7}\n' * 2, [0, 0, 1, 1]),
    ],
)
def test_only_running_text_makes_a_file_a_document(name, content, expected, write, tmp_path):
    for number in range(2):
        write(name.format(number), content)
    assert [sentence.document for sentence in read_corpus(tmp_path)] == expected


def test_a_folder_gives_its_splits(write, tmp_path):
    for name in ("train", "dev", "test"):
        write(f"{name}.conll", f"{name} B-X\n")
    data = load_data(Recipe(train=tmp_path))
    assert [corpus[0].words for corpus in (data.sample, data.dev, data.test)] == [("train",), ("dev",), ("test",)]


@pytest.mark.parametrize(
    ("train", "dev", "message"),
    [
        ("a O\n\nb O\n", None, "no spans"),
        ("a B-X\n", None, "only one sentence"),
        ("a B-X\n", "a NN\n", "shares no label"),
    ],
)
def test_unusable_data(train, dev, message, write):
    with pytest.raises(TaggerError, match=message):
        load_data(Recipe(train=write("a.conll", train), dev=dev and write("b.conll", dev)))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Zoë left São Paulo", ENGLISH_ENCODER),
        ("She said that rain fell in Oslo all day " * 20, ENGLISH_ENCODER),
        ("play jazz on spotify set an alarm for seven " * 20, ENGLISH_ENCODER),
        ("Hij is in Oslo en het was er koud " * 20, MULTILINGUAL_ENCODER),
        ("Мира уехала из Осло", MULTILINGUAL_ENCODER),
    ],
    ids=["short", "English", "commands", "Dutch", "Russian"],
)
def test_default_encoder(text, expected):
    assert default_encoder([Sentence(text.split())]) == expected


def test_default_encoder_of_real_corpora(corpora):
    names = ["wnut17/dev.conll", "bc5cdr/dev.tsv", "uner-zh/dev.iob2", "exports/doccano.jsonl"]
    assert [default_encoder(read_corpus(corpora / name)) for name in names] == [ENGLISH_ENCODER] * 2 + [
        MULTILINGUAL_ENCODER
    ] * 2
