# The checks of docs/reliability.md that need a build of their own. The top Makefile includes this.
.PHONY: build-threads test-threads test-clang test-aarch64 soak

THREADED := $(CURDIR)/build/threads

build-threads: $(call needs,build)
	$(CONFIGURE) -B $(THREADED) -DTREADLE_SANITIZE_THREADS=ON -DCMAKE_BUILD_TYPE=Debug \
	    -DCMAKE_C_FLAGS=-O1
	$(BIN)/cmake --build $(THREADED) -t _core test_threads test_driver_threads \
	    stand_in_driver stand_in_nvrtc12 stand_in_nvrtc13

# TSan cannot follow a real driver's threads, so the stand-in is the only GPU here.
test-threads: export CUDA_VISIBLE_DEVICES =
test-threads: export TSAN_OPTIONS = die_after_fork=0 suppressions=$(CURDIR)/tests/reliability/tsan.supp
test-threads: build-threads $(call needs,test)
	TREADLE_TEST_NO_FORKS=1 $(CTEST) $(THREADED) -R threads
	cp -r python/treadle $(THREADED)/python/
	cp $(THREADED)/python/ext/_core.abi3.so $(THREADED)/python/treadle/
	LD_PRELOAD="$$(for name in tsan stdc++; do $(CXX) -print-file-name=lib$$name.so; done | xargs)" \
	    TREADLE_TEST_BUILD=$(THREADED) TREADLE_TEST_ROUNDS=10 PYTHONPATH=$(THREADED)/python \
	    $(BIN)/python -m pytest -o pythonpath= tests/reliability/test_concurrency.py $(ARGS)

# The tests compile their kernels with clang too.
test-clang: export CC = clang
test-clang: export CXX = clang++
test-clang: $(call needs,build)
	$(CONFIGURE) -B build/clang -DTREADLE_PYTHON_IN_PLACE=OFF -DCMAKE_COMPILE_WARNING_AS_ERROR=ON
	$(BIN)/cmake --build build/clang
	$(CTEST) build/clang $(ARGS)

test-aarch64: $(call needs,build)
	$(CONFIGURE) -B build/aarch64 -DTREADLE_PYTHON=OFF --toolchain $(CURDIR)/cmake/aarch64.cmake \
	    --no-warn-unused-cli -DCMAKE_COMPILE_WARNING_AS_ERROR=ON
	$(BIN)/cmake --build build/aarch64
	TREADLE_TEST_NO_FORKS=1 $(CTEST) build/aarch64 $(ARGS)

soak: build $(call needs,nvrtc)
	$(RUN) -m bench.soak $(ARGS)
