"""The server, in a process of its own on loopback."""

import http.client
import json
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest
from huggingface_hub import InferenceClient

import hf_tagger

LONG = "We met Anna in New York today. " * 12_000


@contextmanager
def serving(*arguments):
    command = [sys.executable, "-m", "hf_tagger", "serve", "--port", "0", *map(str, arguments)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            process.url = process.stderr.readline().split()[-1]
            yield process
        finally:
            process.kill()


@pytest.fixture(scope="module")
def server(exported):
    with serving(exported, "--max-body", 5000) as process:
        yield process


def ask(server, body=None, path="/", **headers):
    with closing(http.client.HTTPConnection(server.url.removeprefix("http://"), timeout=60)) as connection:
        content = json.dumps(body) if isinstance(body, dict) else body
        connection.request("GET" if body is None else "POST", path, content, headers)
        reply = connection.getresponse()
        return reply.status, json.loads(reply.read())


def test_the_hubs_client(server):
    tag = InferenceClient(server.url, token="unused").token_classification
    assert [(one.word, one.entity_group, one.end) for one in tag("Li Wei left Oslo.")] == [
        ("Li Wei", "PER", 6),
        ("Oslo", "LOC", 16),
    ]
    assert [one.word for one in tag("Li Wei left Oslo.", aggregation_strategy="simple", ignore_labels=["PER"])] == [
        "Oslo"
    ]
    assert [one.entity for one in tag("Li Wei left Oslo.", aggregation_strategy="none")] == ["B-PER", "I-PER", "B-LOC"]


def test_routes(server):
    assert server.url.startswith("http://127.0.0.1:") and ask(server, path="/health") == (200, {"status": "ok"})
    assert ask(server, {"inputs": ["", " "]}) == (200, [[], []]) and ask(server, {"inputs": []}) == (200, [])
    route = ask(server, path="/openapi.json")[1]["paths"]["/"]["post"]
    assert route["requestBody"]["content"]["application/json"]["schema"]["required"] == ["inputs"]
    assert ask(server, {"inputs": "Mira"}, Host="elsewhere.example")[0] == 403


@pytest.mark.parametrize(
    ("body", "status"),
    [
        *((body, 400) for body in (b"", b"{", b"\xff", b"[" * 4000, b'{"inputs": "\\ud800"}')),
        *((body, 422) for body in (b"[]", {}, {"inputs": 3}, {"inputs": [["a"]]}, {"inputs": "a", "parameters": 1})),
        ({"inputs": "a" * 5000}, 413),
        ([b" " * 3000] * 2, 413),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_bad_requests(body, status, server):
    found, reply = ask(server, body)
    assert (found, list(reply)) == (status, ["error"])


def test_concurrent_requests_get_their_own_answers(server, exported):
    texts = [[" " * number + "Mira left Oslo."] * (number % 3) for number in range(400)]
    with ThreadPoolExecutor(64) as pool:
        replies = list(pool.map(lambda own: ask(server, {"inputs": own})[1], texts))
    tagger = hf_tagger.pipeline(exported)
    for own, reply in zip(texts, replies, strict=True):
        assert reply == [
            [{**one, "score": pytest.approx(one["score"], abs=1e-3)} for one in tagger(text)] for text in own
        ]


def test_a_full_queue_is_refused_and_the_rest_finished_on_sigterm(exported):
    with serving(exported, "--max-queue", 2) as server, ThreadPoolExecutor(6) as pool:
        refused, replies = threading.Semaphore(0), []
        for _ in range(6):
            replies.append(pool.submit(ask, server, {"inputs": LONG}))
            replies[-1].add_done_callback(lambda done: done.result()[0] == 503 and refused.release())
        assert refused.acquire(timeout=60)
        time.sleep(0.2)
        assert not all(reply.done() for reply in replies)
        server.send_signal(signal.SIGTERM)
        answers = [len(reply) for status, reply in (done.result() for done in replies) if status != 503]
        assert len(answers) >= 2 and set(answers) == {24_000} and server.wait(30) == 0


def test_another_address_needs_a_token(cli, exported, server):
    assert "needs a token" in cli("serve", exported, "--host", "0.0.0.0", "--token", " ", code=2).stderr
    assert "--port" in cli("serve", exported, "--port", server.url.rpartition(":")[2], code=2).stderr


def test_the_page_and_the_token(exported, browser, write):
    rules = write("rules.yaml", "- {label: <b>X</b>, pattern: '<img.*>'}")
    with serving(exported, "--token", "sesame", "--rules", rules) as server:
        assert [ask(server, b"{", **headers)[0] for headers in ({}, {"Authorization": "Bearer sésame"})] == [401, 401]
        assert InferenceClient(server.url, token="sesame").token_classification("Mira left Oslo.")[0].word == "Mira"
        page, faults = browser.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: request.url.startswith(server.url) or faults.append(request.url))
        page.goto(server.url)
        page.fill("#text", text := "Mira left Oslo.\n\n🦊 <img src=x>")
        page.fill("#token", "sesame")  # It shows once the server has asked for it.
        page.wait_for_selector("mark")
        marks = [(mark.inner_text(), mark.get_attribute("data-label")) for mark in page.locator("mark").all()]
        assert marks[:2] == [("Mira", "PER"), ("Oslo", "LOC")] and marks[-1] == ("<img src=x>", "<b>X</b>")
        assert page.locator("#result").text_content() == text and not page.locator("img, b").count() and not faults
