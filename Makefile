# Needs only python3 (3.11 or newer) and make. `make lock` also needs uv.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
LOCK := requirements.lock
# The lock file pins the extras too, so it constrains an install and does not list it.
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint $(LOCK)
PYTEST := OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile
WINE := HOST_PYTHON=$(BIN)/python bash .ci/wine
SOURCES := pyproject.toml $(LOCK) hatch_build.py $(wildcard build_support/*.py)

.PHONY: demo install test test-slow test-windows lint lock

demo: install
	$(BIN)/autorig demo

install: $(VENV)/.installed

test: $(VENV)/.installed-dev
	$(PYTEST) -m "not slow" -p no:pytest-qt

# Blender, Chromium, the GUI's window, a Dask cluster and the release. The scripts .ci/install-* bring what these need.
test-slow: $(VENV)/.installed-all
	$(PYTEST) -m slow

# The demo and the quick tests on Windows' Python under Wine. It needs Debian and micromamba, and installs the rest.
test-windows: install
	$(WINE) -m autorig demo -o build/wine/demo
	$(WINE) -m pytest -m "not slow" -p no:pytest-qt $(TESTS)

lint: $(VENV)/.installed-all
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lock:
	uv pip compile pyproject.toml --quiet --all-extras --universal --python-version 3.11 --upgrade \
		--no-annotate --custom-compile-command "make lock" --output-file $(LOCK)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("autorig needs Python 3.11 or newer: set PYTHON=")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: $(SOURCES) | $(BIN)/pip
	$(INSTALL) --editable .
	@touch $@

$(VENV)/.installed-dev: $(SOURCES) | $(BIN)/pip
	$(INSTALL) --editable '.[dev]'
	@touch $@ $(VENV)/.installed

$(VENV)/.installed-all: $(SOURCES) | $(BIN)/pip
	$(INSTALL) --editable '.[all,dev]'
	@touch $@ $(VENV)/.installed $(VENV)/.installed-dev
