# onnxruntime and h5py, which two extras and the tests need, have no build for Python 3.15 yet.
PYTHON ?= $(or $(shell command -v python$$(cat .python-version)),python3)
CORES ?= 8
# `make run TORCH=cpu` takes PyTorch's builds without CUDA. It counts when .venv is first made.
TORCH ?=
TORCH_INDEX ?= https://download.pytorch.org/whl/$(TORCH)
BIN := .venv/bin

# The forms of the test on SLURM, as pytest's -k takes them. Empty means all.
FORMS ?= short
SLURM_PLUGIN := build/slurm-plugin

.PHONY: run test test-slurm lint docs install install-dev

run: install
	$(BIN)/snakemake --cores $(CORES) results/tables/table3.csv

test: install-dev $(SLURM_PLUGIN)/installed
	$(BIN)/pytest -q --numprocesses auto --maxprocesses 4 --dist loadfile

# Needs root on Debian or Ubuntu, and installs SLURM there.
test-slurm: install-dev $(SLURM_PLUGIN)/installed
	EMOLET_SLURM_PLUGIN=$(SLURM_PLUGIN) $(BIN)/pytest -q tests/pipeline/test_slurm.py -k "$(FORMS)"

# Apart from .venv: beside SLURM's clients, the plugin makes every start of Snakemake look for a controller.
$(SLURM_PLUGIN)/installed: envs/requirements-slurm.txt | install
	$(BIN)/pip install --quiet --upgrade --no-deps --target $(SLURM_PLUGIN) -r $<
	touch $@

lint: install-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile rules
	$(BIN)/snakemake --lint

docs: install-dev
	$(BIN)/zensical build --strict --clean

# What running needs.
install: .venv/installed

# Also the extras, and the tools of the tests, the linters and the benchmarks.
install-dev: .venv/installed-dev

.venv/installed: pyproject.toml envs/requirements.txt
	$(PYTHON) -m venv .venv
ifneq ($(TORCH),)
	$(BIN)/pip install --quiet --no-deps --index-url $(TORCH_INDEX) -c envs/requirements.txt torch
endif
	$(BIN)/pip install --quiet -r envs/requirements.txt
	$(BIN)/pip install --quiet --no-deps --editable .
	touch $@

.venv/installed-dev: .venv/installed envs/requirements-dev.txt
	$(BIN)/pip install --quiet -c envs/requirements.txt -r envs/requirements-dev.txt
	touch $@
