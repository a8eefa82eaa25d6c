PYTHON ?= python3
BIN := .venv/bin
# For test-versions: each a version that uv finds or downloads, or the path of an interpreter.
OLDEST_PYTHON ?= 3.11
NEWEST_PYTHON ?= 3.13
# Many tests wait on processes of their own, so three at a time suit even two cores.
PYTEST_ARGS ?= -n 3 --dist worksteal

.PHONY: run test test-wheel test-versions check bench

run: .venv/ready  ## Set up, and open the explorer.
	$(BIN)/neatscope

test: .venv/ready-dev
	$(BIN)/python -m compileall -q core tui  # The tests start it hundreds of times.
	$(BIN)/pytest -q $(PYTEST_ARGS)

test-wheel: | $(BIN)/pip  ## The built package, alone in an empty environment.
	.ci/wheel

test-versions: | $(BIN)/pip  ## The lowest declared dependencies on the oldest Python, then the newest of both.
	$(BIN)/pip install -q uv
	$(call test_in,.venv/lowest,$(OLDEST_PYTHON),lowest-direct)
	$(call test_in,.venv/newest,$(NEWEST_PYTHON),highest)

# The tests in a new environment: its folder, its Python, and which versions to install.
define test_in
$(BIN)/uv venv -q --clear --python $(2) $(1)
$(BIN)/uv pip install -q --python $(1) --resolution $(3) -e '.[dev]'
$(1)/bin/pytest -q $(PYTEST_ARGS)
endef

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
