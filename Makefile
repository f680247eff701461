PYTHON ?= python3
BIN = .venv/bin

serve: ## Open the dashboard
	$(BIN)/pfof serve $(ARGS)

test: ## Run the tests
	$(BIN)/pytest -n 2 --dist loadfile $(ARGS)

lint: .venv/installed  ## Check style and types
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

clean:  ## Forget compiled kernels
	find pfof_engine -name '*.nb[ic]' -delete

# Numba would keep a kernel whose callee in another file has changed, as after a `git pull`.
.venv/kernels: $(shell find pfof_engine -name '*.py')
	@$(MAKE) --no-print-directory --silent clean
	@touch $@

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[test,lint]"
	@touch $@

serve test: .venv/installed .venv/kernels
.venv/kernels: | .venv/installed
.PHONY: serve test lint clean
