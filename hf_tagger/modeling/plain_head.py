"""A tagging head for the encoders that transformers has none for."""

from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor, nn
from transformers import AutoModel
from transformers.modeling_outputs import TokenClassifierOutput

from hf_tagger.modeling.location import OWN_WEIGHTS, model_file, split_revision

LOADING: dict[str, Any] = {"dtype": torch.float32, "trust_remote_code": False, "use_kernels": False}
"""Left alone, transformers may download compiled kernels for the device, and it fails on one that it has none for."""


def head_of(network: nn.Module) -> nn.Linear:
    return [module for module in network.modules() if isinstance(module, nn.Linear)][-1]


class EncoderWithHead(nn.Module):
    """Has as much of a stock token classifier's interface as the tagger uses."""

    def __init__(self, encoder: Any) -> None:
        super().__init__()
        self.config = encoder.config
        self.base_model = encoder.get_encoder() if self.config.is_encoder_decoder else encoder
        self.dropout = nn.Dropout(0.1)
        self.classifier = nn.Linear(self.config.hidden_size, self.config.num_labels)

    @classmethod
    def load(cls, name: str, config: Any, new_head: bool) -> "EncoderWithHead":
        if new_head and config.architectures != [cls.__name__]:
            repo, revision = split_revision(name)
            return cls(AutoModel.from_pretrained(repo, revision=revision or "main", config=config, **LOADING))
        network = cls(AutoModel.from_config(config, dtype=torch.float32))
        weights = safetensors.torch.load_file(model_file(name, OWN_WEIGHTS))
        if new_head:
            weights |= network.classifier.state_dict(prefix="classifier.")
        network.load_state_dict(weights)
        return network

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> TokenClassifierOutput:
        hidden = self.base_model(input_ids=input_ids, attention_mask=attention_mask)[0]
        return TokenClassifierOutput(logits=self.classifier(self.dropout(hidden)))

    def save_pretrained(self, folder: Path, variant: str) -> None:
        self.config.architectures = [type(self).__name__]
        self.config.save_pretrained(folder)
        save_weights(self, folder / f"model.{variant}.safetensors")


def save_weights(module: nn.Module, file: Path) -> None:
    """Copies, because safetensors refuses the tied weights that some encoders have."""
    weights = {name: value.clone().contiguous() for name, value in module.state_dict().items()}
    safetensors.torch.save_file(weights, file, metadata={"format": "pt"})
