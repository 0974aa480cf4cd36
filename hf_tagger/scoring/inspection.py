"""Describing a corpus, and finding the faults that cap a model's score."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from typing import Any

from hf_tagger.corpus.corpus import Corpus, load_corpus
from hf_tagger.corpus.options import ReadOptions
from hf_tagger.corpus.sentence import Sentence
from hf_tagger.corpus.sources import choose_split, find_splits
from hf_tagger.corpus.tags import OUTSIDE, UNKNOWN

EXAMPLES = 20
_LONGEST_PHRASE = 8
_Words = tuple[str, ...]


def inspect(*sources: Any, **options: Any) -> dict[str, Any]:
    """Describe each split of the sources. The options are those of `read_corpus`; `docs/scoring.md` has the keys."""
    reading = ReadOptions(**options)
    corpora: dict[str, Corpus] = {}
    for source in sources:
        splits = find_splits(source)
        if reading.split:
            splits = {reading.split: choose_split(splits, reading.split)}
        for key, split in splits.items():
            name = key if len(sources) == 1 else split.name
            corpora[f"{name} ({len(corpora) + 1})" if name in corpora else name] = load_corpus(split, reading).without(
                [UNKNOWN]
            )
    copies = {name: _copies(corpus) for name, corpus in corpora.items()}
    shared = []
    for first, second in combinations(corpora, 2):
        both = [[copies[first][words][0], *group] for words, group in copies[second].items() if words in copies[first]]
        shared.append({"splits": [first, second], "count": len(both), "examples": _examples(both)})
    return {
        "splits": {name: _describe(corpus, copies[name]) for name, corpus in corpora.items()},
        "shared": shared,
        "inconsistent": _inconsistent([sentence for corpus in corpora.values() for sentence in corpus.sentences]),
    }


def _copies(corpus: Corpus) -> dict[_Words, list[Sentence]]:
    groups: dict[_Words, list[Sentence]] = {}
    for sentence in corpus.sentences:
        if sentence.words:
            groups.setdefault(tuple(sentence.words), []).append(sentence)
    return groups


def _examples(groups: Sequence[Sequence[Sentence]]) -> list[dict[str, Any]]:
    """The longest sentences, as a repeated "Thanks ." is no fault."""
    longest = sorted(groups, key=lambda group: -len(group[0].words))[:EXAMPLES]
    return [{"text": " ".join(group[0].words[:30]), "places": [s.place() for s in group[:5]]} for group in longest]


def _describe(corpus: Corpus, copies: dict[_Words, list[Sentence]]) -> dict[str, Any]:
    sizes = [len(sentence.words) for sentence in corpus.sentences]
    lengths: dict[str, Counter[int]] = {}
    for sentence in corpus.sentences:
        for start, end, label in sentence.spans:
            lengths.setdefault(label, Counter())[end - start] += 1
    repeated = [group for group in copies.values() if len(group) > 1]
    conflicting = [group for group in repeated if len({tuple(sentence.spans) for sentence in group}) > 1]
    return {
        "source": corpus.name,
        "read_as": corpus.summary,
        "task": corpus.task,
        "scheme": corpus.scheme.name if any(sentence.tags for sentence in corpus.sentences) else None,
        "documents": len({sentence.document for sentence in corpus.sentences} - {None}),
        "sentences": len(corpus),
        "words": sum(sizes),
        "longest_sentence": max(sizes),
        "spans": sum(counts.total() for counts in lengths.values()),
        "labels": {label: lengths[label].total() for label in sorted(lengths)},
        "span_lengths": {
            label: {str(length): count for length, count in sorted(lengths[label].items())} for label in sorted(lengths)
        },
        "invalid_sequences": corpus.invalid_sequences,
        "duplicates": {"count": sum(len(group) - 1 for group in repeated), "examples": _examples(repeated)},
        "conflicting_duplicates": {"count": len(conflicting), "examples": _examples(conflicting)},
        "notes": {
            kind: {"count": count, "places": corpus.notes.places[kind]} for kind, count in corpus.notes.counts.items()
        },
    }


def _inconsistent(sentences: Sequence[Sentence]) -> dict[str, Any]:
    """Phrases that are a span in one place, and in another a span of another type or outside every span."""
    labels: dict[_Words, Counter[str]] = {}
    first_seen: dict[tuple[_Words, str], tuple[Sentence, int]] = {}

    def count(phrase: _Words, label: str, sentence: Sentence, start: int) -> None:
        labels.setdefault(phrase, Counter())[label] += 1
        first_seen.setdefault((phrase, label), (sentence, start))

    sizes: dict[str, set[int]] = {}
    for sentence in sentences:
        for start, end, label in sentence.spans:
            if end - start <= _LONGEST_PHRASE:
                count(tuple(sentence.words[start:end]), label, sentence, start)
                sizes.setdefault(sentence.words[start], set()).add(end - start)
    for sentence in sentences:
        words, covered = tuple(sentence.words), bytearray(len(sentence.words))
        for start, end, _ in sentence.spans:
            covered[start:end] = b"\1" * (end - start)
        for start, word in enumerate(words):
            for size in () if covered[start] else sizes.get(word, ()):
                phrase = words[start : start + size]
                if len(phrase) == size and phrase in labels and not any(covered[start : start + size]):
                    count(phrase, OUTSIDE, sentence, start)

    mixed = [(phrase, counts) for phrase, counts in labels.items() if len(counts) > 1]
    # Those with the most uses against the majority come first, as settling them changes the most labels.
    mixed.sort(key=lambda item: max(item[1].values()) - item[1].total())
    examples = [
        {
            "phrase": " ".join(phrase),
            "labels": dict(counts.most_common()),
            "places": {label: Sentence.place(*first_seen[phrase, label]) for label in counts},
        }
        for phrase, counts in mixed[: 5 * EXAMPLES]
    ]
    return {"count": len(mixed), "examples": examples}
