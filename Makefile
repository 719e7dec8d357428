# docs/contributing.md describes each target. Each first installs what it lacks.

PYTHON ?= python3
BIN := .venv/bin
PEERS := build/peers/bin
INSTALL := pip install --quiet --disable-pip-version-check
SOURCES := pyproject.toml CMakeLists.txt $(shell find cli cmake include python src -type f ! -name '*.pyc')
C_FILES := $(shell find bench cli examples include python src tests -name '*.[ch]')
BUILD := --parallel $(shell nproc) -- --no-print-directory --quiet

.PHONY: demo test lint sanitize portable reference dist bench bench-model bench-induction bench-retrieval bench-cheapen clean

# The script makes .venv/sennit and .venv/local-model side by side, with a progress bar for each.
demo:
	@$(PYTHON) scripts/set_up_demo.py $(if $(MODEL),--no-model)
	@$(BIN)/python examples/triage.py $(MODEL)

# The system's packages are installed while pip works, since neither keeps two cores busy.
test: .venv/made
	scripts/need --to-build $(PYTHON)
	scripts/need chromium graphviz iproute2 g++ zsh bash-completion & \
	$(MAKE) --no-print-directory .venv/sennit .venv/test-tools && wait $$!
	cmake -S . -B build/test -DCMAKE_BUILD_TYPE=Debug -DSENNIT_TESTS=ON -DSENNIT_PYTHON=ON -DPython_EXECUTABLE=$(abspath $(BIN)/python) --log-level=WARNING
	cmake --build build/test $(BUILD)
	ctest --test-dir build/test --output-on-failure --parallel 4
	SENNIT_BUILD=$(abspath build/test) $(BIN)/pytest -q --numprocesses 3 --dist loadfile

# After make test, which records how each file is compiled. mypy reads the others' types.
# Each file has a clang-tidy of its own: the analyser loses track of va_list after the first.
lint: .venv/lint-tools .venv/local-model
	scripts/need clang-format clang-tidy
	@echo "Running clang-format and clang-tidy on $(words $(C_FILES)) files..."
	@clang-format --dry-run --Werror $(C_FILES)
	@echo $(filter %.c,$(C_FILES)) | xargs -n 1 -P $$(nproc) clang-tidy -p build/test --quiet 2>build/tidy.log
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy python/sennit examples bench cmake scripts

sanitize:
	scripts/need --to-build $(PYTHON)
	scripts/need clang libclang-rt-dev
	CC=clang cmake -S . -B build/address -DSENNIT_TESTS=ON -DCMAKE_BUILD_TYPE=Debug -DSENNIT_SANITIZE=address,undefined --log-level=WARNING
	cmake --build build/address $(BUILD)
	ctest --test-dir build/address --output-on-failure --parallel 4
	CC=clang cmake -S . -B build/thread -DSENNIT_TESTS=ON -DCMAKE_BUILD_TYPE=Debug -DSENNIT_SANITIZE=thread --log-level=WARNING
	cmake --build build/thread --target test_threads test_long_values $(BUILD)
	build/thread/test_threads
	build/thread/test_long_values

portable: .venv/sennit .venv/test-tools .venv/cross-compiler
	scripts/need --to-build $(PYTHON)
	scripts/need gcc clang
	$(BIN)/python scripts/cross_compile.py
	$(BIN)/python scripts/compare_compilers.py

reference: .venv/sennit
	$(BIN)/python scripts/make_reference.py

dist: .venv/made
	$(BIN)/$(INSTALL) auditwheel build patchelf wheel
	$(BIN)/python scripts/make_dist.py

bench: build/peers/sennit
	$(PEERS)/python bench/speed.py --chart build/speed.svg
	$(PEERS)/python bench/far_away.py

bench-model: SCRIPT := real_model
bench-induction: SCRIPT := induction
bench-retrieval: SCRIPT := retrieval
bench-model bench-induction bench-retrieval: build/peers/sennit
	$(if $(DATA),,$(error name the data set's folder: make $@ DATA=path))
	PYTHONPATH=examples $(PEERS)/python bench/$(SCRIPT).py $(DATA)

bench-cheapen: build/peers/sennit build/bargain/made
	$(if $(DATA),,$(error name the data set's folder: make $@ DATA=path))
	PYTHONPATH=examples $(PEERS)/python bench/cheapen.py $(DATA) --bargain build/bargain/bin/python $(FLAGS)

clean:
	rm -rf build dist .venv

.venv/made:
	scripts/need --to-install $(PYTHON)
	$(PYTHON) -m venv .venv
	touch $@

.venv/sennit: .venv/made $(SOURCES)
	@echo "Building sennit..."
	$(BIN)/$(INSTALL) .
	touch $@

.venv/test-tools: tests/requirements.txt
.venv/lint-tools: scripts/lint-requirements.txt
.venv/local-model: examples/local_model/requirements.txt
.venv/cross-compiler: scripts/cross-requirements.txt
.venv/test-tools .venv/lint-tools .venv/local-model .venv/cross-compiler: .venv/made
	$(BIN)/$(INSTALL) --no-compile -r $(filter %.txt,$^)
	touch $@

build/peers/made: bench/requirements.txt
	scripts/need --to-build $(PYTHON)
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 12) or sys.exit("The peers need Python 3.12: make bench PYTHON=python3.12")'
	$(PYTHON) -m venv build/peers
	$(PEERS)/$(INSTALL) -r bench/requirements.txt -r examples/local_model/requirements.txt
	touch $@

build/peers/sennit: build/peers/made $(SOURCES)
	$(PEERS)/$(INSTALL) --config-settings build-dir=build/peers/wheel .
	touch $@

build/bargain/made:
	$(PYTHON) -m venv build/bargain
	build/bargain/bin/$(INSTALL) bargain==0.1.3
	touch $@
