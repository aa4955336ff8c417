PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
MINIO := .tools/bin/minio

.PHONY: install demo test test-slow

install: $(VENV)/installed

$(VENV)/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: install
	$(BIN)/orchestrate full-grid --tasks peg-insertion --delays 0 --delay-modes unaware --out runs/demo

# The S3 tests need a real server. Without one they skip, except in CI.
$(MINIO):
	-micromamba create --quiet --yes --prefix "$(CURDIR)/.tools" --channel conda-forge minio-server

test: install $(MINIO)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	PATH="$(CURDIR)/.tools/bin:$$PATH" $(BIN)/pytest

test-slow: install $(MINIO)
	PATH="$(CURDIR)/.tools/bin:$$PATH" $(BIN)/pytest -m slow
