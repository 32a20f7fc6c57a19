PYTHON ?= python3
PYTHON_BIN := .cache/python/bin
PYTHON_TOOLS := .cache/python/.tools
PYTHON_SOURCES := sdk/python test/conformance/python
PIP_INSTALL := $(PYTHON_BIN)/python -m pip install --quiet --disable-pip-version-check
RUFF_FLAGS := --no-cache --config sdk/python/pyproject.toml $(PYTHON_SOURCES)

.PHONY: python-generate python-check python-adapter

python-generate: $(INSTALLED) $(PYTHON_TOOLS) ## Make gen/python from proto/
	node_modules/.bin/buf generate --template sdk/python/buf.gen.yaml
	node_modules/.bin/buf generate --template sdk/python/buf.gen.pb2.yaml

python-check: build python-adapter ## Lint, type-check and test the Python client, and run its example
	$(PYTHON_BIN)/ruff check $(RUFF_FLAGS)
	$(PYTHON_BIN)/ruff format --diff $(RUFF_FLAGS)
	$(PYTHON_BIN)/mypy --strict --cache-dir .cache/mypy $(PYTHON_SOURCES)
	$(PYTHON_BIN)/pytest -q -p no:cacheprovider sdk/python/tests

# Installed rather than linked, so that tests see what the wheel holds. The conformance messages are not in it.
python-adapter: $(PYTHON_TOOLS) ## Install today's Python client for its conformance adapter
	rm -rf .cache/python/lib/*/site-packages/sidecall
	$(PIP_INSTALL) --force-reinstall --no-deps --no-build-isolation ./sdk/python
	cp -R gen/python/sidecall/conformance .cache/python/lib/*/site-packages/sidecall/

$(PYTHON_TOOLS): sdk/python/requirements-dev.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed. Set PYTHON.")'
	$(PYTHON) -m venv --clear .cache/python
	$(PIP_INSTALL) --requirement $<
	@touch $@
