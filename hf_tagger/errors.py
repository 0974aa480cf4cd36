"""The error that a user's mistake raises, and the wording that its messages share."""

import difflib
import reprlib
from collections.abc import Iterable

_BRIEF = reprlib.Repr()
_BRIEF.maxstring = _BRIEF.maxother = 60


class TaggerError(ValueError):
    """Something the user can put right. The message gives the place, the cause and the remedy."""


def quote(value: object) -> str:
    """A user's value as a message shows it: short, and with control characters escaped."""
    return _BRIEF.repr(value)


def suggest(name: str, choices: Iterable[str]) -> str:
    """A sentence that names the nearest choice, or nothing when none is near."""
    close = difflib.get_close_matches(name, list(choices), n=1)
    return f" Did you mean {close[0]!r}?" if close else ""


def first_line(error: BaseException) -> str:
    """The gist of a library's error, whose message may run to a page."""
    return str(error).strip().partition("\n")[0][:300] or type(error).__name__


def missing_extra(need: str, extra: str) -> TaggerError:
    return TaggerError(f'{need}. In the project\'s folder, run: pip install ".[{extra}]"')
