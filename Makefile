# Every target sets up its own environment in .venv. docs/developing.md says what each takes.
PYTHON ?= python3
BIN := .venv/bin

# The tests start many processes, and without bytecode each would compile verides again.
# Stealing work keeps neighbouring tests, and the results that they share, in one process.
PYTEST := PYTHONDONTWRITEBYTECODE= $(BIN)/python -m pytest -n auto --maxprocesses 4 --dist worksteal

.PHONY: demo reports help setup clean lint test test-slow installed newest-python starters
.PHONY: fuzz soundness model-mutants kernel-mutants bench coverage error-rates report-speed wide

## Using

demo: setup ## Report on the milling cell, in reports/demo.html
	$(BIN)/verides report specs/milling_cell.py -o reports/demo.html

# Status 3 is an inconclusive report, and the last model must fail.
reports: setup ## Write the reports that are kept in git
	$(BIN)/verides report specs --no-subfolders -o reports/README.md || test $$? = 3
	$(BIN)/verides report specs/milling_cell.py -o reports/milling_cell.html
	$(BIN)/verides report specs/treatment_centre.py -o reports/treatment_centre.html
	$(BIN)/verides report specs/faulty/lost_wakeup.py -o reports/lost_wakeup.html; test $$? = 1
	printf '%s\n' '' '## As pages' '' \
	'Open these in a browser: [the milling cell](milling_cell.html),' \
	'[the treatment centre](treatment_centre.html) and [a faulty model](lost_wakeup.html).' \
	'`make reports` makes all of this again, and [the manual](../docs/reports.md) explains it.' \
	>> reports/README.md

help: ## List the targets
	@awk -F ':.*## ' '/^## / { print substr($$0, 4) } \
	/^[a-z-]+:.*## / { printf "  %-16s%s\n", $$1, $$2 }' Makefile
	@echo 'Pass options as in ARGS="-k nets", and choose an interpreter as in PYTHON=python3.12.'

setup: .venv/.core ## Install verides in .venv

clean: ## Remove .venv, build/ and the caches
	rm -rf .venv .hypothesis .*_cache build dist
	find . -name __pycache__ -prune -exec rm -rf {} +

## Testing

lint: .venv/.lint ## Style, types and the order of imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict verides verides_command.py pytest_verides
	$(BIN)/lint-imports

test: .venv/.test ## Every feature, in under five minutes on two cores
	$(PYTEST) $(ARGS)

test-slow: .venv/.test ## The tests marked slow, and the property tests on more examples
	$(PYTEST) -m "slow or hypothesis" --hypothesis-profile=longer $(ARGS)

installed: .venv/.package ## Install from a wheel, from git and with the oldest libraries allowed
	PATH="$(CURDIR)/$(BIN):$$PATH" .ci/installed "$(CURDIR)/$(BIN)/python"

newest-python: .venv/.package ## The tests that depend on the interpreter, on the newest Python
	PATH="$(CURDIR)/$(BIN):$$PATH" .ci/newest-python

starters: setup ## Report on every spec that `verides new` writes
	$(BIN)/verides report verides/cli/starters -o build/starters/index.html

## Long campaigns

fuzz: .venv/.test ## Fresh random input for the parsers
	$(PYTEST) tests/fuzz -m '' --hypothesis-profile=thorough $(ARGS)

soundness: .venv/.test ## The checker against brute force, on generated models
	$(BIN)/python -m tests.soundness.campaign $(ARGS)

model-mutants: .venv/.test ## Whether the checker notices small changes to proved specs
	$(BIN)/python -m tests.soundness.mutants $(ARGS)

kernel-mutants: .venv/.test ## Whether tests/kernel notices small changes to the kernel
	$(BIN)/python -m tests.mutation.campaign $(ARGS)

## Measuring

bench: setup ## Speed beside Cimba, SimPy, SPIN and Storm, which it installs in build/
	$(BIN)/python -m benchmarks.peers $(ARGS)

coverage: setup ## How often the default intervals cover the truth
	$(BIN)/python benchmarks/coverage.py $(ARGS)

error-rates: setup ## How often a report passes a correct model and fails a slightly wrong one
	$(BIN)/python benchmarks/error_rates.py $(ARGS)

report-speed: setup ## The time and size of a small report and a large one
	$(BIN)/python benchmarks/report.py $(ARGS)

wide: setup ## Every feature at a usual size and at ten times that
	$(BIN)/python benchmarks/wide.py $(ARGS)

.venv/.core: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
	"verides needs Python 3.11 or later. Name one, as in: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/.test .venv/.lint .venv/.package: .venv/.%: .venv/.core
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[$*]'
	@touch $@
