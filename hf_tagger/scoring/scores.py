"""Precision, recall and F1, and the figures around them."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator
from operator import itemgetter
from statistics import fmean
from typing import Any

from hf_tagger.corpus.schemes import WORD_LABELS
from hf_tagger.corpus.sentence import Sentence
from hf_tagger.errors import TaggerError, quote
from hf_tagger.scoring.confidence import confidence
from hf_tagger.scoring.mistakes import KINDS, find_mistakes
from hf_tagger.scoring.pairing import Paired
from hf_tagger.scoring.resampling import LEVEL, bootstrap, f1_of

Scores = dict[str, Any]
MODES = ("conlleval", "strict")
MEASURES = ("precision", "recall", "f1")


def check_mode(mode: str) -> None:
    if mode not in MODES:
        raise TaggerError(f"The mode is one of {', '.join(MODES)}, not {quote(mode)}.")


def leading_measure(scores: Scores) -> str:
    return "accuracy" if scores["mode"] == WORD_LABELS.name else "f1"


def mean_over_tasks(scores: Scores, measure: str) -> float:
    return fmean(own[measure] for own in scores.get("layers", {"": scores}).values())


def measures(gold: int, predicted: int, correct: int) -> dict[str, float]:
    return {
        "precision": correct / max(predicted, 1),
        "recall": correct / max(gold, 1),
        "f1": 2 * correct / max(gold + predicted, 1),
    }


def score_pairs(paired: Paired, seen: Container[str] | None = None) -> Scores:
    """All scores as plain values. `docs/scoring.md` describes the keys. `seen` has the training data's `span_texts`."""
    # Most spans are right, so the counts are taken from the gold spans and the few that differ.
    missed, spurious = paired.gold - paired.predicted, paired.predicted - paired.gold
    gold, lost, extra = (Counter(map(itemgetter(2), spans)) for spans in (paired.gold, missed, spurious))
    correct = gold - lost
    predicted, right = correct + extra, correct.total()

    def counted(wanted: int, offered: int, right: int) -> Scores:
        return {**measures(wanted, offered, right), "support": wanted, "predicted": offered, "correct": right}

    per_type = {label: counted(gold[label], predicted[label], correct[label]) for label in sorted(gold | predicted)}
    words = paired.bounds[-1]
    wanted, fewer, more = map(paired.by_sentence, (paired.gold, missed, spurious))
    low, high = bootstrap([wanted, wanted - fewer + more, wanted - fewer], f1_of)
    scores: Scores = {
        "mode": paired.mode,
        "scheme": paired.scheme.name,
        "accuracy": paired.right_tags / max(words - paired.unknown_words, 1),
        **counted(len(paired.gold), len(paired.predicted), right),
        "interval": {"level": LEVEL, "low": low, "high": high},
        "macro": {name: fmean([row[name] for row in per_type.values()] or [0]) for name in MEASURES},
        "per_type": per_type,
        "sentences": len(paired.bounds) - 1,
        "words": words,
    }
    if paired.scheme is not WORD_LABELS:
        mistakes = list(find_mistakes(missed, spurious))
        kinds = Counter([mistake[0] for mistake in mistakes])
        credit = {
            "boundary": sum(a[:2] == b[:2] for _, a, b in mistakes if a and b),
            "type": kinds["wrong boundary"],
            "overlap": kinds["wrong boundary"] + kinds["wrong type"],
        }
        scores["mistakes"] = {kind: kinds[kind] for kind in KINDS}
        scores["partial"] = {
            name: measures(len(paired.gold), len(paired.predicted), right + partly) for name, partly in credit.items()
        }
    if paired.confidences:
        scores["confidence"] = confidence(paired)
        for row in scores["confidence"]["thresholds"]:
            row |= measures(len(paired.gold), row["predicted"], row["correct"])
    if seen is not None:
        scores["unseen"] = _unseen(paired, seen)
    return scores


def span_texts(sentences: Iterable[Sentence]) -> Iterator[str]:
    """Each span's words without spaces, so that two spans are the same text however they were split."""
    return ("".join(sentence.words[start:end]) for sentence in sentences for start, end, _ in sentence.spans)


def _unseen(paired: Paired, seen: Container[str]) -> Scores:
    """Recall on the gold spans whose text is no span's in training, whatever its label."""
    words = [word for sentence in paired.sentences for word in sentence.words]
    unseen = {span for span in paired.gold if "".join(words[span[0] : span[1]]) not in seen}
    return {"recall": len(unseen & paired.predicted) / max(len(unseen), 1), "support": len(unseen)}
