PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

# The tests start many processes, and each would compile the project again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow lint

demo: $(INSTALLED)
	@$(BIN)/python -m examples.demo $(if $(STAY),--stay)

test: $(INSTALLED)
	$(BIN)/python -m pytest --numprocesses 4 --dist worksteal

# Most of them sleep. Only loadgroup deals out the first, longest tests one to a process.
test-slow: $(INSTALLED)
	$(BIN)/python -m pytest -m 'slow and not greedy' --numprocesses 5 --dist loadgroup --timeout 900
	$(BIN)/python -m pytest -m greedy

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "drci needs Python 3.11 or newer; try: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --no-compile --constraint constraints.txt --editable '.[dev,kernels]'
	@# pip would use one core, and compile the packages' own tests. Some files are for a newer Python.
	@$(BIN)/python -m compileall -qq -j 0 -x '/tests/' .venv/lib || true
	@touch $@
