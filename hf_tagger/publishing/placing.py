"""Making the files of a draft the model of a folder."""

from pathlib import Path

from hf_tagger.corpus.files import flush_to_disk
from hf_tagger.modeling.location import CONFIG, MODEL_FILES
from hf_tagger.publishing.card import write_card

_OLD_FILES = ("pytorch_model.bin", "model.safetensors.index.json")
REPLACED = (*MODEL_FILES, *_OLD_FILES)


def put_in_place(draft: Path, folder: Path, source: Path | None = None) -> None:
    """With a card, and in place of all that another model left. Other files stay. `source` is an export's model."""
    write_card(draft, folder, source)
    flush_to_disk(draft)
    mode = (draft / CONFIG).stat().st_mode
    folder.mkdir(parents=True, exist_ok=True)
    # The config goes first and comes last, so old and new files can never load as one.
    for old in REPLACED:
        (folder / old).unlink(missing_ok=True)
    for file in sorted(draft.iterdir(), key=lambda file: file.name == CONFIG):
        file.chmod(mode)  # safetensors writes for its owner only.
        file.replace(folder / file.name)
