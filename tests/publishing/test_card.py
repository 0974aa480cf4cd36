import json
import re
import shutil

import pytest
from huggingface_hub import ModelCard
from markdown_it import MarkdownIt

import hf_tagger
from hf_tagger.publishing.card import card_for


def test_the_card_tells_of_the_run(model):
    card, metrics = ModelCard(card_for(model, "me/people")), json.loads((model / "metrics.json").read_text())
    assert (card.data.pipeline_tag, card.data.model_name) == ("token-classification", "people")
    assert card.data.license is None and card.data.base_model is None  # The encoder was a local folder.
    assert {result.metric_type: result.metric_value for result in card.data.eval_results}["f1"] == metrics["test"]["f1"]
    for part in ("| `PER` | 100.00 | 100.00 | 100.00 | 80 |", "conlleval mode", "epochs: 12", 'model = "me/people"'):
        assert part in card.text
    assert f"a sentence at a time | {100 * metrics['plain_transformers']['f1']:.2f} |" in card.text


def test_edits_are_kept(cli, model, write, tmp_path):
    folder = shutil.copytree(model, tmp_path / "model")
    (folder / "README.md").write_text((model / "README.md").read_text().replace("---\n", "---\nlicense: mit\n", 1))
    assert ModelCard(card_for(folder, "me/people")).data.license == "mit"
    for label in "AB":
        cli("rules", folder, write("rules.yaml", f"- {{label: {label}, phrases: a}}"))
    assert re.findall("Saved rules.*", card_for(folder, "me/x")) == [
        "Saved rules: `B`. Any scores are from before this."
    ]
    hf_tagger.Model.from_encoder(model, ["GENE"]).save_pretrained(folder)
    card = ModelCard(card_for(folder, "me/people"))
    assert (card.data.license, card.data.eval_results) == ("mit", None) and "`GENE`" in card.text


@pytest.mark.parametrize(("supplied", "named"), [([], ("unpublished", None)), (["test"], ("me/data", "en"))])
def test_scores_are_credited_to_the_data_that_gave_them(supplied, named, model, tmp_path):
    folder = shutil.copytree(model, tmp_path / "model", ignore=lambda *_: ["README.md"])
    (folder / "recipe.yaml").write_text("train: me/data:en\n")
    metrics = json.loads((model / "metrics.json").read_text()) | {"splits_from_train": supplied}
    (folder / "metrics.json").write_text(json.dumps(metrics))
    result = ModelCard(card_for(folder, "me/x")).data.eval_results[0]
    assert (result.dataset_type, result.dataset_config) == named


def test_labels_stay_text_and_another_readme_stays(encoder, write, tmp_path):
    labels = ["<img/src=x>", "a|b", "[x](http://y)", "```", "{{7*7}}", "`x"]
    data = [{"tokens": ["Mira", "left"], "tags": [f"B-{label}", "O"]} for label in labels]
    write("README.md", "Mine")
    hf_tagger.train(train=data, dev=data, model=encoder, output=tmp_path, epochs=1, class_weights={"```": 2})
    assert (tmp_path / "README.md").read_text() == "Mine"
    page = MarkdownIt().enable("table").render(ModelCard(card_for(tmp_path, "me/x")).text)
    assert "<img" not in page and "<a " not in page and page.count("<pre>") == 3
    for label in labels:
        assert f"<td><code>{label.replace('<', '&lt;').replace('>', '&gt;')}</code></td>" in page
