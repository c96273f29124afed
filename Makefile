# `make` lists the targets. They install into .venv, with uv if it is on PATH, else with pip.

SUITABLE := -c 'import sys; sys.exit(sys.version_info < (3, 11))'
PYTHON ?= $(shell for python in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$python $(SUITABLE) 2>/dev/null && echo $$python && exit; done; echo python3)
VENV ?= .venv
# `make demo PINS=` takes the newest versions that have a build for this machine instead.
PINS ?= -c constraints.txt
NEO4J_DATA ?= $(HOME)/.local/share/graphmem-neo4j

BIN := $(VENV)/bin
INSTALL := $(if $(shell command -v uv),uv pip install -p $(BIN)/python,$(BIN)/python -m pip install) -q

.PHONY: help demo test test-llm test-oldest lint format neo4j check-install constraints python

help:
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "make %-14s %s\n", $$1, $$2 }' Makefile
	@echo 'ARGS goes to the command, as in: make test ARGS="-k history"'

demo: $(VENV)/installed ## Install graphmem and run the demo; needs no key, Docker or Java
	@$(BIN)/graphmem demo $(ARGS)

test: $(VENV)/installed-dev ## Run the tests; those on Neo4j need Docker, or Java 17 and Maven
	$(BIN)/pytest -n auto --maxprocesses 4 $(ARGS)

test-llm: $(VENV)/installed-dev ## Test with a small real model on llama.cpp and Ollama, or with GRAPHMEM_LLM
	$(BIN)/pytest -m llm tests/live $(ARGS)

test-oldest: $(VENV)/installed-dev ## Run the tests on the oldest dependencies that are allowed
	$(BIN)/uv venv -q --clear -p $(BIN)/python $(VENV)/oldest
	$(BIN)/uv pip install -q -p $(VENV)/oldest --resolution lowest-direct -e '.[dev]'
	$(VENV)/oldest/bin/pytest -n auto --maxprocesses 4 $(ARGS)

lint: $(VENV)/installed-dev ## Check style, types and the direction of imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(VENV)/installed-dev ## Sort imports and format the code
	$(BIN)/ruff check --select I --fix .
	$(BIN)/ruff format .

neo4j: python ## Run Neo4j on loopback without Docker; needs NEO4J_PASSWORD, Java 17 and Maven
	@$(PYTHON) -m scripts.neo4j_server "$(NEO4J_DATA)" $(ARGS)

check-install: $(VENV)/installed-dev ## Install the last commit as a user would, and run the demo
	$(BIN)/python -m scripts.check_install

# The sentence-transformers extra stays out: it would hold tokenizers back and pin torch.
constraints: $(VENV)/installed-dev ## Pin the newest allowed versions in constraints.txt
	$(BIN)/uv pip compile -q pyproject.toml --extra dev --upgrade --universal \
	  --python-version 3.11 --no-annotate --custom-compile-command 'make constraints' -o constraints.txt

python:
	@$(PYTHON) $(SUITABLE) 2>/dev/null || { \
	  echo "graphmem needs Python 3.11 or later, and $(PYTHON) is $$($(PYTHON) -V 2>/dev/null || echo missing or too old)." >&2; \
	  echo 'Install one, or name it: make $(MAKECMDGOALS) PYTHON=/path/to/python3.12' >&2; exit 1; }

$(BIN)/pip: | python
	@$(PYTHON) -m venv $(VENV) || { \
	  echo 'Could not create $(VENV). On Debian and Ubuntu, install python3-venv.' >&2; exit 1; }

$(VENV)/installed: pyproject.toml constraints.txt | $(BIN)/pip
	@echo 'Installing graphmem into $(VENV) ...'
	@$(INSTALL) $(PINS) -e .
	@touch $@

$(VENV)/installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	@echo 'Installing graphmem and its test tools into $(VENV) ...'
	@$(INSTALL) $(PINS) -e '.[dev]'
	@touch $@ $(VENV)/installed
