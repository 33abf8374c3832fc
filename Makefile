PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
KERNEL_SOURCES := $(wildcard cext/*)

.PHONY: demo test lint test-checked

demo: $(VENV)/.built
	$(BIN)/validomics demo --overwrite

test: $(VENV)/.test
	$(BIN)/pytest -n auto

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/cython-lint cext

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.built: pyproject.toml setup.py $(KERNEL_SOURCES) | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@
