"""A corpus and an encoder that need no download."""

import random
from itertools import accumulate
from pathlib import Path


def write_corpus(path: Path, size: int) -> None:
    """Sentences of 5 to 35 words, drawn by Zipf's law from 300,000, with a span in every twelve words."""
    draws = random.Random(0)
    words = [f"w{rank:x}" for rank in range(300_000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    runs = [["O"] * 3] * 12 + [["B-PER", "I-PER"], ["B-LOC"], ["B-ORG", "I-ORG", "I-ORG"], ["B-PER"]]
    with path.open("w", encoding="utf-8") as stream:
        while size > 0:
            tags = [tag for run in draws.choices(runs, k=draws.randint(2, 13)) for tag in run]
            chosen = draws.choices(words, cum_weights=weights, k=len(tags))
            stream.write("".join(f"{word} {tag}\n" for word, tag in zip(chosen, tags, strict=True)) + "\n")
            size -= len(tags)


def write_encoder(folder: Path, **sizes: int) -> None:
    """Random weights of roberta-base's shape, or other `sizes`. Its tokenizer gives that corpus 1.3 pieces a word."""
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors
    from transformers import PreTrainedTokenizerFast, RobertaConfig, RobertaModel

    special = {"cls_token": "<s>", "pad_token": "<pad>", "sep_token": "</s>", "unk_token": "<unk>"}
    pieces = [*special.values(), *(f"w{rank:x}" for rank in range(4096))]
    pieces += [f"##{rank:0{digits}x}" for digits in (1, 2) for rank in range(16**digits)]
    backend = Tokenizer(models.WordPiece({piece: index for index, piece in enumerate(pieces)}, unk_token="<unk>"))
    backend.pre_tokenizer, backend.decoder = pre_tokenizers.Whitespace(), decoders.WordPiece()
    backend.post_processor = processors.TemplateProcessing("<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)])
    PreTrainedTokenizerFast(tokenizer_object=backend, model_max_length=512, **special).save_pretrained(folder)
    RobertaModel(RobertaConfig(max_position_embeddings=514, **sizes)).save_pretrained(folder)
