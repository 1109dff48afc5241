export PATH := $(CURDIR)/.tools/conda/bin:$(PATH)

CONTROL_PLANE := etcd kube-apiserver kube-scheduler kube-controller-manager kubectl

.PHONY: test test-rust test-cluster lint lint-rust lint-proto

test: test-rust test-go test-cluster

test-rust:
	scripts/install-tools grpcurl kubectl jq
	cargo test --locked

test-cluster:
	scripts/install-tools $(CONTROL_PLANE) helm
	cargo test --locked --test cluster

lint: lint-rust lint-proto lint-go

lint-rust:
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets --test cluster --all-features -- -D warnings

lint-proto:
	scripts/install-tools buf
	buf lint
	buf format --diff --exit-code

GO_MODULES := clients/go
GO_STUBS := buf generate --template clients/go/buf.gen.yaml --output
# The Go tests run this binary. It is built unless the variable names another.
export VTRANSLATE_BIN ?= $(CURDIR)/target/debug/vtranslate

.PHONY: debug-binary test-go lint-go stubs-go

debug-binary:
	$(if $(filter file,$(origin VTRANSLATE_BIN)),cargo build --locked)

test-go: debug-binary
	go -C clients/go test -count=1 ./...

stubs-go:
	scripts/install-tools buf
	$(GO_STUBS) clients/go

lint-go:
	scripts/install-tools buf golangci-lint
	rm -rf .tools/go-stubs && $(GO_STUBS) .tools/go-stubs
	diff -ru clients/go/vtranslatev1 .tools/go-stubs/vtranslatev1 || { echo "the Go stubs are stale: run make stubs-go"; exit 1; }
	for module in $(GO_MODULES); do (cd $$module && go mod tidy -diff && golangci-lint run) || exit 1; done
