"""Our models in the stock pipeline, beside a stock-trained one: MiniLM, three epochs over a third of BC5CDR."""

import tempfile
from pathlib import Path
from typing import Any

import transformers

import hf_tagger
from benchmarks.measuring import Table, corpora
from benchmarks.models import SMALL_ENCODER
from benchmarks.stock_training import stock_trainer
from hf_tagger.corpus.corpus import Corpus
from hf_tagger.scoring.scores import measures

_RATE = 2.4e-4
_STRATEGIES = ("first", "simple")


def f1_on_text(tag: Any, gold: Corpus) -> str:
    """Spans count by their characters, as each tagger cuts the text its own way."""
    texts, spans = zip(*(sentence.character_spans() for sentence in gold), strict=True)
    wanted = {(number, *span) for number, own in enumerate(spans) for span in own}
    found = {
        (n, one["start"], one["end"], one["entity_group"]) for n, own in enumerate(tag(list(texts))) for one in own
    }
    return f"{100 * measures(len(wanted), len(found), len(wanted & found))['f1']:.2f}"


def in_transformers(folder: Path, gold: Corpus) -> list[str]:
    taggers = (transformers.pipeline("ner", str(folder), aggregation_strategy=name) for name in _STRATEGIES)
    return [f1_on_text(tagger, gold) for tagger in taggers]


def run() -> Table:
    train, dev = (
        Corpus(hf_tagger.read_corpus(corpora() / "bc5cdr" / f"{name}.tsv")[part])
        for name, part in (("train", slice(1500)), ("dev", slice(0, None, 4)))
    )
    rows = [["Trained by", "`hf_tagger.pipeline`", *(f"Stock pipeline, `{name}`" for name in _STRATEGIES)]]
    with tempfile.TemporaryDirectory() as name:
        ours, stock = Path(name, "ours"), Path(name, "stock")
        hf_tagger.train(
            train=train,
            dev=dev,
            model=SMALL_ENCODER,
            output=ours,
            epochs=3,
            span_bias=0,
            trainer={"eval_strategy": "no"},
        )
        trainer = stock_trainer(SMALL_ENCODER, train, name, "defaults", 3)
        trainer.args.learning_rate = _RATE  # The default is too low for so small an encoder.
        trainer.train()
        trainer.save_model(str(stock))
        for title, folder in (("hf_tagger", ours), ("Stock `Trainer`", stock)):
            rows.append([title, f1_on_text(hf_tagger.pipeline(folder), dev), *in_transformers(folder, dev)])
    return rows
