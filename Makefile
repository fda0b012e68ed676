PYTHON ?= python3
BIN := .venv/bin
# Compiling every module takes a third of the installation, and most are never loaded.
PIP := $(BIN)/python -m pip install --quiet --no-compile
TORCH := torch==2.13.0

.PHONY: demo test test-slow lint phone

demo: .venv/installed
	$(BIN)/fedmoji simulate

test: .venv/installed-dev
	$(BIN)/pytest -n 2 --dist loadfile -m "not slow"

test-slow: .venv/installed-dev phone
	$(BIN)/pytest -n 2 --dist loadfile -m slow

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The volunteer's wheel, alone in an environment of its own.
phone: .venv/installed
	test -x .venv/phone/bin/python || $(PYTHON) -m venv .venv/phone
	.venv/phone/bin/python -m pip install --quiet ./phone

# On Linux the default build of torch brings gigabytes of CUDA, so look for a CPU build first.
.venv/installed: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(PIP) '$(TORCH)+cpu' 2>/dev/null \
		|| $(PIP) --index-url https://download.pytorch.org/whl/cpu '$(TORCH)' \
		|| $(PIP) '$(TORCH)'
	$(PIP) --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(PIP) --editable '.[dev]'
	touch $@
