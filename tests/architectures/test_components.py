import json
import os
import subprocess
import sys

import hf_tagger

PLUGIN = """
import torch
import hf_tagger

hf_tagger.register("feature", "length")(lambda: lambda sentence: [str(len(word)) for word in sentence.words])


@hf_tagger.register("embedder", "length")
class Length(hf_tagger.Table):
    def __init__(self, sources, *, size: int = 8):
        super().__init__(sources, "length", size)


@hf_tagger.register("context layer", "dense")
class Dense(torch.nn.Linear):
    def __init__(self, inputs, *, size: int = 16):
        super().__init__(inputs, size)
        self.size = size

    def forward(self, vectors, mask):
        return super().forward(vectors).tanh()


@hf_tagger.register("decoder", "doubled")
class Doubled(hf_tagger.SoftmaxDecoder):
    def forward(self, *arguments):
        return 2 * super().forward(*arguments)
"""


def test_an_installed_package_fills_every_slot(cli, people, write, tmp_path):
    write("site/mine.py", PLUGIN)
    write("site/mine-1.dist-info/METADATA", "Name: mine\nVersion: 1\n")
    write("site/mine-1.dist-info/entry_points.txt", "[hf_tagger.components]\nmine = mine\n")
    recipe = write("r.yaml", "embedders: [words, {type: length, size: 4}]\ncontext_layer: dense\ndecoder: doubled\n")
    environment, model = os.environ | {"PYTHONPATH": str(tmp_path / "site")}, tmp_path / "model"
    training = ["train", recipe, "--train", people, "--output", model, "--epochs", "20", "--set", "batch_pieces=64"]
    for arguments in (training, ["predict", model, "--text", "Mira left Oslo."]):
        done = subprocess.run([sys.executable, "-m", "hf_tagger", *arguments], env=environment, capture_output=True)
        assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["tags"] == ["B-PER", "O", "B-LOC", "O"]
    assert "install the package that registers it" in cli("predict", model, "--text", "a", code=2).stderr


def test_a_feature_that_was_edited_is_not_read_from_the_cache(train):
    marked = {}
    hf_tagger.register("feature", "edited")(lambda: lambda one: [marked[word.istitle()] for word in one.words])
    hf_tagger.register("embedder", "edited")(lambda sources: hf_tagger.Table(sources, "edited", 8))
    scores = []
    for marked[True], marked[False] in ("ab", "ba"):
        folder = train(embedders=["edited"], learning_rate=0.05, dropout=0)
        scores.append(json.loads((folder / "metrics.json").read_bytes())["dev"]["f1"])
    assert min(scores) > 0.3
