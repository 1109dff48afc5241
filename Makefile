export PATH := $(CURDIR)/.tools/conda/bin:$(PATH)

CONTROL_PLANE := etcd kube-apiserver kube-scheduler kube-controller-manager kubectl
GO_MODULES := clients/go clients/go-syncer tests/e2e tests/e2e/cert-manager loadtest/go loadtest/lifecycle clients/vcluster-plugin tests/vcluster
PYTHON ?= python3
VENV := $(CURDIR)/.tools/venv
# The Go and Python tests run this binary. It is built unless the variable names another.
export VTRANSLATE_BIN ?= $(CURDIR)/target/debug/vtranslate
# One choice of packages and features for all Rust tests, so that their dependencies are compiled once.
RUST_TESTS := --locked --workspace --features vtranslate/unstable-internals
# `make lint` runs vet.
GO_TESTS := test -count=1 -vet=off -timeout=40m

# --- Run

.PHONY: run

# ARGS takes the server's flags, such as ARGS="--rules rules.yaml".
run:
	@scripts/require rust
	cargo run --locked --release -- serve $(ARGS)

# --- Test

.PHONY: test test-prerequisites test-install test-rust test-go test-python test-load test-cluster test-e2e test-plugin

# The suites often wait for control planes, so two groups of them run at a time. Only the first may run cargo, and
# all get a copy of the binary that cargo does not replace.
test: test-prerequisites debug-binary python-env .tools/venv-oldest/installed
	scripts/install-tools $(CONTROL_PLANE) grpcurl helm jq
	scripts/released-binary
	install $(VTRANSLATE_BIN) .tools/vtranslate
	printf '%s\n' 'test-rust test-cluster test-load test-install' 'test-go test-e2e' test-plugin test-python | \
	  VTRANSLATE_BIN=$(CURDIR)/.tools/vtranslate xargs -P 2 -L 1 $(MAKE) --no-print-directory

test-prerequisites:
	@scripts/require linux rust go python pip micromamba git history openssl

test-rust:
	scripts/install-tools grpcurl kubectl jq
	cargo test $(RUST_TESTS)

test-go: debug-binary
	go -C clients/go $(GO_TESTS) ./...
	go -C clients/go-syncer $(GO_TESTS) ./...

test-python: debug-binary python-env .tools/venv-oldest/installed
	scripts/install-tools $(CONTROL_PLANE)
	$(VENV)/bin/pytest clients/python
	$(VENV)-oldest/bin/pytest clients/python -k "not test_packaging and not test_example_syncer"

# The commands of docs/installing.md. They compile only this crate, beside a copy of the debug build's dependencies.
test-install: python-env
	scripts/install-tools helm
	cargo build --locked
	$(VENV)/bin/pytest -p no:cacheprovider tests/install

# Every part of the load test, briefly. It asserts answers, so debug builds will do.
test-load: loadtest-go debug-binary
	cargo build $(RUST_TESTS) --bin vtranslate-loadtest --test service
	target/debug/vtranslate-loadtest --sample 0.1 --rounds 1 --soak 2 --tenants 20 --nodes 50 --out target/test-load
	scripts/install-tools $(CONTROL_PLANE)
	go -C loadtest/lifecycle $(GO_TESTS) ./...

test-cluster:
	scripts/install-tools $(CONTROL_PLANE) helm grpcurl jq
	cargo test $(RUST_TESTS) --test cluster

test-e2e: e2e-parts
	go -C tests/e2e $(GO_TESTS)

test-plugin: debug-binary
	scripts/install-tools $(CONTROL_PLANE) helm
	scripts/stock-vcluster
	go -C clients/vcluster-plugin $(GO_TESTS) ./...
	go -C tests/vcluster $(GO_TESTS) ./...

# --- Lint

# golangci-lint's shared cache answers with the paths of whichever checkout it saw first. Once that one is deleted, it
# can no longer tell generated files or read `nolint` comments, and reports false findings.
export GOLANGCI_LINT_CACHE := $(CURDIR)/target/golangci-lint

.PHONY: lint lint-rust lint-dependencies lint-proto lint-go lint-plugin lint-python lint-helm

lint: lint-rust lint-dependencies lint-proto lint-go lint-python lint-helm

# Without the feature, code that only tests and benchmarks use shows as dead.
lint-rust:
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets --test cluster --all-features -- -D warnings
	cargo clippy --locked --workspace --all-targets -- -D warnings

# Advisories are left out: they need the network, and change while the code does not.
lint-dependencies:
	scripts/install-tools cargo-deny
	cargo deny --locked --workspace --all-features check licenses bans sources

lint-proto:
	scripts/install-tools buf
	buf lint
	buf format --diff --exit-code

lint-go: lint-plugin
	scripts/install-tools buf golangci-lint
	rm -rf .tools/go-stubs && $(GO_STUBS) .tools/go-stubs
	diff -ru clients/go/vtranslatev1 .tools/go-stubs/vtranslatev1 || { echo "the Go stubs are stale: run make stubs-go"; exit 1; }
	for module in $(GO_MODULES); do (cd $$module && go mod tidy -diff && golangci-lint run) || exit 1; done

lint-plugin:
	scripts/install-tools buf
	buf format --diff --exit-code clients/vcluster-plugin/internal/protocol
	rm -rf .tools/plugin-stubs && $(PLUGIN_STUBS) .tools/plugin-stubs
	diff -ru -x '*.proto' clients/vcluster-plugin/internal .tools/plugin-stubs/internal || { echo "the plugin's stubs are stale: run make stubs-plugin"; exit 1; }

lint-python: python-env .tools/venv-oldest/installed
	rm -rf .tools/python-stubs && mkdir .tools/python-stubs && $(call python_stubs_to,.tools/python-stubs)
	diff -ru -x '__*' clients/python/src/vtranslate/v1 .tools/python-stubs/vtranslate/v1 || { echo "the Python stubs are stale: run make stubs-python"; exit 1; }
	cd clients/python && $(VENV)/bin/ruff format --check && $(VENV)/bin/ruff check && $(VENV)/bin/mypy --strict
	$(VENV)/bin/ruff format --check --no-cache --config clients/python/pyproject.toml tests/install scripts/try-charts
	$(VENV)/bin/ruff check --no-cache --config clients/python/pyproject.toml --ignore D1 tests/install scripts/try-charts

lint-helm:
	scripts/install-tools helm
	for values in helm/values.yaml helm/examples/*.yaml; do helm lint --strict --quiet helm --values $$values || exit 1; done

# --- Generate the clients' stubs from the protos

GO_STUBS := buf generate --template clients/go/buf.gen.yaml --output
PLUGIN_STUBS := buf generate --template clients/vcluster-plugin/buf.gen.yaml --output
PYTHON_STUBS := $(VENV)-oldest/bin/python -m grpc_tools.protoc -Iproto vtranslate/v1/translator.proto
python_stubs_to = $(PYTHON_STUBS) --python_out=$(1) --pyi_out=$(1) --grpc_python_out=$(1)

.PHONY: stubs-go stubs-plugin stubs-python

stubs-go:
	scripts/install-tools buf
	$(GO_STUBS) clients/go

stubs-plugin:
	scripts/install-tools buf
	$(PLUGIN_STUBS) clients/vcluster-plugin

stubs-python: .tools/venv-oldest/installed
	$(call python_stubs_to,clients/python/src)

# --- Package

DIST ?= dist
VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
PACKAGES := $(addprefix vtranslate-,$(VERSION).crate $(VERSION)-py3-none-any.whl go-$(VERSION).tar.gz $(VERSION).tgz)

.PHONY: dist dist-folder dist-prerequisites dist-crate dist-wheel dist-go dist-chart

dist: dist-prerequisites dist-crate dist-wheel dist-go dist-chart
	cd $(DIST) && sha256sum $(PACKAGES) >SHA256SUMS

dist-prerequisites:
	@scripts/require rust pip git tar sha256sum

dist-folder:
	mkdir -p $(DIST)

# `make test-install` is what builds it.
dist-crate: dist-folder
	cargo package --quiet --locked --no-verify --allow-dirty --target-dir target
	cp target/package/vtranslate-$(VERSION).crate $(DIST)

dist-wheel: dist-folder
	$(PYTHON) -m pip wheel --quiet --disable-pip-version-check --no-deps --wheel-dir $(DIST) ./clients/python

# The modules find each other by relative paths, so they travel together.
dist-go: dist-folder
	tar --create --gzip --file $(DIST)/vtranslate-go-$(VERSION).tar.gz --owner 0 --group 0 --mtime @0 \
	  --transform 's,^\(clients/\)\?,vtranslate-go-$(VERSION)/,' \
	  LICENSE $$(git ls-files --cached --others --exclude-standard clients/go clients/go-syncer clients/vcluster-plugin)

dist-chart: dist-folder
	scripts/install-tools helm
	helm package helm --destination $(DIST)

# BUILDER is a command that builds from a Dockerfile, such as "buildah build". REGISTRY ends with a slash.
BUILDER ?= docker build

.PHONY: images

images:
	$(BUILDER) --tag $(REGISTRY)vtranslate:$(VERSION) .
	$(BUILDER) --tag $(REGISTRY)vtranslate-syncer:$(VERSION) --file clients/go-syncer/Dockerfile .
	$(BUILDER) --tag $(REGISTRY)vtranslate-plugin:$(VERSION) --file clients/vcluster-plugin/Dockerfile .

# --- Show and measure

.PHONY: demo loadtest loadtest-lifecycle

demo: e2e-parts
	@go -C tests/e2e $(GO_TESTS) -run TestEndToEnd/story

# ARGS takes the load test's flags, such as ARGS="--only cost".
loadtest: loadtest-go
	cargo build --locked --release --workspace
	ulimit -Sn 4096 && target/release/vtranslate-loadtest --server target/release/vtranslate $(ARGS)

# A pod's whole life, against stock vcluster. It builds the programs that ARGS does not name.
loadtest-lifecycle:
	scripts/install-tools $(CONTROL_PLANE) helm
	go -C loadtest/lifecycle test -c -vet=off -o ../../target/loadtest-lifecycle
	target/loadtest-lifecycle -test.run='^$$' -test.bench=Lifecycle -test.benchtime=1x $(ARGS)

# --- Build what the targets above need

.PHONY: debug-binary loadtest-go e2e-parts python-env

debug-binary:
	$(if $(filter file,$(origin VTRANSLATE_BIN)),cargo build --locked)

loadtest-go:
	go -C loadtest/go build -o ../../target/loadtest-go/ ./...

e2e-parts: debug-binary python-env
	scripts/install-tools $(CONTROL_PLANE)

python-env: .tools/venv/installed

.tools/venv/installed: clients/python/requirements/dev.txt
.tools/venv-oldest/installed: clients/python/requirements/oldest.txt
.tools/venv/installed .tools/venv-oldest/installed: clients/python/pyproject.toml
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check -r $(filter %.txt,$^) -e clients/python
	touch $@
