"""CoNLL-U, as Universal Dependencies defines it, and CoNLL-U Plus."""

import re
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from sys import intern

from hf_tagger.corpus.files import open_text_output
from hf_tagger.corpus.formats.comments import Comments
from hf_tagger.corpus.formats.target import Target
from hf_tagger.corpus.options import Reading
from hf_tagger.corpus.schemes import WORD_LABELS
from hf_tagger.corpus.sentence import Sentence
from hf_tagger.corpus.textfile import TextFile
from hf_tagger.errors import TaggerError, quote

COLUMNS = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
SPAN_KEY = "NER"
"""The key in MISC that span tags are written under."""
UPOS = frozenset(
    (
        *("ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM"),
        *("PART", "PRON", "PROPN", "PUNCT", "SCONJ", "SYM", "VERB", "X"),
    )
)
_OTHER_ID = re.compile(r"\d+[-.]\d+")
_DECLARED = re.compile(r"# ?global\.columns *= *(.+)")


def column_names(lines: Sequence[str]) -> Sequence[str]:
    declared = _DECLARED.match(lines[0]) if lines else None
    return declared[1].upper().split() if declared else COLUMNS


def read_conllu(file: TextFile, reading: Reading) -> Iterator[Sentence]:
    head = file.head_lines()
    names = column_names(head)
    if "FORM" not in names or names[0] != "ID":
        raise TaggerError(f"{file.name}, line 1: the declared columns must start with ID and include FORM.")
    form = names.index("FORM")
    label_of = _label_getter(head, names, reading) if reading.options.labelled else None
    origin = f"{file.name}, line"
    comments = Comments()
    block: list[str] = []
    rows: list[list[str]] = []
    numbers: list[int] = []

    def sentence() -> Sentence:
        words = tuple(intern(cells[form]) for cells in rows)
        tags = label_of and tuple(intern(label_of(cells)) for cells in rows)
        return comments.apply(
            Sentence(words, tags=tags or None, origin=origin, lines=array("L", numbers), conllu="\n".join(block))
        )

    for number, line in enumerate(file.lines(), 1):
        line = line.rstrip("\r")
        if not line or line.isspace():
            if rows:
                yield sentence()
                block, rows, numbers = [], [], []
            continue
        if line[0] == "#":
            comments.add(line := line.rstrip("\t"))
        else:
            cells = (line := line.strip(" \t")).split("\t")
            if len(cells) != len(names) or not (cells[0].isdecimal() or _OTHER_ID.fullmatch(cells[0])):
                raise TaggerError(
                    f"{origin} {number}: a CoNLL-U line has {len(names)} tab-separated columns and starts with the "
                    f"word's number, unlike {quote(line)}. For another layout, use --format columns."
                )
            if cells[0].isdecimal():
                if not cells[form]:
                    raise TaggerError(f"{origin} {number}: the word is empty.")
                rows.append(cells)
                numbers.append(number)
        block.append(line)
    if rows:
        yield sentence()


def column_cells(lines: str, name: str) -> list[str] | None:
    """Each word's value in one of the standard columns of a sentence's lines. None if it is empty or there is none."""
    rows = [cells for line in lines.split("\n") if (cells := line.split("\t"))[0].isdecimal()]
    cells = [row[COLUMNS.index(name)] for row in rows if len(row) == len(COLUMNS)] if name in COLUMNS else []
    return None if not cells or (name == "UPOS" and set(cells) == {"_"}) else cells


def misc_values(misc: str) -> dict[str, str]:
    return dict(item.partition("=")[::2] for item in misc.split("|") if "=" in item)


def _label_getter(head: list[str], names: Sequence[str], reading: Reading) -> Callable[[list[str]], str]:
    """How a row's label is found: in a column, or under a key in MISC."""
    rows = [cells for line in head if len(cells := line.split("\t")) == len(names) and cells[0].isdecimal()]
    filled = [name for index, name in enumerate(names) if any(cells[index] != "_" for cells in rows)]
    misc = names.index("MISC") if "MISC" in names else -1
    keys = {key.upper(): key for cells in rows for key in misc_values(cells[misc])}
    if reading.options.column is None:
        own = [name for name in reversed(names) if name not in COLUMNS]
        usual = [SPAN_KEY, *own] if reading.options.task == "spans" else ["UPOS", SPAN_KEY, *own, "XPOS"]
        wanted = next((name for name in usual if name in filled or name in keys), None)
        if wanted is None and rows:
            raise TaggerError(f"{reading.name}: no labels in {usual[0]}. Name the label column with --column.")
        wanted = wanted or "FORM"
    else:
        wanted = str(reading.options.column).upper()
    if wanted.removeprefix("-").isdecimal() and 1 <= abs(int(wanted)) <= len(names):
        wanted = names[int(wanted) - (int(wanted) > 0)]

    if wanted in names:
        index = names.index(wanted)
        reading.column, reading.layout = wanted, f"labels in {wanted}"
        return lambda cells: "" if wanted == "UPOS" and cells[index] == "_" else cells[index]
    if wanted in keys:
        key = reading.column = keys[wanted]
        reading.layout = f"labels under {key} in MISC"
        return lambda cells: misc_values(cells[misc]).get(key, "O")
    raise TaggerError(
        f"{reading.name}: no column {quote(reading.options.column)}. "
        f"--column takes one of {', '.join(names[2:])}, or a key of MISC."
    )


def write_conllu(sentences: Iterable[Sentence], target: Target) -> None:
    """Word labels go to the column that they came from, and span tags to MISC. A CoNLL-U source keeps all the rest."""
    rest = target.counting_losses(sentences, {"spacing", "words", "conllu", "document"})
    sample = list(islice(rest, 100))
    names = column_names(sample[0].conllu.split("\n") if sample else ())
    wanted = target.column or ""
    in_misc = any(wanted in misc_values(line.rpartition("\t")[2]) for one in sample for line in one.conllu.split("\n"))
    if target.scheme is not WORD_LABELS:
        wanted = wanted if in_misc or (wanted in names and wanted not in COLUMNS) else SPAN_KEY
    elif wanted.upper() not in names[2:] and not in_misc:
        wanted = "UPOS" if {span.label for one in sample for span in one.spans} <= UPOS else "XPOS"
    in_column = wanted.upper() in names
    if not in_column and "MISC" not in names:
        raise TaggerError(f"The input declares no {wanted} or MISC column for the labels. Write another format.")
    index = names.index(wanted.upper() if in_column else "MISC")

    document = None
    with open_text_output(target.file) as stream:
        for number, sentence in enumerate(chain(sample, rest), 1):
            tags = iter(target.one_line(target.tags(sentence), sentence))
            new = _new_lines(sentence, number, sentence.document not in (None, document), target)
            for line in sentence.conllu.split("\n") if sentence.conllu else new:
                cells = line.split("\t")
                if cells[0].isdecimal():
                    cells[index] = next(tags) if in_column else _with_value(cells[index], wanted, next(tags), sentence)
                stream.write("\t".join(cells) + "\n")
            stream.write("\n")
            document = sentence.document


def _with_value(misc: str, key: str, value: str, sentence: Sentence) -> str:
    if "|" in value:
        raise TaggerError(f"{sentence.place()}: MISC cannot hold the | in {quote(value)}. Write another format.")
    kept = [item for item in misc.split("|") if item != "_" and not item.startswith(f"{key}=")]
    return "|".join([*kept, f"{key}={value}"])


def _new_lines(sentence: Sentence, number: int, starts_document: bool, target: Target) -> Iterator[str]:
    text, offsets = sentence.located()
    if starts_document:
        yield "# newdoc"
    yield f"# sent_id = {' '.join(str(sentence.fields.get('sent_id', number)).split())}"
    yield f"# text = {target.one_line([text], sentence)[0]}"
    for index, word in enumerate(target.one_line(sentence.words, sentence)):
        touches = index + 1 < len(offsets) and offsets[index][1] == offsets[index + 1][0]
        yield "\t".join([str(index + 1), word, *"_" * 7, "SpaceAfter=No" if touches else "_"])
