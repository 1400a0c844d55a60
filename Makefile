# Each target makes the virtual environment it needs, from nothing but Python and make.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python

# The tests start hundreds of processes, and each would compile the whole project again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test pytest test-lowest test-windows lint bench soak clean

demo: $(VENV)/.runtime
	$(BIN)/tecs-inspect --demo

test: $(VENV)/.tools
	$(MAKE) --no-print-directory -j 2 lint pytest

# Collecting first compiles the tests once, and not in every worker. A file stays on one worker, with its fixtures.
# A live game's replays run at a low priority, and would starve unless the other tests did too.
pytest: $(VENV)/.tools
	$(BIN)/pytest --collect-only -qq > /dev/null || true
	nice -n 19 $(BIN)/pytest -q -n 3 --dist loadfile --no-loadscope-reorder $(ARGS)

# Each dependency pinned to the lowest version that pyproject.toml declares.
test-lowest:
	$(MAKE) VENV=.venv-lowest .venv-lowest/.tools
	sed -n '/^dependencies/,/]/s/.*"\(.*\)>=\(.*\)".*/\1==\2/p' pyproject.toml > .venv-lowest/lowest.txt
	.venv-lowest/bin/uv pip install --quiet --python .venv-lowest/bin/python --requirement .venv-lowest/lowest.txt
	.venv-lowest/bin/pytest -q -n 3

# Outside CI, and about three quarters of an hour. It needs wine and micromamba.
test-windows: $(VENV)/.tools
	$(BIN)/mypy --platform win32
	$(BIN)/python -m scripts.windows -q -n 2 --dist worksteal --timeout=600 $(ARGS)

lint: $(VENV)/.tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.tools
	$(BIN)/python -m benchmarks $(ARGS)

soak: $(VENV)/.runtime
	$(BIN)/python -m benchmarks.soak $(ARGS)

clean:
	rm -rf $(VENV)

$(VENV)/.runtime: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check "uv>=0.7"
	$(INSTALL) --editable ".[demo]"
	touch $@

# The mirror is tested against older espers too.
$(VENV)/.tools: $(VENV)/.runtime
	$(INSTALL) --group test --group bench
	for version in 1.3 2.5; do $(INSTALL) --target $(VENV)/esper/$$version esper==$$version; done
	touch $@
