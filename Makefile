PYTHON ?= python3
BIN := .venv/bin
PYTEST := -P -X warn_default_encoding -m pytest -q

.PHONY: demo test test-oldest

demo: .venv/installed
	$(BIN)/perword demo

test: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python $(PYTEST)

test-oldest: .venv-oldest/installed
	.venv-oldest/bin/python $(PYTEST)

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

# Each dependency is pinned to its lower bound.
.venv-oldest/installed: pyproject.toml
	$(PYTHON) -m venv .venv-oldest
	sed -n 's/^    "\(.*\)>=\(.*\)",$$/\1==\2/p' pyproject.toml > .venv-oldest/bounds.txt
	.venv-oldest/bin/pip install --quiet --constraint .venv-oldest/bounds.txt --editable ".[dev]"
	touch $@
