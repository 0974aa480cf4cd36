"""Tagging a folder of shards on Ray Data. A shard's output appears whole or not at all, so a retry repeats nothing."""

import os
from collections import Counter
from pathlib import Path
from typing import Any

from hf_tagger.corpus.files import open_text_output, split_suffix
from hf_tagger.corpus.options import ReadOptions
from hf_tagger.corpus.reader import CorpusReader
from hf_tagger.corpus.writing import Writer
from hf_tagger.errors import TaggerError, first_line
from hf_tagger.inference.loading import pipeline
from hf_tagger.inference.pipeline import Pipeline
from hf_tagger.inference.ray_cluster import connected
from hf_tagger.log import log
from hf_tagger.modeling.location import read_config

_SHARDS = (".jsonl", ".ndjson", ".parquet")
_RETRIES = 3
_MODEL_NOTE = ".model"


class _Worker:
    def __init__(self, model: str, options: ReadOptions, home: str | None) -> None:
        if home:
            os.environ["HOME"] = home  # The Hub's cache and token are found from it.
        self._model, self._options = model, options
        self._tagger: Pipeline | None = None

    def __call__(self, shard: dict[str, str]) -> dict[str, Any]:
        try:
            self._tagger = tagger = self._tagger or pipeline(self._model)
            reader, writer = CorpusReader(shard["source"], self._options), Writer(shard["target"], None, "BIO")
            writer.write(tagger.predict(reader), tagger.settings.scheme, tagger.settings.column)
        except TaggerError as error:
            return {"records": 0, "error": str(error), "notes": ""}
        notes = "\n".join([*reader.notes.lines(), *writer.notes.lines()])
        return {"records": reader.sentence_count, "error": "", "notes": notes}


def tag_shards(
    model: str,
    source: str,
    output: str,
    address: str | None = None,
    workers: int | None = None,
    resume: bool = False,
    **options: Any,
) -> None:
    """Write one JSON Lines file in `output` for each shard in `source`. Every machine must see both folders."""
    folder = Path(output).expanduser().resolve()
    targets = _targets(Path(source).expanduser().resolve(), folder)
    local = Path(model).expanduser()
    model = str(local.resolve()) if local.exists() else model
    shards = [{"source": str(file), "target": str(target)} for file, target in targets.items() if not target.exists()]
    if len(shards) < len(targets):
        _check_resuming(folder, model, resume)
    results = []
    if shards:
        read_config(model)  # A wrong name is better found here than on each worker.
        with open_text_output(folder / _MODEL_NOTE) as stream:
            stream.write(model)
        results = _run(shards, (model, ReadOptions(**options, labelled=False)), address, workers)
    ours = {target.with_name(target.name[:100]) for target in targets.values()}
    for draft in folder.rglob(".*.part"):  # A killed worker leaves its draft behind.
        if draft.with_name(draft.name[1:].rsplit(".", 2)[0]) in ours:
            draft.unlink(missing_ok=True)
    for notes in filter(None, (result["notes"] for result in results)):
        log.warning(notes)
    if errors := sorted(result["error"] for result in results if result["error"]):
        raise TaggerError(f"{errors[0]} {len(errors)} of {len(targets)} shards are not tagged. Add --resume to retry.")
    log.info(f"Tagged {sum(result['records'] for result in results):,} records of {len(shards)} shards into {folder}")


def _check_resuming(folder: Path, model: str, resume: bool) -> None:
    if not resume:
        raise TaggerError(f"{folder} has tagged shards. Add --resume to tag only the others, or choose another folder.")
    if not (folder / _MODEL_NOTE).exists() or (folder / _MODEL_NOTE).read_text(encoding="utf-8") != model:
        raise TaggerError(f"The shards in {folder} were not tagged by {model}. Choose another folder.")


def _targets(source: Path, folder: Path) -> dict[Path, Path]:
    if not source.is_dir():
        raise TaggerError(f"{source} is not a folder of shards. To tag one file, use predict.")
    if folder.is_relative_to(source):
        raise TaggerError(f"{folder} is within the input, and would be read as part of it. Choose another folder.")
    targets = {}
    for file in sorted(source.rglob("*")):
        relative, (suffix, compression) = file.relative_to(source), split_suffix(file.name)
        if not file.is_file() or any(part.startswith((".", "_")) for part in relative.parts):
            continue
        if suffix in _SHARDS:
            targets[file] = folder / (relative.with_suffix("") if compression else relative).with_suffix(".jsonl")
        else:
            log.warning(f"Note: {file} is not JSON Lines or Parquet, and is not read.")
    if not targets:
        raise TaggerError(f"{source} has no {', '.join(_SHARDS)} files.")
    if (most := Counter(targets.values()).most_common(1)[0])[1] > 1:
        raise TaggerError(f"Two shards would both be written to {most[0]}. Rename one of them.")
    return targets


def _run(shards: list[dict[str, str]], arguments: Any, address: str | None, workers: int | None) -> list[Any]:
    with connected(address) as ray:
        cores, gpus = (int(ray.cluster_resources().get(name, 0)) for name in ("CPU", "GPU"))
        workers = max(min(workers or gpus or cores, len(shards)), 1)
        smallest = min((int(cpus) for node in ray.nodes() if (cpus := node["Resources"].get("CPU"))), default=1)
        tagged = ray.data.from_items(shards, override_num_blocks=len(shards)).map(
            _Worker,
            fn_constructor_args=(*arguments, None if address else str(Path.home())),
            compute=ray.data.ActorPoolStrategy(
                min_size=1, initial_size=workers, max_size=workers, max_tasks_in_flight_per_actor=1
            ),
            num_cpus=max(min(cores // workers, smallest), 1),
            num_gpus=min(gpus, 1),
            max_task_retries=_RETRIES,
        )
        try:
            return tagged.take_all()
        except ray.exceptions.RayError as error:
            raise TaggerError(
                f"Ray gave up: {first_line(error)} Add --resume to tag the shards that are left."
            ) from error
