import json
from itertools import product

import numpy as np
import pytest

import hf_tagger
from hf_tagger import TaggerError
from hf_tagger.corpus.corpus import Corpus
from hf_tagger.corpus.schemes import BIO
from hf_tagger.corpus.sentence import Sentence, Span
from hf_tagger.decoding.decoder import SpanDecoder, constraints
from hf_tagger.decoding.nbest import best_of_parts
from hf_tagger.scoring.confidence import calibrate, calibrated, confidence
from hf_tagger.scoring.pairing import pair_up

TEXT = "Tomas met York Wei in Berg Town.\n\nOmar left Lima."


def paired(scores, right):
    span = [Span(0, 1, "X")]
    gold = Corpus([Sentence(["a"], span * bool(hit)) for hit in right])
    return pair_up(gold, Corpus([Sentence(["a"], span, [score]) for score in scores]), "conlleval")


def test_the_error_and_the_thresholds_by_hand():
    found = confidence(paired([0.95, 0.95, 0.55, 1.0], [1, 0, 1, 1]))
    assert found["calibration_error"] == pytest.approx((abs(2.9 - 2) + abs(0.55 - 1)) / 4)
    assert [one["spans"] for one in found["bins"]] == [1, 3]
    assert {"threshold": 0.9, "predicted": 3, "correct": 2} in found["thresholds"]


def test_calibration_finds_the_distortion_and_leaves_rules_alone():
    draws = np.random.default_rng(0)
    odds = draws.normal(3, 3, 8000)
    right = draws.random(8000) < 1 / (1 + np.exp(-(0.5 * odds - 1)))
    before = paired([*calibrated(1 / (1 + np.exp(-odds)), None), *[1.0] * 50], [*right, *[0] * 50])
    calibration, after = calibrate(before)
    assert calibration == pytest.approx([0.5, -1], abs=0.08)
    assert confidence(after)["calibration_error"] < 0.03 < confidence(before)["calibration_error"]
    assert list(after.confidences.values())[-1] == 1


@pytest.mark.parametrize("right", [[], [1], [0], [1] * 50, [0] * 50])
def test_calibration_on_next_to_nothing_keeps_the_order(right):
    low, high = calibrated(np.array([0.6, 0.99]), calibrate(paired([0.9] * len(right), right))[0])
    assert 0 < low < high < 1


def test_a_saved_model_is_calibrated_which_changes_scores_and_not_labels(model, tmp_path):
    import shutil

    raw = shutil.copytree(model, tmp_path / "raw")
    config = json.loads((raw / "config.json").read_bytes())
    calibration, config["hf_tagger"]["calibration"] = config["hf_tagger"]["calibration"], None
    (raw / "config.json").write_text(json.dumps(config))
    before, after = (hf_tagger.pipeline(name, precision="fp32")(TEXT) for name in (raw, model))
    wanted = calibrated(np.array([one.pop("score") for one in before]), calibration)
    assert calibration != [1, 0] and wanted
    hf_tagger.export(model, tmp_path / "export")
    for found in (after, hf_tagger.pipeline(tmp_path / "export")(TEXT)):
        assert [one.pop("score") for one in found] == pytest.approx(wanted, abs=1e-3)
        assert found == before


def test_a_threshold_leaves_out_the_doubtful(model, tagger, cli, people):
    found = tagger(TEXT)
    least = sorted(one["score"] for one in found)[1]
    assert hf_tagger.pipeline(model, threshold=least)(TEXT) == [one for one in found if one["score"] >= least] != found
    assert json.loads(cli("predict", model, "--text", TEXT, "--threshold", 1).stdout)["spans"] == []
    assert hf_tagger.evaluate(tagger, people, threshold=1)["predicted"] == 0
    with pytest.raises(TaggerError, match="from 0 to 1"):
        tagger.with_threshold(90)


@pytest.mark.parametrize("seed", range(5))
def test_the_best_labellings_of_a_text_against_all_of_them(seed):
    tags, draws = BIO.tag_set("XY"), np.random.default_rng(seed)
    decoder, emissions = SpanDecoder(tags, BIO, constraints(tags, BIO)), draws.normal(size=(5, 5))
    everything = {}
    for path in product(range(5), repeat=5):
        names = [tags[tag] for tag in path]
        edged = [None, *names[:2], None, *names[2:], None]
        if all(map(BIO.allows, edged, edged[1:])):
            everything[tuple(names)] = np.exp(emissions[range(5), path].sum())
    wanted = sorted(everything, key=everything.get, reverse=True)[:6]
    found = best_of_parts([(a, decoder.best_labellings(emissions[a:b], 6)) for a, b in ((0, 2), (2, 5))], 6)
    assert [tuple(BIO.encode(spans, 5)) for spans, _ in found] == wanted
    assert [odds for _, odds in found] == pytest.approx([everything[one] / sum(everything.values()) for one in wanted])


def test_the_best_labelling_is_the_prediction(model, tagger, cli):
    found = tagger.nbest(TEXT, 4)
    assert found[0]["entities"] == [{key: one[key] for key in one if key != "score"} for one in tagger(TEXT)]
    odds = [one["probability"] for one in found]
    assert len(odds) == 4 and odds == sorted(odds, reverse=True) and sum(odds) <= 1
    assert tagger.nbest(["", TEXT], 4) == [[{"probability": 1, "entities": []}], found]
    record = json.loads(cli("predict", model, "--text", TEXT, "--nbest", 4).stdout)
    assert [one["probability"] for one in record["nbest"]] == odds


def test_the_report_plots_reliability(tagger, people, browser, tmp_path):
    hf_tagger.evaluate(tagger, people, report=tmp_path / "report.html")
    page = browser.new_page()
    page.goto((tmp_path / "report.html").as_uri())
    titles = page.locator("#confidence figcaption").all_inner_texts()
    assert [title.split()[0] for title in titles] == ["Reliability:", "Precision"]
    assert page.locator("#confidence circle").count() > 2
