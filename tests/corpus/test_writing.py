import csv
import json

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reading import rows, spans_of, words_of

from hf_tagger import TaggerError, convert, read_corpus
from hf_tagger.corpus.schemes import SCHEMES

_ODD = [
    "#",
    "#a",
    '"',
    "'",
    ",",
    ";",
    "=1+1",
    "'=",
    "-",
    "@a",
    "_",
    "O",
    "007",
    "NA",
    "a b",
    "\u200b",
    "大",
    "🦊",
    "word",
    "1",
]
_WORDS = st.one_of(
    st.sampled_from(_ODD), st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=5)
)
_TAGGED = st.lists(
    st.tuples(_WORDS, st.sampled_from(["O", "O", "B-PER", "I-PER", "B-first-name"])), min_size=1, max_size=6
)
_FIRST = [("Mira", "B-PER"), ("left", "O"), ("early", "O"), ("today", "O"), ("for", "O"), ("work", "O"), ("again", "O")]


@pytest.mark.parametrize(
    "suffix", [".jsonl", ".conll", ".tsv", ".conllu", ".csv", ".xlsx", ".json", ".spacy", ".conll.gz"]
)
@settings(max_examples=40)
@given(st.lists(_TAGGED, max_size=4), st.sampled_from([name for name in SCHEMES if name != "IO"]))
def test_round_trip(suffix, tmp_path, sentences, scheme):
    if suffix == ".spacy":
        pytest.importorskip("spacy")
    corpus = read_corpus([{"tokens": [w for w, _ in s], "tags": [t for _, t in s]} for s in [_FIRST, *sentences]])
    convert(corpus, tmp_path / f"a{suffix}", scheme=scheme)
    back = read_corpus(tmp_path / f"a{suffix}")
    assert spans_of(back) == spans_of(corpus)
    assert suffix == ".json" or words_of(back) == words_of(corpus)


@pytest.mark.parametrize("suffix", [".jsonl", ".json", ".spacy"])
def test_text_and_overlaps_survive_where_the_format_holds_them(suffix, tmp_path):
    text = " The  Bank of\nOslo🦊. "
    convert([{"text": text, "spans": [[6, 18, "ORG"], [14, 18, "LOC"]]}], tmp_path / f"a{suffix}")
    back = read_corpus(tmp_path / f"a{suffix}")
    assert (back[0].text, spans_of(back)) == (text, [[("Bank of\nOslo", "ORG"), ("Oslo", "LOC")]])


@pytest.mark.parametrize("suffix", [".jsonl", ".conll", ".conllu", ".csv", ".spacy"])
def test_word_labels_survive(suffix, write, tmp_path):
    convert(write("in.conll", "The DT\nbig JJ\nred JJ\ncat NN\n"), tmp_path / f"a{suffix}")
    back = read_corpus(tmp_path / f"a{suffix}")
    assert (back.task, back[0].tags) == ("words", ("DT", "JJ", "JJ", "NN"))


def test_json_lines_record(cli, write):
    path = write("a.jsonl", '{"id": 7, "text": "Mira left Oslo.", "label": [[0, 4, "PER"], [10, 14, "LOC"]]}')
    assert json.loads(cli("convert", path, "-", "--scheme", "BILOU").stdout) == {
        "id": 7,
        "text": "Mira left Oslo.",
        "tokens": ["Mira", "left", "Oslo", "."],
        "tags": ["U-PER", "O", "U-LOC", "O"],
        "spans": [{"start": 0, "end": 4, "label": "PER"}, {"start": 10, "end": 14, "label": "LOC"}],
    }


def test_other_columns_and_documents_are_kept(write, tmp_path):
    convert(write("in.conll", "-DOCSTART- -X- O\n\nMira NNP I-PER\nleft VBD O\n"), tmp_path / "a.conll")
    assert (tmp_path / "a.conll").read_text() == "-DOCSTART-\tO\tO\n\nMira\tNNP\tB-PER\nleft\tVBD\tO\n\n"


def test_losses_are_counted_with_their_line(cli, write, tmp_path):
    records = [
        {"text": "ok", "spans": []},
        {"id": 1, "text": "a b c,", "spans": [[0, 3, "X"], [0, 1, "Y"], [4, 5, "X"]]},
    ]
    path = write("a.jsonl", "".join(json.dumps(record) + "\n" for record in records))
    notes = cli("convert", path, tmp_path / "a.conll", "--scheme", "IO").stderr.splitlines()
    for loss in ("overlapping spans left out", "IO tags merge", "other fields", "spacing"):
        assert any(loss in note and note.endswith(f": 1 ({path}, line 2)") for note in notes), loss


def test_a_failure_leaves_the_old_file(write, tmp_path, monkeypatch):
    monkeypatch.setattr("hf_tagger.corpus.reader.BATCH_WORDS", 2)
    output = write("out/a.jsonl", "old")
    with pytest.raises(TaggerError, match="line 10"):
        convert(write("a.conll", rows("{w} {t}\n") + "\nb O\nc !\n"), output)
    assert [(path.name, path.read_text()) for path in output.parent.iterdir()] == [("a.jsonl", "old")]


def test_cells_stay_text(tmp_path):
    words = ['=HYPERLINK("x")', "+1+1", "-2+3", "@SUM(1)", "007"]
    data = [{"tokens": words, "tags": ["B-X", *"OOOO"]}]
    for suffix in ("csv", "tsv", "xlsx"):
        convert(data, tmp_path / f"a.{suffix}")
    with (tmp_path / "a.csv").open(encoding="utf-8-sig") as stream:
        assert [row[1][0] for row in csv.reader(stream)][1:] == list("''''0")
    assert [line[0] for line in (tmp_path / "a.tsv").read_text().split("\n") if line] == list("''''0")
    cells = openpyxl.load_workbook(tmp_path / "a.xlsx").active["B"][1:]
    assert [(cell.value, cell.data_type) for cell in cells] == [(word, "s") for word in words]


def test_unknown_extension_is_refused(cli, write, tmp_path):
    assert "--to" in cli("convert", write("a.conll", "a O\n"), tmp_path / "a.foo", code=2).stderr


def test_conllu_converts_to_itself_whichever_labels_are_read(write, tmp_path):
    content = "# text = Hei\n1\tHei\thei\tINTJ\tUH\t_\t0\troot\t_\tLang=no\n\n"
    for column in (None, "xpos", "Lang"):
        convert(write("a.conllu", content), tmp_path / "b.conllu", column=column)
        assert (tmp_path / "b.conllu").read_text() == content
