PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo serve test lint bench

demo: .venv/installed
	$(BIN)/python examples/demo.py

serve: .venv/installed
	$(BIN)/cliquefit serve

test: .venv/installed-dev
	$(BIN)/pytest

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Peers that are not installed are left out. NETWORKS may name a folder of bnlearn's NAME.bif.gz files, and PARTS
# some of the parts that `python -m benchmarks --help` lists.
CHART ?= build/performance.svg
bench: .venv/installed-dev
	@$(BIN)/python -m benchmarks --chart "$(CHART)" $(if $(NETWORKS),--networks "$(NETWORKS)") $(PARTS)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --disable-pip-version-check --editable . --editable ./client
	@touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]' --editable ./client
	@touch $@ .venv/installed
