# Every target sets up its own environment in .venv. Choose the interpreter with PYTHON=python3.12.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: installed newest-python starters demo reports bench test soundness model-mutants kernel-mutants coverage error-rates report-speed wide lint setup clean

demo: setup
	$(BIN)/verides report specs/milling_cell.py -o reports/demo.html

# The reports that are kept in git. Status 3 is an inconclusive one, and the last model must fail.
reports: setup
	$(BIN)/verides report specs --no-subfolders -o reports/README.md || test $$? = 3
	$(BIN)/verides report specs/milling_cell.py -o reports/milling_cell.html
	$(BIN)/verides report specs/treatment_centre.py -o reports/treatment_centre.html
	$(BIN)/verides report specs/faulty/lost_wakeup.py -o reports/lost_wakeup.html; test $$? = 1
	printf '%s\n' '' '## As pages' '' \
	'Open these in a browser: [the milling cell](milling_cell.html),' \
	'[the treatment centre](treatment_centre.html) and [a faulty model](lost_wakeup.html).' \
	'`make reports` makes all of this again, and [the manual](../docs/reports.md) explains it.' \
	>> reports/README.md

test: .venv/.test
	$(BIN)/python -m pytest -n auto --maxprocesses 4

# Both are long, and resume from their logs in build/. Pass options as in ARGS="--jobs 4".
soundness: .venv/.test
	$(BIN)/python -m tests.soundness.campaign $(ARGS)

model-mutants: .venv/.test
	$(BIN)/python -m tests.soundness.mutants $(ARGS)

# Whether tests/kernel notices small changes to verides/kernel. ARGS=--fresh forgets earlier kills.
kernel-mutants: .venv/.test
	$(BIN)/python -m tests.mutation.campaign $(ARGS)

# Speed beside Cimba, SimPy, SPIN and Storm. It installs the peers in build/. See ARGS=--help.
bench: setup
	$(BIN)/python -m benchmarks.peers $(ARGS)

# How often the default intervals cover the truth, over 1,000 seeds.
coverage: setup
	$(BIN)/python benchmarks/coverage.py $(ARGS)

# How often a report passes a correct model and fails a slightly wrong one, over 100 seeds.
error-rates: setup
	$(BIN)/python benchmarks/error_rates.py $(ARGS)

# The time and size of the milling cell's report, and of a net's with 500 places.
report-speed: setup
	$(BIN)/python benchmarks/report.py $(ARGS)

# Every feature at a usual size and at ten times that. Select cases as in ARGS="'check-*'".
wide: setup
	$(BIN)/python benchmarks/wide.py $(ARGS)

# From a wheel, from a git URL and with the oldest libraries allowed, each in a clean environment.
installed: .venv/.package
	PATH="$(CURDIR)/$(BIN):$$PATH" .ci/installed "$(CURDIR)/$(BIN)/python"

newest-python: .venv/.package
	PATH="$(CURDIR)/$(BIN):$$PATH" .ci/newest-python

# Every spec that `verides new` writes must pass.
starters: setup
	$(BIN)/verides report verides/cli/starters -o build/starters/index.html

lint: .venv/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict verides pytest_verides
	$(BIN)/lint-imports

setup: .venv/.core

.venv/.core: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
	"verides needs Python 3.11 or later. Name one, as in: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/.test .venv/.lint .venv/.package: .venv/.%: .venv/.core
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[$*]'
	@touch $@

clean:
	rm -rf .venv .hypothesis .*_cache build dist
