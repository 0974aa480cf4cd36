"""What a user can say about their data, when working it out is not enough."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from hf_tagger.corpus.notes import Notes
from hf_tagger.corpus.tags import UNKNOWN
from hf_tagger.errors import TaggerError, quote

REPAIRS = ("conlleval", "discard", "refuse")
TASKS = ("spans", "words")
SPLITS = ("train", "dev", "test")


@dataclass(frozen=True)
class ReadOptions:
    """Each option left at None is worked out from the data."""

    format: str | None = None
    column: str | int | None = None
    """The label column or field: its name, or its number from 1. Negative numbers count from the end."""
    word_column: str | int | None = None
    scheme: str | None = None
    task: str | None = None
    labels: Sequence[str] | None = None
    """The names of label ids, in order."""
    encoding: str | None = None
    types: Sequence[str] | None = None
    """The labels that the data is complete for. A word outside its spans may be in one of any other."""
    unknown: str | None = None
    """A label that stands for unknown, besides the span tag "?"."""
    split: str | None = None
    repair: str = "conlleval"
    labelled: bool = True
    """False reads only the words, and keeps every record, as tagging needs."""
    predicted: bool = False
    """The labels wanted are a system's, which may stand beside the gold ones."""
    other_column: str | None = None
    """A column that is taken, by the other side of a comparison."""

    def __post_init__(self) -> None:
        for name, choices in (("repair", REPAIRS), ("task", TASKS)):
            if getattr(self, name) not in (None, *choices):
                raise TaggerError(f"--{name} is one of {', '.join(choices)}, not {quote(getattr(self, name))}.")
        for name in ("labels", "types"):
            if isinstance(listed := getattr(self, name), str):
                object.__setattr__(self, name, [label.strip() for label in listed.split(",")])

    def label_name(self, label: str) -> str | None:
        """The label, or the name that `labels` gives a number. None if it has no such name."""
        if label.strip() == self.unknown:
            return UNKNOWN
        if self.labels is None or not label.lstrip("-").isdecimal():
            return label.strip()
        return (
            self.labels[int(label)] if label.isdecimal() and len(label) < 9 and int(label) < len(self.labels) else None
        )


@dataclass
class Reading:
    """What a format's reader is told, and what it tells back."""

    name: str
    options: ReadOptions
    notes: Notes = field(default_factory=Notes)
    format: str = ""
    column: str | None = None
    """Where the labels were found."""
    layout: str = ""
    """The same and more, in words for the user."""
