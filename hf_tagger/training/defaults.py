"""The settings that follow from the data and the encoder."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from hf_tagger.corpus.sentence import Sentence

ENGLISH_ENCODER = "FacebookAI/roberta-base"
MULTILINGUAL_ENCODER = "FacebookAI/xlm-roberta-base"
WIDEST_WINDOW = 512
SMALL_ENCODERS = {
    ENGLISH_ENCODER: "sentence-transformers/all-MiniLM-L6-v2",
    MULTILINGUAL_ENCODER: "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}
# Frequent English words that are rare in other languages, unlike "a", "in", "is", "to" or "for".
_ENGLISH = (
    *("the", "and", "of", "with", "that", "this", "from", "you", "it", "are", "have", "has", "not"),
    *("what", "which", "were", "they", "she", "his", "my", "by", "your", "will", "would"),
)
_ALSO_ENGLISH = ("an", "at", "for", "me", "on", "to")


def default_encoder(sentences: Sequence[Sentence]) -> str:
    """The multilingual encoder if much of the text is in another script, or there is enough and it is not English."""
    sample = sentences[:: len(sentences) // 5000 + 1]
    words = Counter(word.lower() for sentence in sample for word in sentence.words if word.isalpha())
    other_script = sum(count for word, count in words.items() if max(word) > "\u024f")
    english = sum(words[word] for word in _ENGLISH)
    # Commands and queries have few of the sure words, but many of the others.
    english = max(english, sum(words[word] for word in _ALSO_ENGLISH) // 6)
    is_foreign = 3 * other_script > words.total() or (words.total() >= 100 and english < 0.025 * words.total())
    return MULTILINGUAL_ENCODER if is_foreign else ENGLISH_ENCODER


def default_learning_rate(config: Any, with_lora: bool, schedule: str) -> float:
    """Larger encoders need smaller steps: 6e-5 at base size, 2.4e-4 for MiniLM-L6. Adapters need larger ones."""
    if config is None:
        return 4e-3
    size = getattr(config, "num_hidden_layers", 12) * getattr(config, "hidden_size", 768)
    factor = 10 if with_lora else 2 if schedule == "fast" else 1
    return float(f"{min(0.555 / size * factor, 1e-3):.1e}")


def default_window(lengths: Sequence[int], limit: int, is_wide: bool) -> int:
    """The smallest usual size that holds 95% of the sentences whole, as attention costs more in wider rows."""
    usual = sorted(lengths)[len(lengths) * 95 // 100]
    return min(next((size for size in ((256,) if is_wide else (128, 256)) if usual <= size), WIDEST_WINDOW), limit)


def default_batch_pieces(pieces: int) -> int:
    """Small batches give a small corpus enough steps. A large one can afford larger ones."""
    return 256 if pieces < 30_000 else 512 if pieces < 2_000_000 else 2048


def default_epochs(pieces: int, batch_pieces: int, schedule: str, is_pretrained: bool) -> float:
    """Fewer as a corpus grows large, and more where there would be too few steps to learn from."""
    small = 70_000 if is_pretrained else 500_000
    usual = 5 if pieces < small else 3 if pieces < 5_000_000 else 2
    if not is_pretrained:
        return min(max(usual * (2 if schedule == "full" else 1), round(1000 * batch_pieces / pieces)), 100)
    least, steps = {"full": (usual, 400), "fast": (1.5, 150), "short": (1.25, 150)}[schedule]
    return min(max(least, round(steps * batch_pieces / pieces)), 20)
