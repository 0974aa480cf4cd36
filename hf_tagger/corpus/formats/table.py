"""Sentences from rows of one word each, whether a column file, a CSV file or a sheet held them."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from sys import intern

from hf_tagger.corpus.formats.comments import METADATA, Comments
from hf_tagger.corpus.formats.layout import DOCUMENT_START, Layout, Row, find_layout
from hf_tagger.corpus.options import Reading
from hf_tagger.corpus.sentence import Sentence
from hf_tagger.corpus.tags import parse_tag
from hf_tagger.corpus.textfile import SAMPLE_LINES
from hf_tagger.errors import TaggerError, quote


class PlainRows(list[str]):
    """The cells of several lines in a row, none of which needs a second look. They come only after the sample."""

    width: int


def read_table(rows: Iterable[Row], reading: Reading, origin: str) -> Iterator[Sentence]:
    rows = iter(rows)
    sample = list(islice(rows, SAMPLE_LINES))
    usable = [(number, cells) for number, cells in sample if not _is_metadata(cells)]
    if not any(any(cells) and DOCUMENT_START not in cells for _, cells in usable):
        return
    layout = find_layout(usable, reading)
    if layout.header:
        for number, cells in usable:
            if number < layout.header[0] and any(cells):
                reading.notes.add("title lines above the header skipped", f"{origin} {number}")
        sample = [row for row in sample if row[0] > layout.header[0]]
    sentences = _Table(layout, reading, origin).sentences(chain(sample, rows))
    first = list(islice(sentences, 2))
    if len(first) == 1 and (len(first[0].words) > 100 or {".", "!", "?"} & {*first[0].words[:-1]}):
        reading.notes.add("files with no blank line or sentence id, read as one sentence", reading.name)
    yield from chain(first, sentences)


def _is_metadata(cells: list[str]) -> bool:
    return len(cells) == 1 and METADATA.fullmatch(cells[0]) is not None


class _Table:
    def __init__(self, layout: Layout, reading: Reading, origin: str) -> None:
        self.layout, self.notes, self.origin = layout, reading.notes, origin
        self.comments = Comments()
        self.block: list[str] = []
        """The cells of the sentence so far, row after row."""
        self.lines: list[int] = []
        self.sentence_id = self.document_id = ""
        self.earlier_ids: set[str] = set()

    def sentences(self, rows: Iterable[Row]) -> Iterator[Sentence]:
        yield from self._rows(rows)
        yield from self._close()

    def _rows(self, rows: Iterable[Row]) -> Iterator[Sentence]:
        layout = self.layout
        width, word = layout.width, layout.word
        header = layout.header and layout.header[1]
        has_ids = (layout.sentence, layout.document, layout.position) != (None, None, None)
        for number, cells in rows:
            if type(cells) is PlainRows:
                if has_ids or header or cells.width != width:
                    starts = range(0, len(cells), cells.width)
                    yield from self._rows(enumerate((cells[start : start + cells.width] for start in starts), number))
                else:
                    self.block += cells
                    self.lines += range(number, number + len(cells) // width)
                continue
            if len(cells) != width or cells[0][:1] in "#-" or cells[word][:1] in "-" or cells == header:
                if not any(cells):
                    # Where a column tells the sentences apart, an empty row is only spacing.
                    if layout.sentence is None:
                        yield from self._close()
                    continue
                if DOCUMENT_START in (cells[0], *cells[word : word + 1]):
                    yield from self._close()
                    self.comments.start_document()
                    continue
                if cells == header or self._is_comment(cells):
                    if len(cells) == 1 and METADATA.fullmatch(cells[0]):
                        yield from self._close()
                        self.comments.add(cells[0])
                    elif cells != header:
                        self.notes.add("comment lines skipped", f"{self.origin} {number}")
                    continue
                cells = self._fitted(cells, f"{self.origin} {number}")
            if has_ids:
                yield from self._follow_ids(cells, number)
            if cells[word]:
                self.block += cells
                self.lines.append(number)
            else:
                self._skip_wordless(cells, f"{self.origin} {number}")

    def _is_comment(self, cells: list[str]) -> bool:
        """Words may start with "#" too, so a comment must also be unlike a row, and stand between sentences."""
        layout = self.layout
        if _is_metadata(cells):
            return True
        if not cells[0].startswith("#") or (self.block and layout.sentence is None):
            return False
        if len(cells) == layout.width:
            return layout.holds_spans and layout.label is not None and not parse_tag(cells[layout.label])
        return " " in cells[0] or not cells[0].strip("#") or layout.word > 0 or len(cells) > layout.width

    def _fitted(self, cells: list[str], place: str) -> list[str]:
        layout = self.layout
        extra = [cell for cell in cells[layout.width :] if cell]
        if len(cells) <= max(layout.word, layout.label or 0):
            raise TaggerError(
                f"{place}: {quote(' '.join(cells))} has {len(cells)} of the {layout.width} columns that other lines "
                "have. Add the missing word or tag."
            )
        if extra:
            tagged = layout.holds_spans and layout.label is not None and parse_tag(cells[layout.label])
            if not tagged or parse_tag(extra[-1]):
                raise TaggerError(
                    f"{place}: {quote(' '.join(cells))} has {len(cells)} columns where other lines have "
                    f"{layout.width}. If words may hold spaces, separate the columns with tabs."
                )
            self.notes.add("rows with cells past the last column, which are ignored", place)
        return (cells + [""] * layout.width)[: layout.width]

    def _skip_wordless(self, cells: list[str], place: str) -> None:
        label = "" if self.layout.label is None else cells[self.layout.label]
        if label not in ("", "O", "o"):
            raise TaggerError(f"{place}: the label {quote(label)} has no word. Add the word, or remove the line.")
        self.notes.add("rows with no word skipped", place)

    def _follow_ids(self, cells: list[str], number: int) -> Iterator[Sentence]:
        """Ends the sentence if this row starts another. An empty id continues the one above."""
        layout = self.layout
        if layout.document is not None and cells[layout.document] not in ("", self.document_id):
            yield from self._close()
            self.document_id = cells[layout.document]
            self.earlier_ids.clear()
            self.comments.start_document()
        if layout.sentence is not None and cells[layout.sentence] not in ("", self.sentence_id):
            yield from self._close()
            self.sentence_id = cells[layout.sentence]
            if self.sentence_id in self.earlier_ids:
                self.notes.add("sentence ids that came earlier too, read as new sentences", f"{self.origin} {number}")
            if len(self.earlier_ids) < SAMPLE_LINES:
                self.earlier_ids.add(self.sentence_id)
        if layout.position is not None and self.block and cells[layout.position] == self.block[layout.position]:
            yield from self._close()

    def _close(self) -> Iterator[Sentence]:
        if not self.block:
            return
        layout, lines = self.layout, self.lines
        cells, width = self.block, layout.width
        self.block, self.lines = [], []
        yield self.comments.apply(
            Sentence(
                words=tuple(map(intern, cells[layout.word :: width])),
                tags=None if layout.label is None else tuple(map(intern, cells[layout.label :: width])),
                origin=self.origin,
                lines=range(lines[0], lines[-1] + 1) if lines[-1] - lines[0] + 1 == len(lines) else lines,
                columns=tuple(tuple(map(intern, cells[index::width])) for index in layout.others),
                column_names=layout.other_names,
            )
        )
