# Each target installs what it needs into $(VENV), from the dependency groups in pyproject.toml.
PYTHON ?= python3
VENV ?= .venv
ARGS ?=

BIN := $(abspath $(VENV))/bin
RUN := PYTHONPATH=$(CURDIR)/python $(BIN)/python
INSTALL := $(BIN)/python tools/install_packages.py
SANITIZED := $(CURDIR)/build/sanitized
CONFIGURE := $(BIN)/cmake -S . -G Ninja -DCMAKE_MAKE_PROGRAM=$(BIN)/ninja -DTREADLE_TESTS=ON \
    -DTREADLE_PYTHON=ON -DPython_EXECUTABLE=$(BIN)/python
CTEST := $(BIN)/ctest --output-on-failure --no-tests=error --parallel 2 --test-dir
C_FILES = $(shell find include src python tests examples -regex '.*\.\(c\|h\|cu\|cuh\|cc\|hpp\)')

needs = $(addprefix $(VENV)/.has-,$(1))

.PHONY: build build-sanitized configure demo test test-c test-python test-sanitized test-kernels
.PHONY: fuzz bench interface lint format clean

# Leaves the extension in python/treadle/, so that PYTHONPATH=python finds the package.
build: configure
	$(BIN)/cmake --build build

configure: $(call needs,build)
	$(CONFIGURE) -B build

demo: build $(call needs,demo nvrtc)
	$(RUN) examples/photo_chain.py $(ARGS)

test: test-c test-python

test-c: build
	$(CTEST) build

test-python: build $(call needs,test nvrtc)
	$(RUN) -m pytest -n auto $(ARGS)

build-sanitized: $(call needs,build)
	$(CONFIGURE) -B $(SANITIZED) -DTREADLE_SANITIZE=ON -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS=-O1
	$(BIN)/cmake --build $(SANITIZED)

test-sanitized: build-sanitized
	$(CTEST) $(SANITIZED)

# Runs the GPU's kernels on the CPU under ASan and UBSan: the image operators', and the CUDA that
# Python kernels become. Python itself leaks, and ASan needs the C++ library from the start to follow
# OpenCV's exceptions.
KERNEL_TESTS ?= tests/image tests/kernel
test-kernels: build-sanitized $(call needs,test)
	cp -r python/treadle $(SANITIZED)/python/
	cp $(SANITIZED)/python/ext/_core.abi3.so $(SANITIZED)/python/treadle/
	LD_PRELOAD="$$(for name in asan ubsan stdc++; do $(CXX) -print-file-name=lib$$name.so; done | xargs)" \
	    ASAN_OPTIONS=detect_leaks=0 TREADLE_IMAGE_KERNELS=cuda TREADLE_KERNELS=cuda \
	    PYTHONPATH=$(SANITIZED)/python \
	    $(BIN)/python -m pytest -n auto -o pythonpath= $(KERNEL_TESTS) -m 'not large' $(ARGS)

# Runs each of FUZZERS in turn under libFuzzer. Their corpora and findings stay in build/fuzz.
FUZZERS ?= $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
fuzz: $(call needs,build)
	CC=clang CXX=clang++ $(CONFIGURE) -B build/fuzz -DTREADLE_PYTHON=OFF -DTREADLE_FUZZ=ON \
	    -DTREADLE_SANITIZE=ON -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS=-O1
	$(BIN)/cmake --build build/fuzz --target fuzzers
	cd build/fuzz && for name in $(FUZZERS); do mkdir -p corpus/$$name && \
	    tests/fuzz/fuzz_$$name -max_total_time=600 -max_len=600 -len_control=0 -timeout=20 \
	        -artifact_prefix=$$name- $(ARGS) corpus/$$name || exit; done

include tests/reliability/checks.mk

# Warp is large, so a run that names its peers does not install it.
bench: build $(call needs,bench nvrtc $(if $(findstring --peers,$(ARGS)),,warp))
	$(RUN) -m bench $(ARGS)

# Records the public interface anew. See docs/interface.md.
interface: build $(call needs,interface)
	$(RUN) -m tools.interface

# An example includes a header that the build exports.
lint: build $(call needs,lint)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(RUN) -m tools.interface.user_types
	@$(BIN)/clang-format --dry-run -Werror $(C_FILES)
	@printf '%s\n' $(filter %.c,$(C_FILES)) | xargs -P $$(nproc) -n 1 $(BIN)/clang-tidy --quiet -p build

format: $(call needs,lint)
	$(BIN)/ruff format .
	@$(BIN)/clang-format -i $(C_FILES)

clean:
	rm -rf build python/treadle/*.so

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(BIN)/uv: | $(BIN)/python
	$(BIN)/pip install --quiet 'uv>=0.8'

$(VENV)/.has-%: pyproject.toml | $(BIN)/uv
	$(INSTALL) --group $*
	@touch $@

# The NVRTC and nvJPEG that suit the NVIDIA driver, if there is one.
$(VENV)/.has-nvrtc: | $(BIN)/uv
	@case "$$(nvidia-smi 2>/dev/null | sed -n 's/.*CUDA Version: *\([0-9]*\).*/\1/p')" in \
	    '') ;; \
	    12) $(INSTALL) nvidia-cuda-nvrtc-cu12 nvidia-nvjpeg-cu12 && touch $@ ;; \
	    *) $(INSTALL) 'nvidia-cuda-nvrtc>=13,<14' 'nvidia-nvjpeg>=13,<14' && touch $@ ;; \
	esac
