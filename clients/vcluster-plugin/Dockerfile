# Build from the repository's root: docker build -f clients/vcluster-plugin/Dockerfile .
# No test builds this image.
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
ARG TARGETOS TARGETARCH
COPY clients/go /src/go
COPY clients/go-syncer /src/go-syncer
COPY clients/vcluster-plugin /src/vcluster-plugin
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go -C /src/vcluster-plugin build -trimpath -ldflags=-s -o /plugin/plugin .

# vcluster's chart runs `sh -c "cp -r /plugin ..."` in this image, so it cannot be empty.
FROM busybox:1.37
COPY --from=build /plugin /plugin
USER 65532:65532
