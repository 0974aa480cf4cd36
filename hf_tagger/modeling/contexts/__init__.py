"""Context layers mix the vectors of a row's words. Each is made from the width of its input, and has a `size`."""

from torch import nn

from hf_tagger.modeling.contexts.dilated import DilatedCnn
from hf_tagger.modeling.contexts.recurrent import BiGru, BiLstm

CONTEXT_LAYERS: dict[str, type[nn.Module]] = {"bilstm": BiLstm, "bigru": BiGru, "id-cnn": DilatedCnn}
