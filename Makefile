PYTHON ?= python3
BIN := .venv/bin
FLOORS ?= .venv/floors

.PHONY: run test test-floors lint bench screenshots

run: .venv/.run
	$(BIN)/unieval

test: .venv/.test
	$(BIN)/pytest

# The same tests on the oldest versions that requirements.txt allows, but for those that need a browser or torch.
test-floors: $(FLOORS)/.installed
	$(FLOORS)/bin/pytest --ignore tests/browser -m "not extras"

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

$(FLOORS)/.installed: pyproject.toml requirements.txt
	$(PYTHON) -m venv $(FLOORS)
	sed 's/>=/==/' requirements.txt > $(FLOORS)/floors.txt
	$(FLOORS)/bin/python -m pip install --quiet --constraint $(FLOORS)/floors.txt --editable ".[test-tools]"
	touch $@

.venv/.run: pyproject.toml requirements.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

# One stamp for each extra in pyproject.toml.
.venv/.%: pyproject.toml requirements.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
