PYTHON ?= python3
XLA ?= .venv-xla
LOWEST ?= .venv-lowest
BIN := .venv/bin
SENTENCE := Ingrid Solheim moved from Tromsø to Nairobi in May, to work for Kestrel Logistics.

.PHONY: install demo test lint bench gpu test-xla test-install test-lowest

install: .venv/.runs

demo: .venv/.runs
	$(BIN)/hf-tagger train quickstart --overwrite
	$(BIN)/python -c 'import sys, hf_tagger; print("", sys.argv[1], *hf_tagger.pipeline("runs/quickstart")(sys.argv[1]), sep="\n")' "$(SENTENCE)"

test: .venv/.tests
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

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

# As a user would: in a clean environment, away from the checkout. The git URL has only what is committed.
test-install: .venv/.runs
	set -e; work=$$(mktemp -d); trap 'rm -rf "$$work"' EXIT; \
	$(BIN)/pip wheel --quiet --no-deps --wheel-dir "$$work" .; cd "$$work"; \
	for source in ./*.whl "git+file://$(CURDIR)"; do \
		$(PYTHON) -m venv --clear env; \
		env/bin/pip install --quiet --constraint "$(CURDIR)/constraints.txt" "$$source"; \
		env/bin/hf-tagger train quickstart --overwrite; \
		env/bin/hf-tagger predict runs/quickstart --text "$(SENTENCE)"; \
	done

test-lowest:
	test -x $(LOWEST)/bin/pip || $(PYTHON) -m venv $(LOWEST)
	sed 's/>=/==/; s/,.*//' requirements.txt > $(LOWEST)/lowest.txt
	$(LOWEST)/bin/pip install --quiet --constraint $(LOWEST)/lowest.txt --editable ".[dev,lora,serve,spacy]"
	$(LOWEST)/bin/pytest

$(XLA)/.tests: requirements.txt
	test -x $(XLA)/bin/pip || $(PYTHON) -m venv $(XLA)
	$(XLA)/bin/pip install --quiet torch==2.9.0 torch_xla==2.9.0 pytest hypothesis --requirement requirements.txt
	touch $@

.venv/.runs: pyproject.toml requirements.txt constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/.tests: .venv/.runs
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev,lora,ray,serve,spacy,vectors]"
	touch $@
