PYTHON ?= python3
VENV ?= .venv
export PATH := $(abspath $(VENV))/bin:$(PATH)

SOURCES := pyproject.toml setup.py $(shell find cext -type f)
PIP := $(VENV)/bin/python -m pip install --quiet
# rpy2 does not build without R. The shell looks, since R may have been installed a moment ago.
EXTRAS := dask$$(scripts/has-r.sh >/dev/null && echo ,r)
CHECKED := build/checked

.PHONY: demo tools test test-checked lint docs vignettes bench

demo: $(VENV)/.package
	$(VENV)/bin/validomics demo --overwrite

# All that the checks below install, so that they can then run side by side.
tools: $(VENV)/.extras $(VENV)/.tests $(VENV)/.group-lint $(VENV)/.group-docs

test: $(VENV)/.extras $(VENV)/.tests
	OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 $(VENV)/bin/pytest -n auto --dist worksteal
	RETICULATE_PYTHON=$(abspath $(VENV))/bin/python scripts/check-r.sh

# The kernels' tests on a second build, with every index and pointer checked.
test-checked: $(VENV)/.extras $(VENV)/.tests
	VALIDOMICS_BOUNDSCHECK=1 $(VENV)/bin/python setup.py --quiet build \
		--build-base $(CHECKED) --build-lib $(CHECKED)/lib
	PYTHONPATH=$(abspath $(CHECKED))/lib ASAN_OPTIONS=detect_leaks=0 OPENBLAS_NUM_THREADS=1 \
		LD_PRELOAD="$$($(CC) -print-file-name=libasan.so) $$($(CC) -print-file-name=libstdc++.so.6)" \
		$(VENV)/bin/pytest -n auto --dist worksteal -m kernel

lint: $(VENV)/.extras $(VENV)/.group-lint
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/cython-lint cext
	$(VENV)/bin/lint-imports --no-cache --no-logo
	scripts/check-r.sh lint

docs: $(VENV)/.package $(VENV)/.group-docs
	NO_MKDOCS_2_WARNING=1 $(VENV)/bin/mkdocs build --strict

vignettes: $(VENV)/.extras
	$(VENV)/bin/python -m scripts.make_vignettes

bench: $(VENV)/.extras $(VENV)/.group-bench
	$(PIP) --no-deps lifelines  # it would hold pandas back a major version
	$(VENV)/bin/python -m benchmarks $(SUBJECTS)

$(VENV)/.created:
	$(PYTHON) -m venv $(VENV)
	$(PIP) 'pip>=25.1'
	touch $@

$(VENV)/.package: $(SOURCES) | $(VENV)/.created
	@echo "Installing validomics into $(VENV); compiling takes a minute or two."
	$(PIP) --editable .
	touch $@

$(VENV)/.extras: $(SOURCES) scripts/install-r.sh | $(VENV)/.created
	scripts/install-r.sh
	@echo "Installing validomics and its extras into $(VENV); compiling takes a minute or two."
	$(PIP) --editable ".[$(EXTRAS)]"
	touch $@ $(VENV)/.package

$(VENV)/.tests: $(VENV)/.group-test
	$(PIP) --no-deps 'anndata>=0.12,<0.13'  # it would hold pandas back a major version
	touch $@

$(VENV)/.group-%: pyproject.toml | $(VENV)/.created
	$(PIP) --group $*
	touch $@
