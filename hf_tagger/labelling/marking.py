"""Labelling text by rules alone, as a start for a model."""

import os
from typing import Any

from hf_tagger.corpus.options import ReadOptions
from hf_tagger.corpus.reader import CorpusReader
from hf_tagger.corpus.schemes import BIO
from hf_tagger.corpus.sentence import Sentence
from hf_tagger.corpus.splitting.splitter import Splitter
from hf_tagger.corpus.writing import Writer
from hf_tagger.inference.rule_file import read_rules
from hf_tagger.inference.rules import Matcher
from hf_tagger.labelling.outputs import check_outputs


def mark(texts: Any, rules: Any, output: str | os.PathLike[str], *, to: str | None = None, **options: Any) -> None:
    """Write the texts with the rules' matches as their spans. Those of a rule whose label is "?" are unknown."""
    check_outputs([output], [texts, rules])
    writer, splitter, listed = Writer(output, to, "BIO", default=None), Splitter(), read_rules(rules)
    known, unknown = (Matcher([rule for rule in listed if (rule["label"] == "?") == own]) for own in (False, True))

    def marked(sentence: Sentence) -> Sentence:
        sentence = known(splitter.with_words(sentence))
        taken = {word for start, end, _ in sentence.spans for word in range(start, end)}
        # A term is kept wherever it matches, so a wider match of a "?" rule leaves only its other words unknown.
        doubted = unknown(sentence._replace(from_text=False)).spans
        rest = [
            span._replace(start=word, end=word + 1)
            for span in doubted
            for word in range(*span[:2])
            if word not in taken
        ]
        return sentence._replace(spans=sorted([*sentence.spans, *rest]))

    reader = CorpusReader(texts, ReadOptions(**options, labelled=False), "train")
    writer.write(map(marked, reader), BIO, None)
    reader.report()
    writer.notes.show()
