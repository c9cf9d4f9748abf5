# Each target builds the virtual environment that it needs.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PYTEST := $(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile

.PHONY: demo test lint extras

demo: $(VENV)/.installed
	$(BIN)/topicgrove fit examples/openmoji/data.csv -o openmoji.grove
	$(BIN)/topicgrove topics openmoji.grove
	$(BIN)/topicgrove report openmoji.grove -o openmoji.html
	@echo "Open this page in a browser: $(CURDIR)/openmoji.html"

# Kernels check no bounds, so their tests run once more with Numba's checks on.
test: $(VENV)/.installed-dev
	$(PYTEST)
	NUMBA_BOUNDSCHECK=1 $(PYTEST) -m kernels

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Without the extras, the tests of encoders, segmenters and videos are skipped.
extras: $(VENV)/.installed-extras

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@ $(VENV)/.installed

$(VENV)/.installed-extras: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet torch==2.13.0
	$(BIN)/python -m pip install --quiet --editable ".[neural,cjk,video]"
	touch $@
