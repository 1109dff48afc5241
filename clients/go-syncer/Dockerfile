# Build from the repository's root: docker build -f clients/go-syncer/Dockerfile -t vtranslate-syncer:0.2.0 .
# No test builds this image.
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
ARG TARGETOS TARGETARCH
COPY clients/go /src/go
COPY clients/go-syncer /src/go-syncer
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go -C /src/go-syncer build -trimpath -ldflags=-s -o /go-syncer .

FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /go-syncer /usr/local/bin/go-syncer
# A number, since the kubelet cannot check runAsNonRoot against a name.
USER 65532:65532
EXPOSE 9464
ENTRYPOINT ["/usr/local/bin/go-syncer"]
