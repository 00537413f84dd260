# `make demo` and `make test` need only Python 3.11 or later: each installs what it lacks into .venv.

VENV ?= .venv
PYTEST_ARGS ?= -n auto --maxprocesses 4 --dist loadgroup -rs
WHEEL_TESTS ?= tests/browser/test_main_job.py tests/browser/test_voila.py tests/kernel_ext tests/export/test_what_ran.py
PYTHON ?= $(shell for python in python3 python3.14 python3.13 python3.12 python3.11 python; do \
	$$python -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$python && break; done)

BIN := $(VENV)/bin
export PATH := $(if $(filter /%,$(BIN)),,$(CURDIR)/)$(BIN):$(PATH)

# Installs into the environment that it is given. With UV=uv that takes a tenth of the time.
install_into = $(if $(UV),$(UV) pip install --python $(1)/bin/python,$(1)/bin/python -m pip install --disable-pip-version-check) --quiet

.PHONY: help demo test test-wheel bench screenshot lint install

help:
	@echo "make demo     open the example in JupyterLab"
	@echo "make test     run all tests, or some: make test PYTEST_ARGS=tests/export"
	@echo "make bench    compare with other engines, or one part: make bench BENCH_ARGS=scale"
	@echo "make lint     run ruff, mypy and import-linter"
	@echo "make install  only set up $(VENV) for development"

demo: $(VENV)/.has-lab
	$(BIN)/designer demo $(DEMO_ARGS)

# The browser is $DESIGNER_CHROMIUM, or one on the PATH, or else Playwright's own.
# Tests that need redis-server or llama-server are skipped without it, unless $CI is set.
test: install
	@browser="$${DESIGNER_CHROMIUM:-$$(command -v chromium || command -v chromium-browser || command -v google-chrome)}"; \
	if [ -n "$$browser" ]; then \
		export DESIGNER_CHROMIUM="$$browser"; \
	elif ! $(BIN)/playwright install chromium; then \
		echo "Chromium could not be downloaded. Install it, or set DESIGNER_CHROMIUM to its path." >&2; exit 1; \
	fi; \
	$(BIN)/pytest $(PYTEST_ARGS)

# The main job on the wheel, in a new environment that has Colab's versions and Voilà. The browser is Firefox, if there
# is one. That environment's packages come first for pytest too, so it gets the same IPython, and a Playwright for Firefox.
test-wheel: install $(VENV)/wheel/.installed
	cd $(VENV)/wheel && bin/designer check lib/*/site-packages/designer/cli/support_triage.ipynb
	DESIGNER_TEST_PYTHON=$(abspath $(VENV))/wheel/bin/python \
	DESIGNER_FIREFOX="$${DESIGNER_FIREFOX-$$(command -v firefox-esr || command -v firefox)}" \
	PYTHONPATH="$$(echo $(abspath $(VENV))/wheel/lib/*/site-packages)" $(MAKE) test PYTEST_ARGS="$(WHEEL_TESTS)"

$(VENV)/wheel/.installed: pyproject.toml tests/hosts.txt $(shell find designer kernel_ext -type f ! -name '*.pyc') | $(BIN)/pip
	$(BIN)/python -m venv --clear $(@D)
	$(@D)/bin/python -m pip wheel --quiet --disable-pip-version-check --no-deps --wheel-dir $(@D) .
	$(call install_into,$(@D)) "$$(echo $(@D)/*.whl)[lab]" --requirement tests/hosts.txt
	@touch $@

bench: install $(VENV)/peers/.installed
	PEERS_PYTHON=$(VENV)/peers/bin/python $(BIN)/python -m benchmarks $(BENCH_ARGS)

$(VENV)/peers/.installed: benchmarks/peers.txt | $(BIN)/pip
	$(BIN)/python -m venv $(VENV)/peers
	$(call install_into,$(@D)) --requirement $<
	@touch $@

screenshot: install
	$(BIN)/pytest -q -p tests.browser.conftest docs/screenshot.py

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: $(VENV)/.has-dev

# One stamp for each extra of pyproject.toml.
$(VENV)/.has-%: pyproject.toml | $(BIN)/pip
	$(call install_into,$(@D)) --editable ".[$*]"
	@touch $@

$(BIN)/pip:
	$(or $(PYTHON),$(error Python 3.11 or later was not found. Install it, or name it: make PYTHON=/path/to/python)) -m venv $(VENV)
