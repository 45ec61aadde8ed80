# Each target does all the set-up that it needs.
PYTHON ?= $(shell command -v python3.11 || command -v python3)
BIN := .venv/bin

.PHONY: demo test lint lock messages

demo: .venv/installed
	@exec $(BIN)/recourse demo $(ARGS)

# Tests start hundreds of processes, which would each compile the source where Python may not cache it.
test: .venv/installed-dev
	@$(BIN)/python -m compileall -q services webhooks worker migrations
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	@command -v phpcs >/dev/null || { echo "The plugin's lint needs php-cli and php-codesniffer."; exit 1; }
	find deploy/moodle tests -name '*.php' -print0 | xargs -0 -n1 php -l >/dev/null
	cd deploy/moodle && phpcs -q

lock: .venv/installed-dev
	$(BIN)/uv pip compile pyproject.toml --extra dev --python-version 3.11 --no-annotate --no-header -qo requirements.lock

messages: .venv/installed
	@$(BIN)/python -m tests.support.catalogues

$(BIN)/pip:
	$(PYTHON) -m venv .venv

# The lock file constrains rather than lists, so a CPU build of torch brings no CUDA libraries.
.venv/installed: pyproject.toml requirements.lock | $(BIN)/pip
	$(BIN)/pip install --constraint requirements.lock --editable .
	@touch $@

.venv/installed-dev: pyproject.toml requirements.lock | $(BIN)/pip
	$(BIN)/pip install --constraint requirements.lock --editable '.[dev]'
	@touch $@ .venv/installed
