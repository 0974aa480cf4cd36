from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

SHOWN = {"1-first-model": "text/html", "2-your-annotations": "/me/notebook", "3-fast-deployment": "<b>DATE</b>"}


@pytest.mark.parametrize(
    "file", sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb")), ids=lambda f: f.stem
)
def test_it_runs(file, environment, tmp_path):
    notebook = nbformat.read(file, as_version=4)
    NotebookClient(notebook, timeout=300).execute(cwd=tmp_path, env=environment | {"HF_REPO": "me/notebook"})
    assert SHOWN[file.stem] in str([cell.get("outputs") for cell in notebook.cells])
