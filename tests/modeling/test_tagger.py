import json

import pytest
import tiny
import torch
from torch.testing import assert_close
from transformers import AutoModelForSequenceClassification, AutoModelForTokenClassification

from hf_tagger import TaggerError
from hf_tagger.modeling.families import PACKED_FAMILIES, longest_input
from hf_tagger.modeling.folder import load_tagger, save_tagger
from hf_tagger.modeling.pretrained import load_network

SENTENCES = [text.split() for text in ("Mira Zbrowski left Oslo for a long and quiet winter", "Hi", "We met Li today")]
PADDED = ["deberta-v2", "bert-generation"]


def emissions(tagger, sentences=SENTENCES):
    """The words' emissions in order, and the number of rows that they took."""
    windows = tagger.encoder.windows([[words] for words in sentences])
    rows = tagger.encoder.rows(windows, 64)
    batch = {name: torch.from_numpy(array) for name, array in tagger.encoder.collate(rows).items()}
    order = [window.first_word + index for row in rows for window in row for index in range(window.word_count)]
    return tagger(**batch)["logits"][batch["is_word"]][torch.tensor(order).argsort()], len(rows)


def one_at_a_time(tagger, pool):
    """The same from the stock network, with its own positions and no mask."""
    for window in tagger.encoder.windows([[words] for words in SENTENCES]):
        ids = torch.tensor([window.pieces])
        logits = tagger.network(input_ids=ids, attention_mask=torch.ones_like(ids)).logits[0]
        yield from (pool(logits[start:end]) for start, end in zip(window.starts, window.ends, strict=True))


@pytest.mark.parametrize("attention", [None, "eager"])
@pytest.mark.parametrize("family", [*sorted(PACKED_FAMILIES), *PADDED])
def test_batched_equals_one_at_a_time(family, attention, tmp_path):
    tagger = tiny.tagger(tmp_path, family, attention=attention)
    found, rows = emissions(tagger)
    assert rows == (3 if family in PADDED else 1)
    assert_close(found, torch.stack(list(one_at_a_time(tagger, lambda pieces: pieces[0]))), atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize("family", sorted(PACKED_FAMILIES))
def test_windows_stay_apart_in_bf16(family, tmp_path):
    tagger = tiny.tagger(tmp_path, family)
    with torch.autocast("cpu", torch.bfloat16):
        found, _ = emissions(tagger)
    assert_close(found, emissions(tagger)[0], atol=0.03, rtol=0.03)


@pytest.mark.parametrize(("pooling", "pool"), [("last", lambda p: p[-1]), ("mean", lambda p: p.mean(0))])
def test_pooling(pooling, pool, tmp_path):
    tagger = tiny.tagger(tmp_path, pooling=pooling)
    assert_close(emissions(tagger)[0], torch.stack(list(one_at_a_time(tagger, pool))))


@pytest.mark.parametrize(("family", "limit"), [("bert", 514), ("roberta", 512), ("mpnet", 512)])
def test_length_limits(family, limit, tmp_path):
    assert longest_input(tiny.tagger(tmp_path, family).network) == limit


@pytest.mark.parametrize(
    ("family", "kind"), [("bert", "wordpiece"), ("roberta", "bpe"), ("bert-generation", "unigram")]
)
def test_a_saved_tagger_is_the_same_tagger(family, kind, tmp_path):
    tagger = tiny.tagger(tmp_path / "encoder", family, kind, pooling="mean")
    torch.nn.init.normal_(tagger.decoder.crf.transitions)
    save_tagger(tagger, tmp_path / "saved")
    loaded = load_tagger(str(tmp_path / "saved"))
    assert loaded.settings == tagger.settings
    assert_close(loaded.decoder.transitions(), tagger.decoder.transitions(), atol=0, rtol=0)
    assert_close(emissions(loaded), emissions(tagger), atol=0, rtol=0)


def test_the_weights_are_a_stock_classifiers(model):
    _, report = AutoModelForTokenClassification.from_pretrained(model, output_loading_info=True)
    assert not any(report.values())


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format_version": 99}, "Upgrade hf_tagger"), ({"decoder_weights": {}}, "damaged"), ({"scheme": "?"}, "damaged")],
)
def test_a_config_that_cannot_be_trusted_is_refused(change, message, tmp_path):
    save_tagger(tiny.tagger(tmp_path / "encoder"), tmp_path)
    config = json.loads((tmp_path / "config.json").read_text())
    config["hf_tagger"] |= change
    (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(TaggerError, match=message):
        load_tagger(str(tmp_path))


def test_folders_that_are_not_taggers(encoder, tmp_path):
    for name, message in (
        (encoder, "no tagging head"),
        (tmp_path, "no config.json"),
        (tmp_path / "x", "no such model"),
    ):
        with pytest.raises(TaggerError, match=message):
            load_tagger(str(name))


def test_a_text_classifier_is_not_a_tagger(tmp_path):
    AutoModelForSequenceClassification.from_config(tiny.config()).save_pretrained(tmp_path)
    with pytest.raises(TaggerError, match="labels whole texts"):
        load_tagger(str(tmp_path))


def test_encoder_weights_are_never_replaced_by_random_ones(tmp_path):
    tiny.save_encoder(tmp_path)
    with pytest.raises(TaggerError, match="another shape"):
        load_network(str(tmp_path), tiny.config(intermediate_size=128), new_head=True)
