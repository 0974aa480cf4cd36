"""What a tagger needs besides its network, and how that is saved in `config.json`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any, TypedDict

from hf_tagger.corpus.schemes import BIO, SCHEMES, WORD_LABELS, Scheme
from hf_tagger.corpus.splitting.splitter import Splitter
from hf_tagger.corpus.tags import OUTSIDE, TagStyle, parse_tag, standard_tag
from hf_tagger.decoding.pairs import SPAN_DECODER
from hf_tagger.encoding.encoder import Pooling
from hf_tagger.errors import TaggerError

FORMAT_VERSION = 1
_BY_TASK = ("tags", "scheme", "decoder", "decoder_options", "column", "unscored", "span_bias", "calibration")
_OPTIONAL = ("decoder_options", "unscored", "span_bias", "calibration", "architecture", "needs")
_LEFTOVER = re.compile(r"\[\w+\]|<\S+>|X|PAD|-100")


class Rule(TypedDict):
    label: str
    pattern: list[str]
    phrases: list[str]
    ignore_case: bool


@dataclass(frozen=True)
class Settings:
    tags: Sequence[str]
    """The name of each output, in standard spelling."""
    scheme: Scheme
    window: int
    """The most pieces that the encoder sees at once."""
    decoder: str = "softmax"
    pooling: Pooling = "first"
    context: bool = False
    """Whether it was trained to see the sentences of a document together."""
    constrained: bool = True
    splitter: Splitter = field(default_factory=Splitter)
    column: str | None = None
    """The column that the labels were learned from, which is where CoNLL-U output puts them."""
    rules: Sequence[Rule] = ()
    decoder_options: Mapping[str, Any] = field(default_factory=dict)
    unscored: Sequence[str] = field(default_factory=list)
    """Labels that are learned and given, but count in no score."""
    span_bias: float = 0.0
    """Added, when decoding, to the score of each word that is in a span."""
    calibration: Sequence[float] | None = None
    """The slope and the shift that correct a span's log odds."""
    architecture: Mapping[str, Any] | None = None
    """The `Architecture` of a composed tagger."""
    needs: Sequence[str] = field(default_factory=list)
    """The names of what a sentence must bring besides its words."""
    layers: Mapping[str, "Settings"] = field(default_factory=dict)
    """By task, if there are several. Only the fields in `_BY_TASK` count there, and ours are the first task's."""

    def by_layer(self) -> dict[str, "Settings"]:
        """Each task's settings as if it were the only one. Saved rules are the first task's."""
        return {
            name: replace(
                self, layers={}, rules=() if later else self.rules, **{key: getattr(own, key) for key in _BY_TASK}
            )
            for later, (name, own) in enumerate(self.layers.items())
        } or {"": self}

    def changed_by_layer(self, name: str, values: Mapping[str, Any]) -> "Settings":
        """With one field set to each task's value."""
        layers = {task: replace(own, **{name: values[task]}) for task, own in self.layers.items()}
        return replace(self, layers=layers, **{name: next(iter(values.values()))})

    @property
    def chain_states(self) -> int:
        """How many of its outputs have transitions."""
        return 0 if self.decoder == SPAN_DECODER else len(self.tags)

    @property
    def suits_transformers(self) -> bool:
        """Whether a stock classifier can stand in: it reads first pieces, and knows no prefixes but B and I."""
        return self.pooling == "first" and self.scheme.name in ("BIO", "IO", "IOB1", WORD_LABELS.name)

    def to_json(self) -> dict[str, Any]:
        """All but the tags, which are the config's own `id2label`."""
        return {
            "format_version": FORMAT_VERSION,
            "scheme": self.scheme.name,
            "window": self.window,
            "decoder": self.decoder,
            "pooling": self.pooling,
            "context": self.context,
            "splitter": asdict(self.splitter),
            "column": self.column,
            "constrained": self.constrained,
            "rules": list(self.rules),
            "decoder_options": dict(self.decoder_options),
            "unscored": list(self.unscored),
            "span_bias": self.span_bias,
            "calibration": self.calibration,
            "architecture": self.architecture,
            "needs": list(self.needs),
            "layers": [{"name": name, "tags": list(own.tags), **own.to_json()} for name, own in self.layers.items()],
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any], tags: Sequence[str]) -> "Settings":
        if saved["format_version"] > FORMAT_VERSION:
            raise TaggerError(
                f"This model has format version {saved['format_version']}, and this hf_tagger reads up to "
                f"{FORMAT_VERSION}. Upgrade hf_tagger."
            )
        return cls(
            tags=tags,
            scheme=WORD_LABELS if saved["scheme"] == WORD_LABELS.name else SCHEMES[saved["scheme"]],
            window=saved["window"],
            decoder=saved["decoder"],
            pooling=saved["pooling"],
            context=saved["context"],
            splitter=Splitter.from_json(saved["splitter"]),
            column=saved["column"],
            constrained=saved["constrained"],
            rules=tuple(saved["rules"]),
            layers={own["name"]: cls.from_json(own, own["tags"]) for own in saved.get("layers", ())},
            **{key: saved[key] for key in _OPTIONAL if key in saved},
        )

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "Settings":
        return cls.from_json(
            config["hf_tagger"], [config["id2label"][str(tag)] for tag in range(len(config["id2label"]))]
        )

    @classmethod
    def of_stock_model(cls, names: Sequence[str], window: int) -> "Settings":
        """The settings of a token classifier that was trained elsewhere, worked out from its label names."""
        # Nothing says how it was trained, so it sees as much of a text as it would in the stock pipeline.
        made = partial(cls, window=window, splitter=Splitter(sentences=False))
        # Some label sets hold leftovers of the tokenizer, which mark no span.
        real = [name for name in names if not _LEFTOVER.fullmatch(name)]
        parsed = [
            tag for name in real if "-" in name or "_" in name or len(real) < 6 if (tag := parse_tag(name)) and tag[1]
        ]
        if not parsed and (OUTSIDE not in names or {"NOUN", "N", "NN"} & set(names)):
            return made(names, WORD_LABELS)
        styles = [TagStyle.PREFIXED if parsed and parse_tag(name) else TagStyle.BARE for name in names]
        tags = [
            (name in real and standard_tag(name, style)) or OUTSIDE for name, style in zip(names, styles, strict=True)
        ]
        prefixes = {prefix for prefix, _ in parsed}
        for name in ("BIOES", "BILOU", "BMES"):
            if prefixes == {tag[0] for tag in SCHEMES[name].tag_set(["x"])[1:]} and len(parsed) == len(real) - 1:
                return made(tags, SCHEMES[name])
        # B and I may be BIO or IOB1, whose spans start with I. Constraints of the wrong one would lose most spans.
        return made(tags, BIO, constrained=False)
