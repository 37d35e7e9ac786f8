PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin

.PHONY: build

# Leaves the extension in python/treadle/, so that PYTHONPATH=python finds the package.
build: $(BIN)/python
	$(BIN)/cmake -S . -B build -G Ninja -DCMAKE_MAKE_PROGRAM=$(BIN)/ninja \
	    -DPython_EXECUTABLE=$(BIN)/python -DTREADLE_PYTHON=ON -DTREADLE_TESTS=ON
	$(BIN)/cmake --build build

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install cmake ninja numpy pillow tqdm
