"""Calibration, audits, suggestions, partial and nested annotation, with MiniLM. Each takes five to ten minutes."""

import random
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

import numpy as np

import hf_tagger
from benchmarks.measuring import Table, corpora
from benchmarks.models import RUNS, SMALL_ENCODER, exported
from hf_tagger.corpus.corpus import Corpus
from hf_tagger.corpus.sentence import Sentence, Span, without_overlaps
from hf_tagger.decoding.decoder import marginals
from hf_tagger.labelling import auditing
from hf_tagger.scoring.tables import percent
from hf_tagger.training.labels import Labeller

_FULL = "bc5cdr-decoder-crf"
"""The run on all the labels, which the architectures' benchmark has too."""
_TYPES = ("Chemical", "Disease")


def run(part: str) -> Table:
    return {"confidence": confidence, "audit": audit, "suggest": suggest, "partial": partial, "nested": nested}[part]()


def bc5cdr(split: str) -> Corpus:
    return hf_tagger.read_corpus(corpora() / "bc5cdr" / f"{split}.tsv")


def trained(name: str, **settings: Any) -> dict[str, Any]:
    """The test scores after three epochs, on BC5CDR unless the settings say otherwise."""
    usual = {"train": bc5cdr("train"), "dev": bc5cdr("dev"), "test": bc5cdr("test"), "epochs": 3, "span_bias": 0}
    usual |= {"model": SMALL_ENCODER, "trainer.eval_strategy": "no", "output": RUNS / name, "resume": True}
    return hf_tagger.train(**usual | settings)["test"]


def confidence() -> Table:
    trained(_FULL)
    test, tagger = bc5cdr("test"), hf_tagger.pipeline(RUNS / _FULL)
    after = hf_tagger.evaluate(tagger, test)
    tagger._decoder._calibration = None
    export = exported(RUNS / _FULL, True, "--data", corpora() / "bc5cdr" / "dev.tsv")
    found = {"Uncalibrated": hf_tagger.evaluate(tagger, test), "As saved": after}
    found["As an int8 export"] = hf_tagger.evaluate(export, test)
    rows = [[name, percent(own["f1"]), f"{own['confidence']['calibration_error']:.3f}"] for name, own in found.items()]
    return [["Scores", "Test F1", "Expected calibration error"], *rows]


def partial() -> Table:
    halves = [
        Corpus([one.keeping(lambda span, label=label: span.label == label) for one in bc5cdr("train")[half::2]])
        for half, label in enumerate(_TYPES)
    ]
    found = {
        "All labels": trained(_FULL),
        "Each half has one type, merged": trained("merged", train=halves[0], merge=[halves[1]]),
        "The same, with missing labels as O": trained("as-outside", train=Corpus([*halves[0], *halves[1]])),
    }
    rows = [[name, *(percent(own[key]) for key in ("precision", "recall", "f1"))] for name, own in found.items()]
    return [["Training data", "Precision", "Recall", "Test F1"], *rows]


def with_arguments(split: str) -> Corpus:
    """UNER's entities, with the arguments of all PropBank's predicates in the same sentence as one more type."""
    arguments = defaultdict(set)
    for one in hf_tagger.read_corpus(corpora() / "propbank-ewt" / f"{split}.jsonl.gz"):
        arguments[tuple(one.words)] |= {span._replace(label="ARG") for span in one.spans if span.label != "V"}
    entities = hf_tagger.read_corpus(corpora() / "uner-en-ewt" / f"{split}.iob2")
    return Corpus([Sentence(one.words, sorted({*one.spans, *arguments[tuple(one.words)]})) for one in entities])


def nested() -> Table:
    rows = [["Data", "Decoder", "Precision", "Recall", "Test F1", "Recall of inner spans"]]
    for decoder, own in {"crf": trained(_FULL), "span": trained("span", decoder="span")}.items():
        rows.append(["BC5CDR", decoder, *(percent(own[key]) for key in ("precision", "recall", "f1")), ""])
    test = with_arguments("test")
    inner = [set(one.spans) - set(without_overlaps(one.spans)) for one in test]
    for decoder in ("crf", "span"):
        own = trained(f"nested-{decoder}", train=with_arguments("dev"), dev=None, test=test, decoder=decoder, epochs=8)
        found = hf_tagger.pipeline(RUNS / f"nested-{decoder}").predict(test)
        recall = sum(len(wanted & set(one.spans)) for wanted, one in zip(inner, found, strict=True)) / sum(
            map(len, inner)
        )
        figures = (own["precision"], own["recall"], own["f1"], recall)
        rows.append(["Entities and arguments", decoder, *map(percent, figures)])
    return rows


def planted(corpus: Sequence[Sentence], seed: int) -> tuple[Corpus, dict[int, str]]:
    """The corpus with one error in each of 5% of its sentences, and the kind of each by the sentence's number."""
    draws, sentences, kinds = random.Random(seed), list(corpus), {}
    for index in draws.sample([index for index, one in enumerate(corpus) if one.spans], len(corpus) // 20):
        one = sentences[index]
        start, end, label = span = draws.choice(one.spans)
        others = [other for other in one.spans if other != span]
        moved = [Span(start + a, end + b, label) for a, b in ((-1, 0), (1, 0), (0, -1), (0, 1))]
        free = [
            s
            for s in moved
            if 0 <= s.start < s.end <= len(one.words) and all(o.end <= s.start or s.end <= o.start for o in others)
        ]
        errors = {"missing span": [], "wrong type": [Span(start, end, _TYPES[label == _TYPES[0]])]}
        errors |= {"shifted boundary": [draws.choice(free)]} if free else {}
        kinds[index] = draws.choice(list(errors))
        sentences[index] = one._replace(spans=sorted(others + errors[kinds[index]]), tags=None)
    return Corpus(sentences), kinds


def audit() -> Table:
    corpus, kinds = planted(bc5cdr("train"), seed=0)
    judged, labels, odds = [], {}, {}
    for tagger, held in auditing.fold_taggers(corpus, auditing.fold_recipe({"model": SMALL_ENCODER}), 4):
        judged += auditing.judge(tagger, corpus, held)
        for index, scores in zip(held, tagger.emissions(corpus[index] for index in held), strict=True):
            labels[index] = Labeller(tagger.settings)(corpus[index])
            odds[index] = marginals(tagger.transitions.chain(scores, [len(scores)])).clip(0, 1)
    orders = {"`audit`": [index for _, index, _ in auditing.ranked(corpus, judged)]}
    if find_spec("cleanlab"):
        from cleanlab.token_classification.rank import get_label_quality_scores

        given = [[side[index] for index in range(len(corpus))] for side in (labels, odds)]
        for method in ("min", "softmin"):
            quality = get_label_quality_scores(*given, sentence_score_method=method)[0]
            orders[f"cleanlab, `{method}`"] = np.argsort(quality, kind="stable").tolist()
    names = sorted(set(kinds.values()))
    rows = [["Ranking", "Average precision", "Errors in the top tenth", *(f"Of {name}s" for name in names)]]
    for title, order in orders.items():
        top, hits = set(order[: len(order) // 10]), np.isin(order, list(kinds))
        shares = [np.mean([index in top for index in kinds if name in (None, kinds[index])]) for name in (None, *names)]
        precision = (hits.cumsum() / np.arange(1, len(order) + 1))[hits].mean()
        rows.append([title, f"{precision:.3f}", *(f"{share:.1%}" for share in shares)])
    return [[cell.replace("boundarys", "boundaries") for cell in row] for row in rows]


def suggest() -> Table:
    """The gold labels play the annotator. Every model has the default schedule."""
    pool, test = list(bc5cdr("train")), bc5cdr("test")
    random.Random(0).shuffle(pool)
    total, gold = sum(len(one.words) for one in pool), {tuple(one.words): one for one in pool}
    rows = [["Chosen", "Share of the words", "Test F1"]]

    def filled(have: list[Sentence], more: Sequence[Sentence], share: float) -> list[Sentence]:
        room = share * total - sum(len(one.words) for one in have)
        return have + list(more[: np.cumsum([len(one.words) for one in more]).searchsorted(room, "right")])

    def model(title: str, sentences: list[Sentence], scored: bool) -> Any:
        with tempfile.TemporaryDirectory() as folder:
            data = {"train": Corpus(sentences), "dev": Corpus(sentences[:9]), "test": test if scored else None}
            found = hf_tagger.train(**data, model=SMALL_ENCODER, output=folder, trainer={"eval_strategy": "no"})
            if scored:
                rows.append(
                    [title, f"{sum(len(one.words) for one in sentences) / total:.1%}", percent(found["test"]["f1"])]
                )
            return hf_tagger.pipeline(folder)

    model("At random", filled([], pool, 0.3), scored=True)
    have = filled([], pool, 0.04)
    for share in (0.09, 0.145, 0.2):
        chosen = hf_tagger.suggest(model("", have, scored=False), pool, count=1000, exclude=[have])
        have = filled(have, [gold[tuple(one.words)] for one in chosen], share)
    model("4% at random, then three rounds of `suggest`", have, scored=True)
    return rows
