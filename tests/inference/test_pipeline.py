import json
import subprocess
import sys
from itertools import islice, repeat

import pytest
import tiny
import torch
from transformers import AutoModelForTokenClassification

import hf_tagger
from hf_tagger import TaggerError


def found(entities):
    return [(entity["word"], entity["entity_group"]) for entity in entities]


def stock(folder, labels, favoured, family="bert", kind="wordpiece"):
    """A stock checkpoint that gives every piece the same scores, with the favoured labels first."""
    network = AutoModelForTokenClassification.from_config(tiny.config(family, id2label=dict(enumerate(labels))))
    with torch.no_grad():
        network.classifier.weight.zero_()
        network.classifier.bias.copy_(torch.tensor([9.0 * (label in favoured) for label in labels]))
    network.save_pretrained(folder)
    tiny.tokenizer(kind).save_pretrained(folder)
    return hf_tagger.pipeline(folder)


def test_entities(tagger):
    entities = json.loads(json.dumps(tagger("Tomas Berg left Oslo.")))
    assert [{**entity, "score": round(entity["score"])} for entity in entities] == [
        {"entity_group": "PER", "word": "Tomas Berg", "start": 0, "end": 10, "score": 1},
        {"entity_group": "LOC", "word": "Oslo", "start": 16, "end": 20, "score": 1},
    ]
    assert found(tagger("(Mira), then, went to\nNew  York")) == [("Mira", "PER"), ("New  York", "LOC")]


def test_lists_and_streams(tagger):
    assert tagger("") == tagger(" \n") == tagger([]) == []
    assert [len(entities) for entities in tagger(["", "Mira left Oslo.", " "])] == [0, 2, 0]
    assert [len(entities) for entities in islice(tagger(repeat("Mira left Oslo.")), 3)] == [2, 2, 2]


def test_given_words(tagger):
    assert tagger.tag([iter(["Mira", "left", "New", "York", "."]), []]) == [["B-PER", "O", "B-LOC", "I-LOC", "O"], []]
    assert tagger.tag([["Mira", "left", "New", "York", "."]], "BIOES") == [["S-PER", "O", "B-LOC", "E-LOC", "O"]]


def test_wrong_arguments_are_named(tagger):
    with pytest.raises(TaggerError, match=r"use \.tag"):
        tagger([["Mira", "left"]])
    with pytest.raises(TaggerError, match="Expected a text"):
        tagger({"text": "Mira"})
    with pytest.raises(TaggerError, match="lists of words"):
        tagger.tag(["Mira", "left"])


def test_a_text_is_tagged_the_same_beside_a_long_one(model):
    tagger = hf_tagger.pipeline(model, precision="fp32")
    alone, beside = tagger("Did Anna see Lima?"), tagger(["went " * 900, "Did Anna see Lima?", "Li Wei"])[1]
    assert found(alone) == found(beside) and len(alone) == 2
    assert [entity["score"] for entity in alone] == pytest.approx([entity["score"] for entity in beside], abs=1e-5)


def test_a_new_process_gives_the_same_predictions(tagger, model):
    code = "import hf_tagger, json, sys; print(json.dumps(hf_tagger.pipeline(sys.argv[1])('Omar left Cape Town.')))"
    result = subprocess.run([sys.executable, "-c", code, model], capture_output=True, check=True)
    assert (json.loads(result.stdout), result.stderr) == (tagger("Omar left Cape Town."), b"")


@pytest.mark.parametrize("kind", tiny.KINDS)
def test_nothing_is_truncated(kind, tmp_path):
    tagger = stock(tmp_path, ["O", "B-PER", "I-PER"], ["B-PER"], "roberta", kind)
    sentences = [["Mira", *["went"] * 600, "Oslo"], ["Mira", "x-" * 1000, "Oslo"], ["Mira", "\u200b", "<s>"]]
    sentences += [["a"] * length for length in range(509, 516)]
    assert tagger.tag(sentences) == [["B-PER"] * len(words) for words in sentences]


@pytest.mark.parametrize(
    ("labels", "favoured", "text", "expected"),
    [
        ("O B-PER I-PER", "B-PER", "Zbrowski", ["Zbrowski"]),
        ("O B-PER I-PER", "B-PER", "met (Mira),\nLi", ["met", "(", "Mira", ")", ",", "Li"]),
        ("O B-PER I-PER", "B-PER", "他住在大连", list("他住在大连")),
        ("O B-PER I-PER", "B-PER", "Rene\u0301🦊", ["Rene\u0301", "🦊"]),
        ("O I-PER B-PER [PAD]", "I-PER", " Zoë K-9 ", ["Zoë K-9"]),
        ("O I-PER", "I-PER", "a " * 700 + "b", ["a " * 700 + "b"]),
        ("O B-PER I-PER E-PER S-PER", "B-PER E-PER", "Li Wei", ["Li Wei"]),
        ("O B-PER I-PER E-PER S-PER", "S-PER", "Li Wei", ["Li", "Wei"]),
        ("O B-PER I-PER DATE", "DATE", "May 5", ["May 5"]),
        ("[PAD] O PER", "[PAD]", "Li", []),
        ("O I-PER", "I-PER", "Li Wei\n\nOmar", ["Li Wei", "Omar"]),
        ("O PER", "PER", "Li Wei", ["Li Wei"]),
        ("NOUN ADJ", "ADJ", "big red", ["big", "red"]),
    ],
    ids=lambda value: str(value)[:20],
)
@pytest.mark.parametrize("kind", tiny.KINDS)
def test_stock_checkpoints(labels, favoured, text, expected, kind, tmp_path):
    tagger = stock(tmp_path, labels.split(), favoured.split(), kind=kind)
    assert [entity["word"] for entity in tagger(text)] == expected


def test_a_published_checkpoint():
    tagger = tiny.from_hub(hf_tagger.pipeline, "dslim/bert-base-NER")
    text = "We met Mira Zbrowski, then left the U.S. for São Paulo."
    assert found(tagger(text)) == [("Mira Zbrowski", "PER"), ("U.S.", "LOC"), ("São Paulo", "LOC")]


def test_a_long_text_is_tagged_as_its_sentences_are(tagger):
    sentences = ["Tomas Berg left Oslo.", "We met Anna in New York today.", "Did Li Wei see Lima?"] * 20
    text = " ".join(sentences)
    assert found(tagger(text)) == [entity for entities in tagger(sentences) for entity in found(entities)]


def test_padding_never_reaches_an_encoder_that_it_would_disturb(tmp_path):
    network = AutoModelForTokenClassification.from_config(
        tiny.config("convbert", embedding_size=32, id2label={0: "A", 1: "B"})
    )
    network.save_pretrained(tmp_path)
    tiny.tokenizer("wordpiece").save_pretrained(tmp_path)
    tagger = hf_tagger.pipeline(tmp_path, precision="fp32")
    alone, beside = tagger("Mira left"), tagger(["went " * 20, "Mira left"])[1]
    assert [entity["score"] for entity in alone] == pytest.approx([entity["score"] for entity in beside], abs=1e-6)


def test_decoding_in_groups_changes_nothing(tagger, monkeypatch):
    texts = ["Mira left Oslo. Did Omar see Lima?", "", "Li Wei"] * 3
    whole = tagger(texts)
    monkeypatch.setattr("hf_tagger.decoding.decoder._GROUP_SCORES", 20)
    assert tagger(texts) == whole


def test_a_notebook_shows_the_text_as_text(tagger):
    page = tagger("Mira left Oslo.\n\n<script>$x$")._repr_html_()
    assert "Mira <small><b>PER</b></small></mark> left <mark" in page and "<script" not in page and "$x$" not in page
