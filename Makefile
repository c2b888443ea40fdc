# The front door. CMake builds the C and C++, and Cargo the Rust.

JOBS ?= $(shell nproc)
PREFIX ?= /usr/local
CARGO_FLAGS := --release --locked --manifest-path cli/Cargo.toml --target-dir build/cargo
CONFIGURE_TESTS := cmake -S . -B build/test -G Ninja -DMOAT_TESTS=ON -DMOAT_SANDBOX=ON --log-level=WARNING
MAKEFLAGS += --no-print-directory

COMMAND_SOURCES := $(shell find cli/src cli/build.rs cli/Cargo.* runtime/options runtime/os \
	sandbox/guest include/moat/sandbox/modules.h)

.PHONY: default all library command examples sandbox compiler installable install packages demo \
	test test-libraries test-programs test-binaries test-cpython test-recompiled test-aarch64 \
	soak lint bench clean

default: library command

all: default examples sandbox compiler

library:
	cmake -S . -B build --log-level=WARNING
	MAKEFLAGS=--no-print-directory cmake --build build --parallel $(JOBS)

command: build/moat

# A rule of its own, so that `sudo make install` needs no cargo once it is built.
build/moat: $(COMMAND_SOURCES)
	cargo build $(CARGO_FLAGS)
	install build/cargo/release/moat build/moat

examples: library
	cmake --build build --parallel $(JOBS) --target examples

sandbox:
	scripts/setup sandbox
	$(MAKE) command
	cmake -S . -B build -DMOAT_SANDBOX=ON -DMOAT_SANDBOX_EXAMPLES=ON --log-level=WARNING
	cmake --build build --parallel $(JOBS) --target moat_sandbox sandbox_examples

compiler:
	scripts/setup compiler
	cmake -S . -B build -DMOAT_COMPILER=ON --log-level=WARNING
	$(MAKE) --jobs=2 default

# Every part that the machine has the tools for. It installs no package.
installable:
	cmake -S . -B build -DMOAT_SANDBOX=ON --log-level=WARNING \
		$(if $(shell command -v llvm-config-19),-DMOAT_COMPILER=ON)
	$(MAKE) $(if $(filter -j%,$(MAKEFLAGS)),,--jobs=2) default

install: installable
	DESTDIR="$(DESTDIR)" cmake --install build --prefix "$(PREFIX)"
	@test -f build/moat-checks.so || echo "moat cc is left out; it needs the package llvm-19-dev"

packages:
	scripts/setup packages
	$(MAKE) installable
	packaging/build build build/packages

demo:
	scripts/setup demo
	$(MAKE) default examples
	scripts/demo

test:
	scripts/setup test
	$(CONFIGURE_TESTS)
	$(MAKE) --jobs=2 installable test-libraries
	$(MAKE) --jobs=2 test-programs test-binaries
	cd build/test && ctest --parallel $(JOBS) --output-on-failure --progress $(CTEST_ARGS)
	cargo test $(CARGO_FLAGS)

# Each of these two runs beside Cargo, which links on one processor.
test-libraries:
	cmake --build build/test --parallel $(JOBS) --target moat moat_sandbox moat_tsan moat_ubsan

test-programs:
	cmake --build build/test --parallel $(JOBS)

test-binaries:
	cargo test --no-run $(CARGO_FLAGS)

test-cpython:
	scripts/setup test
	$(MAKE) library
	/usr/bin/python3 -B tests/programs/cpython/run.py --library build/libmoat.so \
		--results build/cpython --jobs $(JOBS) $(CPYTHON_ARGS)

test-recompiled:
	scripts/setup bench
	cd bench && /usr/bin/python3 -B -m driver.recompiled

test-aarch64:
	scripts/setup aarch64
	tests/aarch64/run build/aarch64 $(AARCH64_ARGS)

soak:
	scripts/setup soak
	$(MAKE) installable examples
	tests/soak/run $(SOAK_ARGS)

lint:
	scripts/setup lint
	$(MAKE) command
	$(CONFIGURE_TESTS)
	scripts/lint

bench:
	scripts/setup bench
	$(MAKE) default
	bench/run $(BENCH_ARGS)

clean:
	rm -rf build
