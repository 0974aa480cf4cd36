import pytest
import tiny
import torch

import hf_tagger


@pytest.fixture
def batches():
    """Batches of one fixed shape for a tagger: full ones, a short one and an empty one."""

    def of(tagger):
        encoder, corpus = tagger.encoder, hf_tagger.read_corpus(tiny.QUICKSTART / "dev.conll")
        labels = [[index % 3 for index in range(len(sentence.words))] for sentence in corpus]
        rows = encoder.rows(encoder.windows([[sentence.words] for sentence in corpus], labels), 64)
        for part in (rows[:4], rows[4:8], rows[-1:], []):
            yield {name: torch.from_numpy(array) for name, array in encoder.collate(part, (4, 64)).items()}

    return of
