PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: test demo benchmark lint lock compiled

test: compiled
	$(BIN)/pytest --numprocesses=auto --dist=worksteal $(ARGS)

demo: compiled
	$(BIN)/hermes-ops demo $(ARGS)

benchmark: compiled
	$(BIN)/python -m benchmarks.$(or $(NAME),apply) $(ARGS)

# As installing a wheel would. In the lab, no account can write bytecode for itself.
compiled: $(INSTALLED)
	@$(BIN)/python -m compileall -q hermes_ops

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy --strict hermes_ops
	$(BIN)/lint-imports

lock: $(INSTALLED)
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --extra dev --no-header --no-annotate \
		--output-file requirements.lock pyproject.toml

$(INSTALLED): requirements.lock pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --requirement requirements.lock
	$(BIN)/pip install --quiet --disable-pip-version-check --no-deps --editable .
	touch $@

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "hermes-ops needs Python 3.11 or later. Name one: make PYTHON=python3.12 $(MAKECMDGOALS)"; exit 1; }
	$(PYTHON) -m venv .venv
