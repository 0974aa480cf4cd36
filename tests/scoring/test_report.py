"""The report, in a real browser."""

import pytest

from hf_tagger import evaluate, score

MARKUP = "</script><img/src=x/onerror=document.title='run'>{{7*7}}"


@pytest.fixture
def show(browser, tmp_path):
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: request.url.endswith("report.html") or faults.append(request.url))

    def show(*sentences):
        if sentences:
            gold, found = ([{"tokens": s[0].split(), "tags": s[side].split()} for s in sentences] for side in (1, 2))
            score(gold, found, report=tmp_path / "report.html")
        page.goto((tmp_path / "report.html").as_uri())
        return page

    yield show
    page.close()
    assert not faults


def listed(page):
    return [row.split("\n")[0] for row in page.locator("#list tbody td:first-child").all_inner_texts()]


def test_filters(show):
    page = show(("a b c d e f g h", "B-X O B-Y O B-X I-X O O", "O O B-X O B-X O O B-Y"))
    assert "conlleval mode" in page.inner_text("#headline")
    assert listed(page) == ["missed", "wrong type", "wrong boundary", "spurious"]
    assert page.locator("#list tbody tr").nth(2).locator("mark").all_text_contents() == ["e fX", "eX"]
    page.select_option("#type", "Y")
    assert listed(page) == ["wrong type", "spurious"]
    page.select_option("#kind", "spurious")
    assert listed(page) == ["spurious"]
    page.click("#matrix a[data-gold=X][data-predicted='']")
    assert listed(page) == ["missed"]


def test_markup_stays_text(show):
    page = show((f"{MARKUP} b", f'B-"{MARKUP} O', "O B-X"))
    assert page.title() == "Scores on the data" and not page.locator("img").count()
    assert all(MARKUP in page.inner_text(part) for part in ("#scores", "#matrix", "#list"))
    page.select_option("#type", f'"{MARKUP}')
    assert listed(page) == ["missed"]


def test_right_to_left_text(show):
    page = show(("ذهبت ميرا إلى أوسلو", "O B-PER O O", "O O O O"), ("Mira left", "B-PER O", "O O"))
    assert page.locator("td.gold").evaluate_all("cells => cells.map(c => getComputedStyle(c).direction)") == [
        "rtl",
        "ltr",
    ]


def test_many_mistakes_are_shown_a_page_at_a_time(show):
    page = show(*[(f"w{number} left", "B-X O", "O O") for number in range(10_000)])
    assert page.inner_text("#count") == "100 of 10000 shown"
    page.click("#more")
    assert len(listed(page)) == 200
    page.fill("#search", "w9999")
    assert page.inner_text("#count") == "1 of 1 shown"


def test_a_trained_model_has_learning_curves(show, model, people, tmp_path):
    evaluate(model, people, report=tmp_path / "report.html")
    page = show()
    assert page.locator("#curves figcaption").all_inner_texts() == ["Training loss by epoch", "Dev F1 by epoch"]
    assert page.locator("#curves figure").nth(1).locator("circle").count() == 12
