"""Column files as in CoNLL: one word a line, tabs or spaces between columns, a blank line between sentences."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from hf_tagger.corpus.files import open_text_output, split_suffix
from hf_tagger.corpus.formats.comments import METADATA
from hf_tagger.corpus.formats.formulas import TSV_FORMULA, guarded, unguarded
from hf_tagger.corpus.formats.layout import DOCUMENT_START, Row, usual_width
from hf_tagger.corpus.formats.table import PlainRows, read_table
from hf_tagger.corpus.formats.target import Target
from hf_tagger.corpus.options import Reading
from hf_tagger.corpus.schemes import WORD_LABELS
from hf_tagger.corpus.sentence import Sentence
from hf_tagger.corpus.tags import TagStyle, parse_tag, tag_style
from hf_tagger.corpus.textfile import SAMPLE_LINES, TextFile

_PLAIN_CELL = rf"""(?![#'"\ufeff]|{DOCUMENT_START})\S++"""
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')


def read_columns(file: TextFile, reading: Reading) -> Iterator[Sentence]:
    return read_table(_rows(file), reading, f"{file.name}, line")


def _formula(file: str) -> re.Pattern[str] | None:
    return TSV_FORMULA if split_suffix(file)[0] == ".tsv" else None


def _by_spaces(line: str) -> list[str]:
    # Not str.split(), which would also cut words at no-break and other Unicode spaces.
    return list(filter(None, line.replace("\t", " ").split(" ")))


def _by_tabs(line: str) -> list[str]:
    cells = line.split("\t")
    return [cell.strip(" ") or cell for cell in cells] if " " in line else cells


def sample_rows(file: TextFile) -> tuple[bool, list[list[str]]]:
    """Whether tabs separate the columns, and the cells of the first lines. Metadata lines are left out."""
    lines = [line for line in file.head_lines() if not METADATA.fullmatch(line)]
    filled = [line.strip() for line in lines if line.strip() and not line.startswith(("# ", DOCUMENT_START))]
    tabs = 2 * sum("\t" in line for line in filled) >= len(filled)
    return tabs, [[] if line.isspace() or not line else (_by_tabs if tabs else _by_spaces)(line) for line in lines]


def _rows(file: TextFile) -> Iterator[Row]:
    tabs, sample = sample_rows(file)
    split = _by_tabs if tabs else _by_spaces
    width = usual_width(sample)
    cells = [cell for row in sample for cell in row]
    quoted = [cell for cell in cells if '"' in cell]
    # A spreadsheet quotes a cell that holds a quote or a comma, and never leaves a quote bare. R quotes every cell.
    all_quoted = 2 * len(quoted) > len(cells)
    unquote = tabs and split_suffix(file.name)[0] in (".tsv", ".txt", ".csv") and all(map(_QUOTED.fullmatch, quoted))
    formula = _formula(file.name)

    def cells_of(line: str) -> list[str]:
        if line[:1] == "\ufeff" and line[1:2] not in (" ", "\t"):
            line = line[1:]  # Files that were joined each bring their byte-order mark.
        if not line or line.isspace():
            return []
        bare = line.rstrip("\t")
        if line[0] == "#" and METADATA.fullmatch(bare) and (line[1] == " " or len(split(bare)) != width):
            return [bare]
        cells = split(line)
        if len(cells) != width:
            cells = _resplit(line, cells, width)
        if unquote and '"' in line:
            cells = [_unquoted(cell, all_quoted) for cell in cells]
        return [unguarded(cell, formula) for cell in cells] if formula and "'" in line else cells

    # Most lines are plain, and a whole run of those is split in one call.
    separator = "\t" if tabs else " ++"
    plain = re.compile(rf"((?:{_PLAIN_CELL}(?:{separator}{_PLAIN_CELL}){{{max(width - 1, 0)}}}\r?\n)++)|(.*)\n")
    number = 1
    for block in file.blocks():
        for run, line in plain.findall(block):
            if not run:
                yield number, cells_of(line.rstrip("\r"))
            elif number > SAMPLE_LINES:
                rows = PlainRows(run.split())
                rows.width = max(width, 1)
                yield number, rows
            else:
                yield from enumerate(map(str.split, run.splitlines()), number)
            number += run.count("\n") or 1


def _resplit(line: str, cells: list[str], width: int) -> list[str]:
    """A line with another number of cells may be padded with tabs, or use the other separator."""
    if line.startswith(DOCUMENT_START):
        return [DOCUMENT_START]
    by_tabs = [cell for cell in _by_tabs(line) if cell.strip(" ")]
    for attempt in (by_tabs, _by_spaces(line)):
        if len(attempt) == width:
            return attempt
    if (
        "\t" not in line
        and 1 < width < len(cells)
        and (parsed := parse_tag(cells[width - 1]))
        and parsed[1]
        and not any(map(parse_tag, cells[width:]))
    ):
        return [*cells[: width - 1], " ".join(cells[width - 1 :])]  # a label with a space, such as "B-First Name"
    if line[0] == " " and len(cells) == width - 1 and cells[-1] == "O":
        return ["", *cells]
    return cells


def _unquoted(cell: str, always: bool) -> str:
    if _QUOTED.fullmatch(cell) and (always or '"' in cell[1:-1] or "," in cell):
        return cell[1:-1].replace('""', '"')
    return cell


def write_columns(sentences: Iterable[Sentence], target: Target) -> None:
    """The word, the source's other columns, and last the tag, or one for each layer."""
    formula, document = _formula(target.file), None
    rest = target.counting_losses(sentences, {"words", "columns", "document", "layers"})
    sample = list(islice(rest, 100))
    carried = zip(*(sentence.columns for sentence in sample), strict=False) if target.scheme is WORD_LABELS else ()
    shadows = {index for index, column in enumerate(carried) if tag_style(chain(*column)) is not TagStyle.WORDS}
    with open_text_output(target.file) as stream:
        for sentence in chain(sample, rest):
            if shadows:
                target.notes.add(
                    "sentences whose span columns are left out, as they would hide the labels", sentence.place()
                )
            others = [cells for index, cells in enumerate(sentence.columns) if index not in shadows]
            labels = target.layer_tags(sentence).values() or [target.tags(sentence)]
            columns = [target.one_line(cells, sentence) for cells in (sentence.words, *others, *labels)]
            if DOCUMENT_START in sentence.words:
                target.notes.add(f"words {DOCUMENT_START}, which will read back as a boundary", sentence.place())
            if formula and any(formula.match(cell) for cells in columns for cell in cells):
                target.notes.add("sentences with a cell like a formula, written after an apostrophe", sentence.place())
                columns = [[guarded(cell, formula) for cell in cells] for cells in columns]
            if sentence.document not in (None, document):
                document = sentence.document
                stream.write("\t".join([DOCUMENT_START, *["O"] * (len(columns) - 1)]) + "\n\n")
            stream.write("\n".join(map("\t".join, zip(*columns, strict=True))) + "\n\n")
