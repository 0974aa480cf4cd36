from itertools import accumulate

import pytest
import tiny
from hypothesis import given
from hypothesis import strategies as st

from hf_tagger.encoding.encoder import Encoder
from hf_tagger.encoding.packing import pack_rows, row_length
from hf_tagger.encoding.windows import Window, plan_windows
from hf_tagger.modeling.pretrained import vocabulary_of

INVISIBLE = ["\u200b", "\xad", "\ufeff", "\x96", "\ufffd", "\xa0", " ", "\ud83d"]
CONTROL = ["[SEP]", "[CLS]", "<s>", "</s>", "<pad>", "<mask>", "a<s>b"]


def encoder_of(kind, window=128, pooling="first"):
    return Encoder(vocabulary_of(tiny.tokenizer(kind)), window, pooling, packs=True)


@pytest.mark.parametrize("kind", tiny.KINDS + tiny.REAL)
def test_every_word_has_a_piece_and_none_is_a_control_id(kind):
    encoder = encoder_of(kind)
    words = ["Mira", *INVISIBLE, *CONTROL, ",", "Oslo"]
    (pieces,) = encoder.pieces([words])
    assert len(pieces) == len(words) and all(pieces)
    assert set(tiny.tokenizer(kind).all_special_ids) - encoder.vocabulary.control <= {encoder.vocabulary.unknown}
    assert encoder.vocabulary.control.isdisjoint(piece for word in pieces for piece in word)


@pytest.mark.parametrize("kind", tiny.KINDS + tiny.REAL)
def test_words_get_the_pieces_that_they_have_in_running_text(kind):
    (window,) = encoder_of(kind).windows([[["Mira", "visited", "Zbrowski"]]])
    assert window.pieces == tiny.tokenizer(kind)(" Mira visited Zbrowski")["input_ids"]


def test_chinese_gets_no_space_markers():
    tokenizer = tiny.tokenizer(tiny.REAL[2])
    (pieces,) = encoder_of(tiny.REAL[2]).pieces([["他", "住在", "大连", "。"]])
    assert "".join(tokenizer.convert_ids_to_tokens([piece for word in pieces for piece in word])) == "他住在大连。"


def test_an_emoji_does_not_hide_its_word():
    encoder = encoder_of("wordpiece")
    ((joined, name),) = encoder.pieces([["Mira🦊", "Mira"]])
    assert joined == [*name, encoder.vocabulary.unknown]


@given(st.integers(1, 30).flatmap(lambda room: st.tuples(st.just(room), st.lists(st.integers(1, room), max_size=60))))
def test_windows_fit_and_own_each_word_once(case):
    capacity, sizes = case
    edges, owned = list(accumulate(sizes, initial=0)), []
    for start, first, last, end in plan_windows(edges, capacity):
        assert start <= first < last <= end and edges[end] - edges[start] <= capacity
        owned += range(first, last)
    assert owned == list(range(len(sizes)))


def test_windows_overlap():
    assert list(plan_windows(range(21), 12)) == [(0, 0, 10, 12), (8, 10, 20, 20)]


@pytest.mark.parametrize("kind", tiny.KINDS)
@given(
    st.lists(st.lists(st.one_of(st.text(min_size=1), st.sampled_from(INVISIBLE + CONTROL)), max_size=30), max_size=5),
    st.sampled_from(["first", "last", "mean"]),
    st.integers(8, 40),
    st.booleans(),
    st.booleans(),
)
def test_a_batch_points_each_label_at_its_own_words_pieces(kind, sentences, pooling, size, together, fixed):
    sentences = [["Mira"], *sentences]
    encoder, numbers = encoder_of(kind, size, pooling), iter(range(1000))
    labels = [[next(numbers) for _ in words] for words in sentences]
    rows = encoder.rows(encoder.windows([sentences] if together else [[words] for words in sentences], labels), size)
    batch = encoder.collate(rows, (len(rows) + 1, size) if fixed else None)
    pieces = [word for words in encoder.pieces(sentences) for word in words]
    assert sorted(batch["labels"][batch["is_word"]]) == list(range(len(pieces))) and batch["input_ids"].shape[1] <= size
    assert (batch["labels"][~batch["is_word"]] == -100).all()
    for flag, place in (("opens", 0), ("closes", -1)):
        assert sorted(batch["labels"][batch[flag]]) == [own[place] for own in labels if own]
    part = {"first": slice(1), "last": slice(-1, None), "mean": slice(None)}[pooling]
    for row, place in zip(*batch["is_word"].nonzero(), strict=True):
        word, pooled = batch["labels"][row, place], (batch["owners"][row] == place) & (batch["shares"][row] > 0)
        assert batch["input_ids"][row, pooled].tolist() == pieces[word][part]
        assert batch["shares"][row, pooled].sum() == pytest.approx(1)
        assert batch["is_first"][row, place] or (
            batch["labels"][row, place - 1] == word - 1 and not batch["opens"][row, place]
        )


def test_the_sentences_of_a_document_share_windows():
    encoder, sentences = encoder_of("wordpiece", 8), [["the"] * count for count in (2, 3, 1, 7, 1, 1)]
    windows = encoder.windows([sentences, [["the"]]])
    assert [(window.word_count, list(window.breaks)) for window in windows] == [
        (5, [2]),
        (1, []),
        (5, []),
        (2, []),
        (2, [1]),
        (1, []),
    ]
    assert "".join(tiny.tokenizer("wordpiece").convert_ids_to_tokens(windows[0].pieces)) == "<s>thethe</s>thethethe</s>"


@given(st.lists(st.integers(3, 150), max_size=80))
def test_packing_keeps_every_window(lengths):
    rows = pack_rows([Window([0] * n, [1], [2], index) for index, n in enumerate(lengths)], 128)
    assert sorted(window.first_word for row in rows for window in row) == list(range(len(lengths)))
    assert all(row_length(row) <= 128 or len(row) == 1 for row in rows)


def test_packed_rows_are_full():
    import hf_tagger

    encoder = encoder_of("wordpiece")
    rows = encoder.rows(
        encoder.windows([[s.words] for s in hf_tagger.read_corpus(tiny.QUICKSTART / "train.conll")]), 128
    )
    assert sum(map(row_length, rows)) / (128 * len(rows)) > 0.98
