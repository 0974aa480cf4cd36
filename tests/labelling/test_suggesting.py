import json
import math
import random

import pytest

import hf_tagger
from hf_tagger.labelling import choosing

NEW = "Zork quibbled beyond Xanadu, Berg left York"


@pytest.mark.parametrize("seed", range(10))
def test_the_lazy_choice_is_the_greedy_one(seed):
    draws = random.Random(seed)
    texts = [{word: draws.random() for word in draws.sample("abcdefgh", 3)} for _ in range(12)]
    lengths, chosen = [draws.randint(3, 20) for _ in texts], []

    def worth(number):
        weights = {
            word: (1 + math.log(sum(word in one for one in texts))) * 0.25 ** sum(word in texts[n] for n in chosen)
            for word in texts[number]
        }
        return sum(doubt * weights[word] for word, doubt in texts[number].items()) / (lengths[number] + 5)

    while len(chosen) < len(texts):
        chosen.append(max(set(range(len(texts))) - set(chosen), key=worth))
    assert list(choosing.best_first(texts, lengths)) == chosen


def test_a_near_copy_waits_for_something_different():
    texts = [{"a": 1.0, "b": 1.0}, {"a": 1.0, "b": 0.9}, {"c": 1.0}]
    assert list(choosing.best_first(texts, [5, 5, 5])) == [0, 2, 1]


def test_the_doubtful_come_first_and_nothing_twice(tagger, people):
    texts = ["Mira left Oslo!", NEW, "", NEW.replace(" ", "  "), "Anna left Lima."]
    assert [one.text for one in hf_tagger.suggest(tagger, texts, exclude=people)] == [NEW, "Mira left Oslo!"]
    with pytest.raises(hf_tagger.TaggerError, match="already labelled"):
        hf_tagger.suggest(tagger, people, exclude=people)


def test_corrected_exports_train_as_they_are(model, cli, write, tmp_path):
    records = [{"text": text, "id": 7, "label": [[0, 1, "OLD"]]} for text in ("🦊 Mira left Oslo.", NEW)]
    pool = write("pool.jsonl", "".join(json.dumps(record) + "\n" for record in records))
    for name in ("next.json", "next.jsonl"):
        cli("suggest", model, pool, "--output", tmp_path / name)
    tasks = json.loads((tmp_path / "next.json").read_bytes())
    lines = [json.loads(line) for line in (tmp_path / "next.jsonl").read_text(encoding="utf-8").splitlines()]
    for task, line in zip(tasks, lines, strict=True):
        results = task["predictions"][0]["result"]
        assert [[one["value"]["start"], one["value"]["end"], *one["value"]["labels"]] for one in results] == line[
            "label"
        ]
        assert results and task["data"] == {"text": line["text"], "id": 7}
        results[0]["value"]["labels"], line["label"][0][2] = ["NEW"], "NEW"
        task["annotations"] = [{"result": results}]
    exports = write("a.json", json.dumps(tasks)), write("b.jsonl", "\n".join(map(json.dumps, lines)))
    assert len({repr([one.spans for one in hf_tagger.read_corpus(file)]) for file in exports}) == 1
    cli(
        "train",
        "--model",
        model,
        "--train",
        exports[0],
        "--merge",
        exports[1],
        "--epochs",
        1,
        "--output",
        tmp_path / "m",
    )
    assert hf_tagger.pipeline(tmp_path / "m").labels == ["LOC", "NEW", "PER"]
