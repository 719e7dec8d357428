# make demo [MODEL=provider/name], make test, make lint. Each first installs what it lacks.

PYTHON ?= python3
BIN := .venv/bin
SOURCES := pyproject.toml CMakeLists.txt $(shell find cli include python src -type f ! -name '*.pyc')
C_FILES := $(shell find cli include python src tests -name '*.[ch]')

.PHONY: demo test lint sanitize clean

demo: .venv/sennit $(if $(MODEL),,.venv/local-model)
	$(BIN)/python examples/triage.py $(MODEL)

test: .venv/sennit .venv/test-tools
	scripts/need chromium graphviz
	cmake -S . -B build/test -DSENNIT_TESTS=ON -DSENNIT_PYTHON=ON -DPython_EXECUTABLE=$(abspath $(BIN)/python) --log-level=WARNING
	cmake --build build/test --parallel 4 -- --no-print-directory --quiet
	ctest --test-dir build/test --output-on-failure --parallel 2
	$(BIN)/pytest -q

# After make test, which records how each file is compiled.
lint: .venv/lint-tools
	scripts/need clang-format clang-tidy
	clang-format --dry-run --Werror $(C_FILES)
	echo $(filter %.c,$(C_FILES)) | xargs -n 4 -P $$(nproc) clang-tidy -p build/test --quiet 2>build/tidy.log
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy python/sennit examples bench

sanitize:
	scripts/need clang libclang-rt-dev
	CC=clang cmake -S . -B build/address -DSENNIT_TESTS=ON -DCMAKE_BUILD_TYPE=Debug -DSENNIT_SANITIZE=address,undefined --log-level=WARNING
	cmake --build build/address --parallel 4 -- --no-print-directory --quiet
	ctest --test-dir build/address --output-on-failure --parallel 2
	CC=clang cmake -S . -B build/thread -DSENNIT_TESTS=ON -DCMAKE_BUILD_TYPE=Debug -DSENNIT_SANITIZE=thread --log-level=WARNING
	cmake --build build/thread --parallel 4 --target test_threads -- --no-print-directory --quiet
	build/thread/test_threads

clean:
	rm -rf build .venv

.venv/made:
	scripts/need --to-build $(PYTHON)
	$(PYTHON) -m venv .venv
	touch $@

.venv/sennit: .venv/made $(SOURCES)
	@echo "Building sennit..."
	$(BIN)/pip install --quiet --disable-pip-version-check .
	touch $@

.venv/test-tools .venv/lint-tools: .venv/%-tools: .venv/made pyproject.toml
	$(BIN)/python -c 'import tomllib; print(*tomllib.load(open("pyproject.toml", "rb"))["project"]["optional-dependencies"]["$*"], sep="\n")' >$@.txt
	$(BIN)/pip install --quiet --disable-pip-version-check -r $@.txt
	touch $@

.venv/lint-tools: .venv/local-model # mypy reads their types

.venv/local-model: .venv/made examples/local_model/requirements.txt
	$(BIN)/pip install --quiet --disable-pip-version-check -r examples/local_model/requirements.txt
	touch $@
