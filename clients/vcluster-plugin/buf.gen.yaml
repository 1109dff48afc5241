# `make stubs-go` runs this from the repository's root.
version: v2
plugins:
  - local: [go, run, google.golang.org/protobuf/cmd/protoc-gen-go@v1.36.11]
    out: .
    opt: module=github.com/vtranslate/vtranslate/clients/vcluster-plugin
  - local: [go, run, google.golang.org/grpc/cmd/protoc-gen-go-grpc@v1.6.1]
    out: .
    opt: module=github.com/vtranslate/vtranslate/clients/vcluster-plugin
inputs:
  - directory: clients/vcluster-plugin/internal/protocol
