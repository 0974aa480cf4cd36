import json
import subprocess
import sys
import time
from contextlib import suppress

import pandas
import psutil
import pytest


def records(shard, count):
    return [{"id": f"{shard}-{number}", "text": f"Mira left Oslo {number} ."} for number in range(count)]


def test_each_record_comes_out_once_when_a_worker_is_killed(model, write, cli, tmp_path):
    pytest.importorskip("ray")
    shards = {"a": records("a", 12_000), "b": records("b", 12_000), "more/c": records("c", 50)}
    for name in "ab":
        write(f"in/{name}.jsonl", "".join(json.dumps(record) + "\n" for record in shards[name]))
    pandas.DataFrame(shards["more/c"]).to_parquet(write("in/more/c.parquet", ""))
    write("in/bad.jsonl", '{"text": "Mira"}\n{"text": \n')
    command = [sys.executable, "-m", "hf_tagger", "bulk", model, tmp_path / "in", tmp_path / "out", "--workers", "2"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as driver:
        killed, addresses = False, set()
        deadline = time.monotonic() + 120
        while driver.poll() is None and not killed and time.monotonic() < deadline:
            time.sleep(0.05)
            if any(draft.stat().st_size for draft in (tmp_path / "out").glob(".[ab].*.part")):
                for child in psutil.Process(driver.pid).children(recursive=True):
                    with suppress(psutil.NoSuchProcess):
                        addresses |= {link.laddr.ip for link in child.net_connections()}
                        if not killed and any(file.path.endswith(".part") for file in child.open_files()):
                            child.kill()
                            killed = True
        try:
            errors = driver.communicate(timeout=120 if killed else 1)[1]
        finally:
            driver.terminate()
    assert killed and addresses and addresses <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}
    assert driver.returncode == 2 and "bad.jsonl, line 2" in errors and "1 of 4 shards" in errors, errors
    assert sorted(path.name for path in (tmp_path / "out").rglob("*")) == [
        ".model",
        "a.jsonl",
        "b.jsonl",
        "c.jsonl",
        "more",
    ]
    for name, given in shards.items():
        lines = (tmp_path / "out" / f"{name}.jsonl").read_text().splitlines()
        assert [json.loads(line)["id"] for line in lines] == [record["id"] for record in given]
    alone = cli("predict", model, tmp_path / "in" / "more" / "c.parquet").stdout.splitlines()
    assert [json.loads(line)["tags"] for line in lines] == [json.loads(line)["tags"] for line in alone]

    (tmp_path / "in" / "bad.jsonl").unlink()
    assert "Add --resume" in cli("bulk", model, tmp_path / "in", tmp_path / "out", code=2).stderr
    assert "not tagged by other" in cli("bulk", "other", tmp_path / "in", tmp_path / "out", "--resume", code=2).stderr
    assert "0 shards" in cli("bulk", model, tmp_path / "in", tmp_path / "out", "--resume").stderr


@pytest.mark.parametrize(
    ("files", "output", "message"),
    [
        (["a.csv"], "out", "has no .jsonl"),
        (["a.jsonl"], "in/out", "within the input"),
        (["a.jsonl.gz", "a.parquet"], "out", "both be written"),
    ],
)
def test_folders_that_cannot_work_are_refused(files, output, message, write, cli, tmp_path):
    for name in files:
        write(f"in/{name}", "")
    assert message in cli("bulk", "model", tmp_path / "in", tmp_path / output, code=2).stderr
