PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# The browser tests take longest. `make test MARKS=` runs them too.
MARKS ?= not browser

.PHONY: run test lint

run: $(VENV)/installed
	$(BIN)/python -m ensviz $(ARGS)

test: $(VENV)/installed-dev
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest -n 2 --dist loadfile -m "$(MARKS)" $(ARGS)

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npx --yes @biomejs/biome@2.6.11 ci

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "ensviz needs Python 3.11 or later: set PYTHON to one.")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: requirements.txt pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -e .
	touch $@

$(VENV)/installed-dev: requirements.txt pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -e '.[dev]'
	touch $@
