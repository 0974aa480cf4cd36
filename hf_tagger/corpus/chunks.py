"""Walking through a stream of sentences by documents, and by chunks that are small enough to hold."""

from collections.abc import Iterable, Iterator

from hf_tagger.corpus.sentence import Sentence

LONGEST_DOCUMENT = 10_000
"""In words. A longer one is taken as several, so that a file with one document marker can still be streamed."""

Document = list[Sentence]


def documents(sentences: Iterable[Sentence], longest: float = LONGEST_DOCUMENT) -> Iterator[Document]:
    """The sentences by document. One that the source put in none is a document by itself."""
    document: Document = []
    size = 0
    for sentence in sentences:
        if document and sentence.document != document[0].document:
            yield document
            document, size = [], 0
        document.append(sentence)
        size += len(sentence.words) + 1
        if sentence.document is None or size >= longest:
            yield document
            document, size = [], 0
    if document:
        yield document


def chunks(stream: Iterable[Document], words: int) -> Iterator[list[Document]]:
    """Lists of whole documents, each of about so many words."""
    chunk: list[Document] = []
    size = 0
    for document in stream:
        chunk.append(document)
        for sentence in document:
            size += len(sentence.words) + 1
        if size >= words:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk
