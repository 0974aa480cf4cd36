import json
import re
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

import hf_tagger
from hf_tagger import TaggerError
from hf_tagger.corpus.sentence import Sentence, Span, without_overlaps
from hf_tagger.inference.rule_file import read_rules
from hf_tagger.inference.rules import Matcher


@pytest.fixture
def found(tagger):
    def tag(text, *rules):
        return [(one["word"], one["entity_group"]) for one in tagger.with_rules(read_rules(rules))(text)]

    return tag


def test_the_model_labels_around_a_match(found):
    text = "We met Tomas Berg in New York today."
    assert found(text, {"label": "DATE", "phrases": "today"}) == [
        ("Tomas Berg", "PER"),
        ("New York", "LOC"),
        ("today", "DATE"),
    ]
    assert found(text, {"label": "LOC", "pattern": "Berg"}) == [("Tomas", "PER"), ("Berg", "LOC"), ("New York", "LOC")]


@pytest.mark.parametrize(
    ("rule", "text", "expected"),
    [
        ({"pattern": r"\d{4}"}, "123456 in 2024, 1.2345", ["2024"]),
        ({"pattern": r" ?\$\d+ ?|x*"}, "paid $45 then", ["$45"]),
        ({"pattern": r"AB\d+"}, "see id_AB12", ["AB12"]),
        ({"pattern": r"^id \d$", "ignore_case": True}, "ID 1\nid 2", ["ID 1", "id 2"]),
        ({"pattern": r"^AB\d$"}, "AB1\r\nAB2\r\n", ["AB1", "AB2"]),
        ({"pattern": r"\d{4}-\d\d"}, "2031-05,2031-06", ["2031-05", "2031-06"]),
        ({"pattern": r"(?xi) \d+ \s+ (m|mg)  # a dose"}, "5 MG, 6\n\nmg, 7\r\nm", ["5 MG", "7\r\nm"]),
        ({"phrases": ["\u200bpara", "aspirin"]}, "para\xadcetamol, aspi\xadrin para", ["aspi\xadrin", "para"]),
        ({"phrases": ["new york"]}, "New York, newyork, new\n  york, new\n\nyork", ["new\n  york"]),
        ({"phrases": ["STRASSE"], "ignore_case": True}, "🦊 Straße straßen", ["Straße"]),
        ({"phrases": ["Zoë", "O'Dell"]}, "Zoe\u0308 Zoe O’Dell", ["Zoe\u0308", "O’Dell"]),
        ({"phrases": ["Dell", "5"]}, "O'Dell 4.5 Dell's", ["Dell"]),
        ({"phrases": ["大连"]}, "他住在大连市", ["大连"]),
        ({"phrases": ["a b", "b c d", "C++"]}, "a b c d C++ \ud800", ["b c d", "C++"]),
    ],
)
def test_what_matches(rule, text, expected, found):
    assert [word for word, label in found(text, {"label": "X", **rule}) if label == "X"] == expected


@given(
    st.lists(st.lists(st.sampled_from("ab-"), min_size=1, max_size=3), min_size=1, max_size=4),
    st.text("ab-", max_size=12),
)
def test_phrases_match_as_a_search_of_every_place_does(phrases, words):
    matcher = Matcher(read_rules([{"label": str(n), "phrases": " ".join(phrase)} for n, phrase in enumerate(phrases)]))
    places = ((start, end) for start in range(len(words)) for end in range(start + 1, len(words) + 1))
    spans = [Span(a, b, str(phrases.index(list(words[a:b])))) for a, b in places if list(words[a:b]) in phrases]
    assert list(matcher(Sentence(list(words))).spans) == list(without_overlaps(spans))


def test_given_words_are_never_cut(tagger):
    ruled = tagger.with_rules(read_rules([{"label": "X", "phrases": ["left Oslo", "K-9"]}]))
    assert ruled.tag([["Mira", "left", "Oslo", "K-9/2", "K", "-", "9"], []])[0][1:3] == ["B-X", "I-X"]
    assert [tag[-1] == "X" for tag in ruled.tag([["K-9/2", "K", "-", "9"]])[0]] == [False, True, True, True]


def test_a_word_label_model_gets_the_label_on_each_word(encoder, tmp_path):
    data = [{"tokens": ["Mira", "left", "Oslo"], "upos": ["PROPN", "VERB", "PROPN"]}]
    rules = [{"label": "VERB", "phrases": "Mira"}, {"label": "NUM", "pattern": r"\d \d"}]
    hf_tagger.train(train=data, dev=data, model=encoder, output=tmp_path, epochs=1, rules=rules)
    assert hf_tagger.pipeline(tmp_path).tag([["Mira", "1", "2"]]) == [["VERB", "NUM", "NUM"]]


def test_files_saved_rules_and_scores(cli, model, write, tmp_path):
    write("lists/days.txt", "today\r\n\r\n tomorrow \r\n".encode("utf-16"))
    rules = write(
        "rules.yaml", "\ufeff- label: NO\r\n  phrases: [007, no]\r\n- label: DATE\r\n  file: lists/days.txt\r\n"
    )
    spans = json.loads(cli("predict", model, "--text", "007 no tomorrow", "--rules", rules).stdout)["spans"]
    assert [(span["label"], span["score"]) for span in spans] == [("NO", 1), ("NO", 1), ("DATE", 1)]
    gold = write("gold.conll", "We O\nmet O\nAnna B-PER\nin O\nLima B-LOC\ntoday B-DATE\n. O\n")
    assert hf_tagger.evaluate(model, gold)["f1"] == 0.8
    assert json.loads(cli("evaluate", model, gold, "--rules", rules, "--json").stdout)["f1"] == 1
    folder = shutil.copytree(model, tmp_path / "model")
    cli("rules", folder, rules)
    shutil.rmtree(tmp_path / "lists")
    assert hf_tagger.evaluate(folder, gold)["f1"] == 1
    assert hf_tagger.pipeline(folder, rules=[{"label": "DAY", "phrases": "today"}])("today")[0]["entity_group"] == "DAY"
    cli("rules", folder, write("none.yaml", "[]"))
    assert hf_tagger.pipeline(folder).labels == ["LOC", "PER"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("- {label: A, phrases: a}\n- label: B\n  pattern: '('", "line 2: '(' is not a regular expression"),
        ('- label: A\n  pattern: "\\d"', "single quotes"),
        ('- label: A\n  pattern: "\\bx"', "backspace"),
        ("- label: A\n  pattern: a\n  pattern: b", "given twice"),
        ("- label: A\n  phrase: a", "Did you mean 'phrases'"),
        ("- label: A\n  phrases:\n  - a: b", "list of texts"),
        ("- label: A\n  pattern: [A-F]", "single quotes"),
        ("- label: A\n  pattern: ticket #1", "single quotes"),
        ("- label: A\n  phrases: a, b", "several phrases"),
        ("- label: A\n  phrases:\n    a\n    b", "several phrases"),
        ("- label: A\n  pattern: (?au)a", "not a regular expression"),
        ("- label: A", "nothing to match"),
        ("- {label: A, file: gone.txt}", "gone.txt cannot be opened"),
        ("- {label: O, phrases: a}", "means no label"),
        ("aspirin\nibuprofen", "Rules are a list"),
        (b"- {label: A, phrases: \xe9}", "Save it as UTF-8"),
    ],
)
def test_mistakes_are_named(text, message, write):
    with pytest.raises(TaggerError, match=re.escape(message)):
        read_rules(write("rules.yaml", text))


def test_other_ways_to_write_the_same_rules(write):
    rules = [{"label": "A", "pattern": ["a b"], "phrases": ["𠮷野家", "no"], "ignore_case": False}]
    assert read_rules(write("a.json", json.dumps([{**rules[0], "file": None}]))) == rules
    assert read_rules(write("a.yaml", "- label: A\n  pattern: |\n    a b\n  phrases: |\n    𠮷野家\n    no\n")) == rules


def test_a_runaway_pattern_is_stopped(found, monkeypatch):
    monkeypatch.setattr("hf_tagger.inference.rules._SECONDS", 0.05)
    with pytest.raises(TaggerError, match="takes too long"):
        found("a" * 60 + "!", {"label": "X", "pattern": "(a|aa)+$"})
