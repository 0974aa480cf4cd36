"""The `hf-tagger` lines of the manual's sh blocks, and its python blocks, run as they are printed."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
_NEEDS_A_CLUSTER = ("hf-tagger bulk",)


def lay_out(folder, page, people):
    """The files that the examples name."""
    import hf_tagger

    (folder / "data").mkdir(parents=True)
    os.chdir(folder)
    corpus = hf_tagger.read_corpus(people)[::7]
    for name in ("train", "dev", "test", "gold", "predicted", "a", "b", "data/train"):
        hf_tagger.convert(corpus, f"{name}.conll")
    for name in ("export.json", "test.conllu"):
        hf_tagger.convert(corpus, name)
    for name, text in {
        "texts.txt": "Mira left Oslo.\n",
        "places.txt": "Oslo\n",
        "output.txt": "Mira B-PER O\n",
    }.items():
        Path(name).write_text(text)
    for block in re.findall(r"^```yaml\n(.*?)^```", page, re.S | re.M):
        Path("rules.yaml" if block.startswith("-") else "my-recipe.yaml").write_text(block)


def run_page(file, folder, model, people):
    import hf_tagger
    from hf_tagger.cli.main import main

    page, scope = file.read_text(encoding="utf-8"), {"hf_tagger": hf_tagger}
    lay_out(folder, page, people)
    for name in ("news", "pos"):
        shutil.copytree(model, f"runs/{name}")
    for kind, block in re.findall(r"^```(sh|python)\n(.*?)^```", page, re.S | re.M):
        for example in [block] if kind == "python" else block.splitlines():
            # Examples are alternatives to each other, so each may train into the same folder.
            shutil.rmtree("runs/model", ignore_errors=True)
            if re.search(r'output[ =]"?runs/news(?!-)', example) and "--resume" not in example:
                shutil.rmtree("runs/news")
            if kind == "python":
                exec(compile(example, str(file), "exec"), scope)
            elif example.startswith("hf-tagger ") and not example.startswith(_NEEDS_A_CLUSTER):
                print(f"{file.name}: {example}", file=sys.stderr)
                assert not main(shlex.split(example, comments=True)[1:], standalone_mode=False)


def test_the_examples_run(environment, model, people, tmp_path):
    command = [sys.executable, __file__, model, people]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    assert all(f"{page.name}: hf-tagger" in done.stderr for page in PAGES if "\nhf-tagger " in page.read_text("utf-8"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M) if anchor else ()
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]


if __name__ == "__main__":
    start = Path.cwd()
    for page in PAGES:
        run_page(page, start / page.stem, *sys.argv[1:])
