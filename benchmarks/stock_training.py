"""The peer: `AutoModelForTokenClassification` with `Trainer`, labels on first pieces.

Run as: python -m benchmarks.stock_training MODEL DATA FOLDER defaults|tuned EPOCHS [TEST]
Its last line is the training's seconds, and with test data the F1, as JSON.
"""

import json
import sys
from collections.abc import Iterable
from typing import Any

from transformers import (
    AutoModelForTokenClassification,
    AutoTokenizer,
    DataCollatorForTokenClassification,
    Trainer,
    TrainingArguments,
    set_seed,
)

import hf_tagger
from hf_tagger.corpus.corpus import Corpus
from hf_tagger.corpus.schemes import BIO
from hf_tagger.corpus.sentence import Sentence
from hf_tagger.modeling.hardware import best_device, choose_precision


def _examples(sentences: Iterable[Sentence], tokenizer: Any, tags: list[str]) -> list[dict[str, Any]]:
    examples = []
    for sentence in sentences:
        own = BIO.encode(sentence.spans, len(sentence.words))
        encoded = tokenizer(list(sentence.words), is_split_into_words=True, truncation=True)
        words = encoded.word_ids()
        firsts = [word if word != before else None for before, word in zip([None, *words], words, strict=False)]
        examples.append({**encoded, "labels": [-100 if word is None else tags.index(own[word]) for word in firsts]})
    return examples


def stock_trainer(model: str, corpus: Corpus, folder: str, setting: str, epochs: int) -> Trainer:
    tags = BIO.tag_set(corpus.labels)
    tokenizer = AutoTokenizer.from_pretrained(model, add_prefix_space=True)
    tuning: dict[str, Any] = {}
    if setting == "tuned":
        precision = choose_precision("auto", best_device())
        tuning = {"per_device_train_batch_size": 32, "train_sampling_strategy": "group_by_length"}
        tuning |= {} if precision == "fp32" else {precision: True}
    on_cpu = best_device().type == "cpu"
    set_seed(42)
    return Trainer(
        AutoModelForTokenClassification.from_pretrained(model, id2label=dict(enumerate(tags))),
        TrainingArguments(folder, num_train_epochs=epochs, save_strategy="no", use_cpu=on_cpu, **tuning),
        data_collator=DataCollatorForTokenClassification(tokenizer),
        train_dataset=_examples(corpus, tokenizer, tags),
        processing_class=tokenizer,
    )


def _f1(trainer: Trainer, test: Corpus) -> float:
    tags = list(trainer.model.config.id2label.values())
    scores, labels, _ = trainer.predict(_examples(test, trainer.processing_class, tags))
    rows = list(zip(labels, scores.argmax(2), strict=True))
    return hf_tagger.score(*([[tags[tag] for tag in row[side][row[0] >= 0]] for row in rows] for side in (0, 1)))["f1"]


def main(model: str, data: str, folder: str, setting: str, epochs: str, test: str | None = None) -> None:
    trainer = stock_trainer(model, hf_tagger.read_corpus(data), folder, setting, int(epochs))
    seconds = trainer.train().metrics["train_runtime"]
    print("\n" + json.dumps({"seconds": seconds, "f1": test and _f1(trainer, hf_tagger.read_corpus(test))}))


if __name__ == "__main__":
    main(*sys.argv[1:])
