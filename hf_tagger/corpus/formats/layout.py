"""Working out which column of a table holds what."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from hf_tagger.corpus.formats import names
from hf_tagger.corpus.formats.label_choice import Candidate, choose_labels
from hf_tagger.corpus.formats.names import plain_name
from hf_tagger.corpus.options import Reading
from hf_tagger.corpus.tags import TagStyle, parse_tag, tag_style
from hf_tagger.errors import TaggerError, quote, suggest

Row = tuple[int, list[str]]
"""A line number and the cells. A blank line has none."""

DOCUMENT_START = "-DOCSTART-"
MAX_COLUMNS = 1000
_HEADER_WITHIN = 20
_KNOWN_NAMES = frozenset((*names.WORDS, *names.TEXTS, *names.TAGS, *names.SENTENCE_IDS, *names.DOCUMENT_IDS))


@dataclass(frozen=True)
class Layout:
    """Columns are numbered from 0."""

    width: int
    word: int
    label: int | None
    holds_spans: bool
    others: Sequence[int]
    sentence: int | None
    """A column whose value changes with the sentence."""
    document: int | None
    position: int | None
    """A column that counts each sentence's words, where nothing else marks sentences."""
    header: Row | None
    other_names: Sequence[tuple[int, str]]


def usual_width(rows: Sequence[Sequence[str]]) -> int:
    """The commonest number of cells. Lines that may be comments have a say only if there are no others."""
    widths = Counter(len(cells) for cells in rows if cells and cells[0][:1] != "#" and cells[0] != DOCUMENT_START)
    widths = widths or Counter(len(cells) for cells in rows if cells)
    return max(widths, key=lambda width: (widths[width], width), default=0)


def find_header(sample: Sequence[Row]) -> Row | None:
    """The row that names the columns. Any above it are titles."""
    filled = [row for row in sample if any(row[1])]
    width = usual_width([cells for _, cells in filled])
    for place, (_, cells) in enumerate(filled[:_HEADER_WITHIN]):
        known = _KNOWN_NAMES.intersection(map(plain_name, cells))
        if len(known) >= 2 and known.difference(names.WORDS):
            return filled[place]
        if len(cells) == width > 1 and sum(map(bool, cells)) > 1 and cells[0] != DOCUMENT_START:
            below = [cells for _, cells in filled[place + 1 : place + 1000] if len(cells) == width]
            if any(len(cell) > 1 and parse_tag(cell) for cell in cells) or "O" in cells:
                return None
            columns = [(cell, [row[index] for row in below]) for index, cell in enumerate(cells)]
            if _heads_words(columns) or any(_names_span_column(*column) for column in columns):
                return None if cells[0][:1] == "#" else filled[place]
    return None


def _heads_words(columns: list[tuple[str, list[str]]]) -> bool:
    """Whether one cell is a name for words, and the others are no values of their columns, nor codes such as NN."""
    word = next((cell for cell, _ in columns if plain_name(cell) in names.WORDS), None)
    others = [(cell, below) for cell, below in columns if cell != word]
    if word is None or not others or not columns[0][1]:
        return False
    return all(cell not in below for cell, below in others) and (word.isupper() or not others[-1][0].isupper())


def _names_span_column(cell: str, below: list[str]) -> bool:
    """Whether the cell is a heading over span tags, and not a mistyped one of them."""
    labels = {parsed[1] for value in set(below) if (parsed := parse_tag(value)) and parsed[1]}
    is_name = len(cell) > 2 and not parse_tag(cell) and not cell.endswith(tuple(labels))
    is_name = is_name and (plain_name(cell) in _KNOWN_NAMES or not cell.isupper())
    return is_name and bool(labels) and tag_style(below) is TagStyle.PREFIXED


def find_layout(sample: Sequence[Row], reading: Reading) -> Layout:
    options = reading.options
    header = find_header(sample)
    body = [cells for number, cells in sample if not header or number > header[0]]
    width = usual_width(body) or (len(header[1]) if header else 0)
    if header and not any(map(any, body)):
        raise TaggerError(f"{reading.name} has a header, but no rows under it.")
    if width > MAX_COLUMNS:
        raise TaggerError(f"{reading.name}: {width:,} columns, over the limit of {MAX_COLUMNS:,}. Is it plain text?")
    rows = [cells for cells in body if len(cells) == width and any(cells) and DOCUMENT_START not in cells]
    columns = [list(column) for column in zip(*rows, strict=True)] or [[] for _ in range(width)]
    titles = [*(header[1] if header else ()), *[""] * width][:width]
    filled = [index for index, column in enumerate(columns) if any(column)]
    styles = [tag_style(filter(None, column)) for column in columns]

    def named(choices: Sequence[str]) -> list[int]:
        return [index for index in filled if plain_name(titles[index]) in choices]

    counters = [index for index in filled if _counts_up(columns[index])]
    if options.word_column is not None:
        word = _chosen(options.word_column, titles, "--word-column", reading.name)
    else:
        free = [index for index in filled if styles[index] is TagStyle.WORDS and index not in named(names.SENTENCE_IDS)]
        textual = [index for index in free if not "".join(columns[index]).isdecimal()]
        word = (named(names.WORDS) or named(["text"]) or [_most_varied(textual or free, columns)])[0]

    document = next(iter(named(names.DOCUMENT_IDS)), None)
    sentence = next((index for index in named(names.SENTENCE_IDS) if index != word), None)
    position = None
    has_gaps = any(any(above) and not any(cells) for above, cells in pairwise(body[:-1]))
    unexplained = [index for index in filled if index not in (word, document) and styles[index] is TagStyle.WORDS]
    if sentence is None and width > 2:
        has_spans = TagStyle.PREFIXED in styles
        ids = [i for i in unexplained if i < word or header or (has_spans and "".join(columns[i]).isdecimal())]
        ids = [index for index in ids if index not in named(names.TAGS) and _is_id(columns[index])]
        if not has_gaps:
            sentence = max(ids, key=lambda index: len(set(columns[index])), default=None)
    if sentence is None and not has_gaps:
        position = next((index for index in counters if index < word), None)

    rest = [index for index in range(width) if index not in (word, sentence, document)]
    rest = [index for index in rest if index in filled and not (index in counters and index < word)]
    label = None
    if options.labelled and options.column is not None:
        label = _chosen(options.column, titles, "--column", reading.name)
        if label == word:
            raise TaggerError(f"{reading.name}: column {label + 1} holds the words. Name another with --column.")
    elif options.labelled:
        if width == 2 and options.other_column and styles[word] is TagStyle.PREFIXED:
            rest.insert(0, word)  # Gold and predicted tags need no words.
        candidates = {Candidate(titles[index] or str(index + 1), columns[index]): index for index in rest}
        chosen = choose_labels(list(candidates), reading)
        if chosen is None:
            remedy = (
                "Give the predictions as a second file"
                if options.other_column
                else "Each line needs a word and its tag"
            )
            raise TaggerError(f"{reading.name}: no column of {'gold ' * bool(options.other_column)}labels. {remedy}.")
        label = candidates[chosen]

    def title(index: int) -> str:
        return quote(titles[index]) if titles[index] else str(index + 1)

    reading.layout = f"words in column {title(word)}"
    if label is not None:
        reading.column = titles[label] or str(label + 1)
        reading.layout += f", labels in column {title(label)}"
    if sentence is not None:
        reading.layout += f", sentences by column {title(sentence)}"
    holds_spans = label is not None and styles[label] is TagStyle.PREFIXED
    others = [index for index in rest if index != label]
    other_names = tuple((index + 1, titles[index]) for index in others)
    return Layout(width, word, label, holds_spans, others, sentence, document, position, header, other_names)


def _chosen(choice: str | int, titles: list[str], option: str, name: str) -> int:
    wanted = str(choice)
    for index, title in enumerate(titles):
        if title and title.lower() == wanted.lower():
            return index
    if wanted.removeprefix("-").isdecimal() and 1 <= abs(int(wanted)) <= len(titles):
        return int(wanted) - 1 if int(wanted) > 0 else len(titles) + int(wanted)
    choices = f"a number from 1 to {len(titles)}" + "".join(f", {quote(title)}" for title in titles if title)
    raise TaggerError(f"{name}: no column {quote(wanted)}. {option} takes {choices}.{suggest(wanted, titles)}")


def _most_varied(candidates: list[int], columns: list[list[str]]) -> int:
    """The first column that is about as varied as any: words, which stand before their lemmas."""
    variety = {index: len(set(columns[index])) for index in candidates}
    return next((index for index in candidates if variety[index] >= 0.75 * max(variety.values())), 0)


def _counts_up(column: list[str]) -> bool:
    """Whether the values number the words, of each sentence or of the whole file."""
    if not all(value.isdecimal() and len(value) < 12 for value in column):
        return False
    steps = list(pairwise(map(int, column)))
    rises = sum(after == before + 1 for before, after in steps)
    return 2 * rises >= len(steps) and all(after == before + 1 or after <= 1 for before, after in steps)


def _is_id(column: list[str]) -> bool:
    """Whether each value stands in one run of rows, or only on the first row of one."""
    runs = [value for value, _ in groupby(filter(None, column))]
    return bool(column[0]) and len(runs) == len(set(runs)) and 3 * len(runs) <= 2 * len(column)
