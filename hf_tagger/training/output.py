"""The output folder of a run."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml
from filelock import FileLock, Timeout

from hf_tagger.corpus.files import is_url
from hf_tagger.corpus.sources import display_name
from hf_tagger.errors import TaggerError, first_line
from hf_tagger.publishing.placing import REPLACED, put_in_place
from hf_tagger.training.checkpoints import Checkpoints
from hf_tagger.training.recipe import Recipe, mapped_sources

if TYPE_CHECKING:
    from hf_tagger.modeling.base import AnyTagger


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Keeps other runs out of the folder. The system lifts the lock however the process ends."""
    made = [parent for parent in (folder, *folder.parents) if not os.path.lexists(parent)]
    lock = FileLock(folder / ".lock", timeout=0)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise TaggerError(f"Another run is training in {folder}. Wait for it, or choose another --output.") from None
    except OSError as error:
        raise TaggerError(
            f"{folder} is not a folder that can be written to ({error.strerror}). Choose another --output."
        ) from None
    try:
        yield
    finally:
        with suppress(OSError):
            (folder / ".lock").unlink()
        lock.release()
        with suppress(OSError):  # A run that failed before it wrote anything leaves nothing.
            for parent in made:
                parent.rmdir()


def check_unused(folder: Path) -> None:
    """Refuse to start a run that would destroy another's work."""
    checkpoints = Checkpoints(folder)
    if checkpoints.all() and checkpoints.record.exists():
        raise TaggerError(
            f"{folder} holds an unfinished run. Add --resume to go on with it, or --overwrite to drop it."
        )
    for path in (*(folder / name for name in REPLACED), *checkpoints.all()):
        if path.exists():
            raise TaggerError(
                f"{folder} already holds a model's {path.name}. Choose another --output, or add --overwrite."
            )


def write_output(folder: Path, tagger: "AnyTagger", run: tuple[Recipe, dict[str, Any]] | None = None) -> None:
    """Write all files aside, then move them in. `run` is the recipe and the metrics."""
    from hf_tagger.modeling.folder import save_tagger

    draft = folder / ".saving"
    try:
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(parents=True)
        if run:
            text = yaml.safe_dump(plain_recipe(run[0]), sort_keys=False, allow_unicode=True)
            (draft / "recipe.yaml").write_text(text, encoding="utf-8")
            (draft / "metrics.json").write_text(json.dumps(run[1], indent=2) + "\n", encoding="utf-8")
        device = next(tagger.parameters()).device
        save_tagger(tagger.cpu() if device.type in ("xla", "tpu") else tagger, draft)  # safetensors cannot read those.
        tagger.to(device)
        put_in_place(draft, folder)
    except Exception as error:  # On a full disk, safetensors and tokenizers each raise their own kind.
        raise TaggerError(f"The model {write_failure(folder, error)}.") from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def write_failure(folder: Path, error: Exception) -> str:
    """torch reports a full disk as a position that it did not expect, with the system's error behind it."""
    cause = next((part for part in (error, error.__context__) if isinstance(part, OSError) and part.strerror), None)
    text = cause.strerror if cause else first_line(error)
    return f"cannot be saved in {folder}: {'the disk is full' if 'No space left' in str(text) else text}"


def plain_recipe(recipe: Recipe) -> dict[str, Any]:
    return recipe.model_copy(update=source_names(recipe)).model_dump(mode="json", fallback=repr)


def source_names(recipe: Recipe, keeps_objects: bool = False) -> dict[str, Any]:
    def named(source: Any) -> Any:
        return _source_name(source) or (source if keeps_objects else None)

    return mapped_sources(dict(recipe), named) | {"model": named(recipe.model), "teacher": named(recipe.teacher)}


def _source_name(source: Any) -> str | None:
    """How a recipe names data or a model from any folder. Data that was a Python object has no name."""
    if not isinstance(source, str | os.PathLike):
        return None
    name = os.fspath(source)
    if is_url(name):
        return display_name(name)
    path = Path(name).expanduser()
    return str(path.absolute()) if path.exists() else name
