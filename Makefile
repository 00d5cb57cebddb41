PYTHON ?= python3
BIN := .venv/bin
LOWEST ?= .venv/lowest
TORCH ?= .venv/torch

.PHONY: demo test test-slow test-lowest test-torch lint options

demo: .venv/installed
	$(BIN)/softcount demo

test: .venv/installed-dev
	$(BIN)/pytest -q -rs -n 2 --dist loadfile --ignore tests/browser --ignore tests/clusters --ignore tests/test_manual.py

# The labelling page in Chromium, clusters of real processes under faults, and every command in the manual and in jobs/.
test-slow: .venv/installed-dev
	$(BIN)/pytest -q -rs -n 2 --dist loadfile tests/browser tests/clusters tests/test_manual.py

# The tests that lean most on other libraries, with the oldest release of each dependency that pyproject.toml admits.
test-lowest:
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/pip install --quiet uv
	$(LOWEST)/bin/uv pip compile --quiet --python $(LOWEST) --resolution lowest-direct \
		--extra embeddings --extra llm --extra s3 --extra slurm --output-file $(LOWEST)/versions.txt pyproject.toml
	$(LOWEST)/bin/uv pip install --quiet --python $(LOWEST) --constraints $(LOWEST)/versions.txt --editable ".[dev]"
	NUMBA_CACHE_DIR=$(abspath $(LOWEST))/kernels $(LOWEST)/bin/pytest -q -rs -n 2 --dist loadfile \
		tests/api/test_classifier.py tests/corpus tests/engine tests/features/text tests/store

# The tests of the sentence-transformers extra, which `make test` skips, in an environment that adds it to the usual one.
# On Linux, set PIP_EXTRA_INDEX_URL to PyTorch's index of CPU builds, or pip may fetch gigabytes for CUDA.
test-torch: .venv/installed-dev
	$(PYTHON) -m venv --clear $(TORCH)
	$(BIN)/python -c "import site; print(f'import site; site.addsitedir({site.getsitepackages()[0]!r})')" \
		> "$$($(TORCH)/bin/python -c 'import site; print(site.getsitepackages()[0])')/usual.pth"
	$(TORCH)/bin/pip install --quiet --no-compile torch==2.13.0 sentence-transformers
	$(TORCH)/bin/python -m pytest -q -rs tests/features/pretrained/test_library_network.py tests/verbs/test_classify_tuning.py \
		tests/store/test_released.py::test_a_released_tuned_encoder_repeats_its_predictions

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

options: .venv/installed
	$(BIN)/python scripts/make_options.py
	$(BIN)/python scripts/make_parameters.py > pipeline/softcount/api/parameters.py

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@ .venv/installed
