# Each target builds the virtual environment that it needs.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test test-wheel lint docs extras

demo: $(VENV)/.installed
	$(BIN)/topicgrove fit examples/openmoji/data.csv -o openmoji.grove
	$(BIN)/topicgrove topics openmoji.grove
	$(BIN)/topicgrove report openmoji.grove -o openmoji.html
	@echo "Open this page in a browser: $(CURDIR)/openmoji.html"

# Kernels check no bounds, so the tests compile them with Numba's checks on, in a cache of their own.
# Idle BLAS and OpenMP threads sleep at once, and leave the cores to the other workers.
test: $(VENV)/.installed-dev
	NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR="$(CURDIR)/.kernels_cache" \
		OPENBLAS_THREAD_TIMEOUT=4 OMP_WAIT_POLICY=passive \
		$(BIN)/python -m pytest --quiet --numprocesses 3 --dist loadfile

# Builds the wheel, and runs the main job from a new environment outside the checkout.
test-wheel:
	$(PYTHON) tests/install/check_install.py

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Builds the manual into site/, and fails on a broken link or docstring.
docs: $(VENV)/.installed-dev
	$(BIN)/mkdocs build --strict

# Without the extras, the tests of encoders, segmenters, videos and the cluster are skipped.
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
	$(BIN)/python -m pip install --quiet --editable ".[neural,cluster,cjk,video]"
	touch $@
