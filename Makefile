PYTHON ?= python3
BIN := .venv/bin

.PHONY: install run test lint bench reference lock

install: .venv/installed

.venv/installed: pyproject.toml requirements.lock package-lock.json hatch_build.py
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements.lock --editable '.[postgresql,mysql,sqlserver,oracle,dev]'
	touch $@

run: install
	$(BIN)/jobyard serve $(ARGS)

test: install
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python manage.py makemigrations --check --dry-run --settings tests.settings

bench: install
	$(BIN)/python -m tests.benchmarks $(ARGS)

reference: install
	$(BIN)/python -m jobyard.steps.reference > docs/steps.md

# Needs uv.
lock:
	uv pip compile --quiet --all-extras --universal --python-version 3.11 --no-header --no-annotate pyproject.toml -o requirements.lock
	npm install --package-lock-only
