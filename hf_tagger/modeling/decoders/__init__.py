"""Decoders turn per-word emissions into a loss, and supply the transition scores that tagging uses."""

from hf_tagger.components import find
from hf_tagger.decoding.pairs import SPAN_DECODER
from hf_tagger.modeling.decoders.crf_decoder import CrfDecoder
from hf_tagger.modeling.decoders.semi_crf import SemiCrfDecoder
from hf_tagger.modeling.decoders.softmax import SoftmaxDecoder
from hf_tagger.modeling.decoders.spans import SpanPairDecoder
from hf_tagger.modeling.decoders.stack_lstm import StackLstmDecoder
from hf_tagger.modeling.settings import Settings

DECODERS: dict[str, type[SoftmaxDecoder]] = {
    "crf": CrfDecoder,
    "softmax": SoftmaxDecoder,
    "semi-crf": SemiCrfDecoder,
    SPAN_DECODER: SpanPairDecoder,
    "stack-lstm": StackLstmDecoder,
}


def decoder_named(name: str) -> type[SoftmaxDecoder]:
    return find("decoder", name, DECODERS)


def new_decoder(settings: Settings) -> SoftmaxDecoder:
    scheme = settings.scheme if settings.constrained else None
    return decoder_named(settings.decoder)(settings.tags, scheme, **settings.decoder_options)
