"""Loading configs, tokenizers and networks through transformers, quietly and with our errors."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tokenizers.pre_tokenizers import ByteLevel
from transformers import (
    MODEL_FOR_TOKEN_CLASSIFICATION_MAPPING,
    AutoConfig,
    AutoModel,
    AutoModelForTokenClassification,
    AutoTokenizer,
)
from transformers.initialization import no_init_weights
from transformers.utils import logging

from hf_tagger.encoding.pieces import Vocabulary
from hf_tagger.errors import TaggerError, first_line
from hf_tagger.log import log
from hf_tagger.modeling.location import export_refused, is_export, read_config, split_revision
from hf_tagger.modeling.plain_head import LOADING, EncoderWithHead


@contextmanager
def quiet_transformers() -> Iterator[None]:
    """Hides the load report, whose findings are checked here, and the bars for reading and writing weights."""
    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging._tqdm_active = False  # Unlike the public switch, this leaves the bars of downloads on.
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        logging._tqdm_active = had_bars


@contextmanager
def _loading(name: str) -> Iterator[None]:
    try:
        with quiet_transformers():
            yield
    except TaggerError:
        raise
    except Exception as error:  # The Hub, safetensors and tokenizers each raise their own kinds.
        raise TaggerError(f"The model {name} cannot be loaded: {first_line(error)}") from error


def _source(name: str) -> dict[str, Any]:
    repo, revision = split_revision(name)
    return {"pretrained_model_name_or_path": repo, "revision": revision or "main"}


def load_config(name: str) -> Any:
    if is_export(plain := read_config(name)):
        raise export_refused(name)
    with _loading(name):
        config = AutoConfig.from_pretrained(**_source(name), trust_remote_code=False)
    if hasattr(config, "hf_tagger") and not plain["hf_tagger"]:
        log.warning(
            f"Note: the labels of {name} have changed since hf_tagger saved it, so it is read as a stock model."
        )
        del config.hf_tagger
    return config


def load_tokenizer(name: str, marks_first_word: bool = False) -> Any:
    """We give each word its space marker ourselves. With `marks_first_word`, plain transformers does too."""
    with _loading(name):
        tokenizer = AutoTokenizer.from_pretrained(**_source(name), trust_remote_code=False)
        splitter = getattr(getattr(tokenizer, "backend_tokenizer", None), "pre_tokenizer", None)
        if marks_first_word and isinstance(splitter, ByteLevel) and not splitter.add_prefix_space:
            tokenizer = AutoTokenizer.from_pretrained(**_source(name), trust_remote_code=False, add_prefix_space=True)
    # With its files missing, a tokenizer loads without complaint and knows only its special pieces.
    if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
        raise TaggerError(f"The model {name} has no tokenizer files, such as tokenizer.json.")
    return tokenizer


def load_network(name: str, config: Any, new_head: bool) -> Any:
    """The encoder under a linear head, in fp32. Only with `new_head` may the head's weights be missing."""
    with _loading(name):
        if type(config) not in MODEL_FOR_TOKEN_CLASSIFICATION_MAPPING:
            return EncoderWithHead.load(name, config, new_head)
        network, report = AutoModelForTokenClassification.from_pretrained(
            **_source(name),
            config=config,
            variant=getattr(config, "hf_tagger", {}).get("variant"),
            ignore_mismatched_sizes=new_head,
            output_loading_info=True,
            **LOADING,
        )
    missing = sorted(key for key in report["missing_keys"] if "pooler" not in key)
    if in_encoder := [key for key in missing if key.startswith(f"{network.base_model_prefix}.")]:
        raise TaggerError(f"The model {name} lacks some of its encoder's weights, such as {in_encoder[0]}.")
    if resized := [key for key, *_ in report["mismatched_keys"] if key.startswith(f"{network.base_model_prefix}.")]:
        raise TaggerError(f"The model {name} has weights of another shape than its config says, such as {resized[0]}.")
    if missing and not new_head:
        raise TaggerError(
            f"{name} is an encoder with no tagging head. Fine-tune it first: hf-tagger train --model {name}"
        )
    return network


def untrained_encoder(config: Any) -> Any:
    """Shaped like the `base_model` of `load_network`, for weights that are loaded next."""
    with no_init_weights():
        if type(config) not in MODEL_FOR_TOKEN_CLASSIFICATION_MAPPING:
            return EncoderWithHead(AutoModel.from_config(config, dtype=LOADING["dtype"])).base_model
        return AutoModelForTokenClassification.from_config(config, dtype=LOADING["dtype"]).base_model


def vocabulary_of(tokenizer: Any) -> Vocabulary:
    def tokenize(texts: list[str]) -> list[list[int]]:
        return tokenizer(texts, add_special_tokens=False, return_attention_mask=False, verbose=False)["input_ids"]

    def id_of(piece: str) -> int | None:
        found = tokenizer.convert_tokens_to_ids(piece)
        return None if found == tokenizer.unk_token_id else found

    bare, framed = tokenize(["a"])[0], tokenizer("a")["input_ids"]
    start = next(index for index in range(len(framed)) if framed[index : index + len(bare)] == bare)
    unknown = tokenize([" ?"])[0][-1] if tokenizer.unk_token_id is None else tokenizer.unk_token_id
    special = (index for index, piece in tokenizer.added_tokens_decoder.items() if piece.special)
    return Vocabulary(
        tokenize=tokenize,
        piece_of=tokenizer.convert_ids_to_tokens,
        id_of=id_of,
        prefix=tuple(framed[:start]),
        suffix=tuple(framed[start + len(bare) :]),
        pad=tokenizer.pad_token_id or 0,
        unknown=unknown,
        control=frozenset((*tokenizer.all_special_ids, *special)) - {unknown},
    )
