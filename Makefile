PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint options

demo: .venv/installed
	$(BIN)/softcount demo

test: .venv/installed-dev
	$(BIN)/pytest -q -rs -n 2 --dist loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

options: .venv/installed
	$(BIN)/python docs/make_options.py > docs/options.md

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@ .venv/installed
