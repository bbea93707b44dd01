BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt
# Pass PYTHON=/path/to/python3.14 to skip the search.
FIND_PYTHON := $(if $(PYTHON),echo $(PYTHON),scripts/find-python)

.PHONY: demo test lint test-wheel constraints check-browser

demo: .venv/.runtime
	$(BIN)/nplm demo

# Bytecode files save each of the many subprocesses from compiling the package again.
test: check-browser .venv/.dev $(if $(filter Linux,$(shell uname)),.venv/.oldest-runtime)
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -q -rfEs --numprocesses 2 --dist loadfile --no-loadscope-reorder

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Installs a wheel of the staged files as a user does: outside the checkout, and without constraints.txt.
test-wheel:
	python=$$($(FIND_PYTHON)) && directory=$$(mktemp -d) && trap 'rm -rf "$$directory"' EXIT && \
	git checkout-index --all --prefix="$$directory/source/" && \
	"$$python" -m venv "$$directory/venv" && cd "$$directory" && \
	venv/bin/pip wheel --quiet --no-deps ./source && \
	venv/bin/pip install --quiet ./*.whl && \
	venv/bin/nplm suggest en "Thank you very " | grep -x much && \
	venv/bin/nplm demo | grep -E 'I need new brake \|.{38,}pads'

# Resolves the latest versions that pyproject.toml allows. Run `make test` before committing them.
constraints:
	python=$$($(FIND_PYTHON)) && "$$python" -m venv --clear .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	$(BIN)/pip list --format freeze --exclude-editable --exclude pip > constraints.txt
	touch .venv/.runtime .venv/.dev

check-browser:
	@for program in chromium npm; do command -v $$program >/dev/null || \
	{ echo "The web page's tests need $$program on PATH. Install Chromium and Node.js 26." >&2; exit 1; }; done

.venv/.runtime: pyproject.toml constraints.txt .python-version
	python=$$($(FIND_PYTHON)) && "$$python" -m venv --clear .venv
	$(INSTALL) --editable .
	touch $@

# The oldest TensorFlow Lite that exported files support. It has wheels only for Linux, up to
# Python 3.11, and is built against NumPy 1.
.venv/.oldest-runtime: .venv/.runtime
	python=$$(scripts/find-python 3.11) && "$$python" -m venv --clear .venv/oldest-runtime
	.venv/oldest-runtime/bin/pip install --quiet tflite-runtime==2.14.0 numpy==1.26.4
	touch $@

.venv/.dev: .venv/.runtime
	$(INSTALL) --editable '.[dev]'
	touch $@
