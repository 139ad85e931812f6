PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint bench screenshots

run: .venv/.run
	$(BIN)/unieval

test: .venv/.test
	$(BIN)/pytest

lint: .venv/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.bench
	$(BIN)/python -m benchmarks $(GROUPS)

screenshots: .venv/.test
	$(BIN)/python -m scripts.screenshots

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml requirements.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

# One stamp for each extra in pyproject.toml.
.venv/.%: pyproject.toml requirements.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
