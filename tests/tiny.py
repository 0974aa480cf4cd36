"""Tiny tokenizers and encoders with random weights, so that most tests need no download."""

from collections import Counter
from functools import cache
from pathlib import Path

import pytest
import torch
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors, trainers
from transformers import AutoConfig, AutoModel, AutoTokenizer, PreTrainedTokenizerFast

from hf_tagger.corpus.schemes import BIO
from hf_tagger.modeling.pretrained import load_network
from hf_tagger.modeling.settings import Settings
from hf_tagger.modeling.tagger import Tagger

QUICKSTART = Path(__file__).parents[1] / "recipes" / "quickstart"
KINDS = ("wordpiece", "bpe", "unigram")
REAL = ("google-bert/bert-base-cased", "FacebookAI/roberta-base", "FacebookAI/xlm-roberta-base")
VOCABULARY_SIZE = 700
_SPECIAL = ["<s>", "<pad>", "</s>", "<unk>"]
_SIZES = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
_OWN_SETTINGS = {
    "distilbert": {"hidden_dim": 64},
    "modernbert": {"local_attention": 6, "global_attn_every_n_layers": 2, "cls_token_id": 0, "sep_token_id": 2},
    "deberta-v2": {"relative_attention": True, "pos_att_type": ["p2c", "c2p"]},
    "albert": {"embedding_size": 16},
    "electra": {"embedding_size": 16},
}


@cache
def tokenizer(kind):
    if kind in REAL:
        return from_hub(AutoTokenizer.from_pretrained, kind)
    options = {"vocab_size": VOCABULARY_SIZE, "special_tokens": _SPECIAL, "show_progress": False}
    if kind == "wordpiece":
        backend, trainer = Tokenizer(models.WordPiece(unk_token="<unk>")), trainers.WordPieceTrainer(**options)
        backend.normalizer = normalizers.BertNormalizer(lowercase=True)
        backend.pre_tokenizer, backend.decoder = pre_tokenizers.BertPreTokenizer(), decoders.WordPiece()
    elif kind == "bpe":
        backend = Tokenizer(models.BPE())
        trainer = trainers.BpeTrainer(initial_alphabet=pre_tokenizers.ByteLevel.alphabet(), **options)
        backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    else:
        backend, trainer = Tokenizer(models.Unigram()), trainers.UnigramTrainer(unk_token="<unk>", **options)
        backend.normalizer, backend.pre_tokenizer = normalizers.NFKC(), pre_tokenizers.Metaspace()
    lines = (QUICKSTART / "train.conll").read_text(encoding="utf-8").splitlines()
    backend.train_from_iterator(
        [" " + line.partition("\t")[0] for line in lines] + list("他住在大连北京她去了"), trainer
    )
    if kind == "wordpiece":
        backend.model = _same_every_time(backend, lines)
    backend.post_processor = processors.TemplateProcessing("<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)])
    return PreTrainedTokenizerFast(
        tokenizer_object=backend, cls_token="<s>", pad_token="<pad>", sep_token="</s>", unk_token="<unk>"
    )


def _same_every_time(backend, lines):
    """The trainer breaks ties by chance, which would make every test on a trained model a little different."""
    text = backend.normalizer.normalize_str(" ".join(line.partition("\t")[0] for line in lines))
    words = [word for word, _ in backend.pre_tokenizer.pre_tokenize_str(text)]
    counts = Counter([*words, *(word[:3] for word in words), *(f"##{word[-2:]}" for word in words if len(word) > 4)])
    letters = sorted(piece for piece in backend.get_vocab() if len(piece.removeprefix("##")) == 1)
    pieces = list(dict.fromkeys([*_SPECIAL, *letters, *(piece for piece, _ in counts.most_common())]))
    return models.WordPiece({piece: index for index, piece in enumerate(pieces[:VOCABULARY_SIZE])}, unk_token="<unk>")


def from_hub(load, name):
    try:
        AutoConfig.from_pretrained(name)
    except OSError:
        pytest.skip(f"{name} cannot be downloaded")
    return load(name)


def config(family="bert", **settings):
    ids = {"vocab_size": VOCABULARY_SIZE, "pad_token_id": 1, "bos_token_id": 0, "eos_token_id": 2}
    usual = {"intermediate_size": 64, "max_position_embeddings": 514, "initializer_range": 0.1}
    return AutoConfig.for_model(family, **{**ids, **_SIZES, **usual, **_OWN_SETTINGS.get(family, {}), **settings})


def save_encoder(folder, family="bert", kind="wordpiece", **settings):
    torch.manual_seed(0)
    AutoModel.from_config(config(family, **settings)).save_pretrained(folder)
    tokenizer(kind).save_pretrained(folder)
    return str(folder)


def tagger(folder, family="bert", kind="wordpiece", attention=None, **settings):
    """An untrained tagger for PER and LOC."""
    tags = BIO.tag_set(["PER", "LOC"])
    name = save_encoder(folder, family, kind)
    loaded = AutoConfig.from_pretrained(name, id2label=dict(enumerate(tags)), attn_implementation=attention)
    network = load_network(name, loaded, new_head=True)
    return Tagger(network, tokenizer(kind), Settings(tags, BIO, **{"window": 64, "decoder": "crf", **settings})).eval()
