import json
import subprocess
import sys

import pytest
import tiny
import transformers

import hf_tagger
from hf_tagger.encoding.pieces import PieceEncoder
from hf_tagger.modeling.folder import load_tagger, save_tagger
from hf_tagger.modeling.pretrained import load_tokenizer, vocabulary_of

_USER = """
import sys, transformers
transformers.logging.disable_progress_bar()
transformers.AutoModelForTokenClassification.from_pretrained(sys.argv[1])
text = "We met Tomas Berg in New York today."
for strategy in ("first", "simple"):
    for one in transformers.pipeline("token-classification", sys.argv[1], aggregation_strategy=strategy)(text):
        # The later pieces of other words are not trained, and "simple" may find something in them.
        if strategy == "first" or text[one["start"] - 1] == " ":
            print(text[one["start"] : one["end"]], one["entity_group"])
"""


def test_the_stock_pipeline_gives_whole_names_and_no_warning(model):
    done = subprocess.run([sys.executable, "-c", _USER, model], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("Tomas Berg PER\nNew York LOC\n" * 2, "")


def test_the_reported_score_is_what_plain_transformers_gets(model, people, tmp_path):
    # We split a word that the tokenizer does not know, and plain transformers does not.
    sentences = hf_tagger.read_corpus(tiny.QUICKSTART / "train.conll")[:80]
    dev = [{"tokens": list(one.words), "tags": list(one.tags)} for one in sentences]
    found = hf_tagger.train(train=people, dev=dev, model=model, output=tmp_path, epochs=1, precision="fp32")
    network = transformers.AutoModelForTokenClassification.from_pretrained(tmp_path)
    tokenizer, gold, predicted = transformers.AutoTokenizer.from_pretrained(tmp_path), [], []
    for sentence in hf_tagger.read_corpus(dev):
        pieces = tokenizer(list(sentence.words), is_split_into_words=True, return_tensors="pt")
        best = network(**pieces).logits[0].argmax(1).tolist()
        firsts = map(pieces.word_ids().index, range(len(sentence.words)))
        gold.append(list(sentence.tags))
        predicted.append([network.config.id2label[best[first]] for first in firsts])
    theirs = hf_tagger.score(gold, predicted)
    assert theirs["predicted"] > 10
    assert all(found["plain_transformers"][name] == theirs[name] for name in ("precision", "recall", "f1"))


def test_plain_transformers_gives_split_words_the_pieces_that_we_do():
    tokenizer = tiny.from_hub(lambda name: load_tokenizer(name, marks_first_word=True), "FacebookAI/roberta-base")
    words = ["Mira", "visited", "(", "Zbrowski"]
    ours = [piece for word in PieceEncoder(vocabulary_of(tokenizer), 99)([words])[0] for piece in word]
    assert tokenizer(words, is_split_into_words=True, add_special_tokens=False)["input_ids"] == ours
    assert tokenizer.convert_ids_to_tokens(ours[:3]) == ["ĠMir", "a", "Ġvisited"]


@pytest.mark.parametrize("settings", [{"pooling": "last"}, {"pooling": "mean"}, {"model_scheme": "BIOES"}], ids=str)
def test_what_it_would_get_wrong_it_cannot_load(settings, encoder, people, tmp_path):
    found = hf_tagger.train(train=people, dev=people, model=encoder, output=tmp_path, epochs=1, **settings)
    with pytest.raises(OSError, match="no file named"):
        transformers.AutoModelForTokenClassification.from_pretrained(tmp_path)
    assert "plain_transformers" not in found and "cannot load it" in (tmp_path / "README.md").read_text()
    assert hf_tagger.evaluate(tmp_path, people)["f1"] == found["dev"]["f1"]
    save_tagger(load_tagger(str(tmp_path)), tmp_path / "again")
    assert json.loads((tmp_path / "again" / "config.json").read_text())["hf_tagger"]["variant"]


def test_a_model_that_it_retrains_for_other_labels_is_a_stock_one(model, tmp_path):
    names = dict(enumerate(["NOUN", "VERB", "ADJ", "ADP", "X"]))
    transformers.AutoModelForTokenClassification.from_pretrained(model, id2label=names).save_pretrained(tmp_path)
    tiny.tokenizer("wordpiece").save_pretrained(tmp_path)
    assert hf_tagger.pipeline(tmp_path).tag([["Mira", "left", "Oslo", "."]]) == [["ADP", "NOUN", "VERB", "NOUN"]]
