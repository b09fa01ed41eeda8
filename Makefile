# `make demo` and `make test` first install whichever system packages are missing.
PACKAGES := build-essential ffmpeg
SHARED ?= ../shared
# Only the comparison with Momentum needs this.
PYTHON312 ?= python3.12
VENV := target/venv
PYTHON := $(VENV)/bin/python -B
MIMETIC := target/release/mimetic

.PHONY: build demo test lint acceptance acceptance-full packages
.PHONY: bench bench-baseline bench-long bench-film bench-momentum bench-prior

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

bench: bench-baseline bench-long bench-film bench-momentum bench-prior

bench-baseline: build $(VENV)/ready
	$(PYTHON) benches/against_baseline.py $(MIMETIC) $(SHARED)

bench-long: build $(VENV)/ready
	$(PYTHON) benches/long_takes.py $(MIMETIC) $(SHARED)

bench-film: packages
	cargo bench --locked --workspace --bench solver

bench-momentum: packages target/momentum/ready
	cargo bench --locked --workspace --bench solver --no-run
	target/momentum/bin/python -B benches/against_momentum.py "$$(ls -t target/release/deps/solver-* | grep -v '\.d$$' | head -1)"

bench-prior: build $(VENV)/ready
	$(PYTHON) benches/prior_study.py $(MIMETIC) $(SHARED)

target/momentum/ready:
	$(PYTHON312) -m venv target/momentum
	target/momentum/bin/pip install --quiet --no-deps pymomentum-core==0.1.114.post0 numpy==2.5.5 scipy==1.18.1
	touch $@

packages:
	@sh .ci/packages $(PACKAGES)

$(VENV)/ready: .ci/requirements.txt
	@sh .ci/packages python3-venv
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	touch $@
