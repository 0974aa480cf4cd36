"""Telling span tags from word labels, and reading the ways that people spell them."""

import re
from collections import Counter
from collections.abc import Iterable
from enum import Enum
from functools import lru_cache

OUTSIDE = "O"
UNTYPED = "ENTITY"
"""The label of a span whose tags are a bare B or I."""
UNKNOWN = "(unknown)"
"""The label of words that nobody has decided on. Span data may write "?", which in word labels may be a tag."""

_PREFIXED = re.compile(r"([BIESLUM])(?:[-_](.+))?", re.IGNORECASE | re.ASCII | re.DOTALL)
_SUFFIXED = re.compile(r"(.{2,})[-_]([BIES])")


class TagStyle(Enum):
    PREFIXED = "prefixed"
    """B-PER, I-PER, O."""
    BARE = "bare"
    """PER, PER, O: spans in the IO scheme, with no prefix."""
    WORDS = "words"
    """NOUN, VERB: one label a word."""


@lru_cache(maxsize=1 << 16)
def parse_tag(tag: str) -> tuple[str, str] | None:
    """A span tag's upper-case prefix and its label: ("B", "PER"), or ("O", ""). None for anything else."""
    if tag in ("O", "o"):
        return OUTSIDE, ""
    if match := _PREFIXED.fullmatch(tag):
        return match[1].upper(), match[2] or UNTYPED
    if match := _SUFFIXED.fullmatch(tag):
        return match[2], match[1]
    return None


def standard_tag(tag: str, style: TagStyle) -> str | None:
    """The tag in its standard spelling, or None if it is not of this style."""
    if style is TagStyle.WORDS:
        return tag or None
    if tag in ("O", "o", "0"):
        return OUTSIDE
    if tag in ("?", UNKNOWN) or (parse_tag(tag) or "  ")[1] in ("?", UNKNOWN):
        return f"I-{UNKNOWN}"
    if style is TagStyle.BARE:
        return f"I-{tag}" if tag else None
    parsed = parse_tag(tag)
    return parsed and "-".join(parsed)


def tag_style(values: Iterable[str]) -> TagStyle:
    """What a column of labels holds, given its values or their counts. The majority decides, so a typo stays one."""
    outside = prefixed = other = 0
    counts = Counter(values)
    for unknown in ("?", UNKNOWN) if len(counts) > 1 else ():
        del counts[unknown]
    if "0" in counts and any(value.startswith(("B-", "I-")) for value in counts):
        counts[OUTSIDE] += counts.pop("0")  # Beside such tags, a zero can only be a mistyped O.
    for value, count in counts.items():
        parsed = parse_tag(value)
        if parsed is None:
            other += count
        elif parsed[0] == OUTSIDE:
            outside += count
        else:
            prefixed += count
    # Lone letters are also words, such as "I", and labels in some POS sets.
    is_sure = outside or any(len(value) > 1 and parse_tag(value) for value in counts)
    if prefixed >= other and (is_sure or (not other and len(counts) != 1)):
        return TagStyle.PREFIXED
    return TagStyle.BARE if 4 * outside >= max(prefixed + other, 1) else TagStyle.WORDS
