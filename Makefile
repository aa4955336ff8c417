PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt
MINIO := .tools/bin/minio
PYTEST := PATH="$(abspath $(BIN)):$(CURDIR)/.tools/bin:$$PATH" $(BIN)/pytest

.PHONY: install install-dev demo test test-slow

install: $(VENV)/installed

$(VENV)/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	sh cluster/cpu_torch.sh $(BIN)/pip constraints.txt
	$(INSTALL) --editable .
	touch $@

install-dev: $(VENV)/installed-dev

$(VENV)/installed-dev: $(VENV)/installed
	$(INSTALL) --editable '.[dev]'
	touch $@

demo: install
	$(BIN)/orchestrate full-grid --tasks peg-insertion --delays 0 --delay-modes unaware --out runs/demo

# The S3 tests need a real server. Without one they skip, except in CI.
$(MINIO):
	-micromamba create --quiet --yes --prefix "$(CURDIR)/.tools" --channel conda-forge minio-server

test: install-dev $(MINIO)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(PYTEST)

test-slow: install-dev $(MINIO)
	$(PYTEST) -m slow
