export PATH := $(CURDIR)/.tools/conda/bin:$(PATH)

CONTROL_PLANE := etcd kube-apiserver kube-scheduler kube-controller-manager kubectl

.PHONY: test test-rust test-cluster lint lint-rust lint-proto

test: test-rust test-cluster

test-rust:
	scripts/install-tools grpcurl kubectl jq
	cargo test --locked

test-cluster:
	scripts/install-tools $(CONTROL_PLANE) helm
	cargo test --locked --test cluster

lint: lint-rust lint-proto

lint-rust:
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets --test cluster --all-features -- -D warnings

lint-proto:
	scripts/install-tools buf
	buf lint
	buf format --diff --exit-code
