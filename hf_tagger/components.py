"""Finding a slot's components by name, users' own among them, and checking their options."""

import inspect
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, TypeVar

from hf_tagger.errors import TaggerError, first_line, quote, suggest

Component = TypeVar("Component", bound=Callable[..., Any])
PLUGINS = "hf_tagger.components"
"""The group of entry points whose modules are imported when a name is not known."""
_ADDED: dict[str, dict[str, Any]] = {"feature": {}, "embedder": {}, "context layer": {}, "decoder": {}}


def register(slot: str, name: str) -> Callable[[Component], Component]:
    """A decorator that gives a "feature", "embedder", "context layer" or "decoder" a name for recipes."""
    if slot not in _ADDED:
        raise TaggerError(f"The slots are {', '.join(map(quote, _ADDED))}, not {quote(slot)}.")

    def add(component: Component) -> Component:
        _ADDED[slot][name] = component
        return component

    return add


def find(slot: str, name: str, built_in: Mapping[str, Component]) -> Component:
    if name in built_in and name in _ADDED[slot]:
        raise TaggerError(f"The {slot} {quote(name)} is built in. Register yours under another name.")
    if name not in built_in and name not in _ADDED[slot]:
        _load_plugins()
    known = {**built_in, **_ADDED[slot]}
    if name not in known:
        raise TaggerError(
            f"There is no {slot} {quote(name)}: choose from {', '.join(known)}, or install the package that "
            f"registers it.{suggest(name, known)}"
        )
    return known[name]


def checked_options(name: str, component: Callable[..., Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """A value for each of the component's keyword-only parameters, of the annotated type."""
    from pydantic import TypeAdapter, ValidationError

    listed = inspect.signature(component, eval_str=True).parameters.values()
    parameters = {one.name: one for one in listed if one.kind is one.KEYWORD_ONLY}
    if unknown := [str(key) for key in given if key not in parameters]:
        choices = ", ".join(parameters) or "none"
        raise TaggerError(f"{name} has no option {quote(unknown[0])}. It has {choices}.")
    options = {}
    for key, parameter in parameters.items():
        if (value := given.get(key, parameter.default)) is parameter.empty:
            raise TaggerError(f"{name} needs the option {key}.")
        try:
            kind = Any if parameter.annotation is parameter.empty else parameter.annotation
            options[key] = TypeAdapter(kind).validate_python(value)
        except ValidationError as error:
            raise TaggerError(f"{name}'s {key} cannot be {quote(value)}: {error.errors()[0]['msg']}.") from None
    return options


@cache
def _load_plugins() -> None:
    from importlib.metadata import entry_points

    for entry in entry_points(group=PLUGINS):
        try:
            entry.load()
        except ImportError as error:
            raise TaggerError(f"The components of {entry.value} cannot be loaded: {first_line(error)}") from error
