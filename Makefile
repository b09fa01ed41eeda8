# `make demo` and `make test` first install whichever system packages and models are missing.
PACKAGES := build-essential ffmpeg python3-pip
SHARED ?= ../shared
# Checkouts that hold real footage; see docs/figures.md.
REAL ?= ../real
# Only the comparison with Momentum needs this.
PYTHON312 ?= python3.12
FUZZ_ROUNDS ?= 20000
VENV := target/venv
PYTHON := $(VENV)/bin/python -B
MIMETIC := target/release/mimetic
PYTEST := MIMETIC=$(abspath $(MIMETIC)) SHARED=$(abspath $(SHARED)) REAL=$(abspath $(REAL)) $(PYTHON) -m pytest -q -s -p no:cacheprovider
# The program of a benchmark that cargo has just built.
built = "$$(ls -t target/release/deps/$(1)-* | grep -v '\.d$$' | head -1)"

.PHONY: build demo test fuzz lint acceptance acceptance-long acceptance-full packages check-systems wine
.PHONY: bench bench-baseline bench-long bench-film bench-momentum bench-prior bench-export bench-rigs bench-sessions
.PHONY: bench-flesh bench-real bench-network bench-viewer bench-ffmpeg bench-litert bench-live pictures

build: packages
	cargo build --release --locked

demo: build
	$(MIMETIC) models install
	$(MIMETIC) demo -o demo

test: packages
	cargo test --release --locked --workspace --no-run
	$(MIMETIC) models install
	cargo test --release --locked --workspace

# `make test` runs a few rounds of one seed. This runs many of a new one, with arithmetic checked for overflow.
fuzz: packages
	seed=$${FUZZ_SEED:-$$(date +%s)}; echo "FUZZ_SEED=$$seed"; \
	FUZZ_SEED=$$seed FUZZ_ROUNDS=$(FUZZ_ROUNDS) cargo test --locked --test fuzz

lint: packages $(VENV)/ready target/node/ready
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets --config profile.dev.opt-level=0 -- --deny warnings
	target/node/node_modules/.bin/eslint --config target/node/eslint.config.mjs --max-warnings 0 crates
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy benches integrations python samples

# Opens the exports in other programs, and scores the reference takes in $(SHARED). Those are not part
# of this repository, and the tests that need them are skipped without them.
acceptance: packages $(VENV)/ready target/node/ready
	@# The binary as `make test` builds it, and the Python module beside it, which saves building either twice.
	cargo build --release --locked --workspace --lib --bins --tests
	rm -rf target/python && cp -r python target/python
	cp target/release/lib_native.so target/python/mimetic/_native.abi3.so
	@sh .ci/packages blender python3-numpy chromium opencv-doc
	PYTHONPATH=$(abspath target/python) $(PYTEST) -m "not long" tests/acceptance tests/integrations tests/python

# The scores that take several solves each, a Slurm cluster, and the oldest and newest ffmpeg.
acceptance-long: build $(VENV)/ready target/mediapipe/ready
	@sh .ci/packages blender python3-numpy slurmctld slurmd slurm-client munge
	MEDIAPIPE=$(abspath target/mediapipe/bin/python) $(PYTEST) -m long tests/acceptance

acceptance-full: acceptance acceptance-long check-systems wine bench

# Type-checks every crate and test for Windows and for macOS.
check-systems: packages
	sh .ci/systems/check

# Builds for Windows, and runs the demo and the tests of files and video under Wine.
wine: packages
	@command -v npm >/dev/null || sh .ci/packages npm
	@sh .ci/packages g++-mingw-w64-x86-64-posix wine wine64
	sh .ci/systems/wine

bench: bench-baseline bench-long bench-film bench-momentum bench-prior bench-export bench-rigs bench-sessions bench-flesh
bench: bench-real bench-network bench-viewer bench-ffmpeg bench-litert bench-live

bench-baseline: build $(VENV)/ready
	$(PYTHON) benches/against_baseline.py $(MIMETIC) $(SHARED)

bench-long: build $(VENV)/ready
	$(PYTHON) benches/long_takes.py $(MIMETIC) $(SHARED)

bench-film: packages
	cargo bench --locked --workspace --bench solver

bench-momentum: packages target/momentum/ready
	cargo bench --locked --workspace --bench solver --no-run
	target/momentum/bin/python -B benches/against_momentum.py $(call built,solver)

bench-ffmpeg: build $(VENV)/ready
	$(PYTHON) benches/against_ffmpeg.py $(MIMETIC) $(SHARED)

bench-litert: packages target/mediapipe/ready target/litert/ready
	cargo bench --locked --workspace --bench landmarks --no-run
	target/litert/bin/python -B benches/against_litert.py $(call built,landmarks) target/mediapipe

bench-live: build $(VENV)/ready target/mediapipe/ready
	cargo bench --locked --workspace --bench live --no-run
	$(PYTHON) benches/live.py $(call built,live) $(SHARED) $(REAL) target/mediapipe/bin/python

bench-prior: build $(VENV)/ready
	$(PYTHON) benches/prior_study.py $(MIMETIC) $(SHARED)

bench-network: build $(VENV)/ready
	$(PYTHON) benches/network.py $(MIMETIC) $(SHARED)

bench-viewer: build $(VENV)/ready
	@sh .ci/packages chromium
	$(PYTHON) benches/viewer.py $(MIMETIC) $(SHARED)

bench-export: build $(VENV)/ready
	$(PYTHON) benches/export.py $(MIMETIC) $(SHARED)

bench-rigs: build $(VENV)/ready
	$(PYTHON) benches/rigs.py $(MIMETIC) $(SHARED)

bench-sessions: build $(VENV)/ready
	$(PYTHON) benches/sessions.py $(MIMETIC) $(SHARED)
	$(PYTHON) benches/init.py $(MIMETIC)

bench-flesh: build $(VENV)/ready
	$(PYTHON) benches/flesh.py $(MIMETIC) $(SHARED)

bench-real: build $(VENV)/ready target/mediapipe/ready
	$(PYTHON) benches/real_faces.py $(MIMETIC) $(SHARED) $(REAL) target/mediapipe/bin/python

# The pictures of the README and the tutorial.
pictures: demo $(VENV)/ready
	@sh .ci/packages blender python3-numpy chromium xvfb xauth libgl1-mesa-dri fonts-dejavu-core
	$(PYTHON) docs/pictures/make.py $(MIMETIC) demo

target/mediapipe/ready:
	python3 -m venv target/mediapipe
	target/mediapipe/bin/pip install --quiet --disable-pip-version-check mediapipe==0.10.21
	touch $@

target/litert/ready:
	python3 -m venv target/litert
	target/litert/bin/pip install --quiet --disable-pip-version-check ai-edge-litert==2.4.1
	touch $@

target/node/ready: .ci/package.json .ci/eslint.config.mjs
	@command -v npm >/dev/null || sh .ci/packages npm
	mkdir -p $(@D)
	cp $^ $(@D)
	npm install --prefix $(@D) --ignore-scripts --no-audit --no-fund --no-package-lock
	touch $@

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
