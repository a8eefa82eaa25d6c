PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test check bench

run: .venv/ready  ## Set up, and open the explorer.
	$(BIN)/neatscope

test: .venv/ready-dev
	$(BIN)/pytest -q -n auto --maxprocesses 4

check: .venv/ready-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/ready-dev  ## On an idle machine. docs/performance.md lists the other benchmarks.
	$(BIN)/pip install -q 'envpool>=1.2,<2'
	$(BIN)/python benchmarks/simulators.py

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/ready: pyproject.toml | $(BIN)/pip
	@echo "Installing neatscope into .venv; this takes about a minute."
	$(BIN)/pip install -q -e .
	touch $@

.venv/ready-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e '.[dev]'
	touch $@ .venv/ready
