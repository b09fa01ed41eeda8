# `make demo` and `make test` first install whichever system packages are missing.
PACKAGES := build-essential ffmpeg
SHARED ?= ../shared
VENV := target/venv
PYTHON := $(VENV)/bin/python -B
MIMETIC := target/release/mimetic

.PHONY: build demo test lint acceptance acceptance-full bench packages

build: packages
	cargo build --release --locked --workspace

demo: build
	$(MIMETIC) demo -o demo

test: packages
	cargo test --release --locked --workspace

lint: packages $(VENV)/ready
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- --deny warnings
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy benches

# Scores the reference takes in $(SHARED), which are not part of this repository.
acceptance: build $(VENV)/ready
	MIMETIC=$(abspath $(MIMETIC)) SHARED=$(abspath $(SHARED)) $(PYTHON) -m pytest -q -s -p no:cacheprovider tests/acceptance

acceptance-full: acceptance bench

bench: build $(VENV)/ready
	$(PYTHON) benches/against_baseline.py $(MIMETIC) $(SHARED)

packages:
	@sh .ci/packages $(PACKAGES)

$(VENV)/ready: .ci/requirements.txt
	@sh .ci/packages python3-venv
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	touch $@
