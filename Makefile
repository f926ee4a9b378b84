# Every target makes the environment that it needs, in .venv.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile

.PHONY: demo docs gpu-check install test test-slow lint wheel-check

demo: .venv/base
	$(BIN)/tsllm build demo --out out/demo

install: .venv/base

# In the order of their names, the last files are quick ones, so the workers end together.
test: .venv/test
	$(PYTEST) --no-loadscope-reorder -m "not slow"

# These start servers and processes, and download a small language model and TimesFM.
test-slow: .venv/all
	$(PYTEST) -m slow -rsf --durations 10

# Compares the GPU with the CPU, resumes a killed run and measures training speed. Without a GPU, all at a tiny size.
gpu-check: .venv/test
	$(BIN)/python benchmarks/gpu_check.py $(ARGS)

# Writes the reference of options and Python calls from the code.
docs: .venv/test
	$(BIN)/python docs/generate.py

lint: .venv/test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PYTHONPATH=.typing $(BIN)/lint-imports

# What a user gets: the wheel and its declared dependencies alone, away from the checkout.
wheel-check: .venv/test
	set -e; scratch=$$(mktemp -d); trap 'rm -rf "$$scratch"' EXIT; \
	$(BIN)/python -m build --quiet --outdir "$$scratch"; \
	cd "$$scratch"; $(PYTHON) -m venv env; \
	env/bin/pip install --quiet --disable-pip-version-check --constraint "$(CURDIR)/constraints.txt" *.whl; \
	env/bin/tsllm sources > /dev/null; \
	env/bin/tsllm build demo --out demo; \
	env/bin/tsllm verify demo; \
	env/bin/tsllm report demo

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(None if sys.version_info >= (3, 11) else "tsllm needs Python 3.11 or newer. Try: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/base: EXTRAS :=
.venv/test: EXTRAS := [train,serve,stats,s3,dev]
.venv/all: EXTRAS := [train,serve,stats,timesfm,s3,gcp,dev]
.venv/base .venv/test .venv/all: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.$(EXTRAS)'
	@touch $@
