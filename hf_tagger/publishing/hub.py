"""Uploading a model's folder to the Hub."""

import json
import os
import shlex
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import yaml
from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, get_token
from huggingface_hub.errors import HFValidationError, RevisionNotFoundError
from huggingface_hub.utils import validate_repo_id

from hf_tagger.errors import TaggerError, first_line, quote
from hf_tagger.log import log
from hf_tagger.modeling.location import CONFIG, MODEL_FILES, read_config
from hf_tagger.publishing.card import CARD, card_for, own_card
from hf_tagger.publishing.public import public_recipe, without_paths

Result = TypeVar("Result")
_WAITS = (1, 3, 9)
_LONGEST_WAIT = 60
_REFUSALS = {
    401: "the token is not valid. Log in again with `hf auth login`, or set HF_TOKEN",
    403: "the token may not write there. Check the name, and that the token has write access",
    429: "the Hub is limiting requests. Wait a few minutes",
}


def push(model: str | os.PathLike[str], repo: str, *, private: bool | None = None, token: str | None = None) -> str:
    """Upload a model or an export in one commit, and return the repo's address.

    A new repo is private unless `private` is False. If it is True, a public repo is refused.
    """
    return Repo(repo, private, token).upload(Path(model).expanduser())


class Repo:
    def __init__(self, name: str, private: bool | None, token: str | None = None) -> None:
        try:
            validate_repo_id(name)
        except HFValidationError:
            raise TaggerError(f"{quote(name)} is not the name of a repo, such as user/news-tagger.") from None
        self._name, self._private, self._token = name, private, token or get_token()
        self._api = HfApi(token=self._token)

    def prepare(self) -> None:
        """Make the repo if it is new, and check that it may be written to and is as private as was asked."""
        if not self._token:
            raise TaggerError("Pushing needs a token with write access. Log in with `hf auth login`, or set HF_TOKEN.")
        is_private = self._private is not False
        made = self._asking(lambda: self._api.create_repo(self._name, private=is_private, exist_ok=True))
        self._name = made.repo_id
        # The Hub ignores `private` for a repo that exists.
        found = self._asking(lambda: self._api.model_info(self._name))
        self._is_private, self._metadata = found.private, found.card_data.to_dict() if found.card_data else {}
        if self._private and not self._is_private:
            raise TaggerError(f"{self._name} is public, so nothing is uploaded. Make it private, or choose a new name.")
        # This only asks how a file would be sent, which a token that can only read may not.
        self._asking(lambda: self._api.preupload_lfs_files(self._name, [CommitOperationAdd(CARD, b"-")]))

    def upload(self, folder: Path) -> str:
        files = _files(folder)
        card_for(folder, self._name)  # A damaged folder is found before a repo is made.
        try:
            self.prepare()
            files[CARD] = card_for(folder, self._name, self._metadata).encode(errors="backslashreplace")
            self._asking(lambda: self._commit(files))
        except TaggerError as error:
            flag = {None: [], True: ["--private"], False: ["--public"]}[self._private]
            place = f"./{folder}" if str(folder).startswith("-") else str(folder)
            command = shlex.join(["hf-tagger", "push", place, self._name, *flag])
            raise TaggerError(f"{error} The model is safe in {folder}. To try again:\n{command}") from None
        if (folder / CARD).exists() and not own_card(folder):
            log.warning(f"Note: {folder / CARD} is not this model's card, so a new card went up in its place.")
        state = "is private" if self._is_private else "is public"
        log.info(f"Pushed {len(files)} files to {self._name}, which {state}.")
        return f"{self._api.endpoint}/{self._name}"

    def _commit(self, files: dict[str, Path | bytes]) -> None:
        try:
            present = self._api.list_repo_files(self._name)
        except RevisionNotFoundError:  # It has no commit yet.
            present = []
        # Another model's weights or tokenizer could be loaded in place of this one's.
        stale = [CommitOperationDelete(name) for name in present if name in MODEL_FILES and name not in files]
        added = [CommitOperationAdd(name, content) for name, content in files.items()]
        self._api.create_commit(self._name, [*added, *stale], commit_message="Upload the tagger")

    def _asking(self, request: Callable[[], Result]) -> Result:
        """Tries again if the Hub is busy or the connection fails."""
        waits = iter(_WAITS)
        while True:
            try:
                return request()
            except Exception as error:  # The client wraps some failures, and lets its HTTP library's through.
                causes = (getattr(part, "response", None) for part in (error, error.__cause__))
                reply = next((reply for reply in causes if reply is not None), None)
                status, asked = (0, "") if reply is None else (reply.status_code, reply.headers.get("retry-after", ""))
                # A gateway's error page may be read as JSON before its status is looked at.
                is_mistake = isinstance(error, ValueError) and not isinstance(error, json.JSONDecodeError)
                is_passing = status == 429 or status >= 500 or not (status or is_mistake)
                if not is_passing or (wait := next(waits, None)) is None:
                    detail = getattr(error, "server_message", None) or first_line(error)
                    cause = _REFUSALS.get(status) or f"{detail}{f' (HTTP {status})' if status else ''}"
                    raise TaggerError(
                        f"{self._name} cannot be pushed to: {cause.replace(str(self._token), '***')}."
                    ) from None
                time.sleep(min(max(wait, int(asked) if asked.isdecimal() else 0), _LONGEST_WAIT))


def _files(folder: Path) -> dict[str, Path | bytes]:
    """Those of the allow-list, with what they say of this machine taken out."""
    if not read_config(str(folder.absolute()))["hf_tagger"]:
        raise TaggerError(f"{folder} was not made by hf_tagger. Upload it with `hf upload`.")
    files: dict[str, Path | bytes] = {name: folder / name for name in MODEL_FILES if (folder / name).is_file()}
    if not any(name.startswith("model.") for name in files):
        raise TaggerError(f"{folder} has no weights to push.")
    for name in {CONFIG, "tokenizer_config.json"} & set(files):
        try:
            files[name] = json.dumps(without_paths(json.loads((folder / name).read_bytes())), indent=2).encode() + b"\n"
        except (ValueError, AttributeError):
            raise TaggerError(f"{folder / name} is damaged.") from None
    if "recipe.yaml" in files:
        files["recipe.yaml"] = yaml.safe_dump(public_recipe(folder), sort_keys=False, allow_unicode=True).encode()
    return files
