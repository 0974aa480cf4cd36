PYTHON ?= python3
XLA ?= .venv-xla
BIN := .venv/bin
SENTENCE := Ingrid Solheim moved from Tromsø to Nairobi in May, to work for Kestrel Logistics.

.PHONY: install demo test lint bench gpu test-xla

install: .venv/.runs

demo: .venv/.runs
	$(BIN)/hf-tagger train quickstart --overwrite
	$(BIN)/python -c 'import sys, hf_tagger; print("", sys.argv[1], *hf_tagger.pipeline("runs/quickstart")(sys.argv[1]), sep="\n")' "$(SENTENCE)"

test: .venv/.tests
	$(BIN)/pytest

lint: .venv/.tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.tests
	$(BIN)/python -m benchmarks

# In the environment of $(PYTHON) as it is, since a machine with a GPU has its own torch and perhaps no network.
gpu:
	$(PYTHON) -m pytest tests/devices
	$(PYTHON) -m benchmarks device

# The second variable stops torch_xla from asking a cloud metadata address whether this is a TPU.
test-xla: $(XLA)/.tests
	PJRT_DEVICE=CPU TPU_SKIP_MDS_QUERY=1 $(XLA)/bin/python -m pytest tests/devices/test_xla.py

$(XLA)/.tests: requirements.txt
	test -x $(XLA)/bin/pip || $(PYTHON) -m venv $(XLA)
	$(XLA)/bin/pip install --quiet torch==2.9.0 torch_xla==2.9.0 pytest hypothesis --requirement requirements.txt
	touch $@

.venv/.runs: pyproject.toml requirements.txt constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/.tests: .venv/.runs
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev,lora,ray,serve,spacy]"
	touch $@
