"""The `checkpoints` folder of a run. Each checkpoint in it is there whole or not at all."""

import json
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hf_tagger.corpus.files import checksum_of, flush_to_disk
from hf_tagger.errors import TaggerError
from hf_tagger.log import log

_NAME = re.compile(r"checkpoint-\d+")
_CHECKSUMS = "checksums.json"


class Checkpoints:
    def __init__(self, output: Path) -> None:
        self.folder = output / "checkpoints"
        self.record = self.folder / "run.json"
        """The settings and the data of a run that has begun and not finished."""
        self.draft = self.folder / ".draft"

    def all(self) -> list[Path]:
        """Oldest first."""
        found = [path for path in self.folder.glob("*") if _NAME.fullmatch(path.name)]
        return sorted(found, key=lambda path: int(path.name.partition("-")[2]))

    def newest_sound(self) -> Path | None:
        found = self.all()
        for path in reversed(found):
            if (damaged := _damaged_file(path)) is None:
                return path
            log.warning(f"Note: {path} is damaged, and is passed over: {damaged} is not as it was written.")
        if found:
            raise TaggerError(
                f"Each checkpoint in {self.folder} is damaged. Train afresh, with --overwrite for --resume."
            )
        return None

    @contextmanager
    def writing(self, step: int) -> Iterator[None]:
        """What is written to `draft` meanwhile becomes the checkpoint of this step."""
        try:
            shutil.rmtree(self.draft, ignore_errors=True)
            self.draft.mkdir(parents=True)
            yield
            checksums = {file.name: checksum_of(file) for file in self.draft.iterdir()}
            (self.draft / _CHECKSUMS).write_text(json.dumps(checksums), encoding="utf-8")
            flush_to_disk(self.draft)
            final = self.folder / f"checkpoint-{step}"
            if final.exists():  # A run was stopped again before it took a step.
                self._remove(final)
            self.draft.rename(final)
        finally:
            shutil.rmtree(self.draft, ignore_errors=True)

    def remove_after(self, sound: Path) -> None:
        """Those are damaged, and pruning would keep them in its place."""
        found = self.all()
        for path in found[found.index(sound) + 1 :]:
            self._remove(path)

    def prune(self, keep: int) -> None:
        for path in self.all()[::-1][keep:]:
            self._remove(path)

    def close(self, keep: bool) -> None:
        """Mark the run as over, and unless they are to be kept, remove its checkpoints."""
        self.record.unlink(missing_ok=True)
        if not keep:
            self.prune(0)
        for name in (self.draft.name, ".old"):
            shutil.rmtree(self.folder / name, ignore_errors=True)
        with suppress(OSError):
            self.folder.rmdir()

    def _remove(self, path: Path) -> None:
        # It is renamed first, so that a kill cannot leave half of it looking like a checkpoint.
        shutil.rmtree(self.folder / ".old", ignore_errors=True)
        shutil.rmtree(path.rename(self.folder / ".old"))


def _damaged_file(checkpoint: Path) -> str | None:
    name = _CHECKSUMS
    with suppress(OSError, ValueError, AttributeError):
        for name, checksum in json.loads((checkpoint / _CHECKSUMS).read_bytes()).items():
            if checksum_of(checkpoint / name) != checksum:
                return name
        return None
    return name
