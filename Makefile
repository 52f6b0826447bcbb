# onnxruntime and h5py, which two extras and the tests need, have no build for Python 3.15 yet.
PYTHON ?= $(or $(shell command -v python$$(cat .python-version)),python3)
CORES ?= 8
BIN := .venv/bin

# The forms of the test on SLURM, as pytest's -k takes them. Empty means all.
FORMS ?= short
SLURM_PLUGIN := build/slurm-plugin

.PHONY: run test test-slurm lint install

run: install
	$(BIN)/snakemake --cores $(CORES) results/tables/table3.csv

test: install
	$(BIN)/pytest -q --numprocesses auto --maxprocesses 4 --dist loadfile

# Needs root on Debian or Ubuntu, and installs SLURM there.
test-slurm: install $(SLURM_PLUGIN)/installed
	EMOLET_SLURM_PLUGIN=$(SLURM_PLUGIN) $(BIN)/pytest -q tests/pipeline/test_slurm.py -k "$(FORMS)"

# Apart from .venv: beside SLURM's clients, the plugin makes every start of Snakemake look for a controller.
$(SLURM_PLUGIN)/installed: envs/requirements-slurm.txt | install
	$(BIN)/pip install --quiet --upgrade --no-deps --target $(SLURM_PLUGIN) -r $<
	touch $@

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile rules
	$(BIN)/snakemake --lint

install: .venv/installed

.venv/installed: pyproject.toml envs/requirements.txt envs/requirements-dev.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r envs/requirements.txt -r envs/requirements-dev.txt
	$(BIN)/pip install --quiet --no-deps --no-build-isolation --editable .
	touch $@
