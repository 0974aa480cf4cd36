from itertools import product

import pytest
import torch

import hf_tagger
from hf_tagger import TaggerError
from hf_tagger.corpus.corpus import Corpus
from hf_tagger.corpus.schemes import BIO
from hf_tagger.corpus.sentence import Sentence, Span
from hf_tagger.corpus.tags import UNKNOWN
from hf_tagger.modeling.decoders import DECODERS
from hf_tagger.modeling.settings import Settings
from hf_tagger.training.labels import Labeller

QUICK = {"epochs": 12, "batch_pieces": 64, "window": 32, "learning_rate": 3e-3, "head_learning_rate": 1e-2}


@pytest.mark.parametrize("name", ["softmax", "crf", "semi-crf"])
def test_the_loss_sums_over_every_path_that_agrees(monkeypatch, name):
    """The probability of each whole path is the decoder's own, which has its twin elsewhere."""
    for module in ("crf_decoder", "semi_crf"):
        monkeypatch.setattr(f"hf_tagger.modeling.decoders.{module}.WORD_LOSS_WEIGHT", 0)
    torch.manual_seed(0)
    decoder = DECODERS[name](tags := BIO.tag_set("XY"), BIO)
    for weight in decoder.parameters():
        torch.nn.init.normal_(weight)
    place, emissions = torch.arange(4)[None], torch.randn(1, 4, 5)
    flags = place >= 0, place == 0, place == 0, place == 3
    labeller = Labeller(Settings(tags, BIO, 8), [("X",)])
    ids = labeller(Sentence("abcd", [Span(0, 1, "X"), Span(1, 2, UNKNOWN)], complete=("X",)))
    choices = [row.nonzero()[0].tolist() for row in labeller.agreeing[ids]]
    assert [[tags[tag] for tag in own] for own in choices] == [["B-X", "I-X"], tags, *[["O", "B-Y", "I-Y"]] * 2]
    paths = list(product(*choices))
    if name != "softmax":
        paths = [path for path in paths if all(map(BIO.allows, (own := [None, *(tags[t] for t in path)]), own[1:]))]
    wanted = -torch.stack([-decoder.loss(emissions, torch.tensor([path]), None, *flags) for path in paths]).logsumexp(0)
    decoder.agreeing = torch.from_numpy(labeller.agreeing)
    torch.testing.assert_close(decoder.loss(emissions, torch.tensor([ids]), None, *flags), wanted, atol=1e-4, rtol=0)


@pytest.mark.parametrize("tags", ["B-PER ? I-LOC O", "S-PER ? E-LOC O", "PER ? LOC O", "B-PER B-? I-LOC O"])
def test_an_unknown_word_is_read_in_any_scheme_and_written_back(write, tags, tmp_path):
    rows = "".join(f"{word} {tag}\n" for word, tag in zip("abcd", tags.split(), strict=True))
    corpus = hf_tagger.read_corpus(write("a.conll", rows), repair="refuse")
    assert corpus[0].spans == [Span(0, 1, "PER"), Span(1, 2, UNKNOWN), Span(2, 3, "LOC")]
    assert corpus.labels == ["LOC", "PER"]
    for name in ("b.jsonl", "b.conll", "b.json"):
        hf_tagger.convert(corpus, tmp_path / name)
        assert hf_tagger.read_corpus(tmp_path / name)[0].spans == corpus[0].spans


def test_a_question_mark_is_a_word_label_unless_it_is_named(write):
    file = write("a.conll", "Who PRON\nleft _\n? ?\n")
    assert hf_tagger.read_corpus(file).labels == ["?", "PRON", "_"]
    assert hf_tagger.read_corpus(file, unknown="_").labels == ["?", "PRON"]


def test_only_what_is_known_is_scored():
    gold = [{"tokens": list("abcde"), "tags": ["B-X", "O", "?", "O", "O"]}]
    found = [{"tokens": list("abcde"), "tags": ["B-X", "B-X", "I-X", "B-Y", "B-X"]}]
    assert [hf_tagger.score(gold, found, **own)["predicted"] for own in ({}, {"types": "X"})] == [3, 2]
    assert hf_tagger.score(gold, found)["support"] == 1


def test_accuracy_and_open_ends_leave_out_the_unknown():
    gold, found = (
        [{"tokens": list("abcd"), "tags": tags.split()}] for tags in ("NOUN XX XX VERB", "VERB ADJ ADJ VERB")
    )
    assert hf_tagger.score(gold, found, unknown="XX")["accuracy"] == 0.5
    gold, found = ([{"tokens": list("abcd"), "tags": tags.split()}] for tags in ("B-X ? O B-X", "B-X I-X O B-X"))
    assert hf_tagger.score(gold, found)["f1"] == 1
    assert hf_tagger.inspect(gold)["splits"].popitem()[1]["labels"] == {"X": 2}


def test_word_labels_come_back_from_an_annotation_tool(write):
    file = write("a.jsonl", '{"text": "Mira left Oslo", "label": [[0, 4, "NOUN"], [5, 9, "VERB"]]}\n')
    assert [span.label for span in hf_tagger.read_corpus(file, task="words")[0].spans] == ["NOUN", "VERB", UNKNOWN]


@pytest.fixture(scope="module")
def halves(people):
    corpus = hf_tagger.read_corpus(people)
    return [Corpus([one.keeping(lambda span, own=own: span.label == own) for one in corpus]) for own in ("PER", "LOC")]


def test_corpora_with_other_types_are_merged(halves, encoder, people, cli, tmp_path):
    for name, half in zip(("per.conll", "loc.jsonl"), halves, strict=True):
        hf_tagger.convert(half, tmp_path / name)
    flags = [part for key, value in QUICK.items() for part in ("--set", f"{key}={value}")]
    flags += ["--train", tmp_path / "per.conll", "--merge", tmp_path / "loc.jsonl", "--output", tmp_path / "model"]
    assert "has no LOC" in cli("train", "--model", encoder, *flags).stderr
    scores = hf_tagger.evaluate(tmp_path / "model", people)
    assert scores["f1"] > 0.95 and scores["confidence"]["bins"][-1]["spans"] > 0.9 * scores["support"]
    assert hf_tagger.train(output=tmp_path / "model", resume=True)["dev"]["f1"] > 0.95


def test_a_term_list_starts_a_model(people, cli, write, tmp_path):
    texts = write("texts.txt", "".join(" ".join(one.words) + "\n" for one in hf_tagger.read_corpus(people)))
    rules = "- {label: PER, phrases: [Mira, Anna, Tomas Berg]}\n- {label: LOC, phrases: [Oslo, New York]}\n"
    rules += "- {label: '?', pattern: '\\p{Lu}\\w+( \\p{Lu}\\w+)*'}\n- {label: '?', phrases: [Anna left]}\n"
    cli("mark", texts, "--rules", write("rules.yaml", rules), "--output", marked := tmp_path / "marked.jsonl")
    own = next(one for one in hf_tagger.read_corpus(marked) if one.text == "Anna left Lima .")
    assert (own.spans[0], own.unknown_words()) == (Span(0, 1, "PER"), {1, 2})
    settings = {"embedders": ["shape"], "context_layer": "bilstm", "epochs": 10, "batch_pieces": 64}
    hf_tagger.train(train=marked, output=tmp_path / "model", model_scheme="BIOES", **settings)
    assert hf_tagger.pipeline(tmp_path / "model").tag([["Omar", "left", "Lima", "."]]) == [["B-PER", "O", "B-LOC", "O"]]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"types": ["PRE"]}, "Did you mean 'PER'"),
        ({"types": ["PER"], "decoder": "stack-lstm"}, "partly labelled"),
        ({"merge": [{"train": [{"tokens": ["a"], "tags": ["B-LOC"]}], "types": ["LCO"]}]}, "'LCO' is not a label"),
        ({"merge": [{"types": ["PER"]}]}, "each is data"),
        ({"merge": [[{"tokens": ["a", "b"], "tags": ["DET", "NOUN"]}]]}, "Only one of"),
    ],
)
def test_a_mistake_is_named(people, tmp_path, settings, message):
    with pytest.raises(TaggerError, match=message):
        hf_tagger.train(train=people, output=tmp_path, embedders=["words"], **settings)
