import json

import pytest

import hf_tagger
from hf_tagger import TaggerError
from hf_tagger.inference.torch_backend import TorchBackend

TEXT, POS, NAMES = "Mira left Oslo.", ["NAME", "WORD", "NAME", "MARK"], ["B-PER", "O", "B-LOC", "O"]


@pytest.fixture(scope="module")
def both(train, data):
    return train(tasks={"names": "tags", "pos": {"column": "pos", "decoder": "softmax"}}, test=data)


def test_one_pass_gives_every_layer(both, monkeypatch):
    passes, emissions = [], TorchBackend.emissions
    monkeypatch.setattr(TorchBackend, "emissions", lambda *arguments: passes.append(1) or emissions(*arguments))
    tagger = hf_tagger.pipeline(both)
    layers = tagger.layers(TEXT)
    assert len(passes) == 1
    assert [one["entity_group"] for one in layers["pos"]] == POS
    assert [one["word"] for one in layers["names"]] == ["Mira", "Oslo"]
    assert (tagger(TEXT), tagger.layer("pos")(TEXT)) == (layers["names"], layers["pos"])
    assert tagger.layers(["", TEXT]) == [{"names": [], "pos": []}, layers]


def test_the_commands_give_each_layer(both, cli, data, tmp_path):
    cli("export", both, tmp_path / "export", "--data", data)
    for model in (both, tmp_path / "export"):
        record = json.loads(cli("predict", model, "--text", TEXT).stdout)
        assert {name: own["tags"] for name, own in record["layers"].items()} == {"names": NAMES, "pos": POS}
        assert record["spans"] == record["layers"]["names"]["spans"]
    assert cli("predict", both, "--text", TEXT, "--to", "columns").stdout.startswith("Mira\tB-PER\tNAME\n")
    assert json.loads(cli("predict", both, "--text", TEXT, "--layer", "pos").stdout)["tags"] == POS
    assert "It has 'names', 'pos'" in cli("predict", both, "--text", TEXT, "--layer", "x", code=2).stderr
    saved = json.loads((both / "metrics.json").read_bytes())["test"]["layers"]
    for name, flags in (("names", []), ("pos", ["--layer", "pos"]), ("pos", ["--column", "pos"])):
        found = json.loads(cli("evaluate", both, data, "--json", *flags).stdout)
        assert found["per_type"] == saved[name]["per_type"]


def test_columns_of_one_file_are_encoded_once(both, records):
    found = json.loads((both / "metrics.json").read_bytes())["train"]
    assert found["words_per_second"] * found["seconds"] == pytest.approx(8 * sum(len(one["tokens"]) for one in records))


def test_each_corpus_teaches_only_its_own_task(train, records, write):
    def part(name, chosen, key):
        write(name, "".join(json.dumps({"tokens": one["tokens"], "tags": one[key]}) + "\n" for one in chosen))

    part("names.jsonl", records[::2], "tags")
    part("pos.jsonl", records[1::2], "pos")
    part("more.jsonl", records[:9], "tags")
    tasks = "tasks: {pos: {train: pos.jsonl}, names: {train: names.jsonl, merge: more.jsonl}}"
    recipe = write("r.yaml", f"embedders: [words, shape]\n{tasks}")
    folder = train(recipe, epochs=20)
    tagger, words = hf_tagger.pipeline(folder), [["Mira", "left", "Oslo", "."]]
    assert (tagger.tag(words), tagger.layer("names").tag(words)) == ([POS], [NAMES])
    assert hf_tagger.train(output=folder, resume=True)["dev"]["layers"].keys() == {"pos", "names"}
    assert ".jsonl" not in (folder / "README.md").read_text()


@pytest.mark.parametrize(
    ("tasks", "message"),
    [
        ({"pos": 2}, "two or more"),
        ({"a": "tags", "b": {"epochs": 2}}, "no setting 'epochs'"),
        ({"a": "tags", "b": {"decoder": "crff"}}, "tasks: b: decoder"),
        ({"a": "tags", "b": "nothing"}, "no field 'nothing'"),
    ],
)
def test_a_mistake_in_a_task_is_named(train, tasks, message):
    with pytest.raises(TaggerError, match=message):
        train(tasks=tasks)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("name", "content", "columns"),
    [
        ("a.conll", "Mira NAME B-PER\nleft WORD O\n\n", (2, 3)),
        ("a.tsv", "Mira\tNAME\tB-PER\nleft\tWORD\tO\n\n", ("pos", "ner")),
        ("a.jsonl", '{"tokens": ["Mira", "left"], "pos": ["NAME", "WORD"], "ner": ["B-PER", "O"]}\n', ("pos", "ner")),
    ],
)
def test_the_labels_of_one_task_cannot_be_an_input(train, write, order, name, content, columns):
    file = write(name, "word\tpos\tner\n" * name.endswith("tsv") + content * 20)
    tasks, embedders = dict(zip("ab", columns[::order], strict=True)), [{"type": "column", "name": "pos", "number": 2}]
    with pytest.raises(TaggerError, match="cannot be the column of the labels"):
        train(train=file, dev=file, tasks=tasks, embedders=embedders)
