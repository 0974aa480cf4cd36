"""Reading and checking rules, into the plain form in which they are also saved with a model."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import regex
import yaml

from hf_tagger.corpus.files import open_input, open_text_output
from hf_tagger.corpus.tags import OUTSIDE
from hf_tagger.corpus.textfile import TextFile
from hf_tagger.errors import TaggerError, first_line, quote, suggest
from hf_tagger.log import log
from hf_tagger.modeling.location import CONFIG, read_config
from hf_tagger.modeling.settings import Rule

_KEYS = ("label", "pattern", "phrases", "file", "encoding", "ignore_case")
_SHAPE = "Rules are a list, each with a `label` and a `pattern`, `phrases` or a `file`."
_HASH = regex.compile(r"\s+#\S")
_FLAGS = {"true": True, "yes": True, "false": False, "no": False}


def read_rules(source: str | os.PathLike[str] | Iterable[Mapping[str, Any]]) -> list[Rule]:
    """From a YAML or JSON file, or from a list like the file's."""
    if isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        return [_checked(entry, place, path.parent) for place, entry in _entries(path)]
    if isinstance(source, Mapping) or not isinstance(source, Iterable):
        raise TaggerError(_SHAPE)
    return [_checked(entry, f"Rule {number}", Path()) for number, entry in enumerate(source, 1)]


def save_rules(model: str, source: str) -> None:
    from hf_tagger.publishing.card import note_new_rules  # Reading rules is not to need its libraries.

    folder, rules = Path(model).expanduser(), read_rules(source)
    config = read_config(str(folder.absolute()))
    if not config["hf_tagger"]:
        raise TaggerError(f"{model} was not made by hf_tagger. Save rules with it by export --rules.")
    config["hf_tagger"]["rules"] = rules
    with open_text_output(folder / CONFIG) as stream:
        stream.write(json.dumps(config, indent=2) + "\n")
    note_new_rules(folder, (rule["label"] for rule in rules))
    log.info(f"Saved {len(rules)} rules in {folder / CONFIG}")


def _entries(path: Path) -> Iterator[tuple[str, Any]]:
    text = _read(path, None, "Save it as UTF-8.")
    try:
        if path.suffix.lower() == ".json":
            listed = json.loads(text)
            yield from (
                (f"{path}, rule {n}", rule) for n, rule in enumerate(listed if type(listed) is list else [0], 1)
            )
            return
        # Values stay as they were typed, where YAML would read the phrase `NO` as false and `007` as 7.
        root = yaml.compose(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    except (json.JSONDecodeError, RecursionError) as error:
        raise TaggerError(f"{path}: not valid JSON: {first_line(error)}.") from None
    except yaml.YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", first_line(error))
        place = f"{path}, line {mark.line + 1}" if mark else path
        raise TaggerError(f"{place}: not valid YAML: {problem}. Put each pattern in single quotes.") from None
    if not isinstance(root, yaml.SequenceNode):
        raise TaggerError(f"{path}: {_SHAPE}")
    lines = text.splitlines()
    for node in root.value:
        place = f"{path}, line {node.start_mark.line + 1}"
        pairs = [(str(key.value), value) for key, value in node.value] if node.id == "mapping" else []
        if len(dict(pairs)) < len(pairs):
            raise TaggerError(f"{place}: a key is given twice. Start each rule with `- `.")
        yield place, {key: _plain(key, value, lines, place) for key, value in pairs}


def _plain(key: str, node: Any, lines: list[str], place: str) -> Any:
    """A node's text or texts. Where YAML's reading is unlikely to be the writer's, that is an error."""
    is_list = isinstance(node, yaml.SequenceNode)
    for item in node.value if is_list else [node]:
        if item.id != "scalar" or item.style:
            continue
        end = item.end_mark
        is_cut = end.line < len(lines) and _HASH.match(lines[end.line], end.column)
        if (key == "pattern" and is_list and node.flow_style) or (key in ("pattern", "phrases") and is_cut):
            raise TaggerError(f"{place}: put the {key} in single quotes, as `[` and `#` mean something to YAML.")
        if key == "phrases" and not is_list and ("," in item.value or item.start_mark.line != end.line):
            raise TaggerError(f"{place}: write several phrases as [one, two], and one with a comma in single quotes.")
    if is_list:
        return [item.value for item in node.value]
    if getattr(node, "style", None) in ("|", ">"):
        return node.value.splitlines() if key == "phrases" else node.value.rstrip("\n")
    return node.value


def _read(path: Path, encoding: Any, remedy: str) -> str:
    try:
        with open_input(path, str(path)) as stream:
            return TextFile(stream, str(path), encoding and str(encoding)).read()
    except TaggerError as error:
        cause, advice, _ = str(error).partition("Name the file's encoding")
        raise TaggerError(cause + remedy if advice else cause) from None


def _checked(entry: Any, place: str, folder: Path) -> Rule:
    if not isinstance(entry, Mapping):
        raise TaggerError(f"{place}: {_SHAPE}")
    if unknown := [str(key) for key in entry if key not in _KEYS]:
        raise TaggerError(f"{place}: {quote(unknown[0])} is not one of {', '.join(_KEYS)}.{suggest(unknown[0], _KEYS)}")
    label, ignore_case = entry.get("label"), _FLAGS.get(str(entry.get("ignore_case", False)).lower())
    patterns, phrases = (_texts(entry, key, place) for key in ("pattern", "phrases"))
    for file in _texts(entry, "file", place):
        phrases += _read(
            folder / Path(file).expanduser(), entry.get("encoding"), "Give the rule an `encoding`, such as cp1252."
        ).splitlines()
    phrases = list(dict.fromkeys(filter(None, map(str.strip, phrases))))
    if not (isinstance(label, str) and label.strip() and (patterns or phrases)):
        raise TaggerError(f"{place}: this rule has no label, or nothing to match. {_SHAPE}")
    if label.strip() == OUTSIDE:
        raise TaggerError(f"{place}: {OUTSIDE} means no label, and cannot be a rule's.")
    if ignore_case is None:
        raise TaggerError(f"{place}: ignore_case is true or false.")
    for pattern in patterns:
        if "\b" in pattern:
            raise TaggerError(f"{place}: \\b became a backspace. Put the pattern in single quotes, or a raw string.")
        try:
            regex.compile(pattern)
        except (regex.error, ValueError) as error:
            raise TaggerError(f"{place}: {quote(pattern)} is not a regular expression: {error}.") from None
    return Rule(label=label.strip(), pattern=patterns, phrases=phrases, ignore_case=ignore_case)


def _texts(entry: Mapping[str, Any], key: str, place: str) -> list[str]:
    value = entry.get(key) or []
    values = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    values = [os.fspath(item) if isinstance(item, os.PathLike) else item for item in values]
    if not all(isinstance(item, str) for item in values):
        raise TaggerError(f"{place}: {key} is a text or a list of texts. Put a text with `: ` or `[` in single quotes.")
    return values
