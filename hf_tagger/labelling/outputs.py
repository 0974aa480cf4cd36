"""Checks on the files that a command will write, before its slow work."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from hf_tagger.errors import TaggerError


def check_outputs(outputs: Iterable[Any], inputs: Iterable[Any]) -> None:
    taken = {Path(name).expanduser().resolve() for name in inputs if isinstance(name, str | os.PathLike)}
    for name in outputs:
        if name is None or name == "-":
            continue
        if (path := Path(name).expanduser().resolve()) in taken:
            raise TaggerError(f"{name} is also an input or the other output, and would be lost. Choose another name.")
        nearest = next(parent for parent in path.parents if parent.exists())
        if path.is_dir() or not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            raise TaggerError(f"{name} cannot be written. Name a file in a folder that you may write to.")
        taken.add(path)
